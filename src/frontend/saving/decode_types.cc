#include <algorithm>
#include <utility>

#include "brook/ragged.h"
#include "core/errors.h"
#include "frontend/saving/roles.h"
#include "frontend/saving/stored_types.h"

namespace brook {
namespace {

using io::StructuredValue;
using Stored = StructuredValue::Kind;
using SpecClass = StructuredValue::SpecClass;
using Fields = std::vector<std::pair<std::string, TypeSpec>>;

// Bounds what a damaged file can make the library allocate.
constexpr int64_t kMaxRaggedRank = 254;

std::vector<TypeSpec> decode_items(const StructuredValue& value, const FindType& find_type) {
  std::vector<TypeSpec> items;
  for (const StructuredValue& item : value.items) items.push_back(decode_spec(item, find_type));
  return items;
}

Fields decode_fields(const StructuredValue& value, const FindType& find_type) {
  Fields fields;
  for (size_t i = 0; i < value.keys.size(); ++i) {
    fields.emplace_back(value.keys[i], decode_spec(value.items[i], find_type));
  }
  return fields;
}

// A binding's type serves only if it lists the fields in the stored order, that of the tensors.
TypeSpec make_record(const std::string& name, const Fields& fields, const FindType& find_type) {
  std::vector<std::string> names;
  for (const auto& [field, spec] : fields) names.push_back(field);
  ExtensionTypePtr type = find_type ? find_type(name, names) : nullptr;
  if (type == nullptr || type->fields() != names)
    type = std::make_shared<ExtensionType>(name, names);
  return TypeSpec::extension(type, fields);
}

TypeSpec decode_ragged(const TypeSpec& state) {
  if (state[3].as_dtype() != DType::kInt64 || state.size() > 4) {
    throw unimplemented("a ragged tensor must have int64 row splits and dense values");
  }
  const int64_t ragged_rank = state[2].as_int();
  if (ragged_rank < 0 || ragged_rank > kMaxRaggedRank) {
    throw invalid_argument("a tensor cannot have ragged rank {}", ragged_rank);
  }
  return RaggedTensor::spec(state[1].as_dtype(), state[0].as_shape(),
                            static_cast<int>(ragged_rank));
}

TypeSpec decode_indexed_slices(const TypeSpec& state) {
  const PartialShape shape = state[0].as_shape();
  const PartialShape rows = state[4].as_shape();
  const bool has_shape = state[3].kind() != TypeSpec::Kind::kNone;
  return type_spec<IndexedSlices>(
      {{"values", {state[1].as_dtype(), rows + shape.slice(1)}},
       {"indices", {state[2].as_dtype(), rows}},
       {"dense_shape", has_shape ? TypeSpec(state[3].as_dtype(), {shape.rank()}) : TypeSpec()}});
}

TypeSpec decode_class(const StructuredValue& value, const FindType& find_type) try {
  const TypeSpec state = decode_spec(value.items[0], find_type);
  switch (value.spec_class) {
    case SpecClass::kSparse:
      return SparseTensor::spec(state[1].as_dtype(), state[0].as_shape());
    case SpecClass::kRagged:
      return decode_ragged(state);
    case SpecClass::kIndexedSlices:
      return decode_indexed_slices(state);
    case SpecClass::kExtension: {
      Fields fields;
      for (int i = 0; i < state.size(); ++i)
        fields.emplace_back(state[i][0].as_string(), state[i][1]);
      const std::string& name = value.text;
      return make_record(name.substr(0, name.size() - (name.ends_with(".Spec") ? 5 : 0)), fields,
                         find_type);
    }
  }
  throw unimplemented("the library has no type for TensorFlow's {}", value.text);
} catch (const Error& error) {
  if (error.code() == StatusCode::kUnimplemented) throw;
  throw data_loss("the description of a {} is malformed: {}", value.text, error.message());
}

// Empty unless it is a static value that the library has a type for.
std::optional<Tree> decode_default(const StructuredValue& value) try {
  return decode_spec(value, {}).pack({});
} catch (const Error&) {
  return std::nullopt;
}

const StructuredValue& item_at(const StructuredValue& record, std::string_view key) {
  static const StructuredValue none = {Stored::kUnreadable};
  const auto found = std::ranges::find(record.keys, key);
  return found == record.keys.end() ? none : record.items[found - record.keys.begin()];
}

}  // namespace

TypeSpec decode_spec(const StructuredValue& value, const FindType& find_type) {
  switch (value.kind) {
    case Stored::kNone:
      return {};
    case Stored::kBool:
      return value.integer != 0;
    case Stored::kInt:
      return value.integer;
    case Stored::kFloat:
      return value.real;
    case Stored::kString:
      return value.text;
    case Stored::kShape:
      return value.shape;
    case Stored::kDType:
      return value.dtype;
    case Stored::kTensorSpec:
      return {value.dtype, value.shape};
    case Stored::kTypeSpec:
      return decode_class(value, find_type);
    case Stored::kList:
      return TypeSpec::list(decode_items(value, find_type));
    case Stored::kTuple:
      return TypeSpec::tuple(decode_items(value, find_type));
    case Stored::kDict: {
      const Fields fields = decode_fields(value, find_type);
      return TypeSpec::map({fields.begin(), fields.end()});
    }
    case Stored::kNamedTuple:
      return make_record(std::string(kNamedTuplePrefix) + value.text,
                         decode_fields(value, find_type), find_type);
    case Stored::kUnreadable:
      break;
  }
  throw unimplemented("a function's signature holds a kind of value that the library lacks");
}

TypeSpec decode_arguments(const StructuredValue& value, const FindType& find_type) {
  if (value.kind != Stored::kTuple || value.items.size() != 2) {
    throw unimplemented("a function's arguments are not described");
  }
  std::vector<TypeSpec> items = decode_items(value.items[0], find_type);
  Fields keywords = decode_fields(value.items[1], find_type);
  std::ranges::sort(keywords, {}, &Fields::value_type::first);
  if (!keywords.empty()) items.push_back(make_record(std::string(kKeywordsType), keywords, {}));
  return TypeSpec::tuple(std::move(items));
}

std::vector<SavedFunction::Parameter> decode_parameters(const StructuredValue& value,
                                                        bool is_method) {
  const std::vector<StructuredValue>& names = item_at(value, "args").items;
  const std::vector<StructuredValue>& defaults = item_at(value, "defaults").items;
  std::vector<SavedFunction::Parameter> parameters;
  for (size_t i = is_method ? 1 : 0; i < names.size(); ++i) {
    const size_t from_end = names.size() - i;
    parameters.emplace_back(names[i].text,
                            from_end <= defaults.size()
                                ? decode_default(defaults[defaults.size() - from_end])
                                : std::nullopt);
  }
  for (const StructuredValue& name : item_at(value, "kwonlyargs").items) {
    parameters.emplace_back(
        name.text, decode_default(item_at(item_at(value, "kwonlydefaults"), name.text)), true);
  }
  return parameters;
}

}  // namespace brook
