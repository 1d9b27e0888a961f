#include <algorithm>
#include <atomic>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "compile/passes.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/expansion.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// Up to this GraphDef version, a Placeholder's empty shape meant an unknown one.
constexpr int kLastVersionWithoutScalarPlaceholders = 21;

Kind kind_of(const Node& node) {
  static const std::unordered_map<std::string_view, Kind> kinds = {
      {"Const", Kind::kConstant},
      {"Identity", Kind::kIdentity},
      {"IdentityN", Kind::kIdentity},
      {"RefIdentity", Kind::kIdentity},
      {"Snapshot", Kind::kIdentity},
      {"StopGradient", Kind::kIdentity},
      {"PreventGradient", Kind::kIdentity},
      {"PlaceholderWithDefault", Kind::kIdentity},
      {"NoOp", Kind::kIdentity},
      {"ControlTrigger", Kind::kIdentity},
      {"Switch", Kind::kSwitch},
      {"RefSwitch", Kind::kSwitch},
      {"Merge", Kind::kMerge},
      {"RefMerge", Kind::kMerge},
      {"Enter", Kind::kEnter},
      {"RefEnter", Kind::kEnter},
      {"Exit", Kind::kExit},
      {"RefExit", Kind::kExit},
      {"NextIteration", Kind::kNextIteration},
      {"RefNextIteration", Kind::kNextIteration},
      {"LoopCond", Kind::kLoopCond},
      {"PartitionedCall", Kind::kCall},
      {"StatefulPartitionedCall", Kind::kCall},
      {"If", Kind::kIf},
      {"StatelessIf", Kind::kIf},
      {"Case", Kind::kCase},
      {"StatelessCase", Kind::kCase},
      {"While", Kind::kLoop},
      {"StatelessWhile", Kind::kLoop},
  };
  const auto found = kinds.find(node.op());
  return found == kinds.end() ? Kind::kKernel : found->second;
}

bool is_placeholder(const Node& node) { return node.op().starts_with("Placeholder"); }

PartialShape declared_shape(const Node& node) {
  const AttrValue* shape = node.attrs().find("shape");
  if (node.fault() != nullptr || !is_placeholder(node) || shape == nullptr) {
    return PartialShape::unknown();
  }
  const bool is_old = node.graph().producer_version() <= kLastVersionWithoutScalarPlaceholders;
  return is_old && shape->as_shape().rank() == 0 ? PartialShape::unknown() : shape->as_shape();
}

// Whether a call or branch leaves out what only its unused outputs need, effects included.
// TensorFlow does so for a branch that it turns into Switch and Merge nodes.
bool is_prunable(const Node& node) {
  if (node.op() != "If" && node.op() != "Case") {
    return node.op() == "PartitionedCall" || node.op() == "StatelessIf" ||
           node.op() == "StatelessCase";
  }
  const AttrValue* flag = node.attrs().find("_lower_using_switch_merge");
  return flag != nullptr && *flag == AttrValue(true);
}

// Copies the part of one graph that a request needs into one region.
class Lowering {
 public:
  Lowering(Unit& unit, Region& region, const Graph& graph, const CallSite* site, int depth)
      : unit_(unit), region_(region), site_(site), depth_(depth), ops_(graph.nodes().size()) {}

  void run(const Request& request) {
    for (const Output& feed : request.feeds) {
      const Feed parameter = {unit_.add_parameter(region_), feed.dtype()};
      if (!feeds_.emplace(feed, parameter).second) {
        throw invalid_argument("'{}' is fed more than once", feed);
      }
    }
    const std::vector<Node*> nodes = reached_nodes(request);
    if (depth_ == 0) check_expansion(nodes);
    for (Node* node : nodes) region_.ops.push_back(ops_[node->id()] = &make_op(*node));
    for (Node* node : nodes) connect(*node, *ops_[node->id()]);
    for (const Output& fetch : request.fetches) add_result(fetch);
    for (Node* target : request.targets) add_target(*target);
    schedule(region_);
  }

  // What the users of a fed tensor take it to be. A node with a fault does not say.
  DType dtype_of_feed(const Output& feed) const { return feeds_.at(feed).dtype; }

