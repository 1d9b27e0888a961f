#pragma once

#include <map>
#include <mutex>

#include "handles.h"
#include "tensorflow/c/eager/c_api.h"

struct TFE_Context {
  // Null if there is none.
  brook::FunctionPtr find_function(std::string_view name) const;

  int threads = 0;
  mutable std::mutex mutex = {};
  std::map<std::string, brook::FunctionPtr, std::less<>> functions = {};
};

struct TFE_TensorHandle {
  brook::Value value;
};

namespace brook::c_api {

// Throws kInvalidArgument for null.
const Value& value_in(const TFE_TensorHandle* handle);

}  // namespace brook::c_api
