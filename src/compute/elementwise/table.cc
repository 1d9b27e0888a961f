#include "compute/elementwise/table.h"

#include <algorithm>

#include "compute/cast.h"
#include "core/errors.h"

namespace brook::compute {
namespace {

using enum Elementwise;

// Cycles for one float32 element.
constexpr float kCheap = 0.25F;
constexpr float kVector = 1.5F;
constexpr float kLibrary = 30;
constexpr float kSeries = 500;

struct Facts {
  Elementwise function;
  std::string_view name;
  float cycles = kCheap;
};

constexpr Facts kFacts[] = {{kAbs, "Abs"},
                            {kNeg, "Neg"},
                            {kSign, "Sign"},
                            {kSquare, "Square"},
                            {kSqrt, "Sqrt", kVector},
                            {kRsqrt, "Rsqrt", kVector},
                            {kReciprocal, "Reciprocal", kVector},
                            {kFloor, "Floor"},
                            {kCeil, "Ceil"},
                            {kRound, "Round"},
                            {kExp, "Exp", kVector},
                            {kExpm1, "Expm1", kVector},
                            {kLog, "Log", kVector},
                            {kLog1p, "Log1p", kVector},
                            {kSin, "Sin", kVector},
                            {kCos, "Cos", kVector},
                            {kTan, "Tan", kLibrary},
                            {kAsin, "Asin", kLibrary},
                            {kAcos, "Acos", kLibrary},
                            {kAtan, "Atan", kVector},
                            {kSinh, "Sinh", kLibrary},
                            {kCosh, "Cosh", kLibrary},
                            {kTanh, "Tanh", kVector},
                            {kAsinh, "Asinh", kLibrary},
                            {kAcosh, "Acosh", kLibrary},
                            {kAtanh, "Atanh", kLibrary},
                            {kSigmoid, "Sigmoid", kVector},
                            {kErf, "Erf", kVector},
                            {kErfc, "Erfc", kVector},
                            {kErfinv, "Erfinv", kLibrary},
                            {kNdtri, "Ndtri", kLibrary},
                            {kLgamma, "Lgamma", kLibrary},
                            {kDigamma, "Digamma", kLibrary},
                            {kBesselI0e, "BesselI0e", kLibrary},
                            {kBesselI1e, "BesselI1e", kLibrary},
                            {kRelu, "Relu"},
                            {kRelu6, "Relu6"},
                            {kElu, "Elu", kVector},
                            {kSelu, "Selu", kVector},
                            {kSoftplus, "Softplus", kVector},
                            {kSoftsign, "Softsign", kVector},
                            {kIsNan, "IsNan"},
                            {kIsInf, "IsInf"},
                            {kIsFinite, "IsFinite"},
                            {kLogicalNot, "LogicalNot"},
                            {kInvert, "Invert"},
                            {kPopulationCount, "PopulationCount"},
                            {kConj, "Conj"},
                            {kReal, "Real"},
                            {kImag, "Imag"},
                            {kAngle, "Angle", kLibrary},
                            {kAdd, "Add"},
                            {kSub, "Sub"},
                            {kMul, "Mul"},
                            {kDiv, "Div", kVector},
                            {kMaximum, "Maximum"},
                            {kMinimum, "Minimum"},
                            {kSquaredDifference, "SquaredDifference"},
                            {kPow, "Pow", kLibrary},
                            {kFloorDiv, "FloorDiv", kVector},
                            {kFloorMod, "FloorMod", kLibrary},
                            {kTruncateDiv, "TruncateDiv", kVector},
                            {kTruncateMod, "TruncateMod", kLibrary},
                            {kDivNoNan, "DivNoNan", kVector},
                            {kMulNoNan, "MulNoNan"},
                            {kXdivy, "Xdivy", kVector},
                            {kXlogy, "Xlogy", kLibrary},
                            {kXlog1py, "Xlog1py", kLibrary},
                            {kAtan2, "Atan2", kVector},
                            {kNextAfter, "NextAfter", kLibrary},
                            {kIgamma, "Igamma", kSeries},
                            {kIgammac, "Igammac", kSeries},
                            {kIgammaGradA, "IgammaGradA", kSeries},
                            {kPolygamma, "Polygamma", kSeries},
                            {kZeta, "Zeta", kSeries},
                            {kEqual, "Equal"},
                            {kNotEqual, "NotEqual"},
                            {kLess, "Less"},
                            {kLessEqual, "LessEqual"},
                            {kGreater, "Greater"},
                            {kGreaterEqual, "GreaterEqual"},
                            {kLogicalAnd, "LogicalAnd"},
                            {kLogicalOr, "LogicalOr"},
                            {kBitwiseAnd, "BitwiseAnd"},
                            {kBitwiseOr, "BitwiseOr"},
                            {kBitwiseXor, "BitwiseXor"},
                            {kLeftShift, "LeftShift"},
                            {kRightShift, "RightShift"},
                            {kComplex, "Complex"},
                            {kLeakyRelu, "LeakyRelu"},
                            {kReciprocalGrad, "ReciprocalGrad"},
                            {kSqrtGrad, "SqrtGrad", kVector},
                            {kRsqrtGrad, "RsqrtGrad"},
                            {kTanhGrad, "TanhGrad"},
                            {kSigmoidGrad, "SigmoidGrad"},
                            {kReluGrad, "ReluGrad"},
                            {kRelu6Grad, "Relu6Grad"},
                            {kEluGrad, "EluGrad"},
                            {kSeluGrad, "SeluGrad"},
                            {kSoftplusGrad, "SoftplusGrad", kVector},
                            {kSoftsignGrad, "SoftsignGrad", kVector},
                            {kSelect, "Select"},
                            {kClipByValue, "ClipByValue"},
                            {kLeakyReluGrad, "LeakyReluGrad"},
                            {kBetainc, "Betainc", kSeries}};

constexpr bool follows_the_enum() {
  for (int i = 0; i < kNumElementwise; ++i) {
    if (static_cast<int>(kFacts[i].function) != i) return false;
  }
  return true;
}
static_assert(follows_the_enum());

// The ops that are named otherwise than their function.
constexpr Facts kAliases[] = {{kAdd, "AddV2"},
                              {kDiv, "RealDiv"},
                              {kTruncateMod, "Mod"},
                              {kReciprocal, "Inv"},
                              {kReciprocalGrad, "InvGrad"},
                              {kRound, "Rint"},
                              {kAbs, "ComplexAbs"},
                              {kSelect, "SelectV2"}};

const Facts& facts(Elementwise function) { return kFacts[static_cast<int>(function)]; }

}  // namespace

rows::RowTable::RowTable() {
  add_cast_rows(*this);
  add_complex_rows(*this);
  add_integer_rows(*this);
  add_opaque_rows(*this);
  add_real_rows(*this);
  add_special_rows(*this);
  add_vector_arithmetic_rows(*this);
  add_vector_math_rows(*this);
}

std::optional<Elementwise> elementwise_of_op(std::string_view op) {
  if (op == "Select" || op == "LeakyRelu" || op == "LeakyReluGrad") return std::nullopt;
  for (const Facts& entry : kFacts) {
    if (entry.name == op) return entry.function;
  }
  for (const Facts& entry : kAliases) {
    if (entry.name == op) return entry.function;
  }
  return std::nullopt;
}

DType result_dtype(Elementwise function, DType dtype) {
  if (function >= kEqual && function <= kGreaterEqual) return DType::kBool;
  switch (function) {
    case kIsNan:
    case kIsInf:
    case kIsFinite:
      return DType::kBool;
    case kAbs:
    case kReal:
    case kImag:
    case kAngle:
      return real_dtype(dtype);
    case kComplex:
      return dtype == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128;
    case kPopulationCount:
      return DType::kUInt8;
    default:
      return dtype;
  }
}

double cycles_per_element(Elementwise function, DType dtype) {
  const double cycles = facts(function).cycles;
  return dtype == DType::kFloat32 ? cycles : 4 * cycles;
}

RowFunction find_row(Elementwise function, DType dtype) {
  return rows::row_table().find(function, dtype);
}

RowKernel::RowKernel(Elementwise function, DType dtype)
    : row_(find_row(function, dtype)), function_(function), dtype_(dtype) {
  if (row_ != nullptr) return;
  widens_ = true;
  if (is_half(dtype)) row_ = find_row(function, DType::kFloat32);
  if (row_ == nullptr) throw unimplemented("{} does not support {}", facts(function).name, dtype);
}

void RowKernel::run_widened(const RowOperand* operands, void* out, int64_t count) const {
  constexpr int64_t kBlock = 512;  // All four blocks stay in the first-level cache.
  alignas(64) float inputs[kMaxArity][kBlock];
  alignas(64) float results[kBlock];
  RowOperand wide[kMaxArity];
  const bool gives_bool = result_dtype(function_, dtype_) == DType::kBool;
  for (int64_t done = 0; done < count; done += kBlock) {
    const int64_t size = std::min(kBlock, count - done);
    for (int i = 0; i < arity(function_); ++i) {
      const auto [data, step] = operands[i];
      cast_elements(dtype_, static_cast<const uint16_t*>(data) + done * step, DType::kFloat32,
                    inputs[i], step == 0 ? 1 : size);
      wide[i] = {inputs[i], step};
    }
    if (gives_bool) {
      row_(wide, static_cast<bool*>(out) + done, size);
    } else {
      row_(wide, results, size);
      cast_elements(DType::kFloat32, results, dtype_, static_cast<uint16_t*>(out) + done, size);
    }
  }
}

}  // namespace brook::compute
