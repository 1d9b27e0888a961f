#pragma once

#include <cstddef>

namespace brook {

// Fresh memory from the system, in huge pages where it has them. Those cut the faults of a first
// touch, which are most of a model's start, and the TLB misses of strided access, 512-fold.
// Not thread-safe.
class PageSource {
 public:
  // Null if the system refuses.
  void* take(size_t bytes);
  // `bytes` is what was asked for.
  static void give_back(void* pages, size_t bytes);

 private:
  // Has the system clear enough huge pages for the next `bytes`, one on each thread.
  void fill_ahead(size_t bytes);

  // What is left of the mapping that smaller blocks are cut from, so that they share huge pages.
  std::byte* next_ = nullptr;
  size_t left_ = 0;
  size_t filled_ = 0;      // Of what is left: up to the end of the last huge page that was begun.
  size_t huge_pages_ = 0;  // Begun so far.
};

}  // namespace brook
