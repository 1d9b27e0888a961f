#pragma once

// An einsum of one or two operands, planned for their strides.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compute/contraction.h"
#include "compute/copy.h"
#include "compute/einsum/binding.h"
#include "compute/reduce.h"

namespace brook::compute {

// Strides in elements, one for each axis. An empty list stands for dense, row-major memory.
struct StepStrides {
  Dims a;
  Dims b;
  Dims output;
};

// Immutable, so any number of threads may run one step.
class EinsumStep {
 public:
  // Whether `run` may be given an alpha and a beta.
  enum class Scaling { kNone, kAllowed };

  // `binding` has one or two inputs, with all sizes known. Throws kInvalidArgument unless `dtype`
  // is numeric.
  EinsumStep(DType dtype, const Binding& binding, const StepStrides& strides = {},
             Scaling scaling = Scaling::kNone);

  const Shape& output_shape() const { return output_shape_; }
  // Whether the output is the one operand's elements, in the same order.
  bool is_reshape() const { return is_reshape_; }
  // The memory that holds operands which are summed down before they are multiplied.
  int64_t workspace_bytes() const { return workspace_bytes_; }
  // What the kernels take from the library's pool while they run.
  int64_t scratch_bytes() const;
  // Multiplications and additions.
  double operations() const { return operations_; }
  std::string describe() const;

  // `b` is ignored if there is one operand. `output` must overlap neither.
  void run(const void* a, const void* b, void* output, std::byte* workspace,
           const Epilogue& epilogue = {}) const;

 private:
  // A sum over the labels that one operand alone has, into the workspace.
  struct SumDown {
    ReduceAxes axes;  // Empty if there is none.
    int64_t offset = 0;
  };
  struct Label;

  void plan_sum_down(std::vector<Label>& labels, int operand);
  void plan_product(const std::vector<Label>& labels);
  void clear_output(void* output, const Epilogue& epilogue) const;

  DType dtype_;
  Shape output_shape_;
  bool is_unary_;
  bool is_reshape_ = false;
  int64_t workspace_bytes_ = 0;
  double operations_ = 0;

  ReduceAxes unary_;
  SumDown sum_down_[2];
  // For one operand, the other is the number 1: that applies alpha and beta.
  std::optional<ContractionPlan> product_;
  Value one_;
  // These two cover the whole output, where the result is a diagonal of it.
  CopyAxes whole_output_;
  std::optional<ContractionPlan> scale_output_;
};

}  // namespace brook::compute
