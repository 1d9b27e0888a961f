#include <algorithm>
#include <utility>

#include "compile/passes.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// Where one value of the IR is while its region runs.
struct Home {
  int slot = -1;
  int uses = 0;               // Those still to come.
  int uses_in_step = 0;       // Among the inputs of the step at hand.
  bool is_owned = false;      // Whether the region may take it, and must release it.
  bool is_lent_slot = false;  // The slot belongs to the enclosing step, so it is not reused here.
};

Step::Kind step_kind(Kind kind) {
  switch (kind) {
    case Kind::kKernel:
      return Step::Kind::kKernel;
    case Kind::kSwitch:
      return Step::Kind::kSwitch;
    case Kind::kMerge:
      return Step::Kind::kMerge;
    case Kind::kCall:
      return Step::Kind::kCall;
    case Kind::kFused:
      return Step::Kind::kFused;
    case Kind::kIf:
      return Step::Kind::kIf;
    case Kind::kCase:
      return Step::Kind::kCase;
    case Kind::kLoop:
      return Step::Kind::kLoop;
    case Kind::kLoopTest:
      return Step::Kind::kLoopTest;
    default:
      return Step::Kind::kForward;
  }
}

// A null edge is bound to no slot. Such inputs and their outputs are left out of the finished
// steps.
constexpr int kNoSlot = -1;

class Emitter {
 public:
  explicit Emitter(Unit& unit) : unit_(unit), program_(unit.program) {
    size_t count = 0;
    for (const Op& op : unit.ops) {
      first_home_.push_back(count);
      count += op.num_outputs + 1;
    }
    homes_.resize(count);
  }

  void run() {
    Region& root = unit_.root;
    for (size_t i = 0; i < program_.feeds.size(); ++i) {
      program_.feeds[i].slot = new_slot();
      home(root.parameters[i]->output()) = {.slot = program_.feeds[i].slot, .is_owned = true};
    }
    Slots results;
    for (Program::Fetch& fetch : program_.fetches) results.push_back(fetch.slot = new_slot());
    program_.steps = emit_ops(root, {});
    emit_forward(program_.steps, root.results, results);
  }

 private:
  Home& home(const Edge& edge) { return homes_[first_home_[edge.op->id] + (edge.index + 1)]; }

  int new_slot() { return program_.num_slots++; }

  int take_slot() {
    if (free_.empty()) return new_slot();
    const int slot = free_.back();
    free_.pop_back();
    return slot;
  }

  int constant_slot(const Value& value) {
    const int slot = new_slot();
    if (value.defined()) program_.constants.push_back({slot, value});
    return slot;
  }

  void count_uses(const Edges& edges) {
    for (const Edge& edge : edges) {
      if (edge.op != nullptr) ++home(edge).uses;
    }
  }

  // Has `step` release the value if nothing else will use it. Its slot joins `freed`.
  static void release_if_done(Home& value, Step& step, Slots& freed) {
    if (value.uses > 0 || !value.is_owned) return;
    value.is_owned = false;
    step.releases.push_back(value.slot);
    if (!value.is_lent_slot) freed.push_back(value.slot);
  }

  // Returns the slots that are free once the step is over.
  Slots bind_inputs(Step& step, const Edges& inputs, const Edges& guards = {}) {
    count_down(guards, 0);
    count_down(inputs, 1);
    Slots freed;
    for (const Edge& edge : inputs) {
      if (edge.op == nullptr) {
        step.binding.inputs.push_back({kNoSlot, false});
      } else if (const Home& value = home(edge); edge.reads_ref) {
        freed.push_back(take_slot());
        step.reads.push_back({value.slot, freed.back()});
        step.binding.inputs.push_back({freed.back(), true});
        step.releases.push_back(freed.back());
      } else {
        const bool is_last = value.is_owned && value.uses == 0 && value.uses_in_step == 1;
        step.binding.inputs.push_back({value.slot, is_last});
      }
    }
    for (const Edges* edges : {&guards, &inputs}) {
      for (const Edge& edge : *edges) {
        if (edge.op == nullptr) continue;
        home(edge).uses_in_step = 0;
        release_if_done(home(edge), step, freed);
      }
    }
    return freed;
  }

