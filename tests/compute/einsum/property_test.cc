// Random equations against a naive loop. The elements are small integers, so sums are exact.

#include <random>

#include "brook/einsum.h"
#include "brook/threads.h"
#include "compute/cast.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using Random = std::mt19937_64;
using enum DType;

constexpr DType kDTypes[] = {kFloat32, kFloat64, kComplex64, kComplex128, kFloat16, kBFloat16,
                             kInt8,    kInt32,   kInt64,     kUInt16,     kFloat32, kFloat64};

int64_t below(Random& random, int64_t end) { return static_cast<int64_t>(random() % end); }

// Integers wrap around.
Value narrowed(const Value& exact, DType dtype) {
  return compute::cast(is_integer(dtype) ? compute::cast(exact, kInt64) : exact, dtype);
}

// An array in a buffer of complex128, perhaps with its axes in any order, reversed or spread out.
struct Array {
  Array(Random& random, std::string letters, const Dims& sizes, DType dtype, bool is_dense)
      : term(std::move(letters)) {
    const int rank = static_cast<int>(term.size());
    for (const char label : term) layout.shape.push_back(sizes[label - 'a']);
    layout.strides.resize(rank);
    std::vector<int> order(rank);
    std::iota(order.rbegin(), order.rend(), 0);
    if (!is_dense) std::shuffle(order.begin(), order.end(), random);
    int64_t count = 1;
    for (const int axis : order) {
      const int64_t stride = count + (!is_dense && below(random, 4) == 0 ? 1 : 0);
      const int64_t span = stride * std::max<int64_t>(layout.shape[axis] - 1, 0);
      const bool is_reversed = !is_dense && below(random, 5) == 0;
      layout.strides[axis] = is_reversed ? -stride : stride;
      origin += is_reversed ? span : 0;
      count += span;
    }
    buffer = Value(kComplex128, {count});
    for (Complex128& x : buffer.mutable_elements<Complex128>()) {
      x.real(static_cast<double>(below(random, 3) - 1));
      x.imag(is_complex(dtype) ? static_cast<double>(below(random, 3) - 1) : 0);
    }
  }

  // The element where each label has the given index.
  Complex128& at(const Dims& indices) {
    int64_t offset = origin;
    for (size_t i = 0; i < term.size(); ++i) offset += indices[term[i] - 'a'] * layout.strides[i];
    return buffer.mutable_data<Complex128>()[offset];
  }

  std::string term;
  StridedLayout layout;
  int64_t origin = 0;
  Value buffer;
};

void for_each_index(const Dims& sizes, FunctionRef<void(const Dims&)> body) {
  Dims indices(sizes.size(), 0);
  for (int64_t left = sizes.num_elements(); left > 0; --left) {
    body(indices);
    for (int i = 0; i < sizes.size() && ++indices[i] == sizes[i]; ++i) indices[i] = 0;
  }
}

struct Problem {
  Dims sizes;  // Of the labels 'a', 'b' and so on, each of which is in an input.
  std::vector<std::string> inputs;
  std::string output;

  std::string equation() const {
    std::string text;
    for (const std::string& term : inputs) text += term + ',';
    return text.substr(0, text.size() - 1) + "->" + output;
  }
};

Problem random_problem(Random& random, int64_t operands, int64_t points) {
  Problem problem = {.inputs = std::vector<std::string>(operands)};
  const int64_t longest = below(random, 2) == 0 ? 4 : 40;
  for (char label = 'a'; label < 'k' && points > 1 && below(random, 12) != 0; ++label) {
    const int64_t size = below(random, 60) == 0 ? 0 : 1 + below(random, std::min(longest, points));
    points /= std::max<int64_t>(size, 1);
    problem.sizes.push_back(size);
    const int64_t owner = below(random, operands);
    const bool may_repeat = size <= 3 && label < 'd';
    const auto add = [&](std::string& term) {
      term.append(may_repeat && below(random, 6) == 0 ? 2 : 1, label);
      std::shuffle(term.begin(), term.end(), random);
    };
    for (int64_t i = 0; i < operands; ++i) {
      if (i == owner || below(random, 5) < 2) add(problem.inputs[i]);
    }
    if (below(random, 2) == 0) add(problem.output);
  }
  return problem;
}

// output = alpha * einsum(inputs) + beta * output.
void naive_einsum(const Dims& sizes, std::vector<Array>& inputs, Array& output,
                  const EinsumScaling& scaling) {
  Array whole = output;  // Shares the buffer, and has a label for each axis.
  std::iota(whole.term.begin(), whole.term.end(), 'a');
  for_each_index(whole.layout.shape, [&](const Dims& at) { whole.at(at) *= scaling.beta; });
  for_each_index(sizes, [&](const Dims& at) {
    Complex128 product = scaling.alpha;
    for (Array& input : inputs) product *= input.at(at);
    output.at(at) += product;
  });
}

