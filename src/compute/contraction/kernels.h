#pragma once

// What the planner knows of the vector code: kernels that multiply one register tile at a time, and
// find all their operands through tables of offsets. Offsets count elements.

#include <cstdint>

#include "compute/contraction/axes.h"
#include "core/dtypes.h"

namespace brook::compute::contraction {

// A row of `a` or a column of `b`, and where its results go in `c`.
struct Place {
  int64_t in;
  int64_t out;
};

// One term of the sum, or one vector of terms.
struct Term {
  int64_t a;
  int64_t b;
};

// The starts of one dot product, and where it goes.
struct Dot {
  int64_t a;
  int64_t b;
  int64_t c;
};
inline constexpr int kDotsInTile = 4;

// One vector of outputs. It is loaded whole, and stored in at most two runs: lane i of run r goes
// to `c[r] + i`. The first run is the lanes [begin, split), and the second [split, end).
struct Strip {
  int64_t a;
  int64_t b;
  int64_t c[2];
  int64_t bias[2];
  uint8_t begin;
  uint8_t split;
  uint8_t end;
  // Whether all the lanes lie in the first run, with or without those before `begin`.
  enum Form : uint8_t { kWhole = 1, kOverlapping = 2, kBroken = 4 } form;
};

// Where finished tiles go: c = clamp(alpha * sum + beta * c + residual + bias).
struct Output {
  void* c = nullptr;
  const void* residual = nullptr;
  const void* bias = nullptr;
  double alpha = 1;
  double beta = 0;
  double low = 0;
  double high = 0;
  bool clamps = false;
  bool streams = false;     // Whole, aligned vectors may bypass the caches.
  bool prefetches = false;  // `c` is not expected in the caches.

  bool is_plain() const { return alpha == 1 && beta == 0 && !residual && !bias && !clamps; }
};

inline constexpr int kMaxLookaheadBytes = 448 << 10;

// The cache lines of the next box. The kernels ask for a few at a time, so that they arrive from
// memory while this box is multiplied.
struct Lookahead {
  struct Lines {
    const char* base;
    const int32_t* next;  // Offsets in bytes, a multiple of kLinesInStep of them.
    const int32_t* end;
  };
  Lines tensors[3];
  int count = 0;  // Of the tensors that have lines left. The last goes first.
  int burst = 0;  // Lines in each request.

  void request() {
    if (count == 0) return;
    Lines& lines = tensors[count - 1];
    const int32_t* next = lines.next;
    const int32_t* end = lines.end - next > burst ? next + burst : lines.end;
    for (; next < end; next += kLinesInStep) {
      __builtin_prefetch(lines.base + next[0], 0, 2);
      __builtin_prefetch(lines.base + next[1], 0, 2);
    }
    lines.next = next;
    if (next == lines.end) --count;
  }
  static constexpr int kLinesInStep = 2;
};

// What all the tiles of a box share.
struct TileJob {
  const void* a;
  const void* b;
  Output output;
  Lookahead* lookahead;
  const Place* rows;
  const Place* columns;
  const Strip* strips;
  const Dot* dots;
  const Term* terms;
  int term_count;
  int terms_in_stretch;  // Between two requests of the lookahead.
  int short_term_count;  // These follow the others, and hold `short_lanes` terms each.
  int short_lanes;       // Also the lanes that a narrow kernel may load.
};

struct Pass;
using TileKernel = void (*)(const TileJob&, const Pass&);

// `count` tiles of one shape, by their first entries in the job's tables.
struct Pass {
  struct Position {
    int row = 0;
    int column = 0;
    int strip = 0;
  };
  TileKernel kernel;
  Position first;
  Position step;
  int count;
  Offsets batch;  // From each tile to the next. Only for broadcast kernels.
};

inline constexpr int kMaxRows = 8;
inline constexpr int kMaxStrips = 4;
inline constexpr int kMaxPairs = 4;

// The lanes run along the columns: each element of `a` is broadcast and meets vectors of `b`.
struct BroadcastKernels {
  int lanes;
  int max_rows[kMaxStrips];               // By strips - 1: as many as the registers hold.
  TileKernel tile[kMaxStrips][kMaxRows];  // By strips - 1 and rows - 1.
  TileKernel narrow[kMaxRows];            // One strip that is shorter than a vector.
  // For one term: `count` rows, each of `step.strip` strips that are not broken. Writes them in
  // order, and heeds nothing of the output but `c` and `streams`.
  TileKernel outer;
};

// Vectors of `a` meet vectors of `b`. Tiles go by columns - 1 and rows - 1.
struct PairedKernels {
  int max_side;
  TileKernel batch[kMaxPairs][kMaxPairs];  // The lanes run along a batch.
  TileKernel narrow_batch;                 // One row and column, shorter than a vector.
  TileKernel wide_batch[kMaxStrips];       // One row and column, by strips - 1.
  // The lanes run along the sum. Of the output, these heed only `c` and whether `beta` is 0 or 1.
  TileKernel sum[kMaxPairs][kMaxPairs];
  TileKernel listed_dots;  // Through the job's dots, from the first.
  TileKernel dot;          // One row and column, with the terms dealt to several sums.
};

// For float32 or float64, on the best instruction set that is enabled. Broadcast kernels also take
// uint32.
const BroadcastKernels& broadcast_kernels(DType dtype);
const PairedKernels& paired_kernels(DType dtype);

// Makes this thread's streamed stores visible to others.
void finish_streaming();

}  // namespace brook::compute::contraction
