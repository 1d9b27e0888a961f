#include "compute/nn/lstm.h"

#include <algorithm>

#include "compute/contraction.h"
#include "compute/elementwise.h"

namespace brook::compute {
namespace {

// Of the dense matrices [m, k] and [k, n], either of which may be stored transposed.
ContractionPlan product_plan(int64_t m, int64_t k, int64_t n, bool transpose_a, bool transpose_b) {
  return ContractionPlan({.axes = {{m, transpose_a ? 1 : k, 0, n},
                                   {k, transpose_a ? m : 1, transpose_b ? 1 : n, 0},
                                   {n, 0, transpose_b ? k : 1, 1}}});
}

struct Sizes {
  explicit Sizes(const Lstm& lstm)
      : batch(lstm.x.dim(1)),
        inputs(lstm.x.dim(2)),
        cells(lstm.cell.dim(1)),
        forget(lstm.forget_first ? cells : 2 * cells),
        candidate(3 * cells - forget) {}

  int64_t batch;
  int64_t inputs;
  int64_t cells;
  int64_t forget;  // The first columns of these two gates.
  int64_t candidate;
  int64_t output = 3 * cells;
  int64_t gates = 4 * cells;
};

void activate(Elementwise function, const float* from, float* to, int64_t count) {
  const RowOperand operand{from, 1};
  find_row(function, DType::kFloat32)(&operand, to, count);
}

// The cells' state before row `row` of [time * batch].
const float* cell_before(const Lstm& lstm, const Lstm::States& states, int64_t row) {
  const int64_t at = row * lstm.cell.dim(1) - lstm.cell.size();
  return at < 0 ? lstm.cell.data<float>() + lstm.cell.size() + at
                : states[Lstm::kCell].data<float>() + at;
}

}  // namespace

Lstm::States Lstm::forward(float forget_bias, float clip) const {
  const Sizes n(*this);
  States states;
  for (Value& state : states) state = Value::zeros(DType::kFloat32, {x.dim(0), n.batch, n.cells});
  if (cell.size() == 0 || steps == 0) return states;
  Value gates(DType::kFloat32, {steps * n.batch, n.gates});
  for (int64_t row = 0; row < gates.dim(0); ++row) {
    std::copy_n(bias.data<float>(), n.gates, gates.mutable_data<float>() + row * n.gates);
  }
  product_plan(steps * n.batch, n.inputs, n.gates, false, false)
      .run(x.data(), weights.data(), gates.mutable_data(), {.beta = 1});
  const ContractionPlan recurrence = product_plan(n.batch, n.cells, n.gates, false, false);
  for (int64_t row = 0; row < gates.dim(0); ++row) {
    float* g = gates.mutable_data<float>() + row * n.gates;
    const auto at = [&](State state) {
      return states[state].mutable_data<float>() + row * n.cells;
    };
    if (row % n.batch == 0) {
      recurrence.run(row == 0 ? hidden.data<float>() : at(kHidden) - cell.size(),
                     weights.at(n.inputs * n.gates), g, {.beta = 1});
    }
    const float* before = cell_before(*this, states, row);
    for (int64_t j = 0; j < n.cells; ++j) {
      g[j] += before[j] * peepholes[0].data<float>()[j];
      g[n.forget + j] += forget_bias + before[j] * peepholes[1].data<float>()[j];
    }
    activate(Elementwise::kSigmoid, g, at(kInput), n.cells);
    activate(Elementwise::kSigmoid, g + n.forget, at(kForget), n.cells);
    activate(Elementwise::kTanh, g + n.candidate, at(kCandidate), n.cells);
    for (int64_t j = 0; j < n.cells; ++j) {
      const float sum = at(kInput)[j] * at(kCandidate)[j] + at(kForget)[j] * before[j];
      at(kCell)[j] = clip > 0 ? std::clamp(sum, -clip, clip) : sum;
      g[n.output + j] += at(kCell)[j] * peepholes[2].data<float>()[j];
    }
    activate(Elementwise::kSigmoid, g + n.output, at(kOutput), n.cells);
    activate(Elementwise::kTanh, at(kCell), at(kSquashed), n.cells);
    for (int64_t j = 0; j < n.cells; ++j) at(kHidden)[j] = at(kOutput)[j] * at(kSquashed)[j];
  }
  return states;
}

Lstm::Gradients Lstm::backward(const States& states, const Value& dcell,
                               const Value& dhidden) const {
  const Sizes n(*this);
  const auto zeros = [](const Shape& shape) { return Value::zeros(DType::kFloat32, shape); };
  Gradients d{zeros({x.dim(0), n.batch, n.gates}),
              zeros(cell.shape()),
              zeros(cell.shape()),
              {zeros({n.cells}), zeros({n.cells}), zeros({n.cells})}};
  if (cell.size() == 0) return d;
  const ContractionPlan recurrence = product_plan(n.batch, n.gates, n.cells, false, true);
  for (int64_t row = steps * n.batch - 1; row >= 0; --row) {
    float* g = d.gates.mutable_data<float>() + row * n.gates;
    const float* before = cell_before(*this, states, row);
    float* carried = d.cell.mutable_data<float>() + row % n.batch * n.cells;
    const float* recurrent = d.hidden.data<float>() + row % n.batch * n.cells;
    for (int64_t j = 0; j < n.cells; ++j) {
      const auto of = [&](const Value& sequence) {
        return sequence.data<float>()[row * n.cells + j];
      };
      const auto peephole = [&](int gate, float gradient, float seen) {
        d.peepholes[gate].mutable_data<float>()[j] += gradient * seen;
        return gradient * peepholes[gate].data<float>()[j];
      };
      const float i = of(states[kInput]);
      const float f = of(states[kForget]);
      const float o = of(states[kOutput]);
      const float candidate = of(states[kCandidate]);
      const float squashed = of(states[kSquashed]);
      const float dh = of(dhidden) + recurrent[j];
      g[n.output + j] = o * (1 - o) * dh * squashed;
      const float dc = of(dcell) + carried[j] + (1 - squashed * squashed) * dh * o +
                       peephole(2, g[n.output + j], of(states[kCell]));
      g[j] = i * (1 - i) * dc * candidate;
      g[n.forget + j] = f * (1 - f) * dc * before[j];
      g[n.candidate + j] = (1 - candidate * candidate) * dc * i;
      carried[j] = dc * f + peephole(0, g[j], before[j]) + peephole(1, g[n.forget + j], before[j]);
    }
    if (row % n.batch == 0)
      recurrence.run(g, weights.at(n.inputs * n.gates), d.hidden.mutable_data());
  }
  return d;
}

Value Lstm::input_gradient(const Value& gates) const {
  const Sizes n(*this);
  Value dx(DType::kFloat32, x.shape());
  product_plan(x.dim(0) * n.batch, n.gates, n.inputs, false, true)
      .run(gates.data(), weights.data(), dx.mutable_data());
  return dx;
}

Value Lstm::weight_gradient(const Value& gates, const Value& hidden_states) const {
  const Sizes n(*this);
  Value dw = Value::zeros(DType::kFloat32, weights.shape());
  if (steps == 0 || gates.size() == 0) return dw;
  const auto add = [&](const Value& source, int64_t first_step, int64_t count, int64_t first_row) {
    product_plan(source.dim(-1), count * n.batch, n.gates, true, false)
        .run(source.data(), gates.at(first_step * n.batch * n.gates),
             dw.mutable_at(first_row * n.gates), {.beta = 1});
  };
  add(x, 0, steps, 0);
  add(hidden, 0, 1, n.inputs);
  add(hidden_states, 1, steps - 1, n.inputs);
  return dw;
}

}  // namespace brook::compute
