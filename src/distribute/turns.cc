#include "distribute/turns.h"

#include <algorithm>
#include <thread>
#include <tuple>
#include <utility>

#include "brook/name_scope.h"
#include "brook/variable_scope.h"
#include "core/errors.h"
#include "graph/trace.h"

namespace brook::distribute {

void (*around_wait)(FunctionRef<void()>) = [](FunctionRef<void()> wait) { wait(); };

void Turns::give_turn(int next) {
  const std::scoped_lock lock(mutex_);
  turn_ = next;
  changed_.notify_all();
}

void Turns::await_turn(int own) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return turn_ == own; });
}

void Turns::pass(int own, int next) {
  const auto hand_over = [&] {
    give_turn(next);
    await_turn(own);
  };
  if (trace_ == nullptr) return around_wait(hand_over);
  // The trace is shared, but each thread has scopes of its own open in it.
  auto scopes = std::tie(trace_->name_scope, trace_->control_inputs, trace_->location);
  auto saved = std::make_tuple(trace_->name_scope, trace_->control_inputs, trace_->location);
  around_wait(hand_over);
  scopes = std::move(saved);
}

void Turns::run(FunctionRef<void(int)> body) {
  trace_ = Trace::current();
  const std::vector<Recorder*> tapes = active_recorders();
  const std::string name_scope = NameScope::current();
  const ScopeSettings variable_scope = *VariableScope::current();
  const auto play = [&](int replica) {
    await_turn(replica);
    try {
      const TraceScope same_trace(trace_);
      const NameScope same_names(name_scope);
      const VariableScope same_variables(variable_scope, {.auxiliary_name_scope = false});
      active_recorders() = tapes;
      if (!is_cancelled_) body(replica);
    } catch (...) {
      seats_[replica].error = std::current_exception();
    }
    seats_[replica].is_done = true;
    give_turn(kCaller);
  };

  std::vector<std::thread> threads;
  std::exception_ptr error;
  try {
    for (int i = 0; i < std::ssize(seats_); ++i) threads.emplace_back(play, i);
    hold_meetings();
  } catch (...) {
    error = std::current_exception();
  }
  is_cancelled_ = true;
  for (int i = 0; i < std::ssize(threads); ++i) {
    if (!seats_[i].is_done) pass(kCaller, i);
    around_wait([&] { threads[i].join(); });
  }
  if (error) std::rethrow_exception(error);
}

void Turns::hold_meetings() {
  while (true) {
    for (int i = 0; i < std::ssize(seats_); ++i) {
      pass(kCaller, i);
      if (seats_[i].error) std::rethrow_exception(seats_[i].error);
      if (trace_ == nullptr || seats_[i].is_done) continue;
      if (!std::unique_lock(trace_->graph()->mutex(), std::try_to_lock)) {
        throw failed_precondition(
            "replicas of one process cannot meet inside gradients(); use a GradientTape");
      }
    }
    if (std::ranges::all_of(seats_, &Seat::is_done)) return;
    merge();
  }
}

void Turns::merge() {
  const auto place = [](const Seat& seat) { return seat.is_done ? "its end" : seat.what; };
  std::vector<Offer> offers;
  for (Seat& seat : seats_) {
    if (place(seat) != place(seats_[0])) {
      throw invalid_argument("replica {} is at {}, but replica 0 is at {}", offers.size(),
                             place(seat), place(seats_[0]));
    }
    offers.push_back(std::move(seat.offer));
  }
  (*seats_[0].merge)(offers);
  for (size_t i = 0; i < seats_.size(); ++i) seats_[i].offer = std::move(offers[i]);
}

Offer Turns::meet(int replica, std::string what, Offer offer, Merge merge) {
  if (Trace::current() != trace_) {
    throw failed_precondition(
        "replicas of one process cannot meet for {} inside a function, loop or branch that began "
        "in `run`; call `run` inside the function instead",
        what);
  }
  Seat& seat = seats_[replica];
  seat = {.what = std::move(what), .offer = std::move(offer), .merge = &merge};
  if (!is_cancelled_) pass(replica, kCaller);
  if (is_cancelled_) throw cancelled("another replica has failed");
  return std::move(seat.offer);
}

}  // namespace brook::distribute
