// One test for each of the statements E1 to E12 in docs/einsum.md.

#include "brook/einsum.h"
#include "brook/gradients.h"
#include "graph/apply.h"
#include "graph/trace.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

Tensor einsum_op(const std::string& equation, const Operands& inputs) {
  return run_op("Einsum", inputs, {{"equation", equation}});
}

// 1, 2, 3, ...
Tensor counting(const Shape& shape) {
  return reshape(cast(range(1, shape.num_elements() + 1), DType::kFloat32), shape);
}

Tensor placeholder(const PartialShape& shape) {
  return op("Placeholder", {}, {{"dtype", DType::kFloat32}, {"shape", shape}});
}

TEST(EinsumSpec, E1_TheOpTakesOneOrTwoTensors) {
  const Tensor a = counting({2, 2});
  expect_close(einsum_op("ij->ji", {a}), tensor({1.f, 3.f, 2.f, 4.f}, {2, 2}));
  expect_close(einsum_op("ij,jk->ik", {a, a}), tensor({7.f, 10.f, 15.f, 22.f}, {2, 2}));
  expect_error(kInvalid, "one or two inputs", [&] { einsum_op("ij,jk,kl->il", {a, a, a}); });
  expect_error(kInvalid, "subscripts for 2 inputs, but got 1",
               [&] { einsum_op("ij,jk->ik", {a}); });
  expect_error(kInvalid, "needs '->'", [&] { einsum_op("ij,jk", {a, a}); });
}

TEST(EinsumSpec, E2_ALabelIsAnyCharacter) {
  const Tensor a = counting({2, 3});
  for (const char* equation : {"aA->Aa", "1#->#1", "αβ->βα", "行𝜅->𝜅行"}) {
    expect_close(einsum_op(equation, {a}), transpose(a));
  }
  expect_close(einsum_op(",->", {tensor(2.f), tensor(3.f)}), tensor(6.f));
  expect_error(kInvalid, "more than one '...'", [&] { einsum_op("...a...->a", {a}); });
}

TEST(EinsumSpec, E3_TheFormIsCheckedWhenTheGraphIsBuilt) {
  const Trace trace(std::make_shared<Graph>());
  const Tensor x = placeholder(PartialShape::unknown());
  const std::pair<const char*, const char*> faults[] = {
      {"i.j->i", "'.' that is not part of '...'"},
      {"i->i->i", "more than one '->'"},
      {"i-j->i", "not part of '->'"},
      {"ij->i,j", "only one output"},
      {"ij->k", "'k' of \"ij->k\" is in the output but in no input"}};
  for (const auto& fault : faults) {
    expect_error(kInvalid, fault.second, [&] { op("Einsum", {x}, {{"equation", fault.first}}); });
  }
  expect_error(kInvalid, "input 0 to have rank 2, but its shape is [?]",
               [&] { einsum("ij->i", placeholder({kUnknown})); });
}

TEST(EinsumSpec, E4_ARepeatedInputLabelSelectsADiagonal) {
  expect_close(einsum_op("iii->i", {counting({2, 2, 2})}), tensor({1.f, 8.f}));
  expect_close(einsum_op("iji->ji", {counting({2, 1, 2})}), tensor({1.f, 4.f}, {1, 2}));
}

TEST(EinsumSpec, E5_ALabelOfOneInputIsSummedFirst) {
  expect_close(einsum_op("ij,k->i", {counting({2, 2}), counting({3})}), tensor({18.f, 42.f}));
  const EinsumPlan plan("i,j->", DType::kFloat32, {{{1000}}, {{1000}}});
  EXPECT_EQ(plan.operations(), 2001);
}

TEST(EinsumSpec, E6_ALabelOfEveryTensorIsABatch) {
  const Tensor a = counting({2, 2});
  expect_close(einsum_op("bi,bi->b", {a, a}), tensor({5.f, 25.f}));
  expect_close(einsum_op("...i,...i->...", {a, a}), tensor({5.f, 25.f}));
}

TEST(EinsumSpec, E7_ALabelOfBothInputsAloneIsContracted) {
  expect_close(einsum_op("ij,ji->", {counting({2, 2}), counting({2, 2})}), tensor(29.f));
  expect_close(einsum_op("ij,j->i", {counting({2, 0}), counting({0})}), zeros({2}));
}

