#include "naive.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "compute/cast.h"
#include "core/allocator.h"
#include "core/function_ref.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

using Side = int64_t ContractionAxis::*;

int64_t between(Random& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % static_cast<uint64_t>(high - low + 1));
}
bool one_in(Random& random, int count) { return between(random, 1, count) == 1; }

// The memory of one tensor. It touches a page that faults, at one end or the other.
class Memory {
 public:
  Memory(Random& random, const Contraction& problem, Side side, double scale = 1)
      : dtype_(problem.dtype) {
    int64_t size = 1;
    for (const ContractionAxis& axis : problem.axes) {
      const int64_t reach = std::max<int64_t>(axis.extent - 1, 0) * axis.*side;
      size += std::abs(reach);
      origin_ -= std::min<int64_t>(reach, 0);
    }
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t bytes = size * dtype_size(dtype_);
    const int64_t room = round_up(bytes, page);
    mapped_bytes_ = room + 2 * page;
    mapped_ = static_cast<char*>(
        mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(mapped_ + page, room, PROT_READ | PROT_WRITE);
    start_ = mapped_ + page + (one_in(random, 2) ? 0 : room - bytes);

    values_.resize(size);
    auto* parts = reinterpret_cast<double*>(values_.data());
    const int lowest = is_unsigned(dtype_) ? 0 : -3;
    const int step = is_complex(dtype_) ? 1 : 2;
    uint64_t state = random();
    for (int64_t i = 0; i < 2 * size; i += step) {
      state = state * 6364136223846793005U + 1;
      parts[i] = scale * (static_cast<int>(state >> 61) + lowest);
    }
    cast_elements(DType::kComplex128, parts, dtype_, start_, size);
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { munmap(mapped_, mapped_bytes_); }

  void* data() const { return start_ + origin_ * dtype_size(dtype_); }
  int64_t size() const { return std::ssize(values_); }
  int64_t origin() const { return origin_; }
  // What it held at first, by offset from the origin.
  Complex128* values() { return values_.data() + origin_; }
  std::string bytes() const { return {start_, values_.size() * dtype_size(dtype_)}; }

  // The index of the first element that differs from `values`, or -1.
  int64_t first_difference() const {
    std::vector<Complex128> wanted = values_;
    std::vector<Complex128> stored(size());
    if (is_integer(dtype_)) {  // Through int64, so that it wraps.
      cast_elements(DType::kComplex128, wanted.data(), DType::kInt64, stored.data(), size());
      cast_elements(DType::kInt64, stored.data(), dtype_, wanted.data(), size());
      return std::memcmp(wanted.data(), start_, size() * dtype_size(dtype_)) == 0 ? -1 : 0;
    }
    cast_elements(DType::kComplex128, wanted.data(), dtype_, stored.data(), size());
    cast_elements(dtype_, stored.data(), DType::kComplex128, wanted.data(), size());
    cast_elements(dtype_, start_, DType::kComplex128, stored.data(), size());
    const auto* x = reinterpret_cast<const double*>(wanted.data());
    const auto* y = reinterpret_cast<const double*>(stored.data());
    for (int64_t i = 0, count = 2 * size(); i < count; ++i) {
      if (x[i] != y[i]) return i / 2;
    }
    return -1;
  }

 private:
  DType dtype_;
  int64_t origin_ = 0;
  int64_t mapped_bytes_;
  char* mapped_;
  char* start_;
  std::vector<Complex128> values_;
};

// Adds up products. Complex numbers are pairs of doubles, which an unoptimized build runs quickly.
struct NaiveLoop {
  double a_sign;
  double b_sign;

  void run(const ContractionAxis* axis, const ContractionAxis* last, const double* a,
           const double* b, double* c) const {
    for (int64_t i = 0; i < axis->extent; ++i) {
      if (axis != last) {
        run(axis + 1, last, a, b, c);
      } else {
        c[0] += a[0] * b[0] - a_sign * b_sign * a[1] * b[1];
        c[1] += b_sign * a[0] * b[1] + a_sign * a[1] * b[0];
      }
      a += 2 * axis->a;
      b += 2 * axis->b;
      c += 2 * axis->c;
    }
  }
};

void for_each_output(std::span<const ContractionAxis> axes, int64_t c, int64_t bias,
                     FunctionRef<void(int64_t, int64_t)> body) {
  if (axes.empty()) return body(c, bias);
  const ContractionAxis axis = axes[0];
  const auto rest = axes.subspan(1);
  for (int64_t i = 0; i < (axis.c == 0 ? 1 : axis.extent); ++i) {
    for_each_output(rest, c + i * axis.c, bias + i * axis.bias, body);
  }
}

void lay_out(Random& random, ContractionAxes& axes, Side side) {
  if (!one_in(random, 3)) std::shuffle(axes.begin(), axes.end(), random);
  const bool is_odd = one_in(random, 4);
  int64_t stride = is_odd && one_in(random, 3) ? 2 : 1;
  for (ContractionAxis& axis : axes) {
    if (axis.*side == 0) continue;
    axis.*side = is_odd && one_in(random, 4) ? -stride : stride;
    const bool overlaps = is_odd && side != &ContractionAxis::c && one_in(random, 4);
    if (!overlaps) stride *= std::max<int64_t>(axis.extent, 1);
    if (is_odd && one_in(random, 3)) stride += between(random, 1, 5);
  }
}

std::string text_of(const Contraction& problem, const ContractionPlan& plan) {
  std::string text = std::string(dtype_name(problem.dtype)) + " " + plan.describe() + "\n";
  for (const ContractionAxis& x : problem.axes) {
    text += "{" + std::to_string(x.extent);
    for (const int64_t stride : {x.a, x.b, x.c, x.bias}) text += ", " + std::to_string(stride);
    text += "}, ";
  }
  return text;
}

void run(const ContractionPlan& plan, const Memory& a, const Memory& b, const Memory& c,
         const Epilogue& epilogue) {
  if (plan.packed_b_bytes() == 0) return plan.run(a.data(), b.data(), c.data(), epilogue);
  const Scratch packed(plan.packed_b_bytes());
  plan.pack_b(b.data(), packed.data());
  plan.run(a.data(), packed.data(), c.data(), epilogue);
}

Epilogue random_epilogue(Random& random, const Contraction& problem, const Memory& residual,
                         const Memory& bias) {
  const DType dtype = problem.dtype;
  const bool has_bias = std::ranges::any_of(problem.axes, &ContractionAxis::bias);
  Epilogue epilogue;
  if (one_in(random, 3)) return epilogue;
  const double imaginary = is_complex(dtype) ? 1 : 0;
  if (one_in(random, 4)) epilogue.alpha = {-2, imaginary};
  if (one_in(random, 3)) epilogue.beta = one_in(random, 2) ? 1 : Complex128(3, -imaginary);
  if (one_in(random, 3)) epilogue.residual = residual.data();
  if (has_bias && !one_in(random, 4)) epilogue.bias = bias.data();
  if (is_floating(dtype) && one_in(random, 2)) epilogue.low = -20;
  if (is_floating(dtype) && one_in(random, 3)) epilogue.high = 30;
  return epilogue;
}

}  // namespace

Contraction dense_contraction(DType dtype, const std::string& equation, const Dims& sizes) {
  Contraction problem = {.dtype = dtype};
  for (const int64_t size : sizes) problem.axes.push_back({size, 0, 0, 0});
  Side side = &ContractionAxis::c;
  int64_t stride = 1;
  for (auto label = equation.rbegin(); label != equation.rend(); ++label) {
    if (*label >= 'a') {
      ContractionAxis& axis = problem.axes[*label - 'a'];
      axis.*side += stride;
      stride *= axis.extent;
    } else {
      side = *label == ',' ? &ContractionAxis::a : &ContractionAxis::b;
      stride = 1;
    }
  }
  if (equation.back() >= 'a') problem.axes[equation.back() - 'a'].bias = 1;
  return problem;
}

Contraction random_contraction(Random& random, DType dtype, int64_t products) {
  // Mostly rows, columns, sums and batches; then the axes that only one tensor has.
  constexpr ContractionAxis kKinds[] = {{1, 1, 0, 1}, {1, 0, 1, 1}, {1, 1, 1, 0}, {1, 1, 1, 1},
                                        {1, 1, 0, 0}, {1, 0, 1, 0}, {1, 0, 0, 1}};
  Contraction problem = {.dtype = dtype,
                         .conjugate_a = one_in(random, 3),
                         .conjugate_b = one_in(random, 3),
                         .constant_b = one_in(random, 3)};
  const int64_t count = between(random, 0, one_in(random, 4) ? 12 : 5);
  for (int64_t left = count; left > 0; --left) {
    ContractionAxis axis =
        kKinds[between(random, 0, one_in(random, 8) ? 6 : between(random, 2, 3))];
    const double even = std::pow(static_cast<double>(products), 1.0 / static_cast<double>(left));
    const auto most = std::min(products, static_cast<int64_t>(2 * even));
    axis.extent = between(random, 1, one_in(random, 4) ? std::min<int64_t>(most, 4) : most);
    if (axis.extent > 16 && one_in(random, 3)) axis.extent -= axis.extent % 16;
    products = std::max<int64_t>(products / axis.extent, 1);
    if (one_in(random, 100)) axis.extent = 0;
    problem.axes.push_back(axis);
  }
  for (const Side side : {&ContractionAxis::a, &ContractionAxis::b, &ContractionAxis::c}) {
    lay_out(random, problem.axes, side);
  }
  const int64_t bias_kind = between(random, 0, 3);
  for (ContractionAxis& axis : problem.axes) {
    if (bias_kind == 1) axis.bias = axis.c == 1;
    if (bias_kind == 2 && axis.c != 0) axis.bias = between(random, 0, 2);
  }
  return problem;
}

void expect_naive_result(Random& random, const Contraction& contraction) {
  Memory a(random, contraction, &ContractionAxis::a);
  Memory b(random, contraction, &ContractionAxis::b);
  Memory c(random, contraction, &ContractionAxis::c);
  Memory other(random, contraction, &ContractionAxis::c);
  Memory bias(random, contraction, &ContractionAxis::bias);
  Memory& residual = one_in(random, 2) ? c : other;
  const Epilogue epilogue = random_epilogue(random, contraction, residual, bias);
  const ThreadLimit limit(static_cast<int>(between(random, 1, 3)));
  const ContractionPlan plan(contraction);
  run(plan, a, b, c, epilogue);

  ContractionAxes axes = contraction.axes;
  if (axes.empty()) axes.push_back({1, 0, 0, 0});
  std::vector<Complex128> memory(c.size());
  Complex128* sums = memory.data() + c.origin();
  NaiveLoop{contraction.conjugate_a ? -1.0 : 1.0, contraction.conjugate_b ? -1.0 : 1.0}.run(
      axes.data(), &axes.back(), reinterpret_cast<double*>(a.values()),
      reinterpret_cast<double*>(b.values()), reinterpret_cast<double*>(sums));
  for_each_output(axes, 0, 0, [&](int64_t at, int64_t bias_at) {
    Complex128 x = epilogue.alpha * sums[at] + epilogue.beta * c.values()[at];
    if (epilogue.residual) x += residual.values()[at];
    if (epilogue.bias) x += bias.values()[bias_at];
    c.values()[at] = {std::clamp(x.real(), epilogue.low, epilogue.high), x.imag()};
  });
  EXPECT_EQ(c.first_difference(), -1) << text_of(contraction, plan);
}

void expect_same_bits_for_any_threads(Random& random, const Contraction& contraction) {
  const Memory a(random, contraction, &ContractionAxis::a, 0.37);
  const Memory b(random, contraction, &ContractionAxis::b, 0.11);
  const Memory residual(random, contraction, &ContractionAxis::c, 0.7);
  const Memory bias(random, contraction, &ContractionAxis::bias, 0.3);
  const Epilogue epilogue = random_epilogue(random, contraction, residual, bias);
  std::string first;
  for (const int threads : {1, 2, 5}) {
    Random same = random;
    const Memory c(same, contraction, &ContractionAxis::c, 0.9);
    const ThreadLimit limit(threads);
    const ContractionPlan plan(contraction);
    run(plan, a, b, c, epilogue);
    if (threads == 1) first = c.bytes();
    EXPECT_TRUE(c.bytes() == first) << threads << " threads, " << text_of(contraction, plan);
  }
}

}  // namespace brook::compute
