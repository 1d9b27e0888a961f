// Loops over lists, and their gradients, cost in proportion to their length. A list that is copied
// in every iteration shows in the bytes that are allocated.

#include <atomic>
#include <cstdlib>

#include "brook/control_flow.h"
#include "brook/gradients.h"
#include "brook/tensor_array.h"
#include "support/testing.h"

namespace {
std::atomic<size_t> allocated_bytes = 0;
}  // namespace

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  allocated_bytes += bytes;
  return std::malloc(bytes == 0 ? 1 : bytes);
}
void* operator new(size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

namespace brook::testing {
namespace {

using Update = std::function<TensorArray(const TensorArray&, const Tensor& i)>;

// Applies `update` for each index of `x` but the first, and stacks the result.
Tensor updated(const Tensor& x, const Update& update) {
  const TensorArray start = TensorArray::of_rows(x);
  const Tensors last =
      while_loop([&](const Tensors& v) { return v[0] < size_of(x); },
                 [&](const Tensors& v) {
                   return Tensors{v[0] + 1, update(start.with_flow(v[1]), v[0]).flow()};
                 },
                 {tensor(1), start.flow()});
  return start.with_flow(last[1]).stack();
}

TensorArray accumulate(const TensorArray& a, const Tensor& i) {
  return a.write(i, a.read(i - 1) + a.read(i));
}

// `sums` must give the running sums of a vector.
void expect_linear(const std::function<Tensor(const Tensor&)>& sums) {
  const TracedFunction slopes = trace(
      [&](const Tensors& x) {
        const Tensor first = gradients({square(sums(x[0])) / 2}, x)[0].dense();
        return Tensors{first, gradients({first[-1]}, x)[0].dense()};
      },
      {{DType::kFloat64, {kUnknown}}});
  const auto bytes_for = [&](int n) {
    const Tensor x = ones({n}, DType::kFloat64);
    const size_t before = allocated_bytes;
    const Tensors results = slopes({x});
    const size_t bytes = allocated_bytes - before;
    EXPECT_EQ(results[0][0].item<double>(), n * (n + 1) / 2);
    expect_close(results[1], x);
    return bytes;
  };
  bytes_for(2);
  const size_t small = bytes_for(256);
  EXPECT_LT(bytes_for(1024), 5 * small);
}

TEST(LongLoops, T10AScan) {
  expect_linear([](const Tensor& x) {
    return scan([](const Tensor& sum, const Tensor& row) { return sum + row; }, x, tensor(0.));
  });
}

TEST(LongLoops, T10AnArrayThatIsReadAndWritten) {
  expect_linear([](const Tensor& x) { return updated(x, accumulate); });
}

TEST(LongLoops, T10AnArrayThatIsWrittenInABranch) {
  expect_linear([](const Tensor& x) {
    return updated(x, [](const TensorArray& a, const Tensor& i) {
      return a.with_flow(
          cond(i > 0, [&] { return accumulate(a, i).flow(); }, [&] { return a.flow(); }));
    });
  });
}

TEST(LongLoops, T10AnArrayThatIsWrittenInACall) {
  expect_linear([](const Tensor& x) {
    return updated(x, [](const TensorArray& a, const Tensor& i) {
      const auto step = [&](const Tensors&) { return Tensors{accumulate(a, i).flow()}; };
      return a.with_flow(trace(step, {})({})[0]);
    });
  });
}

TEST(LongLoops, T10AnArrayThatIsWrittenInAnInnerLoop) {
  expect_linear([](const Tensor& x) {
    return updated(x, [](const TensorArray& a, const Tensor& i) {
      const auto step = [&](const Tensors& v) {
        return Tensors{v[0] + 1, accumulate(a.with_flow(v[1]), v[0]).flow()};
      };
      return a.with_flow(
          while_loop([&](const Tensors& v) { return v[0] <= i; }, step, {i, a.flow()})[1]);
    });
  });
}

}  // namespace
}  // namespace brook::testing
