#pragma once

#include "fuzz/target.h"

namespace brook::testing {

// Small GraphDefs that between them give each pass of the compiler work. A node "init" sets up
// their state, and a node "step" changes it.
Seeds seed_graphs();

// One in text, with what files hold and the library never writes.
std::string foreign_graph_text();

}  // namespace brook::testing
