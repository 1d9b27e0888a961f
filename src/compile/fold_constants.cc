#include <algorithm>
#include <utility>

#include "compile/passes.h"
#include "core/errors.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// A result is always kept up to this size, and beyond it only if the inputs were as large.
constexpr int64_t kSmallBytes = int64_t{64} << 10;
// What one program may keep in results that are not tiny: the graph still holds their inputs.
constexpr int64_t kBudgetBytes = int64_t{64} << 20;
constexpr int64_t kTinyBytes = 256;

// A kernel that asks for state or for a file fails here, and so is left for the run.
class Isolated final : public RunContext {
 public:
  explicit Isolated(RunContext& run) : run_(run) {}
  Resources& resources() override { refuse(); }
  void check_cancelled() override { run_.check_cancelled(); }
  std::vector<Value> call(const AttrValue::Function&, std::vector<Value>) override { refuse(); }
  void check_file_access(const std::string&, bool) override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw failed_precondition("not a constant"); }
  RunContext& run_;
};

// By the shape rule, so that a huge result is not made just to be thrown away.
double estimated_bytes(const Op& op) {
  double bytes = 0;
  for (const TensorType& type : types_by_rule(op)) {
    const int64_t count = std::max<int64_t>(type.shape.num_elements(), 0);
    bytes += static_cast<double>(count) * dtype_size(type.dtype);
  }
  return bytes;
}

// With the characters of strings, which a chain of joins would double at each step.
int64_t held_bytes(const Value& value) {
  int64_t bytes = value.byte_size();
  if (value.dtype() != DType::kString) return bytes;
  for (const std::string& text : value.elements<std::string>()) bytes += std::ssize(text);
  return bytes;
}

bool is_foldable(const Op& op) {
  return op.is_pure && std::ranges::all_of(op.inputs, &Edge::constant) &&
         std::ranges::none_of(op.dtypes, is_handle);
}

// What a Shape, ShapeN, Size or Rank gives, if that is known.
std::vector<Value> measures_of(const Op& op) {
  if (!op.is("Shape") && !op.is("ShapeN") && !op.is("Size") && !op.is("Rank")) return {};
  std::vector<Value> values;
  for (const Edge& input : op.inputs) {
    const PartialShape& shape = input.shape();
    if (!(op.is("Rank") ? shape.has_rank() : shape.is_fully_known())) return {};
    const DType dtype = op.dtypes[0];
    values.push_back(op.is("Rank")   ? Value::integers(dtype, Dims{shape.rank()}, {})
                     : op.is("Size") ? Value::integers(dtype, Dims{shape.num_elements()}, {})
                                     : Value::integers(dtype, shape.dims()));
  }
  return values;
}

class Folder {
 public:
  Folder(Unit& unit, bool infers_shapes, RunContext& run)
      : unit_(unit), infers_shapes_(infers_shapes), run_(run) {}

  void run(Region& region) {
    const std::vector<Op*> ops = std::exchange(region.ops, {});
    for (Op* op : ops) {
      follow_replacements(*op);
      for (Region* inner : op->regions) enter(*op, *inner);
      fold_branches(unit_, *op, region);
      if (op->replacement.empty() && !op->may_be_skipped) fold(*op, region);
      if (!op->replacement.empty()) continue;
      if (infers_shapes_) infer_types(*op);
      region.ops.push_back(op);
    }
    follow_replacements(region);
  }

 private:
  // A parameter that is always one constant becomes that, though a loop still passes it on.
  void enter(const Op& op, Region& region) {
    std::vector<int> bound;
    std::vector<Op*> constants;
    for (int i = 0; i < std::ssize(region.parameters); ++i) {
      const Edge* argument = op.fixed_argument(region, i);
      if (argument == nullptr) continue;
      Op& parameter = *region.parameters[i];
      if (infers_shapes_) parameter.types = {argument->type()};
      if (argument->constant() == nullptr || parameter.may_give_dead) continue;
      constants.push_back(&unit_.add_constant(*argument->constant(), argument->op->origin));
      parameter.replace_with(Edges{constants.back()->output()});
      bound.push_back(i);
    }
    region.ops.insert(region.ops.begin(), constants.begin(), constants.end());
    run(region);
    for (const int i : bound) {
      region.parameters[i]->replacement.clear();
      if (op.kind == Kind::kLoop) region.results[i] = region.parameters[i]->output();
    }
  }

  void fold(Op& op, Region& region) {
    if (op.kind == Kind::kIdentity && op.inputs.size() == 1 && op.inputs[0].constant() != nullptr) {
      return op.replace_with(op.inputs);
    }
    if (!op.is_pure) return;
    run_.check_cancelled();
    std::vector<Value> values;
    try {
      values = is_foldable(op) ? compute(op) : measures_of(op);
    } catch (const std::exception&) {
      return;  // The run reports it, if it gets that far.
    }
    if (values.empty()) return;
    // What is measured may still fail, and a loop that gives it may never end.
    for (const Edge& input : op.inputs) {
      if (input.constant() == nullptr) region.required.push_back(input);
    }
    Edges outputs;
    for (Value& value : values) {
      Op& constant = unit_.add_constant(std::move(value), op.origin);
      outputs.push_back(region.ops.emplace_back(&constant)->output());
    }
    op.replace_with(outputs);
  }

  // Nothing if the results are too large to keep.
  std::vector<Value> compute(const Op& op) {
    if (op.is_view()) return run_kernel(op, run_);
    int64_t input_bytes = 0;
    for (const Edge& input : op.inputs) input_bytes += held_bytes(input.op->value);
    const int64_t limit =
        std::max(std::min(std::max(input_bytes, kSmallBytes), budget_), kTinyBytes);
    if (estimated_bytes(op) > static_cast<double>(limit)) return {};
    std::vector<Value> values = run_kernel(op, run_);
    int64_t bytes = 0;
    for (const Value& value : values) bytes += held_bytes(value);
    if (bytes > limit || !std::ranges::all_of(values, &Value::defined)) return {};
    if (bytes > kTinyBytes) budget_ -= bytes;
    return values;
  }

  Unit& unit_;
  bool infers_shapes_;
  Isolated run_;
  int64_t budget_ = kBudgetBytes;
};

}  // namespace

std::vector<Value> run_kernel(const Op& op, RunContext& run) {
  KernelBinding binding = {.node_name = op.is_pure ? "" : op.origin.path(), .attrs = op.attrs};
  std::vector<Value> slots(op.num_outputs);
  for (int i = 0; i < op.num_outputs; ++i) binding.outputs.push_back({i, op.dtypes[i], true});
  for (const Edge& input : op.inputs) {
    binding.inputs.push_back({static_cast<int>(slots.size()), false});
    slots.push_back(input.op->value);
  }
  KernelContext context(binding, slots.data(), run);
  op.def->make_kernel(op.attrs)->run(context);
  slots.resize(op.num_outputs);
  return slots;
}

void fold_constants(Unit& unit, bool infers_shapes, RunContext& run) {
  Folder(unit, infers_shapes, run).run(unit.root);
}

}  // namespace brook::compile
