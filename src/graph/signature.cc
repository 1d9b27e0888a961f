#include "graph/signature.h"

#include <algorithm>

#include "core/errors.h"
#include "graph/attr_kind.h"

namespace brook {
namespace {

// Far above real graphs; it keeps a damaged attr from asking for gigabytes of bookkeeping.
constexpr int64_t kLongestList = 1 << 24;

// The attr that gives the length of a list argument; empty for a single tensor.
const std::string& length_attr(const ArgDef& arg) {
  return arg.number_attr.empty() ? arg.type_list_attr : arg.number_attr;
}

// The length of the lists whose attr is not yet set. That can be told only if they all share one.
int implied_length(const OpDef& def, const Attrs& attrs, int num_inputs) {
  const std::string* open_attr = nullptr;
  int open_lists = 0;
  for (const ArgDef& arg : def.inputs) {
    const std::string& attr = length_attr(arg);
    if (attr.empty() || attrs.find(attr) != nullptr) {
      num_inputs -= arg_length(arg, attrs);
      continue;
    }
    if (open_attr != nullptr && *open_attr != attr) {
      throw invalid_argument("the inputs hold several lists, so attr '{}' or '{}' must be given",
                             *open_attr, attr);
    }
    open_attr = &attr;
    ++open_lists;
  }
  return open_lists == 0 ? 0 : std::max(num_inputs, 0) / open_lists;
}

void check_allowed(const AttrDef& attr, DType dtype) {
  if (attr.allowed_types.empty() ||
      std::ranges::find(attr.allowed_types, dtype) != attr.allowed_types.end())
    return;
  throw invalid_argument("attr '{}' is {}, but must be one of {}", attr.name, dtype,
                         attr.allowed_types);
}

void check_allowed(const AttrDef& attr, const std::string& text) {
  if (attr.allowed_strings.empty() ||
      std::ranges::find(attr.allowed_strings, text) != attr.allowed_strings.end())
    return;
  throw invalid_argument("attr '{}' is {}, but must be one of {}", attr.name, AttrValue(text),
                         attr.allowed_strings);
}

void check_attr(const AttrDef& attr, const AttrValue& value) {
  if (value.is_list() != attr.is_list || (value.kind() != attr.kind && value.size() > 0)) {
    throw invalid_argument("attr '{}' must be of kind {}, got {} ({})", attr.name,
                           attr_kind_name(attr.kind, attr.is_list),
                           attr_kind_name(value.kind(), value.is_list()), value);
  }
  if (attr.minimum && (attr.is_list ? value.size() : value.as_int()) < *attr.minimum) {
    throw invalid_argument("attr '{}' is {}, but must {} at least {}", attr.name, value,
                           attr.is_list ? "have a length of" : "be", *attr.minimum);
  }
  if (attr.kind == AttrValue::Kind::kType) {
    if (!attr.is_list) return check_allowed(attr, value.as_type());
    for (const DType dtype : value.as_types()) check_allowed(attr, dtype);
  } else if (attr.kind == AttrValue::Kind::kString) {
    if (!attr.is_list) return check_allowed(attr, value.as_string());
    for (const std::string& text : value.as_strings()) check_allowed(attr, text);
  }
}

}  // namespace

int arg_length(const ArgDef& arg, const Attrs& attrs) {
  if (!arg.type_list_attr.empty())
    return static_cast<int>(attrs[arg.type_list_attr].as_types().size());
  if (arg.number_attr.empty()) return 1;
  const int64_t length = attrs[arg.number_attr].as_int();
  if (length < 0 || length > kLongestList) {
    throw invalid_argument("attr '{}' is {}, but must be from 0 to {}", arg.number_attr, length,
                           kLongestList);
  }
  return static_cast<int>(length);
}

ArgTypes arg_types(std::span<const ArgDef> args, const Attrs& attrs) {
  ArgTypes types;
  for (const ArgDef& arg : args) {
    if (!arg.type_list_attr.empty()) {
      for (const DType dtype : attrs[arg.type_list_attr].as_types())
        types.push_back({dtype, arg.is_ref});
    } else {
      const DType dtype = arg.type_attr.empty() ? arg.dtype : attrs[arg.type_attr].as_type();
      types.resize(types.size() + arg_length(arg, attrs), {dtype, arg.is_ref});
    }
  }
  return types;
}

void infer_attrs(const OpDef& def, std::span<const DType> inputs, Attrs& attrs) {
  const int implied = implied_length(def, attrs, static_cast<int>(inputs.size()));
  for (const ArgDef& arg : def.inputs) {
    const bool is_open = !length_attr(arg).empty() && attrs.find(length_attr(arg)) == nullptr;
    const size_t length = is_open ? implied : arg_length(arg, attrs);
    const std::span<const DType> mine = inputs.first(std::min(length, inputs.size()));
    inputs = inputs.subspan(mine.size());
    if (is_open && !arg.number_attr.empty()) attrs.set(arg.number_attr, implied);
    if (is_open && !arg.type_list_attr.empty()) {
      attrs.set(arg.type_list_attr, std::vector<DType>(mine.begin(), mine.end()));
    }
    if (!arg.type_attr.empty() && attrs.find(arg.type_attr) == nullptr) {
      const auto known =
          std::ranges::find_if(mine, [](DType dtype) { return dtype != DType::kInvalid; });
      if (known != mine.end()) attrs.set(arg.type_attr, *known);
    }
  }
}

void complete_attrs(const OpDef& def, Attrs& attrs) {
  for (const AttrDef& attr : def.attrs) {
    if (const AttrValue* value = attrs.find(attr.name)) {
      check_attr(attr, *value);
    } else if (attr.default_value) {
      attrs.set(attr.name, *attr.default_value);
    } else {
      throw invalid_argument("attr '{}' ({}) is missing, and has no default", attr.name,
                             attr_kind_name(attr.kind, attr.is_list));
    }
  }
}

void check_inputs(const OpDef& def, const Attrs& attrs, std::span<const ArgType> inputs) {
  int64_t count = 0;
  for (const ArgDef& arg : def.inputs) count += arg_length(arg, attrs);
  if (count != std::ssize(inputs)) {
    throw invalid_argument("{} takes {} inputs, but got {}", def.name, count, inputs.size());
  }
  const ArgTypes wanted = arg_types(def.inputs, attrs);
  const auto name_of = [&](int index) -> const std::string& {
    const ArgDef* arg = def.inputs.data();
    while ((index -= arg_length(*arg, attrs)) >= 0) ++arg;
    return arg->name;
  };
  for (int i = 0; i < wanted.size(); ++i) {
    if (inputs[i].dtype == DType::kInvalid) continue;
    if (inputs[i].dtype != wanted[i].dtype) {
      throw invalid_argument(
          "input {} ('{}') is {}, but must be {}; dtypes are never converted without a cast", i,
          name_of(i), inputs[i].dtype, wanted[i].dtype);
    }
    if (wanted[i].is_ref && !inputs[i].is_ref) {
      throw invalid_argument("input {} ('{}') must be a reference to a variable, but is a value", i,
                             name_of(i));
    }
  }
}

}  // namespace brook
