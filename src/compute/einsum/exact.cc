#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "compute/einsum/search.h"

// The best order of a few tensors, by dynamic programming over their subsets. A set is a bit mask.

namespace brook::compute {
namespace {

// A connected part of a tree: some steps, the top one first, and the nodes that they multiply.
struct Piece {
  std::vector<int> steps;
  std::vector<int> operands;
};

// Grows through the dearest steps.
Piece piece_at(const Tree& tree, int top, int width) {
  Piece piece{.operands = {top}};
  while (std::ssize(piece.operands) < width) {
    int& dearest = *std::ranges::max_element(piece.operands, {},
                                             [&](int node) { return tree[node].operations; });
    const TreeNode& node = tree[dearest];
    if (node.is_leaf()) break;
    piece.steps.push_back(std::exchange(dearest, node.left));
    piece.operands.push_back(node.right);
  }
  return piece;
}

// Makes each entry the sum of those of its subsets.
void sum_over_subsets(std::vector<double>& values) {
  for (size_t bit = 1; bit < values.size(); bit *= 2) {
    for (size_t set = bit; set < values.size(); set = (set + 1) | bit) {
      values[set] += values[set ^ bit];
    }
  }
}

// For each set of operands, the product of the sizes of the labels that it has, and of those that
// nothing outside it has. Multiplying sets A and B loops over the labels that A | B has, less those
// that either has already summed away.
struct SetSizes {
  std::vector<double> touched;
  std::vector<double> closed;
};

SetSizes set_sizes(const Network& network, const Tree& tree, const std::vector<int>& operands) {
  struct Use {
    Leg leg;
    uint32_t set;
  };
  std::vector<Use> uses;
  for (size_t i = 0; i < operands.size(); ++i) {
    for (const Leg leg : tree[operands[i]].legs) uses.push_back({leg, 1U << i});
  }
  std::ranges::sort(uses, {}, [](const Use& use) { return use.leg.label; });
  network.add_effort(16 * std::ssize(uses));

  const size_t sets = size_t{1} << operands.size();
  std::vector<double> within(sets);  // Logarithms, which cannot overflow.
  SetSizes sizes{std::vector<double>(sets), std::vector<double>(sets)};
  for (auto use = uses.begin(); use != uses.end();) {
    Use all = {{use->leg.label, 0}, 0};
    for (; use != uses.end() && use->leg.label == all.leg.label; ++use) {
      all.leg.uses += use->leg.uses;
      all.set |= use->set;
    }
    const double bits = std::log2(network.size(all.leg.label));
    within[all.set] += bits;
    if (all.leg.uses == network.uses(all.leg.label)) sizes.closed[all.set] += bits;
  }
  sum_over_subsets(within);
  sum_over_subsets(sizes.closed);
  for (size_t set = 0; set < sets; ++set) {
    sizes.touched[set] = std::exp2(within[sets - 1] - within[(sets - 1) ^ set]);
    sizes.closed[set] = std::exp2(sizes.closed[set]);
  }
  return sizes;
}

// For each set, the part of it that is the left operand of its last step.
std::vector<uint32_t> best_splits(const SetSizes& sizes) {
  struct Best {
    double operations;
    double per_closed;
  };
  const auto sets = static_cast<uint32_t>(sizes.touched.size());
  std::vector<Best> best(sets);
  std::vector<uint32_t> splits(sets);
  for (uint32_t set = 1; set < sets; ++set) {
    const uint32_t rest = set & (set - 1);
    double least = rest == 0 ? 0 : INFINITY;
    uint32_t split = set ^ rest;
    for (uint32_t right = rest; right != 0; right = (right - 1) & rest) {
      const Best& a = best[set ^ right];
      const Best& b = best[right];
      const double open = a.per_closed * b.per_closed;
      const double products = sizes.touched[set] * open;
      const bool sums = sizes.closed[set] * open > 1.5;
      const double operations = a.operations + b.operations + (sums ? 2 * products : products);
      if (operations < least) {
        least = operations;
        split = set ^ right;
      }
    }
    best[set] = {least, 1 / sizes.closed[set]};
    splits[set] = split;
  }
  return splits;
}

// Appends the steps that contract `set` to `tree`, and returns the last.
int append_steps(const Network& network, Tree& tree, const std::vector<int>& operands,
                 const std::vector<uint32_t>& splits, uint32_t set) {
  if (std::has_single_bit(set)) return operands[std::countr_zero(set)];
  const int left = append_steps(network, tree, operands, splits, splits[set]);
  const int right = append_steps(network, tree, operands, splits, set ^ splits[set]);
  tree.push_back(network.join(tree, left, right));
  return static_cast<int>(tree.size()) - 1;
}

}  // namespace

bool reorder_exactly(const Network& network, Tree& tree, int top, int width) {
  const Piece piece = piece_at(tree, top, width);
  if (piece.operands.size() < 3) return false;
  const std::vector<uint32_t> splits = best_splits(set_sizes(network, tree, piece.operands));
  network.add_effort(24 * std::ssize(splits));

  const int first = static_cast<int>(tree.size());
  const int count = static_cast<int>(piece.steps.size());
  append_steps(network, tree, piece.operands, splits, static_cast<uint32_t>(splits.size() - 1));
  double before = 0;
  double after = 0;
  for (int i = 0; i < count; ++i) {
    before += tree[piece.steps[i]].operations;
    after += tree[first + i].operations;
  }
  const bool improves = after < before * (1 - 1e-12);
  if (improves) {
    // The new steps take the places of the old, and the last that of the top.
    const auto place = [&](int node) {
      return node < first ? node : piece.steps[count - 1 - (node - first)];
    };
    for (int node = first; node < first + count; ++node) {
      TreeNode& step = tree[place(node)] = std::move(tree[node]);
      step.left = place(step.left);
      step.right = place(step.right);
    }
  }
  tree.resize(first);
  return improves;
}

}  // namespace brook::compute
