#pragma once

// Structured values whose layout is known only at run time, and their types. A program with C++
// types rarely names a `Tree`: see brook/extension_type.h. It is for code that takes any structure,
// such as a dataset, a file format or a binding.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "brook/trace.h"

namespace brook {

class BatchRule;
class Tree;
class TypeSpec;

/// A static value of any other kind, such as a variable or a Python object. It must not change.
class BROOK_API Opaque {
 public:
  virtual ~Opaque();
  /// `other` may be of any subclass. Values that are equal must have one hash.
  virtual bool equals(const Opaque& other) const = 0;
  virtual size_t hash() const = 0;
  virtual std::string to_string() const = 0;
};

/// Describes a named record. Two describe the same type if they have the same name and the same
/// fields, in any order. `BROOK_EXTENSION_TYPE` makes one for a struct; a binding may subclass it.
class BROOK_API ExtensionType {
 public:
  /// Throws `kInvalidArgument` if a field is listed twice.
  ExtensionType(std::string name, std::vector<std::string> fields);
  virtual ~ExtensionType();

  const std::string& name() const { return name_; }
  const std::vector<std::string>& fields() const { return fields_; }

  /// Tells apart types of one name. Both types are asked.
  virtual bool is_same_as(const ExtensionType& other) const;
  /// The spec of a value, given that of its fields. A type may leave out sizes that depend on data.
  virtual TypeSpec generalize(TypeSpec exact) const;
  /// The text of a value, if that is not to be its name and fields.
  virtual std::optional<std::string> print(const Tree& value) const;
  /// How values become the rows of a batch; null for field by field. Throws if they cannot.
  virtual const BatchRule* batch_rule() const;

 private:
  std::string name_;
  std::vector<std::string> fields_;
};
using ExtensionTypePtr = std::shared_ptr<const ExtensionType>;

/// What `Tree` and `TypeSpec` share: nested containers, with static values and tensors as leaves.
/// Immutable and cheap to copy. An accessor of the wrong kind throws `kInvalidArgument`.
class BROOK_API Structure {
 public:
  // clang-format off
  enum class Kind {
    kTensor,
    kNone, kBool, kInt, kFloat, kString, kShape, kDType, kOpaque,  // Static values.
    kTuple, kList, kMap, kExtension,                               // Containers.
  };
  // clang-format on

  /// None.
  Structure() noexcept;
  template <class T>
    requires std::is_arithmetic_v<T>
  Structure(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      set(number);
    } else {
      set(static_cast<std::conditional_t<std::is_integral_v<T>, int64_t, double>>(number));
    }
  }
  Structure(const char* text);
  Structure(std::string text);
  Structure(PartialShape shape);
  Structure(DType dtype);
  Structure(std::shared_ptr<const Opaque> object);
  Structure(const Structure&) noexcept;
  Structure(Structure&&) noexcept;
  Structure& operator=(const Structure&) noexcept;
  Structure& operator=(Structure&&) noexcept;
  ~Structure();

  Kind kind() const;
  bool is_container() const { return kind() >= Kind::kTuple; }
  /// The number of items or fields; 0 for a leaf.
  int size() const;
  /// The number of tensors at any depth.
  int num_tensors() const;
  /// The place of each tensor, in flat order: "[0].mask", "['left'].level".
  std::vector<std::string> tensor_paths() const;

  bool as_bool() const;
  int64_t as_int() const;
  double as_float() const;
  const std::string& as_string() const;
  const PartialShape& as_shape() const;
  DType as_dtype() const;
  const std::shared_ptr<const Opaque>& as_opaque() const;
  const ExtensionTypePtr& type() const;
  /// The key of item `index` of a map. Keys are in ascending order.
  Tree key(int index) const;

  /// "example.Masked(values=float32[2] [1, 2], mask=bool[2] [true, false])".
  std::string to_string() const;

  /// The representation, for the library's own use.
  struct Node;

 private:
  void set(bool value);
  void set(int64_t value);
  void set(double value);

  std::shared_ptr<const Node> node_;  // Null for none.
};

