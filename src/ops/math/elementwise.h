#pragma once

// What the families of elementwise ops share.

#include "compute/elementwise.h"
#include "ops/math/families.h"
#include "ops/op.h"

namespace brook::ops::math {

using compute::Elementwise;

inline constexpr std::string_view kFloats = "T: {bfloat16, half, float, double}";
inline constexpr std::string_view kFloatsAndComplex =
    "T: {bfloat16, half, float, double, complex64, complex128}";
inline constexpr std::string_view kSignedNumbers =
    "T: {bfloat16, half, float, double, int8, int16, int32, int64, complex64, complex128}";
inline constexpr std::string_view kRealNumbers = "T: {realnumbertype}";
inline constexpr std::string_view kNumbers = "T: {numbertype}";

inline constexpr Keeps kKeepsInputs = {.inputs = IndexSet::all()};
inline constexpr Keeps kKeepsOutput = {.outputs = {0}};
inline constexpr Keeps kKeepsAll = {.inputs = IndexSet::all(), .outputs = {0}};

// Sets output 0 to `function` of the inputs, broadcast, in the memory of one of them if it can.
void run_elementwise(KernelContext& c, Elementwise function);
// The same, with other views of the inputs or with further operands, and a known result shape.
void run_elementwise(KernelContext& c, Elementwise function,
                     std::initializer_list<const Value*> operands, const Shape& shape);

// Each adds an op with the kernel and shape rule of the elementwise function of its name. `types`
// declares the attr T.

// With no inputs, outputs or attrs yet.
OpBuilder add_elementwise(OpRegistry& registry, std::string_view name);
// y = f(x).
OpBuilder add_unary(OpRegistry& registry, std::string_view name, std::string_view types);
// z = f(x, y).
OpBuilder add_binary(OpRegistry& registry, std::string_view name, std::string_view types);
// With no inputs, outputs or attrs yet. The two inputs must have one shape.
OpBuilder add_backprop(OpRegistry& registry, std::string_view name);

// Output 0 has the shape that all inputs share.
void merged_shape(ShapeContext& c);

// The gradients of an op that broadcasts its inputs. Calls `of_input(i)`, which has the shape of
// the output, only for the inputs that need it.
Gradients broadcast_gradients(const GradientContext& c, FunctionRef<Tensor(int)> of_input);

// The gradient of y = f(x), given f'(x) as a function of x.
template <auto kDerivative>
Gradients chain_rule(const GradientContext& c) {
  return {c.output_gradient(0) * conj(kDerivative(c.input(0)))};
}

}  // namespace brook::ops::math
