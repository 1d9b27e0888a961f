// Ops that make, read, assign and destroy whole variables, in their resource and ref forms.

#include <utility>

#include "compute/combine.h"
#include "ops/op.h"
#include "ops/state/cells.h"
#include "ops/state/families.h"

namespace brook::ops {
namespace {

using compute::Combine;

// The `shared_name` by which TensorFlow asks for a variable that nothing else can find.
constexpr std::string_view kAnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

PartialShape shape_attr(const Attrs& attrs) { return attrs["shape"].as_shape(); }

// The oldest op dates from when an unknown shape was written as that of a scalar.
PartialShape legacy_shape_attr(const Attrs& attrs) {
  return shape_attr(attrs).rank() == 0 ? PartialShape::unknown() : shape_attr(attrs);
}

using ShapeAttr = PartialShape (*)(const Attrs&);

template <ShapeAttr kShape>
void new_ref_shape(ShapeContext& c) {
  c.set_output(0, kShape(c.attrs()));
}

void var_handle_shape(ShapeContext& c) {
  c.set_output(0, {});
  c.set_output_contents(0, {{c.attrs()["dtype"].as_type(), shape_attr(c.attrs())}});
}

Handle new_cell(const std::string& name, const Attrs& attrs, ShapeAttr shape) {
  return std::make_shared<VariableCell>(name, attrs["dtype"].as_type(), shape(attrs));
}

// Finds the variable with the node's name or shared name, and creates it the first time.
template <ShapeAttr kShape>
struct VariableKernel {
  void operator()(KernelContext& c) {
    Resources& resources = c.run().resources();
    if (found_in == &resources) return c.set_output(0, found);

    const Attrs& attrs = c.attrs();
    const std::string& shared_name = attrs["shared_name"].as_string();
    const std::string& name = shared_name.empty() ? c.node_name() : shared_name;
    if (name.empty() || name == kAnonymousName) {
      const AttrValue* debug_name = attrs.find("debug_name");
      const std::string label = debug_name != nullptr ? debug_name->as_string() : "";
      const Handle cell = new_cell(label.empty() ? "Variable" : label, attrs, kShape);
      return c.set_output(0, Value::handle(DType::kResource, cell));
    }
    const std::string& container = attrs["container"].as_string();
    const std::string key =
        format("variable/{}/{}", container.empty() ? "localhost" : container, name);
    found =
        Value::handle(DType::kResource,
                      resources.find_or_create(key, [&] { return new_cell(name, attrs, kShape); }));
    found_in = &resources;
    c.set_output(0, found);
  }

  // A named variable is never removed, only emptied, so one look-up is enough.
  const Resources* found_in = nullptr;
  Value found;
};

void temporary_variable_kernel(KernelContext& c) {
  const PartialShape shape = shape_attr(c.attrs());
  if (!shape.is_fully_known()) {
    throw invalid_argument("a temporary variable needs a fully known shape, got {}", shape);
  }
  const std::string& name = c.attrs()["var_name"].as_string();
  Value ref = Value::handle(DType::kResource,
                            new_cell(name.empty() ? c.node_name() : name, c.attrs(), shape_attr));
  VariableCell& cell = ref.object<VariableCell>();
  cell.assign(Value::zeros(cell.dtype(), shape.dims()));
  c.set_output(0, std::move(ref));
}

void read_shape(ShapeContext& c) {
  const TensorType held = held_type(c);
  c.set_output(0, held.shape);
  c.set_output_contents(0, held.contents);
}

void read_kernel(KernelContext& c) {
  c.set_output(0, variable_input(c, 0, c.output_dtype(0)).read());
}

void destroy_temporary_kernel(KernelContext& c) {
  read_kernel(c);
  c.input(0).object<VariableCell>().assign(Value());
}

void destroy_resource_kernel(KernelContext& c) {
  const Value& handle = c.input(0);
  Object* object = handle.size() > 0 ? handle.data<Handle>()->get() : nullptr;
  auto* cell = dynamic_cast<VariableCell*>(object);
  const bool exists = cell != nullptr ? cell->is_initialized() : object != nullptr;
  if (!exists && !c.attrs()["ignore_lookup_error"].as_bool()) {
    throw not_found("the resource was never initialized, or has already been destroyed");
  }
  // Any other resource goes with its last handle, or with its session.
  if (cell != nullptr) cell->assign(Value());
}

void is_initialized_kernel(KernelContext& c) {
  c.set_output(0, Value::scalar(c.input(0).object<VariableCell>().is_initialized()));
}

void variable_shape_shape(ShapeContext& c) { c.set_output(0, {held_type(c).shape.rank()}); }

void variable_shape_kernel(KernelContext& c) {
  const Value value = c.input(0).object<VariableCell>().read();
  c.set_output(0, Value::integers(c.output_dtype(0), value.shape()));
}

// A read never copies, so there is nothing to turn off.
void disable_copy_on_read_kernel(KernelContext& c) { c.input(0).object<VariableCell>(); }

void require_fit(const VariableCell& cell, const PartialShape& shape, const Value& value) {
  if (shape.is_compatible_with(value.shape())) return;
  throw invalid_argument("variable '{}' has shape {}, but the value has shape {}", cell.name(),
                         shape, value.shape());
}

void assign_shape(ShapeContext& c) {
  const bool is_validated = c.attrs()["validate_shape"].as_bool();
  c.set_output(0, is_validated ? c.input(0).merged_with(c.input(1)) : c.input(1));
}

struct AssignKernel {
  explicit AssignKernel(const Attrs& attrs)
      : validates(attrs["validate_shape"].as_bool()),
        shares(attrs.find("_shares_value") != nullptr) {}

