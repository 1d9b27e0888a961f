#include "support/graphs.h"

#include "core/errors.h"
#include "graph/apply.h"

namespace brook::testing {
namespace {

std::vector<DType> dtypes_of(const Outputs& outputs) {
  std::vector<DType> dtypes;
  for (const Output& output : outputs) dtypes.push_back(output.dtype());
  return dtypes;
}

Outputs joined(Outputs first, const Outputs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Outputs outputs_of(Output first) {
  Outputs outputs;
  for (int i = 0; i < first.node->num_outputs(); ++i) outputs.push_back(sibling(first, i));
  return outputs;
}

std::vector<Node*> nodes_of(const Outputs& outputs) {
  std::vector<Node*> nodes;
  for (const Output& output : outputs) nodes.push_back(output.node);
  return nodes;
}

}  // namespace

Output TestGraph::add(std::string op, Outputs inputs, Attrs attrs, const Outputs& after) {
  std::string name = std::exchange(next_name_, {});
  if (name.empty()) name = format("{}_{}", op, graph->nodes().size());
  return graph->add({name, std::move(op), std::move(inputs), nodes_of(after), std::move(attrs)})
      .output(0);
}

TestGraph& TestGraph::named(std::string name) {
  next_name_ = std::move(name);
  return *this;
}

Output TestGraph::constant(const Tensor& value, const Outputs& after) {
  return add("Const", {}, {{"value", value}, {"dtype", value.dtype()}}, after);
}

Output TestGraph::placeholder(DType dtype) { return add("Placeholder", {}, {{"dtype", dtype}}); }

Output TestGraph::resource_variable(DType dtype) {
  return add("VarHandleOp", {}, {{"dtype", dtype}, {"shape", PartialShape::unknown()}});
}

Outputs TestGraph::frame(const Outputs& variables, const Outputs& invariants, const Body& condition,
                         const Body& body) {
  const std::string name = format("frame_{}", graph->nodes().size());
  const auto enter = [&](Output value, bool is_constant) {
    return add(value.is_ref() ? "RefEnter" : "Enter", {value},
               {{"frame_name", name}, {"is_constant", is_constant}});
  };
  Outputs merges;
  Outputs constants;
  for (const Output& value : variables) {
    merges.push_back(add("Merge", {enter(value, false), {}}, {{"T", value.dtype()}}));
  }
  for (const Output& value : invariants) constants.push_back(enter(value, true));
  const Output goes_on = add("LoopCond", condition(*this, joined(merges, constants)));
  Outputs exits;
  Outputs current;
  for (const Output& merge : merges) {
    const Output stopped = add("Switch", {merge, goes_on});
    exits.push_back(add("Exit", {stopped}));
    current.push_back(add("Identity", {sibling(stopped, 1)}));
  }
  const Outputs next = body(*this, joined(current, constants));
  for (size_t i = 0; i < merges.size(); ++i) {
    graph->set_input(*merges[i].node, 1, add("NextIteration", {next[i]}, {}, {current[0]}));
  }
  return exits;
}

Outputs TestGraph::switched(Output predicate, const Outputs& arguments, const Body& if_true,
                            const Body& if_false) {
  Outputs sides[2];
  for (const Output& argument : arguments) {
    const Output split = add("Switch", {argument, predicate});
    for (const int side : {0, 1}) sides[side].push_back(add("Identity", {sibling(split, side)}));
  }
  const Outputs yes = if_true(*this, sides[1]);
  const Outputs no = if_false(*this, sides[0]);
  Outputs merged;
  for (size_t i = 0; i < yes.size(); ++i) merged.push_back(add("Merge", {no[i], yes[i]}));
  return merged;
}

FunctionPtr TestGraph::function(const std::vector<DType>& parameters, const Body& body) {
  TestGraph inner;
  Outputs arguments;
  for (const DType dtype : parameters) {
    const int index = static_cast<int>(arguments.size());
    arguments.push_back(inner.add(std::string(kParameterOp), {}, {{"T", dtype}, {"index", index}}));
  }
  const Outputs results = body(inner, arguments);
  return std::make_shared<GraphFunction>("body",
                                         FunctionBody{inner.graph, nodes_of(arguments), results});
}

Outputs TestGraph::loop(const Outputs& variables, const Outputs& invariants, const Body& condition,
                        const Body& body) {
  const Outputs all = joined(variables, invariants);
  const auto step = [&](TestGraph& inner, const Outputs& now) {
    return joined(body(inner, now), {now.begin() + std::ssize(variables), now.end()});
  };
  Outputs results = outputs_of(add(
      "While", all,
      {{"cond", function(dtypes_of(all), condition)}, {"body", function(dtypes_of(all), step)}}));
  results.resize(variables.size());
  return results;
}

Outputs TestGraph::branch(Output predicate, const Outputs& arguments, const Body& if_true,
                          const Body& if_false, Attrs attrs) {
  const FunctionPtr yes = function(dtypes_of(arguments), if_true);
  attrs.set("then_branch", yes);
  attrs.set("else_branch", function(dtypes_of(arguments), if_false));
  attrs.set("Tout", yes->result_dtypes());
  return outputs_of(add("If", joined({predicate}, arguments), attrs));
}

Outputs TestGraph::choose(Output index, const Outputs& arguments,
                          const std::vector<Body>& branches) {
  std::vector<FunctionPtr> functions;
  for (const Body& body : branches) functions.push_back(function(dtypes_of(arguments), body));
  return outputs_of(add("Case", joined({index}, arguments),
                        {{"branches", functions}, {"Tout", functions[0]->result_dtypes()}}));
}

Outputs TestGraph::call(const Outputs& arguments, const Body& body) {
  const FunctionPtr f = function(dtypes_of(arguments), body);
  return outputs_of(
      add("StatefulPartitionedCall", arguments, {{"f", f}, {"Tout", f->result_dtypes()}}));
}

std::vector<Tensor> run(Session& session, const Outputs& fetches, const Feeds& feeds,
                        const Outputs& targets, const RunLimits& limits) {
  Outputs fed;
  std::vector<Value> values;
  for (const auto& [output, value] : feeds) {
    fed.push_back(output);
    values.push_back(value_of(value));
  }
  std::vector<Tensor> results;
  for (Value& value : session.run({fed, fetches, nodes_of(targets)}, values, limits)) {
    results.push_back(to_tensor(std::move(value)));
  }
  return results;
}

Tensor run(const TestGraph& graph, Output fetch, const Feeds& feeds) {
  Session session(graph.graph);
  return run(session, {fetch}, feeds)[0];
}

}  // namespace brook::testing
