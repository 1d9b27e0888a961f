#pragma once

// The compiler's own copy of a graph: ops in nested regions.
//
// A region's ops are listed in the order in which they will run. That order, not an edge, is what
// carries a control dependency once `resolve_control` has run, so a pass that moves ops must keep
// those that are not pure in order, and each op on its side of a kLoopTest.

#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "compile/program.h"
#include "core/function_ref.h"
#include "graph/tensor_type.h"

namespace brook::compile {

// How deeply calls, branches and loops may nest. Passes and the runtime recurse only on this.
inline constexpr int kMaxNesting = 256;

struct Op;
struct Region;

struct Edge {
  // As an index: no value, only the fact that the op ran.
  static constexpr int kControl = -1;

  Op* op = nullptr;  // In the same region. Null where `drop_unused` found no need for a value.
  int index = 0;
  bool reads_ref = false;  // The source is a ref, whose variable is read when the user runs.

  bool may_be_dead() const;
  // What is sure to hold of the value.
  const TensorType& type() const;
  const PartialShape& shape() const { return type().shape; }
  // Null unless the value is a constant that is never dead.
  const Value* constant() const;
  bool operator==(const Edge&) const = default;
};
using Edges = SmallVector<Edge, 2>;

struct Op {
  enum class Kind {
    kParameter,
    kConstant,  // Dead if `value` is undefined.
    kKernel,
    kIdentity,  // Of any number of inputs.
    kSwitch,
    kMerge,
    kCall,  // The inputs are the parameters of the one region, and its results the outputs.
    kIf,    // Input 0 chooses a region, which is then called with the others.
    kCase,
    kLoop,      // The inputs are the region's first parameters, and its results the next ones.
    kLoopTest,  // One in each loop. If input 0 is false, the others become the loop's outputs.
    kFused,     // A call, which the runtime may do with one kernel instead.
    // These last only until `frames_to_loops`.
    kEnter,
    kExit,
    kNextIteration,
    kLoopCond,
  };

  Kind kind = Kind::kIdentity;
  int id = 0;  // Its place in `Unit::ops`.
  int num_outputs = 0;
  Edges inputs;
  Edges guards;  // Control inputs. After `resolve_control`, only those that may be dead.
  std::vector<Region*> regions;
  Origin origin;

  const OpDef* def = nullptr;  // These three, of a kernel; a kEnter has attrs too.
  Attrs attrs;
  SmallVector<DType, 2> dtypes;
  Value value;  // Of a constant.
  std::shared_ptr<const Fusion> fusion;
  std::vector<TensorType> types;  // Of the outputs; empty if nothing is known.

  bool is_pure = false;         // A kernel whose outputs depend on its inputs' values alone.
  bool takes_dead = false;      // Dead inputs and guards do not stop it.
  bool may_be_skipped = false;  // These two are set by `resolve_control`.
  bool may_give_dead = false;
  bool reads_written = false;  // Set by `bind_variables`: the program writes what the op reads.
  bool is_memoized = false;    // These two are set by `fold_variables`.
  bool is_steady = false;      // It comes from constants and variables alone.

  // Set by `count_uses`.
  int uses = 0;                 // Of output 0.
  Op* user = nullptr;           // One of those, unless it is the region itself.
  bool has_other_uses = false;  // Of the other outputs.

  // Empty, or what stands for this op from now on: its control edge, and then each output.
  Edges replacement;

  Edge output(int index = 0) { return {this, index}; }
  Edge control() { return {this, Edge::kControl}; }
  // The index of the input that is the regions' first parameter.
  int first_argument() const { return kind == Kind::kIf || kind == Kind::kCase ? 1 : 0; }
  // The input that parameter `i` of `region` always holds. Null if a loop changes it.
  const Edge* fixed_argument(const Region& region, int i) const;
  bool reads_refs() const;
  // Whether it is the kernel of this op.
  bool is(std::string_view name) const { return kind == Kind::kKernel && def->name == name; }
  bool is_view() const;  // Its output is input 0 in another shape.
  bool is_convolution() const;
  bool is_matrix_product() const;
  // Whether it is a kernel that does more than compute or read.
  bool has_effect() const;
  // Whether a pure op is best not moved past it.
  bool is_barrier() const;
  // Guards on this op become guards on `control`, or vanish if that is null.
  void replace_with(std::span<const Edge> outputs, Edge control = {});
};

inline bool Edge::may_be_dead() const {
  return index == kControl ? op->may_be_skipped : op->may_give_dead;
}

struct Region {
  std::vector<Op*> parameters;  // Not among `ops`.
  std::vector<Op*> ops;
  Edges results;
  Edges required;  // Control inputs. Unless mere arithmetic, they run even if nothing uses them.
  Edges targets;   // These run whatever they are.
};

// Everything that one compilation works on.
struct Unit {
  std::deque<Op> ops;
  std::deque<Region> regions;
  Region root;
  Program program;  // Lowering fills in what it knows, and `assign_slots` the rest.

  // The op is in no region yet.
  Op& add(Op::Kind kind, int num_outputs, Origin origin = {}, const Edges& inputs = {});
  Op& add_constant(Value value, Origin origin = {});
  Edge add_parameter(Region& region);
};

// Points edges at what has replaced their sources.
void follow_replacements(Op& op);
void follow_replacements(Region& region);

// Visits the ops of `region` in order, each after those of its own regions, with its edges up to
// date. `visit` may replace the op, which removes it, and may append new ops to `region.ops`, which
// then holds those that come before it.
void rewrite(Region& region, FunctionRef<void(Op& op, Region& region)> visit);

// Visits `region` after the regions inside it, but not those of fused ops.
void for_each_region(Region& region, FunctionRef<void(Region&)> visit);

void count_uses(Region& region);

// These append to `region.ops`, and give errors the node of `like`.

// A pure op with one output. Attrs that have defaults may be left out.
Op& add_kernel(Unit& unit, Region& region, std::string_view name, const Edges& inputs, Attrs attrs,
               const TensorType& type, const Op& like);
// `input` itself if it has the shape of `type`, which is fully known.
Edge add_reshape(Unit& unit, Region& region, Edge input, const TensorType& type, const Op& like);

}  // namespace brook::compile
