#pragma once

// What ops on variables share. A ref and a resource handle both point at a VariableCell, so one
// kernel serves both forms of an op; the ref form also hands its ref on as output 0.

#include "core/errors.h"
#include "graph/kernel.h"
#include "graph/shape_context.h"

namespace brook::ops {

// The variable that input `i` points at, which must hold `dtype`.
inline VariableCell& variable_input(const KernelContext& c, int i, DType dtype) {
  VariableCell& cell = c.input(i).object<VariableCell>();
  if (cell.dtype() != dtype) {
    throw invalid_argument("variable '{}' holds {}, not {}", cell.name(), cell.dtype(), dtype);
  }
  return cell;
}

// Ends the kernel of an op that changes the variable in input 0.
inline void pass_ref_on(KernelContext& c) {
  if (c.num_outputs() > 0 && c.is_output_used(0)) c.set_output(0, c.input(0));
}

// The shape rule of such an op.
inline void updated_ref_shape(ShapeContext& c) {
  if (c.num_outputs() > 0) c.set_output(0, c.input(0));
}

// What is known of the value behind the handle in input 0.
inline TensorType held_type(const ShapeContext& c) {
  const std::vector<TensorType>& contents = c.input_type(0).contents;
  return contents.empty() ? TensorType() : contents[0];
}

}  // namespace brook::ops