  void operator()(KernelContext& c) const {
    VariableCell& cell = variable_input(c, 0, c.input(1).dtype());
    Value value = c.take_input(1);
    // A resource variable's first value may have any shape, unlike that of a ref.
    if (validates && (cell.is_initialized() || c.num_outputs() > 0)) {
      require_fit(cell, cell.is_initialized() ? cell.read().shape() : cell.declared_shape(), value);
    }
    // It may be the caller's memory, which the variable would outlive.
    if (!shares) value.make_unique();
    cell.assign(std::move(value));
    pass_ref_on(c);
  }

  bool validates;
  bool shares;  // The compiler has found that the value is in the library's own memory.
};

template <Combine kCombine>
void update_kernel(KernelContext& c) {
  const Value& operand = c.input(1);
  VariableCell& cell = variable_input(c, 0, operand.dtype());
  cell.update([&](Value& value) {
    if (value.shape() != operand.shape()) require_fit(cell, value.shape(), operand);
    compute::combine_into(kCombine, value, operand);
  });
  pass_ref_on(c);
}

struct CountUpToKernel {
  explicit CountUpToKernel(const Attrs& attrs) : limit(attrs["limit"].as_int()) {}

  void operator()(KernelContext& c) const {
    variable_input(c, 0, c.output_dtype(0)).update([&](Value& counter) {
      require_rank(counter, 0, "the counter");
      if (counter.int_at(0) >= limit) throw out_of_range("the counter has reached {}", limit);
      const int64_t next = counter.int_at(0) + 1;
      c.set_output(0, std::exchange(counter, Value::integers(counter.dtype(), {&next, 1}, {})));
    });
  }

