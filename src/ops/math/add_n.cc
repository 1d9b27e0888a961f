// The sum of a list of tensors.

#include "compute/combine.h"
#include "ops/math/elementwise.h"
#include "ops/variants.h"

namespace brook::ops::math {
namespace {

void add_n_shape(ShapeContext& c) {
  merged_shape(c);
  std::vector<TensorType> contents = c.input_type(0).contents;
  for (int i = 1; i < c.num_inputs(); ++i) {
    const std::vector<TensorType>& other = c.input_type(i).contents;
    if (other.size() != contents.size()) return;
    for (size_t k = 0; k < contents.size(); ++k)
      contents[k].shape = contents[k].shape.relaxed_with(other[k].shape);
  }
  if (!contents.empty()) c.set_output_contents(0, std::move(contents));
}

void accumulate_shape(ShapeContext& c) {
  PartialShape shape = c.attrs()["shape"].as_shape();
  for (int i = 0; i < c.num_inputs(); ++i) shape = shape.merged_with(c.input(i));
  c.set_output(0, shape);
}

void add_variants(KernelContext& c) {
  Value sum = c.take_input(0);
  for (int i = 1; i < c.num_inputs(); ++i) sum = add_values(std::move(sum), c.take_input(i));
  c.set_output(0, std::move(sum));
}

void add_n_kernel(KernelContext& c) {
  if (c.num_inputs() == 1) return c.set_output(0, c.take_input(0));
  const Value& first = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (c.input(i).shape() != first.shape()) {
      throw invalid_argument(
          "the terms must have one shape, but input 0 has {} and input {} has {}", first.shape(), i,
          c.input(i).shape());
    }
  }
  if (first.dtype() == DType::kVariant) return add_variants(c);
  Value& sum = c.reuse_input_or_allocate({0, 1}, 0, first.shape());
  const Value* const pair[] = {&first, &c.input(1)};
  compute::map_into(Elementwise::kAdd, pair, sum);
  for (int i = 2; i < c.num_inputs(); ++i)
    compute::combine_into(compute::Combine::kAdd, sum, c.input(i));
}

Gradients add_n_gradient(const GradientContext& c) {
  return Gradients(c.num_inputs(), c.raw_output_gradient(0));
}

}  // namespace

void register_add_n_ops(OpRegistry& registry) {
  const auto add = [&](std::string_view name) {
    return registry.add(name)
        .input("inputs: N * T")
        .output("sum: T")
        .attr("N: int >= 1")
        .kernel(add_n_kernel)
        .gradient(add_n_gradient);
  };
  add("AddN").attr("T: {numbertype, variant}").shape(add_n_shape);
  add("AccumulateNV2").attr(kNumbers).attr("shape: shape").shape(accumulate_shape);
}

}  // namespace brook::ops::math
