// TensorList ops that turn the rows of a tensor into elements, and elements into rows.

#include <utility>

#include "ops/control/elements.h"
#include "ops/control/families.h"
#include "ops/control/lists.h"
#include "ops/room.h"

namespace brook::ops {
namespace {

// The shape of the rows of input `i`, as an `element_shape`.
Tensor rows_of_input(const GradientContext& c, int i) {
  return subscript(c.input_shape(i), {{1, {}}});
}

template <int kShapeInput>
void cut_shape(ShapeContext& c) {
  set_list_output(c, element_shape_in(c, kShapeInput));
}

// The list for elements of `shape`, which input `shape_input` must allow.
TensorList& output_list_for(KernelContext& c, const PartialShape& shape, int shape_input,
                            int64_t size) {
  const PartialShape declared = element_shape_in(c.input(shape_input));
  if (!declared.is_compatible_with(shape)) {
    throw invalid_argument("{} is cut into elements of shape {}, but element_shape is {}",
                           c.input(0), shape, declared);
  }
  return output_list(c, TensorList(c.input(0).dtype(), declared, size));
}

void from_tensor_kernel(KernelContext& c) {
  const Value& tensor = c.input(0);
  const Shape shape = row_shape(tensor);
  TensorList& list = output_list_for(c, shape, 1, tensor.dim(0));
  expect_items<Value>(tensor.dim(0));
  for (int64_t i = 0; i < tensor.dim(0); ++i) list.set(i, row(tensor, i, shape));
}

Gradients from_tensor_gradient(const GradientContext& c) {
  Attrs attrs = element_attrs(c);
  attrs.set("num_elements", c.static_input_shape(0).dim(0));
  return {op("TensorListStack", {c.output_gradient(0), rows_of_input(c, 0)}, attrs)};
}

void stack_shape(ShapeContext& c) {
  const int64_t count = std::max<int64_t>(c.attrs()["num_elements"].as_int(), kUnknown);
  c.set_output(0, PartialShape{count} + listed_shape(c, 1));
}

struct StackKernel {
  explicit StackKernel(const Attrs& attrs) : count(attrs["num_elements"].as_int()) {}
  void operator()(KernelContext& c) const {
    const TensorList& list = list_in(c.input(0), c.output_dtype(0));
    if (count != kUnknown && count != list.size()) {
      throw invalid_argument("num_elements is {}, but the list has {}", count, list.size());
    }
    const PartialShape wanted = element_shape_in(c.input(1)).merged_with(list.element_shape());
    const PartialShape shape = list.blank_shape(list.merged_with_elements(wanted));
    const Shape& row = require_known(shape);
    // Billions of empty rows take no memory, and so must take no time.
    c.set_output(0, row.num_elements() == 0 ? Value(list.dtype(), Shape{list.size()} + row)
                                            : stack_rows(list.dtype(), list.size(), row,
                                                         [&](int64_t i) { return list.find(i); }));
  }
  int64_t count;
};

Gradients stack_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return {op("TensorListFromTensor", {dy, subscript(shape_of(dy), {{1, {}}})})};
}

void gather_shape(ShapeContext& c) {
  c.set_output(0, c.input(1).with_rank(1) + listed_shape(c, 2));
}

void gather_kernel(KernelContext& c) {
  const TensorList& list = list_in(c.input(0), c.output_dtype(0));
  require_rank(c.input(1), 1, "indices");
  const std::span<const int32_t> indices = c.input(1).elements<int32_t>();
  const auto element = [&](int64_t i) { return list.find(indices[i]); };
  PartialShape shape = element_shape_in(c.input(2)).merged_with(list.element_shape());
  for (int64_t i = 0; i < std::ssize(indices) && !shape.is_fully_known(); ++i) {
    if (const Value* set = element(i)) shape = shape.merged_with(set->shape());
  }
  shape = list.blank_shape(shape);
  c.set_output(0, stack_rows(list.dtype(), std::ssize(indices), require_known(shape), element));
}

// An element that was gathered twice gets the sum of both rows.
Gradients gather_gradient(const GradientContext& c) {
  const std::vector<Tensor> unique = apply_op("Unique", {c.input(1)});
  Tensor rows = c.output_gradient(0);
  Tensor indices = c.input(1);
  if (is_numeric(rows.dtype())) {
    indices = unique[0];
    rows = op("UnsortedSegmentSum", {rows, unique[1], size_of(indices)});
  }
  return {op("TensorListScatterIntoExistingList", {blank_like_input(c), rows, indices})};
}

// Sets the elements at `indices`, after growing the list if `may_grow`.
void scatter(TensorList& list, const Value& tensor, const Value& indices, bool may_grow) {
  const Shape shape = row_shape(tensor, indices);
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t index = indices.data<int32_t>()[i];
    if (may_grow && index >= list.size()) list.resize(index + 1);
    list.set(index, row(tensor, i, shape));
  }
}