  void count_down(const Edges& edges, int uses_in_step) {
    for (const Edge& edge : edges) {
      if (edge.op == nullptr) continue;
      --home(edge).uses;
      home(edge).uses_in_step += uses_in_step;
    }
  }

  void bind_guards(Step& step, const Op& op) {
    for (const Edge& guard : op.guards) step.guards.push_back(home(guard).slot);
    if (op.takes_dead) return;
    for (const Edge& input : op.inputs) {
      if (input.op != nullptr && input.may_be_dead()) step.guards.push_back(home(input).slot);
    }
  }

  void bind_outputs(Step& step, Op& op, Slots& freed) {
    for (int i = 0; i < op.num_outputs; ++i) {
      Home& value = home(op.output(i));
      value.slot = take_slot();
      value.is_owned = true;
      const DType dtype = op.dtypes.empty() ? DType::kInvalid : op.dtypes[i];
      step.binding.outputs.push_back({value.slot, dtype, value.uses > 0});
      release_if_done(value, step, freed);
    }
    if (Home& token = home(op.control()); token.uses > 0) {
      step.token = token.slot = take_slot();
      token.is_owned = true;
    }
  }

  void finish(Block& block, Step step, const Slots& freed) {
    step.is_plain = step.guards.empty() && step.reads.empty() && step.memo < 0 && step.token < 0;
    free_.insert(free_.end(), freed.begin(), freed.end());
    block.push_back(std::move(step));
  }

  static void add_transfer(Step& step, KernelBinding::Input from, int to) {
    if (from.slot == kNoSlot) return;
    step.binding.inputs.push_back(from);
    step.binding.outputs.push_back({to, DType::kInvalid, true});
  }

  // Moves or copies values into given slots, none of which is among their own.
  void emit_forward(Block& block, const Edges& values, const Slots& to) {
    Step step;
    const Slots freed = bind_inputs(step, values);
    const auto from = std::exchange(step.binding.inputs, {});
    for (int i = 0; i < from.size(); ++i) add_transfer(step, from[i], to[i]);
    if (!step.binding.inputs.empty()) finish(block, std::move(step), freed);
  }

  // Leaves the results in their homes. `exits` are the slots of a loop's outputs.
  Block emit_ops(Region& region, const Slots& exits) {
    for (const Op* op : region.ops) {
      count_uses(op->inputs);
      count_uses(op->guards);
    }
    count_uses(region.results);

    Block block;
    block.reserve(region.ops.size() - std::ranges::count(region.ops, Kind::kConstant, &Op::kind) +
                  2);
    Step release_unused;
    Slots freed;
    for (Op* parameter : region.parameters) {
      release_if_done(home(parameter->output()), release_unused, freed);
    }
    if (!release_unused.releases.empty()) finish(block, std::move(release_unused), freed);

    for (Op* op : region.ops) {
      if (op->kind == Kind::kConstant && !op->may_be_skipped) {
        home(op->output()).slot = constant_slot(op->value);
      } else if (op->kind == Kind::kLoopTest) {
        emit_test(block, *op, region, exits);
      } else {
        emit_op(block, *op);
      }
    }
    return block;
  }

  void emit_op(Block& block, Op& op) {
    Step step = {.kind = step_kind(op.kind), .def = op.def, .origin = op.origin};
    bind_guards(step, op);
    Slots freed = bind_inputs(step, op.inputs, op.guards);
    bind_outputs(step, op, freed);
    if (op.kind == Kind::kConstant) {
      step.binding.inputs.push_back({constant_slot(op.value), false});
    } else if (op.kind == Kind::kKernel) {
      step.binding.node_name = op.origin.path();
      step.binding.attrs = std::move(op.attrs);
      step.function = op.def->kernel_function;
      if (step.function == nullptr) step.instance = program_.num_instances++;
      if (op.is_memoized) step.memo = program_.num_memos++;
    } else if (op.kind == Kind::kLoop) {
      emit_loop(step, *op.regions[0]);
    } else {
      for (Region* region : op.regions) emit_branch(step, *region, op.first_argument());
    }
    if (op.kind == Kind::kFused) {
      step.binding.attrs = std::move(op.attrs);
      step.fusion = op.fusion;
      step.instance = program_.num_fusions++;
    }
    drop_unbound_inputs(step);
    finish(block, std::move(step), freed);
  }

