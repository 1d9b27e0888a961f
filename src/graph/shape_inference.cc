#include "graph/shape_inference.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "core/errors.h"
#include "core/rank_limit.h"
#include "graph/apply.h"
#include "graph/evaluator.h"
#include "graph/inferred.h"

namespace brook {
namespace {

// Shapes, axes and sizes are short; anything larger is left for the run.
constexpr int64_t kLargestConstant = 1024;
// How far back a constant, or a shape made from pieces, is followed.
constexpr int kDeepestConstant = 48;
constexpr int kDepthPerDoubling = 6;

bool is_small(const PartialShape& shape) {
  double count = 1;
  for (const int64_t size : shape.dims()) count *= static_cast<double>(size);
  return shape.is_fully_known() && count <= kLargestConstant;
}

// A string counts by its length, or a chain of joins could double one at each step.
bool is_short(const Value& value) {
  if (value.size() > kLargestConstant) return false;
  if (value.dtype() != DType::kString) return true;
  int64_t length = 0;
  for (const std::string& text : value.elements<std::string>()) length += std::ssize(text);
  return length <= kLargestConstant;
}

void merge_into(TensorType& type, const TensorType& more) {
  type.shape = type.shape.merged_with(more.shape);
  if (!more.contents.empty()) type.contents = more.contents;
}

}  // namespace

// The context of one node's shape rule, and the search for constants, which needs shapes in turn.
class ShapeInference final : public ShapeContext {
 public:
  static const TensorType& type_of(Output output) {
    static const TensorType unknown;
    if (output.node == nullptr || output.node->fault() != nullptr) return unknown;
    infer_with_ancestors(*output.node);
    return output.node->inferred_->types[output.index];
  }

  static void check(Node& node) {
    for (const Output& input : node.inputs()) type_of(input);
    if (node.fault() == nullptr) infer(node, true);
  }

  static void refine(Output output, const TensorType& type) {
    if (output.node->fault() != nullptr) return;
    type_of(output);
    Node::Inferred& inferred = *output.node->inferred_;
    merge_into(inferred.types[output.index], type);
    inferred.refinements.resize(inferred.types.size());
    merge_into(inferred.refinements[output.index], type);
  }

  static std::optional<Value> value_of(Output output, int depth) {
    if (output.node == nullptr || output.node->fault() != nullptr) return std::nullopt;
    Node& node = *output.node;
    if (node.op() == "Const") return brook::value_of(node.attrs()["value"].as_tensor());
    if (depth > kDeepestConstant || !is_small(type_of(output).shape)) return std::nullopt;
    Node::Inferred& inferred = *node.inferred_;
    if (!std::exchange(inferred.were_values_sought, true)) {
      try {
        inferred.values = compute(node, depth);
      } catch (const Error&) {
        return std::nullopt;  // The run will report it.
      }
    }
    if (output.index >= std::ssize(inferred.values) || !inferred.values[output.index].defined())
      return std::nullopt;
    return inferred.values[output.index];
  }

  static PartialShape shape_from(Output output, int depth) {
    if (output.node == nullptr || output.node->fault() != nullptr) return PartialShape::unknown();
    const PartialShape own = type_of(output).shape;
    if (own.rank() == 0) return PartialShape::unknown();  // A scalar -1 stands for an unknown rank.
    if (const auto value = value_of(output, depth); value && is_integer(value->dtype())) {
      if (!is_short(*value)) return PartialShape::unknown();
      Shape dims = value->to_dims();
      for (int64_t& size : dims) size = std::max<int64_t>(size, kUnknown);
      return dims;
    }
    const PartialShape pieced =
        depth > kDeepestConstant ? PartialShape::unknown() : piece_together(output, depth + 1);
    if (pieced.has_rank() || own.rank() != 1 || own.dim(0) > kLargestConstant) return pieced;
    return PartialShape::unknown(static_cast<int>(own.dim(0)));
  }

