#include "brook/progress.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string_view>

#include "core/print.h"

namespace brook::nn {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kBarWidth = 20;
constexpr auto kRedrawInterval = std::chrono::milliseconds(50);
// Wrapping is off while the line is drawn, since '\r' could not return over a wrapped one.
constexpr std::string_view kStartLine = "\r\x1b[?7l";
constexpr std::string_view kEndLine = "\x1b[K\x1b[?7h";

bool is_terminal(const std::ostream& out) {
  const char* kind = std::getenv("TERM");
  if (kind != nullptr && std::string_view(kind) == "dumb") return false;
  if (&out == &std::cout) return isatty(STDOUT_FILENO) != 0;
  return (&out == &std::cerr || &out == &std::clog) && isatty(STDERR_FILENO) != 0;
}

void write_duration(std::ostream& line, double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  line << std::fixed << std::setprecision(1);
  if (seconds < 1e-3) {
    line << seconds * 1e6 << " us";
  } else if (seconds < 1) {
    line << seconds * 1e3 << " ms";
  } else if (seconds < 60) {
    line << seconds << " s";
  } else if (seconds < 3600) {
    line << whole / 60 << " min " << whole % 60 << " s";
  } else {
    line << whole / 3600 << " h " << whole / 60 % 60 << " min";
  }
}

}  // namespace

class ProgressBar::State {
 public:
  State(std::ostream& out, int64_t total, const ProgressOptions& options)
      : out_(out),
        total_(total),
        label_(printable(options.label)),
        is_terminal_(options.terminal.value_or(is_terminal(out))),
        lines_(options.lines) {}

  void update(int64_t done, const Metrics& metrics) {
    if (is_finished_) return;
    const bool is_line_due =
        (lines_ > 1 && !has_drawn_) || portion(done, lines_) > portion(done_, lines_);
    const bool is_due = is_terminal_ ? Clock::now() >= next_redraw_ : is_line_due;
    done_ = done;
    metrics_ = metrics;
    is_shown_ = false;
    if (total_ >= 0 && done >= total_) return finish();
    if (is_due) show();
  }

  void finish() {
    if (std::exchange(is_finished_, true)) return;
    if (!is_shown_) show();
    if (is_terminal_ && has_drawn_) out_ << '\n' << std::flush;
  }

 private:
  // How many of `parts` equal parts are complete.
  int64_t portion(int64_t done, int parts) const {
    if (total_ <= 0) return 0;
    return static_cast<int64_t>(static_cast<double>(done) * parts / static_cast<double>(total_));
  }

  void show() {
    std::ostringstream line;
    if (is_terminal_) line << kStartLine;
    if (!label_.empty()) line << label_ << ' ';
    if (is_terminal_ && total_ > 0) {
      for (int i = 0; i < kBarWidth; ++i) line << (i < portion(done_, kBarWidth) ? "━" : "─");
      line << ' ';
    }
    const std::string total = total_ >= 0 ? std::to_string(total_) : "?";
    line << std::setw(static_cast<int>(total.size())) << done_ << '/' << total;
    line << std::showpoint << std::setprecision(4);
    for (const auto& [name, value] : metrics_) line << "  " << printable(name) << ' ' << value;
    write_times(line);
    line << (is_terminal_ ? kEndLine : "\n");
    out_ << line.str() << std::flush;
    is_shown_ = has_drawn_ = true;
    next_redraw_ = Clock::now() + kRedrawInterval;
  }

  void write_times(std::ostream& line) const {
    if (done_ <= 0) return;
    const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
    const double pace = elapsed / static_cast<double>(done_);
    write_duration(line << "  ", pace);
    line << "/step  ";
    const bool looks_ahead = !is_finished_ && total_ > 0;
    write_duration(line, looks_ahead ? pace * static_cast<double>(total_ - done_) : elapsed);
    line << (looks_ahead ? " left" : " in all");
  }

  std::ostream& out_;
  int64_t total_;
  std::string label_;
  bool is_terminal_;
  int lines_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_redraw_ = start_;
  int64_t done_ = 0;
  Metrics metrics_;
  bool is_shown_ = true;
  bool has_drawn_ = false;
  bool is_finished_ = false;
};

ProgressBar::ProgressBar(std::ostream& out, int64_t total, const ProgressOptions& options)
    : state_(std::make_unique<State>(out, total, options)) {}

ProgressBar::~ProgressBar() {
  try {
    finish();
  } catch (const std::exception&) {
    return;  // A stream that throws has also noted the failure in its state.
  }
}

void ProgressBar::update(int64_t done, const Metrics& metrics) { state_->update(done, metrics); }
void ProgressBar::finish() { state_->finish(); }

}  // namespace brook::nn
