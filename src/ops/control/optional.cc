// Optionals: a tuple of tensors, or nothing. The gradient of a branch takes its forward values in
// them, since the other branch has none to give.

#include <utility>

#include "graph/variant.h"
#include "ops/control/elements.h"
#include "ops/control/families.h"
#include "ops/op.h"
#include "ops/variants.h"

namespace brook::ops {
namespace {

class Optional final : public VariantObject {
 public:
  static constexpr std::string_view kKind = "optional";

  // No components stand for nothing.
  explicit Optional(std::vector<Value> components = {}) : components_(std::move(components)) {
    for (const Value& component : components_) depth_ = std::max(depth_, depth_around(component));
  }
  const std::vector<Value>& components() const { return components_; }

  std::string_view kind() const override { return kKind; }
  int depth() const override { return depth_; }

  Handle zeros_like() const override {
    std::vector<Value> zeros;
    for (const Value& component : components_) zeros.push_back(zeros_like_value(component));
    return std::make_shared<Optional>(std::move(zeros));
  }

  Handle add(Handle self, Handle other) override {
    std::vector<Value> sums = take(self);
    std::vector<Value> terms = take(other);
    if (sums.size() != terms.size()) {
      throw invalid_argument("cannot add optionals of {} and of {} components", sums.size(),
                             terms.size());
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = add_values(std::move(sums[i]), std::move(terms[i]));
    }
    return std::make_shared<Optional>(std::move(sums));
  }

 private:
  // The components, which are moved out if `handle` is the only owner.
  static std::vector<Value> take(const Handle& handle) {
    std::vector<Value>& components = static_cast<Optional&>(*handle).components_;
    return handle.use_count() == 1 ? std::move(components) : components;
  }

  std::vector<Value> components_;
  int depth_ = 1;
};

const std::vector<Value>& components_of(const Value& optional) {
  require_rank(optional, 0, "optional");
  return optional.object<Optional>().components();
}

void from_value_shape(ShapeContext& c) {
  std::vector<TensorType> contents;
  for (int i = 0; i < c.num_inputs(); ++i) contents.push_back(c.input_type(i));
  c.set_output(0, {});
  c.set_output_contents(0, std::move(contents));
}

// With no inputs, this makes an optional that holds nothing.
void from_value_kernel(KernelContext& c) {
  std::vector<Value> components;
  components.reserve(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) components.push_back(c.take_input(i));
  c.set_output(0,
               Value::handle(DType::kVariant, std::make_shared<Optional>(std::move(components))));
}

Gradients from_value_gradient(const GradientContext& c) {
  std::vector<PartialShape> shapes;
  for (int i = 0; i < c.num_inputs(); ++i) shapes.push_back(c.static_input_shape(i));
  const Attrs attrs = {{"output_types", c.attrs()["Toutput_types"]}, {"output_shapes", shapes}};
  Gradients gradients;
  for (const Tensor& part : apply_op("OptionalGetValue", {c.output_gradient(0)}, attrs)) {
    gradients.push_back(part.dtype() == DType::kResource ? Tensor() : part);
  }
  return gradients;
}

void has_value_kernel(KernelContext& c) {
  c.set_output(0, Value::scalar(!components_of(c.input(0)).empty()));
}

const std::vector<PartialShape>& output_shapes(const Attrs& attrs) {
  const AttrValue& shapes = attrs["output_shapes"];
  if (shapes.size() != attrs["output_types"].size()) {
    throw invalid_argument("there are {} output_shapes for {} output_types", shapes.size(),
                           attrs["output_types"].size());
  }
  return shapes.as_shapes();
}

void get_value_shape(ShapeContext& c) {
  const std::vector<TensorType>& held = c.input_type(0).contents;
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, output_shapes(c.attrs())[i]);
    if (std::ssize(held) == c.num_outputs()) c.set_output_contents(i, held[i].contents);
  }
}

struct GetValueKernel {
  explicit GetValueKernel(const Attrs& attrs) : shapes(output_shapes(attrs)) {}
  void operator()(KernelContext& c) const {
    const std::vector<Value>& components = components_of(c.input(0));
    if (components.empty()) throw invalid_argument("the optional holds no value");
    if (components.size() != shapes.size()) {
      throw invalid_argument("the optional has {} components, not {}", components.size(),
                             shapes.size());
    }
    for (int i = 0; i < c.num_outputs(); ++i) {
      const Value& component = components[i];
      if (component.dtype() != c.output_dtype(i) || !fits(component.shape(), shapes[i])) {
        throw invalid_argument("component {} is {}, not {}{}", i, component, c.output_dtype(i),
                               shapes[i]);
      }
      c.set_output(i, component);
    }
  }
  std::vector<PartialShape> shapes;
};

// The result has the dtypes of the forward optional, so that the two have the same zeros.
Gradients get_value_gradient(const GradientContext& c) {
  std::vector<Tensor> parts;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const bool is_resource = c.attrs()["output_types"].as_types()[i] == DType::kResource;
    const Gradient part = c.raw_output_gradient(i);
    parts.push_back(is_resource || part.is_none() ? zeros_like(c.output(i)) : part.dense());
  }
  return {op("OptionalFromValue", parts)};
}

}  // namespace

void register_optional_ops(OpRegistry& registry) {
  registry.add("OptionalNone")
      .output("optional: variant")
      .shape(scalar_shape)
      .kernel(from_value_kernel)
      .not_differentiable();
  registry.add("OptionalFromValue")
      .input("components: Toutput_types")
      .output("optional: variant")
      .attr("Toutput_types: list(type) >= 1")
      .shape(from_value_shape)
      .kernel(from_value_kernel)
      .gradient(from_value_gradient);
  registry.add("OptionalHasValue")
      .input("optional: variant")
      .output("has_value: bool")
      .shape(scalar_shape)
      .kernel(has_value_kernel)
      .not_differentiable();
  registry.add("OptionalGetValue")
      .input("optional: variant")
      .output("components: output_types")
      .attr("output_types: list(type) >= 1")
      .attr("output_shapes: list(shape) >= 1")
      .shape(get_value_shape)
      .kernel<GetValueKernel>()
      .gradient(get_value_gradient, {.outputs = IndexSet::all()});
}

}  // namespace brook::ops
