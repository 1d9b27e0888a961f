#pragma once

// The collectives of an MPI job, on concrete values. Each rank sends its data straight to the rank
// that needs it, and sums go in the order of the ranks: all get the same bits, on any network.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <string>
#include <vector>

#include "core/function_ref.h"
#include "core/value.h"
#include "distribute/link.h"

namespace brook::distribute {

// Collectives happen in the order of the calls. `what` names the data in errors, and must be the
// same on all ranks. Values hold numbers, or bools where nothing is added.
class Job {
 public:
  // Null if this process is alone. The first call joins the job, and the process leaves it at exit.
  static Job* get();

  int rank() const { return link_.rank(); }
  int size() const { return link_.size(); }
  int64_t bytes_sent() const { return link_.bytes_sent(); }
  void set_timeout(std::chrono::duration<double> time) { link_.set_timeout(time.count()); }

  Value sum(const std::string& what, const Value& x);
  // Sums several values of one dtype as one message, on another thread.
  std::future<std::vector<Value>> start_sum(std::string what, std::vector<Value> values);
  // The rows of all ranks.
  Value gather(const std::string& what, const Value& rows);
  // This rank's `count` rows of the sum.
  Value scatter(const std::string& what, const Value& rows, int64_t count);
  // The value of rank 0.
  Value first(const std::string& what, const Value& x);
  void barrier();

  // See Link.
  void fail(std::string_view reason);

 private:
  explicit Job(Transport& transport) : link_(transport) {}
  static Job* join();

  // Locks the link, once the collectives that were started have finished.
  std::unique_lock<std::mutex> take_turn();
  void work();

  // Rank r owns the elements from `cuts[r]` to `cuts[r + 1]`.
  using Cuts = std::vector<int64_t>;
  void sum_own_part(const Value& x, const Cuts& cuts, std::byte* part);
  void share_parts(Value& whole, const Cuts& cuts);
  Value sum_agreed(const Value& x);
  std::vector<Value> sum_together(const std::string& what, std::vector<Value> values);

  Link link_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<std::vector<Value>()>> started_;  // The first is running.
  bool has_worker_ = false;
};

}  // namespace brook::distribute
