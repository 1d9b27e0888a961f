// Running a TileProgram.

#include <algorithm>
#include <cstring>
#include <optional>

#include "compute/reduce.h"
#include "compute/tile_program.h"
#include "compute/tiles/kernels.h"
#include "core/allocator.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

constexpr int64_t kLocalStackBytes = 40 << 10;
constexpr int64_t kSharedStackBytes = 16 << 10;

// On the stack if it fits. That is free, and unlike a pooled block it was not last written by
// another core, from whose cache each line would have to be fetched.
template <int64_t kStackBytes>
class Workspace {
 public:
  explicit Workspace(int64_t bytes) {
    if (bytes > kStackBytes) pooled_.emplace(bytes);
  }
  std::byte* data() { return pooled_ ? pooled_->data() : stack_; }

 private:
  alignas(kAlignment) std::byte stack_[kStackBytes];
  std::optional<Scratch> pooled_;
};

float* floats(std::byte* address) { return reinterpret_cast<float*>(address); }

// Doubles what is written, so that even a short row takes few calls.
void repeat_row(const std::byte* row, std::byte* tile, int64_t row_bytes, int64_t rows) {
  std::memcpy(tile, row, row_bytes);
  for (int64_t done = 1; done < rows; done *= 2) {
    std::memcpy(tile + done * row_bytes, tile, std::min(done, rows - done) * row_bytes);
  }
}

}  // namespace

void TileProgram::execute(std::span<const Instruction> instructions, std::byte* const* at,
                          int64_t first_row, int64_t rows) const {
  for (const Instruction& instruction : instructions) {
    std::byte* to = at[instruction.result];
    if (instruction.action == Action::kMap) {
      RowOperand operands[kMaxArity];
      for (int i = 0; i < instruction.operands.size(); ++i) {
        operands[i] = {at[instruction.operands[i]], instruction.steps[i]};
      }
      instruction.row(operands, to, rows * instruction.width);
      continue;
    }
    std::byte* from = at[instruction.operands[0]];
    const int64_t bytes = row_bytes(items_[instruction.result]);
    if (instruction.action == Action::kRepeatRow) {
      repeat_row(from, to, bytes, tile_rows_);
    } else if (instruction.action == Action::kSumEachRow) {
      tiles::sum_each_row(floats(from), floats(to), rows, columns_);
    } else if (instruction.action == Action::kSumEachColumn) {
      tiles::add_columns(floats(from), floats(to), rows, columns_);
    } else if (instruction.action == Action::kGather) {
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t row = (first_row + i) / instruction.rows.repeat % instruction.rows.count;
        std::memcpy(to + i * bytes, from + row * bytes, bytes);
      }
    } else if (bytes > columns_) {
      tiles::repeat_each(floats(from), floats(to), rows, columns_);
    } else {
      for (int64_t i = 0; i < rows; ++i) std::fill_n(to + i * bytes, bytes, from[i]);
    }
  }
}

void TileProgram::run_block(int64_t block, const Addresses& start) const {
  Workspace<kLocalStackBytes> local(local_bytes_);
  Addresses at = start;
  for (const Instruction& instruction : body_) {
    const Item& item = items_[instruction.result];
    if (item.place == Place::kLocal) at[instruction.result] = local.data() + item.at;
  }
  for (const ColumnSum& sum : column_sums_) {
    const int64_t bytes = row_bytes(items_[sum.partial]);
    std::memset(at[sum.partial] += block * bytes, 0, bytes);
  }
  const int64_t end = std::min(rows_, (block + 1) * block_rows_);
  for (int64_t row = block * block_rows_; row < end; row += tile_rows_) {
    for (const Id id : streams_) at[id] = start[id] + row * row_bytes(items_[id]);
    execute(body_, at.data(), row, std::min(tile_rows_, end - row));
  }
}

void TileProgram::run(const void* const* inputs, void* const* outputs) const {
  const bool is_one_tile = rows_ == tile_rows_ && column_sums_.empty();
  Workspace<kSharedStackBytes> shared(shared_bytes_ + (is_one_tile ? local_bytes_ : 0));
  Addresses at;
  for (const Item& item : items_) {
    at.push_back(item.place == Place::kInput
                     ? static_cast<std::byte*>(const_cast<void*>(inputs[item.at]))
                 : item.place == Place::kOutput ? static_cast<std::byte*>(outputs[item.at])
                 : item.place == Place::kShared ? shared.data() + item.at
                 : is_one_tile                  ? shared.data() + shared_bytes_ + item.at
                                                : nullptr);
  }
  execute(prologue_, at.data(), 0, 1);
  if (is_one_tile) return execute(body_, at.data(), 0, rows_);

  const int64_t blocks = ceil_div(rows_, block_rows_);
  parallel_tasks(blocks, [&](int64_t block, int) { run_block(block, at); });
  for (const ColumnSum& sum : column_sums_) {
    const ReduceAxis axes[] = {{blocks, columns_, 0}, {columns_, 1, 1}};
    reduce_strided(Reduction::kSum, DType::kFloat32, at[sum.partial], at[sum.total], axes);
  }
}

}  // namespace brook::compute
