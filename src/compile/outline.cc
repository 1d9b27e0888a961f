#include "compile/outline.h"

#include <algorithm>

namespace brook::compile {
namespace {

using compute::Elementwise;
using Role = Fusion::Role;

bool has_channels_last(const Op& op) {
  const AttrValue* format = op.attrs.find("data_format");
  return format == nullptr || format->as_string().ends_with('C');
}

Role elementwise_role(Elementwise function) {
  if (compute::find_row(function, DType::kFloat32) == nullptr) return Role::kNone;
  const DType result = compute::result_dtype(function, DType::kFloat32);
  if (result != DType::kFloat32 && result != DType::kBool) return Role::kNone;
  if (function > Elementwise::kSelect) return Role::kNone;  // These broadcast only scalars.
  const bool is_backprop =
      function >= Elementwise::kReciprocalGrad && function <= Elementwise::kSoftsignGrad;
  return is_backprop ? Role::kSameShapes : Role::kBroadcast;
}

int index_of(const auto& items, const auto& item) {
  return static_cast<int>(std::ranges::find(items, item) - items.begin());
}

// The edges that lead into the members. A product's operands are the first two, even if equal.
Edges inputs_of(Fusion::Kind kind, std::span<Op* const> members) {
  Edges inputs = kind == Fusion::Kind::kProduct ? members[0]->inputs : Edges();
  for (const Op* member : members) {
    for (const Edge& input : member->inputs) {
      if (std::ranges::count(members, input.op) + std::ranges::count(inputs, input) > 0) continue;
      inputs.push_back(input);
    }
  }
  return inputs;
}

bool is_used_outside(Op& op, std::span<Op* const> members) {
  int64_t inside = 0;
  for (const Op* member : members) inside += std::ranges::count(member->inputs, op.output());
  return op.uses > inside;
}

}  // namespace

int64_t period_of(const Shape& operand, const Shape& shape) {
  int first = 0;
  while (first < operand.rank() && operand[first] == 1) ++first;
  const int rank = operand.rank() - first;
  if (rank > shape.rank()) return 0;
  const bool is_tail = std::equal(operand.begin() + first, operand.end(), shape.end() - rank);
  return is_tail ? operand.num_elements() : 0;
}

Role role_of(const Op& op) {
  if (!op.is_pure || op.may_be_skipped || op.is_memoized) return Role::kNone;
  const AttrValue* type = op.attrs.find("T");
  if (type == nullptr || *type != AttrValue(DType::kFloat32)) return Role::kNone;
  if (const auto function = compute::elementwise_of_op(op.def->name)) {
    return elementwise_role(*function);
  }
  if (op.is_view()) return Role::kView;
  if (op.is("Einsum")) return op.inputs.size() == 2 ? Role::kProduct : Role::kNone;
  if (!has_channels_last(op)) return Role::kNone;
  if (op.is_convolution() || op.is_matrix_product()) return Role::kProduct;
  if (op.is("FusedBatchNorm") || op.is("FusedBatchNormV2") || op.is("FusedBatchNormV3")) {
    return op.attrs["is_training"].as_bool() ? Role::kNone : Role::kBatchNorm;
  }
  static constexpr std::pair<std::string_view, Role> kRoles[] = {
      {"Select", Role::kSameShapes},   {"BiasAdd", Role::kBiasAdd},
      {"LeakyRelu", Role::kLeakyRelu}, {"BiasAddGrad", Role::kBiasAddGrad},
      {"AddN", Role::kAddN},           {"Sum", Role::kSum},
      {"Mean", Role::kMean},           {"Tile", Role::kTile}};
  for (const auto& [name, role] : kRoles) {
    if (op.is(name)) return role;
  }
  return Role::kNone;
}

Elementwise function_of(const Op& op) {
  if (op.is("Select")) return Elementwise::kSelect;
  if (op.is("LeakyRelu")) return Elementwise::kLeakyRelu;
  return compute::elementwise_of_op(op.def->name).value_or(Elementwise::kAdd);
}

Op& outline(Unit& unit, Fusion::Kind kind, std::span<Op* const> members) {
  const Op& first = *members[0];
  Op& fused = unit.add(Op::Kind::kFused, 0, first.origin, inputs_of(kind, members));
  fused.def = first.def;
  fused.attrs = first.attrs;
  Region& region = *fused.regions.emplace_back(&unit.regions.emplace_back());
  Fusion fusion = {.kind = kind};
  Edges values;  // In the region, by the numbers that the fusion gives them.
  for (const Edge& input : fused.inputs) {
    values.push_back(unit.add_parameter(region));
    fusion.is_steady.push_back(input.op->is_steady);
  }

  for (Op* op : members) {
    Fusion::Member member = {op->def, op->attrs, role_of(*op), function_of(*op)};
    Op& copy = unit.add(Op::Kind::kKernel, op->num_outputs, op->origin);
    copy.def = op->def;
    copy.attrs = op->attrs;
    copy.dtypes = op->dtypes;
    for (const Edge& input : op->inputs) {
      const int place = index_of(members, input.op);
      const bool is_member = place < std::ssize(members);
      member.operands.push_back(is_member ? fusion.num_inputs() + place
                                          : index_of(fused.inputs, input));
      copy.inputs.push_back(values[member.operands.back()]);
    }
    Edge replacement;
    if (is_used_outside(*op, members)) {
      fusion.results.push_back(values.size());
      region.results.push_back(copy.output());
      fused.dtypes.push_back(op->dtypes[0]);
      fused.types.push_back(op->output().type());
      replacement = fused.output(fused.num_outputs++);
    }
    fusion.members.push_back(std::move(member));
    values.push_back(region.ops.emplace_back(&copy)->output());
    op->replace_with(Edges(op->num_outputs, replacement));
  }
  fused.fusion = std::make_shared<const Fusion>(std::move(fusion));
  return fused;
}

Op& outline_steps(Unit& unit, Fusion::Kind kind, std::span<Op* const> steps) {
  const Op& first = *steps[0];
  Op& last = *steps.back();
  Op& fused = unit.add(Op::Kind::kFused, 1, first.origin, inputs_of(kind, steps));
  fused.def = first.def;
  fused.attrs = first.attrs;
  fused.dtypes = last.dtypes;
  fused.types = last.types;
  Region& region = *fused.regions.emplace_back(&unit.regions.emplace_back());
  Fusion fusion = {.kind = kind};
  for (const Edge& input : fused.inputs) {
    unit.add_parameter(region);
    fusion.is_steady.push_back(input.op->is_steady);
  }
  for (Op* step : steps) {
    Fusion::Part part = {step->fusion};
    for (Edge& input : step->inputs) {
      const bool is_inner = std::ranges::count(steps, input.op) > 0;
      part.inputs.push_back(is_inner ? -1 : index_of(fused.inputs, input));
      input = (is_inner ? region.ops.back() : region.parameters[part.inputs.back()])->output();
    }
    // Users outside follow the replacement of the step itself, so the block gets a copy.
    Op& copy = unit.add(Op::Kind::kFused, 1);
    const int id = copy.id;
    copy = *step;
    copy.id = id;
    region.ops.push_back(&copy);
    fusion.members.push_back(step->fusion->members[0]);
    fusion.parts.push_back(std::move(part));
  }
  region.results.push_back(region.ops.back()->output());
  last.replace_with(Edges(1, fused.output()));
  fused.fusion = std::make_shared<const Fusion>(std::move(fusion));
  return fused;
}

}  // namespace brook::compile
