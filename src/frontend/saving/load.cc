// The objects of a SavedModel as a tree of modules.

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

#include "brook/model.h"
#include "core/errors.h"
#include "frontend/file_policy.h"
#include "frontend/saving/loaded_function.h"
#include "frontend/saving/roles.h"
#include "frontend/saving/serving_graph.h"
#include "frontend/saving/stored_variables.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "runtime/session.h"

namespace brook::saved_model {
namespace {

using Kind = io::StoredObject::Kind;

const io::ObjectEdge* find_child(const std::vector<io::ObjectEdge>& children,
                                 std::string_view name) {
  const auto found = std::ranges::find(children, name, &io::ObjectEdge::name);
  return found == children.end() ? nullptr : &*found;
}

// For each object of the model, that of the checkpoint with the same path; null if there is none.
std::vector<const io::CheckpointObject*> match_checkpoint(
    const std::vector<io::StoredObject>& objects, const std::vector<io::CheckpointObject>& saved) {
  std::vector<const io::CheckpointObject*> matches(objects.size());
  if (saved.empty()) return matches;
  matches[0] = saved.data();
  std::vector<int> order = {0};
  for (size_t next = 0; next < order.size(); ++next) {
    std::unordered_map<std::string_view, int> by_name;
    for (const auto& [name, object] : matches[order[next]]->children) by_name.emplace(name, object);
    for (const auto& [name, object] : objects[order[next]].children) {
      if (matches[object] != nullptr || !by_name.contains(name)) continue;
      matches[object] = &saved[by_name[name]];
      order.push_back(object);
    }
  }
  for (const int optimizer : order) {
    for (const io::SlotEdge& slot : objects[optimizer].slots) {
      for (const io::SlotEdge& twin : matches[optimizer]->slots) {
        if (twin.name != slot.name || &saved[twin.original] != matches[slot.original]) continue;
        matches[slot.object] = &saved[twin.object];
      }
    }
  }
  return matches;
}

class Loader {
 public:
  Loader(const Graph& graph, const io::SavedModel& model, std::vector<io::StoredObject> objects,
         const LoadOptions& options)
      : graph_(graph),
        model_(model),
        objects_(std::move(objects)),
        options_(options),
        members_(objects_.size()),
        tensors_(objects_.size()) {
    if (!io::is_file(io::index_path(model.checkpoint_prefix))) return;
    check_readable(io::parent_folder(model.checkpoint_prefix));
    reader_.emplace(model.checkpoint_prefix,
                    [&](const std::string& link) { check_readable(link); });
    saved_ = io::read_objects(*reader_);
  }

  Module load() {
    if (objects_[0].kind == Kind::kVariable) throw unimplemented("the model is a lone variable");
    const auto matches = match_checkpoint(objects_, saved_);
    for (int i = 0; i < count(); ++i) make_data(i, matches[i]);
    for (int i = 0; i < count(); ++i) {
      if (objects_[i].kind == Kind::kResource) make_resource(i);
    }
    for (int i = 0; i < count(); ++i) {
      if (objects_[i].kind == Kind::kResource) fill_resource(i, matches[i]);
      if (objects_[i].kind == Kind::kFunction || objects_[i].kind == Kind::kSignature) {
        members_[i].module = load_function(objects_[i], {members_, tensors_}, options_);
      }
    }
    link();
    return *members_[0].module;
  }

 private:
  int count() const { return static_cast<int>(objects_.size()); }

  void check_readable(const std::string& path) const {
    if (!options_.allow_files) policy_(path, /*writing=*/false);
  }

  void make_tensor(int index, const Tensor& value) {
    tensors_[index] = value;
    members_[index].module.emplace().set_role(std::make_shared<TensorRole>(value));
  }

  Variable make_variable(const io::StoredObject& object, const io::CheckpointObject* saved) const {
    if (saved == nullptr || !saved->keys.contains(io::kVariableValue)) {
      throw data_loss("the checkpoint has no value for the variable '{}'", object.name);
    }
    const std::string& key = saved->keys.find(io::kVariableValue)->second;
    Value value = reader_->read(key);
    const auto cell = std::make_shared<VariableCell>(object.name, object.dtype, object.shape);
    Variable variable = Variable::from_handle(to_tensor(Value::handle(DType::kResource, cell)),
                                              {.name = object.name, .trainable = object.trainable});
    check_fit(variable, key, value.dtype(), value.shape());
    cell->assign(std::move(value));
    return variable;
  }

