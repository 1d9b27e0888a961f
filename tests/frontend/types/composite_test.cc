#include "brook/batch.h"
#include "brook/gradients.h"
#include "brook/ragged.h"
#include "brook/structured_flow.h"
#include "frontend/types/samples.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace sample;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

struct Index {
  RaggedTensor words;
  SparseTensor links;
  IndexedSlices edits;
};
BROOK_EXTENSION_TYPE(Index, "test.Index", words, links, edits);

RaggedTensor words() { return ragged<int>({{3, 1, 4}, {}, {1, 5}}); }
SparseTensor links() { return {tensor({2, 0, 0, 2}, {2, 2}), tensor({7.F, 6.F}), {3, 3}}; }
Index index() { return {words(), links(), {tensor({1.F, 2.F, 4.F}), tensor({2, 0, 2})}}; }

// Eagerly, traced, and traced with only the ranks known.
template <class T, class Body>
void expect_each_way(const Body& body, const T& x, const decltype(body(x))& expected,
                     const TypeSpec& general) {
  EXPECT_TRUE(all_equal(body(x), expected).template item<bool>()) << to_tree(body(x));
  EXPECT_TRUE(all_equal(function(body)(x), expected).template item<bool>());
  const auto result = function(body, {.input_signature = {{general}}})(x);
  EXPECT_TRUE(all_equal(result, expected).template item<bool>()) << to_tree(result);
}

TEST(Ragged, PartsAndFactoriesAgree) {
  const RaggedTensor r = words();
  EXPECT_EQ(r.static_shape(), (PartialShape{3, kUnknown}));
  expect_close(r.value_rowids(), tensor<int64_t>({0, 0, 0, 2, 2}));
  expect_close(r.to_tensor(-1), tensor({3, 1, 4, -1, -1, -1, 1, 5, -1}, {3, 3}));
  expect_close(to_dense(r.to_sparse()), r.to_tensor());
  expect_close(r[-1].to_tensor(), tensor({1, 5}));
  EXPECT_EQ(RaggedTensor::from_row_splits({3, 1, 4, 1, 5}, {0, 3, 3, 5}), r);
  EXPECT_EQ(RaggedTensor::from_row_lengths(r.flat_values(), {3, 0, 2}), r);
  EXPECT_EQ(RaggedTensor::from_value_rowids(r.flat_values(), r.value_rowids(), 3), r);
  EXPECT_EQ(RaggedTensor::from_tensor(r.to_tensor(), r.row_lengths()), r);
  EXPECT_EQ(to_tree(RaggedTensor::from_row_splits(r, {0, 2, 3})).to_string(),
            "ragged int32[2,?,?] [[[3, 1, 4], []], [[1, 5]]]");
}

TEST(Ragged, BadRowsAreRefusedAtOnceOrWhenTheGraphRuns) {
  const auto make = [](const Tensor& splits) {
    return RaggedTensor::from_row_splits({7, 8, 9}, splits);
  };
  const std::pair<Tensor, const char*> cases[] = {{tensor({0, 2, 1, 3}), "must not decrease"},
                                                  {tensor({1, 3}), "start at 0"},
                                                  {tensor({0, 4}), "as many values"},
                                                  {tensor({0.F, 3.F}), "must be integers"}};
  for (const auto& one : cases) {
    expect_error(kInvalid, one.second, [&] { make(one.first); });
    expect_error(kInvalid, one.second, [&] { function(make)(one.first); });
  }
  expect_error(kInvalid, "ascend", [] { RaggedTensor::from_value_rowids({7, 8}, {1, 0}, 2); });
  expect_error(kInvalid, "equal lengths", [] { words() + ragged<int>({{3}, {1, 4}, {1, 5}}); });
  expect_error(kInvalid, "does not broadcast", [] { words() + tensor({1, 2, 3, 4, 5}); });
}

TEST(Ragged, X20_TakesElementwiseOpsGathersJoinsAndReductions) {
  expect_each_way(
      [](const RaggedTensor& r) {
        return std::tuple(square(r) + 1, 10 - r * r, r * tensor({1, 2, 3}, {3, 1}),
                          gather(r, {2, 1}), gather(tensor({0, 10, 20, 30, 40, 50}), r),
                          concat({r, -r}, 1), concat({r, r}, 0).row_lengths(), reduce_sum(r, 1),
                          reduce_max(r, 0), reduce_mean(cast(r, DType::kFloat32), 0));
      },
      words(),
      {ragged<int>({{10, 2, 17}, {}, {2, 26}}), ragged<int>({{1, 9, -6}, {}, {9, -15}}),
       ragged<int>({{3, 1, 4}, {}, {3, 15}}), ragged<int>({{1, 5}, {}}),
       ragged<int>({{30, 10, 40}, {}, {10, 50}}),
       ragged<int>({{3, 1, 4, -3, -1, -4}, {}, {1, 5, -1, -5}}),
       tensor<int64_t>({3, 0, 2, 3, 0, 2}), tensor({8, 0, 6}), tensor({3, 5, 4}),
       tensor({2.F, 3.F, 4.F})},
      RaggedTensor::spec(DType::kInt32, {kUnknown, kUnknown}));
}

