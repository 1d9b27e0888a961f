#pragma once

// What stands behind the C API's opaque types, and what all its files use to translate.

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/value.h"
#include "graph/graph.h"
#include "tensorflow/c/c_api.h"

struct TF_Status {
  TF_Code code = TF_OK;
  std::string message;
};

struct TF_Graph {
  std::shared_ptr<brook::Graph> graph;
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

// Shares the elements, unless they are strings.
Value to_value(const TF_Tensor* tensor);
// A tensor that the caller owns and may write to: the elements are copied if they are shared.
TF_Tensor* new_tensor(Value value);

inline std::string_view bytes_in(const TF_Buffer& buffer) {
  return {static_cast<const char*>(buffer.data), buffer.length};
}
// Copies `bytes` into `buffer`. Throws kInvalidArgument unless that is empty.
void fill_buffer(TF_Buffer& buffer, std::string_view bytes);

}  // namespace brook::c_api
