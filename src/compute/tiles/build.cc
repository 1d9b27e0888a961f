// Building a TileProgram: its instructions, and the places of its values.

#include <algorithm>

#include "compute/tile_program.h"
#include "core/allocator.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// Six or so such tiles fit a first-level cache, and a row function's call is a tenth of its time.
constexpr int64_t kTileElements = 1024;
// Enough blocks to even out the threads, each short enough for its column sums to stay accurate.
constexpr int64_t kBlocks = 16;
constexpr int64_t kMostTilesInBlock = 64;

// The odd lines keep buffers from lying a multiple of 4 kB apart, which stalls their loads.
int64_t padded(int64_t bytes) { return round_up(bytes, kAlignment) + (bytes >= 1024 ? 192 : 0); }

}  // namespace

TileProgram::TileProgram(int64_t rows, int64_t columns)
    : rows_(rows),
      columns_(columns),
      tile_rows_(std::clamp<int64_t>(kTileElements / columns, 1, rows)) {}

int64_t TileProgram::row_bytes(const Item& item) const {
  return (item.by_column ? columns_ : 1) * item.element_bytes;
}

int64_t TileProgram::size_of(Id value) const {
  return (items_[value].by_row ? rows_ : 1) * (items_[value].by_column ? columns_ : 1);
}

TileProgram::Id TileProgram::add(Instruction instruction, int element_bytes, bool by_row,
                                 bool by_column) {
  const bool is_shared = !by_row || instruction.action == Action::kRepeatRow;
  const bool is_in_body = !is_shared || instruction.action == Action::kSumEachColumn;
  const int position = is_in_body ? static_cast<int>(body_.size()) : -1;
  for (const Id id : instruction.operands) {
    items_[id].last_use = std::max(items_[id].last_use, position);
  }
  instruction.result = static_cast<Id>(items_.size());
  instruction.width = by_column ? columns_ : 1;
  items_.push_back(
      {element_bytes, by_row, by_column, is_shared ? Place::kShared : Place::kLocal, 0, position});
  if (is_in_body && instruction.action != Action::kMap)
    cycles_ += 0.2 * static_cast<double>(columns_);
  (is_in_body ? body_ : prologue_).push_back(instruction);
  return instruction.result;
}

TileProgram::Id TileProgram::input(int index, DType dtype, Rows rows, bool has_columns) {
  const bool by_column = has_columns && columns_ > 1;
  const bool is_whole = rows.count == rows_;
  items_.push_back({dtype_size(dtype), is_whole && rows_ > 1, by_column, Place::kInput, index});
  const auto id = static_cast<Id>(items_.size() - 1);
  if (is_whole || rows.count == 1) return id;
  return add({.action = Action::kGather, .operands = {id}, .rows = rows}, dtype_size(dtype), true,
             by_column);
}

TileProgram::Id TileProgram::spread(Id value) {
  const Item item = items_[value];
  if (item.spread >= 0) return item.spread;
  Id result = value;
  if (!item.by_column && columns_ > 1) {
    result = add({.action = Action::kRepeatEach, .operands = {result}}, item.element_bytes,
                 item.by_row, true);
  }
  if (!item.by_row && rows_ > 1) {
    result = add({.action = Action::kRepeatRow, .operands = {result}}, item.element_bytes, true,
                 columns_ > 1);
  }
  return items_[value].spread = result;
}

TileProgram::Id TileProgram::map(Elementwise function, std::span<const Id> operands) {
  const bool by_row = std::ranges::any_of(operands, [&](Id id) { return items_[id].by_row; });
  const bool by_column = std::ranges::any_of(operands, [&](Id id) { return items_[id].by_column; });
  Instruction instruction = {.action = Action::kMap, .row = find_row(function, DType::kFloat32)};
  for (const Id id : operands) {
    const Item item = items_[id];
    const bool is_one_element = !item.by_column && (!item.by_row || tile_rows_ == 1);
    const bool fits = item.by_column == by_column && (item.by_row == by_row || tile_rows_ == 1);
    instruction.steps[instruction.operands.size()] = is_one_element ? 0 : 1;
    instruction.operands.push_back(is_one_element || fits ? id : spread(id));
  }
  if (by_row) {
    cycles_ += cycles_per_element(function, DType::kFloat32) *
               static_cast<double>(by_column ? columns_ : 1);
  }
  return add(instruction, dtype_size(result_dtype(function, DType::kFloat32)), by_row, by_column);
}