BROOK_API std::ostream& operator<<(std::ostream& out, const Structure& structure);

/// A value: a tensor, a static value, or a container of trees. Its static part is its `TypeSpec`,
/// and its dynamic part the list of its tensors.
class BROOK_API Tree : public Structure {
 public:
  using Structure::Structure;
  /// Throws `kInvalidArgument` if `tensor` is undefined.
  Tree(Tensor tensor);
  static Tree tuple(std::vector<Tree> items);
  static Tree list(std::vector<Tree> items);
  /// Keys must be distinct and hold no tensor.
  static Tree map(std::vector<std::pair<Tree, Tree>> entries);
  /// `fields` are in the order of `type->fields()`.
  static Tree extension(ExtensionTypePtr type, std::vector<Tree> fields);

  const Tensor& as_tensor() const;
  /// An item by position; or a field, or the value for a string key, by name.
  Tree operator[](int index) const;
  Tree operator[](std::string_view name) const;
  /// The same container with other items.
  Tree with_items(std::vector<Tree> items) const;

  /// The tensors, in the order of items, fields and keys.
  Tensors flatten() const;
  /// The same structure with `function` of each tensor.
  Tree map_tensors(const std::function<Tensor(const Tensor&)>& function) const;
};

/// A bool scalar: whether both have the same structure and static values, and tensors of the same
/// dtypes, shapes and elements. Nothing is broadcast. It also works on symbolic tensors.
BROOK_API Tensor all_equal(const Tree& a, const Tree& b);

/// The type of a value: the value with each tensor replaced by its dtype and static shape. The
/// fields of extension types are matched by name wherever two structures meet.
class BROOK_API TypeSpec : public Structure {
 public:
  using Structure::Structure;
  /// The type of a tensor.
  TypeSpec(TensorSpec tensor);
  TypeSpec(DType dtype, PartialShape shape);
  /// The most specific type of `value`.
  static TypeSpec of(const Tree& value);
  static TypeSpec tuple(std::vector<TypeSpec> items);
  static TypeSpec list(std::vector<TypeSpec> items);
  static TypeSpec map(std::vector<std::pair<Tree, TypeSpec>> entries);
  /// Throws `kInvalidArgument` unless `fields` names each field of `type` once, in any order.
  static TypeSpec extension(ExtensionTypePtr type,
                            const std::vector<std::pair<std::string, TypeSpec>>& fields);

  const TensorSpec& as_tensor() const;
  TypeSpec operator[](int index) const;
  TypeSpec operator[](std::string_view name) const;
  TypeSpec with_items(std::vector<TypeSpec> items) const;

  /// The types of the tensors, in flat order.
  std::vector<TensorSpec> tensor_specs() const;
  /// The same structure with `function` of each tensor's type.
  TypeSpec map_tensors(const std::function<TensorSpec(const TensorSpec&)>& function) const;
  /// The tensors of `value`, in this type's order. Throws `kInvalidArgument`, and names the place,
  /// unless `value` is compatible.
  Tensors flatten(const Tree& value) const;
  /// The value with this static part. Only the number of `tensors` is checked.
  Tree pack(const Tensors& tensors) const;

  /// Whether one value could have both types. Shapes, static ones too, may be partly unknown.
  bool is_compatible_with(const TypeSpec& other) const;
  /// Whether every value of this type also has type `other`.
  bool is_subtype_of(const TypeSpec& other) const;
  /// The most specific type of which both are subtypes; none if they differ in more than shapes.
  std::optional<TypeSpec> common_supertype(const TypeSpec& other) const;

  /// The type of a batch of `size` such values, and that of one row of this batch. Static values
  /// stay as they are. See brook/batch.h.
  TypeSpec batched(int64_t size = kUnknown) const;
  TypeSpec unbatched() const;

  bool operator==(const TypeSpec& other) const;
  size_t hash() const;
};

}  // namespace brook

template <>
struct std::hash<brook::TypeSpec> {
  size_t operator()(const brook::TypeSpec& spec) const { return spec.hash(); }
};
