#include "compile/passes.h"

namespace brook::compile {

// The body takes the call's place in the order, which keeps its control dependencies. A call that
// may be skipped stays a block, so that one test skips all of it.
void inline_calls(Unit& unit) {
  rewrite(unit.root, [&](Op& call, Region& region) {
    if (call.kind != Op::Kind::kCall || call.may_be_skipped) return;
    Region& body = *call.regions[0];
    for (int i = 0; i < call.inputs.size(); ++i) {
      Edge argument = call.inputs[i];
      if (argument.reads_ref) {
        Op& read = unit.add(Op::Kind::kIdentity, 1, call.origin, {argument});
        argument = region.ops.emplace_back(&read)->output();
      }
      body.parameters[i]->replace_with({&argument, 1});
    }
    follow_replacements(body);
    region.ops.insert(region.ops.end(), body.ops.begin(), body.ops.end());
    region.required.append(body.required);
    call.replace_with(body.results);
  });
}

}  // namespace brook::compile
