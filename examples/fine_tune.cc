// Fine-tunes a SavedModel that gives class probabilities along its last axis.
//
//     example_fine_tune MODEL [STEPS]
//
// The task is made up, so that any such model will do: on random inputs, prefer the class after the
// one that the model now prefers. The loss is measured on inputs that training never sees.

#include <brook/brook.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

using namespace brook;

namespace {

constexpr int64_t kBatchSize = 8;
constexpr float kLearningRate = 0.01f;

// Whole numbers below 32, which suit token ids as well as pixels.
NamedTensors random_batch(const Signature& signature) {
  NamedTensors batch;
  for (const auto& [key, input] : signature.inputs) {
    Shape shape = input.shape.dims();
    for (int64_t& size : shape) size = size == kUnknown ? kBatchSize : size;
    batch[key] = cast(floor(random::uniform(shape) * 32), input.dtype);
  }
  return batch;
}

// `original` stays as it was loaded, and gives the labels.
Tensor loss_of(const Model& model, const Model& original, const NamedTensors& batch) {
  const Tensor before = original.run(batch).begin()->second;
  const int64_t num_classes = before.dim(-1);
  const Tensor labels = one_hot((argmax(before, -1) + 1) % num_classes, num_classes);
  const Tensor probabilities = model(batch).begin()->second;
  return -reduce_mean(reduce_sum(labels * log(probabilities + 1e-7), -1));
}

void fine_tune(const std::string& path, int num_steps) {
  const Model original = Model::load(path);
  const Model model = Model::load(path);
  const std::vector<Variable> weights = model.trainable_variables();
  const NamedTensors unseen = random_batch(model.signature());
  nn::Adam adam(kLearningRate);
  std::cout << weights.size() << " trainable variables\n";

  for (int step = 0; step <= num_steps; ++step) {
    if (step % 10 == 0 || step == num_steps) {
      std::cout << "step " << step << ": loss " << loss_of(model, original, unseen).item<float>()
                << '\n';
    }
    if (step == num_steps) break;
    GradientTape tape;
    const Tensor loss = loss_of(model, original, random_batch(model.signature()));
    adam.apply(tape.gradient(loss, weights), weights);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    std::cerr << "usage: " << argv[0] << " MODEL [STEPS]\n";
    return 2;
  }
  try {
    random::set_seed(1);
    fine_tune(argv[1], argc == 3 ? std::atoi(argv[2]) : 50);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
