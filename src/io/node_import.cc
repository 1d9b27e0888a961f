#include "io/node_import.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "io/function_import.h"

namespace brook::io {
namespace {

// The last GraphDef version in which a Placeholder's empty shape meant an unknown one.
constexpr int kLastLegacyPlaceholder = 21;
constexpr int kWholeList = -1;

// One input of a NodeDef, as it is written.
struct Reference {
  std::string_view text;
  int source = 0;  // Among the drafts.
  std::string_view output_name = {};
  int index = kWholeList;
  bool is_control = false;
  bool is_back_edge = false;
};

// One output of a draft.
struct Edge {
  int source;
  int index;
  bool is_back_edge;
};

// Where the tensors of one named output stand among a node's outputs.
struct OutputRange {
  std::string name;
  int first;
  int count;
};

// A node that is not in the graph yet, or else a parameter or an outside node.
struct Draft {
  const proto::NodeDef* message = nullptr;
  const ParameterNodes* parameter = nullptr;
  SmallVector<Reference, 2> references;

  std::string op;
  Attrs attrs;
  std::unique_ptr<Error> fault;
  SmallVector<Edge, 2> inputs;
  ArgTypes outputs;
  std::vector<OutputRange> output_ranges;    // Only in a function.
  std::vector<std::string> guessed_outputs;  // The same, for a node with a fault.
  Node* node = nullptr;
};

// Takes ":12" off the end of `text`.
std::optional<int> take_index(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  int index = 0;
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data() + colon + 1, end, index);
  if (failure != std::errc() || stop != end || index < 0) return std::nullopt;
  text = text.substr(0, colon);
  return index;
}

bool is_op(const proto::NodeDef* node, std::string_view op) {
  if (node == nullptr) return false;
  const std::string_view name = node->op();
  return name.substr(name.starts_with("Ref") ? 3 : 0) == op;
}

void upgrade_legacy_shape(Draft& draft, int producer_version) {
  const bool is_legacy = draft.op == "Variable" ||
                         (draft.op == "Placeholder" && producer_version <= kLastLegacyPlaceholder);
  const AttrValue* shape = is_legacy ? draft.attrs.find("shape") : nullptr;
  if (shape != nullptr && *shape == AttrValue(PartialShape())) {
    draft.attrs.set("shape", PartialShape::unknown());
  }
}

// Loops and colocation groups are known by name too.
void prefix_names_in_attrs(Draft& draft, const std::string& prefix) {
  if (is_op(draft.message, "Enter") && draft.attrs.find("frame_name") != nullptr) {
    draft.attrs.set("frame_name", prefix + draft.attrs["frame_name"].as_string());
  }
  if (const AttrValue* attr = draft.attrs.find("_class")) {
    constexpr std::string_view kMark = "loc:@";
    std::vector<std::string> groups = attr->as_strings();
    for (std::string& group : groups) {
      if (group.starts_with(kMark)) group.insert(kMark.size(), prefix);
    }
    draft.attrs.set("_class", std::move(groups));
  }
}

class NodeImporter {
 public:
  NodeImporter(Graph& graph, const NodeImport& request) : graph_(graph), request_(request) {}

  ImportedNodes run() {
    make_drafts();
    for (Draft& draft : node_drafts()) with_context(draft, &NodeImporter::read_references);
    const std::vector<int> order = inputs_first();
    for (const int i : order) with_context(drafts_[i], &NodeImporter::check);
    for (const int i : order) with_context(drafts_[i], &NodeImporter::check_back_edges);
    std::vector<SmallVector<Edge, 2>> results(request_.results.size());
    for (size_t i = 0; i < results.size(); ++i) resolve(parse(request_.results[i]), results[i]);

    for (const int i : order) add_to_graph(drafts_[i]);
    ImportedNodes imported;
    for (Draft& draft : node_drafts()) {
      close_back_edges(draft);
      imported.nodes.push_back(draft.node);
    }
    for (const auto& edges : results) {
      auto& outputs = imported.results.emplace_back();
      for (const Edge& edge : edges) outputs.push_back(output_at(edge));
    }
    return imported;
  }

