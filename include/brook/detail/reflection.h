#pragma once

// What BROOK_EXTENSION_TYPE expands to.

#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "brook/tree_traits.h"

namespace brook::detail {

/// Finds a type's `brook_reflect` in the type's own namespace, and never that of its base.
template <class T>
struct TypeTag {};

struct StructField {
  const char* name;
  Tree (*get)(const void* object);
  bool (*fits)(const Tree& tree);
  void (*set)(void* object, const Tree& tree);
};

/// An extension type that is a C++ struct.
class BROOK_API StructType : public ExtensionType {
 public:
  struct Hooks {
    void (*validate)(const void* object) = nullptr;
    std::string (*print)(const Tree& value) = nullptr;
  };
  using Ptr = std::shared_ptr<const StructType>;

  StructType(const char* name, Hooks hooks, std::initializer_list<StructField> fields);
  static Ptr make(const char* name, Hooks hooks, std::initializer_list<StructField> fields);

  static Tree read(const Ptr& type, const void* object);
  bool fits(const Tree& tree) const;
  void require_fit(const TypeSpec& spec) const;
  void write(void* object, const Tree& tree) const;
  std::optional<std::string> print(const Tree& value) const override;

 private:
  Hooks hooks_;
  std::vector<StructField> accessors_;
};

template <class T, class Field, auto kMember>
StructField struct_field([[maybe_unused]] const char* name) {
  constexpr bool kIsSupported = Structured<Field> && !std::is_const_v<Field>;
  static_assert(kIsSupported,
                "unsupported field type: use a tensor, number, string, shape, dtype or extension "
                "type, or an optional, variant, tuple, vector or map of these, and not const");
  if constexpr (kIsSupported) {
    return {name,
            [](const void* object) { return to_tree(static_cast<const T*>(object)->*kMember); },
            TreeTraits<Field>::fits,
            [](void* object, const Tree& tree) {
              static_cast<T*>(object)->*kMember = TreeTraits<Field>::from_tree(tree);
            }};
  } else {
    return {};
  }
}

template <class T>
struct AnyFieldOf {
  template <class Field>
    requires(!std::is_base_of_v<Field, T>)
  operator Field() const;
};

/// Whether `T` is an aggregate with more than `sizeof...(Fields)` fields, those of bases included.
template <class T, class... Fields>
inline constexpr bool kHasMoreFields = std::is_aggregate_v<T> && requires {
  T{AnyFieldOf<T>(), AnyFieldOf<std::conditional_t<true, T, Fields>>()...};
};

template <class T, class... Fields>
StructType::Hooks struct_hooks() {
  constexpr bool kListsAllFields = !kHasMoreFields<T, Fields...>;
  static_assert(kListsAllFields, "the struct has a field that BROOK_EXTENSION_TYPE does not list");
  StructType::Hooks hooks;
  if constexpr (requires(T& value) { value.validate(); }) {
    hooks.validate = [](const void* object) { static_cast<const T*>(object)->validate(); };
  }
  if constexpr (requires(const T& value) { value.to_string(); }) {
    hooks.print = [](const Tree& value) -> std::string { return from_tree<T>(value).to_string(); };
  }
  return hooks;
}

}  // namespace brook::detail

namespace brook {

/// A type that `BROOK_EXTENSION_TYPE` has described.
template <class T>
concept Extension = requires { brook_reflect(detail::TypeTag<T>()); };

}  // namespace brook

// Applies `macro(Type, field)` to each of up to 64 fields.
#define BROOK_DETAIL_EACH(macro, Type, ...) \
  __VA_OPT__(BROOK_DETAIL_SCAN64(BROOK_DETAIL_STEP(macro, Type, __VA_ARGS__)))
#define BROOK_DETAIL_STEP(macro, Type, field, ...) \
  macro(Type, field) __VA_OPT__(BROOK_DETAIL_NEXT BROOK_DETAIL_PARENS(macro, Type, __VA_ARGS__))
#define BROOK_DETAIL_NEXT() BROOK_DETAIL_STEP
#define BROOK_DETAIL_PARENS ()
#define BROOK_DETAIL_SCAN64(...) \
  BROOK_DETAIL_SCAN16(BROOK_DETAIL_SCAN16(BROOK_DETAIL_SCAN16(BROOK_DETAIL_SCAN16(__VA_ARGS__))))
#define BROOK_DETAIL_SCAN16(...) \
  BROOK_DETAIL_SCAN4(BROOK_DETAIL_SCAN4(BROOK_DETAIL_SCAN4(BROOK_DETAIL_SCAN4(__VA_ARGS__))))
#define BROOK_DETAIL_SCAN4(...) \
  BROOK_DETAIL_SCAN1(BROOK_DETAIL_SCAN1(BROOK_DETAIL_SCAN1(__VA_ARGS__)))
#define BROOK_DETAIL_SCAN1(...) __VA_ARGS__

#define BROOK_DETAIL_FIELD_TYPE(Type, field) , decltype(Type::field)
#define BROOK_DETAIL_FIELD(Type, field) \
  ::brook::detail::struct_field<Type, decltype(Type::field), &Type::field>(#field),
