#include "brook/function.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "api/traced_function.h"
#include "api/variable_log.h"
#include "core/errors.h"
#include "frontend/types/node.h"

namespace brook {
namespace {

bool is_being_traced(const Graph* graph) {
  const Trace* trace = Trace::current();
  while (trace != nullptr && trace->graph().get() != graph) trace = trace->outer();
  return trace != nullptr;
}

// A trace that took symbolic tensors from around it means nothing once their trace has ended.
bool has_its_captures(const ConcreteFunction& function) {
  return std::ranges::all_of(function.flat().impl().captures, [](const Tensor& capture) {
    return !capture.is_symbolic() || is_being_traced(capture.impl().graph.get());
  });
}

// No gradient flows into a constant, so a tape that now watches one needs a new trace.
bool is_usable(const ConcreteFunction& function) {
  return has_its_captures(function) &&
         std::ranges::none_of(function.flat().impl().frozen, is_watched);
}

}  // namespace

ConcreteFunction::ConcreteFunction(TypeSpec parameters, TypeSpec result, TracedFunction flat)
    : parameters_(std::move(parameters)), result_(std::move(result)), flat_(std::move(flat)) {}

ConcreteFunction ConcreteFunction::trace(const std::function<Tree(const Tree&)>& body,
                                         const TypeSpec& parameters, const std::string& name) {
  TypeSpec result;
  const auto flat_body = [&](const Tensors& arguments) {
    const Tree value = body(parameters.pack(arguments));
    result = TypeSpec::of(value);
    return value.flatten();
  };
  TracedFunction flat = brook::trace(flat_body, parameters.tensor_specs(), name);
  return {parameters, std::move(result), std::move(flat)};
}

Tree ConcreteFunction::operator()(const Tree& arguments) const {
  return result_.pack(flat_(types::flatten_as(parameters_, arguments, "arguments")));
}

class TreeFunction::State {
 public:
  using Concrete = std::shared_ptr<const ConcreteFunction>;

  State(std::function<Tree(const Tree&)> body, const FunctionOptions& options)
      : body_(std::move(body)), options_(options) {
    if (options.max_traces < 1) {
      throw invalid_argument("max_traces must be at least 1, but is {}", options.max_traces);
    }
    if (options.input_signature) signature_ = TypeSpec::tuple(*options.input_signature);
  }

  const FunctionOptions& options() const { return options_; }
  const std::optional<TypeSpec>& signature() const { return signature_; }

  Concrete find_or_trace(const TypeSpec& parameters) {
    const size_t hash = parameters.hash();
    if (Concrete found = find(parameters, hash)) return found;
    const std::scoped_lock lock(trace_mutex_);
    if (Concrete found = find(parameters, hash)) return found;  // Another thread was first.
    Concrete traced = trace(parameters);
    remember(traced, hash);
    return traced;
  }

  std::vector<ConcreteFunction> all() {
    const std::scoped_lock lock(cache_mutex_);
    std::vector<ConcreteFunction> functions;
    for (const Entry& entry : cache_) {
      if (has_its_captures(*entry.function)) functions.push_back(*entry.function);
    }
    return functions;
  }

  int trace_count() const { return trace_count_; }

 private:
  struct Entry {
    size_t hash;
    Concrete function;
    uint64_t last_use;
  };

  // Specs are compared, and dropped, outside the lock: an opaque value may call back into a
  // binding.
  Concrete find(const TypeSpec& parameters, size_t hash) {
    for (size_t next = 0;; ++next) {
      Concrete candidate;
      {
        const std::scoped_lock lock(cache_mutex_);
        while (next < cache_.size() && cache_[next].hash != hash) ++next;
        if (next >= cache_.size()) return nullptr;
        cache_[next].last_use = ++clock_;
        candidate = cache_[next].function;
      }
      if (candidate->parameters() == parameters && is_usable(*candidate)) return candidate;
    }
  }

