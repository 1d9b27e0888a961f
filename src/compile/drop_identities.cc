#include "compile/passes.h"

namespace brook::compile {

void drop_identities(Unit& unit) {
  rewrite(unit.root, [](Op& op, Region& region) {
    if (op.kind != Op::Kind::kIdentity || !op.guards.empty() || op.reads_refs()) return;
    if (op.inputs.size() == 1) {
      op.replace_with(op.inputs, op.inputs[0]);
    } else if (!op.may_be_skipped) {  // Otherwise one dead input makes every output dead.
      region.required.append(op.inputs);
      op.replace_with(op.inputs);
    }
  });
}

}  // namespace brook::compile
