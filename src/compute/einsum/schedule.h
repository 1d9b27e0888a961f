#pragma once

// An einsum of any number of operands as a sequence of einsums of one or two.

#include <span>
#include <string>
#include <vector>

#include "compute/einsum/equation.h"

namespace brook::compute {

// Tensors are numbered: first the operands, then the result of each step. Each is used once.
struct ScheduledStep {
  SmallVector<int, 2> operands;
  std::string equation;  // As the Einsum op takes it.
};

// Chooses the order of the steps and the layout of their results. Any size or rank may be unknown.
// Throws kInvalidArgument if the shapes do not fit the equation.
std::vector<ScheduledStep> schedule_einsum(const Equation& equation,
                                           std::span<const PartialShape> shapes);

}  // namespace brook::compute
