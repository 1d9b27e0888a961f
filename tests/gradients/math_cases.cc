// The ops of src/ops/math.

#include "gradients/cases.h"

namespace brook::testing {
namespace {

using Tensors = std::vector<Tensor>;

Tensor complex_point(const Shape& shape, double low = -1, double high = 1) {
  return make_complex(point(shape, low, high), point(shape, low, high));
}

// Away from the kinks at 0 and 6.
Tensor around_kinks() { return tensor({-2.1, -0.4, 0.7, 5.2, 6.9}); }

// Differentiates by the inputs from `first` on; those before are `fixed`.
GradientCase::Function after_fixed(const char* name, const Tensors& fixed) {
  return [=](const Tensors& varied) {
    Tensors inputs = fixed;
    inputs.insert(inputs.end(), varied.begin(), varied.end());
    return raw_op(name, inputs);
  };
}

void add_unary_cases(GradientCases& cases) {
  for (const char* name :
       {"Neg",  "Square", "Sqrt", "Rsqrt", "Reciprocal", "Inv",    "Exp",  "Expm1",
        "Log",  "Log1p",  "Sin",  "Cos",   "Tan",        "Asin",   "Acos", "Atan",
        "Sinh", "Cosh",   "Tanh", "Asinh", "Atanh",      "Sigmoid"}) {
    cases.add({name, {point({3}, 0.2, 0.8)}});
    cases.add({name, {complex_point({2}, 0.2, 0.8)}});
  }
  cases.add({"Acosh", {point({3}, 1.5, 3)}});
  cases.add({"Acosh", {complex_point({2}, 1.5, 3)}});
  for (const char* name :
       {"ReciprocalGrad", "InvGrad", "SqrtGrad", "RsqrtGrad", "TanhGrad", "SigmoidGrad"}) {
    cases.add({name, {point({3}, 0.2, 0.8), point({3})}});
    cases.add({name, {complex_point({2}, 0.2, 0.8), complex_point({2})}});
  }
  for (const char* name : {"Abs", "Sign", "Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus",
                           "Softsign", "Erf", "Erfc", "BesselI0e", "BesselI1e"}) {
    cases.add({name, {around_kinks()}});
  }
  for (const char* name : {"ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad",
                           "SoftplusGrad", "SoftsignGrad"}) {
    cases.add({name, {point({5}), around_kinks()}});
  }
  for (const char* name : {"Erfinv", "Ndtri", "Lgamma", "Digamma"}) {
    cases.add({name, {point({3}, 0.3, 0.8)}});
  }
  for (const char* name : {"CheckNumerics", "CheckNumericsV2"}) {
    cases.add({name, {point({2})}, {{"message", "checked"}}});
  }
  for (const char* name : {"Real", "Imag", "Angle", "ComplexAbs"}) {
    cases.add({name, {complex_point({2}, 0.2, 1)}, {{"Tout", DType::kFloat64}}});
  }
  cases.add({"Conj", {complex_point({2})}});
  cases.add({"Cast", {point({2})}, {{"DstT", DType::kComplex128}}});
  cases.add({"Cast", {complex_point({2})}, {{"DstT", DType::kFloat64}}});
}

void add_binary_cases(GradientCases& cases) {
  for (const char* name : {"Add", "AddV2", "Sub", "Mul", "MulNoNan", "Div", "RealDiv", "DivNoNan",
                           "Pow", "SquaredDifference", "Xdivy", "Xlogy", "Xlog1py"}) {
    cases.add({name, {point({2, 1}, 0.5, 2), point({3}, 0.5, 2)}});
    cases.add({name, {complex_point({2}, 0.5, 2), complex_point({}, 0.5, 2)}});
  }
  for (const char* name : {"Maximum", "Minimum", "Atan2", "FloorMod", "Mod", "TruncateMod"}) {
    cases.add({name, {tensor({4.3, -1.2}, {2, 1}), tensor({0.7, -2.9, 5.1})}});
  }
  cases.add({"NextAfter", {point({2}), tensor(5.0)}});
  cases.add({"Complex", {point({2, 1}), point({2})}, {{"Tout", DType::kComplex128}}});
  cases.add({"AddN", {point({2}), point({2}), point({2})}});
  cases.add({"AccumulateNV2", {point({2}), point({2})}, {{"shape", Shape{2}}}});
  cases.add({"BiasAdd", {point({2, 2, 3}), point({3})}});
  cases.add({"BiasAdd", {point({2, 2, 3}), point({2})}, {{"data_format", "NCHW"}}});
  cases.add({"BiasAddV1", {point({2, 3}), point({3})}});
  cases.add({"BiasAddGrad", {point({2, 2, 3})}, {{"data_format", "NCHW"}}});
  cases.add({"Cross", {point({2, 3}), point({2, 3})}});
  cases.add({"Select", {tensor({true, false}), point({2, 3}), point({2, 3})}});
  cases.add({"SelectV2", {tensor({true, false}), point({3, 1}), point({})}});
  cases.add({"ClipByValue", {around_kinks(), tensor(0.0), point({5}, 5.5, 6)}});

  for (const char* name : {"Igamma", "Igammac"}) {
    cases.add({.op = name, .inputs = {point({2}, 1, 3), point({}, 1, 3)}, .second_order = false});
  }
  for (const char* name : {"Polygamma", "Zeta"}) {
    cases.add({name, {point({2}, 1, 3)}, {}, after_fixed(name, {tensor({2.0, 3.0})})});
  }
  cases.add({"Betainc",
             {point({2}, 0.2, 0.8)},
             {},
             after_fixed("Betainc", {tensor({2.0, 0.5}), tensor(3.0)})});
}

void add_reduction_cases(GradientCases& cases) {
  for (const char* name : {"Sum", "Mean", "Prod", "Min", "Max", "EuclideanNorm"}) {
    cases.add({name, {point({2, 3, 2}), tensor({-1, 0})}});
    cases.add({name, {point({2, 3}), tensor<int64_t>(1)}, {{"keep_dims", true}}});
    cases.add({name, {point({2, 3}), tensor(-2)}});
  }
  for (const char* name : {"Sum", "Mean", "Prod", "EuclideanNorm", "Cumsum", "Cumprod"}) {
    cases.add({name, {complex_point({2, 2}), tensor(0)}});
  }
  const Tensor with_zeros = tensor({2.0, 0.0, 3.0, 0.0, 0.5, 0.0}, {2, 3});
  cases.add({.op = "Prod", .inputs = {with_zeros, tensor(1)}, .second_order = false});
  cases.add({.op = "Cumprod", .inputs = {with_zeros, tensor(1)}, .second_order = false});
  for (const char* name : {"Cumsum", "Cumprod", "CumulativeLogsumexp"}) {
    cases.add({name, {point({2, 3}, 0.5, 2), tensor(-1)}});
    cases.add({name, {point({3, 2}, 0.5, 2), tensor(0)}, {{"reverse", true}}});
  }
  for (const char* name : {"Cumsum", "Cumprod"}) {
    cases.add({name, {point({4}, 0.5, 2), tensor(0)}, {{"exclusive", true}}});
  }
  for (const char* name : {"L2Loss", "Softmax", "LogSoftmax"}) cases.add({name, {point({2, 3})}});

  // The loss's derivative by the logits is the op's second output only for labels that sum to 1.
  cases.add(
      {"SoftmaxCrossEntropyWithLogits", {point({2, 3}), point({1, 3})}, {}, [](const Tensors& x) {
         return raw_op("SoftmaxCrossEntropyWithLogits", {x[0], raw_op("Softmax", {x[1]})[0]});
       }});
  cases.add({"SparseSoftmaxCrossEntropyWithLogits", {point({2, 3}), tensor({2, 0})}});
}

void add_segment_cases(GradientCases& cases) {
  const Tensor sorted = tensor({0, 0, 2, 2});
  for (const std::string kind : {"Sum", "Prod", "Min", "Max"}) {
    cases.add({"Segment" + kind, {point({4, 2}), sorted}});
    cases.add({"Segment" + kind + "V2", {point({4}), tensor({0, 0, 1, 1}), tensor(2)}});
    cases.add(
        {"UnsortedSegment" + kind, {point({2, 2, 2}), tensor({1, -1, 0, 1}, {2, 2}), tensor(2)}});
  }
  cases.add({"SegmentMean", {point({4, 2}), sorted}});
  const Tensor rows = tensor({2, 0, 2, 2});
  for (const std::string kind : {"Sum", "Mean", "SqrtN"}) {
    const std::string name = "SparseSegment" + kind;
    cases.add({name, {point({3, 2}), rows, sorted}});
    cases.add({name, {point({3, 2}), rows, sorted}, {{"sparse_gradient", true}}});
    for (const char* suffix : {"WithNumSegments", "Grad", "GradV2"}) {
      cases.add({name + suffix, {point({3, 2}), rows, sorted, tensor(4)}});
    }
  }
}

// Gradients pass straight through the rounding, which finite differences confirm only where the
// levels are much closer than their step, or where the input is clipped.
void add_quantize_cases(GradientCases& cases) {
  const auto add = [&](const char* name, const Tensor& x, const Tensors& rest, const Attrs& attrs) {
    const auto quantize = [=](const Tensors& inputs) {
      Operands all = inputs;
      for (const Tensor& each : rest) all.push_back(each);
      return raw_op(name, all, attrs);
    };
    cases.add({.op = name, .inputs = {x}, .function = quantize, .second_order = false});
  };
  const Tensor x = tensor({-0.5F, 0.01F, 0.5F});
  add("FakeQuantWithMinMaxArgs", x, {}, {{"min", -0.05}, {"max", 0.05}, {"num_bits", 16}});
  add("FakeQuantWithMinMaxVars", x, {tensor(-0.05F), tensor(0.05F)}, {{"num_bits", 16}});
  add("FakeQuantWithMinMaxVarsPerChannel", x, {fill({3}, -0.05F), fill({3}, 0.05F)},
      {{"num_bits", 16}});
  const Tensors range = {tensor(-6.0), tensor(6.0)};
  const Attrs fine = {{"num_bits", 56}, {"range_given", true}};
  add("QuantizeAndDequantizeV2", point({3}), range, fine);
  add("QuantizeAndDequantizeV3", point({3}), {range[0], range[1], tensor(56)}, {});
  add("QuantizeAndDequantizeV4", around_kinks(), range, fine);
  cases.add({"QuantizeAndDequantizeV4Grad", {point({5}), around_kinks(), range[0], range[1]}});
}

}  // namespace

BROOK_GRADIENT_CASES(math, cases) {
  add_unary_cases(cases);
  add_binary_cases(cases);
  add_reduction_cases(cases);
  add_segment_cases(cases);
  add_quantize_cases(cases);
}

}  // namespace brook::testing
