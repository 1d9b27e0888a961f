// The one broadcaster: cuts an elementwise function of whole tensors into rows.

#include <algorithm>
#include <array>
#include <cstring>

#include "compute/elementwise.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

using Operands = std::span<const Value* const>;
using Offsets = std::array<int64_t, kMaxArity>;  // In elements, for each operand.

struct Axis {
  int64_t extent;
  Offsets strides;
};
// Innermost first.
using Axes = SmallVector<Axis, 6>;

// Drops the axes of size 1, and merges neighbours along which the same operands repeat.
Axes merged_axes(Operands operands, const Shape& shape) {
  Axes axes;
  Offsets dense;
  dense.fill(1);
  for (int back = 1; back <= shape.rank(); ++back) {
    Axis axis{shape[shape.rank() - back], {}};
    if (axis.extent == 1) continue;
    bool merges = !axes.empty();
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool repeats = operands[i]->rank() < back || operands[i]->dim(-back) == 1;
      if (!repeats) {
        axis.strides[i] = dense[i];
        dense[i] *= axis.extent;
      }
      merges = merges && repeats == (axes.back().strides[i] == 0);
    }
    if (merges) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

// Covers the flat positions [begin, end) of `axes` with runs along the innermost one, each of at
// most `longest` positions. Calls `body(offsets, position, length)` for each.
template <class Body>
void for_each_run(std::span<const Axis> axes, int64_t begin, int64_t end, int64_t longest,
                  const Body& body) {
  Dims index(static_cast<int>(axes.size()), 0);
  Offsets offsets = {};
  const auto move = [&](size_t axis, int64_t distance) {
    index[axis] += distance;
    for (int i = 0; i < kMaxArity; ++i) offsets[i] += distance * axes[axis].strides[i];
  };
  for (int64_t axis = 0, rest = begin; rest > 0; rest /= axes[axis++].extent) {
    move(axis, rest % axes[axis].extent);
  }
  while (begin < end) {
    const int64_t length = std::min({longest, end - begin, axes[0].extent - index[0]});
    body(offsets, begin, length);
    begin += length;
    move(0, length);
    for (size_t axis = 0; axis + 1 < axes.size() && index[axis] == axes[axis].extent; ++axis) {
      move(axis, -index[axis]);
      move(axis + 1, 1);
    }
  }
}

template <size_t kBytes>
void repeat_each(std::byte* to, const std::byte* from, int64_t count, int64_t times) {
  for (int64_t i = 0; i < count; ++i, from += kBytes) {
    std::byte element[kBytes];
    std::memcpy(element, from, kBytes);
    for (int64_t j = 0; j < times; ++j, to += kBytes) std::memcpy(to, element, kBytes);
  }
}

// An operand's part of several short rows, written out so that they can be run as one.
class Tile {
 public:
  static constexpr int64_t kBytes = 4096;

  // `rows` copies of one row. A bias is the same for every tile, and is written once.
  const std::byte* of_row(const std::byte* from, int64_t row_bytes, int64_t rows) {
    if (from != source_) filled_ = 0;
    source_ = from;
    for (; filled_ < rows; ++filled_) std::memcpy(bytes_ + filled_ * row_bytes, from, row_bytes);
    return bytes_;
  }

  // Each of `rows` elements, `columns` times.
  const std::byte* of_column(const std::byte* from, int element_bytes, int64_t rows,
                             int64_t columns) {
    const auto repeat = element_bytes == 4   ? repeat_each<4>
                        : element_bytes == 8 ? repeat_each<8>
                        : element_bytes == 2 ? repeat_each<2>
                        : element_bytes == 1 ? repeat_each<1>
                                             : repeat_each<16>;
    repeat(bytes_, from, rows, columns);
    return bytes_;
  }

 private:
  alignas(64) std::byte bytes_[kBytes];
  const std::byte* source_ = nullptr;
  int64_t filled_ = 0;
};

class Broadcast {
 public:
  Broadcast(const RowKernel& kernel, Operands operands, Value& out)
      : kernel_(kernel),
        arity_(static_cast<int>(operands.size())),
        out_(out.mutable_data()),
        out_bytes_(dtype_size(out.dtype())),
        size_(out.size()),
        can_tile_(is_trivial(operands.back()->dtype())) {
    for (int i = 0; i < arity_; ++i) {
      data_[i] = operands[i]->data();
      bytes_[i] = dtype_size(operands[i]->dtype());
    }
  }

  void run(const Axes& axes, double cycles) const {
    if (const int64_t rows = rows_per_tile(axes); rows > 1) {
      const int64_t columns = axes[0].extent;
      parallel_for(size_ / columns, cycles * static_cast<double>(columns),
                   [&](int64_t begin, int64_t end) { run_tiles(axes, rows, begin, end); });
    } else {
      parallel_for(size_, cycles, [&](int64_t begin, int64_t end) { run_rows(axes, begin, end); });
    }
  }

 private:
  // A call of a row function costs about as much as writing out this many elements one by one.
  static constexpr int64_t kLongestRepeat = 16;

  // 1 if the rows are best run one by one.
  int64_t rows_per_tile(const Axes& axes) const {
    if (!can_tile_ || axes.size() < 2 || axes[1].extent < 4) return 1;
    const int64_t columns = axes[0].extent;
    for (int i = 0; i < arity_; ++i) {
      const bool is_column = axes[0].strides[i] == 0 && axes[1].strides[i] != 0;
      if (is_column && columns > kLongestRepeat) return 1;
      // In a small tensor, writing out a long row costs more than it saves.
      const bool is_row = axes[0].strides[i] != 0 && axes[1].strides[i] == 0;
      if (is_row && columns > kLongestRepeat && size_ < 4 * Tile::kBytes) return 1;
    }
    return Tile::kBytes / bytes_[arity_ - 1] / columns;
  }

  void run_rows(const Axes& axes, int64_t begin, int64_t end) const {
    for_each_run(axes, begin, end, end, [&](const Offsets& offsets, int64_t at, int64_t length) {
      RowOperand row[kMaxArity];
      for (int i = 0; i < arity_; ++i) {
        row[i] = {data_[i] + offsets[i] * bytes_[i], axes[0].strides[i]};
      }
      kernel_(row, out_ + at * out_bytes_, length);
    });
  }

  // `begin` and `end` count rows.
  void run_tiles(const Axes& axes, int64_t most_rows, int64_t begin, int64_t end) const {
    const int64_t columns = axes[0].extent;
    Tile tiles[kMaxArity];
    const auto run_tile = [&](const Offsets& offsets, int64_t first_row, int64_t rows) {
      RowOperand row[kMaxArity];
      for (int i = 0; i < arity_; ++i) {
        const std::byte* from = data_[i] + offsets[i] * bytes_[i];
        const bool moves_along = axes[0].strides[i] != 0;
        const bool moves_down = axes[1].strides[i] != 0;
        if (moves_along && !moves_down) from = tiles[i].of_row(from, columns * bytes_[i], rows);
        if (moves_down && !moves_along) from = tiles[i].of_column(from, bytes_[i], rows, columns);
        row[i] = {from, moves_along || moves_down ? 1 : 0};
      }
      kernel_(row, out_ + first_row * columns * out_bytes_, rows * columns);
    };
    for_each_run(std::span(axes).subspan(1), begin, end, most_rows, run_tile);
  }

  const RowKernel& kernel_;
  int arity_;
  const std::byte* data_[kMaxArity];
  int bytes_[kMaxArity];
  std::byte* out_;
  int out_bytes_;
  int64_t size_;
  bool can_tile_;
};

// Below this many elements, not even the slowest function is worth a second thread.
constexpr int64_t kFewElements = 64;

}  // namespace

