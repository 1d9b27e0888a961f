#pragma once

// The buffers of one thread during one run.

#include <cstddef>
#include <cstdint>

#include "core/allocator.h"

namespace brook::compute::contraction {

// Each a multiple of kAlignment.
struct BufferSizes {
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
  int64_t staging = 0;

  int64_t total() const { return a + b + c + staging; }
};

// The buffer for an operand, and which box it holds.
struct PackedBox {
  std::byte* data = nullptr;
  const void* source = nullptr;
  int shape = 0;
};

struct alignas(kAlignment) Workspace {
  // Points the buffers into memory that the calling thread keeps from run to run, unless that has
  // been done. Memory that another core wrote last would be slow to get.
  Workspace& opened(const BufferSizes& sizes);

  PackedBox a;
  PackedBox b;
  std::byte* c = nullptr;
  std::byte* staging = nullptr;
};

}  // namespace brook::compute::contraction
