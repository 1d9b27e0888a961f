// The TensorArray ops. Each passes on a `flow` scalar, whose only use is to order them. The V2 ops
// differ from the V3 ones in their handles, and in making no flow of their own.

#include <utility>

#include "ops/control/array_handles.h"
#include "ops/control/elements.h"
#include "ops/control/families.h"
#include "ops/op.h"
#include "ops/room.h"

namespace brook::ops {
namespace {

// The array of input 0, which must hold `dtype`.
std::shared_ptr<TensorArray> array_of(KernelContext& c, DType dtype) {
  std::shared_ptr<TensorArray> array = input_array(c);
  array->require_dtype(dtype);
  return array;
}

int64_t index_input(const KernelContext& c) {
  require_rank(c.input(1), 0, "index");
  return *c.input(1).data<int32_t>();
}

Value take_flow(KernelContext& c, int input) {
  require_rank(c.input(input), 0, "flow_in");
  return c.take_input(input);
}

void pass_flow(KernelContext& c) { c.set_output(0, take_flow(c, c.num_inputs() - 1)); }

PartialShape held_shape(const ShapeContext& c) {
  const std::vector<TensorType>& contents = c.input_type(0).contents;
  return contents.size() == 1 ? contents[0].shape : PartialShape::unknown();
}

void set_handle_outputs(ShapeContext& c, std::vector<TensorType> contents) {
  scalar_shape(c);
  if (c.num_outputs() == 1) c.set_output(0, {2});
  c.set_output_contents(0, std::move(contents));
}

// The shape of an empty result's elements.
const Shape& require_known(const PartialShape& shape) {
  if (shape.is_fully_known()) return shape.dims();
  throw unimplemented("there are no elements, so their shape must be fully given, not {}", shape);
}

void create_shape(ShapeContext& c) {
  c.input(0).with_rank(0);
  set_handle_outputs(c, {{c.attrs()["dtype"].as_type(), c.attrs()["element_shape"].as_shape()}});
}

struct CreateKernel {
  explicit CreateKernel(const Attrs& attrs)
      : options{attrs["dtype"].as_type(), attrs["element_shape"].as_shape(),
                attrs["dynamic_size"].as_bool(), attrs["clear_after_read"].as_bool()} {
    const AttrValue* identical = attrs.find("identical_element_shapes");
    options.identical_element_shapes = identical != nullptr && identical->as_bool();
  }
  void operator()(KernelContext& c) const {
    require_rank(c.input(0), 0, "size");
    output_array(c, std::make_shared<TensorArray>(options, c.input(0).int_at(0)));
    if (c.num_outputs() > 1) c.set_output(1, Value::scalar(0.F));
  }
  TensorArray::Options options;
};

void grad_shape(ShapeContext& c) {
  std::vector<TensorType> contents = c.input_type(0).contents;
  for (TensorType& type : contents) {
    if (c.num_inputs() > 2) type.shape = c.input_as_shape(2) + type.shape;
  }
  set_handle_outputs(c, std::move(contents));
}

struct GradKernel {
  explicit GradKernel(const Attrs& attrs) : source(attrs["source"].as_string()) {}
  void operator()(KernelContext& c) const {
    const Shape prefix =
        c.num_inputs() > 2 ? shape_vector(c.input(2), "shape_to_prepend") : Shape();
    output_array(c, input_array(c)->gradient(source, prefix));
    if (c.num_outputs() > 1) c.set_output(1, take_flow(c, 1));
  }
  std::string source;
};

void size_kernel(KernelContext& c) {
  c.set_output(0, Value::scalar(static_cast<int32_t>(input_array(c)->size())));
}

void close_kernel(KernelContext& c) { input_array(c)->close(); }

void read_shape(ShapeContext& c) {
  c.input(1).with_rank(0);
  c.set_output(0, held_shape(c));
}

void read_kernel(KernelContext& c) {
  c.set_output(0, array_of(c, c.output_dtype(0))->read(index_input(c)));
}

void write_kernel(KernelContext& c) {
  input_array(c)->write(index_input(c), c.take_input(2));
  pass_flow(c);
}

void gather_shape(ShapeContext& c) {
  const PartialShape element = held_shape(c).merged_with(c.attrs()["element_shape"].as_shape());
  c.set_output(0, c.input(1).with_rank(1) + element);
}

void gather_kernel(KernelContext& c) {
  const auto array = array_of(c, c.output_dtype(0));
  const PartialShape declared = array->refine_element_shape(c.attrs()["element_shape"].as_shape());
  require_rank(c.input(1), 1, "indices");
  std::vector<Value> rows;
  for (const int32_t index : c.input(1).elements<int32_t>()) rows.push_back(array->read(index));
  const Shape shape =
      rows.empty() ? require_known(declared) : declared.merged_with(rows[0].shape()).dims();
  c.set_output(0, stack_rows(c.output_dtype(0), std::ssize(rows), shape,
                             [&](int64_t i) { return &rows[i]; }));
}

void scatter_kernel(KernelContext& c) {
  const Value& indices = c.input(1);
  const Value& tensor = c.input(2);
  const auto array = array_of(c, tensor.dtype());
  const Shape shape = row_shape(tensor, indices);
  for (int64_t i = 0; i < indices.size(); ++i) {
    array->write(indices.data<int32_t>()[i], row(tensor, i, shape));
  }
  pass_flow(c);
}

void concat_shape(ShapeContext& c) {
  c.set_output(0, PartialShape{kUnknown} + c.attrs()["element_shape_except0"].as_shape());
  c.set_output(1, PartialShape::unknown(1));
}

void concat_kernel(KernelContext& c) {
  const auto array = array_of(c, c.output_dtype(0));
  PartialShape rest = c.attrs()["element_shape_except0"].as_shape();
  std::vector<Value> parts;
  std::vector<int64_t> lengths;
  const int64_t count = array->concat_size();
  expect_items<Value>(count);
  for (int64_t i = 0; i < count; ++i) {
    const Value& part = parts.emplace_back(array->read(i));
    if (part.rank() == 0) throw invalid_argument("element {} is a scalar, so it has no rows", i);
    if (i == 0) rest = rest.merged_with(row_shape(part));
    lengths.push_back(part.dim(0));
  }
  c.set_output(0, concat_rows(c.output_dtype(0), lengths, require_known(rest),
                              [&](int64_t i) { return &parts[i]; }));
  c.set_output(1, Value::integers(DType::kInt64, lengths));
}

void split_kernel(KernelContext& c) {
  array_of(c, c.input(1).dtype())->write_all(split_rows(c.input(1), c.input(2)));
  pass_flow(c);
}

// The gradient of a read is a write to the gradient array, and that of a write is a read. The
// gradient of the flow has no value either: it orders those in reverse.
class Accumulator {
 public:
  // `flow` is one of the forward array, after the writes whose shapes matter.
  Accumulator(const GradientContext& c, const Tensor& flow)
      : version_(c.op().substr(c.op().size() - 2)) {
    const std::vector<Tensor> outputs = apply("Grad", {c.input(0), flow}, {{"source", c.source()}});
    handle = outputs[0];
    start = outputs.size() > 1 ? outputs[1] : stop_gradient(flow);
  }
  std::vector<Tensor> apply(std::string_view verb, const Operands& inputs,
                            const Attrs& attrs = {}) const {
    return apply_op(format("TensorArray{}{}", verb, version_), inputs, attrs);
  }

