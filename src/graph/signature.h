#pragma once

// Matching a node's inputs and attrs against its op's definition.

#include <span>
#include <string_view>

#include "graph/op_def.h"

namespace brook {

// The type of one flat input or output.
struct ArgType {
  DType dtype = DType::kInvalid;
  bool is_ref = false;
};
using ArgTypes = SmallVector<ArgType, 4>;

// How many tensors `arg` stands for. `attrs` must be complete.
int arg_length(const ArgDef& arg, const Attrs& attrs);
// The flat types of `def.inputs` or `def.outputs`. `attrs` must be complete.
ArgTypes arg_types(std::span<const ArgDef> args, const Attrs& attrs);

// Sets the list lengths and dtypes that the inputs imply, where `attrs` lacks them. A kInvalid
// entry of `inputs` implies only its place.
void infer_attrs(const OpDef& def, std::span<const DType> inputs, Attrs& attrs);

// Adds defaults, then checks that every attr of `def` is present, of its kind and allowed. Attrs
// that `def` does not know are left alone. Throws kInvalidArgument.
void complete_attrs(const OpDef& def, Attrs& attrs);

// Throws kInvalidArgument unless `inputs` are as many, and of the types, that `def` takes. A ref
// may stand where a value is wanted, and a kInvalid dtype passes for any.
void check_inputs(const OpDef& def, const Attrs& attrs, std::span<const ArgType> inputs);

}  // namespace brook
