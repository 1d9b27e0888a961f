#include "core/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/parallel.h"

namespace brook {
namespace {

constexpr size_t kHugePage = 2 << 20;
constexpr size_t kSharedMapping = 64 << 20;
constexpr size_t kLargestSharing = 4 << 20;
constexpr size_t kPagesForEachAhead = 2;

size_t whole_pages(size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

std::byte* map_aligned_to_huge_page(size_t bytes) {
  void* mapped =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  std::byte* start = static_cast<std::byte*>(mapped) + skipped;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(start + bytes, kHugePage - skipped);
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

}  // namespace

void* PageSource::take(size_t bytes) {
  bytes = whole_pages(bytes);
  if (bytes > kLargestSharing) return map_aligned_to_huge_page(bytes);
  if (bytes > left_) {
    if (left_ > 0) munmap(next_, std::exchange(left_, 0));
    next_ = map_aligned_to_huge_page(kSharedMapping);
    if (next_ == nullptr) return map_aligned_to_huge_page(bytes);  // Address space is short.
    left_ = kSharedMapping;
    filled_ = 0;
  }
  if (bytes > filled_) fill_ahead(bytes);
  filled_ -= bytes;
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

// A small block's first use would stall on one huge page, while the other cores wait.
void PageSource::fill_ahead(size_t bytes) {
  const size_t needed = (bytes - filled_ + kHugePage - 1) / kHugePage;
  // A process that has used little memory is not given much more.
  const size_t at_once = std::min<size_t>(max_threads(), 1 + huge_pages_ / kPagesForEachAhead);
  const size_t pages =
      std::min((needed + at_once - 1) / at_once * at_once, (left_ - filled_) / kHugePage);
  std::byte* first = next_ + filled_;
  if (at_once > 1) {
    parallel_tasks(static_cast<int64_t>(pages), [&](int64_t page, int /*thread*/) {
      *static_cast<volatile std::byte*>(first + page * kHugePage) = {};
    });
  }
  filled_ += pages * kHugePage;
  huge_pages_ += pages;
}

void PageSource::give_back(void* pages, size_t bytes) { munmap(pages, whole_pages(bytes)); }

}  // namespace brook