 private:
  // The drafts of the NodeDefs come first, then those of the parameters and outside nodes.
  std::span<Draft> node_drafts() { return {drafts_.data(), static_cast<size_t>(num_nodes_)}; }

  void with_context(Draft& draft, void (NodeImporter::*step)(Draft&)) {
    try {
      (this->*step)(draft);
    } catch (Error& error) {
      error.add_node(request_.prefix + draft.message->name(), draft.message->op(), {});
      throw;
    }
  }

  void make_drafts() {
    drafts_.resize(num_nodes_ + request_.parameters.size() + request_.outside.size());
    by_name_.reserve(drafts_.size());
    for (int i = 0; i < num_nodes_; ++i) {
      const proto::NodeDef& node = request_.nodes[i];
      if (node.name().empty()) throw invalid_argument("node {} ({}) has no name", i, node.op());
      if (!by_name_.emplace(node.name(), i).second) {
        throw invalid_argument("two nodes are named '{}'", node.name());
      }
      if (graph_.find(request_.prefix + node.name()) != nullptr) {
        throw invalid_argument("the graph already has a node '{}{}'; import under another prefix",
                               request_.prefix, node.name());
      }
      drafts_[i].message = &node;
    }
    int i = num_nodes_;
    for (const ParameterNodes& parameter : request_.parameters) {
      by_name_.emplace(parameter.name, i);
      Draft& draft = drafts_[i++];
      draft.parameter = &parameter;
      for (Node* node : parameter.nodes) draft.outputs.push_back({node->output(0).dtype()});
    }
    for (const auto& [name, node] : request_.outside) {
      by_name_.emplace(name, i);
      Draft& draft = drafts_[i++];
      draft.node = node;
      if (node->fault() != nullptr) {
        draft.fault = std::make_unique<Error>(*node->fault());
      } else {
        draft.outputs = arg_types(node->def().outputs, node->attrs());
      }
    }
  }

  Reference parse(std::string_view text) const {
    Reference reference{.text = text, .is_control = text.starts_with('^')};
    std::string_view name = text.substr(reference.is_control ? 1 : 0);
    reference.index = take_index(name).value_or(request_.is_function ? kWholeList : 0);
    if (const size_t colon = name.find(':'); request_.is_function && colon != name.npos) {
      reference.output_name = name.substr(colon + 1);
      name = name.substr(0, colon);
    }
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) throw invalid_argument("input '{}' names no node", text);
    reference.source = found->second;
    return reference;
  }

  void read_references(Draft& draft) {
    const bool is_merge = is_op(draft.message, "Merge");
    for (const std::string& input : draft.message->input()) {
      Reference reference = parse(input);
      reference.is_back_edge = is_merge && !reference.is_control &&
                               is_op(drafts_[reference.source].message, "NextIteration");
      draft.references.push_back(reference);
    }
  }

  // A depth-first walk, so nodes that are already in order stay so.
  std::vector<int> inputs_first() const {
    enum State : char { kNew, kOpen, kDone };
    struct Visit {
      int draft;
      int next_reference;
    };
    std::vector<State> states(num_nodes_, kNew);
    states.resize(drafts_.size(), kDone);
    std::vector<Visit> path;
    std::vector<int> order;
    const auto open = [&](int draft) {
      if (states[draft] == kOpen) {
        throw invalid_argument("the graph has a cycle: node '{}' depends on itself through '{}'",
                               drafts_[draft].message->name(),
                               drafts_[path.back().draft].message->name());
      }
      if (states[draft] == kDone) return;
      states[draft] = kOpen;
      path.push_back({draft, 0});
    };
    for (int root = 0; root < num_nodes_; ++root) {
      for (open(root); !path.empty();) {
        Visit& visit = path.back();
        const auto& references = drafts_[visit.draft].references;
        if (visit.next_reference < references.size()) {
          const Reference& reference = references[visit.next_reference++];
          if (!reference.is_back_edge) open(reference.source);
        } else {
          states[visit.draft] = kDone;
          order.push_back(visit.draft);
          path.pop_back();
        }
      }
    }
    return order;
  }

