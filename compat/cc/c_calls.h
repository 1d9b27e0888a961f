#pragma once

// Calling the C API from C++.

#include <google/protobuf/message_lite.h>

#include <memory>

#include "tensorflow/c/c_api.h"
#include "tensorflow/cc/framework/ops.h"

namespace tensorflow::compat_detail {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The status that `call` leaves in the TF_Status that it is given.
template <class Call>
Status Checked(const Call& call) {
  const Owned<TF_Status> status(TF_NewStatus(), TF_DeleteStatus);
  if (status == nullptr) return absl::ResourceExhaustedError("out of memory");
  call(status.get());
  return {static_cast<absl::StatusCode>(TF_GetCode(status.get())), TF_Message(status.get())};
}

// Parses what `call` writes into the TF_Buffer that it is given.
template <class Call>
Status Receive(protobuf::MessageLite* message, const Call& call) {
  const Owned<TF_Buffer> buffer(TF_NewBuffer(), TF_DeleteBuffer);
  TF_RETURN_IF_ERROR(Checked([&](TF_Status* status) { call(buffer.get(), status); }));
  if (message->ParseFromArray(buffer->data, static_cast<int>(buffer->length))) return OkStatus();
  return absl::DataLossError("a name is not UTF-8, or a message is nested too deeply");
}

inline TF_Buffer BufferOver(const std::string& bytes) {
  return {bytes.data(), bytes.size(), nullptr};
}

// "node:1" as the node and the index, which is 0 for "node" and -1 for "^node".
std::pair<std::string, int> SplitTensorName(const std::string& name);

// The C API reports a null operation as an error.
inline TF_Operation* ToC(const Node* node) {
  return node == nullptr ? nullptr : node->c_operation();
}
inline TF_Output ToC(const Output& output) { return {ToC(output.node()), output.index()}; }
inline TF_Operation* ToC(const Operation& op) { return ToC(op.node()); }

template <class T>
auto ToC(const std::vector<T>& items) {
  std::vector<decltype(ToC(items[0]))> converted;
  converted.reserve(items.size());
  for (const T& item : items) converted.push_back(ToC(item));
  return converted;
}

template <class T>
int CountOf(const T& items) {
  return static_cast<int>(items.size());
}

}  // namespace tensorflow::compat_detail
