#include "brook/activations.h"
#include "brook/array.h"
#include "brook/control_flow.h"
#include "brook/einsum.h"
#include "brook/name_scope.h"
#include "brook/tensor_array.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "nn/layer.h"

namespace brook::nn {
namespace {

// From one step's projected input and the state to the next state, whose first part is the output.
using Cell = std::function<Tensors(const Tensor& input, const Tensors& state)>;

struct Projections {
  Tensor inputs;  // [steps, batch, gates * units]: one product for all steps, outside the loop.
  Tensor recurrent_kernel;
};

Projections project(const Layer& layer, const Tensor& x, int64_t units, int gates,
                    const RecurrentOptions& options) {
  require_rank(layer, x, 3, "[batch, steps, features]");
  const Variable kernel = layer.weight("kernel", {known_size(layer, x, 2), gates * units},
                                       x.dtype(), initializers::glorot_uniform(), options.kernel);
  return {einsum("bti,ig->tbg", x, kernel),
          layer.weight("recurrent_kernel", {units, gates * units}, x.dtype(),
                       initializers::orthogonal(), options.recurrent_kernel)};
}

Recurrence unroll(const Cell& cell, const Tensor& inputs, int64_t units, int state_size,
                  const RecurrentCall& call, bool go_backwards) {
  const Tensor sizes = shape_of(inputs);
  const Tensor steps = sizes[0];
  const PartialShape row = {inputs.dim(1), units};
  const Tensor blank = row.is_fully_known() ? zeros(row.dims(), inputs.dtype())
                                            : zeros(stack({sizes[1], units}), inputs.dtype());
  Tensors first = call.initial_state.empty() ? Tensors(state_size, blank) : call.initial_state;
  if (std::ssize(first) != state_size) {
    throw invalid_argument("the initial state must be {} tensors, got {}", state_size,
                           first.size());
  }
  for (const Tensor& part : first) {
    if (row.is_compatible_with(part.static_shape())) continue;
    throw invalid_argument("the initial state must have shape {}, got {}", row,
                           part.static_shape());
  }
  Tensor mask;
  if (call.mask.defined()) {
    const PartialShape wanted = {inputs.dim(1), inputs.dim(0)};
    if (!wanted.is_compatible_with(call.mask.static_shape())) {
      throw invalid_argument("the mask must have shape {}, got {}", wanted,
                             call.mask.static_shape());
    }
    mask = expand_dims(transpose(cast(call.mask, DType::kBool), {1, 0}), -1);
  }

  // The loop's variables: the state, then the step, the outputs so far and the latest of them.
  const TensorArray rows = TensorArray::of_rows(inputs);
  const TensorArray outputs(inputs.dtype(), steps, {.element_shape = row});
  first.insert(first.end(), {tensor(0), outputs.flow(), blank});
  WhileOptions options = {.shape_invariants = std::vector<PartialShape>(state_size, row)};
  options.shape_invariants.insert(options.shape_invariants.end(), {{}, {}, row});
  const auto advance = [&](const Tensors& now) {
    const Tensor& step = now[state_size];
    const Tensor time = go_backwards ? steps - 1 - step : step;
    Tensors next = cell(rows.read(time), now);
    Tensor output = next[0];
    if (mask.defined()) {
      const Tensor is_real = gather(mask, time);
      for (int i = 0; i < state_size; ++i) next[i] = where(is_real, next[i], now[i]);
      output = where(is_real, output, now.back());
    }
    const TensorArray written = outputs.with_flow(now[state_size + 1]).write(step, output);
    next.insert(next.end(), {step + 1, written.flow(), output});
    return next;
  };
  const Tensors last = while_loop([&](const Tensors& now) { return now[state_size] < steps; },
                                  advance, first, options);
  // With the shape of a row as it is at run time, for a sequence of no steps.
  const Tensor sequence = op("TensorListStack", {last[state_size + 1], shape_of(blank)},
                             {{"element_dtype", inputs.dtype()}, {"num_elements", inputs.dim(0)}});
  return {transpose(sequence, {1, 0, 2}), last.back(),
          Tensors(last.begin(), last.begin() + state_size)};
}

}  // namespace

LSTM::LSTM(int64_t units, const RecurrentOptions& options)
    : Layer(options.name.empty() ? "lstm" : options.name),
      units_(positive("units", units)),
      options_(options) {}

Recurrence LSTM::operator()(const Tensor& x, const RecurrentCall& call) const {
  const NameScope scope(name());
  Projections p = project(*this, x, units_, 4, options_);
  if (options_.use_bias) {
    const auto remembering = [this](const Shape&, DType dtype) {
      return concat({zeros({units_}, dtype), ones({units_}, dtype), zeros({2 * units_}, dtype)}, 0);
    };
    p.inputs =
        bias_add(p.inputs, weight("bias", {4 * units_}, x.dtype(), remembering, options_.bias));
  }
  const Activation& gate = options_.recurrent_activation;
  const Cell cell = [&](const Tensor& input, const Tensors& state) {
    // Input gate, forget gate, candidate, output gate.
    const Tensors z = split(input + matmul(state[0], p.recurrent_kernel), 4, 1);
    const Tensor c = gate(z[1]) * state[1] + gate(z[0]) * options_.activation(z[2]);
    return Tensors{gate(z[3]) * options_.activation(c), c};
  };
  return unroll(cell, p.inputs, units_, 2, call, options_.go_backwards);
}

GRU::GRU(int64_t units, const RecurrentOptions& options)
    : Layer(options.name.empty() ? "gru" : options.name),
      units_(positive("units", units)),
      options_(options) {}

Recurrence GRU::operator()(const Tensor& x, const RecurrentCall& call) const {
  const NameScope scope(name());
  Projections p = project(*this, x, units_, 3, options_);
  Tensor recurrent_bias;
  if (options_.use_bias) {
    const Tensors bias =
        unstack(weight("bias", {2, 3 * units_}, x.dtype(), initializers::zeros(), options_.bias));
    p.inputs = bias_add(p.inputs, bias[0]);
    recurrent_bias = bias[1];
  }
  const Activation& gate = options_.recurrent_activation;
  const Cell cell = [&](const Tensor& input, const Tensors& state) {
    const Tensor product = matmul(state[0], p.recurrent_kernel);
    // Update gate, reset gate, candidate.
    const Tensors in = split(input, 3, 1);
    const Tensors h = split(options_.use_bias ? bias_add(product, recurrent_bias) : product, 3, 1);
    const Tensor kept = gate(in[0] + h[0]);
    const Tensor candidate = options_.activation(in[2] + gate(in[1] + h[1]) * h[2]);
    return Tensors{kept * state[0] + (1 - kept) * candidate};
  };
  return unroll(cell, p.inputs, units_, 1, call, options_.go_backwards);
}

}  // namespace brook::nn
