#include "compute/einsum/step.h"
#include "core/allocator.h"
#include "ops/linalg/einsum_gradient.h"
#include "ops/linalg/families.h"
#include "ops/linalg/plan_cache.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using compute::EinsumStep;
using compute::Equation;

Equation equation_of(const Attrs& attrs) {
  Equation equation = Equation::parse(attrs["equation"].as_string());
  if (equation.inputs.size() > 2) {
    throw invalid_argument(
        "the Einsum op takes one or two inputs, but \"{}\" has {}; the einsum function takes more",
        equation, equation.inputs.size());
  }
  return equation;
}

void einsum_shape(ShapeContext& c) {
  std::vector<PartialShape> shapes;
  for (int i = 0; i < c.num_inputs(); ++i) shapes.push_back(c.input(i));
  c.set_output(0, compute::bind_shapes(equation_of(c.attrs()), shapes).output_shape());
}

class EinsumKernel {
 public:
  explicit EinsumKernel(const Attrs& attrs) : equation_(equation_of(attrs)) {}

  void operator()(KernelContext& c) {
    const Value& a = c.input(0);
    const Value& b = c.input(c.num_inputs() - 1);
    const EinsumStep& step = plans_.get(a, b, [&] { return plan(c); });
    if (step.is_reshape()) return c.set_output(0, a.view(0, step.output_shape()));
    std::byte* output = c.allocate_output(0, step.output_shape()).mutable_data();
    if (step.workspace_bytes() == 0) return step.run(a.data(), b.data(), output, nullptr);
    step.run(a.data(), b.data(), output, Scratch(step.workspace_bytes()).data());
  }

 private:
  EinsumStep plan(const KernelContext& c) const {
    std::vector<PartialShape> shapes;
    for (int i = 0; i < c.num_inputs(); ++i) shapes.emplace_back(c.input(i).shape());
    const compute::Binding binding = compute::bind_shapes(equation_, shapes);
    return EinsumStep(c.output_dtype(0), binding);
  }

  Equation equation_;
  PlanCache<EinsumStep> plans_;
};

Gradients einsum_gradient(const GradientContext& c) {
  const Equation equation = equation_of(c.attrs());
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.needs(i)) continue;
    const Tensor other = c.num_inputs() == 2 ? conj(c.input(1 - i)) : Tensor();
    gradients[i] = einsum_input_gradient(c, equation, i, other);
  }
  return gradients;
}

}  // namespace

void register_einsum_ops(OpRegistry& registry) {
  registry.add("Einsum")
      .input("inputs: N * T")
      .output("output: T")
      .attr("equation: string")
      .attr("N: int >= 1")
      .attr("T: type")
      .shape(einsum_shape)
      .kernel<EinsumKernel>()
      .gradient(einsum_gradient, {.inputs = IndexSet::all()});
}

}  // namespace brook::ops
