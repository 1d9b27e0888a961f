#include "core/allocator.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "core/errors.h"
#include "core/exception_state.h"
#include "core/memory_limit.h"
#include "core/pages.h"

#if defined(__SANITIZE_ADDRESS__)
#define BROOK_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define BROOK_SANITIZED 1
#endif
#endif

#ifdef BROOK_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define BROOK_SANITIZED 0
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

namespace brook {
namespace {

constexpr bool kSanitized = BROOK_SANITIZED != 0;

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kLargestSmall = 16 << 10;      // Up to here each thread keeps its own free blocks,
constexpr size_t kThreadCacheBytes = 1 * kMiB;  // and this much in all.
constexpr size_t kSmallestMapped = 128 << 10;   // From here a block has pages of its own.
constexpr size_t kMostCached = 2048 * kMiB;
constexpr size_t kLargestBlock = size_t{1} << 50;

// Sizes step by 64 bytes up to 512, then by an eighth of a power of two.
constexpr int kClassesPerDoubling = 8;
constexpr int size_class(size_t bytes) {
  const size_t lines = (bytes - 1) / kAlignment;
  const int shift = std::max(static_cast<int>(std::bit_width(lines)) - 4, 0);
  return shift * kClassesPerDoubling + static_cast<int>(lines >> shift);
}
constexpr size_t class_bytes(int index) {
  const int shift = std::max(index / kClassesPerDoubling - 1, 0);
  return (static_cast<size_t>(index - shift * kClassesPerDoubling + 1) << shift) * kAlignment;
}
// A large tensor often fills a class exactly, and its header must not push it into the next.
constexpr size_t kHeadroom = 4 * kAlignment;
constexpr int large_class(size_t bytes) { return size_class(bytes - kHeadroom); }
constexpr size_t large_bytes(int index) { return class_bytes(index) + kHeadroom; }

constexpr int kSmallClasses = size_class(kLargestSmall) + 1;
constexpr int kClasses = size_class(kLargestBlock) + 1;
static_assert(class_bytes(size_class(1)) == 64 && class_bytes(size_class(1025)) == 1152);
static_assert(class_bytes(size_class(kLargestSmall)) == kLargestSmall);

// Free blocks of one size, linked through their first bytes. The last freed, and warmest, is first.
struct FreeList {
  void push(void* block) {
    *static_cast<void**>(block) = first;
    first = block;
  }
  void* pop() {
    void* block = first;
    first = *static_cast<void**>(block);
    return block;
  }
  void* first = nullptr;
};

// Trivially destructible, so that it can still be read while its thread ends.
struct ThreadCache {
  std::array<FreeList, kSmallClasses> lists;
  size_t room = 0;  // Bytes that may still be kept: none before the first miss, or once closed.
  bool was_opened = false;
};
constinit thread_local ThreadCache thread_cache;

void open_thread_cache() {
  struct Closer {
    ~Closer() {
      for (FreeList& list : thread_cache.lists) {
        while (list.first != nullptr) std::free(list.pop());
      }
      thread_cache.room = 0;
    }
  };
  thread_local const Closer closer;
  reserve_exception_state();
  thread_cache.room = kThreadCacheBytes;
  thread_cache.was_opened = true;
}

// The larger blocks, shared by all threads. In use and kept together, they stay near the most that
// was ever in use at once.
class SharedCache {
 public:
  static SharedCache& instance() {
    static SharedCache* const cache = [] {  // Never destroyed: tensors may outlive main().
      pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                     [] { instance().mutex_.unlock(); });
      return new SharedCache();
    }();
    return *cache;
  }

  Block allocate(int wanted) {
    std::unique_lock lock(mutex_);
    // A block of up to twice the size will do.
    for (int index = wanted; index <= wanted + kClassesPerDoubling && index < kClasses; ++index) {
      if (lists_[index].first == nullptr) continue;
      cached_ -= large_bytes(index);
      return lend(lists_[index].pop(), large_bytes(index));
    }
    const size_t bytes = large_bytes(wanted);
    const size_t in_use = in_use_;
    lock.unlock();  // Making room takes the lock.
    require_process_room(bytes, in_use);
    lock.lock();
    const size_t peak = std::max(peak_, in_use_ + bytes);
    shrink_to(peak + peak / 2 + 4 * kMiB - (in_use_ + bytes));
    void* block = system_allocate(bytes);
    if (block == nullptr) {
      shrink_to(0);
      block = system_allocate(bytes);
    }
    return block == nullptr ? Block() : lend(block, bytes);
  }

  void free(Block block) {
    const std::scoped_lock lock(mutex_);
    const int index = large_class(block.bytes);
    lists_[index].push(block.data);
    last_use_[index] = ++clock_;
    in_use_ -= block.bytes;
    cached_ += block.bytes;
    shrink_to(kMostCached);
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    shrink_to(0);
    peak_ = in_use_;
  }

 private:
  void* system_allocate(size_t bytes) {
    return bytes < kSmallestMapped ? std::aligned_alloc(kAlignment, bytes) : pages_.take(bytes);
  }