  const Attrs& attrs() const override { return node_.attrs(); }
  int num_inputs() const override { return node_.num_inputs(); }
  const TensorType& input_type(int i) const override {
    return is_back_edge(node_.input(i)) ? type_of({}) : type_of(node_.input(i));
  }
  std::optional<Value> constant(int i) const override { return value_of(node_.input(i), 0); }
  PartialShape input_as_shape(int i) const override { return shape_from(node_.input(i), 0); }
  int num_outputs() const override { return node_.num_outputs(); }
  void set_output(int i, const PartialShape& shape) override {
    check_rank_limit(shape.rank());
    outputs_.at(i).shape = shape;
  }
  void set_output_contents(int i, std::vector<TensorType> contents) override {
    outputs_.at(i).contents = std::move(contents);
  }

 private:
  explicit ShapeInference(Node& node) : node_(node) {
    for (int i = 0; i < node.num_outputs(); ++i) outputs_.push_back({node.output(i).dtype()});
  }

  static bool is_back_edge(const Output& input) {
    return input.node == nullptr || input.node->op().ends_with("NextIteration");
  }
  static bool needs_inference(const Node& node) {
    return node.fault() == nullptr && !(node.inferred_ && node.inferred_->is_current);
  }

  static void infer(Node& node, bool throws) {
    // Marked as done first, with nothing known, so that even a cycle cannot lead back here.
    ShapeInference context(node);
    if (!node.inferred_) node.inferred_ = std::make_unique<Node::Inferred>();
    Node::Inferred& inferred = *node.inferred_;
    inferred.types = context.outputs_;
    inferred.is_current = true;
    try {
      if (node.def().shape_rule != nullptr) node.def().shape_rule(context);
      inferred.types = std::move(context.outputs_);
      for (size_t i = 0; i < inferred.refinements.size(); ++i)
        merge_into(inferred.types[i], inferred.refinements[i]);
    } catch (Error& error) {
      if (!throws) return;
      node.add_to(error);
      throw;
    }
  }

  static void infer_with_ancestors(Node& root) {
    if (!needs_inference(root)) return;
    std::vector<std::pair<Node*, int>> path = {{&root, 0}};
    std::unordered_set<Node*> seen = {&root};
    while (!path.empty()) {
      Node& node = *path.back().first;
      if (const int next = path.back().second++; next < node.num_inputs()) {
        const Output& input = node.input(next);
        if (!is_back_edge(input) && needs_inference(*input.node) &&
            seen.insert(input.node).second) {
          path.emplace_back(input.node, 0);
        }
      } else {
        if (needs_inference(node)) infer(node, false);
        path.pop_back();
      }
    }
  }

  // The outputs of `node`; none, or some undefined, where they are not constant.
  static std::vector<Value> compute(Node& node, int depth) {
    const std::string& op = node.op();
    std::vector<Value> values;
    if (op == "Shape" || op == "ShapeN" || op == "Size" || op == "Rank") {
      for (int i = 0; i < node.num_inputs(); ++i) {
        values.push_back(measure(op, type_of(node.input(i)).shape, node.output(i).dtype()));
      }
      return values;
    }
    // A PlaceholderWithDefault is there to be fed.
    if (!node.def().is_pure() || !node.def().has_kernel() || op.starts_with("Placeholder"))
      return {};
    if (op == "StridedSlice" && type_of(node.output(0)).shape.rank() == 0) {
      const PartialShape entry = slice_of_shape(node, depth + 1);
      if (entry.rank() == 1 && entry.is_fully_known())
        return {Value::integers(node.output(0).dtype(), entry.dims(), {})};
    }
    for (const Output& input : node.inputs()) {
      std::optional<Value> value = value_of(input, depth + 1);
      if (!value || !is_short(*value)) return {};
      values.push_back(std::move(*value));
    }
    return evaluate(node.def(), node.attrs(), std::move(values));
  }

  static Value measure(const std::string& op, const PartialShape& shape, DType dtype) {
    if (op == "Rank" && shape.has_rank()) return Value::integers(dtype, Dims{shape.rank()}, {});
    if (!shape.is_fully_known()) return {};
    return op == "Size" ? Value::integers(dtype, Dims{shape.num_elements()}, {})
                        : Value::integers(dtype, shape.dims());
  }

