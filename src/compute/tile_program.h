#pragma once

// Elementwise functions and sums over one matrix, run a few rows at a time so that the values
// between them never leave the first-level cache.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/elementwise.h"

namespace brook::compute {

// Built once, and then immutable: any number of threads may run one program, and its results do not
// depend on how many it uses. Values are float32, or bool. Trusts its caller.
class TileProgram {
 public:
  // A value: the whole matrix, or a column, a row or a scalar that is broadcast over it.
  using Id = int;

  // Row `r` of the matrix reads row `r / repeat % count` of an input.
  struct Rows {
    int64_t count = 1;
    int64_t repeat = 1;
  };

  // Neither may be 0.
  TileProgram(int64_t rows, int64_t columns);

  Id input(int index, DType dtype, Rows rows, bool has_columns);
  Id map(Elementwise function, std::span<const Id> operands);
  // The value in every place of the matrix.
  Id spread(Id value);
  // A column.
  Id sum_each_row(Id value);
  // A row, which can only be an output.
  Id sum_each_column(Id value);
  // The number of elements that the value has as an output.
  int64_t size_of(Id value) const;
  // False if the value is an input, or an output already.
  bool set_output(Id value, int index);
  // Ends the building.
  void finish();

  // Whether the two may be given the same memory.
  bool may_overwrite(Id input, Id output) const;
  void run(const void* const* inputs, void* const* outputs) const;

 private:
  enum class Place { kInput, kOutput, kShared, kLocal };
  struct Item {
    int element_bytes;
    bool by_row;
    bool by_column;
    Place place;
    int64_t at = 0;    // The index of an input or output, or else an offset in the scratch space.
    int made_at = -1;  // These two count the instructions of the body.
    int last_use = -1;
    Id spread = -1;
  };

  enum class Action { kMap, kRepeatRow, kRepeatEach, kGather, kSumEachRow, kSumEachColumn };
  struct Instruction {
    Action action;
    Id result;
    SmallVector<Id, kMaxArity> operands;
    RowFunction row = nullptr;
    int64_t steps[kMaxArity] = {};
    int64_t width = 1;  // Of the result.
    Rows rows = {};     // For kGather.
  };

  // The instructions work on the addresses of their items in the tile at hand.
  using Addresses = SmallVector<std::byte*, 64>;

  Id add(Instruction instruction, int element_bytes, bool by_row, bool by_column);
  int64_t row_bytes(const Item& item) const;
  void place_locals();
  void execute(std::span<const Instruction> instructions, std::byte* const* at, int64_t first_row,
               int64_t rows) const;
  void run_block(int64_t block, const Addresses& start) const;

  int64_t rows_;
  int64_t columns_;
  int64_t tile_rows_;
  int64_t block_rows_ = 0;  // What a thread takes at a time.
  std::vector<Item> items_;
  std::vector<Instruction> prologue_;  // What is the same for all rows.
  std::vector<Instruction> body_;
  std::vector<Id> streams_;  // The inputs and outputs that have a row for each of the matrix.
  // Each block of rows adds to a row of its own in `partial`, and those are summed at the end.
  struct ColumnSum {
    Id partial;
    Id total;
  };
  std::vector<ColumnSum> column_sums_;
  int64_t shared_bytes_ = 0;
  int64_t local_bytes_ = 0;  // For each thread.
  double cycles_ = 0;        // For each row.
};

}  // namespace brook::compute
