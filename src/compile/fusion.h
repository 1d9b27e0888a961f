#pragma once

#include <memory>
#include <vector>

#include "compute/elementwise.h"
#include "graph/op_def.h"

namespace brook::compile {

// Float32 ops that the runtime may run as one kernel, if their shapes turn out to suit it.
struct Fusion {
  enum class Kind {
    kProduct,    // A product, and a chain of ops on its result.
    kMap,        // Elementwise ops, and sums over rows or columns.
    kSeparable,  // The steps of a depthwise convolution and of those around it.
  };

  // What a member does, in the terms of the two kernels.
  enum class Role {
    kNone,
    kProduct,
    kView,         // Reshape and its kin.
    kBatchNorm,    // With given moments, over the last axis.
    kBroadcast,    // `function` of the operands.
    kSameShapes,   // Likewise, but they must have one shape.
    kBiasAdd,      // Over the last axis.
    kBiasAddGrad,  // Likewise.
    kLeakyRelu,
    kAddN,
    kSum,
    kMean,
    kTile,
  };

  struct Member {
    const OpDef* def;
    Attrs attrs;
    Role role;
    compute::Elementwise function;
    SmallVector<int, 4> operands;  // The step's inputs are numbered first, and then the members.
  };

  // A fused step that is part of a larger one.
  struct Part {
    std::shared_ptr<const Fusion> fusion;
    SmallVector<int, 4> inputs;  // Among those of the larger step; -1 for the part before.
  };

  Kind kind = Kind::kMap;
  // For each input: whether it comes from constants and variables alone, and so seldom changes.
  std::vector<bool> is_steady;
  std::vector<Member> members;
  std::vector<int> results;  // Numbered as operands are.
  std::vector<Part> parts;   // Only of kSeparable, whose members are just their first ones.

  int num_inputs() const { return static_cast<int>(is_steady.size()); }
};

// How many elements `operand` has, if they simply repeat as it is broadcast to `shape`; else 0.
int64_t period_of(const Shape& operand, const Shape& shape);

}  // namespace brook::compile
