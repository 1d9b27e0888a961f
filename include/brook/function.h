#pragma once

// Callables that become graphs by themselves. See docs/functions.md.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "brook/tree_traits.h"

namespace brook {

/// One trace of a function, with the structure of its arguments and of its result.
class BROOK_API ConcreteFunction {
 public:
  /// `flat` takes the tensors of `parameters` and gives those of `result`.
  ConcreteFunction(TypeSpec parameters, TypeSpec result, TracedFunction flat);
  /// Calls `body` once, on a value of type `parameters` whose tensors are symbolic.
  static ConcreteFunction trace(const std::function<Tree(const Tree&)>& body,
                                const TypeSpec& parameters, const std::string& name = "function");

  /// Throws `kInvalidArgument` unless `arguments` is compatible with `parameters()`.
  Tree operator()(const Tree& arguments) const;

  /// For a trace of `function`, a tuple with an item for each argument.
  const TypeSpec& parameters() const { return parameters_; }
  const TypeSpec& result() const { return result_; }
  const TracedFunction& flat() const { return flat_; }

 private:
  TypeSpec parameters_;
  TypeSpec result_;
  TracedFunction flat_;
};

struct FunctionOptions {
  std::string name = "function";
  /// The type of each argument. One trace then serves all arguments that fit, and others throw
  /// `kInvalidArgument`.
  std::optional<std::vector<TypeSpec>> input_signature = {};
  /// Beyond this many traces, the one that has gone unused for longest is dropped.
  int max_traces = 64;
};

/// What `function` returns, without the C++ types: the arguments are one tuple. Copies share the
/// traces. Any number of threads may call it; one traces at a time, and only those that need a new
/// trace wait for it.
class BROOK_API TreeFunction {
 public:
  explicit TreeFunction(std::function<Tree(const Tree& arguments)> body,
                        const FunctionOptions& options = {});

  Tree operator()(const Tree& arguments) const;

  /// The trace for arguments of type `parameters`, which is made if there is none.
  ConcreteFunction concrete_function(const TypeSpec& parameters) const;
  /// The traces that it holds, oldest first. That of an input signature is made if there is none.
  std::vector<ConcreteFunction> concrete_functions() const;
  /// How often the body has been traced.
  int trace_count() const;
  const FunctionOptions& options() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

namespace detail {

/// Calls `callable`. Its result, if it has one, is converted to `Result` and then to a tree.
template <class Result, class Callable>
Tree tree_of_call(const Callable& callable) {
  if constexpr (std::is_void_v<Result>) {
    callable();
    return {};
  } else {
    return to_tree<Result>(callable());
  }
}

template <class Result>
Result result_from(const Tree& tree) {
  if constexpr (!std::is_void_v<Result>) return from_tree<Result>(tree);
}

}  // namespace detail

template <class Signature>
class Function;

/// What `function` returns.
template <class Result, class... Args>
class Function<Result(Args...)> : public TreeFunction {
  static_assert((static_cast<bool>(Structured<Args>) && ...),
                "a parameter of the function has an unsupported type; see brook::Structured");
  static_assert(std::is_void_v<Result> || static_cast<bool>(Structured<Result>),
                "the result of the function has an unsupported type; see brook::Structured");

 public:
  template <std::invocable<Args...> Body>
    requires(!std::is_same_v<Body, Function>)
  explicit Function(Body body, const FunctionOptions& options = {})
      : TreeFunction(
            [body = std::move(body)](const Tree& arguments) mutable {
              return detail::tree_of_call<Result>([&]() -> decltype(auto) {
                return std::apply(body, from_tree<std::tuple<Args...>>(arguments));
              });
            },
            options) {}

  Result operator()(const Args&... arguments) const {
    return detail::result_from<Result>(
        TreeFunction::operator()(Tree::tuple({to_tree(arguments)...})));
  }

  /// The trace for arguments of these types, one for each.
  ConcreteFunction concrete_function(std::vector<TypeSpec> parameters) const {
    return TreeFunction::concrete_function(TypeSpec::tuple(std::move(parameters)));
  }
};

namespace detail {
template <class Result, class... Args>
Function<std::decay_t<Result>(std::decay_t<Args>...)> function_like(std::function<Result(Args...)>);
}

/// Wraps a callable whose parameters and result are `Structured`, so that it runs as a graph.
///
///     auto step = function([&](const Masked& x, bool training) { return ...; });
///
/// The body runs only to be traced: once for each `TypeSpec` of the arguments, that is, for new
/// dtypes, shapes, keys or static values. It may read and assign variables, call other functions,
/// and be differentiated. A tensor that it takes from outside is the one that it saw when traced.
///
/// Only the first trace may make variables, and something must keep them; otherwise the call throws
/// `kFailedPrecondition`.
template <class Body>
auto function(Body body, const FunctionOptions& options = {}) {
  return decltype(detail::function_like(std::function(body)))(std::move(body), options);
}

}  // namespace brook
