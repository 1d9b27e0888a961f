// Whether a variable stays the same is not known here: another program may write it. So this pass
// only picks the steps, and the runtime compares their inputs with those of the time before.

#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// The most changeable thing that a value depends on.
enum class Source { kConstant, kVariable, kOther };

class Marker {
 public:
  explicit Marker(const Unit& unit) : sources_(unit.ops.size(), Source::kOther) {}

  void run(Region& region) {
    for (Op* op : region.ops) {
      sources_[op->id] = source_of(*op);
      op->is_steady = sources_[op->id] != Source::kOther;
      op->is_memoized = op->is_pure && sources_[op->id] == Source::kVariable;
      for (Region* inner : op->regions) enter(*op, *inner);
    }
  }

 private:
  Source source_of(const Edge& edge) const {
    if (edge.op == nullptr) return Source::kOther;
    return edge.reads_ref ? Source::kVariable : sources_[edge.op->id];
  }

  Source source_of(const Op& op) const {
    if (op.kind == Kind::kConstant) return Source::kConstant;
    if (op.reads_written) return Source::kOther;
    if (op.kind == Kind::kSwitch) return source_of(op.inputs[0]);
    if (op.is("ReadVariableOp")) return Source::kVariable;
    // A string may be the contents of a file, and a list that is kept cannot be changed in place.
    const bool is_plain = op.is_pure && std::ranges::all_of(op.dtypes, is_trivial);
    if (!is_plain && op.kind != Kind::kIdentity) return Source::kOther;
    Source source = Source::kConstant;
    for (const Edge& input : op.inputs) source = std::max(source, source_of(input));
    // What is computed from constants and was not folded is too large to keep.
    return is_plain && source == Source::kConstant ? Source::kOther : source;
  }

  void enter(const Op& op, Region& region) {
    for (int i = 0; i < std::ssize(region.parameters); ++i) {
      Op& parameter = *region.parameters[i];
      const Edge* argument = op.fixed_argument(region, i);
      if (argument == nullptr) continue;
      sources_[parameter.id] = source_of(*argument);
      parameter.is_steady = sources_[parameter.id] != Source::kOther;
    }
    run(region);
  }

  std::vector<Source> sources_;  // By op id.
};

}  // namespace

void fold_variables(Unit& unit) { Marker(unit).run(unit.root); }

}  // namespace brook::compile
