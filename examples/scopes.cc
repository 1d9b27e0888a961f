// A tour of scopes: names for ops, and variables that are shared by name.

#include <brook/brook.h>

#include <iostream>

using namespace brook;

namespace {

Tensor dense(const Tensor& x, int64_t units) {
  VariableScope scope("", {.default_name = "dense"});
  Variable w = get_variable("w", {x.dim(-1), units});
  Variable b = get_variable("b", {units}, {.initializer = initializers::zeros()});
  return tanh(matmul(x, w) + b);
}

Tensor encode(const Tensor& x, Reuse reuse) {
  VariableScope scope("encoder", {.regularizer = regularizers::l2(1e-3), .reuse = reuse});
  return dense(dense(x, 16), 4);
}

// Two towers with one set of weights, trained to tell their inputs apart.
void in_a_graph() {
  v1::Graph graph;
  auto in_graph = graph.as_default();
  Tensor left = encode(random::normal({32, 8}, {.mean = -1}), Reuse::kNo);
  Tensor right = encode(random::normal({32, 8}, {.mean = 1}), Reuse::kYes);
  std::cout << "ops: " << v1::name_of(left) << ", " << v1::name_of(right) << '\n';

  VariableStore store = VariableStore::current();
  for (const Variable& w : store.trainable_variables("encoder"))
    std::cout << "variable: " << w.name() << '\n';
  try {
    encode(zeros({1, 8}), Reuse::kNo);
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
  }

  Tensor loss = reduce_mean(square(right - left - 1)) + store.regularization_loss();
  auto variables = store.trainable_variables();
  Tensor train = nn::Adam(0.05).apply(gradients({loss}, variables), variables);
  v1::Session session(graph);
  session.initialize_variables();
  for (int step = 0; step <= 60; ++step) {
    const auto value = session.run({loss, train})[0].item<float>();
    if (step % 20 == 0) std::cout << "loss " << value << '\n';
  }
}

void with_options() {
  VariableStore store;
  VariableScope scope(store, "words", {.partitioner = fixed_size_partitioner(3)});
  Weight table = get_variable("table", {1000, 8});
  Tensor rows = table.gather({7, 999});

  for (const Variable& part : table.parts()) {
    std::cout << part.name() << ' ' << part.shape().to_string() << '\n';
  }
  std::cout << "rows " << rows.shape().to_string() << '\n';

  auto rounded = [](const Getter& next, const VariableRequest& request) {
    Tensor w = next(request);
    return w + stop_gradient(round(w * 16) / 16 - w);
  };
  VariableScope quantized("quantized", {.custom_getter = rounded});
  Tensor coarse = get_variable("w", {4});

  std::cout << "in sixteenths: " << coarse * 16 << '\n';
}

}  // namespace

int main() {
  in_a_graph();
  with_options();
}
