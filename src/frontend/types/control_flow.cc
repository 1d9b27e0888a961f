// Loops and branches on trees, over those on lists of tensors.

#include <utility>

#include "brook/array.h"
#include "brook/batch.h"
#include "brook/math.h"
#include "brook/structured_flow.h"
#include "core/errors.h"
#include "frontend/types/batch.h"
#include "frontend/types/node.h"

namespace brook::detail {
namespace {

constexpr std::string_view kState = "the loop's state";

// Takes (state, row) and gives (state, what is to be stacked).
using RowStep = std::function<Tree(const Tree&)>;

// Eagerly a loop needs no static shapes.
TypeSpec default_invariant(const Tree& initial) {
  const TypeSpec spec = TypeSpec::of(initial);
  return is_tracing() ? spec : types::without_shapes(spec);
}

Tree sweep_now(const RowStep& step, const Tree& batch, Tree state, Direction direction, int count) {
  const TypeSpec invariant = TypeSpec::of(state);
  std::vector<Tree> results(count);
  for (int n = 0; n < count; ++n) {
    const int i = direction == Direction::kReverse ? count - 1 - n : n;
    const Tree both = step(Tree::tuple({state, row_at(batch, i)}));
    state = both[0];
    types::flatten_as(invariant, state, kState);
    results[i] = both[1];
  }
  return stack_rows(results);
}

// The step is traced ahead of the loop, since its result tells which arrays the loop carries.
Tree sweep_in_graph(const RowStep& step, const Tree& batch, const Tree& state,
                    Direction direction) {
  const TypeSpec batch_spec = TypeSpec::of(batch);
  TypeSpec row_result;
  const ConcreteFunction traced = ConcreteFunction::trace(
      [&](const Tree& arguments) {
        const Tree both = step(arguments);
        row_result = TypeSpec::of(both[1]);
        return Tree::tuple({both[0], to_tree(types::to_pieces(both[1]))});
      },
      TypeSpec::tuple({TypeSpec::of(state), batch_spec.unbatched()}), "row_step");

  const Tensor count = count_rows(batch);
  std::vector<TensorArray> arrays;
  for (const TensorSpec& piece : traced.result()[1].tensor_specs()) {
    const PartialShape shape = PartialShape{kUnknown} + piece.shape.slice(1);
    arrays.emplace_back(piece.dtype, count, TensorArrayOptions{.element_shape = shape});
  }
  using Arrays = std::vector<TensorArray>;
  const auto body = [&](const Tensor& n, const Tree& before, Arrays lists) {
    const Tensor i = direction == Direction::kReverse ? count - 1 - n : n;
    const Tree both = traced(Tree::tuple({before, row_at(batch, i)}));
    const Tensors pieces = both[1].flatten();
    for (size_t k = 0; k < lists.size(); ++k) lists[k] = lists[k].write(i, pieces[k]);
    return std::tuple(n + 1, both[0], lists);
  };
  const auto last =
      while_loop([&](const Tensor& n, const Tree&, const Arrays&) { return n < count; }, body,
                 std::tuple(tensor(0), state, arrays));
  Tensors joined;
  for (const TensorArray& array : std::get<Arrays>(last)) joined.push_back(array.concat());
  return types::from_pieces(row_result.batched(types::known_rows(batch_spec)), joined);
}

Tree sweep(const RowStep& step, const Tree& batch, const Tree& state, Direction direction) {
  if (is_tracing()) return sweep_in_graph(step, batch, state, direction);
  const int count = count_rows(batch).item<int32_t>();
  if (count > 0) return sweep_now(step, batch, state, direction, count);
  // With no rows, only a trace can tell the type of the result.
  return ConcreteFunction::trace(
      [&](const Tree&) { return sweep_in_graph(step, batch, state, direction); }, {})({});
}

}  // namespace

Tree loop_on_trees(const std::function<Tensor(const Tree&)>& condition, const TreeMap& body,
                   const Tree& initial, const StructuredWhileOptions& options) {
  const TypeSpec spec = options.invariant ? *options.invariant : default_invariant(initial);
  WhileOptions flat_options = {.maximum_iterations = options.maximum_iterations};
  for (const TensorSpec& one : spec.tensor_specs())
    flat_options.shape_invariants.push_back(one.shape);
  const auto step = [&](const Tensors& state) {
    const Tree next = body(spec.pack(state));
    try {
      return types::flatten_as(spec, next, kState);
    } catch (Error& error) {
      error.add_context("after an iteration; only shapes may change, and only within an invariant");
      throw;
    }
  };
  return spec.pack(while_loop([&](const Tensors& state) { return condition(spec.pack(state)); },
                              step, types::flatten_as(spec, initial, kState), flat_options));
}

Tree branch_on_trees(const Operand& selector, DType dtype,
                     const std::vector<std::function<Tree()>>& branches) {
  std::optional<TypeSpec> common;  // Eagerly, only one branch adds to it.
  std::vector<Branch> flat;
  for (const auto& branch : branches) {
    flat.emplace_back([&] {
      const Tree result = branch();
      const TypeSpec own = TypeSpec::of(result);
      const std::optional<TypeSpec> both = common.value_or(own).common_supertype(own);
      if (!both) {
        throw invalid_argument(
            "branches may differ only in shapes, but one gives {} and another {}", *common, own);
      }
      common = both;
      return common->flatten(result);
    });
  }
  const Tensors results =
      dtype == DType::kBool ? cond(selector, flat.at(0), flat.at(1)) : switch_case(selector, flat);
  return common->pack(results);
}

Tree map_on_trees(const TreeMap& function, const Tree& batch) {
  return sweep([&](const Tree& arguments) { return Tree::tuple({{}, function(arguments[1])}); },
               batch, {}, Direction::kForward);
}

Tree scan_on_trees(const std::function<Tree(const Tree&, const Tree&)>& function, const Tree& batch,
                   const Tree& initial, Direction direction) {
  const auto step = [&](const Tree& arguments) {
    const Tree next = function(arguments[0], arguments[1]);
    return Tree::tuple({next, next});
  };
  return sweep(step, batch, initial, direction);
}

}  // namespace brook::detail
