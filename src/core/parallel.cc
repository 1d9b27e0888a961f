#include "core/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "brook/threads.h"
#include "core/errors.h"
#include "core/exception_state.h"
#include "core/memory_limit.h"

namespace brook {
namespace {

constexpr int kMostThreads = 256;
// Long enough to bridge the serial steps between a model's parallel ones; a wake-up costs 10-50 us.
constexpr auto kSpinTime = std::chrono::microseconds(400);

using Task = FunctionRef<void(int64_t, int)>;

std::atomic<int> process_threads = 0;
constinit thread_local int thread_limit = 0;
constinit thread_local bool is_in_loop = false;

int default_threads() {
  static const int count = [] {
    if (const char* text = std::getenv("BROOK_THREADS"); text != nullptr && std::atoi(text) > 0) {
      return std::atoi(text);
    }
#ifdef __linux__
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
    return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
  }();
  return count;
}

// One turn of a busy wait. Now and then it gives way, in case the awaited thread needs this core.
void relax(int turn) {
  if (turn % 64 == 63) {
    std::this_thread::yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Runs one loop at a time. The caller works too and never waits for a worker to arrive, only for
// those that have begun, so a sleeping or descheduled worker costs nothing.
class Pool {
 public:
  // Never destroyed, since its threads are detached. A forked child, which has none of them,
  // starts afresh.
  static Pool& instance() {
    static Pool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new Pool(); });
      return new Pool();
    }();
    return *pool;
  }

  // False if another caller has the pool.
  bool try_run(int64_t count, int threads, const Task& task) {
    if (is_taken_.exchange(true, std::memory_order_acquire)) return false;
    hire(threads - 1);
    task_ = task;
    budget_ = thread_budget;
    threads_ = threads;
    for (int t = 0; t < threads; ++t) {
      shares_[t].next.store(count * t / threads, std::memory_order_relaxed);
      shares_[t].end = count * (t + 1) / threads;
    }
    state_.store((state_.load(std::memory_order_relaxed) + kNextLoop) | kOpen);
    if (sleepers_.load() > 0) {
      const std::scoped_lock lock(mutex_);
      wake_.notify_all();
    }
    work(0);
    state_.fetch_and(~kOpen);
    for (int turn = 0; (state_.load(std::memory_order_acquire) & kJoined) != 0; ++turn) relax(turn);
    const std::exception_ptr error = std::exchange(error_, nullptr);
    is_taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // `state_` holds the loop's number, whether it may be joined, and how many workers are in it.
  static constexpr uint64_t kJoined = 0xffff;
  static constexpr uint64_t kOpen = 0x10000;
  static constexpr uint64_t kNextLoop = 0x20000;

  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  void hire(int workers) noexcept {
    try {
      for (; workers_ < workers; ++workers_) std::thread(&Pool::serve, this, workers_ + 1).detach();
    } catch (const std::exception&) {
      return;  // The threads that exist take the missing ones' shares.
    }
  }

  void work(int thread) noexcept {
    try {
      for (int offset = 0; offset < threads_; ++offset) {
        Share& share = shares_[(thread + offset) % threads_];
        while (share.next.load(std::memory_order_relaxed) < share.end) {
          const int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
          if (index < share.end) (*task_)(index, thread);
        }
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      for (int t = 0; t < threads_; ++t)
        shares_[t].next.store(shares_[t].end, std::memory_order_relaxed);
    }
  }

  // Returns the state once it names a loop other than `last`.
  uint64_t await_loop(uint64_t last, bool spin) {
    uint64_t state = 0;
    const auto is_new = [&] { return (state = state_.load()) / kNextLoop != last; };
    const auto give_up = std::chrono::steady_clock::now() + kSpinTime;
    for (int turn = 0; spin; ++turn) {
      if (is_new()) return state;
      relax(turn);
      spin = turn % 64 != 63 || std::chrono::steady_clock::now() < give_up;
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, is_new);
    --sleepers_;
    return state;
  }

  [[noreturn]] void serve(int thread) {
    is_in_loop = true;
    reserve_exception_state();
    bool was_needed = true;
    for (uint64_t loop = 0;;) {
      uint64_t state = await_loop(loop, was_needed);
      __builtin_prefetch(&shares_[thread], 1);
      while ((state & kOpen) != 0 && !state_.compare_exchange_weak(state, state + 1)) continue;
      loop = state / kNextLoop;
      if ((state & kOpen) == 0) continue;
      was_needed = thread < threads_;
      if (was_needed) {
        const MemoryLimit memory(budget_);
        work(thread);
      }
      state_.fetch_sub(1, std::memory_order_release);
    }
  }

  alignas(64) std::atomic<uint64_t> state_ = 0;
  std::optional<Task> task_;  // By value, which spares each worker a miss.
  MemoryBudget* budget_ = nullptr;
  int threads_ = 0;
  alignas(64) std::atomic<bool> is_taken_ = false;
  std::atomic<int> sleepers_ = 0;
  int workers_ = 0;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::array<Share, kMostThreads> shares_;
};

}  // namespace

void set_num_threads(int count) {
  if (count < 0) throw invalid_argument("the number of threads must be 0 or more, got {}", count);
  process_threads = count;
}

int num_threads() {
  const int count = process_threads.load(std::memory_order_relaxed);
  return std::min(count > 0 ? count : default_threads(), kMostThreads);
}

int max_threads() {
  if (is_in_loop) return 1;
  return thread_limit > 0 ? thread_limit : num_threads();
}

void parallel_tasks(int64_t count, Task task) {
  if (const int threads = static_cast<int>(std::min<int64_t>(max_threads(), count)); threads > 1) {
    struct InLoop {
      InLoop() { is_in_loop = true; }
      ~InLoop() { is_in_loop = false; }
    } const in_loop;
    if (Pool::instance().try_run(count, threads, task)) return;
  }
  for (int64_t index = 0; index < count; ++index) task(index, 0);
}

void parallel_ranges(int64_t count, double cycles_each, FunctionRef<void(int64_t, int64_t)> body) {
  const int threads = max_threads();
  // A few ranges for each thread even out their speeds, if each is still worth the hand-over.
  const double affordable = static_cast<double>(count) * cycles_each / (kMinParallelCycles / 2.0);
  auto ranges = static_cast<int64_t>(std::min(affordable, 4.0 * threads));
  if (ranges > threads) ranges -= ranges % threads;
  ranges = std::min(ranges, count);
  if (threads == 1 || ranges <= 1) {
    if (count > 0) body(0, count);
    return;
  }
  const auto start = [&](int64_t range) {
    return count / ranges * range + std::min(range, count % ranges);
  };
  parallel_tasks(ranges, [&](int64_t range, int) { body(start(range), start(range + 1)); });
}

ThreadLimit::ThreadLimit(int threads) : previous_(thread_limit) {
  if (threads > 0) thread_limit = std::min(threads, kMostThreads);
}

ThreadLimit::~ThreadLimit() { thread_limit = previous_; }

}  // namespace brook
