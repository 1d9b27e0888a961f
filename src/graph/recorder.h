#pragma once

#include <span>
#include <vector>

#include "graph/op_def.h"

namespace brook {

// Is told of each op that `apply_op` applies on one thread, eagerly or in a trace. A tape is one.
class Recorder {
 public:
  // `attrs` are complete. The recorder must not apply ops from here.
  virtual void record(const OpDef& def, const Attrs& attrs, std::span<const Tensor> inputs,
                      std::span<const Tensor> outputs) = 0;

 protected:
  ~Recorder() = default;
};

// This thread's recorders, outermost first. A Trace sets them aside while it lives.
std::vector<Recorder*>& active_recorders();

}  // namespace brook
