#pragma once

// What op constructors take and give.

#include "tensorflow/core/graph/graph.h"

namespace tensorflow {

class Output;

/// A node, or none: an op that could not be added has none.
class Operation {
 public:
  Operation() = default;
  explicit Operation(Node* node) : node_(node) {}

  Node* node() const { return node_; }
  int32 num_inputs() const { return node_ ? node_->num_inputs() : 0; }
  int32 num_outputs() const { return node_ ? node_->num_outputs() : 0; }
  DataType input_type(int32_t i) const { return node_ ? node_->input_type(i) : DT_INVALID; }
  DataType output_type(int32_t i) const { return node_ ? node_->output_type(i) : DT_INVALID; }
  Output input(int32_t i) const;
  Output output(int32_t i) const;

  uint64 hash(int32_t index) const { return reinterpret_cast<uintptr_t>(node_) * 31 + index; }
  bool operator==(const Operation& other) const { return node_ == other.node_; }

 private:
  Node* node_ = nullptr;
};

/// A tensor in a graph.
class Output {
 public:
  Output() = default;
  explicit Output(Node* node) : op_(node) {}
  Output(Node* node, int32_t index) : op_(node), index_(index) {}
  Output(const Operation& op, int32_t index) : op_(op), index_(index) {}

  Operation op() const { return op_; }
  Node* node() const { return op_.node(); }
  int32 index() const { return index_; }
  DataType type() const { return op_.output_type(index_); }
  /// "node:index"; empty if there is no node.
  std::string name() const;

  uint64 hash() const { return op_.hash(index_); }
  bool operator==(const Output& other) const { return op_ == other.op_ && index_ == other.index_; }

 private:
  Operation op_;
  int32 index_ = 0;
};

struct OutputHash {
  size_t operator()(const Output& output) const { return output.hash(); }
};

using OutputList = std::vector<Output>;

/// An Output, or a value that becomes a constant: `2.f`, `"text"`, `{{1, 2}, {3, 4}}`, a Tensor.
class Input {
  template <class T>
  static constexpr bool kIsText = std::is_convertible_v<T, std::string>;
  template <class T>
  using IfLiteral = std::enable_if_t<std::is_arithmetic_v<T> || kIsText<T>>;

 public:
  /// A value, or why there is none.
  struct Initializer {
    template <class T>
    struct RealType {
      using type = std::conditional_t<kIsText<T>, tstring, T>;
    };

    Initializer(const Tensor& value) : tensor(value) {}
    template <class T, class = IfLiteral<T>>
    Initializer(const T& value) : Initializer(value, TensorShape()) {}
    /// Repeats `value`.
    template <class T, class = IfLiteral<T>>
    Initializer(const T& value, const TensorShape& shape) {
      using Real = typename RealType<T>::type;
      if (!Allocate(DataTypeToEnum<Real>::value, shape, shape.num_elements())) return;
      std::fill_n(static_cast<Real*>(tensor.data()), tensor.NumElements(), Real(value));
    }
    template <class T, class = IfLiteral<T>>
    Initializer(const std::initializer_list<T>& values)
        : Initializer(values, TensorShape{static_cast<int64_t>(values.size())}) {}
    template <class T, class = IfLiteral<T>>
    Initializer(const std::initializer_list<T>& values, const TensorShape& shape) {
      using Real = typename RealType<T>::type;
      if (!Allocate(DataTypeToEnum<Real>::value, shape, values.size())) return;
      std::copy(values.begin(), values.end(), static_cast<Real*>(tensor.data()));
    }
    /// Stacks values of one dtype and shape.
    Initializer(const std::initializer_list<Initializer>& rows);

    TensorProto AsTensorProto() const;

    Status status;
    Tensor tensor;

   private:
    bool Allocate(DataType dtype, const TensorShape& shape, int64_t num_values);
  };

  Input(const Output& output) : output_(output) {}
  Input(const Initializer& value) : value_(value) {}
  Input(const Tensor& value) : value_(std::in_place, value) {}
  template <class T, class = IfLiteral<T>>
  Input(const T& value) : Input(Initializer(value)) {}
  Input(const std::initializer_list<Initializer>& rows) : Input(Initializer(rows)) {}

  Node* node() const { return output_.node(); }
  int32 index() const { return output_.index(); }
  Status status() const { return value_ ? value_->status : OkStatus(); }
  /// Empty for an Output.
  Tensor tensor() const { return value_ ? value_->tensor : Tensor(); }
  /// Not in TensorFlow.
  const std::optional<Initializer>& value() const { return value_; }

 private:
  Output output_;
  std::optional<Initializer> value_;
};

/// For an input that takes a list.
class InputList {
 public:
  InputList(const OutputList& outputs) : inputs_(outputs.begin(), outputs.end()) {}
  InputList(const std::initializer_list<Output>& outputs)
      : inputs_(outputs.begin(), outputs.end()) {}
  InputList(const std::initializer_list<Input>& inputs) : inputs_(inputs) {}
  InputList(const absl::Span<const Input>& inputs) : inputs_(inputs.begin(), inputs.end()) {}

  std::vector<Input>::const_iterator begin() const { return inputs_.begin(); }
  std::vector<Input>::const_iterator end() const { return inputs_.end(); }

 private:
  std::vector<Input> inputs_;
};

}  // namespace tensorflow
