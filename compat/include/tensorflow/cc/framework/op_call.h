#pragma once

#include "tensorflow/cc/framework/scope.h"

namespace tensorflow::compat_detail {

/// Not in TensorFlow: all that the constructor of a generated op class does.
class OpCall {
 public:
  /// `default_name` is for a node that the scope does not name.
  OpCall(const Scope& scope, const char* op, const char* default_name);
  ~OpCall();

  OpCall& In(const Input& input);
  OpCall& In(const InputList& inputs);
  template <class T>
  OpCall& Attr(const char* name, const T& value) {
    SetAttrValue(value, NewAttr(name));
    return *this;
  }

  /// If the scope has an error, or gets one, this and `Out` leave their arguments empty.
  OpCall& Add(Operation* operation);
  /// One call for each output in the op's definition.
  OpCall& Out(Output* output);
  OpCall& Out(OutputList* outputs, const char* name);

 private:
  struct State;
  AttrValue* NewAttr(const char* name);

  std::unique_ptr<State> state_;
};

}  // namespace tensorflow::compat_detail
