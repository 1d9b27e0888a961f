// What a call of a function costs once it is traced, beside the same op run eagerly.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "brook/extension_type.h"
#include "brook/function.h"

using namespace brook;

namespace {

struct Span {
  Tensor lo, hi;
};
BROOK_EXTENSION_TYPE(Span, "bench.Span", lo, hi);

// Prints the best of several rounds.
void report(const char* name, const std::function<void()>& call) {
  constexpr int kRounds = 7;
  constexpr int kCalls = 20000;
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
  for (int round = 0; round < kRounds; ++round) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < kCalls; ++i) call();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  std::printf("%-34s %5.2f us\n", name, best.count() / kCalls);
}

}  // namespace

int main() {
  const Span s = {tensor(1.F), tensor(2.F)};
  const auto of_tensors = function([](const Tensor& lo, const Tensor& hi) { return hi - lo; });
  const auto of_struct = function([](const Span& x) { return Span{x.hi - x.lo, x.hi}; });
  report("eager subtraction", [&] { s.hi - s.lo; });
  report("function of two tensors", [&] { of_tensors(s.lo, s.hi); });
  report("function from a struct to a struct", [&] { of_struct(s); });
}
