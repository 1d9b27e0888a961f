// Random programs of nested loops, branches, calls, lists and variable updates, in TensorFlow 1's
// and 2's forms. Each is built twice from one seed: as a graph, and as closures over integers that
// say what the graph must give with any choice of passes.

#include <array>
#include <random>

#include "core/errors.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

using Numbers = std::vector<int64_t>;
// Maps a block's arguments to its results, and updates the one variable.
using Meaning = std::function<Numbers(Numbers, int64_t& variable)>;

constexpr int64_t kModulus = 1009;
constexpr int kWidth = 3;  // Of the arguments and results of each block.
constexpr int kListSize = 3;

// A block takes kWidth numbers and the variable's handle. Number 0 is a token, which orders the
// updates and comes back as result 0.
class BlockBuilder {
 public:
  BlockBuilder(TestGraph& g, std::mt19937& random, int depth, const Outputs& arguments)
      : g_(g),
        random_(random),
        depth_(depth),
        values_(arguments.begin(), arguments.begin() + kWidth),
        handle_(arguments.back()),
        pivot_(arguments[0]) {
    // As in TensorFlow, nothing in a loop's body hangs on invariants alone.
    for (Output& value : values_) value = g.add("Identity", {value}, {}, {pivot_});
    handle_ = g.add("Identity", {handle_}, {}, {pivot_});
  }

  Outputs build(Meaning& meaning) {
    for (int steps = 1 + below(7); steps > 0; --steps) add_step();
    const Picks picks = pick_arguments();
    meaning = [steps = steps_, picks](Numbers numbers, int64_t& variable) {
      State state = {std::move(numbers), {}, variable};
      for (const Step& step : steps) step(state);
      return chosen(state.numbers, picks);
    };
    return chosen(values_, picks);
  }

 private:
  using Picks = std::array<int, kWidth>;
  struct State {
    Numbers numbers;
    std::vector<Numbers> lists;
    int64_t& variable;
  };
  using Step = std::function<void(State&)>;

  template <class T>
  static std::vector<T> chosen(const std::vector<T>& all, const Picks& picks) {
    return {all[picks[0]], all[picks[1]], all[picks[2]]};
  }

  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  int pick() { return below(values_.size()); }
  Picks pick_arguments() { return {token_, pick(), pick()}; }
  Output number(int64_t value) { return g_.constant(tensor(value), {pivot_}); }
  Output index(int value) { return g_.constant(tensor(value), {pivot_}); }
  Output remainder(Output value, int64_t by) { return g_.add("FloorMod", {value, number(by)}); }

  void define(Output value, std::function<int64_t(State&)> compute) {
    values_.push_back(value);
    steps_.emplace_back([=](State& s) { s.numbers.push_back(compute(s)); });
  }

  void add_step() {
    const int a = pick();
    const int b = pick();
    const int64_t k = below(3);
    switch (below(depth_ < 3 ? 11 : 8)) {
      case 0:
        return define(number(k), [=](State&) { return k; });
      case 1:
        return define(remainder(g_.add("AddV2", {values_[a], values_[b]}), kModulus),
                      [=](State& s) { return (s.numbers[a] + s.numbers[b]) % kModulus; });
      case 2:
        return define(remainder(g_.add("Mul", {values_[a], values_[b]}), kModulus),
                      [=](State& s) { return s.numbers[a] * s.numbers[b] % kModulus; });
      case 3:
        return define(sibling(g_.add("IdentityN", {values_[a], values_[b]}), 1),
                      [=](State& s) { return s.numbers[b]; });
      case 4:
        return add_variable_use(a, k > 0);
      case 5:
      case 6:
      case 7:
        return add_list_use(a, static_cast<int>(k));
      case 8:
        return add_loop(a);
      default:
        return add_branch(a);
    }
  }

  void add_variable_use(int a, bool writes) {
    Output last = values_[token_];
    if (writes) last = g_.add("AssignAddVariableOp", {handle_, values_[a]}, {}, {last});
    const Output read = g_.add("ReadVariableOp", {handle_}, {{"dtype", DType::kInt64}}, {last});
    token_ = static_cast<int>(values_.size());
    define(remainder(read, kModulus),
           [=](State& s) { return (s.variable += writes ? s.numbers[a] : 0) % kModulus; });
  }

  // Any earlier version of a list may be used again, so an update in place would show.
  void add_list_use(int a, int place) {
    const Attrs attrs = {{"element_dtype", DType::kInt64}};
    const Output scalar = g_.constant(tensor(std::vector<int32_t>()), {pivot_});
    if (lists_.empty()) {
      lists_.push_back(g_.add("TensorListReserve", {scalar, index(kListSize)}, attrs));
      steps_.emplace_back([](State& s) { s.lists.emplace_back(kListSize); });
    }
    const int from = below(lists_.size());
    lists_.push_back(g_.add("TensorListSetItem", {lists_[from], index(place), values_[a]}));
    steps_.emplace_back(
        [=](State& s) { s.lists.emplace_back(Numbers(s.lists[from]))[place] = s.numbers[a]; });
    const int read = below(lists_.size());
    const int at = below(kListSize);
    define(g_.add("TensorListGetItem", {lists_[read], index(at), scalar}, attrs),
           [=](State& s) { return s.lists[read][at]; });
  }

