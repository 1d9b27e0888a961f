#include "ops/math/elementwise.h"

#include <array>
#include <utility>

namespace brook::ops::math {
namespace {

// A kernel function carries no state, so each function has an entry point.
template <int kFunction>
void elementwise_kernel(KernelContext& c) {
  run_elementwise(c, static_cast<Elementwise>(kFunction));
}

template <int kFunction>
void backprop_kernel(KernelContext& c) {
  require_same_shape(c.input(0), "input 0", c.input(1), "input 1");
  elementwise_kernel<kFunction>(c);
}

constexpr auto kKernels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array<KernelFunction, sizeof...(I)>{elementwise_kernel<I>...};
}(std::make_integer_sequence<int, compute::kNumElementwise>());

constexpr int kFirstBackprop = static_cast<int>(Elementwise::kReciprocalGrad);
constexpr int kLastBackprop = static_cast<int>(Elementwise::kSoftsignGrad);

constexpr auto kBackpropKernels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array<KernelFunction, sizeof...(I)>{backprop_kernel<kFirstBackprop + I>...};
}(std::make_integer_sequence<int, kLastBackprop - kFirstBackprop + 1>());

int function_index(std::string_view op) {
  return static_cast<int>(compute::elementwise_of_op(op).value());
}

void broadcast_all_shape(ShapeContext& c) {
  PartialShape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = broadcast_shapes(shape, c.input(i));
  c.set_output(0, shape);
}

void map_to_output(KernelContext& c, Elementwise function, std::span<const Value* const> operands,
                   const Shape& shape) {
  const int inputs = c.num_inputs();
  Value& out = inputs == 1   ? c.reuse_input_or_allocate({0}, 0, shape)
               : inputs == 2 ? c.reuse_input_or_allocate({0, 1}, 0, shape)
                             : c.reuse_input_or_allocate({0, 1, 2}, 0, shape);
  compute::map_into(function, operands, out);
}

}  // namespace

void run_elementwise(KernelContext& c, Elementwise function) {
  const size_t count = compute::arity(function);
  const Value* operands[compute::kMaxArity] = {&c.input(0)};
  const Shape* shape = &operands[0]->shape();
  Shape broadcast;
  for (size_t i = 1; i < count; ++i) {
    operands[i] = &c.input(static_cast<int>(i));
    const Shape& other = operands[i]->shape();
    if (shape->empty()) {
      shape = &other;
    } else if (!other.empty() && other != *shape) {
      broadcast = broadcast_shapes(*shape, other);
      shape = &broadcast;
    }
  }
  map_to_output(c, function, {operands, count}, *shape);
}

void run_elementwise(KernelContext& c, Elementwise function,
                     std::initializer_list<const Value*> operands, const Shape& shape) {
  map_to_output(c, function, operands, shape);
}

OpBuilder add_elementwise(OpRegistry& registry, std::string_view name) {
  return registry.add(name).shape(broadcast_all_shape).kernel(kKernels[function_index(name)]);
}

OpBuilder add_unary(OpRegistry& registry, std::string_view name, std::string_view types) {
  return add_elementwise(registry, name).input("x: T").output("y: T").attr(types);
}

OpBuilder add_binary(OpRegistry& registry, std::string_view name, std::string_view types) {
  return add_elementwise(registry, name).input("x: T").input("y: T").output("z: T").attr(types);
}

OpBuilder add_backprop(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .shape(merged_shape)
      .kernel(kBackpropKernels.at(function_index(name) - kFirstBackprop));
}

void merged_shape(ShapeContext& c) {
  PartialShape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = shape.merged_with(c.input(i));
  c.set_output(0, shape);
}

Gradients broadcast_gradients(const GradientContext& c, FunctionRef<Tensor(int)> of_input) {
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.needs(i)) continue;
    if (const Tensor full = of_input(i); full.defined()) gradients[i] = unbroadcast(c, i, full);
  }
  return gradients;
}

}  // namespace brook::ops::math
