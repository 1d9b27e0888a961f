#pragma once

// An order of contraction as a binary tree, with its cost: what the searches work on.

#include <cstdint>
#include <span>
#include <vector>

#include "compute/einsum/equation.h"

namespace brook::compute {

// A label of a tensor, and how many of the operands that went into that tensor had it. A label is
// summed away once they are all there are.
struct Leg {
  int label;
  int uses;
};
using Legs = std::vector<Leg>;  // In the order of their labels.

struct TreeNode {
  Legs legs;
  double size = 1;
  double operations = 0;  // Of this step alone.
  int left = -1;
  int right = -1;

  bool is_leaf() const { return left < 0; }
};

// The leaves, then the steps. The root is last.
using Tree = std::vector<TreeNode>;

double total_operations(const Tree& tree);

// The labels of one einsum. Sizes and costs saturate, so that they stay finite.
class Network {
 public:
  Network(std::span<const Term> inputs, const Term& output, std::vector<double> sizes);

  // The operands, already summed over the labels that they alone have.
  const Tree& leaves() const { return leaves_; }
  int label_count() const { return static_cast<int>(sizes_.size()); }
  double size(int label) const { return sizes_[label]; }
  // The output counts as a use.
  int uses(int label) const { return uses_[label]; }

  // The size of the product of two tensors.
  double joined_size(const Legs& a, const Legs& b) const;
  // The step that multiplies two nodes. Each product costs one operation, or two if it is summed.
  TreeNode join(const Tree& tree, int left, int right) const;

  // The legs visited so far: a measure of time that does not make results depend on the machine.
  int64_t effort() const { return effort_; }
  void add_effort(int64_t amount) const { effort_ += amount; }

 private:
  template <class Visit>
  void merge(const Legs& a, const Legs& b, const Visit& visit) const;

  std::vector<double> sizes_;
  std::vector<int> uses_;
  Tree leaves_;
  mutable int64_t effort_ = 0;
};

}  // namespace brook::compute
