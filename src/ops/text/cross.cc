// SparseCross: for each example, every way to pick one value from each feature, joined or hashed.

#include <numeric>

#include "core/memory_limit.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/text/families.h"
#include "ops/text/hash.h"

namespace brook::ops {
namespace {

// Strings or int64. Example i has the values from `splits[i]` up to `splits[i + 1]`.
struct Feature {
  int64_t count(int64_t example) const {
    return splits.int_at(example + 1) - splits.int_at(example);
  }
  Value values;
  Value splits;
};

Feature sparse_feature(const SparseInput& x) {
  if (x.shape.rank() != 2)
    throw invalid_argument("a sparse feature must have rank 2, got shape {}", x.shape);
  Value splits = Value::zeros(DType::kInt64, {checked_add(x.shape[0], 1)});
  const std::span<int64_t> ends = splits.mutable_elements<int64_t>();
  for (int64_t i = 0; i < x.at.count(); ++i) {
    const int64_t example = x.at[i][0];
    if (example < (i > 0 ? x.at[i - 1][0] : 0) || example >= x.shape[0]) {
      throw invalid_argument("indices[{}] = {} is out of order, or outside shape {}", i, x.at[i],
                             x.shape);
    }
    ++ends[example + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  return {x.values, splits};
}

Feature dense_feature(const Value& x) {
  require_rank(x, 2, "a dense feature");
  Value splits(DType::kInt64, {checked_add(x.dim(0), 1)});
  for (int64_t i = 0; i < splits.size(); ++i) splits.mutable_data<int64_t>()[i] = i * x.dim(1);
  return {x, splits};
}

std::vector<Feature> features_of(const KernelContext& c) {
  const int sparse = c.attrs()["sparse_types"].size();
  if (sparse != c.attrs()["N"].as_int() || c.num_inputs() == 0) {
    throw invalid_argument("there must be a feature, and N must be the length of sparse_types");
  }
  std::vector<Feature> features;
  for (int i = 0; i < sparse; ++i)
    features.push_back(sparse_feature({c.input(i), c.input(sparse + i), c.input(2 * sparse + i)}));
  for (int i = 3 * sparse; i < c.num_inputs(); ++i) features.push_back(dense_feature(c.input(i)));
  for (const Feature& feature : features) {
    if (feature.splits.size() == features[0].splits.size()) continue;
    throw invalid_argument("the features must have one batch size, got {} and {}",
                           features[0].splits.size() - 1, feature.splits.size() - 1);
  }
  return features;
}

std::string joined_cross(const std::vector<Feature>& features, const Dims& picks) {
  std::string text;
  for (int i = 0; i < picks.size(); ++i) {
    const Value& x = features[i].values;
    if (i > 0) text += "_X_";
    text += x.dtype() == DType::kString ? x.data<std::string>()[picks[i]]
                                        : format("{}", x.int_at(picks[i]));
  }
  expect_heap(text.size());
  return text;
}

uint64_t hashed_cross(const std::vector<Feature>& features, const Dims& picks, uint64_t hash) {
  for (int i = 0; i < picks.size(); ++i) {
    const Value& x = features[i].values;
    const bool is_text = x.dtype() == DType::kString;
    hash = chain_fingerprints(hash, is_text ? fingerprint(x.data<std::string>()[picks[i]])
                                            : x.data<uint64_t>()[picks[i]]);
  }
  return hash;
}

void cross_kernel(KernelContext& c) {
  const std::vector<Feature> features = features_of(c);
  std::vector<int64_t> counts(features[0].splits.size() - 1, 1);
  int64_t total = 0;
  for (int64_t example = 0; example < std::ssize(counts); ++example) {
    for (const Feature& feature : features)
      counts[example] = checked_multiply(counts[example], feature.count(example));
    total = checked_add(total, counts[example]);
  }
  const auto key = static_cast<uint64_t>(c.attrs()["hash_key"].as_int());
  const int64_t buckets = c.attrs()["num_buckets"].as_int();
  auto* indices = c.allocate_output(0, {total, 2}).mutable_data<int64_t>();
  Value& out = c.allocate_output(1, {total});
  Dims picks(static_cast<int>(features.size()), 0);
  for (int64_t example = 0, at = 0; example < std::ssize(counts); ++example) {
    for (int64_t k = 0; k < counts[example]; ++k, ++at) {
      int64_t rest = k;
      for (int i = picks.size() - 1; i >= 0; --i) {
        picks[i] = features[i].splits.int_at(example) + rest % features[i].count(example);
        rest /= features[i].count(example);
      }
      *indices++ = example;
      *indices++ = k;
      if (out.dtype() == DType::kString) {
        out.mutable_data<std::string>()[at] = joined_cross(features, picks);
      } else {
        out.mutable_data<uint64_t>()[at] =
            hashed_cross(features, picks, key) % (buckets > 0 ? buckets : INT64_MAX);
      }
    }
  }
  c.set_output(
      2, Value::integers(DType::kInt64,
                         Dims{std::ssize(counts), counts.empty() ? 0 : std::ranges::max(counts)}));
}

}  // namespace

void register_cross_ops(OpRegistry& registry) {
  registry.add("SparseCross")
      .input("indices: N * int64")
      .input("values: sparse_types")
      .input("shapes: N * int64")
      .input("dense_inputs: dense_types")
      .output("output_indices: int64")
      .output("output_values: out_type")
      .output("output_shape: int64")
      .attr("N: int >= 0")
      .attr("hashed_output: bool")
      .attr("num_buckets: int >= 0")
      .attr("hash_key: int")
      .attr("sparse_types: list({int64, string}) >= 0")
      .attr("dense_types: list({int64, string}) >= 0")
      .attr("out_type: {int64, string}")
      .attr("internal_type: {int64, string}")
      .shape([](ShapeContext& c) { set_sparse_shape(c, 2); })
      .kernel(cross_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
