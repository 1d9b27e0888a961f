#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "compile/program.h"
#include "core/function_ref.h"

namespace brook {

// What the kernels of some runs cost. For one run at a time, of programs that stay alive meanwhile.
class Profile {
 public:
  // Totals for one step.
  struct Entry {
    std::string op;
    std::string name;    // The node's, after those of the calls around it.
    std::string shapes;  // Of the inputs and outputs, the first time.
    int64_t count = 0;
    double seconds = 0;
    double operations = 0;  // The multiplications and additions of products and convolutions.
    double bytes = 0;       // Of the inputs and outputs, unless the output is a view.
  };
  struct Event {
    int entry;
    double start;  // In seconds since the profile was made.
    double seconds;
  };

  // Has `run` run the step, whose values are in `slots`. It counts unless `run` returns false.
  bool measure(const compile::Step& step, std::span<const Value> slots, FunctionRef<bool()> run);

  // In the order in which they first ran.
  const std::vector<Entry>& entries() const { return entries_; }
  // The first 100,000.
  const std::vector<Event>& events() const { return events_; }

 private:
  double now() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::unordered_map<const compile::Step*, int> places_;
  std::vector<Entry> entries_;
  std::vector<Event> events_;
};

}  // namespace brook
