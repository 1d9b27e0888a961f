#include "frontend/saving/signature_function.h"

#include <algorithm>
#include <cctype>

#include "core/errors.h"
#include "core/function_ref.h"
#include "frontend/saving/roles.h"
#include "graph/names.h"

namespace brook {
namespace {

using Kind = TypeSpec::Kind;

// "batch" and ".probes['left']" give "batch_probes_left".
std::string join_words(std::string name, std::string_view path) {
  bool is_new_word = true;
  for (const unsigned char c : path) {
    const bool is_letter = std::isalnum(c) != 0 || c == '_' || c >= 128;
    if (is_letter && is_new_word && !name.empty()) name += '_';
    if (is_letter) name += static_cast<char>(c);
    is_new_word = !is_letter;
  }
  return name;
}

// Names each tensor of the items of `container` after its item, and its place in that.
std::vector<std::string> name_tensors(const TypeSpec& container,
                                      FunctionRef<std::string(int)> name_of_item) {
  std::vector<std::string> names;
  NameTable taken;
  for (int i = 0; i < container.size(); ++i) {
    for (const std::string& path : container[i].tensor_paths()) {
      std::string name = join_words(name_of_item(i), path);
      if (std::ranges::find(names, name) != names.end()) name = taken.unique(name);
      taken.mark_as_used(name);
      names.push_back(std::move(name));
    }
  }
  return names;
}

std::vector<std::string> input_names(const TypeSpec& arguments,
                                     const std::vector<SavedFunction::Parameter>& parameters) {
  return name_tensors(arguments, [&](int i) -> std::string {
    if (is_keywords(arguments[i])) return "";
    return i < std::ssize(parameters) ? parameters[i].name : format("args_{}", i);
  });
}

std::vector<std::string> output_names(const TypeSpec& result) {
  if (result.kind() == Kind::kTensor) return {"output_0"};
  return name_tensors(result, [&](int i) {
    if (result.kind() == Kind::kExtension) return result.type()->fields()[i];
    const bool has_key = result.kind() == Kind::kMap && result.key(i).kind() == Kind::kString;
    return has_key ? result.key(i).as_string() : format("output_{}", i);
  });
}

}  // namespace

ConcreteFunction as_signature(const SavedFunction& function) {
  const std::vector<ConcreteFunction> traces = function.traces();
  if (traces.size() != 1) {
    throw invalid_argument(
        "a signature needs a function with one trace, not {}; give it an input signature",
        traces.size());
  }
  const ConcreteFunction& trace = traces[0];
  const std::vector<std::string> inputs = input_names(trace.parameters(), function.parameters());
  const std::vector<std::string> outputs = output_names(trace.result());
  if (outputs.empty()) throw invalid_argument("a signature must give at least one tensor");

  SavedFunction::Keywords keywords;
  std::vector<std::pair<std::string, TypeSpec>> fields;
  for (const TensorSpec& spec : trace.parameters().tensor_specs()) {
    keywords[inputs[fields.size()]];
    fields.emplace_back(inputs[fields.size()], spec);
  }
  const auto body = [&](const Tree& arguments) {
    Tensors flat;
    for (const std::string& name : inputs) flat.push_back(arguments[0][name].as_tensor());
    std::vector<std::pair<Tree, Tree>> named;
    for (const Tensor& output : trace.flat()(flat))
      named.emplace_back(outputs[named.size()], output);
    return Tree::map(std::move(named));
  };
  const TypeSpec all = TypeSpec::extension(pack_keywords(keywords).type(), fields);
  return ConcreteFunction::trace(body, TypeSpec::tuple({all}), "signature");
}

}  // namespace brook
