#pragma once

// A tree of modules, with its variables and functions, as a SavedModel that TensorFlow loads too;
// and any SavedModel as such a tree. To only run a model's signatures, `Model` is enough.
//
//     net.add("predict", SavedFunction(function(..., {.input_signature = ...}), {"batch"}));
//     saved_model::save("model", net);
//     Tensor y = saved_model::load("model").function("predict").call<Tensor>(batch);

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "brook/function.h"
#include "brook/module.h"

namespace brook {

/// A function as a member of a module, so that its traces are saved with that. A loaded one has
/// only those traces. It is differentiable, and any number of threads may call it.
class BROOK_API SavedFunction : public Module {
 public:
  struct BROOK_API Parameter {
    Parameter(const char* name);
    Parameter(std::string name, std::optional<Tree> default_value = {}, bool keyword_only = false);

    std::string name;
    std::optional<Tree> default_value;  ///< A static value.
    bool keyword_only = false;
  };
  using Keywords = std::map<std::string, Tree>;

  /// What is saved are the traces that `function` has by then, or that of its input signature.
  /// `parameters` give the arguments their names, also in a signature, and their defaults.
  explicit SavedFunction(const TreeFunction& function, std::vector<Parameter> parameters = {});
  explicit SavedFunction(std::vector<ConcreteFunction> traces,
                         std::vector<Parameter> parameters = {});
  /// The function that `module` is, if it is one.
  static std::optional<SavedFunction> from(const Module& module);

  /// Calls the most specific trace that the arguments fit; a number may stand for a tensor. Throws
  /// `kInvalidArgument`, which lists the traces, if there is no matching one.
  Tree operator()(const std::vector<Tree>& arguments, const Keywords& keywords = {}) const;
  /// The same with C++ types: `f.call<Masked>(batch, true)`.
  template <class Result = Tree, Structured... Args>
  Result call(const Args&... arguments) const {
    return detail::result_from<Result>((*this)({to_tree(arguments)...}));
  }

  /// The parameters of a trace are a tuple. If it takes keyword-only arguments, the last item is an
  /// extension type "brook.Keywords", with a field for each.
  std::vector<ConcreteFunction> traces() const;
  const std::vector<Parameter>& parameters() const;

 private:
  explicit SavedFunction(const Module& module) : Module(module) {}
};

/// A file that is copied into a SavedModel, such as a vocabulary.
class BROOK_API Asset : public Module {
 public:
  explicit Asset(const std::string& path);
  static std::optional<Asset> from(const Module& module);

  /// A string scalar. In a loaded model, and in its functions, that names the copy.
  Tensor path() const;

 private:
  explicit Asset(const Module& module) : Module(module) {}
};

namespace saved_model {

struct SaveOptions {
  /// What `Model`, the C API and TensorFlow Serving can run, by name. Each must have one trace. Its
  /// tensors are named after their places: "batch_values" for a parameter's field, and for results
  /// a map's key, a field's name or "output_0".
  ///
  /// By default those of a loaded root; or, if the root holds just one function that has just one
  /// trace, that as "serving_default".
  std::map<std::string, SavedFunction> signatures = {};
};

/// Writes `root` and all that it holds, and the variables and lookup tables that its functions use.
///
/// This is atomic: after a kill or a full disk, `folder` holds the earlier model or the new one,
/// whole. Other files in it stay. Throws `kInvalidArgument` for a function that has no trace, or
/// that takes or captures what the format cannot hold.
BROOK_API void save(const std::string& folder, const Module& root, const SaveOptions& options = {});

/// A loaded object. It is a module like any other: its variables train, and it can be saved again,
/// alone or inside another.
class BROOK_API Object : public Module {
 public:
  explicit Object(const Module& module) : Module(module) {}

  /// These throw `kNotFound`, which lists the members.
  Object object(std::string_view name) const;
  SavedFunction function(std::string_view name) const;
  /// It takes tensors, in the order of its `parameters()` or by name, and gives a map of tensors.
  SavedFunction signature(std::string_view name = "serving_default") const;

  /// Calls its function "__call__".
  template <class Result = Tree, Structured... Args>
  Result call(const Args&... arguments) const {
    return function("__call__").call<Result>(arguments...);
  }
};

struct LoadOptions {
  /// Chooses one of the model's graphs. By default the only one, or else that tagged "serve".
  std::vector<std::string> tags = {};
  /// Whether its functions may read and write any file. Otherwise the call of one that touches a
  /// file throws `kPermissionDenied`, and tables are filled only from the model's own folder.
  bool allow_files = false;
  /// For a binding: the type to use for an extension type of this name and these fields, or null.
  /// The name of a named tuple of Python's is "namedtuple.Point".
  std::function<ExtensionTypePtr(const std::string&, const std::vector<std::string>&)> find_type =
      {};
};

/// Loads a SavedModel's objects, with variables of their own. One from TensorFlow 1, and a
/// GraphDef file, have just "signatures" and "variables". A member that would lead back to its
/// holder is left out.
///
/// Throws `kNotFound` if `folder` holds no SavedModel, and `kDataLoss` if a file is damaged.
BROOK_API Object load(const std::string& folder, const LoadOptions& options = {});

}  // namespace saved_model
}  // namespace brook
