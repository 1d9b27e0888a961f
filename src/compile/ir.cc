#include "compile/ir.h"

#include <algorithm>
#include <utility>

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

bool Op::reads_refs() const { return std::ranges::any_of(inputs, &Edge::reads_ref); }

void Op::replace_with(std::span<const Edge> outputs, Edge control) {
  replacement = {control};
  replacement.append(outputs);
}

Op& Unit::add(Op::Kind kind, int num_outputs, Origin origin, const Edges& inputs) {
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
}

}  // namespace brook::compile