void check_problem(Random& random, const Problem& problem, DType dtype, bool is_dense) {
  SCOPED_TRACE(format("{} of {} with sizes {}", problem.equation(), dtype, problem.sizes));
  std::vector<Array> inputs;
  std::vector<Value> values;
  std::vector<StridedLayout> layouts;
  std::vector<const void*> addresses;
  for (const std::string& term : problem.inputs) {
    const Array& input = inputs.emplace_back(random, term, problem.sizes, dtype, is_dense);
    layouts.push_back(input.layout);
    addresses.push_back(values.emplace_back(narrowed(input.buffer, dtype)).at(input.origin));
  }
  Array output(random, problem.output, problem.sizes, dtype, is_dense);
  const Value before = narrowed(output.buffer, dtype).clone();
  EinsumScaling scaling;
  if (!is_dense && below(random, 3) != 0) {
    scaling.alpha = is_complex(dtype) ? Complex128(1, 2) : 2;
    scaling.beta = static_cast<double>(below(random, 3));
  }
  naive_einsum(problem.sizes, inputs, output, scaling);
  const Value expected = narrowed(output.buffer, dtype);
  const double tolerance = is_half(dtype) ? -1 : 0;  // Intermediates are rounded.

  on_each_instruction_set([&] {
    set_num_threads(1 + static_cast<int>(below(random, 4)));
    EinsumPlan plan(problem.equation(), dtype, layouts, output.layout.strides);
    Value actual = before.clone();
    plan.run(dtype, addresses, actual.mutable_at(output.origin), scaling);
    expect_close(to_tensor(actual), to_tensor(expected), tolerance);
  });
  set_num_threads(0);
  if (!is_dense) return;
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < values.size(); ++i) {
    tensors.push_back(to_tensor(values[i].view(0, layouts[i].shape)));
  }
  expect_close(einsum(problem.equation(), tensors),
               to_tensor(expected.view(0, output.layout.shape)), tolerance);
}

void check_random_problems(uint64_t seed, int count, int64_t operands, int64_t points) {
  Random random(seed);
  for (int i = 0; i < count && !::testing::Test::HasFailure(); ++i) {
    check_problem(random, random_problem(random, operands, points),
                  kDTypes[below(random, std::size(kDTypes))], i % 2 == 0);
  }
}

TEST(EinsumProperty, OneOperandMatchesANaiveLoop) {
  check_random_problems(1, 200, 1, 2000);
  check_random_problems(2, 20, 1, 100'000);
}

TEST(EinsumProperty, TwoOperandsMatchANaiveLoop) {
  check_random_problems(3, 300, 2, 2000);
  check_random_problems(4, 20, 2, 100'000);
}

TEST(EinsumProperty, ManyOperandsMatchANaiveLoop) {
  for (const int operands : {3, 4, 6, 17}) check_random_problems(operands, 40, operands, 600);
}

// Each operand gets some of the batch axes [2, 3, 2] at a random place, some of them with size 1.
TEST(EinsumProperty, EllipsesMatchLabelsOnBroadcastOperands) {
  Random random(5);
  const Shape batch = {2, 3, 2};
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    Problem open = random_problem(random, 2 + trial % 4, 100);
    Problem labelled = open;
    std::vector<Tensor> operands;
    std::vector<Tensor> stretched;
    for (size_t i = 0; i < open.inputs.size(); ++i) {
      Shape own = batch.slice(i == 0 ? 0 : static_cast<int>(below(random, 4)), 3);
      for (int64_t& size : own) size = i > 0 && below(random, 3) == 0 ? 1 : size;
      Shape shape;
      for (const char label : open.inputs[i]) shape.push_back(open.sizes[label - 'a']);
      const auto at = static_cast<int>(below(random, shape.rank() + 1));
      const auto with = [&](const Shape& axes) {
        return shape.slice(0, at) + axes + shape.slice(at, shape.rank());
      };
      operands.push_back(random_tensor(kFloat64, with(own), {.seed = random()}));
      const Tensor aligned = reshape(operands.back(), with(Shape(3 - own.rank(), 1) + own));
      stretched.push_back(broadcast_to(aligned, with(batch)));
      if (!own.empty()) open.inputs[i].insert(at, "...");
      labelled.inputs[i].insert(at, "XYZ");
    }
    const int64_t at = below(random, std::ssize(open.output) + 1);
    open.output.insert(at, "...");
    labelled.output.insert(at, "XYZ");
    SCOPED_TRACE(open.equation());
    expect_close(einsum(open.equation(), operands), einsum(labelled.equation(), stretched));
  }
}

TEST(EinsumProperty, BitsDoNotDependOnTheNumberOfThreads) {
  const Tensor x = random_tensor(kFloat32, {70, 90, 70});
  for (const char* equation :
       {"abc->", "abc->b", "abc->ca", "aba->", "abc,abc->b", "abc,cbd->ad"}) {
    const std::vector<Tensor> operands(equation[3] == ',' ? 2 : 1, x);
    set_num_threads(1);
    const Tensor expected = einsum(equation, operands);
    for (const int threads : {2, 5}) {
      set_num_threads(threads);
      EXPECT_TRUE(value_of(einsum(equation, operands)).is_identical_to(value_of(expected)))
          << equation;
    }
  }
  set_num_threads(0);
}

}  // namespace
}  // namespace brook::testing
