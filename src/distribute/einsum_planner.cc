#include "distribute/einsum_planner.h"

#include <algorithm>
#include <utility>

#include "compute/einsum/equation.h"
#include "core/dtypes.h"
#include "core/errors.h"

namespace brook::distribute {
namespace {

using compute::kEllipsisLabel;

// An equation with a label for each axis, and the size and name of each label.
class Problem {
 public:
  Problem(std::string_view text, const std::vector<Layout>& operands) : text_(text) {
    const auto equation = compute::Equation::parse_loosely(text);
    if (equation.inputs.size() != operands.size()) {
      throw invalid_argument("\"{}\" takes {} operands, got {}", text, equation.inputs.size(),
                             operands.size());
    }
    for (int i = 0; i < std::ssize(equation.names); ++i)
      add_label(equation.label_name(i), kUnknown);
    for (size_t i = 0; i < operands.size(); ++i) add_input(equation.inputs[i], operands[i].shape);
    if (!ellipsis_.empty() && !compute::has_label(equation.output, kEllipsisLabel)) {
      throw invalid_argument("the output of \"{}\" needs the '...' of its inputs", text);
    }
    for (const int label : equation.output) {
      if (label != kEllipsisLabel) labels.output.push_back(label);
      if (label != kEllipsisLabel) continue;
      labels.output.insert(labels.output.end(), ellipsis_.rbegin(), ellipsis_.rend());
    }
    // An axis that is broadcast becomes a sum of one term.
    for (size_t i = 0; i < operands.size(); ++i) {
      for (int axis = 0; axis < operands[i].shape.rank(); ++axis) {
        int& label = labels.inputs[i][axis];
        if (operands[i].shape[axis] != sizes[label]) label = add_label("'...'", 1);
      }
    }
  }

  EinsumLabels labels;
  std::vector<int64_t> sizes;
  std::vector<std::string> names;

 private:
  int add_label(std::string name, int64_t size) {
    names.push_back(std::move(name));
    sizes.push_back(size);
    return static_cast<int>(sizes.size()) - 1;
  }

  void add_input(const compute::Term& term, const Shape& shape) {
    const bool has_ellipsis = compute::has_label(term, kEllipsisLabel);
    const int spare = shape.rank() - term.size() + (has_ellipsis ? 1 : 0);
    if (spare < 0 || (spare > 0 && !has_ellipsis)) {
      throw invalid_argument("input {} of \"{}\" cannot have shape {}", labels.inputs.size(), text_,
                             shape);
    }
    while (std::ssize(ellipsis_) < spare) ellipsis_.push_back(add_label("'...'", 1));
    std::vector<int> own;
    for (const int label : term) {
      if (label != kEllipsisLabel) own.push_back(label);
      if (label == kEllipsisLabel)
        own.insert(own.end(), ellipsis_.rend() - spare, ellipsis_.rend());
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      int64_t& size = sizes[own[axis]];
      const bool broadcasts = axis_of(ellipsis_, own[axis]).has_value();
      if (size == kUnknown || (broadcasts && size == 1)) size = shape[axis];
      if (size == shape[axis] || (broadcasts && shape[axis] == 1)) continue;
      throw invalid_argument("label {} of \"{}\" is {} in input {} (shape {}), but {} before",
                             names[own[axis]], text_, shape[axis], labels.inputs.size(), shape,
                             size);
    }
    labels.inputs.push_back(std::move(own));
  }

