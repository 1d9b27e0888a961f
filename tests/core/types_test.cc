#include <algorithm>

#include "core/errors.h"
#include "core/print.h"
#include "core/shapes.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

// Every finite value comes back from float32, and a tie between neighbours goes to the even one.
template <class Half>
void expect_exact_rounding(uint16_t infinity) {
  const auto value = [](int bits) { return float(std::bit_cast<Half>(uint16_t(bits))); };
  for (int bits = 0; bits + 1 < infinity; ++bits) {
    const float middle = value(bits) + (value(bits + 1) - value(bits)) / 2;
    ASSERT_EQ(Half(value(bits)).bits, bits);
    ASSERT_EQ(Half(-value(bits)).bits, bits | 0x8000);
    ASSERT_EQ(Half(middle).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(middle, kInfinity)).bits, bits + 1);
  }
  EXPECT_EQ(Half(std::numeric_limits<float>::max()).bits, infinity);
  EXPECT_TRUE(std::isnan(float(Half(kNaN))));
}

TEST(HalfTypes, RoundToNearestEven) {
  expect_exact_rounding<Float16>(0x7c00);
  expect_exact_rounding<BFloat16>(0x7f80);
  EXPECT_EQ(Float16(1.f).bits, 0x3c00);
}

TEST(Shape, GrowsPastItsInlineStorage) {
  Shape shape;
  for (int i = 0; i < 100; ++i) shape.insert(0, i);
  const Shape copy = shape;
  shape.append(copy);
  EXPECT_EQ(shape, copy + copy);
  EXPECT_EQ(shape.slice(98, 102), (Shape{1, 0, 99, 98}));
}

TEST(Shape, BroadcastsAsNumPyDoes) {
  EXPECT_EQ(broadcast_shapes(Shape{2, 1, 0}, Shape{3, 1}), (Shape{2, 3, 0}));
  EXPECT_EQ(broadcast_strides({3, 1}, {2, 3, 4}), (Dims{0, 1, 0}));
  expect_error(StatusCode::kInvalidArgument, "[2,3]",
               [] { broadcast_shapes(Shape{2, 3}, Shape{2}); });
  EXPECT_EQ(broadcast_shapes(PartialShape{kUnknown, kUnknown, 1}, PartialShape{4, 1, kUnknown}),
            (PartialShape{4, kUnknown, kUnknown}));
}

TEST(PartialShape, MergesAndRelaxes) {
  const PartialShape rows = {2, kUnknown};
  const PartialShape columns = {kUnknown, 3};
  EXPECT_EQ(rows.merged_with(columns), (PartialShape{2, 3}));
  EXPECT_EQ(rows.merged_with(PartialShape::unknown()), rows);
  EXPECT_EQ(rows.relaxed_with({2, 5}), rows);
  EXPECT_FALSE(rows.relaxed_with({2}).has_rank());
  expect_error(StatusCode::kInvalidArgument, "[2,?]", [&] { rows.merged_with({3, 3}); });
}

TEST(Error, SaysWhatAndWhere) {
  Error error = invalid_argument("{} is not {}", Shape{2, 3}, DType::kFloat32);
  error.add_node("dense/MatMul", "MatMul", {});
  error.add_context("in file 'model.pb'");
  EXPECT_STREQ(error.what(),
               "InvalidArgument: [2,3] is not float32\n  in node 'dense/MatMul' (MatMul)\n"
               "  in file 'model.pb'");
  EXPECT_EQ(error.node(), "dense/MatMul");
}

TEST(Printable, KeepsTextAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("naïve/层"), "naïve/层");
  for (const char* text : {"\x1b[2J", "a\rb", "\xff", "\xc2\x9b"}) {
    EXPECT_TRUE(std::ranges::all_of(printable(text), [](char c) { return c >= ' ' && c <= '~'; }))
        << printable(text);
  }
}

}  // namespace
}  // namespace brook::testing
