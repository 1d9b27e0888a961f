#pragma once

// A lookup table as the ops that make it again, with the entries that it has now.

#include <string>

#include "brook/tensor.h"

namespace brook {

bool is_table(const Tensor& handle);
// Applies the op that makes an empty table like `table`. Those of one name are the same table.
Tensor make_table_like(const Tensor& table, const std::string& name);
// Applies the op that gives `copy` the entries of `table`.
void fill_table_like(const Tensor& table, const Tensor& copy);

}  // namespace brook
