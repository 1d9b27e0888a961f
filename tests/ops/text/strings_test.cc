#include "brook/strings.h"

#include "ops/text/texts.h"

namespace brook::testing {
namespace {

using enum DType;

TEST(AsString, FollowsPrintf) {
  const Tensor x = tensor({1.5f, -kInfinity});
  expect_close(strings::as_string(x), texts({"1.500000", "-inf"}));
  expect_close(run_op("AsString", {x}, {{"scientific", true}, {"precision", 1}}),
               texts({"1.5e+00", "-inf"}));
  expect_close(run_op("AsString", {tensor(std::complex(1., 2.5))}, {{"shortest", true}}),
               tensor("(1,2.5)"));
  expect_close(run_op("AsString", {tensor(-3)}, {{"width", 4}, {"fill", "0"}}), tensor("-003"));
  expect_close(strings::as_string(tensor(UINT64_MAX)), tensor("18446744073709551615"));
  expect_close(strings::as_string(tensor(true)), tensor("true"));
  expect_close(run_op("AsString", {tensor("a")}, {{"width", 3}, {"fill", "-"}}), tensor("a  "));
  expect_invalid("fill must be", "AsString", {x}, {{"fill", "n"}});
  expect_invalid("do not apply", "AsString", {tensor(1)}, {{"precision", 2}});
}

TEST(StringFormat, SummarizesLongAxes) {
  expect_close(
      run_op("StringFormat", {reshape(range(9), {3, 3}), tensor({0.1f, 1.f / 3}), tensor("a\n")},
             {{"template", "%s, %s %s!"}, {"summarize", 1}}),
      tensor("[[0 ... 2]\n ...\n [6 ... 8]], [0.1 0.333333343] \"a\\n\"!"));
  expect_invalid("1 placeholders", "StringFormat", {1, 2});
}

TEST(StringToNumber, ReadsWholeStringsOnly) {
  expect_close(strings::to_number(texts({" 1.5 ", "0xF", "1e50", "-INF", "nan"})),
               tensor({1.5f, 15.f, kInfinity, -kInfinity, kNaN}));
  expect_close(strings::to_number(texts({"+3", "-2147483648"}), kInt32), tensor({3, INT32_MIN}));
  for (const char* text : {"", "1 2", "1.5", "+-1", "2147483648"}) {
    expect_invalid("not a valid int32", "StringToNumber", {tensor(text)}, {{"out_type", kInt32}});
  }
  expect_invalid("'1f' is not", "StringToNumber", {tensor("1f")});
}

TEST(StringHashes, AreTensorFlows) {
  const Tensor x = texts({"", "abcdefgh", "\xff\x80x"});
  constexpr int64_t kBuckets = int64_t{1} << 62;
  expect_close(run_op("StringToHashBucket", {x}, {{"num_buckets", kBuckets}}),
               int64s({105434511174508091, 3429851175771700306, 3390091302344198497}));
  expect_close(strings::to_hash_bucket_fast(x, kBuckets),
               int64s({1936946117179621455, 4533385575889643785, 2306541874404206374}));
  expect_close(
      run_op("StringToHashBucketStrong", {x}, {{"num_buckets", kBuckets}, {"key", {-1, 77}}}),
      int64s({1818870258458359270, 1429278630061105377, 597587964705151019}));
  expect_invalid("2 integers", "StringToHashBucketStrong", {x},
                 {{"num_buckets", 2}, {"key", {1, 2, 3}}});
}

TEST(Join, KeepsTheOrderOfItsAxes) {
  const Tensor x = reshape(texts({"a", "b", "c", "d"}), {2, 2});
  expect_close(strings::join({x[0], tensor("x"), x[1]}, "-"), texts({"a-x-c", "b-x-d"}));
  expect_invalid("one shape", "StringJoin", {x, x[0]});
  expect_close(strings::reduce_join(x, -1, "+"), texts({"a+b", "c+d"}));
  expect_close(run_op("ReduceJoin", {x, {0, 1}}), tensor("acbd"));
  expect_close(run_op("ReduceJoin", {x, {1, 0}}, {{"keep_dims", true}}),
               reshape(tensor("abcd"), {1, 1}));
  expect_close(run_op("ReduceJoin", {zeros({0, 2}, kString), 0}), texts({"", ""}));
  expect_invalid("twice", "ReduceJoin", {x, {1, -1}});
  expect_error(StatusCode::kOutOfRange, "axis 2", [&] { strings::reduce_join(x, 2); });
  expect_close(
      run_op("UnsortedSegmentJoin", {x, tensor({1, 0, 1, 1}, {2, 2}), 3}, {{"separator", " "}}),
      texts({"b", "a c d", ""}));
  expect_invalid("not in [0, 1)", "UnsortedSegmentJoin", {x, {0, 1}, 1});
}

TEST(StringNGrams, PadsAndKeepsShortRows) {
  const auto ngrams = [](std::vector<int64_t> widths, int pad, const Tensor& splits) {
    return run_op_all("StringNGrams", {texts({"a", "b", "c"}), splits},
                      {{"separator", ""},
                       {"ngram_widths", widths},
                       {"left_pad", "<"},
                       {"right_pad", ">"},
                       {"pad_width", pad},
                       {"preserve_short_sequences", true}});
  };
  const std::vector<Tensor> padded = ngrams({1, 2}, -1, tensor({0, 2, 3}));
  expect_close(padded[0], texts({"a", "b", "<a", "ab", "b>", "c", "<c", "c>"}));
  expect_close(padded[1], tensor({0, 5, 8}));
  expect_close(ngrams({5}, 1, tensor({0, 2, 2, 3}))[0], texts({"<ab>", "<c>"}));
  expect_error(StatusCode::kInvalidArgument, "must end with 3",
               [&] { ngrams({1}, 0, tensor({0, 4})); });
}

TEST(Substrings, CountBytesOrCharacters) {
  const Tensor x = tensor("h\u00e9llo");
  const Attrs characters = {{"unit", "UTF8_CHAR"}};
  expect_close(strings::length(x), tensor(6));
  expect_close(run_op("StringLength", {x}, characters), tensor(5));
  expect_close(strings::substr(x, {-2, 3, 6}, {9, -1, 1}), texts({"lo", "llo", ""}));
  expect_close(run_op("Substr", {x, {1, -5}, {2, 2}}, characters), texts({"\u00e9l", "h\u00e9"}));
  expect_invalid("pos 6", "Substr", {x, 6, 1}, characters);
  expect_invalid("same shape", "Substr", {x, {0, 1}, 1});
  expect_close(strings::strip(texts({" \ta b\n", "  ", ""})), texts({"a b", "", ""}));
}

TEST(StringSplit, CutsAsPythonDoes) {
  const auto pieces = [](const char* op, const char* text, const char* separator,
                         const Attrs& attrs = {}) {
    return run_op_all(op, {texts({text}), tensor(separator)}, attrs)[1];
  };
  expect_close(pieces("StringSplit", ",a;;b", ",;"), texts({"a", "b"}));
  expect_close(pieces("StringSplit", ",a;", ",;", {{"skip_empty", false}}), texts({"", "a", ""}));
  expect_close(pieces("StringSplit", "ab", ""), texts({"a", "b"}));
  expect_close(pieces("StringSplitV2", "a<><>b<>c", "<>", {{"maxsplit", 2}}),
               texts({"a", "", "b<>c"}));
  expect_close(pieces("StringSplitV2", " a \n b c ", "", {{"maxsplit", 1}}), texts({"a", "b c "}));
  expect_close(strings::split(texts({"a b", " ", "c"})),
               reshape(texts({"a", "b", "", "", "c", ""}), {3, 2}));
}

TEST(Regex, MatchesAndReplacesWithoutPrinting) {
  const Tensor x = texts({"abac", "ab"});
  expect_close(strings::regex_full_match(x, "a."), tensor({false, true}));
  expect_close(run_op("RegexFullMatch", {x, tensor("a.*c")}), tensor({true, false}));
  expect_close(strings::regex_replace(x, "a(.)", "<\\1>"), texts({"<b><c>", "<b>"}));
  expect_close(run_op("RegexReplace", {x, tensor("a"), tensor("")}, {{"replace_global", false}}),
               texts({"bac", "b"}));
  ::testing::internal::CaptureStderr();
  expect_invalid("pattern '('", "RegexFullMatch", {x, tensor("(")});
  strings::regex_replace(x, "a", "\\q");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(Bytes, DecodeAsNumbers) {
  const Tensor x = texts({"\x01\x02", "\x03\xff"});
  expect_close(run_op("DecodeRaw", {x}, {{"out_type", kUInt16}}),
               tensor<uint16_t>({0x201, 0xff03}, {2, 1}));
  expect_close(run_op("DecodeRaw", {x[0]}, {{"out_type", kUInt16}, {"little_endian", false}}),
               tensor<uint16_t>({0x102}));
  expect_close(run_op("DecodePaddedRaw", {texts({"a", "bcd"}), 2}, {{"out_type", kUInt8}}),
               tensor<uint8_t>({'a', 0, 'b', 'c'}, {2, 2}));
  expect_invalid("not a multiple", "DecodeRaw", {x}, {{"out_type", kFloat32}});
  expect_invalid("one length", "DecodeRaw", {texts({"a", "bc"})}, {{"out_type", kUInt8}});
}

TEST(DecodeCSV, ReadsQuotesAndFillsInDefaults) {
  const Operands inputs = {texts({"1,\"a,\"\"b\"", "NA,"}), tensor({7}), texts({"d"})};
  const std::vector<Tensor> out = run_op_all("DecodeCSV", inputs, {{"na_value", "NA"}});
  expect_close(out[0], tensor({1, 7}));
  expect_close(out[1], texts({"a,\"b", "d"}));
  const Tensor required = zeros({0});
  expect_close(run_op("DecodeCSV", {tensor("x;2.5;y"), required},
                      {{"field_delim", ";"}, {"select_cols", std::vector<int64_t>{1}}}),
               tensor(2.5f));
  expect_invalid("1 fields are wanted, got 2", "DecodeCSV", {tensor("1,2"), required});
  expect_invalid("no default", "DecodeCSV", {tensor("1,"), required, required});
  expect_invalid("not closed", "DecodeCSV", {tensor("\"1"), required});
  expect_invalid("in record 1", "DecodeCSV", {texts({"1", "1\""}), required});
}

TEST(SparseCross, JoinsOrHashesEveryCombination) {
  const auto cross = [](DType dtype, const Tensor& dense) {
    return run_op_all("SparseCross",
                      {tensor<int64_t>({0, 0, 0, 1, 2, 0}, {3, 2}), texts({"a", "b", "c"}),
                       int64s({3, 2}), dense},
                      {{"N", 1},
                       {"sparse_types", std::vector{kString}},
                       {"hashed_output", dtype == kInt64},
                       {"num_buckets", 100},
                       {"hash_key", int64_t{956888297470}},
                       {"out_type", dtype},
                       {"internal_type", dtype}});
  };
  const Tensor numbers = tensor<int64_t>({4, 5, 6}, {3, 1});
  const std::vector<Tensor> joined = cross(kString, tile(numbers, {1, 2}) + int64s({0, 10}));
  expect_close(joined[0], tensor<int64_t>({0, 0, 0, 1, 0, 2, 0, 3, 2, 0, 2, 1}, {6, 2}));
  expect_close(joined[1], texts({"a_X_4", "a_X_14", "b_X_4", "b_X_14", "c_X_6", "c_X_16"}));
  expect_close(joined[2], int64s({3, 4}));
  expect_close(cross(kInt64, numbers)[1], int64s({16, 90, 94}));  // TensorFlow's.
  expect_error(StatusCode::kInvalidArgument, "one batch size",
               [&] { cross(kInt64, zeros({2, 1}, kInt64)); });
}

TEST(Base64, IsWebSafe) {
  const Tensor bytes = texts({"", "f", "fo", "foo", "\xfb\xff"});
  const Tensor padded = texts({"", "Zg==", "Zm8=", "Zm9v", "-_8="});
  expect_close(run_op("EncodeBase64", {bytes}, {{"pad", true}}), padded);
  expect_close(run_op("DecodeBase64", {padded}), bytes);
  expect_close(run_op("DecodeBase64", {run_op("EncodeBase64", {bytes})}), bytes);
  for (const char* text : {"Z", "Zg=", "+/8="})
    expect_invalid("Base64", "DecodeBase64", {tensor(text)});
}

TEST(Unicode, DecodesAndEncodes) {
  const Tensor x = texts({"a\u20ac", "", "\U0001f600"});
  const std::vector<Tensor> decoded =
      run_op_all("UnicodeDecodeWithOffsets", {x}, {{"input_encoding", "UTF-8"}});
  expect_close(decoded[0], int64s({0, 2, 2, 3}));
  expect_close(decoded[1], tensor({0x61, 0x20ac, 0x1f600}));
  expect_close(decoded[2], int64s({0, 1, 0}));
  expect_close(run_op("UnicodeEncode", {decoded[1], decoded[0]}, {{"output_encoding", "UTF-8"}}),
               x);
  expect_close(run_op("UnicodeTranscode", {x[2]},
                      {{"input_encoding", "UTF-8"}, {"output_encoding", "UTF-16-BE"}}),
               tensor(std::string("\xd8\x3d\xde\x00", 4)));
  expect_error(StatusCode::kUnimplemented, "Shift_JIS",
               [&] { raw_op("UnicodeDecode", {x}, {{"input_encoding", "Shift_JIS"}}); });
}

TEST(Unicode, ReplacesEachBrokenSequenceOnce) {
  const Tensor x = tensor("\xe2\x82z\xed\xa0");  // A character cut short, then a surrogate's start.
  const auto decode = [&](const char* errors) {
    return run_op_all(
        "UnicodeDecode", {x},
        {{"input_encoding", "UTF-8"}, {"errors", errors}, {"replacement_char", 1}})[1];
  };
  expect_close(decode("replace"), tensor({1, int{'z'}, 1, 1}));
  expect_close(decode("ignore"), tensor({int{'z'}}));
  expect_error(StatusCode::kInvalidArgument, "at byte 0", [&] { decode("strict"); });
  expect_close(run_op("UnicodeEncode", {{0xd800, -1}, {0, 2}}, {{"output_encoding", "UTF-8"}}),
               texts({"\ufffd\ufffd"}));
}

TEST(Unicode, ChangesCase) {
  const Attrs utf8 = {{"encoding", "utf-8"}};
  expect_close(strings::lower(tensor("@AZ[\u00d3")), tensor("@az[\u00d3"));
  expect_close(strings::upper(tensor("`az{")), tensor("`AZ{"));
  expect_close(run_op("StringLower", {tensor("\u00d3 \u03a3\u039f\u03a3")}, utf8),
               tensor("\u00f3 \u03c3\u03bf\u03c2"));
  expect_close(run_op("StringUpper", {tensor("\u00f3\u00df")}, utf8), tensor("\u00d3SS"));
}

}  // namespace
}  // namespace brook::testing
