// Each strategy of the strided copy and of the reducer, against plain loops.

#include "compute/cast.h"
#include "compute/copy.h"
#include "compute/reduce.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using enum DType;

// The sum of each coordinate of element `index` times its stride.
int64_t offset_of(int64_t index, const Shape& shape, const Dims& strides) {
  int64_t offset = 0;
  for (int i = shape.rank() - 1; i >= 0; index /= shape[i--])
    offset += index % shape[i] * strides[i];
  return offset;
}

TEST(StridedCopy, TransposesOfEveryKindAndWidth) {
  const std::pair<Shape, Dims> cases[] = {
      {{531, 67}, {1, 0}},       // Tiles, cut unevenly.
      {{3, 701, 3}, {0, 2, 1}},  // Packed rows.
      {{1031, 2}, {1, 0}},       //
      {{2, 3, 701}, {0, 2, 1}},  // Packed columns.
      {{2, 1031}, {1, 0}},       //
      {{90, 5, 3}, {2, 1, 0}},   // Short rows that are not packed.
      {{40, 30, 5}, {1, 0, 2}},  // Cells of several elements.
      {{7, 6, 600}, {1, 0, 2}},  // Plain loops.
      {{300, 4, 4}, {0, 2, 1}},  // A table.
      {Shape(12, 2), {5, 11, 0, 7, 2, 9, 4, 1, 10, 3, 8, 6}},
  };
  for (const auto& [shape, permutation] : cases) {
    Shape result;
    Dims strides;
    for (const int64_t axis : permutation) {
      result.push_back(shape[axis]);
      strides.push_back(dense_strides(shape)[axis]);
    }
    for (const DType dtype : {kInt8, kInt16, kInt32, kInt64, kComplex128}) {
      const Value x = value_of(random_tensor(dtype, shape, {.low = -120, .high = 120}));
      Value expected(dtype, result);
      for (int64_t i = 0; i < x.size(); ++i) {
        copy_elements(dtype, expected.mutable_at(i), x.at(offset_of(i, result, strides)), 1);
      }
      on_each_instruction_set([&] {
        EXPECT_TRUE(compute::transpose(x, permutation).is_identical_to(expected)) << x.to_string();
      });
    }
  }
}

TEST(StridedReduce, SumsAndMaximaOfEveryKind) {
  using enum compute::Reduction;
  const std::pair<Shape, Dims> cases[] = {
      {{70'001}, {0}},     {{3, 2111}, {1}},       {{900, 3}, {1}},   {{900, 13}, {1}},
      {{9001, 3}, {0}},    {{301, 133}, {0}},      {{9, 4500}, {0}},  {{30, 40, 35}, {0, 2}},
      {{30, 40, 35}, {1}}, {{5, 6, 7, 8}, {0, 2}}, {{23, 1037}, {1}}, {{3, 9, 531}, {0, 2}},
  };
  for (const auto& [shape, axes] : cases) {
    Shape kept = shape;
    for (const int64_t axis : axes) kept[axis] = 1;
    const Dims strides = broadcast_strides(kept, shape);
    const Value x = value_of(random_tensor(kInt32, shape, {.low = -1000, .high = 1000}));
    Value sums = Value::zeros(kInt32, kept);
    Value maxima = compute::broadcast_to(Value::scalar(-1000), kept).clone();
    for (int64_t i = 0; i < x.size(); ++i) {
      const int64_t at = offset_of(i, shape, strides);
      sums.mutable_data<int32_t>()[at] += x.data<int32_t>()[i];
      int32_t& most = maxima.mutable_data<int32_t>()[at];
      most = std::max(most, x.data<int32_t>()[i]);
    }
    on_each_instruction_set([&] {
      for (const DType dtype : {kInt32, kFloat32, kFloat64, kFloat16}) {
        const Value y = compute::cast(x, dtype);
        EXPECT_TRUE(compute::reduce(kSum, y, axes).is_identical_to(compute::cast(sums, dtype)))
            << y.to_string();
        EXPECT_TRUE(compute::reduce(kMax, y, axes).is_identical_to(compute::cast(maxima, dtype)))
            << y.to_string();
      }
    });
  }
}

TEST(StridedReduce, EqualRowsHaveEqualSumsWhereverTheyStand) {
  for (const int64_t length : {100, 601, 3001, 9001}) {
    const Value row = value_of(random_tensor(kFloat32, {1, length}));
    const Value rows = compute::broadcast_to(row, {23, length});
    on_each_instruction_set([&] {
      const Value sums = compute::reduce(compute::Reduction::kSum, rows, Dims{1});
      for (const float sum : sums.elements<float>())
        EXPECT_EQ(sum, sums.data<float>()[0]) << length;
    });
  }
}

}  // namespace
}  // namespace brook::testing
