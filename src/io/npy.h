#pragma once

// NumPy's .npy format, versions 1 to 3. brook/files.h states the contract.

#include <string>

#include "core/value.h"

namespace brook::io {

Value read_npy(const std::string& path);
void write_npy(const std::string& path, const Value& value);

}  // namespace brook::io
