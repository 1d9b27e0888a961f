// Trains a small sequence model, saves it in TensorFlow's format, loads it again and predicts.
// The task: in a row of numbers such as 3 14 6 9, name the one that follows the largest.

#include <brook/brook.h>

#include <chrono>
#include <iostream>

using namespace brook;

constexpr int kSymbols = 16, kMaxLength = 10, kWidth = 48, kSteps = 1500;

// An extension type: rows of unequal length, which pass through functions and files as one value.
struct Padded {
  Tensor tokens, mask;  // Both [batch, time].
};
BROOK_EXTENSION_TYPE(Padded, "demo.Padded", tokens, mask);

std::tuple<Padded, Tensor> make_examples(int count) {
  Tensor tokens = top_k(random::uniform({count, kSymbols}), kMaxLength).indices;
  Tensor lengths = random::uniform({count, 1}, {4, kMaxLength + 1, DType::kInt32});
  Tensor largest = argmax(where(range(kMaxLength) < lengths - 1, tokens, -1), 1);
  Tensor answers = gather(tokens, largest + 1, {.axis = 1, .batch_dims = 1});
  return {{tokens, range(kMaxLength) < lengths}, answers};
}

// Variable scopes: whoever asks for "model/embedding" gets the same variable.
Tensor embedding() { return get_variable("embedding", {kSymbols, kWidth}); }

// A loop over time, of any length, that collects its states in a TensorArray.
Tensor recur(const Tensor& inputs) {
  VariableScope scope("rnn");
  Tensor length = shape_of(inputs)[0];
  auto step = [&](Tensor t, Tensor state, TensorArray states) {
    Tensor both = concat({gather(inputs, t), state}, 1);
    state = tanh(matmul(both, get_variable("kernel", {2 * kWidth, kWidth})));
    return std::tuple(t + 1, state, states.write(t, state));
  };
  TensorArray empty(DType::kFloat32, length, {.element_shape = {kUnknown, kWidth}});
  auto [t, last, states] = while_loop([&](Tensor t, Tensor, TensorArray) { return t < length; },
                                      step, std::tuple(tensor(0), zeros_like(inputs[0]), empty));
  return states.stack();
}

// Attention with einsum, over batch b, time t, features i and o, and symbols s.
Tensor logits_of(const VariableStore& store, const Padded& batch) {
  VariableScope scope(store, "model", {.reuse = Reuse::kAuto});
  Tensor states = recur(gather(embedding(), transpose(batch.tokens)));
  Tensor scores = einsum("tbi,i->bt", states, get_variable("query", {kWidth}));
  Tensor attention = softmax(where(batch.mask, 8 * scores, -1e9));
  return einsum("bt,tbi,io,so->bs", attention, states, get_variable("value", {kWidth, kWidth}),
                embedding());
}

void time_einsum() {
  Tensor a = random::normal({48, 48, 48, 48}), b = random::normal({48, 48, 48, 48});
  auto start = std::chrono::steady_clock::now();
  einsum("aebf,dfce->abcd", a, b);
  std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << "einsum aebf,dfce->abcd, each axis 48: "
            << std::lround(2 * std::pow(48, 6) / seconds.count() / 1e9) << " GFLOP/s\n";
}

int main() {
  random::set_seed(1);
  VariableStore store;
  nn::Adam adam(nn::cosine_decay(0.01, kSteps), {.clip = {.global_norm = 1}});

  // Traced once into a graph, with its gradient and the update, and then compiled.
  auto train = function([&] {
    auto [batch, answers] = make_examples(64);
    GradientTape tape;
    Tensor loss =
        reduce_mean(sparse_softmax_cross_entropy_with_logits(answers, logits_of(store, batch)));
    auto variables = store.trainable_variables();
    adam.apply(tape.gradient(loss, variables), variables);
    return loss;
  });
  nn::ProgressBar bar(std::cout, kSteps, {.label = "training"});
  for (int step = 1; step <= kSteps; ++step) bar.update(step, {{"loss", train().item<float>()}});

  TypeSpec any_batch = type_spec<Padded>({{"tokens", {DType::kInt32, {kUnknown, kUnknown}}},
                                          {"mask", {DType::kBool, {kUnknown, kUnknown}}}});
  auto predict = function([&](const Padded& batch) { return softmax(logits_of(store, batch)); },
                          {.input_signature = {{any_batch}}});
  auto [unseen, answers] = make_examples(2000);
  std::cout << "accuracy on 2000 new rows: "
            << nn::sparse_categorical_accuracy(answers, predict(unseen)).item<float>() << '\n';

  store.add("predict", SavedFunction(predict, {"batch"}));
  saved_model::save("build/demo/model", store);
  SavedFunction loaded = saved_model::load("build/demo/model").function("predict");
  Padded row = {tensor({3, 14, 6, 9, 1}, {1, 5}), ones({1, 5}, DType::kBool)};
  std::cout << "saved and loaded build/demo/model; in 3 14 6 9 1, the largest is followed by "
            << argmax(loaded.call<Tensor>(row), 1).item<int64_t>() << '\n';

  time_einsum();
}
