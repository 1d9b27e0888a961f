#include <algorithm>
#include <unordered_map>

#include "compile/passes.h"
#include "graph/apply.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// What a program does to a variable. Each level may also do all before it.
enum class Access { kReads, kUpdates, kReplaces };

bool names_any(const Op& op, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return op.def->name.find(word) != std::string::npos; });
}

// What an op does to the variables whose handles or refs it takes. The worst, unless known.
Access access_of(const Op& op) {
  if (names_any(op, {"ReadVariable", "ResourceGather", "Initialized", "VariableShape",
                     "TensorArray", "Stack", "Table"})) {
    return Access::kReads;
  }
  return names_any(op, {"Apply", "Scatter", "AssignAdd", "AssignSub"}) ? Access::kUpdates
                                                                       : Access::kReplaces;
}

class Binder {
 public:
  Binder(Unit& unit, RunContext& run) : unit_(unit), run_(run), sources_(unit.ops.size()) {}

  void run() {
    survey(unit_.root);
    if (writes_unknown_variable_) return;
    rewrite(unit_.root, [&](Op& op, Region& region) { bind(op, region); });
  }

 private:
  struct Variable {
    Handle cell;
    Access access = Access::kReads;
    bool was_sought = false;
    Value value = {};  // Undefined if nothing is assumed.
  };

  // Null unless the edge is sure to carry the handle of a known variable.
  Variable* variable_of(const Edge& edge) const {
    return edge.op->id < std::ssize(sources_) ? sources_[edge.op->id] : nullptr;
  }
  Variable* passed_by(const Edge& edge) const {
    return edge.reads_ref ? nullptr : variable_of(edge);
  }

  void survey(Region& region) {
    for (Op* op : region.ops) {
      if (op->is("VarHandleOp") || op->is("VariableV2") || op->is("Variable")) {
        sources_[op->id] = find_variable(*op);
      } else if (op->kind == Kind::kSwitch ||
                 (op->kind == Kind::kIdentity && op->inputs.size() == 1)) {
        sources_[op->id] = passed_by(op->inputs[0]);
      } else if (op->kind == Kind::kKernel && !op->is_pure) {
        note_accesses(*op);
      }
      for (Region* inner : op->regions) {
        for (int i = 0; i < std::ssize(inner->parameters); ++i) {
          if (const Edge* argument = op->fixed_argument(*inner, i)) {
            sources_[inner->parameters[i]->id] = passed_by(*argument);
          }
        }
        survey(*inner);
      }
    }
  }

  Variable* find_variable(const Op& op) {
    const Handle cell = *run_kernel(op, run_)[0].data<Handle>();
    return &variables_.try_emplace(cell.get(), Variable{cell}).first->second;
  }

  void note_accesses(const Op& op) {
    writes_unknown_variable_ |= !called_functions(op.attrs).empty();
    const Access access = access_of(op);
    if (access == Access::kReads) return;
    for (int i = 0; i < op.inputs.size(); ++i) {
      if (Variable* variable = passed_by(op.inputs[i])) {
        variable->access = std::max(variable->access, access);
      } else if (i < std::ssize(op.def->inputs)) {
        const ArgDef& input = op.def->inputs[i];
        writes_unknown_variable_ |= input.is_ref || input.dtype == DType::kResource;
      }
    }
  }

  // A scalar or an integer may be a flag or a counter, which a loop expects another run to change.
  static bool is_constant(const Variable& variable) {
    return variable.access == Access::kReads && variable.value.defined() &&
           variable.value.rank() > 0 && is_floating(variable.value.dtype());
  }

  // Reads the variable, the first time, and notes what the program will take for granted.
  void assume(Variable& variable) {
    if (std::exchange(variable.was_sought, true) || variable.access == Access::kReplaces) return;
    const auto& cell = static_cast<const VariableCell&>(*variable.cell);
    const uint64_t version = cell.version();
    if (!cell.is_initialized()) return;
    variable.value = cell.read();
    unit_.program.assumptions.variables.push_back(
        {variable.cell, variable.value.shape(),
         is_constant(variable) ? std::optional(version) : std::nullopt});
  }

  Edge add_constant(const Variable& variable, const Op& user, Region& region) {
    return region.ops.emplace_back(&unit_.add_constant(variable.value, user.origin))->output();
  }

  void bind(Op& op, Region& region) {
    if (Variable* variable = sources_[op.id]; variable != nullptr && op.kind == Kind::kKernel) {
      assume(*variable);
      if (!variable->value.defined()) return;
      op.types = {{DType::kResource, {}, {{variable->value.dtype(), variable->value.shape()}}}};
      return;
    }
    for (int i = 0; i < op.inputs.size(); ++i) {
      Edge& input = op.inputs[i];
      const Variable* variable = variable_of(input);
      const bool is_read = op.is("ReadVariableOp");
      if (variable == nullptr || !(is_read || input.reads_ref)) continue;
      op.reads_written |= variable->access != Access::kReads;
      if (!is_constant(*variable) || input.may_be_dead()) continue;
      if (!is_read) {
        input = add_constant(*variable, op, region);
        op.is_pure = op.kind == Kind::kKernel && op.def->is_pure() && !op.reads_refs();
      } else if (!op.may_be_skipped && op.dtypes[0] == variable->value.dtype()) {
        op.replace_with(Edges{add_constant(*variable, op, region)});
      }
    }
  }

  Unit& unit_;
  RunContext& run_;
  std::unordered_map<const Object*, Variable> variables_;
  std::vector<Variable*> sources_;  // By op id.
  bool writes_unknown_variable_ = false;
};

}  // namespace

void bind_variables(Unit& unit, RunContext& run) { Binder(unit, run).run(); }

}  // namespace brook::compile
