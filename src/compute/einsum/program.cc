#include "compute/einsum/program.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "core/allocator.h"
#include "core/errors.h"

namespace brook::compute {
namespace {

// Gives out ranges of one buffer, each at the first gap that fits.
class Arena {
 public:
  int64_t take(int64_t bytes) {
    bytes = checked_add(std::max<int64_t>(bytes, 1), kAlignment - 1) / kAlignment * kAlignment;
    int64_t begin = 0;
    for (const auto& [next, end] : ends_) {
      if (next - begin >= bytes) break;
      begin = end;
    }
    size_ = std::max(size_, ends_[begin] = checked_add(begin, bytes));
    return begin;
  }
  void give_back(int64_t begin) { ends_.erase(begin); }
  int64_t size() const { return size_; }

 private:
  std::map<int64_t, int64_t> ends_;
  int64_t size_ = 0;
};

std::string print_number(const char* pattern, double number) {
  char text[32];
  std::snprintf(text, sizeof text, pattern, number);
  return text;
}

std::string print_count(double count) { return print_number(count < 1e9 ? "%.0f" : "%.4g", count); }

std::string print_bytes(int64_t bytes) {
  static constexpr const char* kPatterns[] = {"%.0f B", "%.1f KiB", "%.1f MiB", "%.1f GiB",
                                              "%.1f TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < std::size(kPatterns); ++unit) amount /= 1024;
  return print_number(kPatterns[unit], amount);
}

using Row = std::array<std::string, 5>;

std::string print_table(const std::vector<Row>& rows) {
  std::array<size_t, Row().size()> widths = {};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      text += row[i] + std::string(widths[i] + 2 - row[i].size(), ' ');
    }
    text += row.back() + '\n';
  }
  return text;
}

}  // namespace

EinsumProgram::EinsumProgram(const Equation& equation, DType dtype, std::span<const Shape> shapes,
                             std::span<const Dims> strides)
    : dtype_(dtype), operand_count_(static_cast<int>(shapes.size())) {
  std::vector<PartialShape> tensors(shapes.begin(), shapes.end());
  const std::vector<ScheduledStep> schedule = schedule_einsum(equation, tensors);
  const auto strides_of = [&](int tensor) {
    return tensor < operand_count_ ? strides[tensor] : Dims();
  };
  stages_.reserve(schedule.size());
  for (const ScheduledStep& next : schedule) {
    std::vector<PartialShape> inputs;
    for (const int tensor : next.operands) inputs.push_back(tensors[tensor]);
    const bool is_last = &next == &schedule.back();
    const StepStrides step_strides = {strides_of(next.operands[0]),
                                      strides_of(next.operands.back()),
                                      is_last ? strides.back() : Dims()};
    const EinsumStep step(dtype, bind_shapes(Equation::parse(next.equation), inputs), step_strides,
                          is_last ? EinsumStep::Scaling::kAllowed : EinsumStep::Scaling::kNone);
    tensors.emplace_back(step.output_shape());
    stages_.push_back({next, step});
  }
  place_intermediates();
}

int64_t EinsumProgram::result_bytes(const Stage& stage) const {
  return checked_multiply(stage.step.output_shape().num_elements(), dtype_size(dtype_));
}

void EinsumProgram::place_intermediates() {
  Arena arena;
  for (Stage& stage : stages_) {
    if (&stage != &stages_.back()) stage.result_offset = arena.take(result_bytes(stage));
    if (stage.step.workspace_bytes() > 0) {
      stage.step_offset = arena.take(stage.step.workspace_bytes());
      arena.give_back(stage.step_offset);
    }
    for (const int tensor : stage.schedule.operands) {
      if (tensor >= operand_count_) arena.give_back(stages_[tensor - operand_count_].result_offset);
    }
  }
  workspace_bytes_ = arena.size();
}

double EinsumProgram::operations() const {
  double total = 0;
  for (const Stage& stage : stages_) total += stage.step.operations();
  return total;
}

std::string EinsumProgram::explain() const {
  const auto name = [&](int tensor) {
    if (tensor < operand_count_) return format("x{}", tensor);
    const int step = tensor - operand_count_ + 1;
    return step == std::ssize(stages_) ? std::string("out") : format("t{}", step);
  };
  std::vector<Row> rows = {{"step", "equation", "result", "operations", "strategy"}};
  int64_t scratch = 0;
  int tensor = operand_count_;
  for (const Stage& stage : stages_) {
    const auto& operands = stage.schedule.operands;
    std::string step = format("{} = {}", name(tensor++), name(operands[0]));
    if (operands.size() == 2) step += " * " + name(operands[1]);
    rows.push_back({step, stage.schedule.equation, stage.step.output_shape().to_string(),
                    print_count(stage.step.operations()), stage.step.describe()});
    scratch = std::max(scratch, stage.step.scratch_bytes());
  }
  return print_table(rows) +
         format(
             "\noperations: {}\nmemory: {} for the result, {} for intermediates, {} of scratch\n",
             print_count(operations()), print_bytes(result_bytes(stages_.back())),
             print_bytes(workspace_bytes_), print_bytes(scratch));
}

void EinsumProgram::run(const void* const* operands, void* output, std::byte* workspace,
                        const Epilogue& epilogue) const {
  const auto address = [&](int tensor) -> const void* {
    if (tensor < operand_count_) return operands[tensor];
    return workspace + stages_[tensor - operand_count_].result_offset;
  };
  for (const Stage& stage : stages_) {
    const void* a = address(stage.schedule.operands[0]);
    const void* b = address(stage.schedule.operands.back());
    if (&stage == &stages_.back()) {
      stage.step.run(a, b, output, workspace + stage.step_offset, epilogue);
    } else {
      stage.step.run(a, b, workspace + stage.result_offset, workspace + stage.step_offset);
    }
  }
}

}  // namespace brook::compute
