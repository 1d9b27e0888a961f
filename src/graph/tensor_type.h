#pragma once

#include <vector>

#include "brook/dtype.h"
#include "brook/shape.h"

namespace brook {

// What is known of a tensor before it is computed.
struct TensorType {
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::unknown();
  // For a resource or variant: what it holds (a variable's value, a list's element), if known.
  std::vector<TensorType> contents = {};
};

}  // namespace brook
