#pragma once

// Structs that pass through functions, loops, branches, gradients, datasets and SavedModels as
// tensors do. See docs/extension-types.md.

#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "brook/detail/reflection.h"
#include "brook/dispatch.h"

/// Makes a default-constructible struct an extension type. It goes after the struct, in the same
/// namespace, and lists every field, inherited ones too.
///
///     struct Masked {
///       Tensor values, mask;
///       void validate() const;  // Optional. So are `to_string() const` and `operator==`.
///     };
///     BROOK_EXTENSION_TYPE(Masked, "example.Masked", values, mask);
///
/// `name` identifies the type in files and in Python. Fields are `Structured`. Their tensors are
/// the dynamic part of a value, and all else is static: part of its `TypeSpec`.
#define BROOK_EXTENSION_TYPE(Type, name, ...)                                                    \
  BROOK_DECLARE_EXTENSION_TYPE(Type);                                                            \
  inline const ::brook::detail::StructType::Ptr& brook_reflect(::brook::detail::TypeTag<Type>) { \
    static const auto brook_type = ::brook::detail::StructType::make(                            \
        name,                                                                                    \
        ::brook::detail::struct_hooks<Type BROOK_DETAIL_EACH(BROOK_DETAIL_FIELD_TYPE, Type,      \
                                                             __VA_ARGS__)>(),                    \
        {BROOK_DETAIL_EACH(BROOK_DETAIL_FIELD, Type, __VA_ARGS__)});                             \
    return brook_type;                                                                           \
  }                                                                                              \
  BROOK_DETAIL_OPERATORS

/// Announces an extension type, for two types that hold each other.
#define BROOK_DECLARE_EXTENSION_TYPE(Type)                                       \
  [[maybe_unused]] inline const ::brook::detail::StructType::Ptr& brook_reflect( \
      ::brook::detail::TypeTag<Type>)

/// Inside a class, lets `BROOK_EXTENSION_TYPE` list its private fields.
#define BROOK_PRIVATE_FIELDS(Type)                                     \
  friend inline const ::brook::detail::StructType::Ptr& brook_reflect( \
      ::brook::detail::TypeTag<Type>)

// Lets a look-up by argument find the operators below and those of brook/dispatch.h.
// clang-format off
#define BROOK_DETAIL_OPERATORS                                                              \
  using ::brook::operator==, ::brook::operator<<, ::brook::operator+, ::brook::operator-,   \
        ::brook::operator*, ::brook::operator/, ::brook::operator%, ::brook::operator<,     \
        ::brook::operator<=, ::brook::operator>, ::brook::operator>=, ::brook::operator&,   \
        ::brook::operator|, ::brook::operator~
// clang-format on

namespace brook {

template <class T>
  requires Extension<T>
struct TreeTraits<T> {
  static const auto& type() { return brook_reflect(detail::TypeTag<T>()); }
  static Tree to_tree(const T& value) { return detail::StructType::read(type(), &value); }
  static bool fits(const Tree& tree) { return type()->fits(tree); }
  static T from_tree(const Tree& tree) {
    T value{};
    type()->write(&value, tree);
    return value;
  }
};

/// The description of `T`.
template <Extension T>
ExtensionTypePtr extension_type() {
  return TreeTraits<T>::type();
}

/// A spec of `T`, from that of each field: `type_spec<Reading>({{"level", {DType::kFloat32,
/// {kUnknown}}}, {"unit", "mV"}})`. Throws `kInvalidArgument` if no `T` can have it.
template <Extension T>
TypeSpec type_spec(const std::vector<std::pair<std::string, TypeSpec>>& fields) {
  TypeSpec spec = TypeSpec::extension(extension_type<T>(), fields);
  TreeTraits<T>::type()->require_fit(spec);
  return spec;
}

/// `value`, after checking that every tensor is set and running each `validate()`. The library does
/// the same whenever it is given a value.
template <Extension T>
T validated(T value) {
  to_tree(value);
  return value;
}

/// As `all_equal`, which is the form to use in a trace. A type's own `operator==` takes precedence.
template <Extension T>
bool operator==(const T& a, const T& b) {
  return all_equal(a, b).template item<bool>();
}

template <Extension T>
std::ostream& operator<<(std::ostream& out, const T& value) {
  return out << to_tree(value);
}

BROOK_API const detail::StructType::Ptr& brook_reflect(detail::TypeTag<IndexedSlices>);

}  // namespace brook
