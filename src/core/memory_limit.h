#pragma once

// How much memory may be taken. The system promises more than it has, and then kills the process
// that uses it, so the refusal has to come from here. There are two limits: one for the process,
// which always holds, and a budget for whatever is allocated under a MemoryLimit.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace brook {

// Counts the blocks that were allocated under it, until they are freed. Thread-safe.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  // These throw kResourceExhausted unless `bytes` fit beside what has been taken.
  void require(size_t bytes) const;
  void take(size_t bytes);

  void give_back(size_t bytes) noexcept { used_.fetch_sub(bytes, std::memory_order_relaxed); }

 private:
  [[noreturn]] void refuse(size_t bytes, size_t used) const;

  const size_t limit_;
  std::atomic<size_t> used_ = 0;
};

// The budget of the innermost MemoryLimit on this thread, or null. Read by every allocation.
inline constinit thread_local MemoryBudget* thread_budget = nullptr;

// While it lives, the blocks of this thread, and of its parallel loops, count against a budget.
class MemoryLimit {
 public:
  // A budget of its own.
  explicit MemoryLimit(size_t bytes);
  // `budget` is held by a shared_ptr, and outlives this. Null changes nothing.
  explicit MemoryLimit(MemoryBudget* budget);
  ~MemoryLimit();
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;

 private:
  std::shared_ptr<MemoryBudget> own_;
  MemoryBudget* previous_ = thread_budget;
};

// Call this before taking `bytes` that are in no block, if a small input can make them many: the
// characters of strings, or a long std::vector. Throws kResourceExhausted if the process has no
// room, or if all that was announced since this thread's last block would overdraw its budget.
void expect_heap(size_t bytes);

// Throws kResourceExhausted unless the process has room for `bytes` more from the system. `in_use`
// is a lower bound on what it holds, which counts where that is not resident yet.
void require_process_room(size_t bytes, size_t in_use = 0);

// "512M", "1.5G" or a plain count, in bytes. Throws kInvalidArgument, which names `what`.
int64_t parse_byte_count(std::string_view text, std::string_view what);

}  // namespace brook
