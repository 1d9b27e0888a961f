#include "core/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

namespace brook {
namespace {

constexpr size_t kHugePage = 2 << 20;
constexpr size_t kSharedMapping = 64 << 20;
constexpr size_t kLargestSharing = 4 << 20;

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
  }
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

void PageSource::give_back(void* pages, size_t bytes) { munmap(pages, whole_pages(bytes)); }

}  // namespace brook
