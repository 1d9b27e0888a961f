#pragma once

// Loop nests over two strided tensors: what copying and reducing have in common.

#include <cstdint>
#include <cstdlib>
#include <span>

#include "compute/copy.h"

namespace brook::compute {

// A nest is a list of loops, outermost first.
using Loop = CopyAxis;
// No loop runs just once, so a nest too deep for the stack has billions of points.
inline constexpr int kUsualMaxLoops = 32;
using Loops = SmallVector<Loop, kUsualMaxLoops>;
inline constexpr Loop kOnce = {1, 0, 0};

inline constexpr int64_t kLineBytes = 64;  // Of the cache.
// An element that has a line to itself takes about as long to read as this many adjacent ones.
inline constexpr int64_t kScatteredCost = 8;

inline int64_t point_count(std::span<const Loop> loops) {
  int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.extent;
  return count;
}

// Inserts `loop` so that `loops` stay ordered by the magnitude of `stride`, largest first.
inline void insert_sorted(Loops& loops, const Loop& loop, int64_t Loop::* stride) {
  int at = loops.size();
  while (at > 0 && std::abs(loops[at - 1].*stride) < std::abs(loop.*stride)) --at;
  loops.insert(at, loop);
}

// Joins neighbours that step through both tensors as one loop would.
inline void merge_neighbours(Loops& loops) {
  Loop* const all = loops.data();
  int kept = 0;
  for (int i = 0; i < loops.size(); ++i) {
    const Loop loop = all[i];
    if (kept > 0 && all[kept - 1].from == loop.from * loop.extent &&
        all[kept - 1].to == loop.to * loop.extent) {
      all[kept - 1] = {all[kept - 1].extent * loop.extent, loop.from, loop.to};
    } else {
      all[kept++] = loop;
    }
  }
  loops.resize(kept);
}

// Calls `body(from, to)` at each point of the nest.
template <class Body>
void for_each_point(std::span<const Loop> loops, int64_t from, int64_t to, const Body& body) {
  if (loops.empty()) return body(from, to);
  const Loop loop = loops.front();
  for (int64_t i = 0; i < loop.extent; ++i, from += loop.from, to += loop.to) {
    for_each_point(loops.subspan(1), from, to, body);
  }
}

// A position in a nest, which must outlive it. It wraps around after the last point.
class Odometer {
 public:
  Odometer(std::span<const Loop> loops, int64_t position)
      : loops_(loops), indices_(static_cast<int>(loops.size()), 0) {
    for (int i = indices_.size() - 1; position > 0; --i) {
      indices_[i] = position % loops[i].extent;
      position /= loops[i].extent;
      from_ += indices_[i] * loops[i].from;
      to_ += indices_[i] * loops[i].to;
    }
  }

  int64_t from() const { return from_; }
  int64_t to() const { return to_; }
  int64_t index(int loop) const { return indices_[loop]; }

  void advance() {
    for (int i = indices_.size() - 1; i >= 0; --i) {
      const Loop& loop = loops_[i];
      from_ += loop.from;
      to_ += loop.to;
      if (++indices_[i] < loop.extent) return;
      from_ -= loop.from * loop.extent;
      to_ -= loop.to * loop.extent;
      indices_[i] = 0;
    }
  }

 private:
  std::span<const Loop> loops_;
  SmallVector<int64_t, kUsualMaxLoops> indices_;
  int64_t from_ = 0;
  int64_t to_ = 0;
};

// A nest of at least one loop, cut into blocks of at most `limit` points. A block is a range of one
// loop and all of the loops inside it.
class Blocks {
 public:
  struct Block {
    int64_t from;
    int64_t to;
    int64_t extent;  // Of its outermost loop.
  };

  Blocks(std::span<const Loop> loops, int64_t limit) {
    size_t cut = loops.size() - 1;
    int64_t inside = 1;
    while (cut > 0 && inside * loops[cut].extent * 2 <= limit) inside *= loops[cut--].extent;
    const Loop& loop = loops[cut];
    const int64_t pieces = ceil_div(loop.extent, limit / inside);
    const int64_t length = ceil_div(loop.extent, pieces);
    cut_extent_ = loop.extent;
    outer_.append(loops.first(cut));
    outer_.push_back({ceil_div(loop.extent, length), loop.from * length, loop.to * length});
    inner_.append(loops.subspan(cut));
    inner_[0].extent = length;
  }

  int64_t count() const { return point_count(outer_); }
  // The loops of a full block. Any other block differs only in the first one's extent.
  const Loops& loops() const { return inner_; }

  Block operator[](int64_t index) const { return block_at(Odometer(outer_, index)); }
  template <class Body>
  void for_each(int64_t begin, int64_t end, const Body& body) const {
    for (Odometer at(outer_, begin); begin < end; ++begin, at.advance()) body(block_at(at));
  }

 private:
  Block block_at(const Odometer& at) const {
    const int64_t length = inner_[0].extent;
    const int64_t left = cut_extent_ - at.index(outer_.size() - 1) * length;
    return {at.from(), at.to(), left < length ? left : length};
  }

  Loops outer_;
  Loops inner_;
  int64_t cut_extent_;
};

}  // namespace brook::compute
