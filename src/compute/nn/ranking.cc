#include "compute/nn/ranking.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "compute/cast.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

constexpr uint64_t kSign = uint64_t{1} << 63;

// Keys order as the numbers do, so one sort serves every dtype.
uint64_t key_of(uint64_t x) { return x; }
uint64_t key_of(int64_t x) { return static_cast<uint64_t>(x) ^ kSign; }
uint64_t key_of(double x) {
  if (std::isnan(x)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(x + 0.0);  // The sum makes -0 equal to 0.
  return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

struct Candidate {
  uint64_t key;
  int64_t index;

  bool operator<(const Candidate& other) const {
    return key != other.key ? key > other.key : index < other.index;
  }
};

void keep_best(std::vector<Candidate>& candidates, int64_t k) {
  std::nth_element(candidates.begin(), candidates.begin() + k - 1, candidates.end());
  candidates.resize(k);
}

// Gathers the elements that beat the k-th best so far, and now and then raises that bar.
template <class T>
void gather_sorted(const T* x, int64_t begin, int64_t end, int64_t k,
                   std::vector<Candidate>& candidates) {
  candidates.clear();
  for (int64_t i = begin; i < begin + k; ++i) candidates.push_back({key_of(x[i]), i});
  T bar = x[std::max_element(candidates.begin(), candidates.end())->index];
  for (int64_t i = begin + k; i < end; ++i) {
    if (x[i] <= bar) continue;
    candidates.push_back({key_of(x[i]), i});
    if (std::ssize(candidates) == 2 * k + 4) {
      keep_best(candidates, k);
      bar = x[candidates.back().index];
    }
  }
  keep_best(candidates, k);
  std::sort(candidates.begin(), candidates.end());
}

// The worst of the k best is at the top of the heap. The row must be longer than k.
template <class T>
void gather_heap(const T* x, int64_t begin, int64_t end, int64_t k, std::vector<Candidate>& heap) {
  heap.clear();
  for (int64_t i = begin; i <= begin + k; ++i) heap.push_back({key_of(x[i]), i});
  std::make_heap(heap.begin(), heap.end());
  std::pop_heap(heap.begin(), heap.end());
  heap.pop_back();
  for (int64_t i = begin + k + 1; i < end; ++i) {
    const Candidate next{key_of(x[i]), i};
    if (heap.front() < next) continue;
    std::pop_heap(heap.begin(), heap.end());
    heap.back() = next;
    std::push_heap(heap.begin(), heap.end());
  }
}

}  // namespace

Value top_indices(const Value& x, int64_t k, bool sorted) {
  Shape shape = x.shape();
  const int64_t n = std::exchange(shape.back(), k);
  Value indices(DType::kInt64, shape);
  if (indices.size() == 0) return indices;
  const bool is_narrow_integer = is_integer(x.dtype()) && dtype_size(x.dtype()) < 8;
  const Value wide = cast(x, is_narrow_integer ? DType::kInt64 : arithmetic_dtype(x.dtype()));
  parallel_for(x.size() / n, static_cast<double>(2 * n + 60 * k), [&](int64_t begin, int64_t end) {
    std::vector<Candidate> candidates;
    int64_t* to = indices.mutable_data<int64_t>() + begin * k;
    for (int64_t row = begin; row < end; ++row) {
      dispatch(kFloatTypes | Types<int64_t, uint64_t>(), wide.dtype(), [&]<class T>() {
        const auto gather = sorted || k == n ? gather_sorted<T> : gather_heap<T>;
        gather(wide.data<T>(), row * n, (row + 1) * n, k, candidates);
      });
      for (const Candidate& candidate : candidates) *to++ = candidate.index;
    }
  });
  return indices;
}

}  // namespace brook::compute
