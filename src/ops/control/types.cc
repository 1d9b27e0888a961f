#include "ops/control/types.h"

namespace brook::ops {

TensorType either(const TensorType& a, const TensorType& b) {
  TensorType type = {a.dtype, a.shape.relaxed_with(b.shape)};
  if (a.contents.size() != b.contents.size()) return type;
  for (size_t i = 0; i < a.contents.size(); ++i) {
    if (a.contents[i].dtype != b.contents[i].dtype) return {type.dtype, type.shape};
    type.contents.push_back(either(a.contents[i], b.contents[i]));
  }
  return type;
}

void set_output_type(ShapeContext& c, int i, const TensorType& type) {
  c.set_output(i, type.shape);
  if (!type.contents.empty()) c.set_output_contents(i, type.contents);
}

}  // namespace brook::ops