 private:
  struct Feed {
    Edge parameter;
    DType dtype;
  };

  // Whether nothing is left for the node to do, even as a control input.
  bool is_replaced_by_feed(Node& node) const {
    return (is_placeholder(node) || node.op() == kParameterOp) && feeds_.contains(node.output(0));
  }

  // In the order of their creation.
  std::vector<Node*> reached_nodes(const Request& request) {
    std::vector<Node*> nodes;
    std::vector<bool> is_reached(ops_.size());
    const auto reach = [&](Node* node, int index) {
      if (is_prunable(*node)) used_.insert({node, index});
      if (!is_reached[node->id()]) nodes.push_back(node);
      is_reached[node->id()] = true;
    };
    const auto reach_all = [&](std::span<const Output> values, std::span<Node* const> controls) {
      for (const Output& value : values) {
        if (value.node != nullptr && !feeds_.contains(value)) reach(value.node, value.index);
      }
      for (Node* control : controls) {
        if (!is_replaced_by_feed(*control)) reach(control, Edge::kControl);
      }
    };
    reach_all(request.fetches, request.targets);
    for (size_t i = 0; i < nodes.size(); ++i) {
      reach_all(nodes[i]->inputs(), nodes[i]->control_inputs());
    }
    std::ranges::sort(nodes, {}, &Node::id);
    return nodes;
  }

  Op& make_op(Node& node) {
    const Origin origin = {&node, site_};
    if (node.fault() != nullptr) origin.fail(*node.fault());
    Op& op = unit_.add(kind_of(node), node.num_outputs(), origin);
    op.takes_dead = op.kind == Kind::kMerge || node.op() == "ControlTrigger";
    const Attrs& attrs = node.attrs();
    switch (op.kind) {
      case Kind::kConstant:
        return make_constant(node, op);
      case Kind::kKernel:
        return make_kernel(node, op);
      case Kind::kLoop:
        return make_loop(node, op);
      case Kind::kEnter:
        op.attrs = attrs;
        break;
      case Kind::kCall:
        add_branch(node, op, attrs["f"].as_function());
        break;
      case Kind::kIf:
        add_branch(node, op, attrs["then_branch"].as_function());
        add_branch(node, op, attrs["else_branch"].as_function());
        break;
      case Kind::kCase:
        for (const FunctionPtr& f : attrs["branches"].as_functions()) add_branch(node, op, f);
        break;
      default:
        break;
    }
    return op;
  }

  static Op& make_constant(Node& node, Op& op) {
    op.value = value_of(node.attrs()["value"].as_tensor());
    if (op.value.dtype() != node.output(0).dtype()) {
      op.origin.fail(invalid_argument("the value is {}, but attr 'dtype' is {}", op.value,
                                      node.output(0).dtype()));
    }
    op.types = {{op.value.dtype(), op.value.shape()}};
    return op;
  }

  static Op& make_kernel(Node& node, Op& op) {
    op.def = &node.def();
    if (!op.def->has_kernel()) op.origin.fail(unimplemented("op {} cannot run here", node.op()));
    op.attrs = node.attrs();
    op.is_pure = op.def->is_pure() && called_functions(op.attrs).empty();
    for (int i = 0; i < op.num_outputs; ++i) op.dtypes.push_back(node.output(i).dtype());
    return op;
  }

  void add_branch(Node& node, Op& op, const FunctionPtr& function) {
    std::vector<bool> is_unused(op.num_outputs);
    if (is_prunable(node) && !used_.contains(node.output(Edge::kControl))) {
      for (int i = 0; i < op.num_outputs; ++i) is_unused[i] = !used_.contains(node.output(i));
    }
    const Attrs& attrs = node.attrs();
    add_region(op, op.regions.size(), function, attrs["Tin"].as_types(), &attrs["Tout"].as_types(),
               is_unused);
  }

