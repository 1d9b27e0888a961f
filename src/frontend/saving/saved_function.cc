// Matching the arguments of a call with the traces of a function.

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/function_ref.h"
#include "frontend/saving/roles.h"

namespace brook {
namespace {

using Kind = Tree::Kind;
using Parameters = std::vector<SavedFunction::Parameter>;

// The arguments as a trace takes them: by position as far as they have one, and with defaults.
Tree bind_arguments(const Parameters& parameters, std::vector<Tree> arguments,
                    SavedFunction::Keywords keywords) {
  size_t position = 0;
  for (const auto& [name, fallback, keyword_only] : parameters) {
    if (!keyword_only && position++ < arguments.size()) {
      if (keywords.contains(name)) throw invalid_argument("the argument '{}' is given twice", name);
      continue;
    }
    if (!keywords.contains(name) && !fallback) {
      throw invalid_argument("the argument '{}' is missing", name);
    }
    if (fallback) keywords.emplace(name, *fallback);
    if (!keyword_only) arguments.push_back(keywords.extract(name).mapped());
  }
  if (!keywords.empty()) arguments.push_back(pack_keywords(keywords));
  return Tree::tuple(std::move(arguments));
}

bool is_sequence(Kind kind) { return kind == Kind::kTuple || kind == Kind::kList; }

Tree as_tensor(const Tree& value, DType dtype) try {
  switch (value.kind()) {
    case Kind::kBool:
      return Operand(value.as_bool()).tensor(dtype);
    case Kind::kInt:
      return Operand(value.as_int()).tensor(dtype);
    case Kind::kFloat:
      return Operand(value.as_float()).tensor(dtype);
    case Kind::kString:
      return tensor(value.as_string());
    default:
      return TreeTraits<Variable>::fits(value) ? Tree(from_tree<Variable>(value).read()) : value;
  }
} catch (const Error&) {
  return value;  // Which fits no trace, and is reported as that.
}

// `value` as near to `spec` as conversions bring it: to tensors, and between tuples and lists.
Tree converted(const Tree& value, const TypeSpec& spec) {
  if (spec.kind() == Kind::kTensor) return as_tensor(value, spec.as_tensor().dtype);
  const bool are_sequences = is_sequence(spec.kind()) && is_sequence(value.kind());
  const bool are_alike = are_sequences || (spec.is_container() && spec.kind() == value.kind());
  if (!are_alike || spec.size() != value.size()) return value;
  if (spec.kind() == Kind::kExtension && !is_keywords(spec)) return value;
  std::vector<Tree> items;
  for (int i = 0; i < value.size(); ++i) items.push_back(converted(value[i], spec[i]));
  if (!are_sequences) return value.with_items(std::move(items));
  return spec.kind() == Kind::kList ? Tree::list(std::move(items)) : Tree::tuple(std::move(items));
}

// The most specific of the traces that `given` fits; null if it fits none.
const ConcreteFunction* best_trace(const std::vector<ConcreteFunction>& traces,
                                   FunctionRef<TypeSpec(const TypeSpec& wanted)> given) {
  const ConcreteFunction* best = nullptr;
  bool is_sure = false;  // Not only compatible, as a symbolic tensor of unknown shape is.
  for (const ConcreteFunction& trace : traces) {
    const TypeSpec spec = given(trace.parameters());
    if (!spec.is_compatible_with(trace.parameters())) continue;
    const bool sure = spec.is_subtype_of(trace.parameters());
    if (best != nullptr && sure == is_sure &&
        !trace.parameters().is_subtype_of(best->parameters())) {
      continue;
    }
    if (sure || !is_sure) best = &trace;
    is_sure = is_sure || sure;
  }
  return best;
}

Tree call_best_trace(const std::vector<ConcreteFunction>& traces, const Tree& arguments) {
  const TypeSpec given = TypeSpec::of(arguments);
  if (const auto* exact = best_trace(traces, [&](const TypeSpec&) { return given; })) {
    return (*exact)(arguments);
  }
  if (const auto* near = best_trace(
          traces, [&](const TypeSpec& spec) { return TypeSpec::of(converted(arguments, spec)); })) {
    return (*near)(converted(arguments, near->parameters()));
  }
  std::string offered;
  for (const ConcreteFunction& trace : traces) offered += format("\n  {}", trace.parameters());
  throw invalid_argument("the saved function has no trace matching the arguments {}; {}{}", given,
                         traces.empty() ? "it has none that can be loaded" : "it takes", offered);
}

}  // namespace

SavedFunction::Parameter::Parameter(const char* name) : name(name) {}

SavedFunction::Parameter::Parameter(std::string name, std::optional<Tree> default_value,
                                    bool keyword_only)
    : name(std::move(name)), default_value(std::move(default_value)), keyword_only(keyword_only) {}

SavedFunction::SavedFunction(const TreeFunction& function, Parameters parameters) {
  const auto role = std::make_shared<FunctionRole>();
  role->source = function;
  role->parameters = std::move(parameters);
  set_role(role);
}

SavedFunction::SavedFunction(std::vector<ConcreteFunction> traces, Parameters parameters) {
  const auto role = std::make_shared<FunctionRole>();
  role->traces = std::move(traces);
  role->parameters = std::move(parameters);
  set_role(role);
}

std::optional<SavedFunction> SavedFunction::from(const Module& module) {
  return role_of<FunctionRole>(module) ? std::optional(SavedFunction(module)) : std::nullopt;
}

Tree SavedFunction::operator()(const std::vector<Tree>& arguments, const Keywords& keywords) const {
  const auto role = role_of<FunctionRole>(*this);
  const Tree bound = bind_arguments(role->parameters, arguments, keywords);
  if (!role->source) return call_best_trace(role->traces, bound);
  const auto& signature = role->source->options().input_signature;
  return (*role->source)(signature ? converted(bound, TypeSpec::tuple(*signature)) : bound);
}

std::vector<ConcreteFunction> SavedFunction::traces() const {
  const auto role = role_of<FunctionRole>(*this);
  return role->source ? role->source->concrete_functions() : role->traces;
}

const Parameters& SavedFunction::parameters() const {
  return role_of<FunctionRole>(*this)->parameters;
}

Tree pack_keywords(const SavedFunction::Keywords& keywords) {
  std::vector<std::string> names;
  std::vector<Tree> values;
  for (const auto& [name, value] : keywords) {
    names.push_back(name);
    values.push_back(value);
  }
  return Tree::extension(std::make_shared<ExtensionType>(std::string(kKeywordsType), names),
                         std::move(values));
}

}  // namespace brook
