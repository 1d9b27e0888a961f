#pragma once

// The tables that take one box from the operands, through the kernels, to the result.

#include <type_traits>
#include <vector>

#include "compute/contraction/box_copy.h"
#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {

// Null stays null.
template <class T>
T* advanced(T* pointer, int64_t bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return pointer ? static_cast<Byte*>(pointer) + bytes : nullptr;
}

// Offsets are from the box's first element, so one program serves every box of its extents.
class BoxProgram {
 public:
  // `box` is the scheme's axes with smaller extents. Tiles are shaped for `full_rows`, those of the
  // largest box, so that boxes which differ only in their rows can share a packed `b`.
  BoxProgram(const Scheme& scheme, const Axes& box, int64_t full_rows);

  // A buffer and the copy between it and its tensor. Empty if the tensor is used in place.
  struct Buffer {
    BoxCopy copy;
    int64_t size = 0;  // In elements.
  };
  const Buffer& c() const { return c_; }

  // What `pack` fills for the operand `side`, and what it needs besides for either.
  int64_t packed_bytes(Side side) const;
  int64_t staging_bytes() const;
  // Brings an operand's box into the form that the kernels read.
  void pack(Side side, const void* from, void* to, void* staging) const;

  // The axes of the result, with their strides in its buffer in `a`.
  const Axes& results() const { return results_; }
  // Whether each tile writes whole cache lines, if the first element starts one.
  bool is_aligned() const { return is_aligned_; }

  // `a`, `b` and the output point into the buffers, for the tensors that have one.
  void multiply(const void* a, const void* b, const Output& output, Lookahead& lookahead) const;

 private:
  void list_strips(const Scheme& scheme, const Groups& groups, const Line& line);
  void list_panels(const Scheme& scheme, Groups& groups, const TileShape& tile);
  void list_vectors_of_terms(const Scheme& scheme, const Groups& groups, const Line& line);
  void list_dots(const Scheme& scheme, Groups& groups);
  int64_t bytes_of(const Buffer& buffer) const;

  Buffer a_;
  Buffer b_;
  Buffer panels_;
  Buffer c_;
  Axes results_;
  Axes batches_;
  std::vector<Place> rows_;
  std::vector<Place> columns_;
  std::vector<Strip> strips_;
  std::vector<Dot> dots_;
  std::vector<Term> terms_;
  std::vector<Pass> passes_;
  Pass outer_ = {};  // If it has a kernel, it does the work of `passes_` for a plain output.
  int64_t tiles_ = 0;
  int short_term_count_ = 0;
  int short_lanes_ = 0;
  DType dtype_;
  DType real_;
  bool widens_;
  int real_bytes_;
  bool is_aligned_ = false;
};

}  // namespace brook::compute::contraction
