#include "compute/einsum/schedule.h"

#include <algorithm>

#include "compute/einsum/binding.h"
#include "compute/einsum/search.h"

namespace brook::compute {
namespace {

constexpr double kGuessedSize = 32;  // Stands in for a size that is not known.
constexpr double kLongRun = 64;      // Adjacent results past this many are no faster to write.

// An ellipsis is kept whole, as one more label, so that the steps broadcast as the einsum does.
class Scheduler {
 public:
  Scheduler(const Equation& equation, const Binding& binding)
      : equation_(equation),
        ellipsis_(static_cast<int>(equation.names.size())),
        operand_count_(static_cast<int>(equation.inputs.size())) {
    const auto size_of = [&](int label) {
      const int64_t size = binding.sizes[label];
      return size == kUnknown ? kGuessedSize : static_cast<double>(std::max<int64_t>(size, 1));
    };
    for (int label = 0; label < ellipsis_; ++label) sizes_.push_back(size_of(label));
    sizes_.push_back(binding.has_ranks ? 1 : kGuessedSize);
    for (const int label : binding.output) {
      if (label >= ellipsis_) sizes_.back() *= size_of(label);
    }
    for (const Term& term : equation.inputs)
      terms_.push_back(renamed(term, kEllipsisLabel, ellipsis_));
    output_ = renamed(equation.output, kEllipsisLabel, ellipsis_);
  }

  std::vector<ScheduledStep> run() {
    list_steps(search_order(Network(terms_, output_, sizes_)));
    find_labels();
    terms_.back() = output_;
    for (int step = static_cast<int>(steps_.size()) - 1; step >= 0; --step) {
      const int left = steps_[step].operands[0];
      const int right = steps_[step].operands[1];
      const Term& result = terms_[operand_count_ + step];
      lay_out(left, right, result, right < operand_count_);
      lay_out(right, left, result, true);
      const Term operands[] = {with_ellipsis(terms_[left]), with_ellipsis(terms_[right])};
      steps_[step].equation = equation_.spell(operands, with_ellipsis(result));
    }
    return std::move(steps_);
  }

 private:
  static Term renamed(Term term, int from, int to) {
    std::replace(term.begin(), term.end(), from, to);
    return term;
  }
  Term with_ellipsis(const Term& term) const { return renamed(term, ellipsis_, kEllipsisLabel); }

  // Depth first, so that few results are alive at once.
  void list_steps(const Tree& tree) {
    std::vector<int> numbers(tree.size(), -1);
    for (int i = 0; i < operand_count_; ++i) numbers[i] = i;
    for (std::vector<int> path = {static_cast<int>(tree.size()) - 1}; !path.empty();) {
      const TreeNode& node = tree[path.back()];
      if (numbers[node.left] < 0 || numbers[node.right] < 0) {
        path.push_back(numbers[node.left] < 0 ? node.left : node.right);
        continue;
      }
      numbers[path.back()] = operand_count_ + static_cast<int>(steps_.size());
      steps_.push_back({{numbers[node.left], numbers[node.right]}});
      path.pop_back();
    }
  }

  // Gives each result the labels that something later needs, in no particular order.
  void find_labels() {
    std::vector<int> uses(sizes_.size());
    for (const Term& term : terms_) {
      for (const int label : term) ++uses[label];
    }
    for (const int label : output_) ++uses[label];
    ++uses[ellipsis_];  // The last step checks that it is empty, if the output has none.
    for (const ScheduledStep& step : steps_) {
      Term all = terms_[step.operands[0]];
      all.append(terms_[step.operands[1]]);
      for (const int label : all) --uses[label];
      std::sort(all.begin(), all.end());
      Term& result = terms_.emplace_back();
      for (const int label : std::span(all.begin(), std::unique(all.begin(), all.end()))) {
        if (uses[label] == 0) continue;
        result.push_back(label);
        ++uses[label];
      }
    }
  }

  // In the step that makes `tensor`: 0 for a batch label, else 1 or 2 for the operand that has it.
  int origin(int tensor, int label) const {
    const ScheduledStep& step = steps_[tensor - operand_count_];
    const bool in_left = has_label(terms_[step.operands[0]], label);
    const bool in_right = has_label(terms_[step.operands[1]], label);
    return in_left && in_right ? 0 : in_left ? 1 : 2;
  }

  // How many adjacent elements the step that makes `tensor` could write as one row of a product.
  double inner_run(int tensor, const Term& layout) const {
    const int side = layout.empty() ? 0 : origin(tensor, layout.back());
    double run = 1;
    for (int i = layout.size() - 1; i >= 0 && side != 0 && origin(tensor, layout[i]) == side; --i) {
      run *= sizes_[layout[i]];
    }
    return std::min(run, kLongRun);
  }

  // Lays out an intermediate as a batch of matrices for the step that multiplies it by `partner`.
  // Each group follows the order that it has in that step's other tensors, so that its axes merge.
  void lay_out(int tensor, int partner, const Term& result, bool is_partner_fixed) {
    if (tensor < operand_count_) return;
    const Term& own = terms_[tensor];
    const Term& other = terms_[partner];
    Term batch;
    Term free;
    Term summed;
    for (const int label : result) {
      Term& group = has_label(other, label) ? batch : free;
      if (has_label(own, label) && !has_label(group, label)) group.push_back(label);
    }
    for (const int label : other) {
      if (has_label(own, label) && !has_label(result, label) && !has_label(summed, label)) {
        summed.push_back(label);
      }
    }
    if (has_label(own, ellipsis_) && !has_label(result, ellipsis_) &&
        !has_label(other, ellipsis_)) {
      batch.push_back(ellipsis_);
    }
    if (!is_partner_fixed) {
      std::ranges::stable_sort(summed, {}, [&](int label) { return origin(tensor, label); });
    }
    Term free_last = batch;
    free_last.append(summed);
    free_last.append(free);
    Term summed_last = batch;
    summed_last.append(free);
    summed_last.append(summed);
    const double lead = inner_run(tensor, free_last) - inner_run(tensor, summed_last);
    const bool feeds_rows = !result.empty() && has_label(free, result.back());
    terms_[tensor] = lead > 0 || (lead == 0 && feeds_rows) ? free_last : summed_last;
  }

  const Equation& equation_;
  int ellipsis_;
  int operand_count_;
  std::vector<double> sizes_;
  std::vector<Term> terms_;  // Of each tensor.
  Term output_;
  std::vector<ScheduledStep> steps_;
};

}  // namespace

std::vector<ScheduledStep> schedule_einsum(const Equation& equation,
                                           std::span<const PartialShape> shapes) {
  const Binding binding = bind_shapes(equation, shapes);
  if (shapes.size() > 2) return Scheduler(equation, binding).run();
  ScheduledStep only{{0}, equation.spell(equation.inputs, equation.output)};
  if (shapes.size() == 2) only.operands.push_back(1);
  return {only};
}

}  // namespace brook::compute
