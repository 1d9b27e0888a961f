#include "ops/linalg/einsum_gradient.h"

#include "compute/einsum/binding.h"
#include "ops/op.h"

// The gradient of an einsum is the einsum in which that input and the output have changed places.

namespace brook::ops {
namespace {

using compute::Equation;
using compute::find_label;
using compute::has_label;
using compute::kEllipsisLabel;
using compute::Term;

Tensor apply_einsum(const Equation& names, const std::vector<Term>& terms, const Term& result,
                    const std::vector<Tensor>& operands) {
  return op("Einsum", operands, {{"equation", names.spell(terms, result)}});
}

// The sizes of the axes of an input that have `labels`, as a vector.
Tensor sizes_of(const GradientContext& c, int input, const Term& term, const Term& labels) {
  const int ellipsis = find_label(term, kEllipsisLabel);
  const PartialShape shape = c.static_input_shape(input);
  Dims axes;
  Dims sizes;
  for (const int label : labels) {
    const int at = find_label(term, label);
    axes.push_back(ellipsis >= 0 && at > ellipsis ? at - term.size() : at);
    sizes.push_back(shape.dim(axes.back()));
  }
  if (std::ranges::count(sizes, kUnknown) == 0) return Operand(sizes).tensor();
  const Tensor all = c.input_shape(input);
  return gather(all, floormod(axes, size_of(all)));
}

// The gradient with the labels of `target`, given the terms of the output and of the other input.
Tensor swapped_einsum(const GradientContext& c, const Equation& names, int input, const Term& own,
                      const Term& target, const std::vector<Term>& terms, const Tensor& other) {
  std::vector<Tensor> operands = {c.output_gradient(0)};
  if (other.defined()) operands.push_back(other);
  Term reached;
  Term summed;  // These were summed away, so the gradient is the same all along them.
  for (const int label : target) {
    const bool is_reached =
        label == kEllipsisLabel || has_label(terms[0], label) || has_label(terms.back(), label);
    Term& group = is_reached ? reached : summed;
    if (!has_label(group, label)) group.push_back(label);
  }
  if (summed.empty()) return apply_einsum(names, terms, target, operands);
  const Tensor core = apply_einsum(names, terms, reached, operands);
  const Tensor spread = ones(sizes_of(c, input, own, summed), core.dtype());
  return apply_einsum(names, {reached, summed}, target, {core, spread});
}

// Sums `gradient` over the axes under the ellipsis of `term` along which the input was stretched.
Tensor sum_stretched(const GradientContext& c, int input, const Term& term,
                     const Tensor& gradient) {
  const int before = find_label(term, kEllipsisLabel);
  const int after = term.size() - 1 - before;
  const Subscript middle(before, after > 0 ? Subscript::Bound(-after) : std::nullopt);
  const Tensor shape = c.input_shape(input);
  const Tensor axes = op("BroadcastGradientArgs",
                         {subscript(shape, {middle}), subscript(shape_of(gradient), {middle})});
  return reshape(reduce_sum(gradient, axes + before), shape);
}

}  // namespace

Tensor einsum_input_gradient(const GradientContext& c, const Equation& equation, int input,
                             const Tensor& other) {
  std::vector<PartialShape> shapes;
  for (int i = 0; i < c.num_inputs(); ++i) shapes.push_back(c.static_input_shape(i));
  // With a label for each broadcast axis, the einsum itself sums over the stretched ones.
  const compute::Binding binding = compute::bind_shapes(equation, shapes);
  const std::vector<Term>& inputs = binding.is_exact ? binding.inputs : equation.inputs;
  std::vector<Term> terms = {binding.is_exact ? binding.output : equation.output};
  if (other.defined()) terms.push_back(inputs[1 - input]);

  const Term& own = inputs[input];
  if (!other.defined() || !has_label(terms[1], kEllipsisLabel)) {
    return swapped_einsum(c, equation, input, own, own, terms, other);
  }
  Term target = own;
  if (!has_label(target, kEllipsisLabel)) target.insert(0, kEllipsisLabel);
  return sum_stretched(c, input, target,
                       swapped_einsum(c, equation, input, own, target, terms, other));
}

}  // namespace brook::ops
