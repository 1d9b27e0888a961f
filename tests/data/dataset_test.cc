#include "brook/dataset.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "brook/ragged.h"
#include "brook/random.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using Numbers = std::vector<int64_t>;
using data::range;

struct Trip {
  Tensor hours;
  RaggedTensor seats;
  std::string mode;
};
BROOK_EXTENSION_TYPE(Trip, "sample.Trip", hours, seats, mode);

template <class T>
std::vector<T> elements(const Dataset<T>& dataset) {
  std::vector<T> all;
  for (const T& element : dataset) all.push_back(element);
  if (dataset.cardinality() != kUnknown) {
    EXPECT_EQ(dataset.cardinality(), all.size());
  }
  return all;
}

// Of all elements, flat.
Numbers numbers(const Dataset<Tensor>& dataset) {
  Numbers all;
  for (const Tensor& element : elements(dataset)) {
    for (const int64_t number : element.values<int64_t>()) all.push_back(number);
  }
  return all;
}

TEST(Dataset, EachStageGivesItsElementsAndKnowsTheirCount) {
  const auto add = [](const Tensor& a, const Tensor& b) { return a * 10 + b; };
  const auto is_odd = [](const Tensor& x) { return equal(x % 2, 1); };
  const std::pair<Dataset<Tensor>, Numbers> cases[] = {
      {range(5, -2, -3), {5, 2, -1}},
      {range(3, 1), {}},
      {range(INT64_MIN, INT64_MAX, INT64_MAX), {INT64_MIN, -1, INT64_MAX - 1}},
      {range(5).filter(is_odd), {1, 3}},
      {range(2).repeat(2), {0, 1, 0, 1}},
      {range(2).repeat().take(3), {0, 1, 0}},
      {range(1).filter(is_odd).repeat(), {}},
      {range(2).take(5).take(-1), {0, 1}},
      {range(4).skip(2), {2, 3}},
      {range(4).skip(-1), {}},
      {range(8).shard(3, 1), {1, 4, 7}},
      {range(2).concatenate(range(7, 8)), {0, 1, 7}},
      {range(5, 7).enumerate(1).map(add), {15, 26}},
      {data::zip(range(1, 3).repeat(), range(3)).map(add), {10, 21, 12}},
      {range(5).batch(2), {0, 1, 2, 3, 4}},
      {range(5).batch(2, {.drop_remainder = true}).unbatch(), {0, 1, 2, 3}},
      {range(5).prefetch(2).batch(2).prefetch(1).unbatch(), {0, 1, 2, 3, 4}},
  };
  for (const auto& [dataset, expected] : cases) EXPECT_EQ(numbers(dataset), expected);
  EXPECT_EQ(range(1).repeat().batch(2).enumerate().cardinality(), TreeDataset::kInfinite);
}

TEST(Dataset, X21_ExtensionTypesAreSlicedMappedAndBatched) {
  const Trip all = {tensor({1.f, 2.f, 3.f}), ragged<int>({{11}, {}, {12, 13}}), "bus"};
  EXPECT_EQ(elements(data::from_tensors(all)), std::vector{all});
  const auto later = data::from_slices(all).map(
      [](const Trip& trip) { return Trip{trip.hours + 1, trip.seats, trip.mode + "es"}; });
  EXPECT_EQ(elements(later.batch(2)),
            (std::vector<Trip>{{tensor({2.f, 3.f}), ragged<int>({{11}, {}}), "buses"},
                               {tensor({4.f}), ragged<int>({{12, 13}}), "buses"}}));
  EXPECT_EQ(later.batch(2).element_spec()["hours"], TypeSpec(DType::kFloat32, {kUnknown}));
  EXPECT_EQ(later.batch(2, {.drop_remainder = true}).element_spec()["hours"],
            TypeSpec(DType::kFloat32, {2}));
}

TEST(Dataset, PadsToTheLargestOrToAGivenShape) {
  const auto rows = range(1, 4).map([](const Tensor& n) { return brook::range(n) + 1; });
  EXPECT_EQ(numbers(rows.padded_batch(2)), (Numbers{1, 0, 1, 2, 1, 2, 3}));
  const auto fixed = rows.take(2).padded_batch(2, {.shapes = {{3}}, .values = {-1}});
  EXPECT_EQ(numbers(fixed), (Numbers{1, -1, -1, 1, 2, -1}));
  EXPECT_EQ(fixed.element_spec(), TypeSpec(DType::kInt64, {kUnknown, 3}));
  expect_error(StatusCode::kInvalidArgument, "[3] to [2]",
               [&] { numbers(rows.padded_batch(2, {.shapes = {{2}}})); });
  expect_error(StatusCode::kInvalidArgument, "padded_batch", [&] { numbers(rows.batch(2)); });
}

