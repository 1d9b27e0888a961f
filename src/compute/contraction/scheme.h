#pragma once

// How a contraction maps onto the kernels: which axes the lanes of a vector run along, and which
// tensors pass through a buffer to make that possible.

#include <string>

#include "compute/contraction/axes.h"
#include "compute/contraction/kernels.h"

namespace brook::compute::contraction {

// The most working memory of one run, with room for what the allocator adds.
inline constexpr int64_t kMaxScratchBytes = 26 << 20;

// With up to so many tiles in a batch, a broadcast kernel goes through the batches itself.
inline constexpr int kTilesToFold = 4;

// The most shares into which a sum is split.
inline constexpr int64_t kMaxShares = 32;

enum class LanesAlong { kColumns, kBatch, kSum };

// Axes by their part in a tile. Those of the lanes are left out of the other groups.
struct Groups {
  Axes lanes;
  Axes rows;
  Axes columns;
  Axes batches;
  Axes sums;
};

// The volumes of the groups, lanes included.
struct Sizes {
  double rows = 1;
  double columns = 1;
  double batches = 1;
  double sums = 1;

  explicit Sizes(const Axes& axes) {
    for (const Axis& x : axes) {
      (x.c == 0 ? sums : x.b == 0 ? rows : x.a == 0 ? columns : batches) *= x.extent;
    }
  }
};

// The leading axes of the lanes, of more than one index, that vectors can be loaded along and
// stored from.
struct Line {
  int axes = 0;
  int64_t length = 1;
  int run_axes = 0;  // Of those, the leading ones that are contiguous in the output.
  int64_t run = 1;
};

struct TileShape {
  int rows;
  int width;  // In strips, or in columns.
};

// A complex product is run as a real one with two more axes, for the parts of `a` and of `b`. Their
// four real sums meet as the result is stored. These are the strides in `c` that mark the two axes,
// and the factor on all its other strides.
inline constexpr int64_t kPartOfB = 1;
inline constexpr int64_t kPartOfA = 2;
inline constexpr int64_t kPartsOfProduct = 4;

struct Scheme {
  DType dtype;       // Of the tensors.
  DType real;        // Of the kernels.
  int stored_bytes;  // Of one real number in the tensors.
  const BroadcastKernels* broadcast;
  const PairedKernels* paired;  // Null for integers.
  bool has_bias = false;

  // Everything below speaks of the operands after this swap.
  bool swapped = false;
  bool constant_a = false;
  bool constant_b = false;
  LanesAlong along = LanesAlong::kColumns;
  Axes axes;  // Those of the lanes come first. Each group is in its order, fastest first.
  int lane_axes = 0;
  bool pack_a = false;
  bool pack_b = false;
  bool buffer_c = false;
  // `b` is copied, after any packing, into the order in which the tiles read it.
  bool panels = false;
  // Each of many batches has one row or one column and a short sum, too little for a call. All the
  // dots of a box
  // are listed instead, in the order of memory.
  bool lists_dots = false;
  bool is_large = false;    // Each side is long enough for arithmetic to outweigh memory traffic.
  bool splits_sum = false;  // There are too few outputs to divide among threads.

  int lanes() const { return broadcast->lanes; }
  int real_bytes() const { return real == DType::kFloat64 ? 8 : 4; }
  // Whether the operands must be packed, to be converted to `real`.
  bool widens() const { return stored_bytes < real_bytes(); }

  // These take `axes`, or a box of them.
  std::span<const Axis> lanes_of(const Axes& box) const {
    return std::span<const Axis>(box).first(lane_axes);
  }
  Groups group(const Axes& box) const;
  // Gives each tensor that passes through a buffer the strides of that buffer.
  Axes through_buffers(const Axes& box) const;
  Line line(const Axes& box) const;
  // Whether a box with the lanes along its columns is an outer product with long runs of results.
  bool is_outer(const Sizes& n, const Line& line) const {
    return n.sums == 1 && line.run == line.length && line.run >= int64_t{8} * lanes();
  }
  // The largest tile to use for so many rows and strips, when the lanes run along the columns.
  TileShape broadcast_tile(int64_t rows, int64_t strips) const;
};

// How many of the first terms of a sum are adjacent in `a`, or nearly.
double adjacent_terms(const Axes& box);

// The axes of a BoxCopy for the tensor `side`, from its strides in `from` to those in `to`.
Axes copy_axes(const Axes& from, const Axes& to, Side side);

// One line for people, which starts with the name of the kind of kernel and a colon.
std::string describe(const Scheme& scheme, const Axes& box);

}  // namespace brook::compute::contraction
