#include "distribute/job.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "brook/distribute.h"
#include "brook/sharded.h"
#include "brook/threads.h"
#include "compute/combine.h"
#include "core/allocator.h"
#include "core/errors.h"
#include "distribute/launch.h"

namespace brook::distribute {
namespace {

// The most that a sum holds of other ranks' terms at one time.
constexpr int64_t kTermBytes = int64_t{16} << 20;

int64_t row_size(const Value& rows) { return rows.shape().slice(1, rows.rank()).num_elements(); }

Shape with_rows(const Value& rows, int64_t count) {
  return Shape{count} + rows.shape().slice(1, rows.rank());
}

// Where each rank's part starts, if rank r has `counts[r]` items of `size` elements.
std::vector<int64_t> cuts_for(const std::vector<int64_t>& counts, int64_t size) {
  std::vector<int64_t> cuts = {0};
  for (const int64_t count : counts) cuts.push_back(cuts.back() + count * size);
  return cuts;
}

}  // namespace

Job* Job::get() {
  static Job* const job = join();
  return job;
}

Job* Job::join() {
  Transport* const transport = connect_to_job();
  if (transport == nullptr) return nullptr;
  static Job* const job = new Job(*transport);  // Its thread outlives static objects.
  static const pid_t owner = getpid();
  static constexpr auto leave = [](int status, void*) {
    if (getpid() != owner) return;  // A forked child is no rank.
    if (status != 0) job->fail(format("it ended with status {}", status));
    const auto turn = job->take_turn();
    job->link_.close();
  };
#ifdef __GLIBC__
  on_exit(leave, nullptr);
#else
  std::atexit([] { leave(0, nullptr); });
#endif

  job->set_timeout(MultiWorkerOptions().timeout);
  const Placement own = Placement::of_this_process();
  const Value all = job->gather("placements", Value::copy_of(DType::kUInt8, {sizeof own}, &own));
  std::vector<Placement> placements(job->size());
  std::memcpy(static_cast<void*>(placements.data()), all.data(), all.byte_size());
  if (std::getenv("BROOK_THREADS") == nullptr) {
    set_num_threads(std::min(num_threads(), fair_threads(placements, job->rank())));
  }
  return job;
}

std::unique_lock<std::mutex> Job::take_turn() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return started_.empty(); });
  return lock;
}

void Job::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !started_.empty(); });
    auto task = std::move(started_.front());
    lock.unlock();
    task();
    lock.lock();
    started_.pop_front();
    changed_.notify_all();
  }
}

void Job::sum_own_part(const Value& x, const Cuts& cuts, std::byte* part) {
  const compute::CombineRow add = compute::combine_row(compute::Combine::kAdd, x.dtype());
  const int64_t width = dtype_size(x.dtype());
  int64_t longest = 0;
  for (int r = 0; r < size(); ++r) longest = std::max(longest, cuts[r + 1] - cuts[r]);
  const int64_t step = std::min(longest, std::max<int64_t>(kTermBytes / width / size(), 1));
  const Scratch terms(std::max<int64_t>(step * width * size(), 1));

  for (int64_t done = 0; done < longest; done += step) {
    const auto count = [&](int r) {
      return std::clamp<int64_t>(cuts[r + 1] - cuts[r] - done, 0, step);
    };
    const auto mine_for = [&](int r) { return x.at(std::min(cuts[r] + done, x.size())); };
    const int64_t own = count(rank());
    std::byte* const total = own > 0 ? part + done * width : part;
    const auto term = [&](int r) { return r == 0 ? total : terms.data() + r * step * width; };
    // Each rank starts with its neighbor, so that not all send to one rank at once.
    for (int distance = 1; distance < size(); ++distance) {
      const int peer = (rank() + distance) % size();
      link_.receive(peer, term(peer), own * width);
      link_.send(peer, mine_for(peer), count(peer) * width);
    }
    link_.wait();
    if (own == 0) continue;
    if (rank() == 0) std::memcpy(total, mine_for(0), own * width);
    for (int r = 1; r < size(); ++r) add(total, r == rank() ? mine_for(r) : term(r), own);
  }
}

