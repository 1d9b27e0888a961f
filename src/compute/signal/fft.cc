#include "compute/signal/fft.h"

#include <algorithm>
#include <cmath>

#include "compute/signal/fft_plan.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

constexpr int64_t kCacheLine = 64;
// Transforms are run side by side only while their arrays fit in a core's cache.
constexpr int64_t kBlockBytes = 1 << 20;

// Some adjacent transforms, each a column of `data`.
template <class T>
struct Block {
  const FftPlan<T>& plan;
  int64_t first;
  int64_t width;
  Planes<T> data;
  Planes<T> spare;

  void set(int64_t row, int64_t column, T re, T im) {
    data.re[row * width + column] = re;
    data.im[row * width + column] = im;
  }
  std::complex<T> get(int64_t row, int64_t column) const {
    return {data.re[row * width + column], data.im[row * width + column]};
  }
  void transform(bool inverse) {
    data = inverse ? plan.run(data.swapped(), spare.swapped(), width).swapped()
                   : plan.run(data, spare, width);
  }
};

template <class T>
void for_each_block(int64_t count, int64_t length, FunctionRef<void(Block<T>)> visit) {
  constexpr int64_t kLine = kCacheLine / sizeof(T);
  const auto plan = FftPlan<T>::get(length);
  const int64_t fitting = kBlockBytes / (4 * plan->rows() * int64_t{sizeof(T)});
  const int64_t width = std::min(count, fitting >= kLine ? kLine : (fitting >= 4 ? 4 : 1));
  // The extra lines keep the four arrays from meeting in the same sets of the cache.
  const int64_t size = round_up(plan->rows() * width, kLine) + 5 * kLine;
  const double cycles = static_cast<double>(size) * (4 + std::log2(plan->rows()));
  parallel_for(ceil_div(count, width), cycles, [&](int64_t begin, int64_t end) {
    Value memory(kDTypeOf<T>, {4, size});
    T* p = memory.mutable_data<T>();
    for (int64_t first = begin * width; first < end * width; first += width) {
      const int64_t columns = std::min(width, count - first);
      visit({*plan, first, columns, {p, p + size}, {p + 2 * size, p + 3 * size}});
    }
  });
}

template <class T>
void complex_fft(const Value& x, int axis, bool inverse, Value& y) {
  const int64_t n = x.dim(axis);
  const int64_t step = product(x.shape(), axis + 1, x.rank());
  const T scale = inverse ? 1 / static_cast<T>(n) : 1;
  const auto* from = x.data<std::complex<T>>();
  auto* to = y.mutable_data<std::complex<T>>();
  for_each_block<T>(x.size() / n, n, [&](Block<T> block) {
    int64_t starts[kCacheLine / sizeof(T)];
    for (int64_t j = 0; j < block.width; ++j) {
      starts[j] = (block.first + j) / step * n * step + (block.first + j) % step;
    }
    for (int64_t k = 0; k < n; ++k) {
      for (int64_t j = 0; j < block.width; ++j) {
        const std::complex<T> z = from[starts[j] + k * step];
        block.set(k, j, z.real(), z.imag());
      }
    }
    block.transform(inverse);
    for (int64_t k = 0; k < n; ++k) {
      for (int64_t j = 0; j < block.width; ++j) to[starts[j] + k * step] = block.get(k, j) * scale;
    }
  });
}

// An even-length real signal is transformed as a complex one of half the length, with the odd
// samples as imaginary parts. This turns frequencies k and n / 2 - k of either transform, in
// `low` and `high`, into those of the other; the way back takes minus the conjugate of the root.
template <class T>
void untangle(std::complex<T>& low, std::complex<T>& high, std::complex<T> root) {
  const std::complex<T> even = (low + std::conj(high)) * T{0.5};
  const std::complex<T> odd = (low - std::conj(high)) * T{0.5};
  const std::complex<T> turned(odd.real() * root.imag() + odd.imag() * root.real(),
                               odd.imag() * root.imag() - odd.real() * root.real());
  low = even + turned;
  high = std::conj(even - turned);
}

