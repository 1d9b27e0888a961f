#include <algorithm>

#include "compile/passes.h"
#include "core/rank_limit.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// Shape rules read only axes, sizes and the like.
constexpr int64_t kLargestConstantBytes = int64_t{64} << 10;

class Rule final : public ShapeContext {
 public:
  explicit Rule(const Op& op) : op_(op) {
    for (const DType dtype : op.dtypes) outputs_.push_back({dtype});
    op.def->shape_rule(*this);
  }
  std::vector<TensorType> take() { return std::move(outputs_); }

  const Attrs& attrs() const override { return op_.attrs; }
  int num_inputs() const override { return op_.inputs.size(); }
  const TensorType& input_type(int i) const override { return op_.inputs[i].type(); }
  std::optional<Value> constant(int i) const override {
    const Value* value = op_.inputs[i].constant();
    if (value == nullptr || value->byte_size() > kLargestConstantBytes) return std::nullopt;
    return *value;
  }
  PartialShape input_as_shape(int i) const override {
    const std::optional<Value> value = constant(i);
    if (!value || value->rank() != 1 || !is_integer(value->dtype())) return PartialShape::unknown();
    Shape dims = value->to_dims();
    for (int64_t& dim : dims) dim = std::max<int64_t>(dim, kUnknown);
    return dims;
  }
  int num_outputs() const override { return op_.num_outputs; }
  void set_output(int i, const PartialShape& shape) override {
    check_rank_limit(shape.rank());
    outputs_.at(i).shape = shape;
  }
  void set_output_contents(int, std::vector<TensorType>) override {}

 private:
  const Op& op_;
  std::vector<TensorType> outputs_;
};

// Other rules may repeat a declared shape, which nothing holds the values to.
bool has_sure_rule(const Op& op) {
  if (op.def->shape_rule == nullptr || op.def->name.starts_with("Placeholder")) return false;
  if (op.is("ReadVariableOp") || op.is("ResourceGather")) return true;
  const bool takes_variant = std::ranges::any_of(
      op.def->inputs, [](const ArgDef& input) { return input.dtype == DType::kVariant; });
  return !takes_variant && (op.def->is_pure() || op.def->name.starts_with("Random"));
}

}  // namespace

std::vector<TensorType> types_by_rule(const Op& op) {
  return op.def->shape_rule == nullptr ? std::vector<TensorType>() : Rule(op).take();
}

void infer_types(Op& op) {
  if (op.kind == Kind::kIdentity) {
    for (const Edge& input : op.inputs) op.types.push_back(input.type());
  } else if (op.kind == Kind::kSwitch) {
    op.types.assign(2, op.inputs[0].type());
  } else if (op.kind == Kind::kKernel && has_sure_rule(op)) {
    try {
      op.types = types_by_rule(op);
    } catch (const std::exception&) {
      return;  // The run reports it, if it gets that far.
    }
  }
}

}  // namespace brook::compile
