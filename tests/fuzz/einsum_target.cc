// The input is an equation, after two bytes from which the operands are drawn.

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "brook/einsum.h"
#include "brook/gradients.h"
#include "compute/einsum/binding.h"
#include "fuzz/target.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using compute::Equation;
using compute::Term;

constexpr size_t kLongestEquation = 160;
constexpr double kMostTerms = 1000;  // Of the whole sum.

Seeds seeds() {
  Seeds all;
  for (const char* equation :
       {"ij,jk->ik", "...ij,...jk", "iij->ji", "i->ii", "a...b, b... -> ...a", ",i,->", "αβ,βγ,γα",
        "abc,cd,dbe,ef,fa->", "ab,bc,cd,de,ef,fg,gh,hi,ij,jk,kl,lm,mn,no,op,pq,qr,ra,ag,dk->b"}) {
    for (const char* draw : {"00", "k7"}) all.push_back(draw + std::string(equation));
  }
  return all;
}

// Shapes that fit the equation. Sizes are 1 once they multiply to `budget`.
std::vector<PartialShape> draw_shapes(const Equation& equation, std::minstd_rand& random,
                                      std::span<const int64_t> sizes, double budget) {
  const auto draw = [&](int label) {
    int64_t repeats = std::max<int64_t>(std::ranges::count(equation.output, label), 1);
    for (const Term& term : equation.inputs) {
      repeats = std::max<int64_t>(repeats, std::ranges::count(term, label));
    }
    const int64_t size = random() % 40 == 0 ? 0 : sizes[random() % sizes.size()];
    const double cost = std::pow(std::max<int64_t>(size, 1), repeats);
    if (cost > budget) return int64_t{1};
    budget /= cost;
    return size;
  };
  const Shape batch = {draw(compute::kEllipsisLabel), draw(compute::kEllipsisLabel)};
  Shape by_label;
  for (int label = 0; label < std::ssize(equation.names); ++label) by_label.push_back(draw(label));
  std::vector<PartialShape> shapes;
  for (const Term& term : equation.inputs) {
    Shape shape;
    for (const int label : term) {
      if (label != compute::kEllipsisLabel) {
        shape.push_back(by_label[label]);
        continue;
      }
      for (const int64_t size : batch.slice(static_cast<int>(random() % 3), 2)) {
        shape.push_back(random() % 4 == 0 ? 1 : size);
      }
    }
    shapes.emplace_back(shape);
  }
  return shapes;
}

Value by_definition(const compute::Binding& binding, const Tensors& operands) {
  Value sums = Value::zeros(DType::kFloat64, binding.output_shape().dims());
  std::vector<int64_t> at(binding.sizes.size());
  const auto offset = [&](const Term& term) {
    int64_t flat = 0;
    for (const int label : term) flat = flat * binding.sizes[label] + at[label];
    return flat;
  };
  for (bool has_more = std::ranges::count(binding.sizes, 0) == 0; has_more;) {
    double product = 1;
    for (size_t i = 0; i < operands.size(); ++i) {
      product *= value_of(operands[i]).double_at(offset(binding.inputs[i]));
    }
    sums.mutable_data<double>()[offset(binding.output)] += product;
    size_t label = 0;
    while (label < at.size() && ++at[label] == binding.sizes[label]) at[label++] = 0;
    has_more = label < at.size();
  }
  return sums;
}

// The elements are 1 and -1, so the sums are exact in any order.
void check_result(std::string_view text, const Equation& equation, std::minstd_rand& random) {
  const auto shapes = draw_shapes(equation, random, Dims{1, 2, 2, 3, 5, 17}, kMostTerms);
  const DType dtype = std::array{DType::kFloat32, DType::kFloat64, DType::kInt32}[random() % 3];
  Tensors operands;
  for (const PartialShape& shape : shapes) {
    Value signs(DType::kInt32, shape.dims());
    for (int32_t& sign : signs.mutable_elements<int32_t>()) sign = random() % 2 == 0 ? 1 : -1;
    operands.push_back(cast(to_tensor(signs), dtype));
  }
  attempt([&] { op("Einsum", Operands(operands), {{"equation", std::string(text)}}); });
  GradientTape tape;
  if (is_floating(dtype)) tape.watch(operands[0]);
  const Tensor result = einsum(text, Operands(operands));
  const Value expected = by_definition(compute::bind_shapes(equation, shapes), operands);
  require(result.shape() == expected.shape(), "the shape is the equation's");
  for (int64_t i = 0; i < expected.size(); ++i) {
    require(value_of(result).double_at(i) == expected.double_at(i), "each sum is right");
  }
  if (is_floating(dtype)) tape.gradient(result, operands[0]);
}

// Planning takes no memory for the operands, so their sizes may be any.
void plan_vast(std::string_view text, const Equation& equation, std::minstd_rand& random) {
  const Dims sizes = {2, 300, 70'000, int64_t{1} << 31, int64_t{1} << 62};
  std::vector<TensorSpec> specs;
  std::vector<StridedLayout> layouts;
  for (const PartialShape& shape : draw_shapes(equation, random, sizes, 1e40)) {
    specs.push_back({DType::kFloat32, random() % 8 == 0 ? PartialShape::unknown() : shape});
    layouts.push_back({shape.dims()});
  }
  attempt([&] { EinsumPlan(text, DType::kFloat32, layouts).explain(); });
  attempt(
      [&] { trace([&](const Tensors& x) { return Tensors{einsum(text, Operands(x))}; }, specs); });
}

void run(std::string_view input) {
  std::seed_seq draw(input.begin(), input.begin() + std::min<size_t>(input.size(), 2));
  std::minstd_rand random(draw);
  const std::string_view text = input.substr(draw.size(), kLongestEquation);
  const Equation equation = Equation::parse_loosely(text);
  if (random() % 4 == 0) return plan_vast(text, equation, random);
  check_result(text, equation, random);
}

}  // namespace

constinit const FuzzTarget kEinsumTarget = {"einsum", FuzzTarget::Format::kBytes, seeds, run, true};

}  // namespace brook::testing
