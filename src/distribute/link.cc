#include "distribute/link.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>
#include <utility>

#include "core/errors.h"

namespace brook::distribute {
namespace {

// MPI counts in `int`. Pieces this small also show progress, which restarts the timeout.
constexpr int64_t kPieceBytes = int64_t{8} << 20;

// How long to poll before sleeping between polls. A rank that is late may need this core, but
// data that is under way moves only while both sides poll.
constexpr double kBusyForRanks = 1e-3;
constexpr double kBusyForData = 1;

using Seconds = std::chrono::duration<double>;

}  // namespace

// Every collective starts with one from each rank to each other, so a rank that has left the common
// path is found by the very next message.
struct Link::Greeting {
  enum class State : int64_t { kReady, kFailed, kEnded };

  static Greeting of(State state, std::string_view what, int64_t number = 0) {
    Greeting greeting = {state, number, std::hash<std::string_view>()(what)};
    what.copy(greeting.text, sizeof greeting.text - 1);
    return greeting;
  }

  State state = State::kReady;
  int64_t number = 0;
  uint64_t hash = 0;  // Of the whole text, which may be cut.
  char text[168] = {};
};

void Link::give_up(const Error& error) {
  failure_ = error;
  throw error;
}

void Link::send(int peer, const void* data, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += kPieceBytes) {
    transport_.send(peer, static_cast<const char*>(data) + done,
                    static_cast<int>(std::min(kPieceBytes, bytes - done)));
  }
  bytes_sent_ += bytes;
}

void Link::receive(int peer, void* data, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += kPieceBytes) {
    transport_.receive(peer, static_cast<char*>(data) + done,
                       static_cast<int>(std::min(kPieceBytes, bytes - done)));
  }
}

void Link::complete(double timeout, double busy_seconds) {
  auto last_progress = std::chrono::steady_clock::now();
  for (int before = -1;;) {
    int left = 0;
    try {
      left = transport_.poll();
    } catch (const std::runtime_error& error) {
      give_up(aborted("rank {} lost rank {} during {}: {}", rank(), transport_.awaited(), what_,
                      error.what()));
    }
    if (left == 0) return;
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(before, left) != left) last_progress = now;
    const double idle = Seconds(now - last_progress).count();
    if (idle > timeout) {
      give_up(deadline_exceeded(
          "rank {} did not answer rank {} for {} s, at {}; if it is only slow, raise the timeout",
          transport_.awaited(), rank(), timeout, what_));
    }
    if (idle < busy_seconds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(Seconds(std::min(idle / 32, 2e-3)));
    }
  }
}

void Link::wait() { complete(timeout_, kBusyForData); }

std::vector<Link::Greeting> Link::greet(const Greeting& own, double timeout) {
  if (failure_) throw *failure_;
  std::vector<Greeting> all(size(), own);
  for (int peer = 0; peer < size(); ++peer) {
    if (peer == rank()) continue;
    receive(peer, &all[peer], sizeof own);
    send(peer, &own, sizeof own);
  }
  complete(timeout, kBusyForRanks);
  return all;
}

std::vector<int64_t> Link::agree(const std::string& what, int64_t number) {
  using enum Greeting::State;
  what_ = what;
  const std::vector<Greeting> all = greet(Greeting::of(kReady, what, number), timeout_);
  const auto rank_of = [&](auto found) { return found - all.begin(); };
  if (const auto failed = std::ranges::find(all, kFailed, &Greeting::state); failed != all.end()) {
    give_up(aborted("rank {} failed: {}", rank_of(failed), failed->text));
  }
  if (const auto ended = std::ranges::find(all, kEnded, &Greeting::state); ended != all.end()) {
    give_up(aborted("rank {} has ended, but rank {} is at {}", rank_of(ended), rank(), what));
  }
  if (std::ranges::count(all, all[0].hash, &Greeting::hash) != size()) {
    const auto support = [&](const Greeting& g) {
      return std::ranges::count(all, g.hash, &Greeting::hash);
    };
    const auto usual = std::ranges::max_element(all, {}, support);
    const auto odd = std::ranges::find_if(all, [&](auto& g) { return g.hash != usual->hash; });
    throw invalid_argument("rank {} is at {}, but rank {} is at {}", rank_of(odd), odd->text,
                           rank_of(usual), usual->text);
  }
  std::vector<int64_t> numbers;
  for (const Greeting& greeting : all) numbers.push_back(greeting.number);
  return numbers;
}

void Link::fail(std::string_view reason) noexcept {
  if (failure_) return;
  failure_ = aborted("rank {} failed earlier: {}", rank(), reason);
  const Greeting own = Greeting::of(Greeting::State::kFailed, reason);
  try {
    for (int peer = 0; peer < size(); ++peer) {
      if (peer != rank()) send(peer, &own, sizeof own);
    }
    complete(1, kBusyForRanks);
  } catch (const std::exception&) {
    return;  // The launcher ends the job when this process ends.
  }
}

void Link::close() noexcept {
  using enum Greeting::State;
  if (failure_ || !transport_.is_open()) return;
  try {
    // One rank may go on alone for as long as it likes, to write results, say.
    const auto all = greet(Greeting::of(kEnded, ""), std::numeric_limits<double>::infinity());
    if (std::ranges::count(all, kEnded, &Greeting::state) == size()) transport_.close();
  } catch (const std::exception&) {
    return;  // Without the shutdown, the launcher ends the job.
  }
  failure_ = aborted("rank {} has ended", rank());
}

}  // namespace brook::distribute
