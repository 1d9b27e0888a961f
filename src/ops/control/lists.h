#pragma once

// What the two files of TensorList ops share.

#include "ops/control/tensor_list.h"
#include "ops/op.h"

namespace brook::ops {

// For kernels.

// The list in a scalar variant.
const TensorList& list_in(const Value& handle);
// The same, but it must hold elements of `dtype`.
const TensorList& list_in(const Value& handle, DType dtype);
// Passes the list in input 0 on to output 0, for the kernel to change. It is copied only if
// something else still needs it.
TensorList& forward_list(KernelContext& c);
// Makes output 0 a new list, for the kernel to fill.
TensorList& output_list(KernelContext& c, TensorList list);
// An `element_shape` input: a vector with -1 for unknown sizes, or the scalar -1.
PartialShape element_shape_in(const Value& shape);
// Throws unless `shape`, which zeros or an empty result must have, is fully known.
const Shape& require_known(const PartialShape& shape);

// For shape rules.

// An `element_shape` input.
PartialShape element_shape_in(const ShapeContext& c, int input);
// The shape of the elements of the list in input 0, with what the `element_shape` input adds.
PartialShape listed_shape(const ShapeContext& c, int shape_input);
// Output 0 is a list of `element_dtype` and `shape`.
void set_list_output(ShapeContext& c, const PartialShape& shape);
// Output 0 is a list like input 0.
void same_list_shape(ShapeContext& c);

// For gradients.

// `element_dtype`, which every op that builds a gradient takes from the forward op.
Attrs element_attrs(const GradientContext& c);
Tensor list_length(const Tensor& list);
Tensor list_element_shape(const Tensor& list);
// A list as long as input 0 and of its kind, with nothing set.
Tensor blank_like_input(const GradientContext& c);

}  // namespace brook::ops
