#include "brook/einsum.h"

#include <algorithm>
#include <unordered_map>

#include "compute/einsum/schedule.h"
#include "core/errors.h"
#include "core/function_ref.h"
#include "graph/apply.h"

namespace brook {
namespace {

using compute::Equation;

static_assert(EinsumLabels::kEllipsis == compute::kEllipsisLabel);

struct Step {
  SmallVector<int, 2> operands;
  Attrs attrs;  // Complete, so that none has to be inferred at each call.
};
using Steps = std::vector<Step>;

// A thread forgets its schedules once they hold this many steps.
constexpr size_t kMaxCachedSteps = 8192;
constexpr size_t kUsualKeyBytes = 256;

template <class T>
void append_list(std::string& key, std::span<const T> items) {
  const size_t count = items.size();
  key.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (count > 0) key.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

// `key` identifies the equation, which is parsed only if this thread has not met it with this
// dtype and these shapes.
std::shared_ptr<const Steps> steps_for(std::string key, FunctionRef<Equation()> parse,
                                       const std::vector<Tensor>& tensors) {
  thread_local std::unordered_map<std::string, std::shared_ptr<const Steps>> cache;
  thread_local size_t cached_steps = 0;

  const DType dtype = tensors[0].dtype();
  key += static_cast<char>(dtype);
  for (const Tensor& tensor : tensors) {
    const PartialShape shape = tensor.static_shape();
    key += shape.has_rank() ? '[' : '?';
    append_list<int64_t>(key, shape.dims());
  }
  if (const auto found = cache.find(key); found != cache.end()) return found->second;

  std::vector<PartialShape> shapes;
  for (const Tensor& tensor : tensors) shapes.push_back(tensor.static_shape());
  const auto steps = std::make_shared<Steps>();
  for (const compute::ScheduledStep& step : compute::schedule_einsum(parse(), shapes)) {
    steps->push_back(
        {step.operands, {{"equation", step.equation}, {"N", step.operands.size()}, {"T", dtype}}});
  }
  cached_steps += steps->size();
  if (cached_steps > kMaxCachedSteps) {
    cache.clear();
    cached_steps = steps->size();
  }
  return cache[std::move(key)] = steps;
}

// Literals take the dtype of the first tensor.
std::vector<Tensor> tensors_of(const Operands& operands) {
  const Operand* first = std::ranges::find(operands, false, &Operand::is_literal);
  const DType dtype = (first == operands.end() ? operands[0] : *first).tensor().dtype();
  std::vector<Tensor> tensors;
  tensors.reserve(2 * operands.size());
  for (const Operand& operand : operands) {
    if (tensors.emplace_back(operand.tensor(dtype)).dtype() == dtype) continue;
    throw invalid_argument(
        "einsum needs operands of one dtype, but input {} is {} and another is {}",
        tensors.size() - 1, tensors.back().dtype(), dtype);
  }
  return tensors;
}

Tensor contract(std::string key, FunctionRef<Equation()> parse, const Operands& operands) {
  if (operands.size() == 0) throw invalid_argument("einsum needs at least one operand");
  const std::source_location& location = operands[0].location();
  std::vector<Tensor> tensors;
  std::shared_ptr<const Steps> steps;
  try {
    tensors = tensors_of(operands);
    steps = steps_for(std::move(key), parse, tensors);
  } catch (Error& error) {
    error.add_node("", "Einsum", location);
    throw;
  }
  for (const Step& step : *steps) {
    const Operand a(tensors[step.operands[0]], location);
    const Operand b(tensors[step.operands.back()], location);
    for (const int used : step.operands) tensors[used] = Tensor();
    tensors.push_back(
        op("Einsum", step.operands.size() == 1 ? Operands{a} : Operands{a, b}, step.attrs));
  }
  return tensors.back();
}

}  // namespace

Tensor einsum(std::string_view equation, const Operands& operands) {
  std::string key = "t";
  key.reserve(kUsualKeyBytes);
  append_list<char>(key, equation);
  return contract(std::move(key), [&] { return Equation::parse_loosely(equation); }, operands);
}

Tensor einsum(const EinsumLabels& labels, const Operands& operands) {
  std::string key = format("i{};", labels.inputs.size());
  for (const std::vector<int>& term : labels.inputs) append_list<int>(key, term);
  append_list<int>(key, labels.output);
  return contract(
      std::move(key), [&] { return Equation::from_integers(labels.inputs, labels.output); },
      operands);
}

}  // namespace brook
