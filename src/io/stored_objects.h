#pragma once

// The object graph of a SavedModel: what `tf.saved_model.load` brings back.

#include <string>
#include <vector>

#include "graph/function.h"
#include "io/checkpoint/objects.h"
#include "io/structured_value.h"

namespace brook::io {

// One trace of a function.
struct StoredTrace {
  FunctionPtr function;
  std::vector<int> captures = {};  // The objects that its last parameters stand for.
  StructuredValue arguments = {};  // A tuple of the positional ones and a dict of the others.
  StructuredValue result = {};
};

struct StoredObject {
  // A kSignature has one trace, and takes plain tensors by keyword.
  enum class Kind { kPlain, kVariable, kFunction, kSignature, kConstant, kAsset, kResource };

  Kind kind = Kind::kPlain;
  std::vector<ObjectEdge> children = {};
  std::vector<SlotEdge> slots = {};
  // The class of a plain object, the name of a variable, the node of a constant, or the file of an
  // asset within the folder "assets".
  std::string name = {};
  std::string metadata = {};  // Of a plain object.

  // Of a variable.
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::unknown();
  bool trainable = false;

  // Of a function or a signature.
  std::vector<StoredTrace> traces = {};
  StructuredValue parameters = {};         // Python's FullArgSpec.
  bool is_method = false;                  // Whether the first of those is `self`.
  std::vector<std::string> keywords = {};  // Of a signature: one for each tensor that it takes.
};

}  // namespace brook::io
