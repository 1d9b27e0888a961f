#pragma once

// Runs the replicas of one process. Each has a thread, for its stack and its tapes, but only one
// runs at a time, so they can add to one trace.

#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include "brook/gradient.h"
#include "core/function_ref.h"

namespace brook {
class Trace;
}

namespace brook::distribute {

using Offer = std::vector<Gradient>;  // What a replica brings to a meeting, or takes from it.

// Calls `wait`, which blocks until other replicas have run. A binding replaces it with one that
// lets go of the interpreter's lock meanwhile.
extern void (*around_wait)(FunctionRef<void()> wait);

class Turns {
 public:
  // Changes each replica's offer into its answer.
  using Merge = FunctionRef<void(std::vector<Offer>&)>;

  explicit Turns(int count) : seats_(count) {}

  // Calls `body` for each replica, in the caller's trace and under its tapes. If one throws, the
  // others are unwound and the exception is thrown here.
  void run(FunctionRef<void(int)> body);

  // Waits until all replicas are here. The `merge` of replica 0 then runs on the thread that called
  // `run`. Replicas must agree on `what` they meet for.
  Offer meet(int replica, std::string what, Offer offer, Merge merge);

 private:
  struct Seat {
    bool is_done = false;
    std::exception_ptr error;
    std::string what;
    Offer offer;
    const Merge* merge = nullptr;
  };
  static constexpr int kCaller = -1;

  void give_turn(int next);
  void await_turn(int own);
  // Hands over, and waits to run again.
  void pass(int own, int next);
  void hold_meetings();
  void merge();

  std::vector<Seat> seats_;
  Trace* trace_ = nullptr;
  bool is_cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  int turn_ = kCaller;
};

}  // namespace brook::distribute