  void make_data(int index, const io::CheckpointObject* saved) {
    const io::StoredObject& object = objects_[index];
    if (object.kind == Kind::kVariable) {
      members_[index].variable = make_variable(object, saved);
      tensors_[index] = members_[index].variable.unwatched_handle();
    } else if (object.kind == Kind::kConstant) {
      const Node* node = graph_.find(object.name);
      if (node == nullptr) throw data_loss("the constant '{}' is not in the graph", object.name);
      node->def();  // Throws a fault.
      make_tensor(index, node->attrs()["value"].as_tensor());
    } else if (object.kind == Kind::kAsset) {
      const Asset asset(io::join_path(model_.folder, "assets/" + object.name));
      // Or a later save would copy any file that the model names.
      check_readable(asset.path().item<std::string>());
      tensors_[index] = asset.path();
      members_[index].module = asset;
    } else if (object.kind == Kind::kPlain) {
      set_class(members_[index].module.emplace(), {object.name, object.metadata});
    }
  }

  // Calls a function of a resource in a session of its own, so that the names of tables do not
  // clash with those of other models, and files are confined.
  std::vector<Value> run(const io::StoredObject& resource, std::string_view name) const {
    const io::ObjectEdge* child = find_child(resource.children, name);
    if (child == nullptr || objects_[child->object].traces.empty()) return {};
    const io::StoredTrace& trace = objects_[child->object].traces[0];
    const auto graph = std::make_shared<Graph>();
    std::vector<Output> feeds;
    std::vector<Value> values;
    for (const Tensor& capture : LoadedObjects{members_, tensors_}.captures(trace)) {
      values.push_back(value_of(capture));
      NodeSpec spec = {.name = format("capture_{}", feeds.size()),
                       .op = "Placeholder",
                       .attrs = {{"dtype", capture.dtype()}}};
      feeds.push_back(graph->add(std::move(spec)).output(0));
    }
    const Attrs attrs = {{"f", trace.function}, {"Tout", trace.function->result_dtypes()}};
    Node* const call =
        &graph->add({std::string(name.substr(1)), "StatefulPartitionedCall", feeds, {}, attrs});
    std::vector<Output> fetches;
    for (int i = 0; i < call->num_outputs(); ++i) fetches.push_back(call->output(i));
    SessionOptions limits;
    if (!options_.allow_files) limits.may_access_file = policy_;
    return Session(graph, limits).run({feeds, fetches, {&call, 1}}, values);
  }

  void make_resource(int index) {
    const std::vector<Value> handle = run(objects_[index], kCreateResource);
    if (handle.size() != 1) throw data_loss("a resource has no function that makes its handle");
    make_tensor(index, to_tensor(handle[0]));
  }

  // A mutable table of TensorFlow's keeps its entries in the checkpoint.
  void fill_resource(int index, const io::CheckpointObject* saved) const {
    run(objects_[index], kInitializeResource);
    if (saved == nullptr) return;
    for (const auto& [attribute, key] : saved->keys) {
      const std::string stem = key.substr(0, key.size() - (key.ends_with("-keys") ? 5 : 0));
      if (!reader_->contains(stem + "-keys")) continue;
      apply_op("LookupTableImportV2", {tensors_[index], to_tensor(reader_->read(stem + "-keys")),
                                       to_tensor(reader_->read(stem + "-values"))});
    }
  }

  // A function's children are its traces again, and a resource's functions have done their work.
  std::vector<io::ObjectEdge> children_of(int index) const {
    const io::StoredObject& object = objects_[index];
    if (object.kind != Kind::kPlain) return {};
    std::vector<io::ObjectEdge> children = object.children;
    for (const io::SlotEdge& slot : object.slots) {
      children.push_back({format("{}_{}", slot.name, slot.original), slot.object});
    }
    std::ranges::reverse(children);
    return children;
  }

