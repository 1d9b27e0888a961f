#include "graph/expansion.h"

#include <cstddef>
#include <memory>

#include "core/errors.h"
#include "graph/function.h"

namespace brook {
namespace {

constexpr size_t kMostBytes = size_t{1} << 30;
constexpr size_t kBytesOfNode = 400;  // About what an op of a program takes before its lists.
constexpr size_t kBytesOfEdge = 16;

// In doubles, which cannot overflow.
struct Expansion {
  double nodes = 0;
  double bytes = 0;
};

double own_bytes(const Node& node) {
  const size_t edges = node.inputs().size() + node.control_inputs().size() + node.num_outputs();
  const size_t attrs = node.attrs().end() - node.attrs().begin();
  return static_cast<double>(kBytesOfNode + node.name().size() + edges * kBytesOfEdge +
                             attrs * sizeof(Attrs::Entry));
}

Expansion expansion_of(const GraphFunction& function);

void add_calls(const Node& node, Expansion& sum) {
  for (const FunctionPtr& function : called_functions(node.attrs())) {
    if (function == nullptr) continue;
    const Expansion copy = expansion_of(*function);
    sum.nodes += copy.nodes;
    // The path of each copy starts with the name of the call.
    sum.bytes += copy.bytes + copy.nodes * static_cast<double>(node.name().size() + 1);
  }
}

Expansion measure(const GraphFunction& function) {
  const FunctionBody* body = nullptr;
  try {
    body = &function.body();
  } catch (const Error& error) {
    if (error.code() == StatusCode::kResourceExhausted) throw;
    return {};  // A function that cannot be read matters only if it is reached.
  }
  Expansion sum = {
      1, static_cast<double>(function.name().size() + (body->results.size() + 1) * kBytesOfNode)};
  for (const Node* node : body->graph->nodes()) {
    sum.nodes += 1;
    sum.bytes += own_bytes(*node);
    add_calls(*node, sum);
  }
  return sum;
}

Expansion expansion_of(const GraphFunction& function) {
  const auto make = [&]() -> std::shared_ptr<void> {
    return std::make_shared<Expansion>(measure(function));
  };
  return *static_cast<const Expansion*>(function.derived("expansion", make).get());
}

}  // namespace

void check_expansion(std::span<Node* const> nodes) {
  Expansion sum;
  for (const Node* node : nodes) {
    add_calls(*node, sum);
    if (sum.bytes <= kMostBytes) continue;
    Error error = resource_exhausted("the calls expand to more than {} GB once they are inlined",
                                     kMostBytes >> 30);
    node->add_to(error);
    throw error;
  }
}

}  // namespace brook
