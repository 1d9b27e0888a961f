#include "native/structure.h"

#include "brook/ragged.h"
#include "brook/tensor_array.h"
#include "core/errors.h"
#include "frontend/types/batch.h"
#include "graph/trace.h"
#include "native/areas.h"

namespace brook::python {
namespace {

using Kind = Structure::Kind;

// `_core.RecordType`.
struct RecordType {
  ExtensionTypePtr type;
};

// A class, as a `_records.Record` describes it.
class PythonType : public ExtensionType, public types::BatchesItsShapes {
 public:
  PythonType(std::string name, std::vector<std::string> fields, nb::handle record,
             bool is_batchable)
      : ExtensionType(std::move(name), std::move(fields)),
        record_(record),
        is_batchable_(is_batchable) {}

  nb::handle record() const { return record_.get(); }

  bool is_same_as(const ExtensionType& other) const override {
    return &other == this || dynamic_cast<const PythonType*>(&other) == nullptr;
  }
  const BatchRule* batch_rule() const override {
    if (is_batchable_) return nullptr;
    const nb::gil_scoped_acquire gil;
    try {
      throw_python(PyExc_TypeError, format("{} cannot be batched or sliced; derive it from "
                                           "tf.experimental.BatchableExtensionType",
                                           name()));
    } catch (nb::python_error& error) {
      rethrow_as_error(error);
    }
  }

 private:
  Shared record_;
  bool is_batchable_;
};

// A `_records.Static`.
class PythonObject : public Opaque {
 public:
  explicit PythonObject(nb::handle holder) : holder_(holder), hash_(nb::hash(holder)) {}

  nb::object value() const { return holder_.get().attr("value"); }

  bool equals(const Opaque& other) const override {
    const auto* same_kind = dynamic_cast<const PythonObject*>(&other);
    if (same_kind == nullptr || same_kind->hash_ != hash_) return false;
    const nb::gil_scoped_acquire gil;
    return holder_.get().equal(same_kind->holder_.get());
  }
  size_t hash() const override { return hash_; }
  std::string to_string() const override {
    const nb::gil_scoped_acquire gil;
    return nb::repr(holder_.get()).c_str();
  }