void Job::share_parts(Value& whole, const Cuts& cuts) {
  const auto bytes = [&](int r) { return (cuts[r + 1] - cuts[r]) * dtype_size(whole.dtype()); };
  for (int distance = 1; distance < size(); ++distance) {
    const int peer = (rank() + distance) % size();
    link_.receive(peer, whole.mutable_at(cuts[peer]), bytes(peer));
    link_.send(peer, whole.at(cuts[rank()]), bytes(rank()));
  }
  link_.wait();
}

Value Job::sum_agreed(const Value& x) {
  Cuts cuts;
  for (int r = 0; r < size(); ++r) cuts.push_back(share_of(x.size(), r, size()).begin);
  cuts.push_back(x.size());
  Value total(x.dtype(), x.shape());
  sum_own_part(x, cuts, total.mutable_at(cuts[rank()]));
  share_parts(total, cuts);
  return total;
}

Value Job::sum(const std::string& what, const Value& x) {
  const auto turn = take_turn();
  link_.agree(format("a sum of {} {}", what, x));
  return sum_agreed(x);
}

std::vector<Value> Job::sum_together(const std::string& what, std::vector<Value> values) {
  std::string text = "a sum of " + what;
  int64_t count = 0;
  for (const Value& value : values) {
    text += ' ' + value.to_string();
    count += value.size();
  }
  link_.agree(text);
  if (values.size() == 1) return {sum_agreed(values[0])};
  Value joined(values[0].dtype(), {count});
  int64_t at = 0;
  for (const Value& value : values) {
    copy_elements(value.dtype(), joined.mutable_at(at), value.data(), value.size());
    at += value.size();
  }
  const Value total = sum_agreed(joined);
  at = 0;
  for (Value& value : values) {
    value = total.view(at, value.shape());
    at += value.size();
  }
  return values;
}

std::future<std::vector<Value>> Job::start_sum(std::string what, std::vector<Value> values) {
  const std::scoped_lock lock(mutex_);
  if (!has_worker_) std::thread([this] { work(); }).detach();
  has_worker_ = true;
  started_.emplace_back([this, what = std::move(what), values = std::move(values)]() mutable {
    return sum_together(what, std::move(values));
  });
  changed_.notify_all();
  return started_.back().get_future();
}

Value Job::gather(const std::string& what, const Value& rows) {
  const auto turn = take_turn();
  const std::vector<int64_t> counts = link_.agree(
      format("a gather of {} {}{}", what, rows.dtype(), PartialShape(with_rows(rows, kUnknown))),
      rows.dim(0));
  const Cuts cuts = cuts_for(counts, row_size(rows));
  Value whole(rows.dtype(), with_rows(rows, cuts_for(counts, 1).back()));
  copy_elements(rows.dtype(), whole.mutable_at(cuts[rank()]), rows.data(), rows.size());
  share_parts(whole, cuts);
  return whole;
}

Value Job::scatter(const std::string& what, const Value& rows, int64_t count) {
  const auto turn = take_turn();
  const std::vector<int64_t> counts =
      link_.agree(format("a scattered sum of {} {}", what, rows), count);
  if (std::ranges::min(counts) < 0 || cuts_for(counts, 1).back() != rows.dim(0)) {
    throw invalid_argument("the ranks ask for {} rows of {}", counts, rows);
  }
  Value part(rows.dtype(), with_rows(rows, count));
  sum_own_part(rows, cuts_for(counts, row_size(rows)), part.mutable_data());
  return part;
}

Value Job::first(const std::string& what, const Value& x) {
  const auto turn = take_turn();
  link_.agree(format("a broadcast of {} {}", what, x));
  Value result = rank() == 0 ? x : Value(x.dtype(), x.shape());
  // The ranks that have the value double with each round.
  for (int have = 1; have < size(); have *= 2) {
    if (rank() < have && rank() + have < size()) {
      link_.send(rank() + have, result.data(), result.byte_size());
    } else if (rank() >= have && rank() < 2 * have) {
      link_.receive(rank() - have, result.mutable_data(), result.byte_size());
    }
    link_.wait();
  }
  return result;
}

void Job::barrier() {
  const auto turn = take_turn();
  link_.agree("a barrier");
}

void Job::fail(std::string_view reason) {
  const auto turn = take_turn();
  link_.fail(reason);
}

}  // namespace brook::distribute
