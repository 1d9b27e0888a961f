#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "brook/dtype.h"
#include "brook/shape.h"

namespace brook::io {

// How a SavedModel describes the arguments and results of a function: a Python value in which each
// tensor is replaced by its spec.
struct StructuredValue {
  enum class Kind {
    kNone,
    kBool,        // `integer`
    kInt,         // `integer`
    kFloat,       // `real`
    kString,      // `text`
    kShape,       // `shape`
    kDType,       // `dtype`
    kTensorSpec,  // `dtype`, `shape`, and a name in `text`
    kTypeSpec,    // `spec_class` named `text`, with `integer` tensors; its state is `items[0]`
    kList,        // `items`
    kTuple,       // `items`
    kDict,        // `keys` and `items`
    kNamedTuple,  // `keys` and `items`, of the class `text`
    kUnreadable,
  };
  // With TensorFlow's numbers, of which there are more.
  enum class SpecClass { kSparse = 1, kIndexedSlices = 2, kRagged = 3, kExtension = 13 };

  Kind kind = Kind::kNone;
  SpecClass spec_class = {};
  std::string text = {};
  int64_t integer = 0;
  double real = 0;
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::unknown();
  std::vector<std::string> keys = {};
  std::vector<StructuredValue> items = {};
};

}  // namespace brook::io
