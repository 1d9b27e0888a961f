// A recurrent layer multiplies one step of its input by the same weights in each iteration. Done
// for all steps at once, that reads the weights once, and leaves the cache to the recurrent ones.

#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

// The op that made the list from which `item` is taken, if that is a tensor outside the loop.
Op* list_source(const Op& loop, const Op& item) {
  if (!item.is("TensorListGetItem") || item.may_be_skipped || item.uses != 1) return nullptr;
  const Region& body = *loop.regions[0];
  const auto found = std::ranges::find(body.parameters, item.inputs[0].op);
  if (found == body.parameters.end()) return nullptr;
  const Edge* list = loop.fixed_argument(body, static_cast<int>(found - body.parameters.begin()));
  if (list == nullptr || !list->op->is("TensorListFromTensor") || !list->op->is_pure)
    return nullptr;
  return list->op->may_be_skipped ? nullptr : list->op;
}

// Whether an element shape, which the list's ops check, says that each is a matrix this wide.
bool promises_width(const Edge& element_shape, int64_t width) {
  const Value* shape = element_shape.constant();
  return shape != nullptr && shape->shape() == Shape{2} && shape->int_at(1) == width;
}

void hoist(Unit& unit, Op& loop, Op& product, Region& outside) {
  Op& item = *product.inputs[0].op;
  const Value* weights = product.inputs[1].constant();
  Op* source = list_source(loop, item);
  if (source == nullptr || weights == nullptr || weights->rank() != 2 ||
      product.attrs["transpose_a"].as_bool() || product.attrs["transpose_b"].as_bool() ||
      source->attrs["element_dtype"].as_type() != weights->dtype() ||
      !promises_width(source->inputs[1], weights->dim(0))) {
    return;
  }
  Region& body = *loop.regions[0];
  const auto constant = [&](Region& region, const Value& value) {
    return region.ops.emplace_back(&unit.add_constant(value, product.origin))->output();
  };
  const Value any_shape = Value::scalar<int32_t>(-1);
  const Edges operands = {source->inputs[0], constant(outside, *weights)};
  Op& all = add_kernel(unit, outside, "BatchMatMulV2", operands, {{"T", weights->dtype()}},
                       {weights->dtype()}, product);
  Op& list = add_kernel(unit, outside, "TensorListFromTensor",
                        {all.output(), constant(outside, any_shape)},
                        {{"element_dtype", weights->dtype()}, {"shape_type", DType::kInt32}},
                        {DType::kVariant}, *source);
  outside.required.push_back(source->output());  // It checks the promise.
  loop.inputs.push_back(list.output());
  body.results.push_back(unit.add_parameter(body));

  item.inputs[0] = body.results.back();
  item.inputs[2] = constant(body, any_shape);
  std::rotate(body.ops.begin(), body.ops.end() - 1, body.ops.end());
  product.replace_with(Edges{item.output()});
}

}  // namespace

void hoist_products(Unit& unit) {
  rewrite(unit.root, [&](Op& loop, Region& outside) {
    if (loop.kind != Op::Kind::kLoop || loop.may_be_skipped) return;
    Region& body = *loop.regions[0];
    count_uses(body);
    for (Op* op : std::vector(body.ops)) {
      const bool is_product = op->is("MatMul") && op->is_pure && !op->may_be_skipped;
      if (is_product && is_floating(op->dtypes[0])) hoist(unit, loop, *op, outside);
    }
    std::erase_if(body.ops, [](const Op* op) { return !op->replacement.empty(); });
    follow_replacements(body);
  });
}

}  // namespace brook::compile
