#pragma once

// Python's subscripts, as the strided-slice ops spell them: three vectors, `begin`, `end` and
// `strides`, and five attrs that hold a bit for each entry.

#include <cstdint>

#include "compute/region.h"
#include "graph/op_def.h"

namespace brook::ops {

// The five attrs.
struct SliceMasks {
  explicit SliceMasks(const Attrs& attrs);
  // Declares them.
  static OpBuilder declare(OpBuilder op);
  // Those of `attrs`, for a related op.
  static Attrs copy(const Attrs& attrs);

  uint64_t begin;
  uint64_t end;
  uint64_t ellipsis;
  uint64_t new_axis;
  uint64_t shrink_axis;
};

// What a subscript selects.
struct Selection {
  compute::Region region;
  Shape shape;  // That of the region, with the new axes and without the indexed ones.
};

// Applies the subscript in inputs 1 to 3 to a tensor of shape `input`. Throws kInvalidArgument.
Selection select(const Shape& input, const SliceMasks& masks, const KernelContext& c);
// The shape of that selection from input 0, as far as it is known.
PartialShape selected_shape(const ShapeContext& c);

// Broadcasts input 4 to the selection from `target` and writes it there. If that throws, `target`
// is unchanged.
void assign_selection(Value& target, const SliceMasks& masks, const KernelContext& c);

}  // namespace brook::ops
