#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "compile/fusion.h"
#include "core/value.h"

namespace brook {

// What the members after a product do to it: clamp(scale * product + bias + residual).
struct Tail {
  Shape shape;  // Of the result.
  // Vectors that repeat along the flattened product; undefined if there is none.
  Value scale = {};
  Value bias = {};
  // Inputs that are read in each run, or -1. There is a bias or a bias input, never both.
  int bias_input = -1;
  int residual_input = -1;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::vector<int> folded = {};  // The inputs that `scale` and `bias` were made from.
};

// Nothing if the members, with these inputs, do anything else to a product of this shape. Unless
// `may_fold`, no input counts as steady.
std::optional<Tail> read_tail(const compile::Fusion& fusion, std::span<const Value> inputs,
                              const Shape& product, bool may_fold);

}  // namespace brook