TEST(Dataset, ShufflesRepeatablyAndAnewInEachPass) {
  const auto shuffled = range(50).shuffle(50, {.seed = 1});
  const Numbers first = numbers(shuffled);
  EXPECT_TRUE(std::ranges::is_permutation(first, numbers(range(50))));
  EXPECT_NE(first, numbers(shuffled));
  const auto same = range(50).shuffle(50, {.seed = 1, .reshuffle_each_iteration = false});
  EXPECT_EQ(numbers(same), first);
  EXPECT_EQ(numbers(same), first);
  const Numbers near = numbers(range(50).shuffle(3));
  for (int i = 0; i < 50; ++i) EXPECT_LT(near[i], i + 3);

  random::set_seed(5);
  const Numbers seeded = numbers(range(50).shuffle(50));
  random::set_seed(5);
  EXPECT_EQ(numbers(range(50).shuffle(50)), seeded);
}

// Gives 0, throws, gives a float where an int64 belongs, gives 3, and ends.
Dataset<Tensor> faulty_source() {
  const auto next = [count = int64_t{0}]() mutable -> std::optional<Tensor> {
    if (++count == 2) throw std::runtime_error("bad record");
    if (count > 4) return std::nullopt;
    return count == 3 ? tensor(1.f) : tensor(count - 1);
  };
  return data::from_generator(next, {DType::kInt64, {}});
}

TEST(Dataset, ErrorsComeOutOfTheIteratorInTheirPlace) {
  for (const auto& dataset : {faulty_source(), faulty_source().prefetch(3)}) {
    const TreeDataset::Iterator iterator = dataset.trees().iterator();
    EXPECT_EQ(iterator.next()->as_tensor().item<int64_t>(), 0);
    EXPECT_THROW(iterator.next(), std::runtime_error);
    expect_error(StatusCode::kInvalidArgument, "must be int64", [&] { iterator.next(); });
    EXPECT_EQ(iterator.next()->as_tensor().item<int64_t>(), 3);
    EXPECT_FALSE(iterator.next() || iterator.next());
  }
}

TEST(Dataset, RefusesBadArgumentsAtOnce) {
  const std::pair<const char*, std::function<void()>> cases[] = {
      {"must not be 0", [] { range(0, 1, 0); }},
      {"1 or more", [] { range(1).batch(0); }},
      {"1 or more", [] { range(1).shuffle(0); }},
      {"no shard 2", [] { range(1).shard(2, 2); }},
      {"no rows", [] { range(1).unbatch(); }},
      {"bool scalar", [] { range(1).filter([](const Tensor& x) { return x; }); }},
      {"not compatible", [] { data::from_slices(std::tuple(zeros({2}), zeros({3}))); }},
      {"cannot concatenate", [] { range(1).concatenate(data::from_tensors(tensor(1.f))); }},
  };
  for (const auto& [words, action] : cases)
    expect_error(StatusCode::kInvalidArgument, words, action);
}

// Counts the threads that have run a generator and not yet ended.
std::atomic<int> live_threads = 0;
struct ThreadMark {
  ThreadMark() { ++live_threads; }
  ~ThreadMark() { --live_threads; }
};

TEST(Dataset, AnAbandonedIteratorLeavesNoThreadEvenInAnEndlessSearch) {
  const auto next = [count = int64_t{0}]() mutable {
    thread_local const ThreadMark mark;
    return std::optional(tensor(count++));
  };
  const auto only_first = data::from_generator(next, {DType::kInt64, {}})
                              .prefetch(1)
                              .filter([](const Tensor& x) { return x < 1; })
                              .prefetch(4);
  for (const Tensor& element : only_first) {
    EXPECT_EQ(element.item<int64_t>(), 0);
    EXPECT_EQ(live_threads, 1);
    break;
  }
  EXPECT_EQ(live_threads, 0);
}

TEST(Dataset, ThreadsShareAnIterator) {
  const TreeDataset::Iterator iterator = range(1000).prefetch(8).trees().iterator();
  std::atomic<int64_t> sum = 0;
  const auto drain = [&] {
    while (const std::optional<Tree> element = iterator.next())
      sum += element->as_tensor().item<int64_t>();
  };
  std::thread other(drain);
  drain();
  other.join();
  EXPECT_EQ(sum, 499500);
}

TEST(Dataset, CachesOnlyAWholePass) {
  int calls = 0;
  const auto count_to_two = [&calls, next = int64_t{0}]() mutable {
    ++calls;
    return next < 2 ? std::optional(tensor(next++)) : std::nullopt;
  };
  const auto cached = data::from_generator(count_to_two, {DType::kInt64, {}}).cache();
  EXPECT_EQ(elements(cached.take(1)).size(), 1);
  EXPECT_EQ(elements(cached).size(), 2);
  const int before = calls;
  EXPECT_EQ(elements(cached).back().item<int64_t>(), 1);
  EXPECT_EQ(calls, before);
}

}  // namespace
}  // namespace brook::testing
