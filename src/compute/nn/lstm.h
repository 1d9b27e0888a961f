#pragma once

// A layer of LSTM cells over a whole sequence, in float32. Trusts its caller.

#include <array>
#include <cstdint>

#include "core/value.h"

namespace brook::compute {

struct Lstm {
  // In the order of the ops' outputs. Each is [time, batch, cells].
  enum State { kInput, kCell, kForget, kOutput, kCandidate, kSquashed, kHidden };
  using States = std::array<Value, 7>;

  struct Gradients {
    Value gates;  // [time, batch, 4 * cells], before their activations.
    Value cell;   // Of the initial state.
    Value hidden;
    std::array<Value, 3> peepholes;
  };

  Value x;  // [time, batch, inputs]
  Value cell;
  Value hidden;
  Value weights;  // [inputs + cells, 4 * cells]
  std::array<Value, 3>
      peepholes;  // Of the input, forget and output gates; zeros if there are none.
  Value bias;
  int64_t steps;      // Later ones give zeros.
  bool forget_first;  // The columns are the gates i, f, c, o rather than i, c, f, o.

  // A `clip` that is not positive leaves the cells unbounded.
  States forward(float forget_bias, float clip) const;
  // As in TensorFlow, clipping is ignored. `states[kHidden]` is not read.
  Gradients backward(const States& states, const Value& dcell, const Value& dhidden) const;
  // These finish the backward pass, from the gradient of the gates.
  Value input_gradient(const Value& gates) const;
  Value weight_gradient(const Value& gates, const Value& hidden_states) const;
};

}  // namespace brook::compute
