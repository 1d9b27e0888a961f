#pragma once

// What the passes that fuse share.

#include <span>

#include "compile/ir.h"

namespace brook::compile {

// kNone unless the op is pure, works on float32, and runs every time that its region does.
Fusion::Role role_of(const Op& op);
// Of an op whose role is elementwise.
compute::Elementwise function_of(const Op& op);

// Returns a fused op, in no region yet, that replaces `members`. They are in order, their uses are
// counted, and only their first outputs are used.
Op& outline(Unit& unit, Fusion::Kind kind, std::span<Op* const> members);

// Likewise for fused steps, each of which has one output, read by the next as its input 0 alone.
Op& outline_steps(Unit& unit, Fusion::Kind kind, std::span<Op* const> steps);

}  // namespace brook::compile
