#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "brook/detail/export.h"

namespace brook::nn {

struct ProgressOptions {
  std::string label = {};
  /// Whether to redraw one line. By default only if the stream is `std::cout`, `std::cerr` or
  /// `std::clog` and goes to a terminal.
  std::optional<bool> terminal = {};
  /// How many plain lines to write otherwise, at even steps, or just at the end if the total is
  /// unknown. If this is above 1, the first update gets a line too.
  int lines = 10;
};

/// Shows how far training has come. It writes to the stream that it is given, and nowhere else.
///
///     training ━━━━━━━━━━━━────────  300/500  loss 0.2113  2.1 ms/step  0.4 s left
///
/// One thread at a time may use it.
class BROOK_API ProgressBar {
 public:
  using Metrics = std::vector<std::pair<std::string, double>>;

  /// `out` must outlive it. `total` is the number of steps, or negative if that is unknown.
  ProgressBar(std::ostream& out, int64_t total, const ProgressOptions& options = {});
  /// Finishes.
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Tells it that `done` steps are complete. It is cheap enough to call after each.
  void update(int64_t done, const Metrics& metrics = {});
  /// Shows the last update and ends the line. Reaching the total does this too.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace brook::nn