  // Depth first, leaving out the edges that close a cycle, which would never be freed.
  void link() {
    enum State : uint8_t { kNew, kOpen, kDone };
    std::vector<State> states(objects_.size());
    std::vector<std::pair<int, std::vector<io::ObjectEdge>>> path = {{0, children_of(0)}};
    std::vector<size_t> heights(objects_.size());  // The longest chain below each.
    const auto note_height = [&](int holder, int member) {
      heights[holder] = std::max(heights[holder], heights[member] + 1);
      if (path.size() + heights[member] < kMaxDepth) return;
      throw data_loss("its objects nest over {} deep", kMaxDepth);
    };
    states[0] = kOpen;
    while (!path.empty()) {
      auto& [parent, left] = path.back();
      if (left.empty()) {
        const int finished = parent;
        states[finished] = kDone;
        path.pop_back();
        if (!path.empty()) note_height(path.back().first, finished);
        continue;
      }
      const auto [name, child] = std::move(left.back());
      left.pop_back();
      if (states[child] == kOpen || name.empty()) continue;
      note_height(parent, child);
      const Module& holder = *members_[parent].module;
      if (const auto& module = members_[child].module) {
        holder.add(name, *module);
      } else {
        holder.add(name, members_[child].variable);
      }
      if (states[child] == kDone) continue;
      states[child] = kOpen;
      path.emplace_back(child, children_of(child));
    }
  }

  static constexpr size_t kMaxDepth = 200;  // Modules are walked and freed by recursion.

  const Graph& graph_;
  const io::SavedModel& model_;
  const std::vector<io::StoredObject> objects_;
  const LoadOptions& options_;
  const FilePolicy policy_{model_.folder, "", {}};
  std::optional<io::CheckpointReader> reader_;
  std::vector<io::CheckpointObject> saved_;
  std::vector<Module::Member> members_;
  Tensors tensors_;
};

SavedFunction signature_of(const Model& model, const std::string& name) {
  std::vector<SavedFunction::Parameter> parameters;
  std::vector<TypeSpec> specs;
  for (const auto& [key, entry] : model.signature(name).inputs) {
    parameters.emplace_back(key);
    specs.emplace_back(entry.dtype, entry.shape);
  }
  const auto body = [model, name, parameters](const Tree& arguments) {
    NamedTensors inputs;
    for (int i = 0; i < arguments.size(); ++i)
      inputs[parameters[i].name] = arguments[i].as_tensor();
    return to_tree(model(inputs, {.signature = name}));
  };
  return SavedFunction(TreeFunction(body, {.name = "signature", .input_signature = specs}),
                       parameters);
}

// TensorFlow 1 saved no objects.
Module objects_of(const Model& model) {
  const Module root;
  const Module variables = root.add("variables", Module());
  set_class(variables, {"trackable_list_wrapper"});
  int count = 0;
  for (const Variable& variable : model.variables()) variables.add(format("{}", count++), variable);
  const Module signatures = root.add(std::string(kSignatures), Module());
  set_class(signatures, {std::string(kSignaturesClass)});
  for (const auto& [name, unused] : model.signatures()) {
    signatures.add(name, signature_of(model, name));
  }
  return root;
}

}  // namespace

Object load(const std::string& folder, const LoadOptions& options) try {
  const EagerScope eager;
  if (io::is_file(folder)) {
    if (folder.ends_with("/saved_model.pb")) return load(io::parent_folder(folder), options);
    return Object(objects_of(Model::load(folder, {.tags = options.tags})));
  }
  if (!io::is_saved_model(folder)) {
    throw not_found("there is no SavedModel at '{}': that has no file saved_model.pb", folder);
  }
  const auto graph = std::make_shared<Graph>();
  std::vector<io::StoredObject> objects;
  const io::SavedModel model = io::read_saved_model(
      *graph, folder,
      {.tags = options.tags.empty() ? nullptr : &options.tags, .objects = &objects});
  if (objects.empty()) return Object(objects_of(Model::load(folder, {.tags = options.tags})));
  try {
    return Object(Loader(*graph, model, std::move(objects), options).load());
  } catch (Error& error) {
    error.add_context(format("while loading the model '{}'", folder));
    throw;
  }
} catch (const std::bad_alloc&) {
  throw current_error();
} catch (const std::length_error&) {
  throw current_error();
}

}  // namespace brook::saved_model
