#include "compile/ir.h"

#include <algorithm>
#include <utility>

#include "core/memory_limit.h"

namespace brook::compile {
namespace {

void follow(Edges& edges) {
  int kept = 0;
  for (Edge edge : edges) {
    if (edge.op != nullptr && !edge.op->replacement.empty()) {
      const Edge source = edge.op->replacement[edge.index + 1];
      if (source.op == nullptr) continue;
      edge = {source.op, source.index, edge.reads_ref};
    }
    edges[kept++] = edge;
  }
  edges.resize(kept);
}

}  // namespace

const TensorType& Edge::type() const {
  static const TensorType unknown;
  if (op == nullptr || index < 0 || index >= std::ssize(op->types)) return unknown;
  const TensorType& own = op->types[index];
  if (!reads_ref) return own;
  return own.contents.empty() ? unknown : own.contents[0];
}

const Value* Edge::constant() const {
  return op->kind == Op::Kind::kConstant && !may_be_dead() && !reads_ref ? &op->value : nullptr;
}

const Edge* Op::fixed_argument(const Region& region, int i) const {
  if (kind == Kind::kLoop && region.results[i] != region.parameters[i]->output()) return nullptr;
  return &inputs[first_argument() + i];
}

bool Op::is_view() const { return is("Reshape") || is("Squeeze") || is("ExpandDims"); }

bool Op::is_convolution() const {
  return is("Conv2D") || is("Conv3D") || is("DepthwiseConv2dNative");
}

bool Op::is_matrix_product() const {
  return is("MatMul") || is("BatchMatMul") || is("BatchMatMulV2");
}

bool Op::has_effect() const {
  return kind == Kind::kKernel && !is_pure && !is("ReadVariableOp") && !is("ResourceGather") &&
         !is("VarHandleOp") && !is("VariableV2");
}

bool Op::is_barrier() const {
  return has_effect() || kind == Kind::kLoopTest || (!regions.empty() && kind != Kind::kFused);
}

bool Op::reads_refs() const { return std::ranges::any_of(inputs, &Edge::reads_ref); }

void Op::replace_with(std::span<const Edge> outputs, Edge control) {
  replacement = {control};
  replacement.append(outputs);
}

Op& Unit::add(Op::Kind kind, int num_outputs, Origin origin, const Edges& inputs) {
  require_process_room(sizeof(Op));
  Op& op = ops.emplace_back();
  op.kind = kind;
  op.id = static_cast<int>(ops.size()) - 1;
  op.num_outputs = num_outputs;
  op.origin = origin;
  op.inputs = inputs;
  return op;
}

Op& Unit::add_constant(Value value, Origin origin) {
  Op& op = add(Op::Kind::kConstant, 1, origin);
  op.value = std::move(value);
  if (op.value.defined()) op.types = {{op.value.dtype(), op.value.shape()}};
  return op;
}

Edge Unit::add_parameter(Region& region) {
  return region.parameters.emplace_back(&add(Op::Kind::kParameter, 1))->output();
}

void follow_replacements(Op& op) {
  follow(op.inputs);
  follow(op.guards);
}

void follow_replacements(Region& region) {
  for (Op* op : region.ops) follow_replacements(*op);
  follow(region.results);
  follow(region.required);
  follow(region.targets);
}

void rewrite(Region& region, FunctionRef<void(Op&, Region&)> visit) {
  const std::vector<Op*> ops = std::exchange(region.ops, {});
  region.ops.reserve(ops.size());
  for (Op* op : ops) {
    for (Region* inner : op->regions) rewrite(*inner, visit);
    follow_replacements(*op);
    visit(*op, region);
    if (op->replacement.empty()) region.ops.push_back(op);
  }
  follow(region.results);
  follow(region.required);
  follow(region.targets);
}

void for_each_region(Region& region, FunctionRef<void(Region&)> visit) {
  for (const Op* op : region.ops) {
    if (op->kind == Op::Kind::kFused) continue;
    for (Region* inner : op->regions) for_each_region(*inner, visit);
  }
  visit(region);
}

void count_uses(Region& region) {
  for (Op* op : region.ops) {
    op->uses = 0;
    op->user = nullptr;
    op->has_other_uses = false;
  }
  const auto count = [](const Edges& edges, Op* user) {
    for (const Edge& edge : edges) {
      if (edge.op == nullptr) continue;
      edge.op->has_other_uses |= edge.index > 0;
      if (edge.index > 0) continue;
      ++edge.op->uses;
      edge.op->user = user;
    }
  };
  for (Op* op : region.ops) {
    count(op->inputs, op);
    count(op->guards, nullptr);
  }
  count(region.results, nullptr);
  count(region.targets, nullptr);
}

Op& add_kernel(Unit& unit, Region& region, std::string_view name, const Edges& inputs, Attrs attrs,
               const TensorType& type, const Op& like) {
  Op& op = unit.add(Op::Kind::kKernel, 1, like.origin, inputs);
  op.def = &op_registry().at(name);
  for (const AttrDef& attr : op.def->attrs) {
    if (attr.default_value && attrs.find(attr.name) == nullptr) {
      attrs.set(attr.name, *attr.default_value);
    }
  }
  op.attrs = std::move(attrs);
  op.dtypes = {type.dtype};
  op.types = {type};
  op.is_pure = true;
  return *region.ops.emplace_back(&op);
}

Edge add_reshape(Unit& unit, Region& region, Edge input, const TensorType& type, const Op& like) {
  if (input.shape() == type.shape) return input;
  Op& shape = unit.add_constant(Value::integers(DType::kInt64, type.shape.dims()), like.origin);
  region.ops.push_back(&shape);
  const Attrs attrs = {{"T", type.dtype}, {"Tshape", DType::kInt64}};
  return add_kernel(unit, region, "Reshape", {input, shape.output()}, attrs, type, like).output();
}

}  // namespace brook::compile
