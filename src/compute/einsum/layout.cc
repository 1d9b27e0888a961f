#include "compute/einsum/layout.h"

#include <algorithm>

#include "core/function_ref.h"

// The engine reads and writes any layout, so all that matters is how long the runs are that it can
// move as vectors, and whether it must transpose a large tensor.

namespace brook::compute {
namespace {

constexpr double kLongRun = 64;  // A longer run is no faster to move.
// These are in passes over a tensor's memory.
constexpr double kRunStart = 8;  // For each run, in elements.
constexpr double kTransposing = 1.5;
// The estimates miss how far apart runs lie, so a layout that reorders more must clearly gain.
constexpr double kClearGain = 0.9;

// Which of the step's tensors have `label`, as bits: so whether it is a batch, row, column or sum.
int role(const StepTerms& step, int label) {
  return int{has_label(step.left, label)} | int{has_label(step.right, label)} << 1 |
         int{has_label(step.result, label)} << 2;
}

// Appends those labels of `order` that are in `wanted` but not yet in `term`, and that `other` has
// or, if not `is_shared`, lacks.
void append_group(Term& term, const Term& order, const Term& wanted, const Term& other,
                  bool is_shared) {
  for (const int label : order) {
    if (has_label(other, label) == is_shared && has_label(wanted, label) &&
        !has_label(term, label)) {
      term.push_back(label);
    }
  }
}

// The batch, then the labels of `outer` alone, then those of `inner` alone.
Term as_product(const Term& outer, const Term& inner, const Term& labels) {
  Term term;
  append_group(term, inner, labels, outer, true);
  append_group(term, outer, labels, inner, false);
  append_group(term, inner, labels, outer, false);
  return term;
}

// The order of `host`, with the labels that only `guest` has in the place of its first sum.
Term in_place_of_sum(const Term& host, const Term& guest, const Term& labels) {
  Term term;
  for (const int label : host) {
    if (!has_label(labels, label)) {
      append_group(term, guest, labels, host, false);
    } else if (!has_label(term, label)) {
      term.push_back(label);
    }
  }
  append_group(term, guest, labels, host, false);
  return term;
}

// `user.left` as a batch of matrices, each group in the order that it has in another tensor.
Term as_operand(const StepTerms& user, bool is_sum_inner) {
  Term term;
  append_group(term, user.result, user.left, user.right, true);
  if (is_sum_inner) append_group(term, user.result, user.left, user.right, false);
  append_group(term, user.right, user.left, user.result, false);
  append_group(term, user.result, user.left, user.right, false);
  append_group(term, user.left, user.left, user.right, false);
  return term;
}

// The first of `choices` unless a later one is clearly cheaper.
Term cheapest(std::span<const Term> choices, FunctionRef<double(const Term&)> cost) {
  const Term* best = choices.data();
  double to_beat = cost(*best) * kClearGain;
  for (const Term& term : choices.subspan(1)) {
    if (const double own = cost(term); own < to_beat) {
      to_beat = own;
      best = &term;
    }
  }
  return *best;
}

}  // namespace

double Layouts::size_of(const Term& term) const {
  double size = 1;
  for (const int label : term) size *= sizes_[label];
  return std::min(size, 1e295);
}

// How many adjacent elements at the end of `term` have labels of one role, which `twin`, if there
// is one, ends with too.
double Layouts::inner_run(const Term& term, const StepTerms& step, const Term* twin) const {
  double run = 1;
  for (int back = 1; back <= term.size() && run < kLongRun; ++back) {
    const int label = term[term.size() - back];
    if (role(step, label) != role(step, term.back())) break;
    if (twin != nullptr && (back > twin->size() || (*twin)[twin->size() - back] != label)) break;
    run *= sizes_[label];
  }
  return std::min(run, kLongRun);
}

// An estimate of the time that a step spends on moving its tensors.
double Layouts::traffic(const StepTerms& step) const {
  const auto passes = [&](const Term& term, const Term* twin) {
    return 1 + kRunStart / inner_run(term, step, twin);
  };
  const auto reading = [&](const Term& own, const Term& other) -> double {
    if (own.empty()) return 1;
    const int inner = own.back();
    const Term& guide = has_label(step.result, inner) ? step.result : other;
    if (!guide.empty() && guide.back() == inner) return passes(own, &guide);
    // An inner axis that is kept must move outwards. One that is summed clashes only with the other
    // operand's, if that is summed too.
    const bool clashes =
        &guide != &other || (!other.empty() && role(step, other.back()) == role(step, inner));
    return passes(own, nullptr) + (clashes ? kTransposing : 0);
  };
  const Term* source = nullptr;  // Its runs are those in which the result is written.
  for (const Term* operand : {&step.left, &step.right}) {
    if (operand->empty() || step.result.empty()) continue;
    if (operand->back() == step.result.back()) source = operand;
  }
  return size_of(step.result) * passes(step.result, source) +
         size_of(step.left) * reading(step.left, step.right) +
         size_of(step.right) * reading(step.right, step.left);
}

Term Layouts::natural(const StepTerms& step) const {
  const bool is_left_larger = size_of(step.left) >= size_of(step.right);
  const Term& large = is_left_larger ? step.left : step.right;
  const Term& small = is_left_larger ? step.right : step.left;
  const Term choices[] = {in_place_of_sum(large, small, step.result),
                          as_product(small, large, step.result),
                          as_product(large, small, step.result)};
  return cheapest(choices,
                  [&](const Term& term) { return traffic({step.left, step.right, term}); });
}

Term Layouts::best(const StepTerms& maker, const StepTerms& user) const {
  const Term choices[] = {maker.result, as_product(maker.left, maker.right, maker.result),
                          as_product(maker.right, maker.left, maker.result), as_operand(user, true),
                          as_operand(user, false)};
  return cheapest(choices, [&](const Term& term) {
    return traffic({maker.left, maker.right, term}) + traffic({term, user.right, user.result});
  });
}

}  // namespace brook::compute
