// The input is a tf.train.Example.

#include "fuzz/target.h"
#include "fuzz/wire.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

enum ListKind { kStrings = 1, kFloats = 2, kIntegers = 3 };

std::string feature(std::string_view key, ListKind kind, const Fields& values) {
  return join_fields(
      {{1, join_fields({{1, key}, {2, join_fields({{kind, join_fields(values)}})}})}});
}

// Each has the features that `run` asks for, if any; the second holds its numbers one by one.
Seeds seeds() {
  const std::string words = feature("s", kStrings, {{1, "one"}, {1, ""}});
  const std::string packed = feature("f", kFloats, {{1, "\1\2\3\4\5\6\7\x08"}}) +
                             feature("i", kIntegers, {{1, varint(7) + varint(-1)}});
  const Field number = {1, "\1\2\3\4", Field::kFixed32};
  const std::string loose = feature("f", kFloats, {number, number}) + feature("x", kFloats, {}) +
                            feature("i", kIntegers, {{1, "\5", Field::kVarint}, {1, "\6"}});
  return {join_fields({{1, words + packed}}), join_fields({{1, loose}, {1, words}})};
}

void parse_feature(const Tensor& examples, const std::string& key, const Tensor& padding) {
  const std::vector<DType> dtype = {padding.dtype()};
  const Tensor keys = tensor<std::string>({key});
  const Tensor no_names = zeros({0}, DType::kString);
  const std::vector<Tensor> all =
      raw_op("ParseExampleV2", {examples, no_names, keys, keys, keys, padding},
             {{"num_sparse", 1},
              {"sparse_types", dtype},
              {"dense_shapes", std::vector<PartialShape>{{kUnknown}}},
              {"ragged_value_types", dtype},
              {"ragged_split_types", std::vector{DType::kInt32}}});
  require(value_of(all[1]).is_identical_to(value_of(all[4])), "sparse and ragged values agree");

  for (const PartialShape& shape : {PartialShape{2}, PartialShape{kUnknown, 2}}) {
    const Tensor fallback = shape.is_fully_known() ? fill({2}, padding) : padding;
    attempt([&] {
      raw_op("ParseExample", {reshape(examples, {-1}), no_names, tensor(key), fallback},
             {{"Nsparse", 0},
              {"Ndense", 1},
              {"sparse_types", std::vector<DType>()},
              {"dense_shapes", std::vector{shape}}});
    });
  }
}

void run(std::string_view input) {
  static const std::string sound = seeds()[0];
  const std::string example(input);
  const Tensor examples =
      input.size() % 2 == 0 ? tensor(example) : tensor<std::string>({sound, example, ""});
  parse_feature(examples, "s", tensor(std::string("?")));
  parse_feature(examples, "f", tensor(0.f));
  parse_feature(examples, "i", tensor(int64_t{-1}));
}

}  // namespace

constinit const FuzzTarget kExampleTarget = {"example", FuzzTarget::Format::kMessage, seeds, run};

}  // namespace brook::testing