  static std::optional<int64_t> single_integer(Output output, int depth) {
    const std::optional<Value> value = value_of(output, depth);
    if (!value || value->size() != 1 || !is_integer(value->dtype())) return std::nullopt;
    return value->int_at(0);
  }

  // The entries that `vector[i]` or `vector[i:j]` selects from a partly known integer vector.
  static PartialShape slice_of_shape(Node& slice, int depth) {
    const Attrs& attrs = slice.attrs();
    const auto has = [&](const char* mask) { return (attrs[mask].as_int() & 1) != 0; };
    if (!is_integer(slice.input(0).dtype()) || type_of(slice.input(0)).shape.rank() != 1)
      return PartialShape::unknown();
    const PartialShape whole = shape_from(slice.input(0), depth);
    const auto begin = single_integer(slice.input(1), depth);
    const auto end = single_integer(slice.input(2), depth);
    if (!whole.has_rank() || !begin || !end || single_integer(slice.input(3), depth) != 1 ||
        has("ellipsis_mask") || has("new_axis_mask")) {
      return PartialShape::unknown();
    }
    const int rank = whole.rank();
    if (has("shrink_axis_mask")) {
      return *begin >= -rank && *begin < rank ? PartialShape{whole.dim(*begin)}
                                              : PartialShape::unknown();
    }
    const auto bounded = [&](int64_t index) {
      return static_cast<int>(std::clamp<int64_t>(index, -rank, rank));
    };
    return whole.slice(has("begin_mask") ? 0 : bounded(*begin),
                       has("end_mask") ? rank : bounded(*end));
  }

  // Follows the ops with which programs assemble a shape from known and unknown sizes.
  static PartialShape piece_together(Output output, int depth) {
    Node& node = *output.node;
    const std::string& op = node.op();
    if (op == "Shape" || op == "ShapeN") return type_of(node.input(output.index)).shape;
    if (op == "Identity" || (op == "Cast" && is_integer(node.input(0).dtype())))
      return shape_from(node.input(0), depth);
    if (op == "StridedSlice") return slice_of_shape(node, depth);
    if (type_of(output).shape.rank() != 1) return PartialShape::unknown();
    PartialShape shape;
    if (op == "Pack") {
      for (const Output& input : node.inputs()) {
        shape = shape + PartialShape{std::max<int64_t>(
                            single_integer(input, depth).value_or(kUnknown), kUnknown)};
      }
      return shape;
    }
    if (op != "ConcatV2") return PartialShape::unknown();
    // Each level multiplies the work by its number of parts, and uses up depth to match.
    const int parts = node.num_inputs() - 1;
    depth += kDepthPerDoubling * static_cast<int>(std::bit_width(static_cast<unsigned>(parts - 1)));
    for (int i = 0; i < parts && shape.has_rank(); ++i) {
      shape = shape + shape_from(node.input(i), depth);
      if (shape.rank() > kLargestConstant) return PartialShape::unknown();
    }
    return shape;
  }

  Node& node_;
  std::vector<TensorType> outputs_;
};

TensorType static_type(Output output) {
  const std::scoped_lock lock(output.node->graph().mutex());
  return ShapeInference::type_of(output);
}

void check_shapes(Node& node) {
  const std::scoped_lock lock(node.graph().mutex());
  ShapeInference::check(node);
}

void refine_type(Output output, const TensorType& type) {
  const std::scoped_lock lock(output.node->graph().mutex());
  ShapeInference::refine(output, type);
}

std::optional<Value> constant_value(Output output) {
  const std::scoped_lock lock(output.node->graph().mutex());
  return ShapeInference::value_of(output, 0);
}

PartialShape constant_as_shape(Output output) {
  const std::scoped_lock lock(output.node->graph().mutex());
  return ShapeInference::shape_from(output, 0);
}

}  // namespace brook
