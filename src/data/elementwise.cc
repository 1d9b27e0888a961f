// The stages that apply a function to each element.

#include <utility>

#include "core/errors.h"
#include "data/stage.h"
#include "graph/trace.h"

namespace brook {

using data::make_dataset;
using data::Pull;
using data::Stop;

namespace {

// Outside any trace, since that will have ended when the elements are made.
ConcreteFunction trace_for(const TreeDataset& input, const TreeDataset::Mapping& function,
                           const std::string& name) {
  const EagerScope eager;
  return ConcreteFunction::trace(function, input.element_spec(), name);
}

}  // namespace

TreeDataset TreeDataset::map(const Mapping& function) const {
  const ConcreteFunction traced = trace_for(*this, function, "map");
  return make_dataset(traced.result(), cardinality(),
                      [self = *this, traced](const Stop& stop) -> Pull {
                        return [input = open(self, stop), traced] {
                          const std::optional<Tree> element = input();
                          return element ? std::optional(traced(*element)) : std::nullopt;
                        };
                      });
}

TreeDataset TreeDataset::filter(const Mapping& predicate) const {
  const ConcreteFunction traced = trace_for(*this, predicate, "filter");
  if (!traced.result().is_compatible_with({DType::kBool, {}})) {
    throw invalid_argument("the predicate of a filter must give a bool scalar, not {}",
                           traced.result());
  }
  return make_dataset(element_spec(), kUnknown, [self = *this, traced](const Stop& stop) -> Pull {
    return [input = open(self, stop), traced] {
      std::optional<Tree> element = input();
      while (element && !traced(*element).as_tensor().item<bool>()) element = input();
      return element;
    };
  });
}

}  // namespace brook