  // A While is a loop that calls `cond`, tests its result and calls `body`.
  Op& make_loop(const Node& node, Op& loop) {
    const std::vector<DType>& dtypes = node.attrs()["T"].as_types();
    Region& region = *loop.regions.emplace_back(&unit_.regions.emplace_back());
    Edges variables;
    for (int i = 0; i < loop.num_outputs; ++i) variables.push_back(unit_.add_parameter(region));

    Op& cond = unit_.add(Kind::kCall, 1, loop.origin, variables);
    add_region(cond, 0, node.attrs()["cond"].as_function(), dtypes, nullptr);
    Op& test = unit_.add(Kind::kLoopTest, 0, loop.origin, {cond.output()});
    test.inputs.append(variables);
    test.takes_dead = true;
    Op& body = unit_.add(Kind::kCall, loop.num_outputs, loop.origin, variables);
    add_region(body, 1, node.attrs()["body"].as_function(), dtypes, &dtypes);

    region.ops = {&cond, &test, &body};
    for (int i = 0; i < loop.num_outputs; ++i) region.results.push_back(body.output(i));
    return loop;
  }

  // `number` tells the functions of one node apart. Null `results` stand for one of any dtype.
  void add_region(Op& op, size_t number, const FunctionPtr& function,
                  const std::vector<DType>& arguments, const std::vector<DType>* results,
                  const std::vector<bool>& is_unused = {});

  void connect(const Node& node, Op& op) {
    const bool takes_refs = std::ranges::any_of(node.def().inputs, &ArgDef::is_ref);
    const bool has_untyped_input = std::ranges::any_of(node.inputs(), [](const Output& input) {
      return input.node != nullptr && input.node->fault() != nullptr;
    });
    const ArgTypes wanted =
        takes_refs || has_untyped_input ? arg_types(node.def().inputs, node.attrs()) : ArgTypes();
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (node.input(i).node == nullptr) {
        op.origin.fail(invalid_argument("input {} was never connected", i));
      }
      op.inputs.push_back(edge_from(node.input(i), wanted.empty() ? ArgType() : wanted[i], op));
    }
    for (Node* control : node.control_inputs()) {
      if (!is_replaced_by_feed(*control)) op.guards.push_back(ops_[control->id()]->control());
    }
    op.is_pure = op.is_pure && !op.reads_refs();
  }

  Edge edge_from(const Output& source, ArgType wanted, const Op& user) {
    const auto fed = feeds_.find(source);
    if (fed == feeds_.end()) {
      return {ops_[source.node->id()], source.index, source.is_ref() && !wanted.is_ref};
    }
    if (wanted.is_ref) {
      user.origin.fail(invalid_argument("'{}' is fed a value, but is used as a variable", source));
    }
    DType& dtype = fed->second.dtype;
    if (dtype == DType::kInvalid) dtype = wanted.dtype;
    if (wanted.dtype != DType::kInvalid && wanted.dtype != dtype) {
      user.origin.fail(
          invalid_argument("'{}' is used both as {} and as {}", source, dtype, wanted.dtype));
    }
    return fed->second.parameter;
  }

  // A ref is read after everything else has run.
  void add_result(const Output& fetch) {
    Op& result = unit_.add(Kind::kIdentity, 1, {fetch.node, site_});
    const Edge edge = edge_from(fetch, {}, result);
    if (edge.reads_ref) {
      result.inputs = {edge};
      region_.ops.push_back(&result);
    }
    region_.results.push_back(edge.reads_ref ? result.output() : edge);
  }

  void add_target(Node& target) {
    if (is_replaced_by_feed(target)) return;
    Op& op = *ops_[target.id()];
    region_.required.push_back(op.control());
    if (site_ != nullptr) return;
    for (int i = 0; i < op.num_outputs; ++i) region_.targets.push_back(op.output(i));
  }

  Unit& unit_;
  Region& region_;
  const CallSite* site_;
  int depth_;             // Of calls.
  std::vector<Op*> ops_;  // By node id.
  std::unordered_map<Output, Feed, OutputHash> feeds_;
  std::unordered_set<Output, OutputHash> used_;  // The outputs and control edges of prunable nodes.
};

