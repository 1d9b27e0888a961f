#include <atomic>
#include <cstdlib>
#include <new>

#include "brook/einsum.h"
#include "compute/einsum/search.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "support/testing.h"

// This program counts its requests for memory: `new`, and the C function behind the library's pool.

namespace {
std::atomic<int64_t> allocations = 0;
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(std::max<size_t>(bytes, 1));
}
void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

extern "C" void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  ++allocations;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

namespace brook::testing {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

TEST(EinsumPlan, AWarmRunAllocatesNothing) {
  const ThreadLimit alone(1);  // Each thread warms up a pool of its own.
  const Shape twos(12, 2);
  const std::pair<const char*, std::vector<StridedLayout>> cases[] = {
      {"ij,jk->ik", {{{200, 300}}, {{300, 150}}}},
      {"bij,bjk->bik", {{{500, 3, 3}}, {{500, 3, 3}}}},
      {"ij,j->i", {{{300, 300}}, {{300}}}},
      {"ijx,jk,kl,ly->ii", {{{20, 30, 9}}, {{30, 40}}, {{40, 50}}, {{50, 7}}}},
      {"abc->ca", {{{50, 700, 3}}}},
      {"abcdefghijkl->lkjihgfedcba", {{twos}}},
      {"abcdefghijkl->kigeca", {{twos}}},
      {"abcdefghijkl,lkjihgmnopqr->rapbncmdoeqf", {{twos}, {twos}}},
  };
  for (const DType dtype : {DType::kFloat32, DType::kFloat16, DType::kComplex128}) {
    const Tensor input = random_tensor(dtype, {110'000});
    std::vector<Complex128> output(30'000);
    for (const auto& [equation, layouts] : cases) {
      const int64_t before_planning = allocations;
      EinsumPlan plan(equation, dtype, layouts);
      ASSERT_GT(allocations, before_planning);
      const std::vector<const void*> operands(layouts.size(), input.data(dtype));
      const auto allocations_of_runs = [&] {
        const int64_t before = allocations;
        plan.run(dtype, operands, output.data());
        plan.run(dtype, operands, output.data(), {.alpha = 2, .beta = 0.5});
        return allocations - before;
      };
      allocations_of_runs();
      EXPECT_EQ(allocations_of_runs(), 0) << equation << " of " << dtype_name(dtype);
    }
  }
}

TEST(EinsumPlan, ABetaOfZeroIgnoresTheOldOutput) {
  const float x[] = {1, 2};
  for (const char* equation : {"i,i->ii", "i,j->ij"}) {
    float output[] = {kNaN, kNaN, kNaN, kNaN};
    EinsumPlan(equation, DType::kFloat32, {{{2}}, {{2}}}).run({x, x}, output, {.alpha = 3});
    EXPECT_EQ(output[0] + output[1] + output[2] + output[3], equation[2] == 'i' ? 15 : 27);
  }
}

TEST(EinsumPlan, AStrideOfZeroRepeatsAnOperand) {
  const double row[] = {1, 2, 3};
  double sums[3];
  EinsumPlan("ij->j", DType::kFloat64, {{.shape = {100, 3}, .strides = {0, 1}}}).run({row}, sums);
  EXPECT_EQ(std::vector(sums, sums + 3), std::vector({100.0, 200.0, 300.0}));
}

TEST(EinsumPlan, RefusesWhatDoesNotFit) {
  const DType dtype = DType::kInt32;
  expect_error(kInvalid, "a stride for each axis",
               [&] { EinsumPlan("ij->i", dtype, {{{2, 3}, {1}}}); });
  expect_error(kInvalid, "overlap", [&] { EinsumPlan("ij->ji", dtype, {{{2, 3}}}, {1, 2}); });
  EinsumPlan plan("i->", dtype, {{{1}}});
  int32_t x = 1;
  float wrong = 1;
  expect_error(kInvalid, "1 operands of int32", [&] { plan.run({&wrong}, &wrong); });
  expect_error(kInvalid, "but got 2", [&] { plan.run({&x, &x}, &x); });
  expect_error(kInvalid, "whole number", [&] { plan.run({&x}, &x, {.alpha = 0.5}); });
}

TEST(EinsumPlan, ExplainsTheCheapestOrder) {
  const EinsumPlan plan("ab,bc,cd->ad", DType::kFloat32, {{{1000, 20}}, {{20, 1000}}, {{1000, 5}}});
  EXPECT_EQ(plan.operations(), 2 * (2 * 20 * 1000 * 5));
  EXPECT_LT(plan.workspace_bytes(), 1000);
  for (const char* words : {"t1 = x1 * x2", "out = x0 * t1", "operations: 400000"}) {
    EXPECT_NE(plan.explain().find(words), std::string::npos) << plan.explain();
  }
}

// Search.

using compute::Network;
using compute::Term;
using compute::Tree;

// Each label joins two or three tensors.
Network random_network(uint64_t seed, int operands, int labels) {
  const std::vector<int32_t> draws =
      random_tensor(DType::kInt32, {labels, 5}, {seed, 0, 1 << 20}).to_vector<int32_t>();
  std::vector<Term> inputs(operands);
  std::vector<double> sizes;
  for (int label = 0; label < labels; ++label) {
    const int32_t* draw = &draws[5 * label];
    sizes.push_back(2 + draw[0] % 8);
    for (int use = 0; use < (draw[1] % 4 == 0 ? 3 : 2); ++use) {
      inputs[draw[2 + use] % operands].push_back(label);
    }
  }
  return {inputs, {0, 1}, sizes};
}

// Tries every pair at every step.
double least_operations(const Network& network, Tree& tree, const std::vector<int>& free) {
  double least = free.size() == 1 ? compute::total_operations(tree) : INFINITY;
  for (size_t i = 0; i < free.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      std::vector<int> rest = free;
      rest[j] = static_cast<int>(tree.size());
      rest.erase(rest.begin() + static_cast<int>(i));
      tree.push_back(network.join(tree, free[i], free[j]));
      least = std::min(least, least_operations(network, tree, rest));
      tree.pop_back();
    }
  }
  return least;
}

TEST(EinsumOrder, AFewOperandsGetTheBestOrder) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Network network = random_network(seed, 6, 10);
    Tree tree = network.leaves();
    EXPECT_DOUBLE_EQ(compute::total_operations(compute::search_order(network)),
                     least_operations(network, tree, {0, 1, 2, 3, 4, 5}));
  }
}

TEST(EinsumOrder, AThousandOperandsTakeBoundedEffortAndBeatPlainGreed) {
  const Network network = random_network(1, 1000, 1200);
  const Tree tree = compute::search_order(network);
  EXPECT_EQ(tree.size(), 1999);
  EXPECT_LT(network.effort(), 50'000'000);
  EXPECT_LT(compute::total_operations(tree),
            compute::total_operations(compute::greedy_order(network, 0)));
}

TEST(EinsumOrder, ARingOfAThousandMatricesIsContracted) {
  constexpr int kCount = 1000;
  EinsumLabels ring;
  for (int i = 0; i < kCount; ++i) ring.inputs.push_back({i, (i + 1) % kCount});
  ring.output = {0};
  const Tensor shear = tensor({1.0, 1.0, 0.0, 1.0}, {2, 2});
  const std::vector<Tensor> shears(kCount, shear);
  expect_close(einsum(ring, shears), tensor({1.0, 1.0}));
  ring.inputs.back()[1] = kCount;
  ring.output = {0, kCount};
  expect_close(einsum(ring, shears), tensor({1.0, 1.0 * kCount, 0.0, 1.0}, {2, 2}));
}

}  // namespace
}  // namespace brook::testing