TEST(Sparse, X20_OpsAgreeWithTheDenseOnes) {
  const Tensor d = tensor({0.F, 0.F, 6.F, 0.F, 0.F, 0.F, 7.F, 0.F, 0.F}, {3, 3});
  expect_each_way(
      [&](const SparseTensor& s) {
        return Tensors{to_dense(s),
                       to_dense(transpose(s, {1, 0})),
                       to_dense(reshape(s, {-1})),
                       reduce_sum(s),
                       reduce_sum(s, 0),
                       matmul(s, d),
                       to_dense(s + -s * 3),
                       s + d,
                       to_dense(s / 2),
                       to_dense(SparseTensor::from_dense(d))};
      },
      links(),
      {d, transpose(d), reshape(d, {-1}), tensor(13.F), reduce_sum(d, 0), matmul(d, d), d * -2,
       d * 2, d / 2, d},
      SparseTensor::spec(DType::kFloat32, {kUnknown, kUnknown}));
  expect_error(kInvalid, "bounds", [] { to_dense({tensor({3}, {1, 1}), tensor({1.F}), {3}}); });
  expect_error(kInvalid, "indices [n,rank]",
               [] { SparseTensor(tensor({3}, {1, 1}), {1, 2}, {3}); });
}

TEST(Composite, X11_TheNumberOfValuesIsNotPartOfTheSpec) {
  const TypeSpec spec = type_spec(index());
  EXPECT_EQ(spec["words"], type_spec(ragged<int>({{}, {0}, {}})));
  EXPECT_EQ(spec["words"], RaggedTensor::spec(DType::kInt32, {3, kUnknown}));
  EXPECT_EQ(spec["links"], type_spec(SparseTensor::from_dense(eye(3))));
  EXPECT_EQ(spec["links"], SparseTensor::spec(DType::kFloat32, {3, 3}));
  EXPECT_EQ(spec["edits"]["dense_shape"], TypeSpec());
}

TEST(Composite, X2_X19_FieldsPassThroughATracedLoop) {
  const auto grow = [](const Index& start) {
    return while_loop([](const Index& i) { return i.words.flat_values()[0] < 20; },
                      [](const Index& i) {
                        return Index{concat({i.words + 10, i.words}, 1), i.links * 2, i.edits};
                      },
                      start);
  };
  const Index last = function(grow)(index());
  EXPECT_EQ(last, grow(index()));
  EXPECT_NE(last, index());
  expect_close(last.words[2].to_tensor(), tensor({21, 25, 11, 15, 11, 15, 1, 5}));
  expect_close(last.links.values(), tensor({28.F, 24.F}));
}

TEST(Batch, X21_RowsKeepStaticFieldsAndStackAgain) {
  const auto batch =
      std::tuple(Stock{{{"a", tensor({1, 2, 3})}}, "south"}, words(), links().reordered());
  const auto rows = unstack_rows(batch);
  EXPECT_EQ(std::get<Stock>(rows.at(2)), (Stock{{{"a", tensor(3)}}, "south"}));
  expect_close(std::get<RaggedTensor>(rows[2]).to_tensor(), tensor({1, 5}));
  expect_close(to_dense(std::get<SparseTensor>(rows[2])), tensor({7.F, 0.F, 0.F}));
  EXPECT_EQ(type_spec(rows[1]), type_spec(batch).unbatched());
  EXPECT_EQ(type_spec(rows[1]).batched(3), type_spec(batch));
  EXPECT_TRUE(all_equal(stack_rows(rows), batch).item<bool>());

  expect_error(kInvalid, "not compatible", [] { unstack_rows(Span{tensor({1, 2}), tensor({1})}); });
  expect_error(kInvalid, "scalar", [] { unstack_rows(span(1, 2)); });
  expect_error(kInvalid, "one structure", [] { stack_rows<Stock>({{}, {{}, "south"}}); });
}

TEST(Batch, X21_MapFnTakesAndGivesRowsOfAnyLength) {
  using Pair = std::tuple<RaggedTensor, SparseTensor>;
  const auto body = [](const Pair& batch) {
    return map_fn(
        [](const RaggedTensor& r, const SparseTensor& s) {
          return std::tuple(concat({r, r + 1}, 0), -s,
                            Span{reduce_sum(r.to_tensor()), to_dense(s)[0]});
        },
        batch);
  };
  const TypeSpec general = TypeSpec::tuple({RaggedTensor::spec(DType::kInt32, {kUnknown, kUnknown}),
                                            SparseTensor::spec(DType::kFloat32, {kUnknown, 3})});
  expect_each_way(body, Pair(words(), links()),
                  {ragged<int>({{3, 1, 4, 4, 2, 5}, {}, {1, 5, 2, 6}}),
                   -links().reordered(),
                   {tensor({8, 0, 6}), tensor({0.F, 0.F, 7.F})}},
                  general);
  const SparseTensor none = SparseTensor::from_dense(zeros({0, 3}));
  expect_each_way(body, Pair(ragged<int>({}), none),
                  {ragged<int>({}), none, {zeros({0}, DType::kInt32), zeros({0})}}, general);
}

TEST(Batch, X19_GradientsFlowThroughRaggedRows) {
  const auto slope = [](const RaggedTensor& x) {
    GradientTape tape;
    tape.watch(x);
    const RaggedTensor scaled =
        map_fn([](const RaggedTensor& row) { return row * reduce_sum(row.to_tensor()); }, x);
    return tape.gradient(reduce_sum(scaled.flat_values()), x);  // Of the squares of the row sums.
  };
  expect_each_way(slope, ragged<float>({{1, 2}, {}, {4}}), ragged<float>({{6, 6}, {}, {8}}),
                  RaggedTensor::spec(DType::kFloat32, {kUnknown, kUnknown}));
}

}  // namespace
}  // namespace brook::testing
