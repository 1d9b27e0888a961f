// A frame runs again for as long as one of its NextIteration nodes is live, and an Exit gives the
// value of whichever iteration made it live. Any frame can be written as a loop in just those
// terms. The usual ones, whose variables pass through a Merge and then a Switch on the LoopCond,
// lose those nodes and become the same loop as a While.

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compile/passes.h"
#include "core/errors.h"
#include "core/stack.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

struct Frame {
  std::string name;
  Frame* parent = nullptr;
  int depth = 0;
  Region* region = nullptr;
  Op* loop = nullptr;  // In the parent's region.
  std::vector<Op*> enters = {};
  std::vector<Op*> nexts = {};
  std::vector<Op*> exits = {};
  std::vector<Op*> conds = {};
};

template <class Visit>
void for_each_edge(const Op& op, const Visit& visit) {
  for (const Edge& edge : op.inputs) visit(edge);
  for (const Edge& edge : op.guards) visit(edge);
}

bool is_frame_op(const Op* op) {
  return op->kind == Kind::kEnter || op->kind == Kind::kExit || op->kind == Kind::kNextIteration ||
         op->kind == Kind::kLoopCond;
}

// Gives a frame's region, which is in order and has its variables, its kLoopTest.
class TestBuilder {
 public:
  TestBuilder(Unit& unit, Frame& frame) : unit_(unit), frame_(frame), region_(*frame.region) {}

  void run() {
    if (find_body()) {
      test_condition();
    } else {
      test_liveness();
    }
  }

 private:
  bool is_loop_switch(const Op& op) const {
    return op.kind == Kind::kSwitch && op.inputs[1].op == frame_.conds[0];
  }

  // Finds the ops that run only while the LoopCond is true. Returns whether the frame is a usual
  // one.
  bool find_body() {
    if (frame_.conds.size() != 1 || frame_.nexts.empty()) return false;
    const std::unordered_set<const Op*> exits(frame_.exits.begin(), frame_.exits.end());
    std::unordered_set<const Op*> varying;
    for (int i = 0; i < region_.results.size(); ++i) {
      if (region_.results[i].op != region_.parameters[i]) varying.insert(region_.parameters[i]);
    }
    bool is_usual = true;
    for (const Op* op : region_.ops) {
      const bool is_exit = exits.contains(op);
      for_each_edge(*op, [&](const Edge& edge) {
        const bool from_switch = is_loop_switch(*edge.op);
        if (from_switch || is_exit) is_usual &= from_switch && edge.index == (is_exit ? 0 : 1);
        if (from_switch || body_.contains(edge.op)) body_.insert(op);
        if (varying.contains(edge.op)) varying.insert(op);
      });
      if (is_exit || is_loop_switch(*op)) is_usual &= op->guards.empty() && !op->reads_refs();
      if (is_loop_switch(*op)) is_usual &= !body_.contains(op);
    }
    return is_usual && varying.contains(frame_.conds[0]) &&
           std::ranges::all_of(frame_.nexts, [&](const Op* op) { return body_.contains(op); });
  }

  Op& add_test(Edge condition, Origin origin) {
    Op& test = unit_.add(Kind::kLoopTest, 0, origin, {condition});
    test.takes_dead = true;
    return test;
  }

  void test_condition() {
    Op& test = add_test(frame_.conds[0]->output(), frame_.conds[0]->origin);
    for (Op* exit : frame_.exits) {
      test.inputs.push_back(exit->inputs[0].op->inputs[0]);
      exit->replace_with(Edges{Edge()});
    }
    const auto body = std::ranges::stable_partition(
        region_.ops, [&](const Op* op) { return !body_.contains(op); });
    region_.ops.insert(body.begin(), &test);
    for (Op* op : region_.ops) {
      if (is_loop_switch(*op)) op->replace_with(Edges{op->inputs[0], op->inputs[0]});
    }
    follow_replacements(region_);
    std::erase_if(region_.ops, [](const Op* op) { return !op->replacement.empty(); });
  }

  Op& append(Op& op) { return *region_.ops.emplace_back(&op); }

  Op& append_merge(const Edges& inputs) {
    Op& merge = append(unit_.add(Kind::kMerge, 2, {}, inputs));
    merge.takes_dead = true;
    return merge;
  }

