// A partial run is a series of plain runs, each fed with what those before it were fed or computed.

#include <algorithm>

#include "graph/function.h"
#include "session.h"

namespace brook::c_api {
namespace {

template <class T>
bool contains(const std::vector<T>& all, const T& item) {
  return std::ranges::find(all, item) != all.end();
}

std::string describe(const Output& output) { return output.to_string(); }
std::string describe(const Node* node) { return node->name(); }

// `pending` less `taken`.
template <class T>
std::vector<T> without(std::vector<T> pending, const std::vector<T>& taken) {
  for (const T& item : taken) {
    if (std::erase(pending, item) == 0) {
      throw invalid_argument("'{}' is not in the setup of this partial run, or was used already",
                             describe(item));
    }
  }
  return pending;
}

struct Step {
  std::vector<Output> feeds;
  std::vector<Output> fetches;
  std::vector<Node*> targets;
};

class PartialRun {
 public:
  explicit PartialRun(Step all) : pending_(std::move(all)) {}

  // Callers take a handle for a string, so it points at one.
  const char* handle() const { return name_; }
  static PartialRun* from(const char* handle) {
    static_assert(std::is_standard_layout_v<PartialRun>);
    return reinterpret_cast<PartialRun*>(const_cast<char*>(handle));
  }

  std::vector<Value> run(Session& session, Step step, std::span<TF_Tensor* const> tensors) {
    Step rest = {without(pending_.feeds, step.feeds), without(pending_.fetches, step.fetches),
                 without(pending_.targets, step.targets)};
    std::vector<Value> values;
    for (const TF_Tensor* tensor : tensors) values.push_back(to_value(tensor).clone());
    step.feeds.insert(step.feeds.end(), known_.begin(), known_.end());
    values.insert(values.end(), known_values_.begin(), known_values_.end());
    const size_t num_asked = step.fetches.size();
    add_unrepeatable_fetches(step, rest.feeds);

    std::vector<Value> results = session.run({step.feeds, step.fetches, step.targets}, values);
    pending_ = std::move(rest);
    known_ = std::move(step.feeds);
    known_values_ = std::move(values);
    for (size_t i = 0; i < results.size(); ++i) {
      if (step.fetches[i].is_ref() || contains(known_, step.fetches[i])) continue;
      known_.push_back(step.fetches[i]);
      known_values_.push_back(results[i]);
    }
    results.resize(num_asked);
    return results;
  }

 private:
  // Also fetches what a later step would compute differently, such as a random draw. In a graph
  // with Switch or Enter nodes, not every tensor can be fetched.
  static void add_unrepeatable_fetches(Step& step, const std::vector<Output>& unfed) {
    std::vector<Node*> nodes = step.targets;
    std::vector<Output> stateful;
    const auto visit = [&](const Output& tensor) {
      if (contains(unfed, tensor)) {
        throw invalid_argument("this step needs '{}', which is not fed yet", tensor);
      }
      if (!contains(step.feeds, tensor) && !contains(nodes, tensor.node))
        nodes.push_back(tensor.node);
    };
    std::ranges::for_each(step.fetches, visit);
    bool has_dataflow_control = false;
    for (size_t i = 0; i < nodes.size(); ++i) {
      Node& node = *nodes[i];
      has_dataflow_control |= node.op().ends_with("Switch") || node.op().ends_with("Enter");
      std::ranges::for_each(node.inputs(), visit);
      for (int j = 0; j < node.num_outputs() && is_stateful(node); ++j) {
        if (!node.output(j).is_ref()) stateful.push_back(node.output(j));
      }
    }
    if (has_dataflow_control) return;
    step.fetches.insert(step.fetches.end(), stateful.begin(), stateful.end());
  }

  char name_[16] = "partial run";
  Step pending_;
  std::vector<Output> known_;
  std::vector<Value> known_values_;
};

}  // namespace
}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int num_inputs,
                         const TF_Output* outputs, int num_outputs,
                         const TF_Operation* const* targets, int num_targets, const char** handle,
                         TF_Status* status) {
  guarded(status, [&] {
    *handle = nullptr;
    const Graph& graph = session->graph;
    Step all = {outputs_in(graph, inputs, num_inputs), outputs_in(graph, outputs, num_outputs),
                nodes_in(graph, targets, num_targets)};
    *handle = (new PartialRun(std::move(all)))->handle();
  });
}

void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                    TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                    int num_targets, TF_Status* status) {
  guarded(status, [&] {
    std::fill_n(output_values, num_outputs, nullptr);
    if (handle == nullptr) throw invalid_argument("the handle of the partial run is null");
    const Graph& graph = session->graph;
    Step step = {outputs_in(graph, inputs, num_inputs), outputs_in(graph, outputs, num_outputs),
                 nodes_in(graph, targets, num_targets)};
    std::vector<Value> results = PartialRun::from(handle)->run(session->session, std::move(step),
                                                               items(input_values, num_inputs));
    hand_over(results, output_values);
  });
}

void TF_DeletePRunHandle(const char* handle) { delete PartialRun::from(handle); }
