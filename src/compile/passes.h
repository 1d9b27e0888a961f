#pragma once

// The passes, in the order in which they run. Each is the file of its name.

#include "compile/compile.h"
#include "compile/ir.h"

namespace brook::compile {

// Copies the nodes that the fetches and targets need, stopping at the feeds, into `unit.root`. Each
// function that they use becomes a nested region.
void lower(Unit& unit, const Graph& graph, const Request& request);
void lower(Unit& unit, const GraphFunction& function);

// Puts each op after its inputs and guards, and otherwise keeps the order. Adds the ops that are
// reached but not yet listed. Throws for a cycle that passes through no NextIteration.
void schedule(Region& region);

// In TensorFlow, the Identity that stands for a ref variable's value shares its memory, and so
// shows later updates. Makes the users of one that are sure to run after an update read the
// variable.
void alias_variables(Unit& unit);

// Turns each TF1 frame into a loop. No region has a cycle afterwards.
void frames_to_loops(Unit& unit);

// Finds what may be dead, and drops the guards that cannot be: the order already honours them.
void resolve_control(Unit& unit);

// Replaces each call that is sure to run by its body.
void inline_calls(Unit& unit);

// Connects the users of an identity to its source. No-ops go too.
void drop_identities(Unit& unit);

// Turns the weights that the program only reads into constants, and gives the variables that it
// updates in place their shapes. It notes both among the program's assumptions.
void bind_variables(Unit& unit, RunContext& run);

// Runs the pure kernels whose inputs are constants. One that fails, or whose result is too large to
// keep, is left for the run. If it infers shapes, those that are known become constants too.
void fold_constants(Unit& unit, bool infers_shapes, RunContext& run);
// The outputs of a kernel whose inputs are all constants.
std::vector<Value> run_kernel(const Op& op, RunContext& run);

// One step of that pass. If the predicate of a Switch is constant, one side goes and the other is
// sure to run. It may replace the op, and append to `region.ops`.
void fold_branches(Unit& unit, Op& op, Region& region);

// Sets the op's types from those of its inputs, as far as they are sure.
void infer_types(Op& op);
// What a kernel's shape rule says, or throws.
std::vector<TensorType> types_by_rule(const Op& op);

// Makes ops that compute the same value share one op.
void merge_duplicates(Unit& unit);

// Drops ops that their shapes show to do nothing, joins reshapes, has matrix products read
// transposed operands in place, and moves gradients above that of a MaxPool.
void simplify(Unit& unit);

// Makes a Pad before a convolution or a MaxPool its padding, and SpaceToBatchND around a
// convolution its dilation.
void absorb_padding(Unit& unit);

// Computes only the pixels that 1x1 convolutions with strides go on to read.
void hoist_strides(Unit& unit);

// Multiplies all the elements of a list by a loop's constant weights before the loop starts.
void hoist_products(Unit& unit);

// Moves the ops that change a list behind those that only read it, so that they need no copy.
void delay_updates(Unit& unit);

// Removes the ops, results and loop variables on which no fetch, target or effect depends. It
// leaves null edges, which only `assign_slots` accepts.
void drop_unused(Unit& unit);

// Marks the pure kernels whose inputs come from variables and constants alone. The runtime keeps
// their results for as long as the variables keep their values.
void fold_variables(Unit& unit);

// Joins each product or convolution with the scales, biases, residual and bounds that follow it.
// One with steady weights is fused even alone, so that they are packed once.
void fuse_products(Unit& unit);

// Joins elementwise ops, and sums over their rows or columns, to run as one pass over memory.
void fuse_maps(Unit& unit);

// Joins the fused step of each depthwise convolution with those of the convolutions that only it
// reads, or that alone read it.
void fuse_separable(Unit& unit);

// Writes the steps of `unit.program`. Each value gets a slot, from which its last user may take it.
void assign_slots(Unit& unit);

}  // namespace brook::compile
