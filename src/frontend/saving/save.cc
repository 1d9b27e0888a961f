// A tree of modules as the objects of a SavedModel.

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "api/traced_function.h"
#include "core/errors.h"
#include "frontend/saving/object_tree.h"
#include "frontend/saving/portable_function.h"
#include "frontend/saving/roles.h"
#include "frontend/saving/serving_graph.h"
#include "frontend/saving/signature_function.h"
#include "frontend/saving/stored_table.h"
#include "frontend/saving/stored_types.h"
#include "graph/apply.h"
#include "graph/names.h"

namespace brook::saved_model {
namespace {

using Kind = io::StoredObject::Kind;
using Signatures = std::map<std::string, SavedFunction>;

Signatures functions_in(const Module& module) {
  Signatures functions;
  for (const Module::Member& member : module.members()) {
    if (!member.module) continue;
    if (const auto function = SavedFunction::from(*member.module)) {
      functions.emplace(member.name, *function);
    }
  }
  return functions;
}

Signatures choose_signatures(const Module& root, const SaveOptions& options) {
  const std::optional<Module::Member> own = root.find(kSignatures);
  if (own && (!own->module || class_of(*own->module).identifier != kSignaturesClass)) {
    throw invalid_argument("the root may not have a member '{}'; see SaveOptions", kSignatures);
  }
  if (!options.signatures.empty()) return options.signatures;
  if (own) return functions_in(*own->module);
  const Signatures functions = functions_in(root);
  if (functions.size() != 1) return {};
  const std::vector<ConcreteFunction> traces = functions.begin()->second.traces();
  if (traces.size() != 1 || traces[0].result().num_tensors() == 0) return {};
  return {{"serving_default", functions.begin()->second}};
}

// The first trace of a function may add variables to the tree.
void trace_functions(const Module& root) {
  const ObjectTree tree(root);
  for (int i = 0; i < tree.size(); ++i) {
    if (!tree[i].module) continue;
    if (const auto function = SavedFunction::from(*tree[i].module)) function->traces();
  }
}

class Exporter {
 public:
  explicit Exporter(const Module& root) : tree_(root) {}

  void add_tree() {
    const int count = tree_.size();
    for (int i = 0; i < count; ++i) describe_data(i);
    for (int i = 0; i < count; ++i) {
      const auto function = tree_[i].module ? SavedFunction::from(*tree_[i].module) : std::nullopt;
      if (!function) continue;
      try {
        if (role_of<FunctionRole>(*function)->source && function->traces().empty()) {
          throw invalid_argument(
              "there is no trace to save; call the function first, or give it an input signature");
        }
        set(i, describe(*function));
      } catch (Error& error) {
        error.add_context(format("in the function '{}'", tree_[i].path));
        throw;
      }
    }
  }

  void add_signatures(const std::map<std::string, ConcreteFunction>& signatures) {
    const int holder = tree_.add(0, std::string(kSignatures));
    set(holder, {.name = std::string(kSignaturesClass)});
    for (const auto& [name, signature] : signatures) {
      io::StoredObject object = {.kind = Kind::kSignature,
                                 .traces = {describe(signature)},
                                 .keywords = signature.parameters()[0].type()->fields()};
      set(plan_.signatures[name] = tree_.add(holder, name), std::move(object));
    }
  }

  void write(const std::string& folder) {
    for (int i = 0; i < tree_.size(); ++i) model_.objects[i].children = tree_[i].children;
    plan_.checkpoint = tree_.describe();
    build_serving_graph(plan_, model_);
    io::write_saved_model(folder, model_,
                          [&](const std::string& prefix) { tree_.write_checkpoint(prefix); });
  }

 private:
  void set(int index, io::StoredObject object) {
    model_.objects.resize(tree_.size());
    model_.objects[index] = std::move(object);
  }

  // Anything but a function.
  void describe_data(int index) {
    const ObjectTree::Object object = tree_[index];
    if (!object.module) {
      const Variable& variable = object.variable;
      set(index, {.kind = Kind::kVariable,
                  .name = variable.name(),
                  .dtype = variable.dtype(),
                  .shape = variable.shape(),
                  .trainable = variable.trainable()});
    } else if (const auto asset = Asset::from(*object.module)) {
      describe_tensor(index, asset->path());
    } else if (const auto role = role_of<TensorRole>(*object.module)) {
      describe_tensor(index, role->tensor);
    } else {
      const ObjectClass own = class_of(*object.module);
      set(index, {.name = own.identifier, .metadata = own.metadata});
    }
  }

