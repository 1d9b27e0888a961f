#include <utility>

#include "brook/ragged.h"
#include "core/errors.h"
#include "frontend/saving/roles.h"
#include "frontend/saving/stored_types.h"
#include "graph/names.h"

namespace brook {
namespace {

using io::StructuredValue;
using Kind = TypeSpec::Kind;
using Stored = StructuredValue::Kind;
using SpecClass = StructuredValue::SpecClass;

StructuredValue encode_items(Stored kind, const TypeSpec& container) {
  StructuredValue value{kind};
  for (int i = 0; i < container.size(); ++i) value.items.push_back(encode_spec(container[i]));
  return value;
}

StructuredValue encode_map(const TypeSpec& map) {
  StructuredValue value = encode_items(Stored::kDict, map);
  for (int i = 0; i < map.size(); ++i) {
    if (map.key(i).kind() != Kind::kString) {
      throw invalid_argument("the keys of a saved map must be strings, not {}", map.key(i));
    }
    value.keys.push_back(map.key(i).as_string());
  }
  return value;
}

StructuredValue encode_class(const TypeSpec& spec, SpecClass spec_class, std::string name,
                             std::vector<TypeSpec> state) {
  return {.kind = Stored::kTypeSpec,
          .spec_class = spec_class,
          .text = std::move(name),
          .integer = spec.num_tensors(),
          .items = {encode_spec(TypeSpec::tuple(std::move(state)))}};
}

StructuredValue encode_ragged(const TypeSpec& spec) {
  const TensorSpec values = spec["flat_values"].as_tensor();
  const std::vector<TensorSpec> splits = spec["nested_row_splits"].tensor_specs();
  const int ragged_rank = static_cast<int>(splits.size());
  const int64_t count = splits.empty() ? kUnknown : splits[0].shape.dim(0);
  const PartialShape shape = PartialShape{count == kUnknown ? kUnknown : count - 1} +
                             PartialShape::unknown(ragged_rank) + values.shape.slice(1);
  return encode_class(spec, SpecClass::kRagged, "RaggedTensorSpec",
                      {shape, values.dtype, ragged_rank, DType::kInt64});
}

StructuredValue encode_indexed_slices(const TypeSpec& spec) {
  const TensorSpec values = spec["values"].as_tensor();
  const TensorSpec indices = spec["indices"].as_tensor();
  const TypeSpec dense = spec["dense_shape"];
  return encode_class(spec, SpecClass::kIndexedSlices, "IndexedSlicesSpec",
                      {PartialShape{kUnknown} + values.shape.slice(1), values.dtype, indices.dtype,
                       dense.kind() == Kind::kNone ? TypeSpec() : TypeSpec(dense.as_tensor().dtype),
                       indices.shape});
}

StructuredValue encode_extension(const TypeSpec& spec) {
  const std::string& name = spec.type()->name();
  if (name == extension_type<RaggedTensor>()->name()) return encode_ragged(spec);
  if (name == extension_type<IndexedSlices>()->name()) return encode_indexed_slices(spec);
  if (name == extension_type<SparseTensor>()->name()) {
    return encode_class(spec, SpecClass::kSparse, "SparseTensorSpec",
                        {spec["shape"], spec["values"].as_tensor().dtype});
  }
  if (name.starts_with(kNamedTuplePrefix)) {
    StructuredValue value = encode_items(Stored::kNamedTuple, spec);
    value.text = name.substr(kNamedTuplePrefix.size());
    value.keys = spec.type()->fields();
    return value;
  }
  std::vector<TypeSpec> fields;
  for (const std::string& field : spec.type()->fields()) {
    fields.push_back(TypeSpec::tuple({field, spec[field]}));
  }
  return encode_class(spec, SpecClass::kExtension, name + ".Spec", std::move(fields));
}

}  // namespace

StructuredValue encode_spec(const TypeSpec& spec) {
  switch (spec.kind()) {
    case Kind::kTensor:
      return {.kind = Stored::kTensorSpec,
              .dtype = spec.as_tensor().dtype,
              .shape = spec.as_tensor().shape};
    case Kind::kNone:
      return {};
    case Kind::kBool:
      return {.kind = Stored::kBool, .integer = spec.as_bool() ? 1 : 0};
    case Kind::kInt:
      return {.kind = Stored::kInt, .integer = spec.as_int()};
    case Kind::kFloat:
      return {.kind = Stored::kFloat, .real = spec.as_float()};
    case Kind::kString:
      return {.kind = Stored::kString, .text = spec.as_string()};
    case Kind::kShape:
      return {.kind = Stored::kShape, .shape = spec.as_shape()};
    case Kind::kDType:
      return {.kind = Stored::kDType, .dtype = spec.as_dtype()};
    case Kind::kTuple:
      return encode_items(Stored::kTuple, spec);
    case Kind::kList:
      return encode_items(Stored::kList, spec);
    case Kind::kMap:
      return encode_map(spec);
    case Kind::kExtension:
      return encode_extension(spec);
    case Kind::kOpaque:
      break;
  }
  throw invalid_argument("a saved function cannot take or give {}; capture it instead", spec);
}

StructuredValue encode_arguments(const TypeSpec& parameters) {
  if (parameters.kind() != Kind::kTuple) {
    throw invalid_argument("the parameters of a saved trace must be a tuple, not {}", parameters);
  }
  StructuredValue positional{Stored::kTuple};
  StructuredValue keywords{Stored::kDict};
  for (int i = 0; i < parameters.size(); ++i) {
    const TypeSpec item = parameters[i];
    if (!is_keywords(item)) {
      positional.items.push_back(encode_spec(item));
      continue;
    }
    keywords = encode_items(Stored::kDict, item);
    keywords.keys = item.type()->fields();
    for (size_t k = 0; k < keywords.keys.size(); ++k) {
      if (keywords.items[k].kind == Stored::kTensorSpec) keywords.items[k].text = keywords.keys[k];
    }
  }
  return {.kind = Stored::kTuple, .items = {std::move(positional), std::move(keywords)}};
}

StructuredValue encode_parameters(const std::vector<SavedFunction::Parameter>& parameters) {
  NameTable taken;
  std::vector<TypeSpec> names;
  std::vector<TypeSpec> defaults;  // Of the last positional ones.
  std::vector<TypeSpec> keyword_names;
  std::vector<std::pair<Tree, TypeSpec>> keyword_defaults;
  for (const auto& [name, fallback, keyword_only] : parameters) {
    taken.mark_as_used(name);
    (keyword_only ? keyword_names : names).emplace_back(name);
    if (fallback && fallback->num_tensors() > 0) {
      throw invalid_argument("the default of the parameter '{}' must not hold a tensor", name);
    }
    if (keyword_only) {
      if (fallback) keyword_defaults.emplace_back(name, TypeSpec::of(*fallback));
    } else if (fallback) {
      defaults.push_back(TypeSpec::of(*fallback));
    } else if (!defaults.empty()) {
      throw invalid_argument("the parameter '{}' needs a default, as an earlier one has", name);
    }
  }
  StructuredValue value = encode_items(
      Stored::kNamedTuple,
      TypeSpec::tuple({TypeSpec::list(names), taken.unique("args"), taken.unique("kwargs"),
                       defaults.empty() ? TypeSpec() : TypeSpec::tuple(defaults),
                       TypeSpec::list(keyword_names),
                       keyword_defaults.empty() ? TypeSpec() : TypeSpec::map(keyword_defaults),
                       TypeSpec::map({})}));
  value.text = "FullArgSpec";
  value.keys = {"args",       "varargs",        "varkw",      "defaults",
                "kwonlyargs", "kwonlydefaults", "annotations"};
  return value;
}

}  // namespace brook
