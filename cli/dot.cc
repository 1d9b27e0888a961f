#include "cli/dot.h"

#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cli/terminal.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/function.h"

namespace brook::cli {
namespace {

// Calls of calls can multiply; past this many nodes they stay closed.
constexpr int64_t kMostNodes = 200'000;

// Graphviz reads backslashes and HTML entities even in plain strings.
std::string escaped(std::string_view name) {
  std::string text;
  for (const char c : printable(name)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
    if (c == '&') text += "amp;";
  }
  return text;
}

class Drawing {
 public:
  explicit Drawing(int depth) : depth_(depth) {}

  // For each output that is not drawn by its own node, the shape that gives it.
  using Sources = std::unordered_map<Output, int, OutputHash>;

  // Returns the shape of each of `results`.
  std::vector<int> add(std::span<Node* const> roots, Sources sources,
                       std::span<const Output> results) {
    const std::vector<Node*> nodes = topological_order(roots);
    std::unordered_map<const Node*, int> shapes;
    const auto source_of = [&](Output output) {
      if (const auto found = sources.find(output); found != sources.end()) return found->second;
      const auto found = shapes.find(output.node);
      return found == shapes.end() ? kNone : found->second;
    };
    for (Node* node : nodes) {
      if (node->op() == kParameterOp) continue;
      std::vector<int> inputs;
      for (const Output& input : node->inputs()) inputs.push_back(source_of(input));
      if (!open_call(*node, inputs, sources)) shapes[node] = shape_for(*node);
    }
    for (Node* node : nodes) {
      if (!shapes.contains(node)) continue;
      for (const Output& input : node->inputs())
        connect(source_of(input), shapes[node], data_edges_);
      for (Node* input : node->control_inputs()) {
        if (shapes.contains(input)) connect(shapes[input], shapes[node], control_edges_);
      }
    }
    std::vector<int> found;
    for (const Output& result : results) found.push_back(source_of(result));
    return found;
  }

  std::string text() const {
    std::string out =
        "digraph {\n  node [shape=box, style=rounded, fontname=Helvetica];\n"
        "  graph [fontname=Helvetica, labeljust=l, color=gray];\n";
    write(0, "  ", out);
    for (const auto& [from, to] : data_edges_) out += format("  n{} -> n{};\n", from, to);
    for (const auto& edge : control_edges_) {
      if (data_edges_.contains(edge)) continue;
      out += format("  n{} -> n{} [style=dashed];\n", edge.first, edge.second);
    }
    return out + "}\n";
  }

 private:
  static constexpr int kNone = -1;
  using Edges = std::set<std::pair<int, int>>;

  // A node, a folded scope, or a box.
  struct Shape {
    std::string name;
    std::string op = {};
    int64_t folded = 0;
    std::vector<int> contents = {};
    std::map<std::string, int> scopes = {};  // Some of those.
  };

  static void connect(int from, int to, Edges& edges) {
    if (from != kNone && from != to) edges.emplace(from, to);
  }

  bool open_call(Node& call, const std::vector<int>& inputs, Sources& sources) {
    if (call.fault() != nullptr || !call.op().ends_with("PartitionedCall")) return false;
    const FunctionBody& body = call.attrs()["f"].as_function()->body();
    if (++count_ > kMostNodes || body.parameters.size() != inputs.size()) return false;
    Sources arguments;
    for (size_t i = 0; i < inputs.size(); ++i) arguments[body.parameters[i]->output(0)] = inputs[i];
    std::vector<Node*> roots = body.control_results;
    for (const Output& result : body.results) roots.push_back(result.node);
    int index = 0;
    for (const int shape : add(roots, std::move(arguments), body.results)) {
      sources[call.output(index++)] = shape;
    }
    return true;
  }

  int add_shape(int box, Shape shape) {
    shapes_[box].contents.push_back(static_cast<int>(shapes_.size()));
    shapes_.push_back(std::move(shape));
    return shapes_[box].contents.back();
  }

  int shape_for(const Node& node) {
    ++count_;
    std::string_view rest = node.name();
    int box = 0;
    for (int level = 1; rest.find('/') != std::string_view::npos; ++level) {
      const std::string scope(rest.substr(0, rest.find('/')));
      rest.remove_prefix(scope.size() + 1);
      if (!shapes_[box].scopes.contains(scope)) {
        const int added = add_shape(box, {scope});
        shapes_[box].scopes[scope] = added;
      }
      box = shapes_[box].scopes[scope];
      if (level == depth_) {
        ++shapes_[box].folded;
        return box;
      }
    }
    return add_shape(box, {std::string(rest), node.op()});
  }

  void write(int box, const std::string& indent, std::string& out) const {
    for (const int index : shapes_[box].contents) {
      const Shape& shape = shapes_[index];
      const std::string name = escaped(shape.name);
      if (shape.folded > 0) {
        out += format("{}n{} [label=\"{}\\n{}\", shape=box3d, style=filled];\n", indent, index,
                      name, counted(shape.folded, "node"));
      } else if (shape.contents.empty()) {
        out += format("{}n{} [label=\"{}{}\"];\n", indent, index, name,
                      shape.op == shape.name ? "" : "\\n" + escaped(shape.op));
      } else {
        out += format("{}subgraph cluster_{} {\n{}  label=\"{}\";\n", indent, index, indent, name);
        write(index, indent + "  ", out);
        out += indent + "}\n";
      }
    }
  }

  int depth_;
  int64_t count_ = 0;
  std::vector<Shape> shapes_ = {Shape()};  // The first is the page.
  Edges data_edges_;
  Edges control_edges_;
};

}  // namespace

std::string to_dot(std::span<Node* const> roots, int depth) {
  constexpr int kDeepest = 100;
  if (depth < 1 || depth > kDeepest) {
    throw invalid_argument("the depth must be from 1 to {}, got {}", kDeepest, depth);
  }
  Drawing drawing(depth);
  drawing.add(roots, {}, {});
  return drawing.text();
}

}  // namespace brook::cli