  void describe_tensor(int index, const Tensor& value) {
    objects_by_tensor_.emplace(value, index);
    plan_.tensors.emplace(index, value);
    if (is_table(value)) return describe_table(index, value);
    if (is_handle(value.dtype())) {
      throw invalid_argument("cannot save a tensor of {} that is not a variable or a lookup table",
                             value.dtype());
    }
    if (!is_asset_path(value)) return set(index, {.kind = Kind::kConstant});
    const auto path = value.item<std::string>();
    set(index,
        {.kind = Kind::kAsset, .name = asset_names_.unique(path.substr(path.rfind('/') + 1))});
  }

  void describe_table(int index, const Tensor& table) {
    set(index, {.kind = Kind::kResource});
    const auto add_function = [&](std::string_view name,
                                  const std::function<Tree(const Tree&)>& body) {
      const SavedFunction function(
          std::vector{ConcreteFunction::trace(body, TypeSpec::tuple({}), "table")});
      io::StoredObject object = describe(function);
      set(tree_.add(index, std::string(name)), std::move(object));
    };
    add_function(kCreateResource,
                 [&](const Tree&) { return make_table_like(table, format("table_{}", index)); });
    add_function(kInitializeResource, [&](const Tree&) {
      fill_table_like(table, table);
      return tensor(1);
    });
  }

  // What a function uses is saved even if no module holds it.
  int object_of(const Tensor& capture) {
    if (capture.is_symbolic()) {
      throw invalid_argument("cannot save a function that uses a tensor of another trace or graph");
    }
    if (const std::optional<int> variable = tree_.find(capture)) return *variable;
    if (const auto found = objects_by_tensor_.find(capture); found != objects_by_tensor_.end()) {
      return found->second;
    }
    if (capture.dtype() == DType::kResource && !is_table(capture)) return add_variable(capture);
    const bool is_constant = !is_table(capture) && !is_asset_path(capture);
    const int index = is_constant ? tree_.add_detached() : tree_.add(0, captured_name());
    describe_tensor(index, capture);
    return index;
  }

  // For a new member of the root.
  std::string captured_name() const {
    NameTable names;
    for (const io::ObjectEdge& child : tree_[0].children) names.mark_as_used(child.name);
    return names.unique("_captured");
  }

  int add_variable(const Tensor& handle) {
    const Value& value = value_of(handle);
    const brook::Object* held = value.size() > 0 ? value.data<Handle>()[0].get() : nullptr;
    if (held != nullptr && dynamic_cast<const VariableCell*>(held) == nullptr) {
      throw invalid_argument("cannot save a function that uses a {}, which no file can hold",
                             held->kind());
    }
    const VariableOptions options = {.name = value.object<VariableCell>().name(),
                                     .trainable = trainable_.contains(handle)};
    const int index = tree_.add(0, captured_name(), Variable::from_handle(handle, options));
    describe_data(index);
    return index;
  }

  io::StoredTrace describe(const ConcreteFunction& trace) {
    const TracedFunction::Impl& traced = trace.flat().impl();
    io::StoredTrace stored = {.arguments = encode_arguments(trace.parameters()),
                              .result = encode_spec(trace.result())};
    trainable_.insert(traced.variables.begin(), traced.variables.end());
    for (const Tensor& capture : traced.captures) stored.captures.push_back(object_of(capture));
    // A copy of its own, since the file describes each function once.
    stored.function = make_function(traced.function->name(), portable_.copy(*traced.function));
    return stored;
  }

  io::StoredObject describe(const SavedFunction& function) {
    io::StoredObject object = {.kind = Kind::kFunction,
                               .parameters = encode_parameters(function.parameters())};
    for (const ConcreteFunction& trace : function.traces())
      object.traces.push_back(describe(trace));
    return object;
  }

  ObjectTree tree_;
  io::ModelContents model_;
  ServingPlan plan_;
  PortableFunctions portable_;
  std::unordered_map<TensorKey, int, TensorKey::Hash> objects_by_tensor_;  // But for variables.
  std::unordered_set<TensorKey, TensorKey::Hash> trainable_;
  NameTable asset_names_;
};

}  // namespace

void save(const std::string& folder, const Module& root, const SaveOptions& options) try {
  const EagerScope eager;
  if (root.role() != nullptr && role_of<ClassRole>(root) == nullptr) {
    throw invalid_argument("the root must be a plain module; add the function or asset to one");
  }
  trace_functions(root);
  std::map<std::string, ConcreteFunction> signatures;
  for (const auto& [name, function] : choose_signatures(root, options)) {
    signatures.emplace(name, as_signature(function));
  }
  Exporter exporter(root);
  exporter.add_tree();
  exporter.add_signatures(signatures);
  exporter.write(folder);
} catch (Error& error) {
  error.add_context(format("while saving the model '{}'", folder));
  throw;
}

}  // namespace brook::saved_model
