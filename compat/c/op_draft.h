#pragma once

// An op that is being described call by call, for a graph or to run at once.

#include <optional>

#include "core/function_ref.h"
#include "graph/signature.h"
#include "handles.h"

namespace brook::c_api {

// An op with complete attrs that fit its inputs.
struct BoundOp {
  const OpDef& def;
  Attrs attrs;
};

class OpDraft {
 public:
  // `function`, if set, is what `type` names.
  OpDraft(std::string type, FunctionPtr function);

  const std::string& type() const { return type_; }
  const Attrs& attrs() const { return attrs_; }

  // Most calls of the C API have no status, so what `step` throws is kept for `bind` too.
  void attempt(TF_Status* status, FunctionRef<void()> step) noexcept;
  void set(const char* name, FunctionRef<AttrValue()> make, TF_Status* status = nullptr) noexcept;

  // Each tells of one argument. The lengths of lists cannot all be inferred from the flat inputs.
  void note_input() { ++num_arguments_; }
  void note_input_list(std::span<const ArgType> types);
  void forget_inputs();

  // A function becomes a call of it. Throws the first fault of any step.
  BoundOp bind(std::span<const ArgType> inputs) const;

 private:
  std::string type_;
  FunctionPtr function_;
  const OpDef* def_;
  Attrs attrs_;
  Attrs list_attrs_;
  size_t num_arguments_ = 0;
  std::optional<Error> fault_;
};

// Attr values from the arguments of the C API. Each throws kInvalidArgument, or kUnimplemented for
// a dtype that the library lacks.
DType to_dtype(TF_DataType dtype);
AttrValue string_list(const void* const* values, const size_t* lengths, int count);
AttrValue type_list(const TF_DataType* values, int count);
AttrValue shape_list(const int64_t* const* dims, const int* num_dims, int count);
Tensor tensor_copy(const TF_Tensor* tensor);

template <class Item, class Given>
AttrValue number_list(const Given* values, int count) {
  const std::span<const Given> given = items(values, count);
  return std::vector<Item>(given.begin(), given.end());
}

}  // namespace brook::c_api
