// What a Tensor calls only if it is symbolic. The kernels' tests make none, so this spares them the
// layers that the real definitions need.

#include <string>

#include "core/errors.h"
#include "graph/graph.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

[[noreturn]] void refuse() { throw unimplemented("the tests of the kernels have no graphs"); }

}  // namespace

DType Output::dtype() const { refuse(); }
std::string Output::to_string() const { refuse(); }
TensorType static_type(Output /*output*/) { refuse(); }

}  // namespace brook
