#include "api/checks.h"

#include <mutex>

#include "brook/array.h"
#include "brook/math.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"

namespace brook {

Tensor with_shape(const Tensor& x, const PartialShape& shape) {
  if (is_handle(x.dtype()) || x.static_shape().relaxed_with(shape) == shape) return x;
  return op("EnsureShape", {x}, {{"shape", shape}});
}

Tensor checked(const Tensor& x, const Tensor& condition, const std::string& message) {
  const Tensor holds = reduce_all(condition);
  if (const Value known = static_value(holds); known.defined()) {
    if (!*known.data<bool>()) throw invalid_argument("{}", message);
    return x;
  }
  Trace& trace = *Trace::current();
  Node& check =
      trace.add({.op = "Assert", .inputs = {output_of(holds), trace.resolve(tensor(message))}});
  Tensor afterwards = identity(x);
  const std::scoped_lock lock(trace.graph()->mutex());
  trace.graph()->add_control_input(*output_of(afterwards).node, check);
  return afterwards;
}

}  // namespace brook
