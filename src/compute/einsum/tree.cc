#include "compute/einsum/tree.h"

#include <algorithm>

namespace brook::compute {
namespace {

double saturated(double size) { return std::min(size, 1e295); }

}  // namespace

double total_operations(const Tree& tree) {
  double total = 0;
  for (const TreeNode& node : tree) total += node.operations;
  return total;
}

Network::Network(std::span<const Term> inputs, const Term& output, std::vector<double> sizes)
    : sizes_(std::move(sizes)), uses_(sizes_.size()), leaves_(inputs.size()) {
  for (const int label : output) uses_[label] = 1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Term labels = inputs[i];
    std::sort(labels.begin(), labels.end());
    for (const int label : std::span(labels.begin(), std::unique(labels.begin(), labels.end()))) {
      leaves_[i].legs.push_back({label, 1});
      ++uses_[label];
    }
  }
  for (TreeNode& leaf : leaves_) {
    std::erase_if(leaf.legs, [&](Leg leg) { return uses_[leg.label] == 1 || size(leg.label) < 2; });
    for (const Leg leg : leaf.legs) leaf.size = saturated(leaf.size * size(leg.label));
  }
}

// Calls `visit(leg, is_kept)` for each label of either tensor.
template <class Visit>
void Network::merge(const Legs& a, const Legs& b, const Visit& visit) const {
  effort_ += std::ssize(a) + std::ssize(b) + 8;
  auto x = a.begin();
  auto y = b.begin();
  while (x != a.end() && y != b.end()) {
    if (x->label != y->label) {
      visit(x->label < y->label ? *x++ : *y++, true);
      continue;
    }
    const Leg shared = {x->label, x->uses + y->uses};
    visit(shared, shared.uses < uses_[shared.label]);
    ++x;
    ++y;
  }
  for (; x != a.end(); ++x) visit(*x, true);
  for (; y != b.end(); ++y) visit(*y, true);
}

double Network::joined_size(const Legs& a, const Legs& b) const {
  double product = 1;
  merge(a, b, [&](Leg leg, bool is_kept) { product *= is_kept ? size(leg.label) : 1; });
  return saturated(product);
}

TreeNode Network::join(const Tree& tree, int left, int right) const {
  TreeNode node{.left = left, .right = right};
  node.legs.reserve(tree[left].legs.size() + tree[right].legs.size());
  double terms = 1;
  merge(tree[left].legs, tree[right].legs, [&](Leg leg, bool is_kept) {
    (is_kept ? node.size : terms) *= size(leg.label);
    if (is_kept) node.legs.push_back(leg);
  });
  node.operations = saturated(node.size * (terms > 1 ? 2 * terms : 1));
  node.size = saturated(node.size);
  return node;
}

}  // namespace brook::compute
