#pragma once

// The loops and branches of brook/control_flow.h, for any `Structured` value. Where a value is a
// `std::tuple`, a callable may take its items as separate arguments.

#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "brook/control_flow.h"
#include "brook/function.h"

namespace brook {

struct StructuredWhileOptions {
  /// What the state has in common over all iterations. By default, in a trace, it must keep the
  /// `TypeSpec` with which it starts.
  std::optional<TypeSpec> invariant = {};
  /// An int32 scalar that ends the loop early.
  std::optional<Operand> maximum_iterations = {};
};

namespace detail {

using TreeMap = std::function<Tree(const Tree&)>;

BROOK_API Tree loop_on_trees(const std::function<Tensor(const Tree&)>& condition,
                             const TreeMap& body, const Tree& initial,
                             const StructuredWhileOptions& options);
/// A bool `selector` picks between {then, else}, and an int32 one is an index.
BROOK_API Tree branch_on_trees(const Operand& selector, DType dtype,
                               const std::vector<std::function<Tree()>>& branches);
BROOK_API Tree map_on_trees(const TreeMap& function, const Tree& batch);
BROOK_API Tree scan_on_trees(const std::function<Tree(const Tree&, const Tree&)>& function,
                             const Tree& batch, const Tree& initial, Direction direction);

template <class T, class Callable>
auto call_with(Callable& callable, const Tree& argument) {
  if constexpr (std::is_invocable_v<Callable&, const T&>) {
    return callable(from_tree<T>(argument));
  } else {
    return std::apply(callable, from_tree<T>(argument));
  }
}

/// What the overloads in brook/control_flow.h are for.
template <class... Ts>
concept Flat = (std::is_convertible_v<Ts, Tensor> && ...) || (std::is_same_v<Ts, Tensors> && ...);

template <class First, class... Rest>
auto branch_on(const Operand& selector, DType dtype, First& first, Rest&... rest) {
  using Result = std::decay_t<std::invoke_result_t<First&>>;
  return result_from<Result>(
      branch_on_trees(selector, dtype,
                      {[&] { return tree_of_call<Result>([&] { return first(); }); },
                       [&] { return tree_of_call<Result>([&] { return rest(); }); }...}));
}

}  // namespace detail

/// `while (condition(state)) state = body(state);`. Static values must not change.
///
///     auto [count, last] = while_loop([&](Tensor i, Span) { return i < n; },
///                                     [](Tensor i, Span s) { return std::tuple(i + 1, next(s)); },
///                                     std::tuple(tensor(0), first));
template <class Condition, class Body, Structured T>
  requires(!std::is_same_v<T, Tensors>)
T while_loop(Condition condition, Body body, const T& initial,
             const StructuredWhileOptions& options = {}) {
  return from_tree<T>(detail::loop_on_trees(
      [&](const Tree& state) -> Tensor { return detail::call_with<T>(condition, state); },
      [&](const Tree& state) { return to_tree<T>(detail::call_with<T>(body, state)); },
      to_tree(initial), options));
}

/// The branches give one C++ type, or nothing. In a trace their results may differ only in shapes.
template <std::invocable Then, std::invocable Else>
  requires(!detail::Flat<std::invoke_result_t<Then>>)
auto cond(const Operand& predicate, Then if_true, Else if_false) {
  return detail::branch_on(predicate, DType::kBool, if_true, if_false);
}

template <std::invocable... Branches>
auto switch_case(const Operand& index, Branches... branches) {
  return detail::branch_on(index, DType::kInt32, branches...);
}

/// Applies `function` to each row of `batch`, and stacks the results, as brook/batch.h does.
template <class Map, Structured T>
  requires(!detail::Flat<T> || !detail::Flat<T, std::invoke_result_t<Map&, const T&>>)
auto map_fn(Map function, const T& batch) {
  using Result = decltype(detail::call_with<T>(function, {}));
  return from_tree<Result>(detail::map_on_trees(
      [&](const Tree& row) { return to_tree(detail::call_with<T>(function, row)); },
      to_tree(batch)));
}

/// `state = function(state, row)` for each row of `batch`; returns the states, stacked.
template <class Step, Structured T, Structured State>
  requires(!detail::Flat<T, State>)
State scan(Step function, const T& batch, const State& initial,
           Direction direction = Direction::kForward) {
  return from_tree<State>(detail::scan_on_trees(
      [&](const Tree& state, const Tree& row) {
        return to_tree<State>(function(from_tree<State>(state), from_tree<T>(row)));
      },
      to_tree(batch), to_tree(initial), direction));
}

}  // namespace brook
