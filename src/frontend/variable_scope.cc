#include "brook/variable_scope.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "brook/name_scope.h"
#include "brook/v1.h"
#include "core/errors.h"
#include "graph/function_trace.h"
#include "graph/graph_trace.h"

namespace brook {
namespace {

// What one thread knows of one store.
struct Visit {
  std::weak_ptr<VariableStore::Impl> store;
  std::shared_ptr<ScopeSettings> root = std::make_shared<ScopeSettings>();
  std::set<std::string> opened = {};  // The scopes that a default name must avoid.
};

std::shared_ptr<Visit> visit_of(const VariableStore& store) {
  thread_local std::vector<std::shared_ptr<Visit>> visits;
  std::erase_if(visits, [](const auto& visit) { return visit->store.expired(); });
  for (const std::shared_ptr<Visit>& visit : visits) {
    if (visit->store.lock() == store.impl()) return visit;
  }
  return visits.emplace_back(std::make_shared<Visit>(Visit{store.impl()}));
}

// Where variables are now made; null in eager code.
GraphUnderConstruction* current_graph() {
  const auto* trace = dynamic_cast<GraphTrace*>(initializing_trace());
  return trace != nullptr ? &trace->target() : nullptr;
}

VariableStore default_store() {
  GraphUnderConstruction* graph = current_graph();
  if (graph == nullptr) {
    // Never destroyed: it may hold callables of an interpreter that ends first.
    static const auto* const eager = new VariableStore();
    return *eager;
  }
  const std::scoped_lock lock(graph->graph->mutex());
  if (graph->store == nullptr) graph->store = std::make_shared<VariableStore>();
  return *graph->store;
}

VariableStore store_of(const ScopeSettings& scope) {
  return scope.store ? *scope.store : default_store();
}

struct OpenScope {
  const GraphUnderConstruction* graph;
  std::shared_ptr<ScopeSettings> settings;
};

std::vector<OpenScope>& open_scopes() {
  thread_local std::vector<OpenScope> scopes;
  return scopes;
}

std::string join(const std::string& scope, const std::string& name) {
  return scope.empty() || name.empty() ? scope + name : scope + '/' + name;
}

template <class T>
void fall_back(T& option, const T& outer) {
  if (!option) option = outer;
}

// For the options that scopes and `get_variable` both have.
template <class Options>
void inherit(Options& options, const ScopeOptions& outer) {
  fall_back(options.initializer, outer.initializer);
  fall_back(options.regularizer, outer.regularizer);
  fall_back(options.partitioner, outer.partitioner);
  fall_back(options.custom_getter, outer.custom_getter);
  fall_back(options.dtype, outer.dtype);
  fall_back(options.use_resource, outer.use_resource);
  if (options.caching_device.empty()) options.caching_device = outer.caching_device;
  if (current_graph() == nullptr) options.use_resource = true;
}

ScopeOptions nest(ScopeOptions options, const ScopeOptions& outer) {
  if (options.custom_getter && outer.custom_getter) {
    options.custom_getter = [inner = options.custom_getter, around = outer.custom_getter](
                                const Getter& next, const VariableRequest& request) {
      return inner([&](const VariableRequest& passed) { return around(next, passed); }, request);
    };
  }
  inherit(options, outer);
  if (options.reuse == Reuse::kNo) options.reuse = outer.reuse;
  if (!is_tracing()) options.reuse = Reuse::kAuto;
  options.values.clear();
  return options;
}

}  // namespace

struct VariableScope::Frame {
  explicit Frame(const ScopeOptions& options) {
    const std::optional<v1::Graph> owner = v1::Graph::of(options.values);
    if (owner && owner->impl().get() != current_graph()) graph.emplace(*owner);
  }

  void open_child(const ScopeSettings& parent, std::string name, const ScopeOptions& options) {
    visit = visit_of(store_of(parent));
    if (name.empty() && !options.default_name.empty()) {
      if (options.reuse != Reuse::kNo) {
        throw invalid_argument("a scope with reuse needs a name, not the default name '{}'",
                               options.default_name);
      }
      name = options.default_name;
      for (int n = 1; visit->opened.contains(join(parent.name, name)); ++n) {
        name = format("{}_{}", options.default_name, n);
      }
    }
    if (options.auxiliary_name_scope && !name.empty()) name_scope.emplace(name);
    is_child = !name.empty();
    open({join(parent.name, name), NameScope::current(), nest(options, parent.options),
          parent.store});
  }