  // Needs `trace_mutex_`, so nothing else adds or removes entries.
  void remember(const Concrete& function, size_t hash) {
    auto replaced = std::ranges::find_if(cache_, [&](const Entry& entry) {
      return entry.hash == hash && entry.function->parameters() == function->parameters();
    });
    Concrete dropped;
    const std::scoped_lock lock(cache_mutex_);
    if (replaced == cache_.end() && std::ssize(cache_) == options_.max_traces) {
      replaced = std::ranges::min_element(cache_, {}, &Entry::last_use);
    }
    if (replaced != cache_.end()) {
      dropped = std::move(replaced->function);
      cache_.erase(replaced);
    }
    cache_.push_back({hash, function, ++clock_});
  }

  Concrete trace(const TypeSpec& parameters) {
    if (std::ranges::find(unfinished_, parameters) != unfinished_.end()) {
      throw failed_precondition(
          "'{}' calls itself with arguments of the same type, {}, so its trace would never end; "
          "use while_loop",
          options_.name, parameters);
    }
    const bool is_first = trace_count_ == 0;
    VariableLog log;
    Concrete traced;
    unfinished_.push_back(parameters);
    try {
      traced = std::make_shared<ConcreteFunction>(
          ConcreteFunction::trace(body_, parameters, options_.name));
    } catch (...) {
      unfinished_.pop_back();
      throw;
    }
    unfinished_.pop_back();
    check_new_variables(log, is_first);
    ++trace_count_;
    return traced;
  }

  // A graph cannot make a new variable at each call, as the body would if it ran.
  void check_new_variables(const VariableLog& log, bool is_first) const {
    for (const VariableLog::Entry& made : log.entries()) {
      if (is_first && !made.variable.expired()) continue;
      throw failed_precondition(
          "'{}' made the variable '{}' {}; make it outside the function, or on the first call only "
          "and keep it",
          options_.name, made.name, is_first ? "and did not keep it" : "after its first trace");
    }
  }

  const std::function<Tree(const Tree&)> body_;
  const FunctionOptions options_;
  std::optional<TypeSpec> signature_;
  std::atomic<int> trace_count_ = 0;

  std::recursive_mutex trace_mutex_;
  std::vector<TypeSpec> unfinished_;

  std::mutex cache_mutex_;
  std::vector<Entry> cache_;  // Oldest first.
  uint64_t clock_ = 0;
};

TreeFunction::TreeFunction(std::function<Tree(const Tree&)> body, const FunctionOptions& options)
    : state_(std::make_shared<State>(std::move(body), options)) {}

Tree TreeFunction::operator()(const Tree& arguments) const {
  const std::optional<TypeSpec>& signature = state_->signature();
  if (!signature) return (*state_->find_or_trace(TypeSpec::of(arguments)))(arguments);
  Tensors tensors;
  try {
    tensors = types::flatten_as(*signature, arguments, "arguments");
  } catch (Error& error) {
    error.add_context(format("in the input signature of '{}'", options().name));
    throw;
  }
  const State::Concrete function = state_->find_or_trace(*signature);
  return function->result().pack(function->flat()(tensors));
}

ConcreteFunction TreeFunction::concrete_function(const TypeSpec& parameters) const {
  const std::optional<TypeSpec>& signature = state_->signature();
  if (signature && !signature->is_compatible_with(parameters)) {
    throw invalid_argument("the input signature of '{}' is {}, which does not fit {}",
                           options().name, *signature, parameters);
  }
  return *state_->find_or_trace(signature.value_or(parameters));
}

std::vector<ConcreteFunction> TreeFunction::concrete_functions() const {
  if (state_->signature()) return {*state_->find_or_trace(*state_->signature())};
  return state_->all();
}

int TreeFunction::trace_count() const { return state_->trace_count(); }
const FunctionOptions& TreeFunction::options() const { return state_->options(); }

}  // namespace brook
