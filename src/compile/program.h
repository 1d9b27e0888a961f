#pragma once

// What the compiler makes and the runtime runs: steps over one array of numbered slots.
//
// A slot holds a Value. An undefined one is either free or, where a step reads it, dead: it belongs
// to the side of a Switch that was not taken. Every slot but a constant's is free between runs.

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compile/fusion.h"
#include "compile/origin.h"
#include "graph/kernel.h"

namespace brook::compile {

struct Step;
using Block = std::vector<Step>;
using Slots = SmallVector<int, 4>;

struct Step {
  enum class Kind {
    kKernel,
    kForward,   // Each input goes to its output, dead or not.
    kSwitch,    // Input 0 goes to output 0 or 1, as input 1 is false or true.
    kMerge,     // The first live input goes to output 0, and its index to output 1.
    kCall,      // Runs the one block.
    kIf,        // Runs block 0 if input 0 is true, and otherwise block 1.
    kCase,      // Runs the block that input 0 numbers, or else the last.
    kLoop,      // Runs block 0, and then block 1 again and again until its kLoopTest ends it.
    kLoopTest,  // Unless input 0 is true, gives the other inputs to the outputs and ends the loop.
    kFused,     // Runs `fusion` as one kernel if the inputs suit that, and otherwise the one block.
  };
  // A ref, and the slot into which its variable is read.
  struct Read {
    int ref;
    int value;
  };

  // In the order in which a step uses them.
  Kind kind = Kind::kForward;
  bool is_plain = true;  // No guards, reads, memo or token.
  Slots guards;          // If one of these is dead, the step only does its releases.
  std::vector<Read> reads;
  KernelFunction function = nullptr;     // A kernel without state,
  int instance = -1;                     // or the number of one that each run makes from `def`.
  std::shared_ptr<const Fusion> fusion;  // Also numbered by `instance`, among the fusions.
  int memo = -1;  // If the results are worth keeping between runs, the number of their place.
  KernelBinding binding;  // Blocks read these inputs and write these outputs in place.
  std::vector<Block> blocks;
  int token = -1;  // A slot that is made live, for the steps that this one controls.
  Slots releases;

  std::vector<int> leftovers;  // What a kLoopTest releases as it ends the loop.
  const OpDef* def = nullptr;
  Origin origin;

  // The names of its ops, or that of its kind.
  std::string label() const;
};

// What a program that was compiled for one run takes for granted. Empty for a general one.
struct Assumptions {
  struct Variable {
    Handle cell;
    Shape shape;
    std::optional<uint64_t> version;  // If its value was taken as a constant.
  };
  std::vector<Shape> feed_shapes;
  std::vector<Variable> variables;

  bool hold_for(std::span<const Value> feeds) const;
  bool hold_for_variables() const;
};

// Immutable, so any number of threads may run one.
struct Program {
  struct Feed {
    std::string name;
    DType dtype = DType::kInvalid;  // kInvalid: any.
    PartialShape shape = PartialShape::unknown();
    int slot = -1;
  };
  struct Fetch {
    std::string name;
    int slot = -1;
  };
  struct Constant {
    int slot;
    Value value;
  };

  std::vector<Feed> feeds;
  std::vector<Constant> constants;
  Block steps;
  std::vector<Fetch> fetches;
  int num_slots = 0;
  int num_instances = 0;
  int num_memos = 0;
  int num_fusions = 0;
  Assumptions assumptions;

  // What the origins point at.
  std::deque<CallSite> call_sites;
  std::vector<std::shared_ptr<const Graph>> graphs;

  // A line for each step, such as `$2 = AddV2($0!, $1)  # y`, where `!` marks a last use.
  std::string to_string() const;
};

}  // namespace brook::compile
