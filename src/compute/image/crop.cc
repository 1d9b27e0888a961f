#include "compute/image/crop.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/parallel.h"

namespace brook::compute {
namespace {

// A sample's place along one axis.
struct Place {
  bool is_inside = false;
  int64_t low = 0;  // Its two neighbours, in elements.
  int64_t high = 0;
  float fraction = 0;
  float by_start = 0;  // The derivatives of its position by the two edges of the box.
  float by_end = 0;
};

std::vector<Place> places_along(const Crops& c, int64_t box, int axis) {
  const float start = c.boxes.data<float>()[4 * box + axis - 1];
  const float end = c.boxes.data<float>()[4 * box + axis + 1];
  const auto last = static_cast<float>(c.images[axis] - 1);
  const auto steps = static_cast<float>(c.crops[axis] - 1);
  const int64_t stride = product(c.images, axis + 1, 4);
  const auto offset = [&](float at) {
    return std::min(static_cast<int64_t>(at), c.images[axis] - 1) * stride;
  };
  std::vector<Place> places(c.crops[axis]);
  for (int64_t i = 0; i < c.crops[axis]; ++i) {
    const auto step = static_cast<float>(i);
    float at = steps > 0 ? std::fma(start, last, step * ((end - start) * last / steps))
                         : 0.5F * (start + end) * last;
    if (!(at >= 0 && at <= last)) continue;
    if (c.nearest) at = std::round(at);
    const float by_end = steps > 0 ? step * last / steps : 0.5F * last;
    places[i] = {true,          offset(at), offset(std::ceil(at)), at - std::floor(at),
                 last - by_end, by_end};
  }
  return places;
}

// Calls `visit(image, sample, y, x)` for each sample of a box that lies inside its image, where
// `image` and `sample` are the offsets of their first elements.
template <class Visit>
void for_each_sample(const Crops& c, int64_t box, const Visit& visit) {
  const int64_t image = c.owners.data<int32_t>()[box] * product(c.images, 1, 4);
  int64_t sample = box * product(c.crops, 1, 4);
  const std::vector<Place> columns = places_along(c, box, 2);
  for (const Place& y : places_along(c, box, 1)) {
    for (const Place& x : columns) {
      if (y.is_inside && x.is_inside) visit(image, sample, y, x);
      sample += c.crops[3];
    }
  }
}

float between(const float* row, const Place& place) {
  return row[place.low] + (row[place.high] - row[place.low]) * place.fraction;
}

template <class T>
void spread_box(const Crops& crops, int64_t box, const float* dy, T* dx) {
  for_each_sample(crops, box, [&](int64_t first, int64_t sample, const Place& y, const Place& x) {
    const auto spread = [&](T* row, float weight) {
      for (int64_t c = 0; c < crops.images[3]; ++c) {
        const float share = dy[sample + c] * weight;
        row[x.low + c] += share * (1 - x.fraction);
        row[x.high + c] += share * x.fraction;
      }
    };
    spread(dx + first + y.low, 1 - y.fraction);
    spread(dx + first + y.high, y.fraction);
  });
}

}  // namespace

Value Crops::sample(const Value& image, float outside) const {
  Value result(DType::kFloat32, crops);
  if (result.size() == 0) return result;
  std::ranges::fill(result.mutable_elements<float>(), outside);
  const auto visit = [&](int64_t first, int64_t sample, const Place& y, const Place& x) {
    const float* from = image.data<float>() + first;
    float* to = result.mutable_data<float>() + sample;
    if (nearest) {
      std::copy_n(from + y.low + x.low, crops[3], to);
      return;
    }
    for (int64_t c = 0; c < crops[3]; ++c) {
      const float top = between(from + y.low + c, x);
      to[c] = top + (between(from + y.high + c, x) - top) * y.fraction;
    }
  };
  parallel_for(crops[0], 6.0 * static_cast<double>(product(crops, 1, 4)),
               [&](int64_t begin, int64_t end) {
                 for (int64_t box = begin; box < end; ++box) for_each_sample(*this, box, visit);
               });
  return result;
}

Value Crops::image_gradient(const Value& dy, DType dtype) const {
  Value result = Value::zeros(dtype, images);
  dispatch(kFloatTypes, dtype, [&]<class T>() {
    for (int64_t box = 0; box < crops[0] && dy.size() > 0; ++box) {
      spread_box(*this, box, dy.data<float>(), result.mutable_data<T>());
    }
  });
  return result;
}

Value Crops::box_gradient(const Value& dy, const Value& image) const {
  Value result = Value::zeros(DType::kFloat32, {crops[0], 4});
  for (int64_t box = 0; box < crops[0] && dy.size() > 0; ++box) {
    float* edges = result.mutable_data<float>() + 4 * box;
    for_each_sample(*this, box, [&](int64_t first, int64_t sample, const Place& y, const Place& x) {
      for (int64_t c = 0; c < crops[3]; ++c) {
        const float* from = image.data<float>() + first + c;
        const float incoming = dy.data<float>()[sample + c];
        const float down = incoming * (between(from + y.high, x) - between(from + y.low, x));
        const float across = incoming * (between(from + x.high, y) - between(from + x.low, y));
        edges[0] += down * y.by_start;
        edges[1] += across * x.by_start;
        edges[2] += down * y.by_end;
        edges[3] += across * x.by_end;
      }
    });
  }
  return result;
}

}  // namespace brook::compute
