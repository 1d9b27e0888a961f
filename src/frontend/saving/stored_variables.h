#pragma once

// What every kind of save and restore does with a variable. None of it applies an op, so it works
// alike inside a trace and under a tape.

#include <string>
#include <string_view>

#include "brook/variable.h"
#include "graph/resources.h"
#include "io/checkpoint/reader.h"

namespace brook {

namespace v1 {
class Session;
}

// Where the value of `variable` is kept; that lives as long as the variable, or the session. Throws
// kFailedPrecondition for a variable of a graph, unless a `session` is given.
VariableCell& cell_of(const Variable& variable, const v1::Session* session = nullptr);

// Throws kInvalidArgument unless `variable` can take the saved tensor `key`.
void check_fit(const Variable& variable, std::string_view key, DType dtype, const Shape& shape);

// The prefix that a user's `path` stands for; `path` itself if none, for the reader to report.
std::string checkpoint_prefix(const std::string& path);

}  // namespace brook