  TestGraph::Body inner_block(const std::shared_ptr<Meaning>& meaning) {
    return [this, meaning](TestGraph& g, const Outputs& arguments) {
      return BlockBuilder(g, random_, depth_ + 1, arguments).build(*meaning);
    };
  }

  void define_results(const Outputs& results, std::function<Numbers(State&)> compute) {
    token_ = static_cast<int>(values_.size());
    values_.insert(values_.end(), results.begin(), results.begin() + kWidth);
    steps_.emplace_back([=](State& s) {
      for (const int64_t result : compute(s)) s.numbers.push_back(result);
    });
  }

  // The loop's variables are the block's, and then a counter.
  void add_loop(int a) {
    const Picks picks = pick_arguments();
    const auto meaning = std::make_shared<Meaning>();
    Outputs variables = chosen(values_, picks);
    variables.push_back(number(0));
    const Outputs invariants = {remainder(values_[a], 3), handle_};
    const auto condition = [](TestGraph& g, const Outputs& now) {
      return Outputs{g.add("Less", {now[kWidth], now[kWidth + 1]})};
    };
    const auto body = [&](TestGraph& g, const Outputs& now) {
      Outputs next = inner_block(meaning)(g, now);
      next.push_back(g.add("AddV2", {now[kWidth], g.constant(tensor(int64_t{1}), {now[0]})}));
      return next;
    };
    const auto form = below(2) == 0 ? &TestGraph::frame : &TestGraph::loop;
    define_results((g_.*form)(variables, invariants, condition, body), [=](State& s) {
      Numbers now = chosen(s.numbers, picks);
      for (int64_t i = 0; i < s.numbers[a] % 3; ++i) now = (*meaning)(now, s.variable);
      return now;
    });
  }

  void add_branch(int a) {
    const Picks picks = pick_arguments();
    const std::array meanings = {std::make_shared<Meaning>(), std::make_shared<Meaning>()};
    const TestGraph::Body even = inner_block(meanings[0]);
    const TestGraph::Body odd = inner_block(meanings[1]);
    Outputs arguments = chosen(values_, picks);
    arguments.push_back(handle_);
    const auto parity = [&](DType dtype) {
      return g_.add("Cast", {remainder(values_[a], 2)}, {{"DstT", dtype}});
    };
    const int form = below(4);
    const Outputs results = form == 0   ? g_.call(arguments, even)
                            : form == 1 ? g_.switched(parity(DType::kBool), arguments, odd, even)
                            : form == 2 ? g_.branch(parity(DType::kBool), arguments, odd, even,
                                                    {{"_lower_using_switch_merge", below(2) == 0}})
                                        : g_.choose(parity(DType::kInt32), arguments, {even, odd});
    define_results(results, [=](State& s) {
      return (*meanings[form == 0 ? 0 : s.numbers[a] % 2])(chosen(s.numbers, picks), s.variable);
    });
  }

  TestGraph& g_;
  std::mt19937& random_;
  int depth_;
  Outputs values_;
  Outputs lists_;
  Output handle_;
  Output pivot_;
  int token_ = 0;
  std::vector<Step> steps_;
};

compile::Options passes_from(uint32_t bits) {
  const auto bit = [&](int i) { return (bits >> i & 1) != 0; };
  return {bit(0), bit(1), bit(2), bit(3), bit(4), bit(5), bit(6), bit(7), bit(8), bit(9)};
}

void check_program(uint32_t seed) {
  std::mt19937 random(seed);
  TestGraph g;
  const Outputs inputs = {g.placeholder(DType::kInt64), g.placeholder(DType::kInt64),
                          g.constant(tensor(int64_t{5})), g.resource_variable(DType::kInt64)};
  const Output reset = g.add("AssignVariableOp", {inputs[3], g.constant(tensor(int64_t{0}))});
  const Output read = g.add("ReadVariableOp", {inputs[3]}, {{"dtype", DType::kInt64}});
  Meaning meaning;
  Outputs fetches = BlockBuilder(g, random, 0, inputs).build(meaning);
  fetches.resize(1 + random() % kWidth);

  for (const uint32_t passes : {0U, ~0U, static_cast<uint32_t>(random())}) {
    SCOPED_TRACE(format("seed {}, passes {}", seed, passes % 1024));
    Session session(g.graph, {.passes = passes_from(passes)});
    run(session, {}, {}, {reset});
    int64_t variable = 0;
    for (int64_t x = 1; x <= 3; ++x) {
      const Numbers expected = meaning({x, 7 * x + 1, 5}, variable);
      const std::vector<Tensor> actual =
          run(session, fetches, {{inputs[0], tensor(x)}, {inputs[1], tensor(7 * x + 1)}});
      for (size_t i = 0; i < actual.size(); ++i) ASSERT_EQ(actual[i].item<int64_t>(), expected[i]);
      ASSERT_EQ(run(session, {read})[0].item<int64_t>(), variable);
    }
  }
}

TEST(RandomPrograms, MeanTheSameWithAnyPasses) {
  for (uint32_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    EXPECT_NO_THROW(check_program(seed)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace brook::testing
