// `tf.einsum`. What nothing records runs as a kept plan, straight on the operands' memory.

#include "brook/einsum.h"

#include <unordered_map>

#include "brook/error.h"
#include "graph/apply.h"
#include "graph/trace.h"
#include "native/areas.h"
#include "native/arrays.h"

namespace brook::python {
namespace {

// A thread forgets its plans when it has this many, or their intermediates take this much memory.
constexpr size_t kMaxPlans = 1024;
constexpr int64_t kMaxWorkspaceBytes = int64_t{256} << 20;
// Less work than this is over before another thread could make use of the GIL.
constexpr double kBriefOperations = 50'000;

// The operands of one call, in place.
class Memory {
 public:
  // False if the operand needs converting.
  bool add(nb::handle operand) {
    if (const Tensor* tensor = tensor_in(operand)) {
      if (tensor->is_symbolic()) return false;
      const Value& value = value_of(*tensor);
      return add(value.dtype(), value.data(), value.rank(), value.shape().data(), nullptr);
    }
    static const nb::handle numpy_array = package_object("_convert", "NUMPY_ARRAY");
    ForeignArray array;
    if (!operand.type().is(numpy_array) || !nb::try_cast(operand, array, false)) return false;
    arrays_.push_back(array);
    return is_aligned(array) && add(dtype_of(array), array.data(), static_cast<int>(array.ndim()),
                                    array.shape_ptr(), array.stride_ptr());
  }

  // Appends what decides the plan.
  void describe(std::string& key) const {
    key.append(reinterpret_cast<const char*>(layout_.data()), layout_.size() * sizeof(int64_t));
    key += static_cast<char>(dtype_);
  }

  std::vector<StridedLayout> layouts() const {
    std::vector<StridedLayout> all;
    for (const int64_t* next = layout_.begin(); next != layout_.end();) {
      StridedLayout& one = all.emplace_back();
      for (Shape* list : {&one.shape, &one.strides}) {
        for (int i = 1; i <= *next; ++i) list->push_back(next[i]);
        next += 1 + *next;
      }
    }
    return all;
  }

  DType dtype() const { return dtype_; }
  std::span<const void* const> addresses() const { return {addresses_.begin(), addresses_.end()}; }

 private:
  bool add(DType dtype, const void* data, int rank, const int64_t* shape, const int64_t* strides) {
    if (!is_numeric(dtype) || (!addresses_.empty() && dtype != dtype_)) return false;
    dtype_ = dtype;
    addresses_.push_back(data);
    for (const int64_t* list : {shape, strides}) {
      const int count = list == nullptr ? 0 : rank;
      layout_.push_back(count);
      for (int i = 0; i < count; ++i) layout_.push_back(list[i]);
    }
    return true;
  }

  DType dtype_ = DType::kInvalid;
  SmallVector<const void*, 8> addresses_;
  SmallVector<int64_t, 64> layout_;  // For each operand, two lists, each after its length.
  std::vector<ForeignArray> arrays_;
};

struct Plans {
  std::unordered_map<std::string, EinsumPlan> by_key;
  int64_t workspace_bytes = 0;
  std::string key;
};

Tensor run_plan(std::string_view equation, const Memory& memory) {
  thread_local Plans thread_plans;
  Plans& plans = thread_plans;
  plans.key = equation;
  plans.key += '\0';
  memory.describe(plans.key);
  auto found = plans.by_key.find(plans.key);
  if (found == plans.by_key.end()) {
    found = plans.by_key.try_emplace(plans.key, equation, memory.dtype(), memory.layouts()).first;
    plans.workspace_bytes += found->second.workspace_bytes();
  }
  EinsumPlan& plan = found->second;
  Value result(memory.dtype(), plan.output_shape());
  {
    std::optional<Unlocked> unlocked;
    if (plan.operations() + static_cast<double>(result.size()) > kBriefOperations)
      unlocked.emplace();
    plan.run(memory.dtype(), memory.addresses(), result.mutable_data());
  }
  if (plans.by_key.size() > kMaxPlans || plans.workspace_bytes > kMaxWorkspaceBytes) plans = {};
  return to_tensor(std::move(result));
}

// None if the call needs ops.
nb::object einsum_in_place(nb::handle equation, const nb::tuple& operands) {
  if (Trace::current() != nullptr || !active_recorders().empty()) return nb::none();
  std::string_view text;
  if (operands.size() == 0 || !nb::try_cast(equation, text)) return nb::none();
  Memory memory;
  for (const nb::handle operand : operands) {
    if (!memory.add(operand)) return nb::none();
  }
  return wrap(run_plan(text, memory));
}

Tensor einsum_by_ops(std::string_view equation, const std::vector<Tensor>& tensors) {
  const Operands operands(tensors, user_location());
  const Unlocked unlocked;
  return einsum(equation, operands);
}

}  // namespace

void bind_einsum(nb::module_& m) {
  m.def("einsum_in_place", einsum_in_place);
  m.def("einsum", einsum_by_ops);
}

}  // namespace brook::python
