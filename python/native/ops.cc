// Applying any op of the registry, with TensorFlow's rules for converting its inputs.

#include <algorithm>

#include "core/errors.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"
#include "native/areas.h"
#include "native/attrs.h"
#include "native/graph.h"

namespace brook::python {
namespace {

struct Input {
  const ArgDef* arg;
  nb::object value;
  Tensor tensor = {};
};
using Inputs = std::vector<Input>;

bool is_list(const ArgDef& arg) { return !arg.number_attr.empty() || !arg.type_list_attr.empty(); }

Attrs attrs_for(const OpDef& def, const nb::kwargs& given) {
  Attrs attrs;
  for (const auto [key, value] : given) {
    const auto name = nb::cast<std::string_view>(key);
    const AttrDef* attr = def.find_attr(name);
    if (attr == nullptr)
      throw_python(PyExc_TypeError, format("op {} has no attr '{}'", def.name, name));
    if (!value.is_none()) attrs.set(name, to_attr(*attr, value));
  }
  return attrs;
}

// Spreads the lists out, and notes their lengths.
Inputs flat_inputs(const OpDef& def, const nb::args& given, Attrs& attrs) {
  if (given.size() != def.inputs.size()) {
    throw_python(PyExc_TypeError, format("op {} takes {} inputs, got {}", def.name,
                                         def.inputs.size(), given.size()));
  }
  Inputs inputs;
  inputs.reserve(given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    const ArgDef& arg = def.inputs[i];
    const int64_t before = std::ssize(inputs);
    if (!is_list(arg)) {
      inputs.push_back({&arg, given[i]});
      continue;
    }
    for (const nb::handle item : given[i]) inputs.push_back({&arg, nb::borrow(item)});
    if (!arg.number_attr.empty()) attrs.set(arg.number_attr, std::ssize(inputs) - before);
  }
  return inputs;
}

// A value without a dtype, where no other input decides one.
Tensor convert_freely(const AttrDef& attr, nb::handle value) {
  Tensor own = convert(value);
  const std::vector<DType>& allowed = attr.allowed_types;
  if (allowed.empty() || std::ranges::find(allowed, own.dtype()) != allowed.end()) return own;
  if (attr.default_value) return convert(value, attr.default_value->as_type());
  const bool is_index = std::ranges::all_of(allowed, is_integer);
  return is_index && (own.dtype() == DType::kInt32 || own.size() == 0) ? convert(value, allowed[0])
                                                                       : own;
}

// The inputs that have a dtype go first, and decide that of the others.
void convert_inputs(const OpDef& def, Inputs& inputs, Attrs& attrs) {
  for (const bool is_first_pass : {true, false}) {
    for (Input& input : inputs) {
      if (input.tensor.defined() || (is_first_pass && !has_own_dtype(input.value))) continue;
      const std::string& attr = input.arg->type_attr;
      const AttrValue* decided = attr.empty() ? nullptr : attrs.find(attr);
      const DType wanted = decided != nullptr ? decided->as_type() : input.arg->dtype;
      const bool is_free = !is_first_pass && !attr.empty() && decided == nullptr;
      input.tensor = is_free ? convert_freely(*def.find_attr(attr), input.value)
                             : convert(input.value, wanted);
      const DType dtype = input.tensor.dtype();
      if (!attr.empty() && decided == nullptr) attrs.set(attr, dtype);
      if (wanted != DType::kInvalid && dtype != wanted && Trace::current() != nullptr) {
        throw_python(
            PyExc_TypeError,
            format("input '{}' of op {} has dtype {}, which does not match {}; use tf.cast",
                   input.arg->name, def.name, dtype, wanted));
      }
    }
  }
}

void note_type_lists(const OpDef& def, const Inputs& inputs, Attrs& attrs) {
  for (const ArgDef& arg : def.inputs) {
    if (arg.type_list_attr.empty() || attrs.find(arg.type_list_attr) != nullptr) continue;
    std::vector<DType> dtypes;
    for (const Input& input : inputs) {
      if (input.arg == &arg) dtypes.push_back(input.tensor.dtype());
    }
    attrs.set(arg.type_list_attr, std::move(dtypes));
  }
}

// In a trace, a dtype that the op does not take is a TypeError, as in TensorFlow.
void check_dtypes(const OpDef& def, const Attrs& attrs) {
  for (const AttrDef& attr : def.attrs) {
    const AttrValue* value = attrs.find(attr.name);
    if (value == nullptr || attr.is_list || attr.allowed_types.empty()) continue;
    if (std::ranges::find(attr.allowed_types, value->as_type()) != attr.allowed_types.end())
      continue;
    throw_python(PyExc_TypeError, format("op {} does not take {} for '{}', only {}", def.name,
                                         value->as_type(), attr.name, attr.allowed_types));
  }
}

nb::object structured(const OpDef& def, Attrs& attrs, std::vector<Tensor> outputs) {
  if (def.outputs.size() == 1 && !is_list(def.outputs[0])) return wrap(std::move(outputs[0]));
  if (def.outputs.empty()) return last_operation();
  complete_attrs(def, attrs);
  nb::list results;
  auto next = outputs.begin();
  for (const ArgDef& arg : def.outputs) {
    const auto first = std::exchange(next, next + arg_length(arg, attrs));
    results.append(is_list(arg) ? nb::cast(std::vector(first, next)) : wrap(*first));
  }
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

nb::object apply(std::string_view name, const nb::args& args, const nb::kwargs& kwargs) {
  const OpDef& def = op_registry().at(name);
  Attrs attrs = attrs_for(def, kwargs);
  Inputs inputs = flat_inputs(def, args, attrs);
  convert_inputs(def, inputs, attrs);
  note_type_lists(def, inputs, attrs);
  if (Trace::current() != nullptr) check_dtypes(def, attrs);

  const std::source_location location = user_location();
  Operands operands = {};
  for (const Input& input : inputs) operands.push_back({input.tensor, location});
  std::vector<Tensor> outputs;
  {
    const Unlocked unlocked;
    outputs = apply_op(name, operands, attrs);
  }
  return structured(def, attrs, std::move(outputs));
}

// (inputs, outputs, [(attr, whether it has a default, that default)]), without the attrs that the
// inputs imply.
nb::object describe(std::string_view name) {
  const OpDef* def = op_registry().find(name);
  if (def == nullptr) return nb::none();
  nb::list inputs;
  nb::list outputs;
  nb::list attrs;
  for (const ArgDef& arg : def->inputs) inputs.append(arg.name);
  for (const ArgDef& arg : def->outputs) outputs.append(arg.name);
  for (const AttrDef& attr : def->attrs) {
    const auto implies = [&](const ArgDef& arg) {
      return arg.type_attr == attr.name || arg.number_attr == attr.name ||
             arg.type_list_attr == attr.name;
    };
    if (std::ranges::any_of(def->inputs, implies)) continue;
    attrs.append(nb::make_tuple(attr.name, attr.default_value.has_value(),
                                attr.default_value ? from_attr(*attr.default_value) : nb::none()));
  }
  return nb::make_tuple(inputs, outputs, attrs);
}

bool is_ordinary(PyObject* value, int depth) {
  static const nb::handle composite = package_object("_composite", "CompositeTensor");
  if (const Tensor* tensor = tensor_in(value)) return !tensor->is_symbolic();
  if (!PyList_Check(value) && !PyTuple_Check(value)) {
    return PyObject_TypeCheck(value, reinterpret_cast<PyTypeObject*>(composite.ptr())) == 0;
  }
  for (Py_ssize_t i = 0; depth > 0 && i < PySequence_Fast_GET_SIZE(value); ++i) {
    if (!is_ordinary(PySequence_Fast_GET_ITEM(value, i), depth - 1)) return false;
  }
  return true;
}

bool is_ordinary_call(const nb::tuple& args, const nb::dict& kwargs) {
  if (Trace::current() != nullptr || !is_ordinary(args.ptr(), 2)) return false;
  for (const auto [key, value] : kwargs) {  // NOLINT(readability-use-anyofallof): not a range.
    if (!is_ordinary(value.ptr(), 1)) return false;
  }
  return true;
}

}  // namespace

void bind_ops(nb::module_& m) {
  m.def("op", apply);
  m.def("describe_op", describe);
  m.def("is_ordinary_call", is_ordinary_call);
  m.def("op_names", [] {
    nb::list names;
    for (const OpDef* def : op_registry().all()) {
      if (!def->name.starts_with('_')) names.append(def->name);
    }
    return names;
  });
}

}  // namespace brook::python