 private:
  Shared holder_;
  size_t hash_;
};

// Python's own guard, so that a list that holds itself is a RecursionError.
struct Descent {
  Descent() {
    if (Py_EnterRecursiveCall(" in a nested structure") != 0) throw nb::python_error();
  }
  ~Descent() { Py_LeaveRecursiveCall(); }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
};

template <class T>
T build(nb::handle value);

template <class T>
std::vector<T> build_items(nb::handle items) {
  const Descent descent;
  std::vector<T> built;
  built.reserve(nb::len(items));
  for (const nb::handle item : items) built.push_back(build<T>(item));
  return built;
}

template <class T>
T build_record(const ExtensionTypePtr& type, nb::handle fields) {
  std::vector<T> built = build_items<T>(fields);
  if constexpr (std::is_same_v<T, Tree>) {
    return Tree::extension(type, std::move(built));
  } else {
    std::vector<std::pair<std::string, TypeSpec>> named;
    for (size_t i = 0; i < built.size(); ++i) named.emplace_back(type->fields().at(i), built[i]);
    return TypeSpec::extension(type, named);
  }
}

template <class T>
T from_value(Tree tree) {
  if constexpr (std::is_same_v<T, Tree>) {
    return tree;
  } else {
    return TypeSpec::of(tree);
  }
}

// What is not one of Python's own types.
template <class T>
T build_other(nb::handle value) {
  constexpr bool kIsSpec = std::is_same_v<T, TypeSpec>;
  static const nb::handle encode = package_object("_records", "encode");
  const nb::object code = encode(value, kIsSpec);
  const auto kind = nb::cast<std::string_view>(code[0]);
  const nb::object first = code[1];
  if (kind == "value") {
    return from_value<T>(build_record<Tree>(nb::cast<const RecordType&>(first).type, code[2]));
  }
  if (kind == "record") return build_record<T>(nb::cast<const RecordType&>(first).type, code[2]);
  if (kind == "like") return build<T>(first);
  if (kind == "shape") return to_shape(first);
  if (kind == "dtype") return to_dtype(first);
  if constexpr (kIsSpec) {
    if (kind == "tensor") return {to_dtype(first), to_shape(code[2])};
  }
  return std::shared_ptr<const Opaque>(std::make_shared<PythonObject>(first));
}

template <class T>
T build(nb::handle value) {
  PyObject* const object = value.ptr();
  if (const Tensor* tensor = tensor_in(value)) return from_value<T>(*tensor);
  if (PyTuple_CheckExact(object)) return T::tuple(build_items<T>(value));
  if (PyList_CheckExact(object)) return T::list(build_items<T>(value));
  if (PyDict_CheckExact(object)) {
    const Descent descent;
    std::vector<std::pair<Tree, T>> entries;
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
      entries.emplace_back(build<Tree>(key), build<T>(item));
    }
    return T::map(std::move(entries));
  }
  if (value.is_none()) return {};
  if (PyBool_Check(object)) return object == Py_True;
  if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
  if (PyUnicode_CheckExact(object)) return to_bytes(value);
  if (int64_t number = 0; PyLong_CheckExact(object) && nb::try_cast(value, number)) return number;
  return build_other<T>(value);
}

nb::object record_of(const ExtensionType& type) {
  static const nb::handle find = package_object("_records", "record_for");
  if (const auto* own = dynamic_cast<const PythonType*>(&type)) return nb::borrow(own->record());
  return find(type.name(), type.fields());
}

nb::object static_value(const Structure& leaf) {
  switch (leaf.kind()) {
    case Kind::kBool:
      return nb::bool_(leaf.as_bool());
    case Kind::kInt:
      return nb::cast(leaf.as_int());
    case Kind::kFloat:
      return nb::cast(leaf.as_float());
    case Kind::kString:
      return nb::bytes(leaf.as_string().data(), leaf.as_string().size())
          .attr("decode")("utf-8", "replace");
    case Kind::kShape:
      return wrap(leaf.as_shape());
    case Kind::kDType:
      return wrap(leaf.as_dtype());
    case Kind::kOpaque: {
      const auto* own = dynamic_cast<const PythonObject*>(leaf.as_opaque().get());
      return own != nullptr ? own->value() : nb::cast(leaf.to_string());
    }
    default:
      return nb::none();
  }
}

template <class T>
nb::object unbuild(const T& structure) {
  constexpr bool kIsSpec = std::is_same_v<T, TypeSpec>;
  const Kind kind = structure.kind();
  if (kind == Kind::kTensor) {
    if constexpr (kIsSpec) {
      static const nb::handle tensor_spec = package_object("_type_spec", "TensorSpec");
      return tensor_spec(structure.as_tensor().shape, structure.as_tensor().dtype);
    } else {
      return wrap(structure.as_tensor());
    }
  }
  if (!structure.is_container()) return static_value(structure);
  if (kind == Kind::kList || kind == Kind::kTuple) {
    nb::list items;
    for (int i = 0; i < structure.size(); ++i) items.append(unbuild(structure[i]));
    return kind == Kind::kList ? nb::object(items) : nb::tuple(items);
  }
  nb::dict items;
  for (int i = 0; i < structure.size(); ++i) {
    items[kind == Kind::kMap ? unbuild(structure.key(i))
                             : nb::cast(structure.type()->fields()[i])] = unbuild(structure[i]);
  }
  if (kind == Kind::kMap) return items;
  return record_of(*structure.type()).attr(kIsSpec ? "make_spec" : "make_value")(items);
}

RecordType builtin_type(std::string_view name) {
  if (name == "tf.RaggedTensor") return {extension_type<RaggedTensor>()};
  if (name == "tf.SparseTensor") return {extension_type<SparseTensor>()};
  if (name == "tf.IndexedSlices") return {extension_type<IndexedSlices>()};
  const EagerScope eager;
  return {to_tree(TensorArray(DType::kFloat32, 0)).type()};
}

void bind_specs(nb::module_& m) {
  m.def("spec_of", [](nb::handle value) { return to_python(TypeSpec::of(tree_from(value))); });
  m.def("specs_are_equal", [](nb::handle a, nb::handle b) { return spec_from(a) == spec_from(b); });
  m.def("spec_hash", [](nb::handle spec) { return spec_from(spec).hash(); });
  m.def("is_compatible",
        [](nb::handle a, nb::handle b) { return spec_from(a).is_compatible_with(spec_from(b)); });
  m.def("is_subtype",
        [](nb::handle a, nb::handle b) { return spec_from(a).is_subtype_of(spec_from(b)); });
  m.def("common_supertype", [](nb::handle a, nb::handle b) {
    const std::optional<TypeSpec> both = spec_from(a).common_supertype(spec_from(b));
    return both ? to_python(*both) : nb::none();
  });
  m.def("batched",
        [](nb::handle spec, int64_t size) { return to_python(spec_from(spec).batched(size)); });
  m.def("unbatched", [](nb::handle spec) { return to_python(spec_from(spec).unbatched()); });
  m.def("tensor_specs", [](nb::handle spec) {
    nb::list specs;
    for (const TensorSpec& one : spec_from(spec).tensor_specs())
      specs.append(to_python(TypeSpec(one)));
    return specs;
  });
}

}  // namespace

Tree tree_from(nb::handle value) { return build<Tree>(value); }
TypeSpec spec_from(nb::handle spec) { return build<TypeSpec>(spec); }
nb::object to_python(const Tree& tree) { return unbuild(tree); }
nb::object to_python(const TypeSpec& spec) { return unbuild(spec); }

ExtensionTypePtr find_python_type(const std::string& name, const std::vector<std::string>& fields) {
  static const nb::handle find = package_object("_records", "find");
  const nb::object record = find(name, fields);
  return record.is_none() ? nullptr : nb::cast<const RecordType&>(record.attr("native")).type;
}

void bind_structure(nb::module_& m) {
  const nb::class_<RecordType> record_type(m, "RecordType");
  m.def("builtin_type", builtin_type);
  m.def("python_type",
        [](std::string name, std::vector<std::string> fields, nb::handle record, bool batchable) {
          return RecordType{
              std::make_shared<PythonType>(std::move(name), std::move(fields), record, batchable)};
        });
  bind_specs(m);
  m.def("flatten", [](nb::handle value) { return tree_from(value).flatten(); });
  m.def("flatten_as", [](nb::handle spec, nb::handle value) {
    return spec_from(spec).flatten(tree_from(value));
  });
  m.def("pack", [](nb::handle spec, const Tensors& tensors) {
    return to_python(spec_from(spec).pack(tensors));
  });
  m.def("all_equal",
        [](nb::handle a, nb::handle b) { return all_equal(tree_from(a), tree_from(b)); });
}

}  // namespace brook::python
