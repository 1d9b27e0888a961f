#include "compute/einsum/search.h"

#include <algorithm>
#include <numeric>

namespace brook::compute {
namespace {

constexpr int kMaxTrials = 32;
constexpr size_t kTreesRefined = 4;
constexpr int kPieceWidth = 8;
// In the units of Network::effort, of which one takes a few nanoseconds.
constexpr int64_t kGreedyEffort = 10'000'000;
constexpr int64_t kRefineEffort = 30'000'000;
// A step with a smaller share of the operations is not worth reordering.
constexpr double kNegligibleShare = 1e-6;

// Reorders pieces of the tree, dearest first, until none improves or the effort reaches `limit`.
void refine(const Network& network, Tree& tree, int64_t limit) {
  std::vector<int> steps(tree.size() - network.leaves().size());
  std::iota(steps.begin(), steps.end(), static_cast<int>(network.leaves().size()));
  for (bool improved = true; improved;) {
    improved = false;
    std::ranges::stable_sort(steps, {}, [&](int step) { return -tree[step].operations; });
    const double negligible = total_operations(tree) * kNegligibleShare;
    for (const int step : steps) {
      if (network.effort() > limit) return;
      const TreeNode& node = tree[step];
      if (node.operations + tree[node.left].operations + tree[node.right].operations > negligible) {
        improved |= reorder_exactly(network, tree, step, kPieceWidth);
      }
    }
  }
}

}  // namespace

Tree search_order(const Network& network) {
  const int count = static_cast<int>(network.leaves().size());
  std::vector<Tree> best = {greedy_order(network, 0)};
  if (count <= kMaxExactOperands) {
    reorder_exactly(network, best[0], 2 * count - 2, count);
    return std::move(best[0]);
  }
  for (int trial = 1; trial < kMaxTrials && network.effort() < kGreedyEffort; ++trial) {
    Tree tree = greedy_order(network, trial);
    const auto place = std::ranges::upper_bound(best, total_operations(tree), {}, total_operations);
    best.insert(place, std::move(tree));
    if (best.size() > kTreesRefined) best.pop_back();
  }
  const int64_t limit = network.effort() + kRefineEffort;
  for (Tree& tree : best) refine(network, tree, limit);
  return std::move(*std::ranges::min_element(best, {}, total_operations));
}

}  // namespace brook::compute
