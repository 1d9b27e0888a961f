// Variable scopes and `get_variable`. Options pass both ways as dicts with TensorFlow's keywords.

#include "brook/variable_scope.h"
#include "native/areas.h"
#include "native/options.h"

namespace brook::python {
namespace {

// `_core.ScopeState`.
struct ScopeState {
  std::shared_ptr<ScopeSettings> settings;
};

struct PythonPartitioner {
  std::vector<int64_t> operator()(const Shape& shape, DType dtype) const {
    const nb::gil_scoped_acquire gil;
    nb::dict result;
    result["partitioner's result"] =
        function.get()(nb::arg("shape") = wrap(PartialShape(shape)), nb::arg("dtype") = dtype);
    return Options(result).integers("partitioner's result");
  }

  Shared function;
};

// Calls `function(next, request)`, where `next` takes a request too. Both give a `_core.Weight`.
struct PythonGetter {
  Weight operator()(const Getter& next, const VariableRequest& request) const;

  Shared function;
};

// The options that scopes and `get_variable` both have.
template <class Target>
void read_shared(const Options& given, Target& options) {
  if (given.has("initializer")) options.initializer = given.initializer("initializer");
  if (given.has("regularizer")) options.regularizer = given.mapping("regularizer");
  if (given.has("constraint")) options.constraint = given.mapping("constraint");
  if (given.has("caching_device")) options.caching_device = given.text("caching_device");
  if (given.has("dtype")) options.dtype = to_dtype(given["dtype"]);
  if (given.has("use_resource")) options.use_resource = given.flag("use_resource");
  if (given.has("partitioner")) {
    options.partitioner = PythonPartitioner{Shared(given["partitioner"])};
  }
  if (given.has("custom_getter")) {
    options.custom_getter = PythonGetter{Shared(given["custom_getter"])};
  }
}

template <class Source>
nb::dict describe_shared(const Source& options, Reuse reuse) {
  nb::dict items;
  items["initializer"] = callable_in(options.initializer);
  items["regularizer"] = callable_in(options.regularizer);
  items["constraint"] = callable_in(options.constraint);
  items["caching_device"] = options.caching_device;
  items["dtype"] = options.dtype;
  items["use_resource"] = options.use_resource;
  items["partitioner"] = callable_in<PythonPartitioner>(options.partitioner);
  items["custom_getter"] = callable_in<PythonGetter>(options.custom_getter);
  items["reuse"] = static_cast<int>(reuse);
  return items;
}

Reuse read_reuse(const Options& given) { return static_cast<Reuse>(given.integer("reuse")); }

ScopeOptions read_scope(const Options& given) {
  ScopeOptions options = {.default_name = given.text("default_name"),
                          .reuse = read_reuse(given),
                          .auxiliary_name_scope = given.flag("auxiliary_name_scope", true)};
  read_shared(given, options);
  return options;
}

VariableRequest read_request(const Options& given) {
  GetVariableOptions options = {.trainable = given.flag("trainable", true),
                                .origin = given.text("origin")};
  read_shared(given, options);
  if (given.has("initial_value")) options.initial_value = require_tensor(given["initial_value"]);
  return {given.text("name"), to_shape(given["shape"]), read_reuse(given), options};
}

Weight PythonGetter::operator()(const Getter& next, const VariableRequest& request) const {
  const nb::gil_scoped_acquire gil;
  nb::dict items = describe_shared(request.options, request.reuse);
  items["name"] = request.name;
  items["shape"] = request.shape;
  items["initial_value"] = request.options.initial_value;
  items["trainable"] = request.options.trainable;
  items["origin"] = request.options.origin;
  const auto lent = std::make_shared<Getter>(next);  // It refers to the caller's locals.
  const auto call_next = [weak = std::weak_ptr(lent)](const nb::dict& passed) {
    if (const auto getter = weak.lock()) return (*getter)(read_request(Options(passed)));
    throw_python(PyExc_RuntimeError, "a custom getter must call `getter` before it returns");
  };
  return nb::cast<Weight>(function.get()(nb::cpp_function(call_next), items));
}

Scope open_scope(nb::handle name_or_scope, const nb::dict& given) {
  const ScopeOptions options = read_scope(Options(given));
  if (nb::isinstance<ScopeState>(name_or_scope)) {
    return Scope::of<VariableScope>(*nb::cast<ScopeState>(name_or_scope).settings, options);
  }
  return Scope::of<VariableScope>(to_bytes(name_or_scope), options);
}

// Sets each option that is a key of `given`, or clears it if that is None.
void update(const ScopeState& scope, const nb::dict& given) {
  ScopeOptions& options = scope.settings->options;
  const auto clear = [&](const char* key, auto& option) {
    if (given.contains(key)) option = {};
  };
  clear("initializer", options.initializer);
  clear("regularizer", options.regularizer);
  clear("caching_device", options.caching_device);
  clear("partitioner", options.partitioner);
  clear("custom_getter", options.custom_getter);
  read_shared(Options(given), options);
  if (given.contains("reuse")) options.reuse = read_reuse(Options(given));
}

void bind_weight(nb::module_& m) {
  nb::class_<Weight>(m, "Weight")
      .def(nb::init<Variable>())
      .def(nb::init<Tensor>())
      .def_prop_ro("parts", [](const Weight& weight) { return weight.parts(); })
      .def_prop_ro("axis", &Weight::axis)
      .def_prop_ro("name", &Weight::name)
      .def_prop_ro("dtype", &Weight::dtype)
      .def_prop_ro("shape", &Weight::shape)
      .def("read", &Weight::read)
      .def("gather", [](const Weight& weight, const Tensor& rows) { return weight.gather(rows); });
  m.def("constraint_of", [](const Variable& v) { return callable_in(v.options().constraint); });
  m.def("penalty_of", [](const Variable& variable) {
    const Regularizer& regularizer = variable.options().regularizer;
    return regularizer ? regularizer(variable) : Tensor();
  });
}

}  // namespace

void bind_variable_scopes(nb::module_& m) {
  bind_weight(m);
  nb::class_<ScopeState>(m, "ScopeState")
      .def_prop_ro("id", [](const ScopeState& s) { return std::bit_cast<uintptr_t>(&*s.settings); })
      .def_prop_ro("name", [](const ScopeState& s) { return s.settings->name; })
      .def_prop_ro("name_scope", [](const ScopeState& s) { return s.settings->name_scope; })
      .def("options",
           [](const ScopeState& s) {
             return describe_shared(s.settings->options, s.settings->options.reuse);
           })
      .def("update", update);
  m.def("variable_scope", open_scope);
  m.def("current_variable_scope", [] { return ScopeState{VariableScope::current()}; });
  m.def("get_variable", [](const nb::dict& given) {
    const VariableRequest request = read_request(Options(given));
    return get_variable(request.name, request.shape, request.options);
  });
  m.def("stored_variables", [] { return VariableStore::current().variables(); });
  m.def("partition",
        [](const PartialShape& shape, DType dtype, int64_t limit, int axis, bool by_bytes) {
          const auto make = by_bytes ? variable_axis_size_partitioner : fixed_size_partitioner;
          return make(limit, axis)(shape.dims(), dtype);
        });
}

}  // namespace brook::python