  static void drop_unbound_inputs(Step& step) {
    if (step.blocks.empty()) return;
    for (const KernelBinding::Input input : std::exchange(step.binding.inputs, {})) {
      if (input.slot != kNoSlot) step.binding.inputs.push_back(input);
    }
  }

  static Slots output_slots(const Step& step) {
    Slots slots;
    for (const KernelBinding::Output& output : step.binding.outputs) slots.push_back(output.slot);
    return slots;
  }

  // The parameters are the step's inputs, where they lie.
  void emit_branch(Step& step, Region& region, int first_argument) {
    for (int i = 0; i < std::ssize(region.parameters); ++i) {
      const KernelBinding::Input input = step.binding.inputs[first_argument + i];
      home(region.parameters[i]->output()) = {
          .slot = input.slot, .is_owned = input.is_last_use, .is_lent_slot = true};
    }
    Block& block = step.blocks.emplace_back(emit_ops(region, {}));
    emit_forward(block, region.results, output_slots(step));
  }

  // A variable that changes gets a slot of its own. One that does not is read where it lies.
  void emit_loop(Step& step, Region& region) {
    Step start;
    Slots variables;
    Edges next;
    for (int i = 0; i < region.results.size(); ++i) {
      const Edge parameter = region.parameters[i]->output();
      const KernelBinding::Input input = step.binding.inputs[i];
      if (input.slot == kNoSlot || region.results[i] == parameter) {
        home(parameter).slot = input.slot;
        continue;
      }
      variables.push_back(take_slot());
      home(parameter) = {.slot = variables.back(), .is_owned = true, .is_lent_slot = true};
      add_transfer(start, input, variables.back());
      next.push_back(region.results[i]);
    }
    region.results = next;
    // A variable that passes to another is set aside first, since it may be overwritten itself.
    for (Edge& result : region.results) {
      if (result.op->kind == Kind::kParameter) result = set_aside(region, result);
    }
    step.blocks.emplace_back().push_back(std::move(start));
    Block& body = step.blocks.emplace_back(emit_ops(region, output_slots(step)));
    emit_forward(body, region.results, variables);
    free_.insert(free_.end(), variables.begin(), variables.end());
  }

  Edge set_aside(Region& region, Edge value) {
    Op& copy = unit_.add(Kind::kIdentity, 1, {}, {value});
    copy.takes_dead = true;
    first_home_.push_back(homes_.size());
    homes_.resize(homes_.size() + 2);
    return region.ops.emplace_back(&copy)->output();
  }

  void emit_test(Block& block, Op& test, const Region& region, const Slots& exits) {
    Step step = {.kind = Step::Kind::kLoopTest, .origin = test.origin};
    for (const std::vector<Op*>* ops : {&region.parameters, &region.ops}) {
      for (Op* op : *ops) {
        for (int i = Edge::kControl; i < op->num_outputs; ++i) {
          const Home& value = home(op->output(i));
          if (value.is_owned) step.leftovers.push_back(value.slot);
        }
      }
    }
    const Slots freed = bind_inputs(step, test.inputs);
    const auto inputs = std::exchange(step.binding.inputs, {});
    step.binding.inputs.push_back(inputs[0]);
    for (int i = 0; i < exits.size(); ++i) add_transfer(step, inputs[i + 1], exits[i]);
    finish(block, std::move(step), freed);
  }

  Unit& unit_;
  Program& program_;
  std::vector<size_t> first_home_;  // By op id.
  std::vector<Home> homes_;         // For each op: its token, and then its outputs.
  std::vector<int> free_;
};

}  // namespace

void assign_slots(Unit& unit) { Emitter(unit).run(); }

}  // namespace brook::compile
