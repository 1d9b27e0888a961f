// What the runtime itself costs: the time for each op on scalars, in loops, in runs and eagerly.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>

#include "brook/math.h"
#include "graph/apply.h"
#include "graph/evaluator.h"
#include "graph/function_trace.h"
#include "graph/tensor_impl.h"
#include "runtime/session.h"

namespace brook {
namespace {

using Tensors = std::vector<Tensor>;

constexpr int kCount = 100'000;

// Prints the best of several times that `work` takes, for each of its `count` units.
void report(const char* what, int count, const std::function<void()>& work) {
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%-44s %6.0f ns\n", what, best.count() / count);
}

void report_calls(const char* what, const std::function<void()>& call) {
  report(what, kCount, [&] {
    for (int i = 0; i < kCount; ++i) call();
  });
}

// Each iteration runs four ops: Less, AddV2 twice, and Mul.
void time_loop() {
  const TensorType types[] = {{DType::kInt32, {}}, {DType::kFloat32, {}}};
  const auto traced = [&](Tensors (*function)(const Tensors&)) {
    return make_function("part", trace_body(types, function).body);
  };
  const Attrs attrs = {
      {"cond", traced([](const Tensors& v) { return Tensors{less(v[0], kCount)}; })},
      {"body", traced([](const Tensors& v) { return Tensors{v[0] + 1, v[1] * 0.5F + 1}; })}};
  const auto graph = std::make_shared<Graph>();
  const Output result = [&] {
    const Trace trace(graph);
    return output_of(apply_op("While", {tensor(0), tensor(0.F)}, attrs)[1]);
  }();
  Session session(graph);
  report("an op in a loop", 4 * kCount, [&] { session.run({.fetches = {&result, 1}}, {}); });
  report("an op in a loop with a deadline", 4 * kCount,
         [&] { session.run({.fetches = {&result, 1}}, {}, {.timeout = std::chrono::hours(1)}); });
  report("an op in an eager While", 4 * kCount,
         [&] { apply_op("While", {tensor(0), tensor(0.F)}, attrs); });
}

void time_single_ops() {
  const auto graph = std::make_shared<Graph>();
  const Output x = graph->add({"x", "Placeholder", {}, {}, {{"dtype", DType::kFloat32}}}).output(0);
  const Output y = graph->add({"y", "AddV2", {x, x}}).output(0);
  const Value one = Value::scalar(1.F);
  Session session(graph);
  report_calls("a session's run of one op", [&] { session.run({{&x, 1}, {&y, 1}}, {&one, 1}); });
  report_calls("an eager op, from checked inputs",
               [&] { evaluate(y.node->def(), y.node->attrs(), {one, one}); });
  const Tensor a = to_tensor(one);
  report_calls("an eager op, as a + b", [&] { add(a, a); });
}

}  // namespace
}  // namespace brook

int main() {
  brook::time_loop();
  brook::time_single_ops();
}
