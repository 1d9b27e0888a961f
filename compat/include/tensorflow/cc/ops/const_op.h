#pragma once

#include "tensorflow/cc/framework/op_call.h"

namespace tensorflow::ops {

/// The value is copied.
Output Const(const Scope& scope, const Input::Initializer& value);
Output ConstFromProto(const Scope& scope, const TensorProto& proto);

/// For a NodeBuilder. A value becomes a constant.
NodeBuilder::NodeOut AsNodeOut(const Scope& scope, const Input& input);
std::vector<NodeBuilder::NodeOut> AsNodeOutList(const Scope& scope, const InputList& inputs);

/// Not in TensorFlow: a constant, cast to `dtype` if it has another.
Output ConstAs(DataType dtype, const Scope& scope, const Input::Initializer& value);

template <class T>
Output Const(const Scope& scope, const Input::Initializer& value) {
  return ConstAs(DataTypeToEnum<typename Input::Initializer::RealType<T>::type>::value, scope,
                 value);
}

/// Repeats `value`.
template <class T>
Output Const(const Scope& scope, const T& value, const TensorShape& shape) {
  return Const(scope, Input::Initializer(value, shape));
}

template <class T>
Output Const(const Scope& scope, const std::initializer_list<T>& values, const TensorShape& shape) {
  return Const(scope, Input::Initializer(values, shape));
}

}  // namespace tensorflow::ops
