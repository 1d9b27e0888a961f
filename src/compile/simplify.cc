#include <algorithm>
#include <array>

#include "compile/passes.h"

namespace brook::compile {
namespace {

bool is_reduction(const Op& op) { return op.is("Sum") || op.is("Mean"); }

// The permutation of a Transpose, or nothing if it is not known.
Dims permutation_of(const Op& op) {
  const Value* order = op.is("Transpose") ? op.inputs[1].constant() : nullptr;
  return order != nullptr && order->rank() == 1 ? order->to_dims() : Dims();
}

// Whether the first `count` axes stay where they are.
bool keeps_axes(const Dims& order, int count) {
  for (int i = 0; i < count; ++i) {
    if (order[i] != i) return false;
  }
  return true;
}

bool gives_its_input(Op& op) {
  if (op.is("Cast")) return op.attrs["SrcT"] == op.attrs["DstT"];
  if (op.inputs.empty() || op.num_outputs != 1) return false;
  const PartialShape& shape = op.inputs[0].shape();
  if (!shape.is_fully_known() || shape != op.output().shape()) return false;
  if (const Dims order = permutation_of(op); !order.empty()) return keeps_axes(order, order.size());
  const bool has_constant_options = std::all_of(op.inputs.begin() + 1, op.inputs.end(),
                                                [](const Edge& e) { return e.constant(); });
  return has_constant_options && shape.num_elements() > 0 &&
         (op.is_view() || is_reduction(op) || op.is("Tile") || op.is("BroadcastTo"));
}

// A gradient sums with `keep_dims` and then reshapes to the broadcast operand's shape.
bool only_drops_kept_axes(Op& view, const Op& sum) {
  if (!is_reduction(sum) || sum.uses != 1 || !sum.attrs["keep_dims"].as_bool()) return false;
  Op dropping = sum;
  dropping.attrs.set("keep_dims", false);
  dropping.types.clear();
  infer_types(dropping);
  return dropping.output().shape() == view.output().shape();
}

void simplify_view(Unit& unit, Op& view, Region& region) {
  Op& source = *view.inputs[0].op;
  const auto is_settled = [](Op& op) {
    return op.is_pure && op.inputs[0].shape().is_fully_known() &&
           op.output().shape().is_fully_known() &&
           (op.inputs.size() == 1 || op.inputs[1].constant() != nullptr);
  };
  if (!(source.is_view() || is_reduction(source)) || !is_settled(view) || !is_settled(source)) {
    return;
  }
  if (source.is_view()) {
    const Edge reshaped = add_reshape(unit, region, source.inputs[0], view.output().type(), view);
    view.replace_with({&reshaped, 1});
  } else if (only_drops_kept_axes(view, source)) {
    source.attrs.set("keep_dims", false);
    source.types = view.types;
    view.replace_with(Edges{source.output()});
  }
}

// The contraction engine reads a transposed matrix where it lies.
void absorb_transposes(Op& product) {
  const bool is_plain = product.is("MatMul");
  const char* const flags[] = {is_plain ? "transpose_a" : "adj_x",
                               is_plain ? "transpose_b" : "adj_y"};
  for (int i = 0; i < 2 && is_floating(product.dtypes[0]); ++i) {
    const Op& source = *product.inputs[i].op;
    const Dims order = permutation_of(source);
    const int rank = order.size();
    if (rank < 2 || !source.is_pure || source.inputs[0].shape().rank() != rank) continue;
    if (!keeps_axes(order, rank - 2) || order[rank - 2] != rank - 1 || order.back() != rank - 2) {
      continue;
    }
    product.inputs[i] = source.inputs[0];
    product.attrs.set(flags[i], !product.attrs[flags[i]].as_bool());
  }
}

// Whether the op is the gradient of a MaxPool that the program also runs, over height and width.
bool is_max_pool_gradient(const Op& op) {
  if (!op.is("MaxPoolGrad") || !op.is_pure || op.attrs["data_format"].as_string() != "NHWC")
    return false;
  const Op& pool = *op.inputs[1].op;
  const std::vector<int64_t>& window = op.attrs["ksize"].as_ints();
  const std::vector<int64_t>& strides = op.attrs["strides"].as_ints();
  const PartialShape& pooled = op.inputs[1].shape();
  return pool.is("MaxPool") && pool.inputs[0] == op.inputs[0] && window.size() == 4 &&
         window[3] == 1 && strides.size() == 4 && strides[3] == 1 &&
         op.attrs["padding"].as_string() != "EXPLICIT" && pooled.is_fully_known() &&
         pooled == op.inputs[2].shape() &&
         std::ranges::all_of(std::array{"ksize", "strides", "padding", "data_format"},
                             [&](const char* name) { return pool.attrs[name] == op.attrs[name]; });
}

// A MaxPool's gradient reaches only the maxima, so a ReLU's mask can be read from those, and a
// bias's gradient summed over them, before it is spread over the larger image.
void hoist_above_unpooling(Unit& unit, Op& op, Region& region) {
  Op& spread = *op.inputs[0].op;
  if (!is_max_pool_gradient(spread)) return;
  if (op.is("BiasAddGrad")) {
    if (op.attrs["data_format"].as_string() == "NHWC") op.inputs[0] = spread.inputs[2];
  } else if (spread.uses == 1 && op.inputs[1] == spread.inputs[0]) {
    Op& masked = add_kernel(unit, region, op.def->name, {spread.inputs[2], spread.inputs[1]},
                            op.attrs, spread.inputs[2].type(), op);
    const Edge result = add_kernel(unit, region, "MaxPoolGrad",
                                   {spread.inputs[0], spread.inputs[1], masked.output()},
                                   spread.attrs, spread.output().type(), spread)
                            .output();
    result.op->uses = op.uses;
    op.replace_with({&result, 1});
  }
}

}  // namespace

void simplify(Unit& unit) {
  for_each_region(unit.root, &count_uses);
  rewrite(unit.root, [&](Op& op, Region& region) {
    // Restored tensors that are equal share their memory, and their variables may go on doing so.
    if (op.is("AssignVariableOp") && op.inputs[1].op->is("RestoreV2")) {
      op.attrs.set("_shares_value", true);
    }
    if (!op.is_pure || op.may_be_skipped) return;
    if (gives_its_input(op)) {
      op.inputs[0].op->uses += op.uses;
      op.replace_with({op.inputs.data(), 1});
    } else if (op.is_view()) {
      simplify_view(unit, op, region);
    } else if (op.is_matrix_product()) {
      absorb_transposes(op);
    } else if (op.is("ReluGrad") || op.is("Relu6Grad") || op.is("BiasAddGrad")) {
      hoist_above_unpooling(unit, op, region);
    }
  });
}

}  // namespace brook::compile
