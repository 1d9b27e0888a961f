#pragma once

// An equation together with the shapes of its operands.

#include <span>
#include <vector>

#include "compute/einsum/equation.h"

namespace brook::compute {

// The equation with a label for each axis. The axes under an ellipsis get new labels, after the
// equation's own; one of size 1 that may be stretched gets a label that nothing else has.
struct Binding {
  std::vector<Term> inputs;
  Term output;
  std::vector<int64_t> sizes;  // Of each label; may be kUnknown.
  // False if an ellipsis stands for an unknown number of axes. Only `sizes` then means anything.
  bool has_ranks = true;
  // False if it is not yet known which axes stretch, so axes with one label may differ in size.
  bool is_exact = true;

  PartialShape output_shape() const;
};

// Throws kInvalidArgument, with the label, operands and sizes at fault, if the shapes do not fit.
Binding bind_shapes(const Equation& equation, std::span<const PartialShape> shapes);

}  // namespace brook::compute
