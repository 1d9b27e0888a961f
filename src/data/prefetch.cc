// The stage that works ahead on a thread of its own.

#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/errors.h"
#include "data/stage.h"

namespace brook {
namespace {

class Prefetcher {
 public:
  Prefetcher(const TreeDataset& input, int64_t capacity, const data::Stop& outer)
      : capacity_(capacity), stop_(&outer) {
    try {
      thread_ = std::thread([this, input] { produce(open(input, stop_)); });
    } catch (const std::system_error& error) {
      throw resource_exhausted("cannot start a thread to prefetch: {}", error.what());
    }
  }

  // Waits for the step of the input that is under way, and for no more.
  ~Prefetcher() {
    stop_.request();
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;

  // A forked process has the object, but not its thread.
  bool is_forked() const { return getpid() != process_; }

  std::optional<Tree> next() {
    if (is_forked())
      throw failed_precondition("make a new iterator after a fork: this one prefetches");
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !ready_.empty(); });
    Outcome outcome = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    changed_.notify_all();
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    return std::move(outcome.element);
  }

 private:
  // With neither, the end.
  struct Outcome {
    std::optional<Tree> element;
    std::exception_ptr failure;
  };

  static Outcome attempt(const data::Pull& input) {
    try {
      return {input(), nullptr};
    } catch (...) {
      if (!std::current_exception()) throw;  // The thread is being ended, as Python does at exit.
      return {std::nullopt, std::current_exception()};
    }
  }

  void produce(const data::Pull& input) {
    pthread_setname_np(pthread_self(), "brook-prefetch");
    for (bool has_ended = false; !has_ended;) {
      Outcome outcome = attempt(input);
      has_ended = !outcome.element && !outcome.failure;
      std::unique_lock lock(mutex_);
      ready_.push_back(std::move(outcome));
      changed_.notify_all();
      changed_.wait(lock,
                    [&] { return has_ended || is_closing_ || std::ssize(ready_) < capacity_; });
      if (is_closing_) return;
    }
  }

  const int64_t capacity_;
  const pid_t process_ = getpid();
  data::Stop stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Outcome> ready_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace

TreeDataset TreeDataset::prefetch(int64_t buffer_size) const {
  if (buffer_size == 0) return *this;
  data::require_positive(buffer_size, "the number of elements to prefetch");
  const auto start = [self = *this, buffer_size](const data::Stop& stop) -> data::Pull {
    const auto destroy = [](const Prefetcher* done) {
      if (!done->is_forked()) delete done;  // Or it would wait forever.
    };
    const std::shared_ptr<Prefetcher> ahead(new Prefetcher(self, buffer_size, stop), destroy);
    return [ahead] { return ahead->next(); };
  };
  return data::make_dataset(element_spec(), cardinality(), start);
}

}  // namespace brook