  static void system_free(void* block, size_t bytes) {
    bytes < kSmallestMapped ? std::free(block) : PageSource::give_back(block, bytes);
  }

  Block lend(void* data, size_t bytes) {
    in_use_ += bytes;
    peak_ = std::max(peak_, in_use_);
    return {data, bytes};
  }

  // Drops the sizes that have gone unused the longest.
  void shrink_to(size_t most) {
    while (cached_ > most) {
      int stalest = -1;
      for (int index = 0; index < kClasses; ++index) {
        if (lists_[index].first == nullptr) continue;
        if (stalest < 0 || last_use_[index] < last_use_[stalest]) stalest = index;
      }
      while (cached_ > most && lists_[stalest].first != nullptr) {
        system_free(lists_[stalest].pop(), large_bytes(stalest));
        cached_ -= large_bytes(stalest);
      }
    }
  }

  std::mutex mutex_;
  PageSource pages_;
  std::array<FreeList, kClasses> lists_;
  std::array<uint64_t, kClasses> last_use_ = {};
  uint64_t clock_ = 0;
  size_t in_use_ = 0;
  size_t cached_ = 0;
  size_t peak_ = 0;
};

Block allocate_slowly(size_t bytes) {
  Block block;
  if (kSanitized) {  // Exact sizes and no reuse, so that the sanitizer sees every fault.
    require_process_room(bytes);
    if (posix_memalign(&block.data, kAlignment, bytes) == 0) block.bytes = bytes;
  } else if (bytes <= kLargestSmall) {
    if (!thread_cache.was_opened) open_thread_cache();
    block.bytes = class_bytes(size_class(bytes));
    require_process_room(block.bytes);
    block.data = std::aligned_alloc(kAlignment, block.bytes);
  } else if (bytes <= kLargestBlock) {
    block = SharedCache::instance().allocate(large_class(bytes));
  }
  if (block.data == nullptr)
    throw resource_exhausted("out of memory: cannot allocate {} bytes", bytes);
  return block;
}

inline Block allocate_plain(size_t bytes) {
  bytes = std::max(bytes, size_t{1});
  if (bytes <= kLargestSmall) {
    const int index = size_class(bytes);
    ThreadCache& cache = thread_cache;
    if (cache.lists[index].first != nullptr) {
      cache.room += class_bytes(index);
      return {cache.lists[index].pop(), class_bytes(index)};
    }
  }
  return allocate_slowly(bytes);
}

inline void free_plain(Block block) {
  if (!kSanitized && block.bytes > kLargestSmall) {
    SharedCache::instance().free(block);
  } else if (ThreadCache& cache = thread_cache; cache.room >= block.bytes) {
    cache.room -= block.bytes;
    cache.lists[size_class(block.bytes)].push(block.data);
  } else {
    std::free(block.data);
  }
}

// Stands before a block that counts against a budget. Such a block is told by its size, which is
// in no class. Under the sanitizer, where sizes are exact, every block has a receipt.
struct alignas(kAlignment) Receipt {
  std::shared_ptr<MemoryBudget> budget;  // Never poisoned, or the leak checker would not see it.
  Block whole;
  size_t charge;
};

bool has_receipt(Block block) { return kSanitized || block.bytes % kAlignment != 0; }

[[gnu::noinline]] Block allocate_with_receipt(size_t bytes, MemoryBudget* budget) {
  if (!kSanitized) bytes |= 1;
  const size_t charge = std::max(bytes, bytes + sizeof(Receipt));  // The sum may wrap.
  if (budget != nullptr) budget->take(charge);
  try {
    const Block whole = allocate_plain(charge);
    auto* receipt =
        new (whole.data) Receipt{budget ? budget->shared_from_this() : nullptr, whole, charge};
    ASAN_POISON_MEMORY_REGION(&receipt->whole, sizeof(Receipt) - sizeof(receipt->budget));
    return {receipt + 1, bytes};
  } catch (...) {
    if (budget != nullptr) budget->give_back(charge);
    throw;
  }
}

[[gnu::noinline]] void free_with_receipt(Block block) {
  Receipt* place = static_cast<Receipt*>(block.data) - 1;
  ASAN_UNPOISON_MEMORY_REGION(place, sizeof(Receipt));
  const Receipt receipt = std::move(*place);
  std::destroy_at(place);
  if (receipt.budget != nullptr) receipt.budget->give_back(receipt.charge);
  free_plain(receipt.whole);
}

}  // namespace

Block allocate_block(size_t bytes) {
  if (kSanitized || thread_budget != nullptr) return allocate_with_receipt(bytes, thread_budget);
  return allocate_plain(bytes);
}

void free_block(Block block) noexcept {
  if (block.data == nullptr) return;
  has_receipt(block) ? free_with_receipt(block) : free_plain(block);
}

void release_cached_blocks() noexcept { SharedCache::instance().release(); }

}  // namespace brook
