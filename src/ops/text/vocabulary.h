#pragma once

#include <string>

#include "brook/raw_op.h"
#include "ops/text/table.h"

namespace brook::ops {

// The entries of a table of `type`, one from each line of a text file. `attrs` are those of
// InitializeTableFromTextFile. Errors name the file and the line.
LookupTable::Entries read_vocabulary(const std::string& path, const LookupTable::Type& type,
                                     const Attrs& attrs);

}  // namespace brook::ops
