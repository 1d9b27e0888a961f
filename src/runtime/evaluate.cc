#include <algorithm>
#include <array>
#include <utility>

#include "core/errors.h"
#include "graph/evaluator.h"
#include "graph/function.h"
#include "graph/signature.h"
#include "ops/control/conditions.h"
#include "runtime/run.h"

namespace brook {
namespace {

// A kernel, bound to slots that hold its inputs and then its outputs.
struct EagerKernel {
  EagerKernel(const OpDef& op, const Attrs& attrs, int num_inputs)
      : def(&op), binding{.attrs = attrs}, kernel(op.make_kernel(binding.attrs)) {
    int slot = 0;
    while (slot < num_inputs) binding.inputs.push_back({slot++, true});
    for (const ArgType type : arg_types(op.outputs, attrs)) {
      binding.outputs.push_back({slot++, type.dtype, true});
    }
    slots.resize(slot);
  }

  const OpDef* def;
  KernelBinding binding;
  std::unique_ptr<Kernel> kernel;
  std::vector<Value> slots;
};

// Tensors and functions are slow to compare, and a cache would keep them alive.
bool is_cacheable(const Attrs& attrs) {
  return std::ranges::none_of(attrs, [](const Attrs::Entry& entry) {
    const AttrValue::Kind kind = entry.value.kind();
    return kind == AttrValue::Kind::kTensor || kind == AttrValue::Kind::kFunction;
  });
}

// The one place in this thread's cache where the kernel may be.
std::unique_ptr<EagerKernel>& cache_entry(const OpDef& def, const Attrs& attrs) {
  constexpr int kBits = 8;
  thread_local std::array<std::unique_ptr<EagerKernel>, 1 << kBits> cache;
  const uint64_t hash = (attrs.hash() + reinterpret_cast<uintptr_t>(&def)) * 0x9e3779b97f4a7c15U;
  return cache[hash >> (64 - kBits)];
}

std::vector<Value> run_kernel(const OpDef& def, const Attrs& attrs, std::vector<Value> values,
                              Run& run) {
  std::unique_ptr<EagerKernel> uncached;
  std::unique_ptr<EagerKernel>& entry = is_cacheable(attrs) ? cache_entry(def, attrs) : uncached;
  // Out of the cache while it runs, so that it is dropped if it throws.
  std::unique_ptr<EagerKernel> eager = std::move(entry);
  if (eager == nullptr || eager->def != &def || !(eager->binding.attrs == attrs)) {
    eager = std::make_unique<EagerKernel>(def, attrs, static_cast<int>(values.size()));
  }
  const auto outputs = std::ranges::move(values, eager->slots.begin()).out;
  KernelContext context(eager->binding, eager->slots.data(), run);
  eager->kernel->run(context);
  values.assign(std::move_iterator(outputs), std::move_iterator(eager->slots.end()));
  std::for_each(eager->slots.begin(), outputs, [](Value& input) { input.reset(); });
  entry = std::move(eager);
  return values;
}

std::vector<Value> run_while(const Attrs& attrs, std::vector<Value> variables, Run& run) {
  const FunctionPtr& cond = attrs["cond"].as_function();
  const FunctionPtr& body = attrs["body"].as_function();
  const std::vector<DType>& dtypes = attrs["T"].as_types();
  while (true) {
    const std::vector<Value> condition = run.call(cond, variables);
    if (condition.size() != 1) {
      throw invalid_argument("function '{}' returns {}, but must return one value", cond->name(),
                             cond->result_dtypes());
    }
    if (!ops::to_bool(condition[0])) return variables;
    variables = ops::call_for(dtypes, body, std::move(variables), run);
  }
}

// Each function is compiled on its own, once, so the op around them needs no program.
std::vector<Value> run_functional(const OpDef& def, const Attrs& attrs, std::vector<Value> inputs,
                                  Run& run) {
  if (def.name.ends_with("While")) return run_while(attrs, std::move(inputs), run);
  const FunctionPtr* function = nullptr;
  if (def.name.ends_with("PartitionedCall")) {
    function = &attrs["f"].as_function();
  } else if (def.name.ends_with("If")) {
    function = &attrs[ops::to_bool(inputs[0]) ? "then_branch" : "else_branch"].as_function();
    inputs.erase(inputs.begin());
  } else if (def.name.ends_with("Case")) {
    const std::vector<FunctionPtr>& branches = attrs["branches"].as_functions();
    function = &branches[ops::chosen_branch(inputs[0], branches.size())];
    inputs.erase(inputs.begin());
  } else {
    throw unimplemented("op {} runs only as part of a graph", def.name);
  }
  return ops::call_for(attrs["Tout"].as_types(), *function, std::move(inputs), run);
}

}  // namespace

std::vector<Value> evaluate(const OpDef& def, const Attrs& attrs, std::vector<Value> inputs) {
  Run run;
  try {
    return def.has_kernel() ? run_kernel(def, attrs, std::move(inputs), run)
                            : run_functional(def, attrs, std::move(inputs), run);
  } catch (...) {
    throw current_error();
  }
}

}  // namespace brook
