#include "compute/random/samplers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <type_traits>

#include "core/parallel.h"

namespace brook::compute {
namespace {

// The samples that one block of a stream yields.
template <class T>
using Group = std::array<T, sizeof(T) == 8 ? 2 : 4>;

// Calls `draw(words, group)` for each group of `out`. Group `i` starts at block `i * stride`.
template <class T, class Draw>
void fill_groups(const Philox& stream, uint64_t stride, double cycles, Value& out, Draw draw) {
  constexpr auto kSize = static_cast<int64_t>(std::tuple_size_v<Group<T>>);
  const int64_t size = out.size();
  T* const samples = out.mutable_data<T>();
  parallel_for(ceil_div(size, kSize), cycles, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      RandomWords words(stream.skipped(static_cast<uint64_t>(i) * stride));
      Group<T> group;
      draw(words, group);
      if (size - i * kSize >= kSize) {
        std::ranges::copy(group, samples + i * kSize);
      } else {
        std::copy_n(group.begin(), size - i * kSize, samples + i * kSize);
      }
    }
  });
}

template <class T>
T next_uniform(RandomWords& words) {
  if constexpr (std::is_same_v<T, double>) {
    return words.next_double();
  } else if constexpr (std::is_same_v<T, float>) {
    return words.next_float();
  } else {
    constexpr uint32_t kSteps = std::is_same_v<T, Float16> ? 1U << 10 : 1U << 7;
    return static_cast<T>(static_cast<float>(words.next() % kSteps) / kSteps);
  }
}

// Two normal samples, by the method of Box and Muller, in the precision that `T` computes in.
template <class T>
auto next_normals(RandomWords& words) {
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const Real u = std::max(next_uniform<Real>(words), static_cast<Real>(1e-7));
  const auto angle = static_cast<Real>(2 * std::numbers::pi * next_uniform<Real>(words));
  const Real radius = std::sqrt(-2 * std::log(u));
  return std::array<Real, 2>{std::sin(angle) * radius, std::cos(angle) * radius};
}

template <class T>
void fill_integers(const Philox& stream, Value& out, T low, T range) {
  fill_groups<T>(stream, 1, 60, out, [=](RandomWords& words, Group<T>& group) {
    for (T& sample : group) {
      T bits = words.next();
      if constexpr (sizeof(T) == 8) bits |= T{words.next()} << 32;
      sample = low + (range == 0 ? bits : bits % range);
    }
  });
}

}  // namespace

void sample_uniform(const Philox& stream, Value& out) {
  dispatch(kFloatTypes | kHalfTypes, out.dtype(), [&]<class T>() {
    fill_groups<T>(stream, 1, 40, out, [](RandomWords& words, Group<T>& group) {
#pragma GCC unroll 4
      for (T& sample : group) sample = next_uniform<T>(words);
    });
  });
}

void sample_normal(const Philox& stream, Value& out) {
  dispatch(kFloatTypes | kHalfTypes, out.dtype(), [&]<class T>() {
    fill_groups<T>(stream, 1, 200, out, [](RandomWords& words, Group<T>& group) {
      for (size_t i = 0; i < group.size();) {
        for (const auto x : next_normals<T>(words)) group[i++] = static_cast<T>(x);
      }
    });
  });
}

void sample_truncated_normal(const Philox& stream, Value& out) {
  dispatch(kFloatTypes | kHalfTypes, out.dtype(), [&]<class T>() {
    constexpr uint64_t kStride = std::tuple_size_v<Group<T>> * kBlocksPerSample / 4;
    fill_groups<T>(stream, kStride, 250, out, [](RandomWords& words, Group<T>& group) {
      for (size_t i = 0; i < group.size();) {
        for (const auto x : next_normals<T>(words)) {
          if (std::abs(x) < 2 && i < group.size()) group[i++] = static_cast<T>(x);
        }
      }
    });
  });
}

void sample_integers(const Philox& stream, Value& out, uint64_t low, uint64_t range) {
  if (dtype_size(out.dtype()) == 8) return fill_integers<uint64_t>(stream, out, low, range);
  fill_integers(stream, out, static_cast<uint32_t>(low), static_cast<uint32_t>(range));
}

// TensorFlow's numbers depend on how it splits the rows among threads. These are those of one.
void sample_categories(const Philox& stream, const Value& logits, Value& out) {
  const int64_t classes = logits.dim(1);
  const int64_t samples = out.dim(1);
  const double cycles = 20. * static_cast<double>(classes) + 60. * static_cast<double>(samples);
  parallel_for(out.dim(0), cycles, [&](int64_t begin, int64_t end) {
    RandomWords words(stream.skipped(begin * samples / 2));  // A block holds two doubles.
    if (begin * samples % 2 != 0) words.next_double();
    std::vector<double> sums(classes);
    for (int64_t row = begin; row < end; ++row) {
      const std::span<const double> x = logits.elements<double>().subspan(row * classes, classes);
      double largest = std::numeric_limits<double>::lowest();
      for (const double logit : x) {
        if (std::isfinite(logit)) largest = std::max(largest, logit);
      }
      double total = 0;
      for (int64_t i = 0; i < classes; ++i) {
        if (std::isfinite(x[i])) total += std::exp(x[i] - largest);
        sums[i] = total;
      }
      for (int64_t& sample : out.mutable_elements<int64_t>().subspan(row * samples, samples)) {
        sample = std::ranges::upper_bound(sums, words.next_double() * total) - sums.begin();
      }
    }
  });
}

std::vector<int64_t> sample_permutation(const Philox& stream, int64_t count) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  RandomWords words(stream);
  for (int64_t i = 0; i + 1 < count; ++i)
    std::swap(order[i], order[i + words.next() % (count - i)]);
  return order;
}

}  // namespace brook::compute
