#pragma once

// One forward op as the reverse walk sees it, whether it is a node or was run and recorded.

#include <string>
#include <vector>

#include "core/function_ref.h"
#include "graph/op_def.h"
#include "graph/tensor_key.h"

namespace brook::autodiff {

// What one gradient computation shares, down through its loops and calls.
struct Request {
  std::string source;
  // Whether an op without a gradient passes none on, and sets `is_incomplete`, instead of throwing.
  bool is_lenient = false;
  bool is_incomplete = false;
  bool was_source_read = false;
  int depth = 0;  // Of the calls, loops and branches that the walk is in.
};

// Numbers, and handles, which may hold some. That of a faulty node's output is unknown, so it
// counts.
bool is_differentiable(DType dtype);

class Step : public GradientContext {
 public:
  virtual ~Step() = default;

  // Undefined where no gradient can pass.
  const std::vector<TensorKey>& input_keys() const { return input_keys_; }
  const std::vector<TensorKey>& output_keys() const { return output_keys_; }
  virtual TensorType input_type(int i) const = 0;
  virtual TensorType output_type(int i) const = 0;

  // Applies the ops that give the gradient of each input.
  Gradients differentiate(Request& request, std::vector<bool> needs, Gradients output_gradients);
  // Lets go of the forward values, once no walk will come this way again.
  virtual void release() {}

  // These three, during `differentiate`. The first visit counts as 1.
  int num_visits() const { return num_visits_; }
  Request& request() const { return *request_; }
  const std::vector<bool>& needed_inputs() const { return needs_; }
  // Makes a call, loop or branch give more outputs, which `output` then returns: it takes on
  // `attrs`, and further inputs, which `more_inputs` makes among the forward ops.
  virtual void extend(Attrs attrs, FunctionRef<std::vector<Tensor>()> more_inputs);

  // Zeros in the shape of an input's gradient. `dtype` is that of the gradient.
  Tensor input_zeros(int i, DType dtype) const;

  int num_inputs() const final { return static_cast<int>(input_keys_.size()); }
  int num_outputs() const final { return static_cast<int>(output_keys_.size()); }
  DType input_dtype(int i) const final { return input_type(i).dtype; }
  PartialShape static_input_shape(int i) const final;
  PartialShape static_output_shape(int i) const final;
  Tensor input_shape(int i) const final;
  bool needs(int i) const final { return needs_[i]; }
  Tensor output_gradient(int i) const final;
  Gradient raw_output_gradient(int i) const final { return output_gradients_[i]; }
  const std::string& source() const final;

 protected:
  virtual Gradients input_gradients() = 0;
  // Adds the line that says which op an error passed through.
  virtual void add_to(Error& error) const = 0;
  // By the gradient function of `def`, or by the rules for calls, loops and branches.
  Gradients gradients_by(const OpDef& def);

  std::vector<TensorKey> input_keys_;
  std::vector<TensorKey> output_keys_;

 private:
  int num_visits_ = 0;
  Request* request_ = nullptr;
  std::vector<bool> needs_;
  Gradients output_gradients_;
};

// What is known of the gradient of a tensor of `type`: for a variable's handle, the type of its
// value.
TensorType gradient_type(const TensorType& type);

// Zeros as the gradient of `tensor`, which may be a list or a variable's handle. `dtype` is that of
// the gradient, for a handle that may not know it.
Tensor zero_gradient(const Tensor& tensor, DType dtype = DType::kInvalid);

}  // namespace brook::autodiff
