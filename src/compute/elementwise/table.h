#pragma once

// Where the row functions are kept, and the families that fill it.

#include "compute/elementwise.h"

namespace brook::compute::rows {

// One more than the largest number of a dtype.
inline constexpr int kNumDTypes = static_cast<int>(DType::kUInt64) + 1;

class RowTable {
 public:
  // Holds the rows for the instruction set that Highway has chosen.
  RowTable();

  RowFunction find(Elementwise function, DType dtype) const {
    return is_known(dtype) ? rows_[static_cast<int>(function)][static_cast<int>(dtype)] : nullptr;
  }
  // The half types convert only to and from float32.
  RowFunction find_cast(DType from, DType to) const {
    if (!is_known(from) || !is_known(to)) return nullptr;
    return casts_[static_cast<int>(from)][static_cast<int>(to)];
  }

  // A later row replaces an earlier one.
  void set(Elementwise function, DType dtype, RowFunction row) {
    rows_[static_cast<int>(function)][static_cast<int>(dtype)] = row;
  }
  void set_cast(DType from, DType to, RowFunction row) {
    casts_[static_cast<int>(from)][static_cast<int>(to)] = row;
  }

 private:
  static bool is_known(DType dtype) { return static_cast<unsigned>(dtype) < kNumDTypes; }

  RowFunction rows_[kNumElementwise][kNumDTypes] = {};
  RowFunction casts_[kNumDTypes][kNumDTypes] = {};
};

inline const RowTable& row_table() {
  static const RowTable table;
  return table;
}

// Plain loops, compiled once.
void add_cast_rows(RowTable& table);
void add_complex_rows(RowTable& table);
void add_integer_rows(RowTable& table);
void add_opaque_rows(RowTable& table);
void add_real_rows(RowTable& table);
void add_special_rows(RowTable& table);

// Compiled for each instruction set.
void add_vector_arithmetic_rows(RowTable& table);
void add_vector_math_rows(RowTable& table);

inline constexpr double kSeluScale = 1.0507009873554804934193349852946;
inline constexpr double kSeluScaleTimesAlpha = 1.7580993408473768599402175208123;

}  // namespace brook::compute::rows
