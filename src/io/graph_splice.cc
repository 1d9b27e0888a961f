// The message is edited to say what the options do, and then imported as any other.

#include "io/graph_splice.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <unordered_map>

#include "core/errors.h"
#include "core/print.h"
#include "io/node_import.h"

namespace brook::io {
namespace {

TensorName parse_input(std::string_view text) {
  if (text.starts_with('^')) return {std::string(text.substr(1)), kControl};
  if (const size_t colon = text.rfind(':'); colon != text.npos) {
    int index = 0;
    const auto [end, failure] = std::from_chars(text.begin() + colon + 1, text.end(), index);
    if (failure == std::errc() && end == text.end() && index >= 0) {
      return {std::string(text.substr(0, colon)), index};
    }
  }
  return {std::string(text), 0};
}

std::string input_text(const std::string& node, int index) {
  return index == kControl ? '^' + node : format("{}:{}", node, index);
}

std::string free_prefix(const Graph& graph, const SpliceOptions& options) {
  std::string base = options.prefix;
  if (base.ends_with('/')) base.pop_back();
  if (base.empty() || !options.uniquify_prefix) return base;
  const auto is_taken = [&](const std::string& scope) {
    return std::ranges::any_of(
        graph.nodes(), [&](const Node* node) { return (node->name() + '/').starts_with(scope); });
  };
  std::string prefix = base;
  for (int i = 1; is_taken(prefix + '/'); ++i) prefix = format("{}_{}", base, i);
  return prefix;
}

class Splicer {
 public:
  Splicer(Graph& graph, std::string_view bytes, const SpliceOptions& options)
      : graph_(graph), options_(options), prefix_(free_prefix(graph, options)) {
    parse_message(bytes, Encoding::kBinary, "GraphDef", *message_);
    for (int i = 0; i < message_->node_size(); ++i) places_.emplace(message_->node(i).name(), i);
  }

  Spliced run() {
    for (const TensorName& name : options_.wanted_outputs) {
      if (!options_.replacements.contains(name)) place_of(name.first);
    }
    for (const std::string& name : options_.wanted_nodes) place_of(name);
    if (options_.uniquify_names && prefix_.empty()) rename_clashes();
    for (proto::NodeDef& node : *message_->mutable_node()) edit(node);
    return results(import_graph_message(graph_, message_, {prefix_}, outside_));
  }

 private:
  int place_of(const std::string& name) const {
    const auto found = places_.find(name);
    if (found == places_.end()) {
      throw invalid_argument("the GraphDef has no node '{}' to return", printable(name));
    }
    return found->second;
  }

  void rename_clashes() {
    for (proto::NodeDef& node : *message_->mutable_node()) {
      std::string name = node.name();
      for (int i = 1; graph_.find(name) || (i > 1 && places_.contains(name)); ++i) {
        name = format("{}_{}", node.name(), i);
      }
      if (name != node.name()) node.set_name(new_names_[node.name()] = name);
    }
  }

  // A name that no valid node has.
  const std::string& outside_name(Node* node) {
    const auto [entry, is_new] = outside_names_.try_emplace(node, '@' + node->name());
    if (is_new) outside_.push_back({entry->second, node});
    return entry->second;
  }

  void edit(proto::NodeDef& node) {
    if (node.device().empty()) node.set_device(options_.default_device);
    bool waits_for_new_node = false;
    for (std::string& input : *node.mutable_input()) {
      const TensorName name = parse_input(input);
      if (const auto found = options_.replacements.find(name);
          found != options_.replacements.end()) {
        used_.insert(name);
        input = input_text(outside_name(found->second.node),
                           name.second == kControl ? kControl : found->second.index);
        continue;
      }
      waits_for_new_node = true;
      if (const auto found = new_names_.find(name.first); found != new_names_.end()) {
        input = input_text(found->second, name.second);
      }
    }
    if (waits_for_new_node) return;
    for (Node* source : options_.control_inputs) node.add_input('^' + outside_name(source));
  }

  Spliced results(const std::vector<Node*>& nodes) const {
    Spliced spliced;
    for (const TensorName& name : options_.wanted_outputs) {
      const auto replaced = options_.replacements.find(name);
      spliced.outputs.push_back(
          replaced != options_.replacements.end()
              ? replaced->second
              : graph_.output(format("{}:{}", nodes[place_of(name.first)]->name(), name.second)));
    }
    for (const std::string& name : options_.wanted_nodes) {
      spliced.nodes.push_back(nodes[place_of(name)]);
    }
    for (const auto& [name, replacement] : options_.replacements) {
      const auto place = places_.find(name.first);
      const bool exists =
          place != places_.end() && name.second < nodes[place->second]->num_outputs();
      if (!exists && !used_.contains(name)) spliced.unknown_replacements.push_back(name);
    }
    return spliced;
  }

  Graph& graph_;
  const SpliceOptions& options_;
  const std::string prefix_;
  const std::shared_ptr<proto::GraphOutline> message_ = new_message<proto::GraphOutline>();
  std::unordered_map<std::string, int> places_;  // By the name that a node had at first.
  std::unordered_map<std::string, std::string> new_names_;
  std::unordered_map<const Node*, std::string> outside_names_;
  std::vector<OutsideNode> outside_;
  std::set<TensorName> used_;
};

}  // namespace

Spliced splice_graph_def(Graph& graph, std::string_view bytes, const SpliceOptions& options) {
  const std::scoped_lock lock(graph.mutex());
  return Splicer(graph, bytes, options).run();
}

}  // namespace brook::io