  void test_liveness() {
    Edges nexts;
    for (Op* next : frame_.nexts) nexts.push_back(next->output());
    Op& any_next = append_merge(nexts);
    Op& yes = append(unit_.add_constant(Value::scalar(true)));
    yes.guards = {any_next.control()};
    Op& no = append(unit_.add_constant(Value::scalar(false)));
    Op& test = add_test(append_merge({yes.output(), no.output()}).output(), frame_.loop->origin);
    for (Op* exit : frame_.exits) {
      // A variable keeps the value until the loop ends.
      const Edge kept = append_merge({exit->output(), unit_.add_parameter(region_)}).output();
      frame_.loop->inputs.push_back(unit_.add_constant(Value()).output());
      region_.results.push_back(kept);
      test.inputs.push_back(kept);
    }
    append(test);
  }

  Unit& unit_;
  Frame& frame_;
  Region& region_;
  std::unordered_set<const Op*> body_;
};

// Splits one region into its frames.
class Splitter {
 public:
  Splitter(Unit& unit, Region& region, int depth) : unit_(unit) {
    frames_.push_back({.depth = depth, .region = &region});
  }

  void run() {
    assign_frames();
    for (Frame& frame : frames_) add_variables(frame);
    // The loops themselves must keep reading the Enter and NextIteration ops, which stay as
    // identities with their guards.
    for (Frame& frame : frames_) follow_replacements(*frame.region);
    for (const Variable& variable : variables_) {
      variable.frame->loop->inputs.push_back(variable.first);
      variable.frame->region->results.push_back(variable.next);
    }
    for (Frame& frame : frames_) turn_into_identities(frame);
    for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
      schedule(*frame->region);
      if (frame->loop != nullptr) TestBuilder(unit_, *frame).run();
    }
  }

 private:
  struct Variable {
    Frame* frame;
    Edge first;
    Edge next;
  };

  Frame& root() { return frames_.front(); }

  Frame& frame_of(const Edge& edge) {
    return edge.op->kind == Kind::kParameter ? root() : *output_frames_.at(edge.op);
  }

  static std::string describe(const Frame& frame) {
    return frame.loop == nullptr ? "outside any loop" : format("in frame '{}'", frame.name);
  }

  static void require_same(const Op& op, const Frame& one, const Frame& other) {
    if (&one == &other) return;
    op.origin.fail(invalid_argument("the node has inputs from different frames: one {} and one {}",
                                    describe(one), describe(other)));
  }

  Frame& entered_frame(Frame& parent, const Op& enter) {
    const std::string& name = enter.attrs["frame_name"].as_string();
    Frame*& frame = children_[{&parent, name}];
    if (frame != nullptr) return *frame;
    if (parent.depth >= kMaxNesting) {
      enter.origin.fail(invalid_argument("loops nest more than {} deep", kMaxNesting));
    }
    constexpr size_t kStackForEachLoop = 2 << 10;  // The later passes recurse into loops.
    require_stack(parent.depth * kStackForEachLoop);
    Op& loop = unit_.add(Kind::kLoop, 0, enter.origin);
    loop.takes_dead = true;
    loop.regions = {&unit_.regions.emplace_back()};
    frame = &frames_.emplace_back(Frame{name, &parent, parent.depth + 1, loop.regions[0], &loop});
    return *frame;
  }

  // Puts the op into the frame that it runs in. Returns the frame in which its outputs are seen.
  Frame& place(Op& op, Frame& frame) {
    frame.region->ops.push_back(&op);
    if (op.kind == Kind::kEnter) {
      Frame& inner = entered_frame(frame, op);
      inner.enters.push_back(&op);
      return inner;
    }
    if (op.kind == Kind::kLoopCond) frame.conds.push_back(&op);
    if (op.kind != Kind::kExit && op.kind != Kind::kNextIteration) return frame;
    if (frame.loop == nullptr) op.origin.fail(invalid_argument("no Enter leads to this node"));
    if (op.kind == Kind::kNextIteration) {
      frame.nexts.push_back(&op);
      return frame;
    }
    if (frame.exits.empty()) frame.parent->region->ops.push_back(frame.loop);
    frame.exits.push_back(&op);
    return *frame.parent;
  }

  void assign_frames() {
    Region& region = *root().region;
    std::vector<std::pair<Op*, Frame*>> homes;
    for (Op* op : std::exchange(region.ops, {})) {
      Frame* frame = &root();
      for_each_edge(*op, [&](const Edge& edge) {
        if (edge.op->kind != Kind::kNextIteration) frame = &frame_of(edge);
      });
      homes.emplace_back(op, frame);
      output_frames_[op] = &place(*op, *frame);
    }
    for (const auto& home : homes) {
      for_each_edge(*home.first, [&](const Edge& edge) {
        require_same(*home.first, *home.second, frame_of(edge));
        note_use(edge);
      });
    }
    for (const Edge& result : region.results) {
      note_use(result);
      if (const Frame& frame = frame_of(result); &frame != &root()) {
        result.op->origin.fail(invalid_argument(
            "a value {} cannot be fetched; fetch the loop's Exit instead", describe(frame)));
      }
    }
    for (const Edge& edge : std::exchange(region.targets, {})) {
      (frame_of(edge).region == &region ? region.targets : region.required).push_back(edge);
      note_use(edge);
    }
    for (const Edge& edge : std::exchange(region.required, {})) {
      frame_of(edge).region->required.push_back(edge);
      note_use(edge);
    }
    for (Frame& frame : frames_) {
      if (frame.loop && frame.exits.empty()) frame.parent->region->ops.push_back(frame.loop);
    }
  }

  // Of a Merge, only the uses of its index count.
  void note_use(const Edge& edge) {
    if (edge.op->kind == Kind::kMerge ? edge.index == 1 : is_frame_op(edge.op)) ++uses_[edge.op];
  }

  // Whether `op` is a Merge that does nothing but join a first value and the next ones.
  bool is_plain_variable(Op& op) {
    if (op.kind != Kind::kMerge || op.inputs.size() != 2) return false;
    if (!op.guards.empty() || op.reads_refs() || uses_[&op] != 0) return false;
    if (op.inputs[0].op->kind == Kind::kNextIteration) std::swap(op.inputs[0], op.inputs[1]);
    const Op* enter = op.inputs[0].op;
    const Op* next = op.inputs[1].op;
    return enter->kind == Kind::kEnter && next->kind == Kind::kNextIteration && uses_[enter] == 1 &&
           uses_[next] == 1 && !enter->attrs["is_constant"].as_bool();
  }

  Edge dead() { return unit_.add_constant(Value()).output(); }

  // Makes the users of `op` read a new variable. A null `next` keeps it constant.
  void add_variable(Frame& frame, Op& op, Edge first, Edge next) {
    const Edge parameter = unit_.add_parameter(*frame.region);
    variables_.push_back({&frame, first, next.op == nullptr ? parameter : next});
    op.replace_with({&parameter, 1}, parameter);
  }

  void add_variables(Frame& frame) {
    std::unordered_set<const Op*> joined;
    std::erase_if(frame.region->ops, [&](Op* op) {
      if (!is_plain_variable(*op)) return false;
      add_variable(frame, *op, op->inputs[0], op->inputs[1]);
      joined.insert({op->inputs[0].op, op->inputs[1].op});
      return true;
    });
    for (Op* enter : frame.enters) {
      if (joined.contains(enter)) continue;
      const Edge next = enter->attrs["is_constant"].as_bool() ? Edge() : dead();
      if (next.op != nullptr) frame.region->ops.push_back(next.op);
      add_variable(frame, *enter, enter->output(), next);
    }
    for (Op* next : frame.nexts) {
      if (!joined.contains(next)) add_variable(frame, *next, dead(), next->output());
    }
    for (Op* exit : frame.exits) {
      const Edge output = frame.loop->output(frame.loop->num_outputs++);
      exit->replace_with({&output, 1}, output);
    }
  }

  static void turn_into_identities(Frame& frame) {
    for (const std::vector<Op*>* ops : {&frame.enters, &frame.nexts, &frame.exits, &frame.conds}) {
      for (Op* op : *ops) {
        op->kind = Kind::kIdentity;
        op->replacement.clear();
      }
    }
  }

  Unit& unit_;
  std::deque<Frame> frames_;  // Each after its parent.
  std::map<std::pair<const Frame*, std::string>, Frame*> children_;
  std::unordered_map<const Op*, Frame*> output_frames_;
  std::unordered_map<const Op*, int> uses_;
  std::vector<Variable> variables_;
};

void split(Unit& unit, Region& region, int depth) {
  if (std::ranges::any_of(region.ops, is_frame_op)) Splitter(unit, region, depth).run();
  for (Op* op : region.ops) {
    for (Region* inner : op->regions) split(unit, *inner, depth + 1);
  }
}

}  // namespace

void frames_to_loops(Unit& unit) { split(unit, unit.root, 0); }

}  // namespace brook::compile
