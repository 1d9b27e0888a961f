// Tensorbrook's side of race.py, which starts it. race_worker.py describes the requests.

#include <chrono>
#include <iostream>
#include <sstream>

#include "brook/brook.h"
#include "brook/files.h"

using namespace brook;

namespace {

class Worker {
 public:
  void prepare(std::istream& request) {
    constexpr int64_t kSamples = 256;
    std::getline(request, equation_, '\t');
    operands_ = {};
    for (std::string path; std::getline(request, path, '\t');) operands_.push_back(load_npy(path));
    const Tensor result = reshape(einsum(equation_, operands_), {-1});
    const Tensor places = range(int64_t{0}, kSamples);
    const Tensor picked =
        gather(result, floordiv(cast(places, DType::kInt64) * result.size(), kSamples));
    const Tensor sample = cast(real(picked) + imag(picked), DType::kFloat64);
    for (const double x : sample.values<double>()) std::cout << x << ' ';
  }

  void time(std::istream& request) const {
    using Clock = std::chrono::steady_clock;
    double budget = 0;
    request >> budget;
    for (int64_t calls = 1;;) {
      const Clock::time_point start = Clock::now();
      for (int64_t i = 0; i < calls; ++i) einsum(equation_, operands_);
      const double spent = std::chrono::duration<double>(Clock::now() - start).count();
      const double each = spent / static_cast<double>(calls);
      if (spent >= budget) return void(std::cout << each);
      calls = std::max(2 * calls, static_cast<int64_t>(1.2 * budget / each));
    }
  }

 private:
  std::string equation_;
  Operands operands_ = {};
};

}  // namespace

int main() {
  Worker worker;
  std::cout.precision(17);
  for (std::string line; std::getline(std::cin, line); std::cout << std::endl) {
    std::istringstream request(line);
    std::string verb;
    std::getline(request, verb, '\t');
    try {
      verb == "time" ? worker.time(request) : worker.prepare(request);
    } catch (const Error& error) {
      std::cout << "error " << error.message();
    }
  }
}
