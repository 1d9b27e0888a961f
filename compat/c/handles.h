#pragma once

// What stands behind the C API's opaque types, and what all its files use to translate.

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/errors.h"
#include "core/value.h"
#include "graph/graph.h"
#include "io/fragments.h"
#include "tensorflow/c/c_api.h"

struct TF_Status {
  TF_Code code = TF_OK;
  std::string message;
};

struct TF_Graph {
  std::shared_ptr<brook::Graph> graph;
};

struct TF_Function {
  brook::io::FunctionMessage message;
};

struct TF_Tensor {
  brook::DType dtype;
  // For strings, the TF_TStrings as bytes, along one more axis.
  brook::Value value;
  // What the TF_TStrings point into, if the library made them.
  brook::Value strings = {};
};

namespace brook::c_api {

// Puts the exception being handled into `status`, which may be null.
void set_current_error(TF_Status* status) noexcept;

// The boundary that no exception crosses: returns what `body` does, or else zero or null, and says
// which in `status`, if that is given.
template <class Body>
auto guarded(TF_Status* status, const Body& body) noexcept -> decltype(body()) {
  try {
    if (status != nullptr) status->code = TF_OK;
    return body();
  } catch (...) {
    set_current_error(status);
    return decltype(body())();
  }
}

// An array that the caller passed. Throws kInvalidArgument if it cannot be one.
template <class T>
std::span<T> items(T* first, int count) {
  if (count < 0 || (first == nullptr && count > 0)) {
    throw invalid_argument("expected an array, got null or a negative count");
  }
  return {first, static_cast<size_t>(count)};
}

inline std::string_view bytes_at(const void* data, size_t length) {
  return {static_cast<const char*>(data), length};
}

// A negative rank or size is unknown.
PartialShape to_shape(const int64_t* dims, int num_dims);

// A TF_Operation is a Node.
inline Node* to_node(const TF_Operation* oper) {
  return reinterpret_cast<Node*>(const_cast<TF_Operation*>(oper));
}
inline TF_Operation* to_c(Node* node) { return reinterpret_cast<TF_Operation*>(node); }
inline TF_Output to_c(Output output) { return {to_c(output.node), output.index}; }

// These throw kInvalidArgument for null or another graph's node, and kOutOfRange for an output that
// the node lacks.
Node* node_in(const Graph& graph, const TF_Operation* oper);
Output output_in(const Graph& graph, TF_Output output);
std::vector<Output> outputs_in(const Graph& graph, const TF_Output* outputs, int count);
std::vector<Node*> nodes_in(const Graph& graph, const TF_Operation* const* opers, int count);

// How many tensors the one of `args` named `name` stands for. Throws kInvalidArgument if none is.
int argument_length(std::span<const ArgDef> args, std::string_view name, const Attrs& attrs);
TF_AttrType to_c(AttrValue::Kind kind);

inline constexpr const char* kDeviceName = "/job:localhost/replica:0/task:0/device:CPU:0";
TF_DeviceList* new_device_list();

// Shares the elements, unless they are strings.
Value to_value(const TF_Tensor* tensor);
// A tensor that the caller owns and may write to: the elements are copied if they are shared.
TF_Tensor* new_tensor(Value value);

inline std::string_view bytes_in(const TF_Buffer& buffer) {
  return bytes_at(buffer.data, buffer.length);
}
// Copies `bytes` into `buffer`. Throws kInvalidArgument unless that is empty.
void fill_buffer(TF_Buffer& buffer, std::string_view bytes);
TF_Buffer* new_buffer(std::string_view bytes);

}  // namespace brook::c_api
