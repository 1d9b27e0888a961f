#include "autodiff/walk.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"

namespace brook::autodiff {
namespace {

// The gradients that have reached one tensor. Dense ones are added as they come, so that one is
// held at a time; sparse ones stay sparse unless a dense one joins them.
class Sum {
 public:
  void add(const Gradient& term) {
    if (term.is_sparse()) {
      sparse_.push_back(term.slices());
    } else {
      dense_ = dense_.defined() ? add_n({dense_, term}) : term.dense();
    }
  }

  Gradient total() {
    if (sparse_.size() > 1) sparse_ = {joined()};
    if (sparse_.empty()) return dense_;
    if (!dense_.defined()) return sparse_[0];
    add(Gradient(std::exchange(sparse_, {})[0]).dense());
    return dense_;
  }

 private:
  IndexedSlices joined() const {
    const bool are_mixed = std::ranges::any_of(sparse_, [&](const IndexedSlices& term) {
      return term.indices.dtype() != sparse_[0].indices.dtype();
    });
    std::vector<Tensor> values;
    std::vector<Tensor> indices;
    for (const IndexedSlices& term : sparse_) {
      values.push_back(term.values);
      indices.push_back(are_mixed ? cast(term.indices, DType::kInt64) : term.indices);
    }
    return {concat(values, 0), concat(indices, 0), sparse_[0].dense_shape};
  }

  Tensor dense_;
  std::vector<IndexedSlices> sparse_;
};

void add_if_any(const std::vector<TensorKey>& from, const std::vector<TensorKey>& to,
                KeySet& keys) {
  if (std::ranges::none_of(from, [&](const TensorKey& key) { return keys.contains(key); })) return;
  for (const TensorKey& key : to) {
    if (key.defined()) keys.insert(key);
  }
}

// A source's gradient is complete once the walk has visited the first step that takes it.
struct FirstUse {
  size_t step;
  size_t source;
};

// In the order of the steps.
std::vector<FirstUse> first_uses(Steps steps, std::span<const TensorKey> sources) {
  std::unordered_map<TensorKey, size_t, TensorKey::Hash> first;
  for (const TensorKey& source : sources) first.emplace(source, 0);
  for (size_t i = steps.size(); i-- > 0;) {
    for (const TensorKey& key : steps[i]->input_keys()) {
      if (const auto found = first.find(key); found != first.end()) found->second = i;
    }
  }
  std::vector<FirstUse> uses;
  for (size_t i = 0; i < sources.size(); ++i) uses.push_back({first[sources[i]], i});
  std::ranges::sort(uses, {}, [](const FirstUse& use) { return std::pair(use.step, use.source); });
  return uses;
}

class Walk {
 public:
  Walk(Steps steps, std::span<const TensorKey> sources) : sources_(sources.begin(), sources.end()) {
    sources_.erase(TensorKey());
    active_ = sources_;
    add_dependents(steps, active_);
  }

  void add(const TensorKey& key, const Gradient& gradient) {
    if (!gradient.is_none() && active_.contains(key)) sums_[key].add(gradient);
  }

  Gradient take(const TensorKey& key) {
    const auto found = sums_.find(key);
    if (found == sums_.end()) return {};
    Gradient total = found->second.total();
    if (!sources_.contains(key)) sums_.erase(found);
    return total;
  }

  void visit(Request& request, Step& step) {
    const auto has_gradient = [&](const TensorKey& key) { return sums_.contains(key); };
    if (std::ranges::none_of(step.output_keys(), has_gradient)) return;
    std::vector<bool> needs;
    for (const TensorKey& key : step.input_keys()) needs.push_back(active_.contains(key));
    if (std::ranges::find(needs, true) == needs.end()) return;
    Gradients arrived;
    for (const TensorKey& key : step.output_keys()) arrived.push_back(take(key));
    const Gradients gradients = step.differentiate(request, std::move(needs), std::move(arrived));
    for (int i = 0; i < step.num_inputs(); ++i) add(step.input_keys()[i], gradients[i]);
  }

 private:
  KeySet sources_;
  KeySet active_;  // The sources, and what depends on them.
  std::unordered_map<TensorKey, Sum, TensorKey::Hash> sums_;
};

}  // namespace

void add_dependents(Steps steps, KeySet& keys) {
  for (const auto& step : steps) add_if_any(step->input_keys(), step->output_keys(), keys);
}

void add_dependencies(Steps steps, KeySet& keys) {
  for (size_t i = steps.size(); i-- > 0;) {
    add_if_any(steps[i]->output_keys(), steps[i]->input_keys(), keys);
  }
}

Gradients walk(Request& request, Steps steps, std::span<const Seed> seeds,
               std::span<const TensorKey> sources, Afterwards afterwards, const OnReady& on_ready) {
  Walk walk(steps, sources);
  for (const Seed& seed : seeds) walk.add(seed.target, seed.gradient);
  std::vector<FirstUse> waiting = on_ready ? first_uses(steps, sources) : std::vector<FirstUse>();
  const auto report_from = [&](size_t step) {
    for (; !waiting.empty() && waiting.back().step >= step; waiting.pop_back()) {
      on_ready(waiting.back().source, walk.take(sources[waiting.back().source]));
    }
  };
  for (size_t i = steps.size(); i-- > 0;) {
    walk.visit(request, *steps[i]);
    if (afterwards == Afterwards::kReleaseValues) steps[i]->release();
    report_from(i);
  }
  report_from(0);
  Gradients gradients;
  for (const TensorKey& source : sources) gradients.push_back(walk.take(source));
  return gradients;
}

Gradient seed_for(const Tensor& target, const Tensor& given) {
  if (!is_differentiable(target.dtype())) return {};
  const TensorType type = gradient_type(type_of(target));
  if (!given.defined()) {
    if (target.dtype() == DType::kInvalid) output_of(target).node->def();  // Throws the fault.
    if (is_handle(target.dtype())) {
      throw invalid_argument("a target of dtype {} needs a seed", target.dtype());
    }
    return ones_like(target);
  }
  if (given.dtype() != type.dtype || !given.static_shape().is_compatible_with(type.shape)) {
    throw invalid_argument("a seed must be like its target, which is {}{}, but it is {}{}",
                           type.dtype, type.shape, given.dtype(), given.static_shape());
  }
  return given;
}

}  // namespace brook::autodiff