  void open_again(ScopeSettings scope, const ScopeOptions& options) {
    visit = visit_of(store_of(scope));
    if (options.auxiliary_name_scope && !scope.name.empty()) {
      name_scope.emplace(scope.name.substr(scope.name.rfind('/') + 1));
    }
    const Constraint own = scope.options.constraint;
    scope.options = nest(options, scope.options);
    fall_back(scope.options.constraint, own);
    opened_before = visit->opened;
    open(std::move(scope));
  }

  void open(ScopeSettings scope) {
    settings = std::make_shared<ScopeSettings>(std::move(scope));
    visit->opened.insert(settings->name);
    open_scopes().push_back({current_graph(), settings});
  }

  // Default names start over in a scope that is opened again, so that they find the same variables.
  void close() {
    std::erase_if(open_scopes(), [&](const OpenScope& open) { return open.settings == settings; });
    auto& opened = visit->opened;
    if (opened_before) opened = std::move(*opened_before);
    if (!is_child) return;
    const std::string prefix = settings->name + '/';
    auto inner = opened.lower_bound(prefix);
    while (inner != opened.end() && inner->starts_with(prefix)) inner = opened.erase(inner);
  }

  std::optional<v1::Graph::Scope> graph;
  std::optional<NameScope> name_scope;
  std::shared_ptr<Visit> visit;
  std::shared_ptr<ScopeSettings> settings;
  bool is_child = false;
  std::optional<std::set<std::string>> opened_before;
};

VariableScope::VariableScope(const std::string& name, const ScopeOptions& options)
    : frame_(std::make_unique<Frame>(options)) {
  frame_->open_child(*current(), name, options);
}

VariableScope::VariableScope(const VariableStore& store, const std::string& name,
                             const ScopeOptions& options)
    : frame_(std::make_unique<Frame>(options)) {
  const std::shared_ptr<ScopeSettings> outer = current();
  const bool is_same_store = store_of(*outer).id() == store.id();
  frame_->open_child(is_same_store ? *outer : ScopeSettings{.store = store}, name, options);
  // The root of the store is opened anew with this scope.
  if (!is_same_store && name.empty() && options.default_name.empty()) {
    frame_->opened_before = std::exchange(frame_->visit->opened, {});
  }
}

VariableScope::VariableScope(const ScopeSettings& scope, const ScopeOptions& options)
    : frame_(std::make_unique<Frame>(options)) {
  frame_->open_again(scope, options);
}

VariableScope::~VariableScope() { frame_->close(); }

ScopeSettings& VariableScope::settings() const { return *frame_->settings; }

std::shared_ptr<ScopeSettings> VariableScope::current() {
  const GraphUnderConstruction* graph = current_graph();
  for (const OpenScope& open : open_scopes() | std::views::reverse) {
    if (open.graph == graph) return open.settings;
  }
  return visit_of(default_store())->root;
}

VariableStore VariableStore::current() { return store_of(*VariableScope::current()); }

Weight get_variable(const std::string& name, const PartialShape& shape,
                    const GetVariableOptions& options, std::source_location location) {
  if (name.empty()) throw invalid_argument("get_variable needs a name");
  const std::shared_ptr<const ScopeSettings> scope = VariableScope::current();
  VariableRequest request = {join(scope->name, name), shape,
                             is_tracing() ? scope->options.reuse : Reuse::kAuto, options};
  GetVariableOptions& complete = request.options;
  if (options.initial_value.defined()) {
    fall_back(complete.dtype, std::optional(options.initial_value.dtype()));
    if (!shape.has_rank()) request.shape = options.initial_value.static_shape();
  }
  inherit(complete, scope->options);
  fall_back(complete.constraint, scope->options.constraint);
  if (complete.origin.empty())
    complete.origin = format("{}:{}", location.file_name(), location.line());

  const VariableStore store = store_of(*scope);
  const CustomGetter custom = std::exchange(complete.custom_getter, {});
  if (!custom) return store.get(request);
  return custom([store](const VariableRequest& passed) { return store.get(passed); }, request);
}

}  // namespace brook
