#include "distribute/gradient_sum.h"

#include <algorithm>
#include <utility>

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "distribute/collectives.h"
#include "graph/apply.h"

namespace brook::distribute {
namespace {

Gradient add_terms(const std::vector<Gradient>& terms) {
  if (terms.size() <= 1) return terms.empty() ? Gradient() : terms[0];
  const bool are_sparse = std::ranges::all_of(terms, &Gradient::is_sparse);
  Tensors values;
  Tensors indices;
  for (const Gradient& term : terms) {
    values.push_back(are_sparse ? term.slices().values : term.dense());
    if (are_sparse) indices.push_back(cast(term.slices().indices, DType::kInt64));
  }
  if (!are_sparse) return add_n(values);
  return IndexedSlices{concat(values, 0), concat(indices, 0), terms[0].slices().dense_shape};
}

IndexedSlices gathered(const IndexedSlices& own, size_t index) {
  const auto gather = [what = format("sparse gradient {}", index)](const Tensor& x) {
    return exchange_parts(Replica::running()->strategy(), Exchange::kGather, {x}, {}, what)[0];
  };
  return {gather(own.values), gather(cast(own.indices, DType::kInt64)), own.dense_shape};
}

}  // namespace

std::vector<Gradient> add_offers(const std::vector<Offer>& offers) {
  std::vector<Gradient> sums;
  for (size_t i = 0; i < offers[0].size(); ++i) {
    std::vector<Gradient> terms;
    for (const Offer& offer : offers) {
      if (!offer[i].is_none()) terms.push_back(offer[i]);
    }
    sums.push_back(add_terms(terms));
  }
  return sums;
}

// Sizes come from the variables, so that all ranks fill the same buckets, eager or traced.
void GradientSum::add(size_t index, const Gradient& gradient) {
  gradients_[index] = gradient;
  if (gradient.is_none() || gradient.is_sparse()) return;
  const Variable& variable = variables_[index];
  if (!open_.indices.empty() && variables_[open_.indices[0]].dtype() != variable.dtype()) send();
  open_.indices.push_back(static_cast<int64_t>(index));
  open_.bytes +=
      std::max<int64_t>(variable.shape().num_elements(), 0) * dtype_size(variable.dtype());
  if (open_.bytes >= bucket_bytes_) send();
}

void GradientSum::send() {
  Tensors values;
  for (const int64_t i : open_.indices) values.push_back(std::exchange(gradients_[i], {}).dense());
  open_.pending = op("_StartSum", values, {{"what", format("gradients {}", open_.indices)}});
  sent_.push_back(std::exchange(open_, {}));
}

std::vector<Gradient> GradientSum::finish() {
  if (!open_.indices.empty()) send();
  for (const Bucket& bucket : sent_) {
    std::vector<PartialShape> shapes;
    for (const int64_t i : bucket.indices) shapes.push_back(variables_[i].shape());
    const Tensors sums = apply_op("_FinishSum", {bucket.pending},
                                  {{"N", static_cast<int>(shapes.size())},
                                   {"T", variables_[bucket.indices[0]].dtype()},
                                   {"shapes", shapes}});
    for (size_t i = 0; i < sums.size(); ++i) gradients_[bucket.indices[i]] = sums[i];
  }
  for (size_t i = 0; i < gradients_.size(); ++i) {
    if (gradients_[i].is_sparse()) gradients_[i] = gathered(gradients_[i].slices(), i);
  }
  return gradients_;
}

}  // namespace brook::distribute