void map_into(Elementwise function, Operands operands, Value& out) {
  const DType dtype = operands.back()->dtype();
  const RowKernel kernel(function, dtype);
  const int64_t size = out.size();
  if (size == 0) return;

  RowOperand row[kMaxArity];
  bool is_one_row = true;
  for (size_t i = 0; i < operands.size(); ++i) {
    const int64_t count = operands[i]->size();
    row[i] = {operands[i]->data(), count == size ? 1 : 0};
    is_one_row = is_one_row && (count == size || count == 1);
  }
  if (is_one_row && size <= kFewElements) return kernel(row, out.mutable_data(), size);
  const double cycles = cycles_per_element(function, dtype);
  if (is_one_row && cycles * static_cast<double>(size) < kMinParallelCycles) {
    return kernel(row, out.mutable_data(), size);
  }
  Broadcast(kernel, operands, out).run(merged_axes(operands, out.shape()), cycles);
}

Value map(Elementwise function, std::initializer_list<Value> operands) {
  SmallVector<const Value*, kMaxArity> pointers;
  Shape shape;
  for (const Value& operand : operands) {
    pointers.push_back(&operand);
    shape = broadcast_shapes(shape, operand.shape());
  }
  Value out(result_dtype(function, pointers.back()->dtype()), shape);
  map_into(function, pointers, out);
  return out;
}

}  // namespace brook::compute
