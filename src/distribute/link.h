#pragma once

// Transfers between ranks that end in a result or in an error that names a rank.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "brook/error.h"
#include "distribute/transport.h"

namespace brook::distribute {

// One thread uses it at a time. Once a rank has failed, ended or timed out, every call throws.
class Link {
 public:
  explicit Link(Transport& transport) : transport_(transport) {}

  int rank() const { return transport_.rank(); }
  int size() const { return transport_.size(); }
  // Any thread may call these two.
  int64_t bytes_sent() const { return bytes_sent_; }
  void set_timeout(double seconds) { timeout_ = seconds; }

  // Opens a collective: waits for all ranks, and returns the `number` that each gave. Throws
  // kInvalidArgument, on all of them, unless they agree on `what` they are about to do.
  std::vector<int64_t> agree(const std::string& what, int64_t number = 0);

  // Transfers of any size, which `wait` completes.
  void send(int peer, const void* data, int64_t bytes);
  void receive(int peer, void* data, int64_t bytes);
  void wait();

  // Makes the next collective of each other rank throw kAborted.
  void fail(std::string_view reason) noexcept;
  // Waits for all ranks to end, and shuts MPI down unless one has failed.
  void close() noexcept;

 private:
  struct Greeting;
  std::vector<Greeting> greet(const Greeting& own, double timeout);
  void complete(double timeout, double busy_seconds);
  [[noreturn]] void give_up(const Error& error);

  Transport& transport_;
  std::atomic<int64_t> bytes_sent_ = 0;
  std::atomic<double> timeout_ = 0;
  std::string what_;  // The present collective.
  std::optional<Error> failure_;
};

}  // namespace brook::distribute