void scatter_kernel(KernelContext& c) {
  int64_t size = kUnknown;
  if (c.num_inputs() > 3) {
    require_rank(c.input(3), 0, "num_elements");
    size = c.input(3).int_at(0);
  }
  const bool may_grow = size == kUnknown;
  scatter(output_list_for(c, row_shape(c.input(0)), 2, may_grow ? 0 : size), c.input(0), c.input(1),
          may_grow);
}

// The gradient of the rows of input `i`, which went to the elements that input `i + 1` lists. A row
// that a later one overwrote gets none.
Tensor scattered_rows_gradient(const GradientContext& c, int i) {
  const Tensor indices = c.input(i + 1);
  const Tensor rows = op("TensorListGather", {c.output_gradient(0), indices, rows_of_input(c, i)},
                         element_attrs(c));
  if (!is_numeric(rows.dtype())) return rows;
  const Tensor group = apply_op("Unique", {indices})[1];
  const Tensor position = range(size_of(indices));
  const Tensor last = gather(op("UnsortedSegmentMax", {position, group, size_of(indices)}), group);
  return op("Select", {equal(position, last), rows, zeros_like(rows)});
}

Gradients scatter_gradient(const GradientContext& c) { return {scattered_rows_gradient(c, 0)}; }

void scatter_into_kernel(KernelContext& c) {
  list_in(c.input(0), c.input(1).dtype());
  scatter(forward_list(c), c.input(1), c.input(2), true);
}

Gradients scatter_into_gradient(const GradientContext& c) {
  const Tensor rows = scattered_rows_gradient(c, 1);
  const Tensor cleared =
      op("TensorListScatterIntoExistingList", {c.output_gradient(0), zeros_like(rows), c.input(2)});
  return {op("TensorListResize", {cleared, list_length(c.input(0))}), rows};
}

void split_kernel(KernelContext& c) {
  std::vector<Value> parts = split_rows(c.input(0), c.input(2));
  TensorList& list =
      output_list_for(c, Shape{kUnknown} + row_shape(c.input(0)), 1, std::ssize(parts));
  for (int64_t i = 0; i < std::ssize(parts); ++i) list.set(i, std::move(parts[i]));
}

Gradients split_gradient(const GradientContext& c) {
  const Tensor element_shape = concat({tensor({kUnknown}), rows_of_input(c, 0)}, 0);
  return {op("TensorListConcatV2", {c.output_gradient(0), element_shape, c.input(2)},
             element_attrs(c))};
}

// The first version has its element shape in an attr, whose first size counts for nothing.
PartialShape attr_element_shape(const Attrs& attrs) {
  const PartialShape& shape = attrs["element_shape"].as_shape();
  return shape.rank() > 0 ? PartialShape{kUnknown} + shape.slice(1) : shape;
}

void concat_shape(ShapeContext& c) {
  const PartialShape element =
      c.num_inputs() > 1 ? listed_shape(c, 1) : attr_element_shape(c.attrs());
  if (element.rank() > 0) c.set_output(0, PartialShape{kUnknown} + element.slice(1));
  c.set_output(1, PartialShape::unknown(1));
}

PartialShape without_first_axis(const PartialShape& element) {
  if (element.rank() == 0) throw invalid_argument("scalar elements cannot be concatenated");
  return element.slice(1);
}

// An element that is not set is as long as `leading_dims` says, or else as all the others are.
int64_t blank_length(const KernelContext& c, int64_t i, int64_t usual) {
  if (c.num_inputs() > 2 && i < c.input(2).size()) return c.input(2).data<int64_t>()[i];
  if (usual != kUnknown) return usual;
  throw invalid_argument(
      "element {} is not set, and neither element_shape nor leading_dims gives its length", i);
}

