#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "compute/cast.h"
#include "core/parallel.h"
#include "naive.h"
#include "support/instruction_sets.h"

namespace brook::compute {
namespace {

using enum DType;
using testing::on_each_instruction_set;

// The flag --gtest_random_seed, with --gtest_shuffle and --gtest_repeat, tries other cases.
Random seeded() {
  return Random(GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1);
}

struct Example {
  const char* equation;
  Dims sizes;
};

// One of each class, large enough for several boxes with short last ones.
const Example kExamples[] = {
    {"ac,cb->ab", {201, 203, 70}},      // Blocked.
    {"ca,bc->ba", {45, 37, 1100}},      // Transposed, with several boxes along the sum.
    {"adb,cd->cba", {41, 150, 9, 5}},   // A short sum, and a transposed result.
    {"ab,b->a", {301, 1003}},           // Matrix-vector.
    {"ab,bc->ac", {3, 131, 1500}},      // A dense layer at a small batch.
    {"a,a->", {150001}},                // A split sum.
    {"ca,cb->ab", {5, 21, 9001}},       // A split sum with several results.
    {"abc,acd->abd", {5003, 3, 3, 3}},  // Many tiny matrices.
    {"acd,cbd->abd", {7, 9, 11, 531}},  // The batch is innermost.
    {"ab,ac->abc", {19, 67, 53}},       // Outer products.
    {"ab,ba->ab", {211, 303}},          // Elementwise.
    {"aceghikm,mbdfjhlg->lakbjcidef", {2, 2, 3, 2, 2, 2, 2, 3, 2, 2, 5, 2, 2}},
};

TEST(Contraction, RandomShapesMatchANaiveLoop) {
  Random random = seeded();
  on_each_instruction_set([&] {
    for (int i = 0; i < 500 && !HasFailure(); ++i) {
      const DType dtype = i % 3 == 0 ? kFloat64 : kFloat32;
      expect_naive_result(random, random_contraction(random, dtype, int64_t{8} << (i % 14)));
    }
  });
}

TEST(Contraction, EveryDTypeMatchesANaiveLoop) {
  Random random = seeded();
  on_each_instruction_set([&] {
    for (const DType dtype : {kFloat16, kBFloat16, kComplex64, kComplex128, kInt8, kUInt8, kInt16,
                              kUInt16, kInt32, kUInt32, kInt64, kUInt64}) {
      for (int i = 0; i < (is_integer(dtype) ? 24 : 60) && !HasFailure(); ++i) {
        expect_naive_result(random, random_contraction(random, dtype, int64_t{16} << (i % 12)));
      }
    }
  });
}

TEST(Contraction, EachClassMatchesANaiveLoop) {
  Random random = seeded();
  on_each_instruction_set([&] {
    for (const auto& [equation, sizes] : kExamples) {
      constexpr DType kOthers[] = {kFloat64, kComplex64, kFloat16, kInt32, kInt8};
      for (const DType dtype : {kFloat32, kOthers[random() % std::size(kOthers)]}) {
        Contraction problem = dense_contraction(dtype, equation, sizes);
        problem.constant_b = random() % 2 == 0;
        expect_naive_result(random, problem);
      }
    }
  });
}

TEST(Contraction, BitsDoNotDependOnThreads) {
  Random random = seeded();
  on_each_instruction_set([&] {
    for (const auto& [equation, sizes] : kExamples) {
      expect_same_bits_for_any_threads(random, dense_contraction(kFloat32, equation, sizes));
    }
    for (int i = 0; i < 12; ++i) {
      const DType dtype = i % 4 == 0 ? kComplex128 : kFloat32;
      expect_same_bits_for_any_threads(random, random_contraction(random, dtype, 300'000));
    }
  });
}

// Threads cut the rows into boxes, and the short last one shares packed weights with the others.
TEST(Contraction, ShortBoxesSharePackedOperands) {
  Random random = seeded();
  on_each_instruction_set([&] {
    for (int64_t rows = 9; rows < 64 && !HasFailure(); rows += 2) {
      Contraction problem =
          dense_contraction(kFloat32, "ac,cb->ab", {rows, 24 + rows % 3 * 24, 300});
      problem.constant_b = rows % 4 == 1;
      expect_same_bits_for_any_threads(random, problem);
    }
  });
}

TEST(Contraction, OneVectorTimesConstantWeights) {
  Random random = seeded();
  on_each_instruction_set([&] {
    for (const char* equation : {"b,ba->a", "b,ab->a"}) {
      for (const Dims& sizes : {Dims{8, 3}, Dims{16, 8}, Dims{45, 21}, Dims{250, 403}}) {
        Contraction problem = dense_contraction(kFloat32, equation, sizes);
        problem.constant_b = true;
        EXPECT_TRUE(ContractionPlan(problem).describe().starts_with("vector by matrix"));
        for (int epilogues = 0; epilogues < 4; ++epilogues) expect_naive_result(random, problem);
        expect_same_bits_for_any_threads(random, problem);
      }
    }
  });
}

// Adding 0.1 so many times, one by one in float32, would be wrong by several percent.
TEST(Contraction, LongSumsStayAccurate) {
  constexpr int64_t kTerms = 4'000'000;
  const std::vector<float> tenths(kTerms + 300, 0.1F);
  const std::vector<float> ones(kTerms + 300, 1);
  for (const int64_t outputs : {1, 9}) {
    std::vector<float> sums(outputs);
    const ContractionPlan plan({kFloat32, {{kTerms, 1, 1, 0}, {outputs, 0, 2, 1}}});
    plan.run(tenths.data(), ones.data(), sums.data());
    for (const float sum : sums) EXPECT_NEAR(sum, 0.1 * kTerms, 1e-5 * 0.1 * kTerms);
  }
}

TEST(Contraction, HalvesAccumulateInFloat32) {
  const std::vector<BFloat16> ones(4096, BFloat16(1.0F));
  BFloat16 sum(0.0F);
  ContractionPlan({kBFloat16, {{4096, 1, 1, 0}}}).run(ones.data(), ones.data(), &sum);
  EXPECT_EQ(static_cast<float>(sum), 4096);  // A bfloat16 sum would stop at 256.
}

TEST(Contraction, NanPassesTheBoundsAndAnUnreadResultMayHoldIt) {
  on_each_instruction_set([] {
    constexpr int kColumns = 37;
    const std::vector<float> a = {NAN, 1, 2, 3};
    const std::vector<float> b(2 * kColumns, 2);
    std::vector<float> c(2 * kColumns, NAN);
    const ContractionPlan plan(dense_contraction(kFloat32, "ac,cb->ab", {2, kColumns, 2}));
    plan.run(a.data(), b.data(), c.data(), {.low = 0, .high = 6});
    for (int j = 0; j < kColumns; ++j) {
      EXPECT_TRUE(std::isnan(c[j]));
      EXPECT_EQ(c[kColumns + j], 6);
    }
  });
}

TEST(Contraction, ScratchIsBoundedWhateverTheSize) {
  Random random = seeded();
  for (int i = 0; i < 600; ++i) {
    const ThreadLimit limit(i % 2 == 0 ? 2 : 200);
    constexpr DType kTypes[] = {kFloat32, kComplex128, kFloat16};
    const ContractionPlan plan(random_contraction(random, kTypes[i % 3], int64_t{1} << 40));
    EXPECT_LE(plan.scratch_bytes(), 32'000'000) << plan.describe();
  }
}

}  // namespace
}  // namespace brook::compute