// A constant stands in for each result that is marked as unused.
void lower_body(Unit& unit, Region& region, const FunctionBody& body, CallSite site, int depth,
                std::vector<bool> is_unused = {}) {
  is_unused.resize(body.results.size());
  std::vector<Output> results;
  for (size_t i = 0; i < body.results.size(); ++i) {
    if (!is_unused[i]) results.push_back(body.results[i]);
  }
  std::vector<Output> parameters;
  for (Node* parameter : body.parameters) parameters.push_back(parameter->output(0));
  unit.program.graphs.push_back(body.graph);
  const CallSite& kept = unit.program.call_sites.emplace_back(std::move(site));
  Lowering(unit, region, *body.graph, &kept, depth)
      .run({parameters, results, body.control_results});
  if (results.size() == body.results.size()) return;
  const Edge nothing = region.ops.emplace_back(&unit.add_constant(Value::scalar(false)))->output();
  const Edges used = std::exchange(region.results, {});
  int next = 0;
  for (const bool skipped : is_unused) region.results.push_back(skipped ? nothing : used[next++]);
}

void Lowering::add_region(Op& op, size_t number, const FunctionPtr& function,
                          const std::vector<DType>& arguments, const std::vector<DType>* results,
                          const std::vector<bool>& is_unused) {
  const Origin origin = op.origin;
  if (function == nullptr) origin.fail(invalid_argument("a function attr is empty"));
  if (depth_ >= kMaxNesting) {
    throw invalid_argument("calls nest more than {} deep at function '{}'", kMaxNesting,
                           function->name());
  }
  const FunctionBody* body = nullptr;
  try {
    body = &function->body();
  } catch (const Error& error) {
    origin.fail(error);
  }
  Region& region = *op.regions.emplace_back(&unit_.regions.emplace_back());
  lower_body(unit_, region, *body,
             {origin, function->name(), format("{}|{}|", origin.path(), number)}, depth_ + 1,
             is_unused);

  if (const std::vector<DType> taken = function->parameter_dtypes(); taken != arguments) {
    origin.fail(invalid_argument("function '{}' takes {}, but is given {}", function->name(), taken,
                                 arguments));
  }
  const std::vector<DType> given = function->result_dtypes();
  if (results == nullptr ? given.size() != 1 : given != *results) {
    origin.fail(invalid_argument("function '{}' returns {}, but must return {}", function->name(),
                                 given, results == nullptr ? "one value" : format("{}", *results)));
  }
}

void check_belongs(const Graph& graph, const Node* node) {
  if (node == nullptr) throw invalid_argument("a feed, fetch or target has no node");
  if (&node->graph() != &graph) {
    throw invalid_argument("node '{}' belongs to another graph than the session's", node->name());
  }
}

void check_belongs(const Graph& graph, const Output& output) {
  const Node* node = output.node;
  check_belongs(graph, node);
  if (output.index < 0 || (node->fault() == nullptr && output.index >= node->num_outputs())) {
    throw out_of_range("node '{}' ({}) has {} outputs, so there is no '{}'", node->name(),
                       node->op(), node->num_outputs(), output);
  }
}

}  // namespace

void lower(Unit& unit, const Graph& graph, const Request& request) {
  for (const Output& feed : request.feeds) check_belongs(graph, feed);
  for (const Output& fetch : request.fetches) check_belongs(graph, fetch);
  for (const Node* target : request.targets) check_belongs(graph, target);

  Lowering lowering(unit, unit.root, graph, nullptr, 0);
  lowering.run(request);
  for (const Output& feed : request.feeds) {
    unit.program.feeds.push_back(
        {feed.to_string(), lowering.dtype_of_feed(feed), declared_shape(*feed.node)});
  }
  for (const Output& fetch : request.fetches) unit.program.fetches.push_back({fetch.to_string()});
}

void lower(Unit& unit, const GraphFunction& function) {
  // Kernels key their state by path, and functions that run eagerly all share one set of resources.
  static std::atomic<int64_t> count = 0;
  const std::string prefix = format("{}#{}|", function.name(), ++count);
  const FunctionBody& body = function.body();
  lower_body(unit, unit.root, body, {{}, function.name(), prefix}, 0);
  for (Node* parameter : body.parameters) {
    unit.program.feeds.push_back({parameter->name(), parameter->output(0).dtype()});
  }
  for (const Output& result : body.results) unit.program.fetches.push_back({result.to_string()});
}

}  // namespace brook::compile