  int64_t limit;
};

// An op whose first input is a handle.
OpBuilder add_resource_op(OpRegistry& registry, std::string_view name, ShapeRule shape) {
  return registry.add(name).input("resource: resource").stateful().shape(shape);
}

void register_resource_forms(OpRegistry& registry) {
  registry.add("VarHandleOp")
      .output("resource: resource")
      .attr("container: string = ''")
      .attr("shared_name: string = ''")
      .attr("debug_name: string = ''")
      .attr("dtype: type")
      .attr("shape: shape")
      .attr("allowed_devices: list(string) = []")
      .stateful()
      .shape(var_handle_shape)
      .kernel<VariableKernel<shape_attr>>()
      .not_differentiable();
  add_resource_op(registry, "ReadVariableOp", read_shape)
      .output("value: dtype")
      .attr("dtype: type")
      .kernel(read_kernel)
      .gradient(identity_gradient);
  const auto add_assignment = [&](std::string_view name) {
    return add_resource_op(registry, name, unknown_shape)
        .input("value: dtype")
        .attr("dtype: type")
        .not_differentiable();
  };
  add_assignment("AssignVariableOp").attr("validate_shape: bool = false").kernel<AssignKernel>();
  add_assignment("AssignAddVariableOp").kernel(update_kernel<Combine::kAdd>);
  add_assignment("AssignSubVariableOp").kernel(update_kernel<Combine::kSubtract>);
  add_resource_op(registry, "VarIsInitializedOp", scalar_shape)
      .output("is_initialized: bool")
      .kernel(is_initialized_kernel)
      .not_differentiable();
  registry.add("VariableShape")
      .input("input: resource")
      .output("output: out_type")
      .attr("out_type: {int32, int64} = int32")
      .stateful()
      .shape(variable_shape_shape)
      .kernel(variable_shape_kernel)
      .not_differentiable();
  add_resource_op(registry, "DestroyResourceOp", unknown_shape)
      .attr("ignore_lookup_error: bool = true")
      .kernel(destroy_resource_kernel)
      .not_differentiable();
  add_resource_op(registry, "DisableCopyOnRead", unknown_shape)
      .kernel(disable_copy_on_read_kernel)
      .not_differentiable();
}

template <ShapeAttr kShape>
OpBuilder add_new_ref(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .output("ref: Ref(dtype)")
      .attr("shape: shape")
      .attr("dtype: type")
      .stateful()
      .shape(new_ref_shape<kShape>)
      .not_differentiable();
}

template <ShapeAttr kShape>
void add_ref_variable(OpRegistry& registry, std::string_view name) {
  add_new_ref<kShape>(registry, name)
      .attr("container: string = ''")
      .attr("shared_name: string = ''")
      .template kernel<VariableKernel<kShape>>();
}

void register_ref_forms(OpRegistry& registry) {
  add_ref_variable<legacy_shape_attr>(registry, "Variable");
  add_ref_variable<shape_attr>(registry, "VariableV2");
  add_new_ref<shape_attr>(registry, "TemporaryVariable")
      .attr("var_name: string = ''")
      .kernel(temporary_variable_kernel);
  registry.add("DestroyTemporaryVariable")
      .input("ref: Ref(T)")
      .output("value: T")
      .attr("T: type")
      .attr("var_name: string")
      .shape(unchanged_shape)
      .kernel(destroy_temporary_kernel);
  const auto add_assignment = [&](std::string_view name) {
    return registry.add(name)
        .input("ref: Ref(T)")
        .input("value: T")
        .output("output_ref: Ref(T)")
        .not_differentiable();
  };
  add_assignment("Assign")
      .attr("T: type")
      .attr("validate_shape: bool = true")
      .attr("use_locking: bool = true")
      .shape(assign_shape)
      .kernel<AssignKernel>();
  const auto add_update = [&](std::string_view name, KernelFunction kernel) {
    add_assignment(name)
        .attr("T: {numbertype}")
        .attr("use_locking: bool = false")
        .shape(updated_ref_shape)
        .kernel(kernel);
  };
  add_update("AssignAdd", update_kernel<Combine::kAdd>);
  add_update("AssignSub", update_kernel<Combine::kSubtract>);
  registry.add("IsVariableInitialized")
      .input("ref: Ref(dtype)")
      .output("is_initialized: bool")
      .attr("dtype: type")
      .shape(scalar_shape)
      .kernel(is_initialized_kernel)
      .not_differentiable();
}

void declare_counter(OpBuilder op) {
  op.output("output: T")
      .attr("limit: int")
      .attr("T: {int32, int64}")
      .shape(scalar_shape)
      .kernel<CountUpToKernel>()
      .not_differentiable();
}

}  // namespace

void register_variable_ops(OpRegistry& registry) {
  register_resource_forms(registry);
  register_ref_forms(registry);
  declare_counter(registry.add("CountUpTo").input("ref: Ref(T)"));
  declare_counter(registry.add("ResourceCountUpTo").input("resource: resource").stateful());
}

}  // namespace brook::ops
