#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "brook/tensor.h"

namespace brook {

class GraphFunction;

/// The value of an op's attribute. Immutable and cheap to copy. An accessor of the wrong kind
/// throws `kInvalidArgument`; an empty list reads as a list of any kind.
class BROOK_API AttrValue {
 public:
  enum class Kind { kInt, kFloat, kBool, kString, kType, kShape, kTensor, kFunction };
  using Function = std::shared_ptr<const GraphFunction>;

  AttrValue(int value);
  AttrValue(int64_t value);
  AttrValue(double value);
  AttrValue(bool value);
  AttrValue(const char* value);
  AttrValue(std::string value);
  AttrValue(DType value);
  AttrValue(const Shape& value);
  AttrValue(PartialShape value);
  AttrValue(Tensor value);
  AttrValue(Function value);
  AttrValue(std::vector<int64_t> values);
  AttrValue(std::vector<float> values);
  AttrValue(std::vector<bool> values);
  AttrValue(std::vector<std::string> values);
  AttrValue(std::vector<DType> values);
  AttrValue(std::vector<PartialShape> values);
  AttrValue(std::vector<Tensor> values);
  AttrValue(std::vector<Function> values);
  /// A list of integers: `{"strides", {1, 2, 2, 1}}`.
  AttrValue(std::initializer_list<int64_t> values);
  AttrValue(const AttrValue&) noexcept;
  AttrValue(AttrValue&&) noexcept;
  AttrValue& operator=(const AttrValue&) noexcept;
  AttrValue& operator=(AttrValue&&) noexcept;
  ~AttrValue();

  /// The kind of the value, or of a list's items.
  Kind kind() const;
  bool is_list() const;
  /// The length of a list; 1 for a single value.
  int size() const;

  int64_t as_int() const;
  float as_float() const;
  bool as_bool() const;
  const std::string& as_string() const;
  DType as_type() const;
  const PartialShape& as_shape() const;
  const Tensor& as_tensor() const;
  const Function& as_function() const;
  const std::vector<int64_t>& as_ints() const;
  const std::vector<float>& as_floats() const;
  const std::vector<bool>& as_bools() const;
  const std::vector<std::string>& as_strings() const;
  const std::vector<DType>& as_types() const;
  const std::vector<PartialShape>& as_shapes() const;
  const std::vector<Tensor>& as_tensors() const;
  const std::vector<Function>& as_functions() const;

  std::string to_string() const;
  /// Tensors compare by their bits, functions by identity.
  bool operator==(const AttrValue& other) const;
  size_t hash() const;

 private:
  struct Rep;
  std::shared_ptr<const Rep> rep_;
};

/// An op's attributes by name: `{{"axis", 1}, {"keep_dims", true}}`.
class BROOK_API Attrs {
 public:
  struct BROOK_API Entry {
    Entry(std::string_view name, AttrValue value);
    Entry(const Entry&);
    Entry(Entry&&) noexcept;
    Entry& operator=(const Entry&);
    Entry& operator=(Entry&&) noexcept;
    ~Entry();
    bool operator==(const Entry&) const = default;

    std::string name;
    AttrValue value;
  };

  Attrs();
  Attrs(std::initializer_list<Entry> entries);
  Attrs(const Attrs&);
  Attrs(Attrs&&) noexcept;
  Attrs& operator=(const Attrs&);
  Attrs& operator=(Attrs&&) noexcept;
  ~Attrs();

  /// Throws `kInvalidArgument` if there is no such attribute.
  const AttrValue& operator[](std::string_view name) const;
  /// Null if there is no such attribute.
  const AttrValue* find(std::string_view name) const;
  void set(std::string_view name, AttrValue value);
  void erase(std::string_view name);
  /// A copy with only those of `names` that are present.
  Attrs only(std::initializer_list<std::string_view> names) const;

  /// In the order of their names.
  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return entries_.data() + entries_.size(); }
  bool operator==(const Attrs& other) const;
  size_t hash() const;

 private:
  std::vector<Entry> entries_;
};

/// Applies any registered op, by TensorFlow's name, and returns all its outputs. Lists are given
/// and returned flat. Attributes that the inputs imply, or that have a default, may be left out.
///
///     raw_op("TopKV2", {scores, 5}, {{"sorted", true}})
///
/// Throws `kNotFound` for an unknown op, and whatever the op throws.
BROOK_API std::vector<Tensor> raw_op(std::string_view name, const Operands& inputs,
                                     const Attrs& attrs = {});

}  // namespace brook
