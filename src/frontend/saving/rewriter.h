#pragma once

#include <string>
#include <vector>

#include "graph/node_copier.h"

namespace brook {

// Makes a copy of a function's body in which some nodes differ.
class Rewriter {
 public:
  explicit Rewriter(const FunctionBody& original);

  // Copies what the results and the effects need; see NodeCopier::intercept. Call it once.
  FunctionBody copy(NodeCopier::Rewrite rewrite);

  Graph& graph() const { return *body_.graph; }
  NodeCopier& copier() { return copier_; }
  // These add a node to the copy. `name` is made unique.
  Output add(const std::string& name, std::string op, std::vector<Output> inputs, Attrs attrs = {});
  Output constant(const std::string& name, const Tensor& value);

 private:
  const FunctionBody& original_;
  FunctionBody body_;
  NodeCopier copier_;
};

}  // namespace brook
