#include "compute/contraction/axes.h"

#include <cstdlib>
#include <utility>

namespace brook::compute::contraction {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  return outer.a == inner.a * inner.extent && outer.b == inner.b * inner.extent &&
         outer.c == inner.c * inner.extent && outer.bias == inner.bias * inner.extent;
}

}  // namespace

int64_t volume(std::span<const Axis> axes) {
  int64_t total = 1;
  for (const Axis& axis : axes) total *= axis.extent;
  return total;
}

Axes simplified(std::span<const Axis> axes) {
  Axes result;
  for (Axis axis : axes) {
    if (axis.extent == 1) continue;
    for (int i = 0; i < result.size(); ++i) {
      Axis other = result[i];
      if (continues(other, axis)) std::swap(axis, other);
      if (!continues(axis, other)) continue;
      axis.extent *= other.extent;
      result.erase(i);
      i = -1;  // The longer axis may meet one that was passed.
    }
    result.push_back(axis);
  }
  return result;
}

AxisOrder order_by(const Axes& axes, Side side) {
  AxisOrder order;
  for (int i = 0; i < axes.size(); ++i) {
    if (axes[i].*side == 0) continue;
    int place = order.size();
    while (place > 0 && std::abs(axes[i].*side) < std::abs(axes[order[place - 1]].*side)) --place;
    order.insert(place, i);
  }
  return order;
}

int64_t footprint(const Axes& axes, Side side) {
  int64_t total = 1;
  for (const Axis& axis : axes) total *= axis.*side != 0 ? axis.extent : 1;
  return total;
}

Axis take_first(Axes& axes) {
  if (axes.empty()) return {1, 0, 0, 0};
  const Axis first = axes[0];
  axes.erase(0);
  return first;
}

void sort_by(Axes& axes, Side side) {
  // Wraps a stride of 0 around to the largest key.
  const auto key = [side](const Axis& x) { return static_cast<uint64_t>(std::abs(x.*side)) - 1; };
  for (int i = 1; i < axes.size(); ++i) {
    for (int j = i; j > 0 && key(axes[j]) < key(axes[j - 1]); --j) std::swap(axes[j], axes[j - 1]);
  }
}

}  // namespace brook::compute::contraction
