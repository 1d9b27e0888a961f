#include "tensorflow/cc/ops/while_loop.h"

#include "c_calls.h"
#include "tensorflow/cc/framework/op_call.h"

namespace tensorflow::ops {
namespace {

using compat_detail::OpCall;

Operation Add(const Scope& scope, const char* op, const OutputList& inputs) {
  OpCall call(scope, op, op);
  for (const Output& input : inputs) call.In(input);
  Operation operation;
  call.Add(&operation);
  return operation;
}

class LoopBuilder {
 public:
  // Frames are told apart by name, so each gets one that no other has.
  LoopBuilder(const Scope& scope, const std::string& name)
      : outside_(scope.NewSubScope("")),
        inside_(outside_.WithNoControlDependencies()),
        graph_(*scope.graph()),
        first_node_(graph_.num_nodes()),
        frame_(absl::StrCat(name, "_", first_node_)) {}

  // Each variable's back edge is given its first value until the body is known.
  Status Begin(const OutputList& inputs) {
    for (const Output& input : inputs) {
      const Output first = Enter(input, false);
      nexts_.push_back(Add(inside_, "NextIteration", {first}).output(0));
      Operation merge;
      OpCall(inside_, "Merge", "Merge").In(InputList{first, nexts_.back()}).Add(&merge);
      variables_.push_back(merge.output(0));
    }
    return inside_.status();
  }

  Status AddCondition(const CondGraphBuilderFn& build) {
    const Scope scope = inside_.NewSubScope("cond").WithControlDependencies(variables_[0]);
    Output test;
    TF_RETURN_IF_ERROR(build(scope, variables_, &test));
    TF_RETURN_IF_ERROR(scope.status());
    if (BaseType(test.type()) != DT_BOOL) {
      return errors::InvalidArgument("a loop's condition must be a bool, but is ",
                                     DataTypeString(test.type()));
    }
    condition_ = Add(inside_.WithControlDependencies(variables_[0]), "LoopCond", {test}).output(0);
    for (const Output& variable : variables_)
      gates_.push_back(Add(inside_, "Switch", {variable, condition_}));
    return inside_.status();
  }

  Status AddBody(const BodyGraphBuilderFn& build) {
    Scope scope = inside_.NewSubScope("body");
    OutputList current;
    for (const Operation& gate : gates_)
      current.push_back(Add(scope, "Identity", {gate.output(1)}).output(0));
    // So that ops which use no variable also run in each iteration, and not after the last.
    scope = scope.WithControlDependencies(current[0]);
    OutputList next;
    TF_RETURN_IF_ERROR(build(scope, current, &next));
    TF_RETURN_IF_ERROR(scope.status());
    if (next.size() != current.size()) {
      return errors::InvalidArgument("the loop has ", current.size(),
                                     " variables, but its body gives ", next.size());
    }
    for (size_t i = 0; i < next.size(); ++i) {
      const Operation result = Add(scope, "Identity", {next[i]});
      TF_RETURN_IF_ERROR(scope.status());
      TF_RETURN_IF_ERROR(graph_.UpdateEdge(result.node(), 0, nexts_[i].node(), 0));
    }
    return OkStatus();
  }

  // A node is in the loop if it depends on a variable. Whatever else it uses must enter the frame.
  Status Capture() {
    std::unordered_set<const Node*> members;
    for (const Output& variable : variables_) members.insert(variable.node());
    const auto is_member = [&](const Node* node) { return members.contains(node); };
    std::vector<Node*> users;
    // An inner loop's captures come after their users, so one pass may not find every member.
    for (size_t found = 0; std::exchange(found, members.size()) != members.size();) {
      for (int id = first_node_; Node* node = graph_.FindNodeId(id); ++id) {
        if (is_member(node) || std::ranges::none_of(node->in_nodes(), is_member)) continue;
        members.insert(node);
        users.push_back(node);
      }
    }
    std::unordered_map<Output, Output, OutputHash> entered;
    for (Node* node : users) {
      const std::vector<Node*> sources = node->in_nodes();
      for (int i = 0; i < compat_detail::CountOf(sources); ++i) {
        if (is_member(sources[i])) continue;
        if (i >= node->num_inputs()) {
          return errors::InvalidArgument(
              "'", node->name(), "' is in a loop, and cannot wait for '", sources[i]->name(),
              "' outside it; put that dependency on the scope that is given to BuildWhileLoop");
        }
        const auto [entry, is_new] = entered.try_emplace(Operation(node).input(i));
        if (is_new) entry->second = Enter(entry->first, true);
        TF_RETURN_IF_ERROR(outside_.status());
        TF_RETURN_IF_ERROR(graph_.UpdateEdge(entry->second.node(), 0, node, i));
      }
    }
    return OkStatus();
  }

  Status End(OutputList* outputs, Output* condition) const {
    outputs->clear();
    for (const Operation& gate : gates_)
      outputs->push_back(Add(inside_, "Exit", {gate.output(0)}).output(0));
    if (condition != nullptr) *condition = condition_;
    return inside_.status();
  }

 private:
  Output Enter(const Output& value, bool is_constant) const {
    const char* op = is_constant && IsRefType(value.type()) ? "RefEnter" : "Enter";
    Operation enter;
    OpCall(outside_, op, op)
        .In(value)
        .Attr("frame_name", frame_)
        .Attr("is_constant", is_constant)
        .Add(&enter);
    return enter.output(0);
  }

  const Scope outside_;
  const Scope inside_;
  Graph& graph_;
  const int first_node_;
  const std::string frame_;
  OutputList variables_;
  OutputList nexts_;
  Output condition_;
  std::vector<Operation> gates_;
};

}  // namespace

Status BuildWhileLoop(const Scope& scope, const std::vector<Output>& inputs,
                      const CondGraphBuilderFn& cond, const BodyGraphBuilderFn& body,
                      const std::string& frame_name, OutputList* outputs, bool /*create_while_ctx*/,
                      Output* cond_output) {
  if (inputs.empty()) return errors::InvalidArgument("a loop needs at least one variable");
  LoopBuilder loop(scope, frame_name);
  TF_RETURN_IF_ERROR(loop.Begin(inputs));
  TF_RETURN_IF_ERROR(loop.AddCondition(cond));
  TF_RETURN_IF_ERROR(loop.AddBody(body));
  TF_RETURN_IF_ERROR(loop.Capture());
  return loop.End(outputs, cond_output);
}

}  // namespace tensorflow::ops