template <class T>
void forward_real(const T* x, int64_t count, int64_t n, std::complex<T>* y) {
  const bool is_even = n % 2 == 0;
  const int64_t half = n / 2;
  const int64_t rows = is_even ? half : n;
  for_each_block<T>(count, rows, [&](Block<T> block) {
    for (int64_t j = 0; j < block.width; ++j) {
      const T* signal = x + (block.first + j) * n;
      for (int64_t k = 0; k < rows; ++k) {
        is_even ? block.set(k, j, signal[2 * k], signal[2 * k + 1]) : block.set(k, j, signal[k], 0);
      }
    }
    block.transform(false);
    for (int64_t j = 0; j < block.width; ++j) {
      std::complex<T>* spectrum = y + (block.first + j) * (half + 1);
      if (!is_even) {
        for (int64_t k = 0; k <= half; ++k) spectrum[k] = block.get(k, j);
        continue;
      }
      for (int64_t k = 0; k <= half / 2; ++k) {
        std::complex<T> low = block.get(k, j);
        std::complex<T> high = block.get(k == 0 ? 0 : half - k, j);
        untangle(low, high, block.plan.half_roots()[k]);
        spectrum[k] = low;
        spectrum[half - k] = high;
      }
    }
  });
}

template <class T>
void load_spectrum(const std::complex<T>* spectrum, int64_t n, int64_t j, Block<T>& block) {
  const int64_t half = n / 2;
  const T first = spectrum[0].real();
  if (n % 2 != 0) {
    block.set(0, j, first, 0);
    for (int64_t k = 1; k <= half; ++k) {
      block.set(k, j, spectrum[k].real(), spectrum[k].imag());
      block.set(n - k, j, spectrum[k].real(), -spectrum[k].imag());
    }
    return;
  }
  block.set(0, j, (first + spectrum[half].real()) / 2, (first - spectrum[half].real()) / 2);
  for (int64_t k = 1; k <= half / 2; ++k) {
    std::complex<T> low = spectrum[k];
    std::complex<T> high = spectrum[half - k];
    untangle(low, high, -std::conj(block.plan.half_roots()[k]));
    block.set(k, j, low.real(), low.imag());
    block.set(half - k, j, high.real(), high.imag());
  }
}

template <class T>
void inverse_real(const std::complex<T>* x, int64_t count, int64_t n, T* y) {
  const bool is_even = n % 2 == 0;
  const int64_t rows = is_even ? n / 2 : n;
  const T scale = 1 / static_cast<T>(rows);
  for_each_block<T>(count, rows, [&](Block<T> block) {
    for (int64_t j = 0; j < block.width; ++j) {
      load_spectrum(x + (block.first + j) * (n / 2 + 1), n, j, block);
    }
    block.transform(true);
    for (int64_t j = 0; j < block.width; ++j) {
      T* signal = y + (block.first + j) * n;
      for (int64_t k = 0; k < rows; ++k) {
        const std::complex<T> z = block.get(k, j) * scale;
        *signal++ = z.real();
        if (is_even) *signal++ = z.imag();
      }
    }
  });
}

Shape with_last(Shape shape, int64_t size) {
  shape.back() = size;
  return shape;
}

}  // namespace

Value fft(Value x, int axis, bool inverse) {
  Value y = x.is_unique() ? x : Value(x.dtype(), x.shape());
  dispatch(kFloatTypes, real_dtype(x.dtype()),
           [&]<class T>() { complex_fft<T>(x, axis, inverse, y); });
  return y;
}

Value real_fft(const Value& x) {
  const int64_t n = x.dim(-1);
  return dispatch(kFloatTypes, x.dtype(), [&]<class T>() {
    Value y(kDTypeOf<std::complex<T>>, with_last(x.shape(), n / 2 + 1));
    forward_real(x.data<T>(), x.size() / n, n, y.mutable_data<std::complex<T>>());
    return y;
  });
}

Value inverse_real_fft(const Value& x, int64_t length) {
  Value y(real_dtype(x.dtype()), with_last(x.shape(), length));
  dispatch(kFloatTypes, y.dtype(), [&]<class T>() {
    inverse_real(x.data<std::complex<T>>(), y.size() / length, length, y.mutable_data<T>());
  });
  return y;
}

}  // namespace brook::compute
