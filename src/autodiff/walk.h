#pragma once

// The one reverse walk, for graphs and tapes.

#include <functional>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "autodiff/step.h"

namespace brook::autodiff {

using KeySet = std::unordered_set<TensorKey, TensorKey::Hash>;
// In an order in which they could run.
using Steps = std::span<const std::unique_ptr<Step>>;

// The gradient that a target starts with.
struct Seed {
  TensorKey target;
  Gradient gradient;
};

enum class Afterwards { kKeepValues, kReleaseValues };
// See GradientOptions::on_ready.
using OnReady = std::function<void(size_t source, const Gradient&)>;

// Applies the ops that give the gradient of each source. Visits only the steps that lie between a
// source and a target.
Gradients walk(Request& request, Steps steps, std::span<const Seed> seeds,
               std::span<const TensorKey> sources, Afterwards afterwards = Afterwards::kKeepValues,
               const OnReady& on_ready = {});

// Adds to `keys` all that is computed from them, or all that they are computed from.
void add_dependents(Steps steps, KeySet& keys);
void add_dependencies(Steps steps, KeySet& keys);

// The seed of `target`: `given`, checked, or ones if that is undefined. None for a target that is
// not differentiable.
Gradient seed_for(const Tensor& target, const Tensor& given);

}  // namespace brook::autodiff
