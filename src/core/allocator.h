#pragma once

// Memory for tensors and scratch space. Freed blocks are kept for reuse, so that a warm run gets no
// memory from the system and takes no page faults.

#include <cstddef>

namespace brook {

inline constexpr size_t kAlignment = 64;

// A block aligned to kAlignment, which may be larger than was asked for.
struct Block {
  void* data = nullptr;
  size_t bytes = 0;
};

// Throws kResourceExhausted.
Block allocate_block(size_t bytes);
// Any thread may free a block.
void free_block(Block block) noexcept;
// Returns the large blocks that are kept for reuse to the system.
void release_cached_blocks() noexcept;

// Uninitialized, aligned working memory.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(size_t bytes) : block_(allocate_block(bytes)) {}
  Scratch(Scratch&& other) noexcept : block_(other.block_) { other.block_ = {}; }
  Scratch& operator=(Scratch&& other) noexcept {
    const Block mine = block_;
    block_ = other.block_;
    other.block_ = mine;
    return *this;
  }
  ~Scratch() { free_block(block_); }

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(block_.data);
  }
  size_t bytes() const { return block_.bytes; }

 private:
  Block block_;
};

}  // namespace brook
