#pragma once

// Between C++ values and trees.

#include <array>
#include <concepts>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "brook/tensor_array.h"
#include "brook/tree.h"
#include "brook/variable.h"

namespace brook {

/// Specialize this to pass another type through functions, loops and fields. It needs
///
///     static Tree to_tree(const T&);
///     static bool fits(const Tree&);    // Whether `from_tree` can take it.
///     static T from_tree(const Tree&);
template <class T>
struct TreeTraits;

/// A tensor; a number, enum, string, shape or dtype; a variable; a `TensorArray`; an extension
/// type; or a `std::optional`, `variant`, `tuple`, `pair`, `array`, `vector` or map of these.
template <class T>
concept Structured = requires { &TreeTraits<std::remove_cvref_t<T>>::fits; };

/// Runs `validate()` of each extension type in `value`.
template <Structured T>
Tree to_tree(const T& value) {
  return TreeTraits<T>::to_tree(value);
}

namespace detail {
[[noreturn]] BROOK_API void throw_misfit(const Tree& tree);
}

/// Throws `kInvalidArgument` if `tree` is not the form of a `T`.
template <Structured T>
T from_tree(const Tree& tree) {
  if (!TreeTraits<T>::fits(tree)) detail::throw_misfit(tree);
  return TreeTraits<T>::from_tree(tree);
}

/// The static part of `value`, and its dynamic part.
template <Structured T>
TypeSpec type_spec(const T& value) {
  return TypeSpec::of(to_tree(value));
}
template <Structured T>
Tensors flatten(const T& value) {
  return to_tree(value).flatten();
}
/// Joins the two parts again.
template <Structured T>
T pack(const TypeSpec& spec, const Tensors& tensors) {
  return from_tree<T>(spec.pack(tensors));
}

/// `value` with `function` of each of its tensors.
template <Structured T>
T map_tensors(const std::function<Tensor(const Tensor&)>& function, const T& value) {
  return from_tree<T>(to_tree(value).map_tensors(function));
}

template <Structured T>
Tensor all_equal(const T& a, const T& b) {
  return all_equal(to_tree(a), to_tree(b));
}

template <>
struct TreeTraits<Tree> {
  static Tree to_tree(const Tree& value) { return value; }
  static bool fits(const Tree&) { return true; }
  static Tree from_tree(const Tree& tree) { return tree; }
};

#define BROOK_LEAF(Type)                     \
  template <>                                \
  struct BROOK_API TreeTraits<Type> {        \
    static Tree to_tree(const Type& value);  \
    static bool fits(const Tree& tree);      \
    static Type from_tree(const Tree& tree); \
  }
BROOK_LEAF(Tensor);
BROOK_LEAF(bool);
BROOK_LEAF(std::string);
BROOK_LEAF(Shape);
BROOK_LEAF(PartialShape);
BROOK_LEAF(DType);
BROOK_LEAF(std::monostate);
BROOK_LEAF(Variable);  // Static, and equal only to itself.
BROOK_LEAF(TensorArray);
#undef BROOK_LEAF

template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
struct TreeTraits<T> {
  static Tree to_tree(T value) { return static_cast<int64_t>(value); }
  static bool fits(const Tree& tree) {
    return tree.kind() == Tree::Kind::kInt &&
           static_cast<int64_t>(from_tree(tree)) == tree.as_int();
  }
  static T from_tree(const Tree& tree) { return static_cast<T>(tree.as_int()); }
};

template <std::floating_point T>
struct TreeTraits<T> {
  static Tree to_tree(T value) { return value; }
  static bool fits(const Tree& tree) { return tree.kind() == Tree::Kind::kFloat; }
  static T from_tree(const Tree& tree) { return static_cast<T>(tree.as_float()); }
};

template <Structured T>
struct TreeTraits<std::optional<T>> {
  static Tree to_tree(const std::optional<T>& value) {
    return value ? TreeTraits<T>::to_tree(*value) : Tree();
  }
  static bool fits(const Tree& tree) {
    return tree.kind() == Tree::Kind::kNone || TreeTraits<T>::fits(tree);
  }
  static std::optional<T> from_tree(const Tree& tree) {
    if (tree.kind() == Tree::Kind::kNone) return std::nullopt;
    return TreeTraits<T>::from_tree(tree);
  }
};

/// A variant is the tree of what it holds, and comes back as the first alternative that fits.
template <Structured... Ts>
struct TreeTraits<std::variant<Ts...>> {
  using Variant = std::variant<Ts...>;
  static Tree to_tree(const Variant& value) {
    return std::visit([](const auto& held) { return brook::to_tree(held); }, value);
  }
  static bool fits(const Tree& tree) { return (TreeTraits<Ts>::fits(tree) || ...); }
  template <size_t kIndex = 0>
  static Variant from_tree(const Tree& tree) {
    using Traits = TreeTraits<std::variant_alternative_t<kIndex, Variant>>;
    if constexpr (kIndex + 1 < sizeof...(Ts)) {
      if (!Traits::fits(tree)) return from_tree<kIndex + 1>(tree);
    }
    return Variant(std::in_place_index<kIndex>, Traits::from_tree(tree));
  }
};

namespace detail {

inline bool is_sequence(const Tree& tree) {
  return tree.kind() == Tree::Kind::kTuple || tree.kind() == Tree::Kind::kList;
}

template <class T, class = std::make_index_sequence<std::tuple_size_v<T>>>
struct TupleTraits;
template <class T, size_t... kIndex>
struct TupleTraits<T, std::index_sequence<kIndex...>> {
  template <size_t kAt>
  using Item = TreeTraits<std::tuple_element_t<kAt, T>>;