  Tensor handle;
  Tensor start;  // A flow for writes, which need no order among themselves.

 private:
  std::string version_;
};

// Input 1 of a read is an index, and that of a gather a vector of them.
Gradients written_back(const GradientContext& c, std::string_view verb) {
  const Accumulator sum(c, c.input(2));
  const Tensor flow = sum.apply(verb, {sum.handle, c.input(1), c.output_gradient(0), sum.start})[0];
  return {Gradient(), Gradient(), flow};
}

Gradients read_gradient(const GradientContext& c) { return written_back(c, "Write"); }
Gradients gather_gradient(const GradientContext& c) { return written_back(c, "Scatter"); }

Gradients read_back(const GradientContext& c, std::string_view verb, Attrs attrs) {
  const Tensor flow = c.output_gradient(0);
  if (!c.needs(2)) return {Gradient(), Gradient(), Gradient(), flow};
  const Accumulator sum(c, c.output(0));
  attrs.set("dtype", c.input_dtype(2));
  return {Gradient(), Gradient(), sum.apply(verb, {sum.handle, c.input(1), flow}, attrs)[0], flow};
}

Gradients write_gradient(const GradientContext& c) { return read_back(c, "Read", {}); }

Gradients scatter_gradient(const GradientContext& c) {
  return read_back(c, "Gather", {{"element_shape", c.static_input_shape(2).slice(1)}});
}

Gradients concat_gradient(const GradientContext& c) {
  const Accumulator sum(c, c.input(1));
  return {Gradient(),
          sum.apply("Split", {sum.handle, c.output_gradient(0), c.output(1), sum.start})[0]};
}

Gradients split_gradient(const GradientContext& c) {
  const Tensor flow = c.output_gradient(0);
  const Accumulator sum(c, c.output(0));
  const Attrs attrs = {{"dtype", c.input_dtype(1)},
                       {"element_shape_except0", c.static_input_shape(1).slice(1)}};
  return {Gradient(), sum.apply("Concat", {sum.handle, flow}, attrs)[0], Gradient(), flow};
}

// Registers the ops of one version, whose handles have the dtype `handle`.
class Family {
 public:
  Family(OpRegistry& registry, std::string_view version, std::string_view handle)
      : registry_(registry), version_(version), handle_(handle) {}