  // Without its op's definition, a node's outputs are numbered in the order in which they are used.
  static int guess_output(Draft& source, const Reference& reference) {
    const std::string name = format("{}:{}", reference.output_name, std::max(reference.index, 0));
    auto& names = source.guessed_outputs;
    const auto index = std::ranges::find(names, name) - names.begin();
    if (index == std::ssize(names)) names.push_back(name);
    return static_cast<int>(index);
  }

  // Appends the outputs that `reference` names. Its source must be checked, unless by a back edge.
  void resolve(const Reference& reference, SmallVector<Edge, 2>& edges) {
    Draft& source = drafts_[reference.source];
    const auto add = [&](int index) {
      edges.push_back({reference.source, index, reference.is_back_edge});
    };
    if (reference.is_back_edge && reference.index <= 0) return add(0);
    if (source.fault != nullptr) {
      expect_tensors(reference.index);
      return add(request_.is_function ? guess_output(source, reference) : reference.index);
    }
    int first = 0;
    int count = source.outputs.size();
    if (!reference.output_name.empty()) {
      const auto& ranges = source.output_ranges;
      const auto range = std::ranges::find(ranges, reference.output_name, &OutputRange::name);
      first = range == ranges.end() ? 0 : range->first;
      count = range == ranges.end() ? -1 : range->count;
    }
    if (reference.index >= count) {
      throw invalid_argument("input '{}' names an output that its node lacks", reference.text);
    }
    if (reference.index != kWholeList) return add(first + reference.index);
    expect_tensors(int64_t{edges.size()} + count);
    for (int i = 0; i < count; ++i) add(first + i);
  }

  // kInvalid, which passes for any dtype, if the source has a fault or is not checked yet.
  ArgTypes input_types(const Draft& draft) const {
    ArgTypes types;
    for (const Edge& edge : draft.inputs) {
      const ArgTypes& outputs = drafts_[edge.source].outputs;
      types.push_back(edge.index < outputs.size() ? outputs[edge.index] : ArgType());
    }
    return types;
  }

  // An attr that `def` does not have may hold anything.
  void read_attrs(Draft& draft, const OpDef* def) {
    const auto on_error = [&](const std::string& name, Error& error) {
      if (def == nullptr || def->find_attr(name) == nullptr) return;
      if (error.code() != StatusCode::kUnimplemented) throw error;
      draft.fault = std::make_unique<Error>(error);
    };
    decode_attrs(draft.message->attr(), request_.scope, draft.attrs, on_error);
    upgrade_legacy_shape(draft, request_.producer_version);
    if (!request_.prefix.empty()) prefix_names_in_attrs(draft, request_.prefix);
  }

  void check(Draft& draft) {
    for (const Reference& reference : draft.references) {
      if (!reference.is_control) resolve(reference, draft.inputs);
    }
    draft.op = draft.message->op();
    if (request_.is_function && draft.op == kParameterOp) {
      throw invalid_argument(
          "a function's parameters belong in its signature, not among its nodes");
    }
    // The library's own ops trust whoever adds them, so a file cannot name one.
    const OpDef* def = draft.op.starts_with('_') ? nullptr : op_registry().find(draft.op);
    std::optional<OpDef> callee;
    if (def == nullptr && (callee = request_.scope.library.signature(draft.op))) def = &*callee;
    read_attrs(draft, def);
    if (def == nullptr) {
      draft.fault = std::make_unique<Error>(not_found("the library has no op '{}'", draft.op));
    }
    if (draft.fault != nullptr) return;

    const ArgTypes inputs = input_types(draft);
    SmallVector<DType, 8> dtypes;
    for (const ArgType& input : inputs) dtypes.push_back(input.dtype);
    infer_attrs(*def, dtypes, draft.attrs);
    complete_attrs(*def, draft.attrs);
    check_inputs(*def, draft.attrs, inputs);
    expect_tensors(def->outputs, draft.attrs);
    draft.outputs = arg_types(def->outputs, draft.attrs);
    if (request_.is_function) {
      int first = 0;
      for (const ArgDef& output : def->outputs) {
        draft.output_ranges.push_back({output.name, first, arg_length(output, draft.attrs)});
        first += draft.output_ranges.back().count;
      }
    }
    if (callee) turn_into_call(draft, *callee);
  }

