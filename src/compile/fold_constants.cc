#include <algorithm>
#include <utility>

#include "compile/passes.h"
#include "core/errors.h"

namespace brook::compile {
namespace {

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

// Asks the shape rule how large the outputs will be, so that a huge one is not made just to be
// thrown away.
class SizeEstimate final : public ShapeContext {
 public:
  explicit SizeEstimate(const Op& op) : op_(op) {
    for (int i = 0; i < num_inputs(); ++i) types_.push_back({value(i).dtype(), value(i).shape()});
    if (op.def->shape_rule != nullptr) op.def->shape_rule(*this);
  }
  double bytes() const { return bytes_; }

  const Attrs& attrs() const override { return op_.attrs; }
  int num_inputs() const override { return op_.inputs.size(); }
  const TensorType& input_type(int i) const override { return types_[i]; }
  std::optional<Value> constant(int i) const override {
    return value(i).byte_size() <= kSmallBytes ? std::optional(value(i)) : std::nullopt;
  }
  PartialShape input_as_shape(int i) const override {
    if (value(i).rank() != 1 || !is_integer(value(i).dtype())) return PartialShape::unknown();
    Shape dims = value(i).to_dims();
    for (int64_t& dim : dims) dim = std::max<int64_t>(dim, kUnknown);
    return dims;
  }
  int num_outputs() const override { return op_.num_outputs; }
  void set_output(int i, const PartialShape& shape) override {
    const int64_t count = std::max<int64_t>(shape.num_elements(), 0);
    bytes_ += static_cast<double>(count) * dtype_size(op_.dtypes[i]);
  }
  void set_output_contents(int, std::vector<TensorType>) override {}

 private:
  const Value& value(int i) const { return op_.inputs[i].op->value; }

  const Op& op_;
  std::vector<TensorType> types_;
  double bytes_ = 0;
};

bool is_foldable(const Op& op) {
  const auto is_constant = [](const Edge& edge) { return edge.op->kind == Op::Kind::kConstant; };
  return op.is_pure && !op.may_be_skipped && std::ranges::all_of(op.inputs, is_constant) &&
         std::ranges::none_of(op.dtypes, is_handle);
}

std::vector<Value> run_kernel(const Op& op, RunContext& run) {
  KernelBinding binding = {.attrs = op.attrs};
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

}  // namespace

void fold_constants(Unit& unit, RunContext& run) {
  Isolated isolated(run);
  int64_t budget = kBudgetBytes;
  rewrite(unit.root, [&](Op& op, Region& region) {
    if (!is_foldable(op)) return;
    run.check_cancelled();
    int64_t input_bytes = 0;
    for (const Edge& input : op.inputs) input_bytes += input.op->value.byte_size();
    const int64_t limit =
        std::max(std::min(std::max(input_bytes, kSmallBytes), budget), kTinyBytes);

    std::vector<Value> values;
    try {
      if (SizeEstimate(op).bytes() > static_cast<double>(limit)) return;
      values = run_kernel(op, isolated);
    } catch (const std::exception&) {
      return;  // The run reports it, if it gets that far.
    }
    int64_t bytes = 0;
    for (const Value& value : values) bytes += value.byte_size();
    if (bytes > limit || !std::ranges::all_of(values, &Value::defined)) return;
    if (bytes > kTinyBytes) budget -= bytes;

    Edges outputs;
    for (Value& value : values) {
      Op& constant = unit.add_constant(std::move(value), op.origin);
      outputs.push_back(region.ops.emplace_back(&constant)->output());
    }
    op.replace_with(outputs);
  });
}

}  // namespace brook::compile
