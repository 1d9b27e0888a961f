#include "graph/expansion.h"

#include <algorithm>
#include <memory>

#include "core/errors.h"

namespace brook {
namespace {

// Stops counting just past the limit.
int64_t inlined_size(const GraphFunction& function) {
  const auto count = [&]() -> std::shared_ptr<void> {
    int64_t size = 0;
    try {
      for (const Node* node : function.body().graph->nodes()) {
        ++size;
        for (const FunctionPtr& called : called_functions(node->attrs())) {
          if (called != nullptr) size += inlined_size(*called);
        }
      }
    } catch (const Error& error) {  // A function that cannot be read matters only if it is reached.
      if (error.code() == StatusCode::kResourceExhausted) throw;
    }
    return std::make_shared<int64_t>(std::min(size, kMostInlinedNodes + 1));
  };
  return *static_cast<const int64_t*>(function.derived("inlined size", count).get());
}

}  // namespace

void check_expansion(const GraphFunction& function) {
  if (inlined_size(function) <= kMostInlinedNodes) return;
  throw resource_exhausted("the calls in function '{}' expand to more than {} nodes",
                           function.name(), kMostInlinedNodes);
}

}  // namespace brook
