// What a gradient through a loop costs: an LSTM's forward and backward pass against its forward
// pass alone, at batch 32, for several lengths.
//
//     bench_lstm_gradient [UNITS]
//
// Fails if the ratio is above 3.5, or if a step of the longest costs 1.5 times one of the shortest.

#include <brook/brook.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>

using namespace brook;

namespace {

constexpr int64_t kBatch = 32;
constexpr int kRounds = 7;

struct Lstm {
  explicit Lstm(int64_t size)
      : units(size),
        kernel(random::normal({size, 4 * size}) * 0.05),
        recurrent_kernel(random::normal({size, 4 * size}) * 0.05),
        bias(zeros({4 * size})) {}

  // `x` is [time, batch, units].
  Tensor loss(const Tensor& x) const {
    const auto cell = [&](const Tensors& state, const Tensors& row) {
      const Tensors gates =
          split(matmul(row[0], kernel) + matmul(state[0], recurrent_kernel) + bias, 4, 1);
      const Tensor memory = sigmoid(gates[1]) * state[1] + sigmoid(gates[0]) * tanh(gates[2]);
      return Tensors{sigmoid(gates[3]) * tanh(memory), memory};
    };
    const Tensor start = zeros({kBatch, units});
    return reduce_sum(square(scan(cell, {x}, {start, start})[0]));
  }

  int64_t units;
  Variable kernel;
  Variable recurrent_kernel;
  Variable bias;
};

double milliseconds(const TracedFunction& function, const Tensor& x) {
  const auto start = std::chrono::steady_clock::now();
  function({x});
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

int main(int argc, char** argv) {
  const Lstm lstm(argc > 1 ? std::atoi(argv[1]) : 128);
  const TensorSpec input = {DType::kFloat32, {kUnknown, kBatch, lstm.units}};
  const TracedFunction forward =
      trace([&](const Tensors& x) { return Tensors{lstm.loss(x[0])}; }, {input});
  const TracedFunction both = trace(
      [&](const Tensors& x) {
        Tensors results = {lstm.loss(x[0])};
        for (const Gradient& gradient :
             gradients(results, {lstm.kernel, lstm.recurrent_kernel, lstm.bias})) {
          results.push_back(gradient.dense());
        }
        return results;
      },
      {input});

  std::printf("%lld units, batch %lld, %d threads; the best of %d rounds\n",
              static_cast<long long>(lstm.units), static_cast<long long>(kBatch), num_threads(),
              kRounds);
  std::printf("steps  forward ms  with backward ms  ratio  us per step\n");
  bool holds = true;
  double shortest = 0;
  for (const int steps : {100, 300, 1000}) {
    const Tensor x = random::normal({steps, kBatch, lstm.units});
    double alone = std::numeric_limits<double>::infinity();
    double together = alone;
    for (int round = 0; round < kRounds; ++round) {
      alone = std::min(alone, milliseconds(forward, x));
      together = std::min(together, milliseconds(both, x));
    }
    const double per_step = 1000 * together / steps;
    if (shortest == 0) shortest = per_step;
    std::printf("%5d  %10.2f  %16.2f  %5.2f  %11.1f\n", steps, alone, together, together / alone,
                per_step);
    holds = holds && together <= 3.5 * alone && per_step <= 1.5 * shortest;
  }
  return holds ? 0 : 1;
}
