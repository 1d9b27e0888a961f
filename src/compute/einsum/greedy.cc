#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>
#include <utility>

#include "compute/einsum/search.h"

namespace brook::compute {
namespace {

// Of the tensors that share a label, only so many are tried as partners through it. Otherwise a
// batch label would make every pair a candidate.
constexpr size_t kMaxPartners = 12;

class Greedy {
 public:
  Greedy(const Network& network, int trial)
      : network_(network),
        tree_(network.leaves()),
        holders_(network.label_count()),
        random_(static_cast<uint64_t>(trial)) {
    if (trial == 0) return;
    weight_ = std::exp2(4 * uniform() - 2);
    noise_ = trial % 2 == 0 ? uniform() : 0.01;
  }

  Tree run() {
    const int leaves = static_cast<int>(tree_.size());
    for (int node = 0; node < leaves; ++node) admit(node);
    for (int step = 1; step < leaves; ++step) {
      const auto [left, right] = take_pair();
      tree_.push_back(network_.join(tree_, left, right));
      for (const int node : {left, right}) {
        for (const Leg leg : tree_[node].legs) std::erase(holders_[leg.label], node);
      }
      admit(leaves + step - 1);
    }
    return std::move(tree_);
  }

 private:
  struct Candidate {
    double score;
    int left;
    int right;
    auto operator<=>(const Candidate&) const = default;
  };
  using Queue = std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>>;

  double uniform() {
    random_ = (random_ + 1) * 0x9e3779b97f4a7c15U;
    random_ ^= random_ >> 29;
    return static_cast<double>(random_ >> 11) * 0x1p-53;
  }

  // Queues the pairs of a new node and those that it shares a label with.
  void admit(int node) {
    const TreeNode& own = tree_[node];
    is_taken_.push_back(false);
    last_paired_with_.push_back(-1);
    by_size_.push({own.size, node, node});
    for (const Leg leg : own.legs) {
      const std::span<const int> holders = holders_[leg.label];
      for (const int partner : holders.last(std::min(holders.size(), kMaxPartners))) {
        if (std::exchange(last_paired_with_[partner], node) == node) continue;
        const TreeNode& other = tree_[partner];
        double size = network_.joined_size(own.legs, other.legs);
        if (noise_ > 0) size *= 1 + noise_ * uniform();
        pairs_.push({size - weight_ * (own.size + other.size), partner, node});
      }
      holders_[leg.label].push_back(node);
    }
  }

  // Null if nothing in `queue` is still free.
  std::optional<Candidate> take_best(Queue& queue) {
    for (; !queue.empty(); queue.pop()) {
      const Candidate best = queue.top();
      if (is_taken_[best.left] || is_taken_[best.right]) continue;
      is_taken_[best.left] = is_taken_[best.right] = true;
      return best;
    }
    return std::nullopt;
  }

  // Tensors that share nothing are multiplied smallest first.
  std::pair<int, int> take_pair() {
    if (const std::optional<Candidate> pair = take_best(pairs_)) return {pair->left, pair->right};
    const int smallest = take_best(by_size_)->left;
    return {smallest, take_best(by_size_)->left};
  }

  const Network& network_;
  Tree tree_;
  std::vector<std::vector<int>> holders_;  // The free nodes that have each label.
  std::vector<bool> is_taken_;
  std::vector<int> last_paired_with_;
  Queue pairs_;
  Queue by_size_;
  uint64_t random_;
  double weight_ = 1;
  double noise_ = 0;
};

}  // namespace

Tree greedy_order(const Network& network, int trial) { return Greedy(network, trial).run(); }

}  // namespace brook::compute