void concat_kernel(KernelContext& c) {
  const TensorList& list = list_in(c.input(0), c.output_dtype(0));
  const PartialShape wanted =
      c.num_inputs() > 1 ? element_shape_in(c.input(1)) : attr_element_shape(c.attrs());
  const PartialShape declared = wanted.merged_with(list.element_shape());
  const PartialShape blank = list.blank_shape(wanted);
  PartialShape rest = without_first_axis(blank);
  const std::span<int64_t> lengths =
      c.allocate_output(1, {list.size()}).mutable_elements<int64_t>();
  std::optional<int64_t> common;
  for (int64_t i = 0; i < list.size(); ++i) {
    const Value* element = list.find(i);
    if (element == nullptr) continue;
    rest = rest.merged_with(without_first_axis(declared.merged_with(element->shape())));
    lengths[i] = element->dim(0);
    common = common.value_or(lengths[i]) == lengths[i] ? lengths[i] : kUnknown;
  }
  const Shape& known = require_known(rest);
  const int64_t usual = blank.dim(0) != kUnknown ? blank.dim(0) : common.value_or(kUnknown);
  for (int64_t i = 0; i < list.size(); ++i) {
    if (list.find(i) == nullptr) lengths[i] = blank_length(c, i, usual);
  }
  c.set_output(0,
               concat_rows(list.dtype(), lengths, known, [&](int64_t i) { return list.find(i); }));
}

Gradients concat_gradient(const GradientContext& c) {
  return {
      op("TensorListSplit", {c.output_gradient(0), list_element_shape(c.input(0)), c.output(1)})};
}

void register_cutting_ops(OpRegistry& registry) {
  const auto add = [&](std::string_view name) {
    return registry.add(name)
        .input("tensor: element_dtype")
        .output("output_handle: variant")
        .attr("element_dtype: type")
        .attr("shape_type: {int32, int64}");
  };
  const auto add_scatter = [&](std::string_view name) {
    return add(name)
        .input("indices: int32")
        .input("element_shape: shape_type")
        .shape(cut_shape<2>)
        .kernel(scatter_kernel)
        .gradient(scatter_gradient, {.inputs = {1}});
  };
  add("TensorListFromTensor")
      .input("element_shape: shape_type")
      .shape(cut_shape<1>)
      .kernel(from_tensor_kernel)
      .gradient(from_tensor_gradient);
  add("TensorListSplit")
      .input("element_shape: shape_type")
      .input("lengths: int64")
      .shape(cut_shape<1>)
      .kernel(split_kernel)
      .gradient(split_gradient, {.inputs = {2}});
  add_scatter("TensorListScatter");
  add_scatter("TensorListScatterV2").input("num_elements: int32");
}

}  // namespace

void register_list_row_ops(OpRegistry& registry) {
  register_cutting_ops(registry);
  const auto add = [&](std::string_view name) {
    return registry.add(name).input("input_handle: variant").attr("element_dtype: type");
  };
  const auto add_concat = [&](std::string_view name) {
    return add(name)
        .output("tensor: element_dtype")
        .output("lengths: int64")
        .shape(concat_shape)
        .kernel(concat_kernel)
        .gradient(concat_gradient, {.inputs = {0}, .outputs = {1}});
  };
  add("TensorListScatterIntoExistingList")
      .input("tensor: element_dtype")
      .input("indices: int32")
      .output("output_handle: variant")
      .shape(same_list_shape)
      .kernel(scatter_into_kernel)
      .gradient(scatter_into_gradient, {.inputs = {0, 2}});
  add("TensorListStack")
      .input("element_shape: int32")
      .output("tensor: element_dtype")
      .attr("num_elements: int = -1")
      .shape(stack_shape)
      .kernel<StackKernel>()
      .gradient(stack_gradient);
  add("TensorListGather")
      .input("indices: int32")
      .input("element_shape: int32")
      .output("values: element_dtype")
      .shape(gather_shape)
      .kernel(gather_kernel)
      .gradient(gather_gradient, {.inputs = {0, 1}});
  add_concat("TensorListConcat").attr("element_shape: shape = unknown");
  add_concat("TensorListConcatV2")
      .input("element_shape: shape_type")
      .input("leading_dims: int64")
      .attr("shape_type: {int32, int64}");
}

}  // namespace brook::ops