TileProgram::Id TileProgram::sum_each_row(Id value) {
  return add({.action = Action::kSumEachRow, .operands = {spread(value)}}, sizeof(float), rows_ > 1,
             false);
}

TileProgram::Id TileProgram::sum_each_column(Id value) {
  const Id partial = add({.action = Action::kSumEachColumn, .operands = {spread(value)}},
                         sizeof(float), false, columns_ > 1);
  items_.push_back(items_[partial]);
  column_sums_.push_back({partial, partial + 1});
  return partial + 1;
}

bool TileProgram::set_output(Id value, int index) {
  Item& item = items_[value];
  const bool is_repeated_row = item.place == Place::kShared && item.by_row;
  if (item.place == Place::kInput || item.place == Place::kOutput || is_repeated_row) return false;
  item.place = Place::kOutput;
  item.at = index;
  return true;
}

// A buffer is taken again as soon as it is free, and an elementwise function works in place.
void TileProgram::place_locals() {
  const int64_t buffer_bytes = padded(tile_rows_ * columns_ * int64_t{sizeof(float)});
  std::vector<int64_t> free;
  for (int position = 0; position < std::ssize(body_); ++position) {
    const Instruction& instruction = body_[position];
    Item& result = items_[instruction.result];
    std::vector<int64_t> free_later;
    for (const Id id : instruction.operands) {
      Item& item = items_[id];
      if (item.place != Place::kLocal || item.last_use != position) continue;
      item.last_use = -1;
      const bool is_alike =
          instruction.action == Action::kMap && row_bytes(item) == row_bytes(result);
      (is_alike ? free : free_later).push_back(item.at);
    }
    if (result.place == Place::kLocal) {
      if (free.empty()) free.push_back(std::exchange(local_bytes_, local_bytes_ + buffer_bytes));
      result.at = free.back();
      free.pop_back();
    }
    free.insert(free.end(), free_later.begin(), free_later.end());
  }
}

void TileProgram::finish() {
  const int64_t tiles = ceil_div(rows_, tile_rows_);
  const double tile_cycles = std::max(cycles_ * static_cast<double>(tile_rows_), 1.0);
  const auto least = static_cast<int64_t>(kMinParallelCycles / 2.0 / tile_cycles) + 1;
  block_rows_ = tile_rows_ * std::min(std::max(ceil_div(tiles, kBlocks), least), kMostTilesInBlock);

  place_locals();
  for (Id id = 0; id < std::ssize(items_); ++id) {
    Item& item = items_[id];
    if (item.place == Place::kShared) {
      const bool is_partial = item.made_at >= 0;
      const int64_t rows = is_partial ? ceil_div(rows_, block_rows_) : item.by_row ? tile_rows_ : 1;
      item.at = std::exchange(shared_bytes_, shared_bytes_ + padded(rows * row_bytes(item)));
    } else if (item.place != Place::kLocal && item.by_row) {
      streams_.push_back(id);
    }
  }
}

bool TileProgram::may_overwrite(Id input, Id output) const {
  const Item& from = items_[input];
  const Item& to = items_[output];
  if (from.place != Place::kInput || !from.by_row || !to.by_row) return false;
  if (from.by_column != to.by_column || from.element_bytes != to.element_bytes) return false;
  return from.last_use < to.made_at ||
         (from.last_use == to.made_at && body_[to.made_at].action == Action::kMap);
}

}  // namespace brook::compute
