#include "ops/text/texts.h"

namespace brook::testing {
namespace {

using enum DType;
using DTypes = std::vector<DType>;
using Shapes = std::vector<PartialShape>;

// A length-delimited field of fewer than 128 bytes.
std::string field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

// An Example with one feature. Joined, two Examples are one with the features of both.
std::string feature(const std::string& key, int kind, const std::string& list) {
  return field(1, field(1, field(1, key) + field(2, field(kind, list))));
}

std::string floats(const std::vector<float>& values) {
  return feature(
      "f", 2,
      field(1, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}));
}

std::string first_example() {
  // The integers are 5 and 300, packed, and then 7 on its own.
  return floats({1, 2}) + feature("i", 3, field(1, "\x05\xac\x02") + "\x08\x07") +
         feature("s", 1, field(1, "x"));
}

Tensor batch() { return texts({first_example(), "", floats({0}) + floats({3, 4})}); }

// Parses "s" as sparse, "f" as dense and "i" as ragged.
std::vector<Tensor> parse(const Tensor& examples, const PartialShape& shape,
                          const Tensor& fallback) {
  return run_op_all("ParseExampleV2",
                    {examples, texts({}), texts({"s"}), texts({"f"}), texts({"i"}), fallback},
                    {{"num_sparse", 1},
                     {"sparse_types", DTypes{kString}},
                     {"dense_shapes", Shapes{shape}},
                     {"ragged_value_types", DTypes{kInt64}},
                     {"ragged_split_types", DTypes{kInt32}}});
}

TEST(ParseExample, GivesSparseDenseAndRaggedFeatures) {
  const std::vector<Tensor> out = parse(batch(), {2}, tensor({8.f, 9.f}));
  expect_close(out[0], tensor<int64_t>({0, 0}, {1, 2}));
  expect_close(out[1], texts({"x"}));
  expect_close(out[2], int64s({3, 1}));
  expect_close(out[3], tensor<float>({1, 2, 8, 9, 3, 4}, {3, 2}));
  expect_close(out[4], int64s({5, 300, 7}));
  expect_close(out[5], tensor({0, 3, 3, 3}));
}

TEST(ParseExample, PadsAFeatureOfUnknownLength) {
  expect_close(parse(texts({floats({1}), floats({2, 3})}), {kUnknown, 1}, tensor(9.f))[3],
               tensor<float>({1, 9, 2, 3}, {2, 2, 1}));
  expect_close(parse(texts({}), {kUnknown}, tensor(9.f))[3], zeros({0, 0}));
}

TEST(ParseExample, OlderFormsAgree) {
  Attrs attrs = {{"sparse_types", DTypes{kInt64}},
                 {"dense_shapes", Shapes{{2}}},
                 {"Nsparse", 1},
                 {"Ndense", 1}};
  const Tensor fallback = tensor({8.f, 9.f});
  const std::vector<Tensor> all =
      run_op_all("ParseExample", {batch(), texts({}), tensor("i"), tensor("f"), fallback}, attrs);
  expect_close(all[3], parse(batch(), {2}, fallback)[3]);

  attrs = attrs.only({"sparse_types", "dense_shapes"});
  attrs.set("num_sparse", 1);
  attrs.set("sparse_keys", std::vector<std::string>{"i"});
  attrs.set("dense_keys", std::vector<std::string>{"f"});
  const std::vector<Tensor> one = run_op_all("ParseSingleExample", {batch()[0], fallback}, attrs);
  expect_close(one[0], tensor<int64_t>({0, 1, 2}, {3, 1}));
  expect_close(one[1], all[1]);
  expect_close(one[2], int64s({3}));
  expect_close(one[3], all[3][0]);
}

TEST(ParseExample, ErrorsNameTheFeatureAndTheExample) {
  const auto fails = [](std::string_view words, const PartialShape& shape, const Tensor& fallback) {
    expect_error(StatusCode::kInvalidArgument, words, [&] { parse(batch(), shape, fallback); });
  };
  fails("example 1 lacks feature 'f'", {2}, zeros({0}));
  fails("'f' of example 0 has 2 values", {3}, zeros({3}));
  fails("do not fill items", {kUnknown, 3}, tensor(0.f));
  fails("holds float32, but int64", {2}, int64s({0, 0}));
  fails("default of feature 'f'", {2}, zeros({1}));
}

TEST(ParseExample, DamagedBytesGiveAnErrorOrAResult) {
  const std::string whole = first_example();
  int rejected = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const std::string& bytes :
         {whole.substr(0, at), std::string(whole).replace(at, 1, "\xff")}) {
      try {
        EXPECT_EQ(parse(texts({bytes}), {kUnknown}, tensor(0.f))[3].dim(0), 1);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), StatusCode::kInvalidArgument);
        ++rejected;
      }
    }
  }
  EXPECT_GT(rejected, std::ssize(whole));
}

}  // namespace
}  // namespace brook::testing