  static Tree to_tree([[maybe_unused]] const T& value) {
    return Tree::tuple({Item<kIndex>::to_tree(std::get<kIndex>(value))...});
  }
  static bool fits(const Tree& tree) {
    return is_sequence(tree) && tree.size() == sizeof...(kIndex) &&
           (Item<kIndex>::fits(tree[int{kIndex}]) && ...);
  }
  static T from_tree([[maybe_unused]] const Tree& tree) {
    return T{Item<kIndex>::from_tree(tree[int{kIndex}])...};
  }
};

}  // namespace detail

template <Structured... Ts>
struct TreeTraits<std::tuple<Ts...>> : detail::TupleTraits<std::tuple<Ts...>> {};
template <Structured A, Structured B>
struct TreeTraits<std::pair<A, B>> : detail::TupleTraits<std::pair<A, B>> {};
template <Structured T, size_t kSize>
struct TreeTraits<std::array<T, kSize>> : detail::TupleTraits<std::array<T, kSize>> {};

/// A vector is a tuple of any length, as a field of an extension type is in Python.
template <Structured T>
struct TreeTraits<std::vector<T>> {
  static Tree to_tree(const std::vector<T>& value) {
    std::vector<Tree> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(TreeTraits<T>::to_tree(item));
    return Tree::tuple(std::move(items));
  }
  static bool fits(const Tree& tree) {
    for (int i = 0; i < tree.size(); ++i) {
      if (!TreeTraits<T>::fits(tree[i])) return false;
    }
    return detail::is_sequence(tree);
  }
  static std::vector<T> from_tree(const Tree& tree) {
    std::vector<T> value;
    value.reserve(tree.size());
    for (int i = 0; i < tree.size(); ++i) value.push_back(TreeTraits<T>::from_tree(tree[i]));
    return value;
  }
};

/// `std::map`, `std::unordered_map` and their like.
template <class T>
  requires Structured<typename T::key_type> && Structured<typename T::mapped_type>
struct TreeTraits<T> {
  using Key = TreeTraits<typename T::key_type>;
  using Item = TreeTraits<typename T::mapped_type>;

  static Tree to_tree(const T& value) {
    std::vector<std::pair<Tree, Tree>> entries;
    for (const auto& [key, item] : value)
      entries.emplace_back(Key::to_tree(key), Item::to_tree(item));
    return Tree::map(std::move(entries));
  }
  static bool fits(const Tree& tree) {
    if (tree.kind() != Tree::Kind::kMap) return false;
    for (int i = 0; i < tree.size(); ++i) {
      if (!Key::fits(tree.key(i)) || !Item::fits(tree[i])) return false;
    }
    return true;
  }
  static T from_tree(const Tree& tree) {
    T value;
    for (int i = 0; i < tree.size(); ++i) {
      value.emplace(Key::from_tree(tree.key(i)), Item::from_tree(tree[i]));
    }
    return value;
  }
};

}  // namespace brook
