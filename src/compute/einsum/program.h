#pragma once

// A whole einsum, planned for strided memory.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "compute/einsum/schedule.h"
#include "compute/einsum/step.h"

namespace brook::compute {

// Immutable, so any number of threads may run one program, each with a workspace of its own.
class EinsumProgram {
 public:
  // `strides` has a list for each operand and then one for the output, as in StepStrides. Throws
  // kInvalidArgument if the shapes do not fit the equation; trusts the strides.
  EinsumProgram(const Equation& equation, DType dtype, std::span<const Shape> shapes,
                std::span<const Dims> strides);

  int operand_count() const { return operand_count_; }
  const Shape& output_shape() const { return stages_.back().step.output_shape(); }
  // Holds the intermediates, which share memory where their lives allow.
  int64_t workspace_bytes() const { return workspace_bytes_; }
  double operations() const;
  // A table of the steps, then the totals.
  std::string explain() const;

  void run(const void* const* operands, void* output, std::byte* workspace,
           const Epilogue& epilogue) const;

 private:
  struct Stage {
    ScheduledStep schedule;
    EinsumStep step;
    int64_t result_offset = 0;  // These two are in the workspace.
    int64_t step_offset = 0;
  };

  void place_intermediates();
  int64_t result_bytes(const Stage& stage) const;

  DType dtype_;
  int operand_count_;
  std::vector<Stage> stages_;
  int64_t workspace_bytes_ = 0;
};

}  // namespace brook::compute