TEST(EinsumSpec, E8_ARepeatedOutputLabelWritesADiagonal) {
  const Tensor cube = tensor({1.f, 0.f, 0.f, 0.f, 0.f, 0.f, 0.f, 2.f}, {2, 2, 2});
  expect_close(einsum_op("i->iii", {counting({2})}), cube);
  expect_close(einsum("i,i,->iii", counting({2}), ones({2}), 1), cube);
}

TEST(EinsumSpec, E9_AllAxesOfALabelHaveOneSize) {
  expect_error(kInvalid,
               "label 'j' of \"ij,jk->ik\" is 1 in input 0 (shape [2,1]) but 4 in input 1 (shape "
               "[4,5])",
               [] { einsum_op("ij,jk->ik", {counting({2, 1}), counting({4, 5})}); });
  expect_error(kInvalid, "is 2 in input 0", [] { einsum_op("ii->", {counting({2, 3})}); });
  expect_error(kInvalid, "but 3 in input 2",
               [] { einsum("i,j,i", counting({2}), counting({5}), counting({3})); });
}

TEST(EinsumSpec, E10_EllipsesBroadcast) {
  const Tensor a = counting({4, 1, 2});
  const Tensor b = counting({3, 2});
  expect_close(einsum_op("...i,...i->i...", {a, b}), transpose(a * b, {2, 0, 1}));
  expect_close(einsum("...i,...i,...i->...i", a, b, b), a * b * b);
  expect_error(kInvalid, "do not broadcast",
               [&] { einsum_op("...,...->...", {b, counting({3})}); });
}

TEST(EinsumSpec, E11_AxesUnderAnEllipsisNeedOneInTheOutput) {
  expect_close(einsum_op("...i->", {counting({3})}), tensor(6.f));
  expect_error(kInvalid, "the output has no '...'",
               [] { einsum_op("...i->", {counting({2, 3})}); });
}

TEST(EinsumSpec, E12_TheFunctionTakesMoreAndIsDifferentiable) {
  const Tensor a = counting({2, 2});
  expect_close(einsum(" kj , ji ", a, a), transpose(matmul(a, a)));
  expect_error(kInvalid, "rank 3", [&] { einsum_op("ij, jk->ik", {a, a}); });
  GradientTape tape;
  tape.watch(a);
  const Tensor trace_of_cube = einsum("ij,jk,ki", a, a, a);
  expect_close(trace_of_cube, tensor(155.f));
  expect_close(tape.gradients({trace_of_cube}, {a})[0].dense(), 3 * transpose(matmul(a, a)));
}

TEST(Einsum, InAGraphManyOperandsBecomeNodesOfTwo) {
  const Trace trace(std::make_shared<Graph>());
  const Tensor x = placeholder({kUnknown, 5});
  const Tensor w = placeholder({5, 5});
  EXPECT_EQ(einsum("αi,ij,jk,kl->αl", x, w, w, w).static_shape(), PartialShape({kUnknown, 5}));
  EXPECT_EQ(trace.graph()->nodes().size(), 2 + 3);
}

TEST(Einsum, RankAndLabelsHaveNoLimit) {
  constexpr int kRank = 100;
  Shape shape(kRank, 1);
  shape[3] = 2;
  shape[90] = 3;
  EinsumLabels labels = {.inputs = {{}}};
  for (int i = 0; i < kRank; ++i) labels.inputs[0].push_back(1000 * i);
  labels.output.assign(labels.inputs[0].rbegin(), labels.inputs[0].rend());
  expect_close(squeeze(einsum(labels, {counting(shape)})), transpose(counting({2, 3})));
}

TEST(Einsum, LongSumsKeepTheirAccuracy) {
  constexpr int64_t kTerms = 3'000'000;
  const Tensor tenths = fill({kTerms}, 0.1f);
  const Tensor expected = tensor(0.1f * kTerms);
  expect_close(einsum("i->", tenths), expected, 2e-5);
  expect_close(einsum("i,i->", tenths, ones({kTerms})), expected, 2e-5);
  for (const DType half : {DType::kFloat16, DType::kBFloat16}) {
    const Tensor x = ones({8192}, half);  // A sum in the dtype itself would stop at 2048 or 256.
    expect_close(einsum("i->", x), cast(8192, half), 0);
    expect_close(einsum("i,i->", x, x), cast(8192, half), 0);
  }
}

TEST(Einsum, RefusesOperandsThatAreNotNumbersOfOneDtype) {
  expect_error(kInvalid, "one dtype", [] { einsum("i,i", tensor({1.f}), tensor({1.0})); });
  expect_error(kInvalid, "needs numbers", [] { einsum("i->", tensor({true})); });
}

}  // namespace
}  // namespace brook::testing