  // For a node whose op is the name of a function.
  void turn_into_call(Draft& draft, const OpDef& callee) const {
    const auto dtypes_of = [&](const std::vector<ArgDef>& args) {
      std::vector<DType> dtypes;
      for (const ArgType& type : arg_types(args, draft.attrs)) dtypes.push_back(type.dtype);
      return dtypes;
    };
    draft.attrs = {{"Tin", dtypes_of(callee.inputs)},
                   {"Tout", dtypes_of(callee.outputs)},
                   {"f", request_.scope.library.function(draft.op, draft.attrs)}};
    draft.op = "StatefulPartitionedCall";
  }

  void check_back_edges(Draft& draft) {
    if (draft.fault != nullptr || std::ranges::none_of(draft.inputs, &Edge::is_back_edge)) return;
    check_inputs(op_registry().at(draft.op), draft.attrs, input_types(draft));
  }

  Output output_at(const Edge& edge) const {
    const Draft& source = drafts_[edge.source];
    if (source.parameter != nullptr) return {source.parameter->nodes[edge.index], 0};
    return {source.node, edge.index};
  }

  void add_to_graph(Draft& draft) {
    NodeSpec spec{.name = request_.prefix + draft.message->name(),
                  .op = std::move(draft.op),
                  .attrs = std::move(draft.attrs),
                  .device = draft.message->device()};
    spec.inputs.reserve(draft.inputs.size());
    for (const Edge& edge : draft.inputs) {
      spec.inputs.push_back(edge.is_back_edge ? Output() : output_at(edge));
    }
    for (const Reference& reference : draft.references) {
      Node* source =
          drafts_[reference.source].node;  // Null for a parameter, which is always ready.
      if (reference.is_control && source != nullptr) spec.control_inputs.push_back(source);
    }
    if (!draft.guessed_outputs.empty()) spec.attrs.set(kOutputNamesAttr, draft.guessed_outputs);
    draft.node = draft.fault == nullptr ? &graph_.add(std::move(spec))
                                        : &graph_.add_faulty(std::move(spec), *draft.fault);
  }

  void close_back_edges(const Draft& draft) {
    for (int i = 0; i < draft.inputs.size(); ++i) {
      const Edge& edge = draft.inputs[i];
      if (edge.is_back_edge) graph_.set_input(*draft.node, i, output_at(edge));
    }
  }

  Graph& graph_;
  const NodeImport& request_;
  const int num_nodes_ = request_.nodes.size();
  std::vector<Draft> drafts_;
  std::unordered_map<std::string_view, int> by_name_;
};

}  // namespace

void expect_tensors(int64_t count) {
  constexpr int64_t kFew = 64;
  constexpr int64_t kMost = 1 << 20;
  constexpr size_t kBytesEach = 512;  // In the graph, its inferred types and a program.
  if (count > kMost) {
    throw invalid_argument("a list of {} tensors is too long; the limit is {}", count, kMost);
  }
  if (count > kFew) expect_heap(count * kBytesEach);
}

void expect_tensors(std::span<const ArgDef> args, const Attrs& attrs) {
  int64_t count = 0;
  for (const ArgDef& arg : args) count += arg_length(arg, attrs);
  expect_tensors(count);
}

ImportedNodes import_nodes(Graph& graph, const NodeImport& request) {
  return NodeImporter(graph, request).run();
}

}  // namespace brook::io
