#pragma once

// Elementwise functions. Each is a table of row functions, one for each dtype, that work on
// adjacent elements. One broadcaster drives them all, and a caller that knows its shapes may chain
// them itself.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "core/value.h"

namespace brook::compute {

// Each has the meaning, and the order of operands, of the TensorFlow op of its name.
// clang-format off
enum class Elementwise : uint8_t {
  // One operand.
  kAbs, kNeg, kSign, kSquare, kSqrt, kRsqrt, kReciprocal, kFloor, kCeil, kRound,
  kExp, kExpm1, kLog, kLog1p, kSin, kCos, kTan, kAsin, kAcos, kAtan,
  kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh, kSigmoid,
  kErf, kErfc, kErfinv, kNdtri, kLgamma, kDigamma, kBesselI0e, kBesselI1e,
  kRelu, kRelu6, kElu, kSelu, kSoftplus, kSoftsign,
  kIsNan, kIsInf, kIsFinite, kLogicalNot, kInvert, kPopulationCount,
  kConj, kReal, kImag, kAngle,
  // Two operands.
  kAdd, kSub, kMul, kDiv, kMaximum, kMinimum, kSquaredDifference, kPow,
  kFloorDiv, kFloorMod, kTruncateDiv, kTruncateMod,
  kDivNoNan, kMulNoNan, kXdivy, kXlogy, kXlog1py, kAtan2, kNextAfter,
  kIgamma, kIgammac, kIgammaGradA, kPolygamma, kZeta,
  kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual,
  kLogicalAnd, kLogicalOr, kBitwiseAnd, kBitwiseOr, kBitwiseXor, kLeftShift, kRightShift,
  kComplex,
  kLeakyRelu,  // (features, alpha)
  kReciprocalGrad, kSqrtGrad, kRsqrtGrad, kTanhGrad, kSigmoidGrad,
  kReluGrad, kRelu6Grad, kEluGrad, kSeluGrad, kSoftplusGrad, kSoftsignGrad,
  // Three operands.
  kSelect,         // (condition, x, y)
  kClipByValue,
  kLeakyReluGrad,  // (gradients, features, alpha)
  kBetainc,
};
// clang-format on

inline constexpr int kNumElementwise = static_cast<int>(Elementwise::kBetainc) + 1;
inline constexpr int kMaxArity = 3;

constexpr int arity(Elementwise function) {
  return function < Elementwise::kAdd ? 1 : function < Elementwise::kSelect ? 2 : 3;
}

// The function that an op applies to its inputs, broadcast as in NumPy. None for other ops, and for
// those that need more than their inputs: LeakyRelu, Select and BiasAdd, say.
std::optional<Elementwise> elementwise_of_op(std::string_view op);

// Wherever a function goes with a dtype, that is the dtype of its last operand.
DType result_dtype(Elementwise function, DType dtype);
// A rough cost of one element, to decide on threads.
double cycles_per_element(Elementwise function, DType dtype);

struct RowOperand {
  const void* data;
  int64_t step;  // 1, or 0 to use one element throughout.
};

// Computes `count` > 0 adjacent results on the calling thread. `out` may be one of the operands,
// but must not overlap them otherwise. A result does not depend on its place in the row. Integer
// division by zero and negative integer powers throw kInvalidArgument.
using RowFunction = void (*)(const RowOperand* operands, void* out, int64_t count);

// Null if there is none, as for arithmetic on the half types, which RowKernel widens.
RowFunction find_row(Elementwise function, DType dtype);

// A row function for any dtype that has one or can borrow that of float32.
class RowKernel {
 public:
  // Throws kUnimplemented if `dtype` lacks the function.
  RowKernel(Elementwise function, DType dtype);

  void operator()(const RowOperand* operands, void* out, int64_t count) const {
    if (widens_) {
      run_widened(operands, out, count);
    } else {
      row_(operands, out, count);
    }
  }

 private:
  void run_widened(const RowOperand* operands, void* out, int64_t count) const;

  RowFunction row_;
  Elementwise function_;
  DType dtype_;
  bool widens_ = false;
};

// Fills `out`, to whose shape every operand must broadcast, in parallel if it is large. `out` may
// share the elements of an operand of its size. Trusts its caller.
void map_into(Elementwise function, std::span<const Value* const> operands, Value& out);

// The same, into a new tensor. Throws kInvalidArgument if the operands do not broadcast.
Value map(Elementwise function, std::initializer_list<Value> operands);

}  // namespace brook::compute
