#include "graph/kernel.h"

namespace brook {

Value KernelContext::take_input(int i) {
  const KernelBinding::Input& input = binding_.inputs[i];
  if (input.is_last_use) return std::move(slots_[input.slot]);
  return slots_[input.slot];
}

void KernelContext::set_output(int i, Value value) {
  slots_[binding_.outputs[i].slot] = std::move(value);
}

Value& KernelContext::allocate_output(int i, const Shape& shape) {
  return slots_[binding_.outputs[i].slot] = Value(output_dtype(i), shape);
}

Value& KernelContext::reuse_input_or_allocate(std::initializer_list<int> inputs, int output,
                                              const Shape& shape) {
  for (const int i : inputs) {
    const Value& candidate = input(i);
    if (binding_.inputs[i].is_last_use && candidate.dtype() == output_dtype(output) &&
        candidate.is_unique() && candidate.size() == shape.num_elements()) {
      return slots_[binding_.outputs[output].slot] = candidate.reshaped(shape);
    }
  }
  return allocate_output(output, shape);
}

}  // namespace brook
