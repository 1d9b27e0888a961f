#pragma once

// What an op's gradient function sees and returns. It builds ordinary ops, so one function serves
// graphs and tapes, to any order. Complex gradients are conjugated, as in TensorFlow.

#include <string>
#include <vector>

#include "brook/gradient.h"
#include "brook/raw_op.h"

namespace brook {

// One for each input, in order. Those left off the end are none.
using Gradients = std::vector<Gradient>;

// Inputs and outputs are numbered flat. The gradient of a variable's handle is that of its value.
class GradientContext {
 public:
  virtual const std::string& op() const = 0;
  virtual const Attrs& attrs() const = 0;
  virtual int num_inputs() const = 0;
  virtual int num_outputs() const = 0;

  // The forward values. Only those that the op declares in its `Keeps` may be asked for, and each
  // one asked for in a loop is stored for every iteration: prefer `input_shape` where it will do.
  virtual Tensor input(int i) const = 0;
  virtual Tensor output(int i) const = 0;

  // These keep no value alive.
  virtual DType input_dtype(int i) const = 0;
  virtual PartialShape static_input_shape(int i) const = 0;
  virtual PartialShape static_output_shape(int i) const = 0;
  // An int32 vector; a constant where the shape is known.
  virtual Tensor input_shape(int i) const = 0;

  // Whether anyone wants the gradient of input `i`. If not, the function may return none for it.
  virtual bool needs(int i) const = 0;
  // Dense, and zeros if nothing depends on output `i`.
  virtual Tensor output_gradient(int i) const = 0;
  // As it arrived: possibly none or sparse.
  virtual Gradient raw_output_gradient(int i) const = 0;
  // The unique name of this gradient computation, which keys gradient TensorArrays.
  virtual const std::string& source() const = 0;

 protected:
  ~GradientContext() = default;
};

}  // namespace brook
