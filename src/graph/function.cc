#include "graph/function.h"

#include <algorithm>

#include "core/errors.h"
#include "core/print.h"
#include "core/stack.h"

namespace brook {
namespace {

// Each level of calls takes a few stack frames here.
constexpr int kDeepestCalls = 200;

struct Derived final : Object {
  explicit Derived(std::shared_ptr<void> made) : value(std::move(made)) {}
  std::string_view kind() const override { return "cached value"; }
  std::shared_ptr<void> value;
};

}  // namespace

GraphFunction::GraphFunction(std::string name, FunctionBody body)
    : name_(std::move(name)), body_(std::move(body)) {}

GraphFunction::GraphFunction(std::string name, std::function<FunctionBody()> load)
    : name_(std::move(name)), load_(std::move(load)) {}

const FunctionBody& GraphFunction::body() const {
  require_stack();  // Whatever recurses into calls comes by here.
  const std::scoped_lock lock(mutex_);
  if (!body_) {
    body_ = load_();
    load_ = nullptr;
  }
  return *body_;
}

std::vector<DType> GraphFunction::parameter_dtypes() const {
  std::vector<DType> dtypes;
  for (Node* parameter : body().parameters) dtypes.push_back(parameter->output(0).dtype());
  return dtypes;
}

std::vector<DType> GraphFunction::result_dtypes() const {
  std::vector<DType> dtypes;
  for (const Output& result : body().results) dtypes.push_back(result.dtype());
  return dtypes;
}

bool GraphFunction::is_stateful() const {
  thread_local int depth = 0;
  const std::scoped_lock lock(mutex_);
  if (!is_stateful_) {
    struct Deeper {
      Deeper() { ++depth; }
      ~Deeper() { --depth; }
    } const deeper;
    if (depth > kDeepestCalls) {
      throw invalid_argument("calls are nested more than {} deep, at function '{}'", kDeepestCalls,
                             printable(name_));
    }
    is_stateful_ = std::ranges::any_of(body().graph->nodes(),
                                       [](Node* node) { return brook::is_stateful(*node); });
  }
  return *is_stateful_;
}

std::shared_ptr<void> GraphFunction::derived(const std::string& key,
                                             FunctionRef<std::shared_ptr<void>()> make) const {
  const Handle held =
      derived_.find_or_create(key, [&]() -> Handle { return std::make_shared<Derived>(make()); });
  return static_cast<const Derived&>(*held).value;
}

std::vector<FunctionPtr> called_functions(const Attrs& attrs) {
  std::vector<FunctionPtr> functions;
  for (const auto& [name, value] : attrs) {
    if (value.kind() != AttrValue::Kind::kFunction) continue;
    if (value.is_list()) {
      functions.insert(functions.end(), value.as_functions().begin(), value.as_functions().end());
    } else {
      functions.push_back(value.as_function());
    }
  }
  return functions;
}

bool is_stateful(const Node& node) {
  if (node.fault() != nullptr) return true;
  if (node.op() == kParameterOp) return false;
  if (node.def().has_kernel()) return !node.def().is_pure();
  const std::vector<FunctionPtr> functions = called_functions(node.attrs());
  if (functions.empty()) return !node.def().is_pure();
  return std::ranges::any_of(functions,
                             [](const FunctionPtr& function) { return function->is_stateful(); });
}

}  // namespace brook
