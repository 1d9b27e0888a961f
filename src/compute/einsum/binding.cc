#include "compute/einsum/binding.h"

#include <algorithm>

#include "core/errors.h"

namespace brook::compute {
namespace {

class Binder {
 public:
  Binder(const Equation& equation, std::span<const PartialShape> shapes)
      : equation_(equation), shapes_(shapes), sources_(equation.names.size()) {
    binding_.sizes.assign(equation.names.size(), kUnknown);
    binding_.inputs.resize(shapes.size());
  }

  Binding bind() {
    int broadcast_rank = 0;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      broadcast_rank = std::max(broadcast_rank, check_rank(i));
    }
    if (!has_label(equation_.output, kEllipsisLabel)) {
      if (broadcast_rank > 0) {
        throw invalid_argument("'...' in \"{}\" stands for {} axes, but the output has no '...'",
                               equation_, broadcast_rank);
      }
      binding_.has_ranks = true;  // Every ellipsis has to be empty.
    }
    binding_.is_exact = binding_.has_ranks;
    const int first_broadcast = new_labels(broadcast_rank, 1);
    const int end_broadcast = first_broadcast + broadcast_rank;
    for (size_t i = 0; i < shapes_.size(); ++i) bind_operand(i, end_broadcast);
    for (const int label : equation_.output) {
      if (label != kEllipsisLabel) {
        binding_.output.push_back(label);
      } else {
        for (int l = first_broadcast; l < end_broadcast; ++l) binding_.output.push_back(l);
      }
    }
    return std::move(binding_);
  }

 private:
  // Returns the number of axes under the operand's ellipsis; 0 if that is unknown.
  int check_rank(size_t input) {
    const Term& term = equation_.inputs[input];
    const PartialShape& shape = shapes_[input];
    const bool is_open = has_label(term, kEllipsisLabel);
    if (!shape.has_rank()) {
      binding_.has_ranks &= !is_open;
      return 0;
    }
    const int labels = term.size() - (is_open ? 1 : 0);
    if (is_open ? shape.rank() < labels : shape.rank() != labels) {
      throw invalid_argument("\"{}\" needs input {} to have rank {}{}, but its shape is {}",
                             equation_, input, labels, is_open ? " or more" : "", shape);
    }
    return shape.rank() - labels;
  }

  // Returns the first.
  int new_labels(int count, int64_t size) {
    const int first = static_cast<int>(binding_.sizes.size());
    binding_.sizes.resize(first + count, size);
    sources_.resize(first + count, kNoSource);
    return first;
  }

  void bind_operand(size_t input, int end_broadcast) {
    const Term& term = equation_.inputs[input];
    const PartialShape& shape = shapes_[input];
    Term& bound = binding_.inputs[input];
    for (const int label : term) {
      if (label != kEllipsisLabel) {
        if (shape.has_rank()) note_size(label, input, shape.dims()[bound.size()]);
        bound.push_back(label);
        continue;
      }
      for (int left = shape.has_rank() ? shape.rank() - term.size() + 1 : 0; left > 0; --left) {
        bound.push_back(broadcast(end_broadcast - left, input, shape.dims()[bound.size()]));
      }
    }
  }

  void note_size(int label, size_t input, int64_t size) {
    int64_t& known = binding_.sizes[label];
    if (size == kUnknown || size == known) return;
    if (known != kUnknown) {
      throw invalid_argument(
          "label {} of \"{}\" is {} in input {} (shape {}) but {} in input {} (shape {})",
          equation_.label_name(label), equation_, known, sources_[label], shapes_[sources_[label]],
          size, input, shapes_[input]);
    }
    known = size;
    sources_[label] = input;
  }

  // Returns the label of an axis under an ellipsis, whose place in the output has `label`.
  int broadcast(int label, size_t input, int64_t size) {
    if (size == 1) return new_labels(1, 1);
    int64_t& known = binding_.sizes[label];
    const size_t source = sources_[label];
    if (source != kNoSource && (size == kUnknown || known == kUnknown)) binding_.is_exact = false;
    if (source == kNoSource || known == kUnknown) {
      known = size;
      sources_[label] = input;
    } else if (size != kUnknown && size != known) {
      throw invalid_argument(
          "the axes under '...' in \"{}\" do not broadcast: one is {} in input {} (shape {}) but "
          "{} in input {} (shape {})",
          equation_, known, source, shapes_[source], size, input, shapes_[input]);
    }
    return label;
  }

  static constexpr size_t kNoSource = SIZE_MAX;

  const Equation& equation_;
  std::span<const PartialShape> shapes_;
  std::vector<size_t> sources_;  // The input from which each label has its size.
  Binding binding_;
};

}  // namespace

PartialShape Binding::output_shape() const {
  if (!has_ranks) return PartialShape::unknown();
  Shape shape;
  for (const int label : output) shape.push_back(sizes[label]);
  return shape;
}

Binding bind_shapes(const Equation& equation, std::span<const PartialShape> shapes) {
  if (shapes.size() != equation.inputs.size()) {
    throw invalid_argument("\"{}\" has subscripts for {} inputs, but got {}", equation,
                           equation.inputs.size(), shapes.size());
  }
  return Binder(equation, shapes).bind();
}

}  // namespace brook::compute
