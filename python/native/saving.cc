// Modules, and the checkpoints and SavedModels that hold them. `_trackable.py` makes the modules.

#include "brook/checkpoint.h"
#include "brook/files.h"
#include "brook/saved_model.h"
#include "brook/v1.h"
#include "frontend/saving/roles.h"
#include "io/checkpoint/index.h"
#include "native/areas.h"
#include "native/structure.h"

namespace brook::python {
namespace {

using Parameters = std::vector<SavedFunction::Parameter>;
using Strings = std::vector<std::string>;

void add_member(const Module& module, const std::string& name, nb::handle member) {
  if (nb::isinstance<Variable>(member)) {
    module.add(name, nb::cast<const Variable&>(member));
  } else {
    module.add(name, nb::cast<const Module&>(member));
  }
}

nb::dict members_of(const Module& module) {
  nb::dict members;
  for (const auto& [name, variable, child] : module.members()) {
    members[nb::cast(name)] = child ? nb::cast(*child) : nb::cast(variable);
  }
  return members;
}

// (kind, detail): what a module stands for.
nb::object describe(const Module& module) {
  if (SavedFunction::from(module)) return nb::make_tuple("function", nb::none());
  if (const auto asset = Asset::from(module)) return nb::make_tuple("asset", asset->path());
  if (const auto role = role_of<TensorRole>(module)) return nb::make_tuple("tensor", role->tensor);
  const saved_model::ObjectClass own = saved_model::class_of(module);
  return nb::make_tuple(own.identifier, nb::bytes(own.metadata.data(), own.metadata.size()));
}

// Each parameter is (name, whether it is keyword-only, a tuple of its default or of nothing).
Module make_function(std::vector<ConcreteFunction> traces, nb::handle given) {
  Parameters parameters;
  for (const nb::handle one : given) {
    parameters.emplace_back(to_bytes(one[0]), std::nullopt, nb::cast<bool>(one[1]));
    if (nb::len(nb::object(one[2])) == 1) parameters.back().default_value = tree_from(one[2][0]);
  }
  return SavedFunction(std::move(traces), std::move(parameters));
}

nb::list parameters_of(const Module& module) {
  const SavedFunction function = SavedFunction::from(module).value();
  nb::list parameters;
  for (const auto& [name, fallback, keyword_only] : function.parameters()) {
    parameters.append(nb::make_tuple(
        name, keyword_only, fallback ? nb::make_tuple(to_python(*fallback)) : nb::make_tuple()));
  }
  return parameters;
}

nb::object call(const Module& module, const nb::tuple& args, const nb::dict& kwargs) {
  const SavedFunction function = SavedFunction::from(module).value();
  std::vector<Tree> arguments;
  SavedFunction::Keywords keywords;
  for (const nb::handle arg : args) arguments.push_back(tree_from(arg));
  for (const auto [name, arg] : kwargs) keywords.emplace(to_bytes(name), tree_from(arg));
  Tree result;
  {
    const Unlocked unlocked;
    result = function(arguments, keywords);
  }
  return to_python(result);
}

void save_model(const std::string& folder, const Module& root,
                const std::vector<std::pair<std::string, Module>>& signatures) {
  saved_model::SaveOptions options;
  for (const auto& [name, function] : signatures) {
    options.signatures.emplace(name, SavedFunction::from(function).value());
  }
  saved_model::save(folder, root, options);
}

Module load_model(const std::string& folder, const Strings& tags, bool allow_files) {
  const auto find_type = [](const std::string& name, const Strings& fields) {
    const nb::gil_scoped_acquire gil;
    return find_python_type(name, fields);
  };
  return saved_model::load(folder, {tags, allow_files, find_type});
}

void bind_modules(nb::module_& m) {
  nb::class_<Module>(m, "Module")
      .def(nb::init<>())
      .def_prop_ro("id", [](const Module& module) { return std::bit_cast<uintptr_t>(module.id()); })
      .def("add", add_member)
      .def("members", members_of)
      .def("count_variables", [](const Module& module) { return module.variables().size(); })
      .def("describe", describe)
      .def("set_class",
           [](const Module& module, std::string identifier, std::string metadata) {
             saved_model::set_class(module, {std::move(identifier), std::move(metadata)});
           })
      .def("call", call)
      .def("parameters", parameters_of)
      .def(
          "traces", [](const Module& f) { return SavedFunction::from(f).value().traces(); },
          nb::call_guard<Unlocked>());
  m.def("function_module", make_function);
  m.def("asset_module", [](const std::string& path) -> Module { return Asset(path); });
  m.def("save_model", save_model, nb::call_guard<Unlocked>());
  m.def("load_model", load_model, nb::call_guard<Unlocked>());
}

void bind_checkpoints(nb::module_& m) {
  const nb::call_guard<Unlocked> unlocked;
  nb::class_<RestoreStatus>(m, "RestoreStatus")
      .def("unused", &RestoreStatus::unused)
      .def("unrestored", &RestoreStatus::unrestored);
  m.def("save_variables", save_variables, unlocked);
  m.def("restore_variables", restore_variables, unlocked);
  m.def("latest_checkpoint", latest_checkpoint);
  m.def("record_checkpoint", io::record_checkpoint);
  m.def("load_checkpoint", [](const std::string& path) {
    nb::dict tensors;
    for (const auto& [name, value] : load_checkpoint(path)) tensors[nb::cast(name)] = value;
    return tensors;
  });
  nb::class_<Saver>(m, "Saver")
      .def("__init__", [](Saver* self, const std::vector<Variable>& variables,
                          int keep) { new (self) Saver(variables, {keep}); })
      .def("add", &Saver::add)
      .def("save", &Saver::save, nb::arg(), nb::arg().none(), unlocked)
      .def("restore", &Saver::restore, nb::arg(), nb::arg().none(), unlocked);
}

}  // namespace

void bind_saving(nb::module_& m) {
  bind_modules(m);
  bind_checkpoints(m);
}

}  // namespace brook::python