  std::string_view text_;
  std::vector<int> ellipsis_;  // From the last axis backwards.
};

// The collectives that dividing by `label` needs. `bytes` counts whole tensors' elements: a gather
// or a scatter sends each element to, or from, all replicas but one.
ShardedEinsumPlan plan_for(const Problem& problem, std::optional<int> label,
                           const std::vector<Layout>& operands, Layout wanted, bool is_free) {
  ShardedEinsumPlan plan = {.label = label ? problem.names[*label] : "",
                            .layout = std::move(wanted)};
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<int> axis = operands[i].axis;
    const bool is_gathered = axis && problem.labels.inputs[i][*axis] != label;
    plan.operands.push_back(is_gathered ? Collective::kAllGather : Collective::kNone);
    if (is_gathered) plan.bytes += operands[i].shape.num_elements();
  }
  const Shape& shape = plan.layout.shape;
  const std::optional<int> kept = axis_of(problem.labels.output, label);
  if (is_free && shape.rank() > 0) {
    plan.layout.axis = kept.value_or(std::ranges::max_element(shape) - shape.begin());
  }
  if (!label || (kept && kept == plan.layout.axis)) return plan;
  plan.result = kept               ? Collective::kAllGather
                : plan.layout.axis ? Collective::kReduceScatter
                                   : Collective::kAllReduce;
  plan.bytes += shape.num_elements() * (plan.result == Collective::kAllReduce ? 2 : 1);
  return plan;
}

}  // namespace

std::optional<int> axis_of(const std::vector<int>& labels, std::optional<int> label) {
  const auto found = std::ranges::find(labels, label.value_or(kEllipsisLabel));
  if (found == labels.end()) return std::nullopt;
  return found - labels.begin();
}

Layout checked(Layout layout) {
  layout.shape.num_elements();  // Throws for a negative size.
  if (!layout.axis) return layout;
  const int rank = layout.shape.rank();
  if (*layout.axis < -rank || *layout.axis >= rank) {
    throw invalid_argument("shape {} has no axis {} to split", layout.shape, *layout.axis);
  }
  layout.axis = (*layout.axis + rank) % rank;
  return layout;
}

Division divide(std::string_view equation, DType dtype, const std::vector<Layout>& given,
                int replicas, const ShardedEinsumOptions& options) {
  if (replicas < 1) throw invalid_argument("there must be 1 or more replicas, got {}", replicas);
  if (options.whole && options.axis) {
    throw invalid_argument("a result cannot be both whole and split along an axis");
  }
  std::vector<Layout> operands;
  for (const Layout& layout : given) operands.push_back(checked(layout));
  const Problem problem(equation, operands);
  Layout wanted = {.axis = options.axis};
  for (const int label : problem.labels.output) wanted.shape.push_back(problem.sizes[label]);
  wanted = checked(wanted);
  const bool is_free = !options.whole && !options.axis;

  Division best = {problem.labels, {}, plan_for(problem, {}, operands, wanted, is_free)};
  // Among equals, the longest label divides the work most evenly.
  const auto cost = [&](const ShardedEinsumPlan& plan, std::optional<int> label) {
    return std::pair(plan.bytes, label ? -problem.sizes[*label] : 0);
  };
  for (int label = 0; label < std::ssize(problem.sizes); ++label) {
    if (std::ranges::count(problem.labels.output, label) > 1) continue;  // Writes a diagonal.
    ShardedEinsumPlan plan = plan_for(problem, label, operands, wanted, is_free);
    if (cost(plan, label) >= cost(best.plan, best.label)) continue;
    best.label = label;
    best.plan = std::move(plan);
  }
  best.plan.bytes *= int64_t{replicas - 1} * dtype_size(dtype);
  return best;
}

ShardedEinsumPlan plan_einsum(std::string_view equation, DType dtype,
                              const std::vector<Layout>& operands, int replicas,
                              const ShardedEinsumOptions& options) {
  return divide(equation, dtype, operands, replicas, options).plan;
}

std::string ShardedEinsumPlan::to_string() const {
  constexpr const char* kNames[] = {"none", "all-gather", "reduce-scatter", "all-reduce"};
  std::string text = label.empty() ? "divide nothing" : "divide " + label;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != Collective::kNone) text += format(", all-gather input {}", i);
  }
  if (result != Collective::kNone)
    text += format(", {} the result", kNames[static_cast<int>(result)]);
  return format("{}: {} bytes", text, bytes);
}

}  // namespace brook::distribute
