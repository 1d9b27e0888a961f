#pragma once

// A model as one GraphDef file.

#include <string>

#include "brook/model.h"
#include "brook/v1.h"

namespace brook {

/// The part of `model` that a run with `options` needs, with the present values of its variables
/// and the entries of its tables as constants, and its calls inlined. The inputs are placeholders,
/// and they and the outputs are named by their keys.
///
/// Throws `kFailedPrecondition` if that part assigns to a variable.
BROOK_API v1::Graph freeze(const Model& model, const RunOptions& options = {});

/// Writes a GraphDef, as text if `path` ends in ".pbtxt". This is atomic, as in brook/files.h.
BROOK_API void save_graph_def(const std::string& path, const v1::Graph& graph);

}  // namespace brook
