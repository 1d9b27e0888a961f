// A tour of TensorArray: collecting a loop's values, their gradients, and the gradient array.

#include <brook/brook.h>

#include <iostream>

using namespace brook;

namespace {

// x, x * x, ... for as long as they stay below 100: the number of steps depends on the data.
void through_a_loop() {
  auto powers = function([](const Tensor& x) {
    TensorArray empty(DType::kFloat32, 0, {.dynamic_size = true});
    auto [next, found] = while_loop([](Tensor power, TensorArray) { return power < 100; },
                                    [&](Tensor power, TensorArray all) {
                                      return std::tuple(power * x, all.write(all.size(), power));
                                    },
                                    std::tuple(x, empty));
    return found.stack();
  });

  Tensor x = tensor(3.f);
  GradientTape tape;
  tape.watch(x);
  Tensor y = powers(x);                // 3, 9, 27, 81
  Tensor slope = tape.gradient(y, x);  // 1 + 6 + 27 + 108

  std::cout << "powers: " << y << "\nslope of their sum: " << slope << '\n';
}

// What a TensorFlow 1 graph does in its backward pass.
void the_gradient_array() {
  v1::Graph graph;
  auto in_graph = graph.as_default();
  Tensors array = raw_op("TensorArrayV3", {2}, {{"dtype", DType::kFloat32}});
  Tensor flow = raw_op("TensorArrayWriteV3", {array[0], 0, 5.f, array[1]})[0];
  Tensors sums = raw_op("TensorArrayGradV3", {array[0], flow}, {{"source", "gradients"}});
  flow = raw_op("TensorArrayWriteV3", {sums[0], 0, 1.f, sums[1]})[0];
  flow = raw_op("TensorArrayWriteV3", {sums[0], 0, 2.f, flow})[0];
  Tensor total = raw_op("TensorArrayReadV3", {sums[0], 0, flow}, {{"dtype", DType::kFloat32}})[0];

  std::cout << "two writes to one index add up: " << v1::Session(graph).run({total})[0] << '\n';
}

}  // namespace

int main() {
  through_a_loop();
  the_gradient_array();
}
