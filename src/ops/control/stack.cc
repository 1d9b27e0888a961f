// The stacks in which TensorFlow 1's loops keep forward values for their gradients. One lives as
// long as its handles, so it belongs to the run that made it.

#include <mutex>
#include <utility>

#include "ops/control/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

class Stack final : public Object {
 public:
  static constexpr std::string_view kKind = "stack";

  // A negative `max_size` sets no limit.
  Stack(DType dtype, int64_t max_size) : dtype_(dtype), max_size_(max_size) {}
  std::string_view kind() const override { return kKind; }

  void push(Value element) {
    const std::scoped_lock lock(mutex_);
    check(element.dtype());
    if (std::ssize(elements_) == max_size_) {
      throw invalid_argument("the stack is full: its max_size is {}", max_size_);
    }
    elements_.push_back(std::move(element));
  }

  Value pop(DType dtype) {
    const std::scoped_lock lock(mutex_);
    check(dtype);
    if (elements_.empty()) throw invalid_argument("cannot pop from an empty stack");
    Value last = std::move(elements_.back());
    elements_.pop_back();
    return last;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    elements_.clear();
  }

 private:
  void check(DType dtype) const {
    if (is_closed_) throw invalid_argument("the stack has been closed");
    if (dtype != dtype_) throw invalid_argument("the stack holds {}, not {}", dtype_, dtype);
  }

  const DType dtype_;
  const int64_t max_size_;
  std::mutex mutex_;
  std::vector<Value> elements_;
  bool is_closed_ = false;
};

void create_kernel(KernelContext& c) {
  require_rank(c.input(0), 0, "max_size");
  auto stack = std::make_shared<Stack>(c.attrs()["elem_type"].as_type(), c.input(0).int_at(0));
  c.set_output(0, Value::handle(DType::kResource, std::move(stack)));
}

void push_shape(ShapeContext& c) { c.set_output(0, c.input(1)); }

void push_kernel(KernelContext& c) {
  if (c.is_output_used(0)) c.set_output(0, c.input(1));
  c.input(0).object<Stack>().push(c.take_input(1));
}

void pop_kernel(KernelContext& c) {
  c.set_output(0, c.input(0).object<Stack>().pop(c.output_dtype(0)));
}

void close_kernel(KernelContext& c) { c.input(0).object<Stack>().close(); }

}  // namespace

// A push and a pop have no gradient, so differentiating through them is an error and not a zero.
void register_stack_ops(OpRegistry& registry) {
  registry.add("StackV2")
      .input("max_size: int32")
      .output("handle: resource")
      .attr("elem_type: type")
      .attr("stack_name: string = ''")
      .stateful()
      .shape(scalar_shape)
      .kernel(create_kernel)
      .not_differentiable();
  const auto add = [&](std::string_view name) {
    return registry.add(name).input("handle: resource").stateful().shape(unknown_shape);
  };
  add("StackPushV2")
      .input("elem: T")
      .output("output: T")
      .attr("T: type")
      .attr("swap_memory: bool = false")
      .shape(push_shape)
      .kernel(push_kernel);
  add("StackPopV2").output("elem: elem_type").attr("elem_type: type").kernel(pop_kernel);
  add("StackCloseV2").kernel(close_kernel).not_differentiable();
}

}  // namespace brook::ops
