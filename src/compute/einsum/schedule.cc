#include "compute/einsum/schedule.h"

#include <algorithm>

#include "compute/einsum/binding.h"
#include "compute/einsum/layout.h"
#include "compute/einsum/search.h"

namespace brook::compute {
namespace {

constexpr double kGuessedSize = 32;  // Stands in for a size that is not known.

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
    lay_out();
    for (int step = 0; step < std::ssize(steps_); ++step) {
      const auto& [left, right, result] = terms_of(step);
      const Term operands[] = {with_ellipsis(left), with_ellipsis(right)};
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

  StepTerms terms_of(int step) const {
    const ScheduledStep& own = steps_[step];
    return {terms_[own.operands[0]], terms_[own.operands[1]], terms_[operand_count_ + step]};
  }

  // First each result follows its operands. Then, from the output back, each is weighed against
  // what the next step would like.
  void lay_out() {
    const Layouts layouts(sizes_);
    const int last = static_cast<int>(steps_.size()) - 1;
    for (int step = 0; step < last; ++step) {
      terms_[operand_count_ + step] = layouts.natural(terms_of(step));
    }
    for (int step = last; step >= 0; --step) {
      for (const int side : {0, 1}) {
        const int tensor = steps_[step].operands[side];
        if (tensor < operand_count_) continue;
        const Term& partner = terms_[steps_[step].operands[1 - side]];
        terms_[tensor] = layouts.best(terms_of(tensor - operand_count_),
                                      {terms_[tensor], partner, terms_of(step).result});
      }
    }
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