  OpBuilder add_create() const {
    return registry_.add(format("TensorArray{}", version_))
        .input("size: int32")
        .output(format("handle: {}", handle_))
        .attr("dtype: type")
        .attr("element_shape: shape = unknown")
        .attr("dynamic_size: bool = false")
        .attr("clear_after_read: bool = true")
        .attr("tensor_array_name: string = ''")
        .stateful()
        .shape(create_shape)
        .kernel<CreateKernel>()
        .not_differentiable();
  }

  OpBuilder add_grad(std::string_view verb = "Grad") const {
    return add(verb, {"flow_in: float"})
        .output(format("grad_handle: {}", handle_))
        .attr("source: string")
        .shape(grad_shape)
        .kernel<GradKernel>()
        .not_differentiable();
  }

  void add_accessors() const {
    add("Size", {"flow_in: float"})
        .output("size: int32")
        .shape(scalar_shape)
        .kernel(size_kernel)
        .not_differentiable();
    add("Close", {}).shape(unknown_shape).kernel(close_kernel).not_differentiable();
    add_reader("Read", {"index: int32", "flow_in: float"})
        .shape(read_shape)
        .kernel(read_kernel)
        .gradient(read_gradient, {.inputs = {0, 1, 2}});
    add_reader("Gather", {"indices: int32", "flow_in: float"})
        .attr("element_shape: shape = unknown")
        .shape(gather_shape)
        .kernel(gather_kernel)
        .gradient(gather_gradient, {.inputs = {0, 1, 2}});
    add_reader("Concat", {"flow_in: float"})
        .output("lengths: int64")
        .attr("element_shape_except0: shape = unknown")
        .shape(concat_shape)
        .kernel(concat_kernel)
        .gradient(concat_gradient, {.inputs = {0, 1}, .outputs = {1}});
    add_writer("Write", {"index: int32", "value: T"})
        .kernel(write_kernel)
        .gradient(write_gradient, {.inputs = {0, 1}, .outputs = {0}});
    add_writer("Scatter", {"indices: int32", "value: T"})
        .kernel(scatter_kernel)
        .gradient(scatter_gradient, {.inputs = {0, 1}, .outputs = {0}});
    add_writer("Split", {"value: T", "lengths: int64"})
        .kernel(split_kernel)
        .gradient(split_gradient, {.inputs = {0}, .outputs = {0}});
  }

 private:
  using Inputs = std::initializer_list<std::string_view>;

  OpBuilder add(std::string_view verb, Inputs inputs) const {
    OpBuilder builder = registry_.add(format("TensorArray{}{}", verb, version_));
    builder.input(format("handle: {}", handle_)).stateful();
    for (const std::string_view input : inputs) builder.input(input);
    return builder;
  }
  OpBuilder add_reader(std::string_view verb, Inputs inputs) const {
    return add(verb, inputs).output("value: dtype").attr("dtype: type");
  }
  OpBuilder add_writer(std::string_view verb, Inputs inputs) const {
    return add(verb, inputs)
        .input("flow_in: float")
        .output("flow_out: float")
        .attr("T: type")
        .shape(scalar_shape);
  }

  OpRegistry& registry_;
  std::string_view version_;
  std::string_view handle_;
};

}  // namespace

void register_tensor_array_ops(OpRegistry& registry) {
  const Family v3(registry, "V3", "resource");
  v3.add_create().output("flow: float").attr("identical_element_shapes: bool = false");
  v3.add_grad().output("flow_out: float");
  v3.add_accessors();
  Family(registry, "", "resource")
      .add_grad("GradWithShape")
      .input("shape_to_prepend: int32")
      .output("flow_out: float");

  const Family v2(registry, "V2", "string");
  v2.add_create();
  v2.add_grad();
  v2.add_accessors();
}

}  // namespace brook::ops
