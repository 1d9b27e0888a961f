// A tour of einsum: on tensors, on a whole network, and on memory of your own.

#include <brook/brook.h>

#include <iostream>
#include <vector>

using namespace brook;

namespace {

void on_tensors() {
  const Tensor a = tensor({1.f, 2.f, 3.f, 4.f}, {2, 2});
  std::cout << "product:  " << einsum("ij,jk->ik", a, a) << '\n';
  std::cout << "trace:    " << einsum("ii", a) << '\n';
  std::cout << "diagonal: " << einsum("i->ii", a[0]) << '\n';
}

// The partition function of a ring of spins: one matrix for each bond, with integers for labels.
void on_a_network() {
  constexpr int kSpins = 200;
  const Tensor bond = exp(tensor({0.5, -0.5, -0.5, 0.5}, {2, 2}));
  EinsumLabels ring;
  for (int i = 0; i < kSpins; ++i) ring.inputs.push_back({i, (i + 1) % kSpins});
  const Tensor sum = einsum(ring, std::vector<Tensor>(kSpins, bond));
  std::cout << "log Z for each spin: " << (log(sum) / kSpins).item<double>() << '\n';
}

// Adds the product of three arrays to a fourth at each step of a simulation.
void on_own_memory() {
  constexpr int64_t kCells = 500;
  constexpr int64_t kModes = 8;
  const std::vector<double> basis(kModes * kModes, 0.125);
  const std::vector<double> field(kCells * kModes * kModes, 1.0);
  std::vector<double> state(field.size(), 0.0);

  const StridedLayout column_major = {.shape = {kModes, kModes}, .strides = {1, kModes}};
  EinsumPlan plan("ip,jq,epq->eij", DType::kFloat64,
                  {column_major, column_major, {.shape = {kCells, kModes, kModes}}});
  std::cout << '\n' << plan.explain();
  for (int step = 0; step < 10; ++step) {
    plan.run({basis.data(), basis.data(), field.data()}, state.data(), {.alpha = 0.1, .beta = 1});
  }
  std::cout << "state after 10 steps: " << state[0] << '\n';
}

}  // namespace

int main() {
  on_tensors();
  on_a_network();
  on_own_memory();
}
