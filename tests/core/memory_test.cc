#include <thread>

#include "core/allocator.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "core/value.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(Allocator, BlocksAreAlignedLargeEnoughAndApart) {
  std::vector<Scratch> blocks;
  for (size_t bytes = 0; bytes < (size_t{8} << 20); bytes = bytes * 3 / 2 + 1) {
    const Scratch& block = blocks.emplace_back(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block.data()) % kAlignment, 0);
    EXPECT_GE(block.bytes(), bytes);
    std::memset(block.data(), static_cast<int>(blocks.size()), block.bytes());
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].bytes() == 0) continue;  // Under a sanitizer, sizes are exact.
    EXPECT_EQ(blocks[i].data<uint8_t>()[0], i + 1);
    EXPECT_EQ(blocks[i].data<uint8_t>()[blocks[i].bytes() - 1], i + 1);
  }
}

TEST(Allocator, APowerOfTwoWithItsHeaderWastesAlmostNothing) {
  release_cached_blocks();
  for (size_t bytes = 32 << 10; bytes <= 16 << 20; bytes *= 2) {
    EXPECT_LT(Scratch(bytes + kAlignment).bytes(), bytes + 1024);
  }
}

TEST(Allocator, ABlockSurvivesTheReturnOfThoseThatShareItsHugePage) {
  std::vector<Scratch> blocks;
  for (int i = 0; i < 40; ++i) {
    const Scratch& block = blocks.emplace_back(150'000 + i * 1000);
    std::memset(block.data(), i, block.bytes());
  }
  for (int i = 0; i < 40; i += 2) blocks[i] = Scratch();
  release_cached_blocks();
  for (int i = 1; i < 40; i += 2) {
    EXPECT_EQ(blocks[i].data<uint8_t>()[0], i);
    EXPECT_EQ(blocks[i].data<uint8_t>()[blocks[i].bytes() - 1], i);
  }
}

TEST(Allocator, PagesThatAreClearedAheadAreNeverThoseOfABlockInUse) {
  const ThreadLimit threads(3);
  PageSource source;
  std::vector<std::span<uint8_t>> blocks;
  for (size_t bytes = 130'000; blocks.size() < 50; bytes = (bytes * 7 + 130'000) % 4'000'000 + 1) {
    blocks.emplace_back(static_cast<uint8_t*>(source.take(bytes)), bytes);
    std::memset(blocks.back().data(), 1, bytes);
  }
  for (const std::span<uint8_t> block : blocks) {
    EXPECT_EQ(std::memchr(block.data(), 0, block.size()), nullptr);
    PageSource::give_back(block.data(), block.size());
  }
}

TEST(Allocator, ABlockOutlivesTheThreadThatMadeIt) {
  Value made;
  std::thread([&] { made = Value::number(DType::kInt32, 7); }).join();
  EXPECT_EQ(made.int_at(0), 7);
}

TEST(Value, RefusesShapesThatCannotExist) {
  expect_error(StatusCode::kResourceExhausted, "bytes", [] { Value(DType::kInt8, {1LL << 50}); });
  expect_error(StatusCode::kInvalidArgument, "-1", [] { Value(DType::kFloat32, {2, -1}); });
  EXPECT_THROW(Value(DType::kFloat64, {1LL << 61}), Error);  // The bytes overflow, not the count.
  EXPECT_THROW(Value(DType::kInt8, {1LL << 40, 1LL << 40}), Error);
}

TEST(Value, IsUniqueOnlyWithoutCopiesOrViews) {
  Value whole = Value::zeros(DType::kInt32, {4});
  EXPECT_TRUE(whole.is_unique());
  Value part = whole.view(2, {2});
  EXPECT_FALSE(whole.is_unique());
  part.make_unique();
  part.mutable_data<int32_t>()[0] = 5;
  EXPECT_EQ(whole.int_at(2), 0);
  EXPECT_TRUE(whole.is_unique());
}

TEST(Value, BorrowedMemoryIsNeverUniqueAndHoldsItsOwner) {
  auto owner = std::make_shared<float>(3.f);
  const std::weak_ptr<float> watch = owner;
  Value value = Value::borrow(DType::kFloat32, {}, owner.get(), owner);
  owner.reset();
  EXPECT_FALSE(value.is_unique());
  EXPECT_EQ(value.double_at(0), 3);
  value.reset();
  EXPECT_TRUE(watch.expired());
}

TEST(Value, ReleasesTheObjectsThatItHolds) {
  struct Thing : Object {
    std::string_view kind() const override { return "thing"; }
  };
  const auto thing = std::make_shared<Thing>();
  {
    const Value handle = Value::handle(DType::kVariant, thing);
    const Value copy = handle.clone();
    EXPECT_EQ(thing.use_count(), 3);
  }
  EXPECT_EQ(thing.use_count(), 1);
}

}  // namespace
}  // namespace brook::testing
