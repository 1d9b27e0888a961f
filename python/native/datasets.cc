// Datasets, and the two ops by which a graph iterates over one. An iterator is a resource handle.

#include "brook/dataset.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/op_def.h"
#include "graph/trace.h"
#include "native/areas.h"
#include "native/structure.h"

namespace brook::python {
namespace {

struct DatasetObject : Object {
  static constexpr std::string_view kKind = "dataset";
  explicit DatasetObject(TreeDataset held) : dataset(std::move(held)) {}
  std::string_view kind() const override { return kKind; }

  TreeDataset dataset;
};

struct IteratorObject : Object {
  static constexpr std::string_view kKind = "iterator";
  explicit IteratorObject(const TreeDataset& dataset) : iterator(dataset.iterator()) {}
  // It joins threads that may be waiting for the GIL.
  ~IteratorObject() override {
    if (PyGILState_Check() == 0) return;
    const Unlocked unlocked;
    iterator.reset();
  }
  IteratorObject(const IteratorObject&) = delete;
  IteratorObject& operator=(const IteratorObject&) = delete;
  std::string_view kind() const override { return kKind; }

  std::optional<TreeDataset::Iterator> iterator;
};

void start_kernel(KernelContext& c) {
  const TreeDataset& dataset = c.input(0).object<DatasetObject>().dataset;
  c.set_output(0, Value::handle(DType::kResource, std::make_shared<IteratorObject>(dataset)));
}

// Gives an optional, which is empty at the end unless an element is `required`.
void next_kernel(KernelContext& c) {
  const TreeDataset::Iterator& iterator = *c.input(0).object<IteratorObject>().iterator;
  const std::optional<Tree> element = iterator.next();
  if (!element && c.attrs()["required"].as_bool()) throw out_of_range("End of sequence");
  Operands components = {};
  for (const Tensor& x : element ? iterator.element_spec().flatten(*element) : Tensors()) {
    components.push_back(x);
  }
  const EagerScope eager;
  c.set_output(0, value_of(op(element ? "OptionalFromValue" : "OptionalNone", components)));
}

void register_ops() {
  auto& registry = const_cast<OpRegistry&>(op_registry());  // At import it has no readers yet.
  const auto scalar = [](ShapeContext& c) { c.set_output(0, Shape()); };
  registry.add("_DatasetStart")
      .input("dataset: resource")
      .output("iterator: resource")
      .stateful()
      .shape(scalar)
      .kernel(start_kernel)
      .not_differentiable();
  registry.add("_DatasetNext")
      .input("iterator: resource")
      .output("optional: variant")
      .attr("required: bool")
      .stateful()
      .shape(scalar)
      .kernel(next_kernel)
      .not_differentiable();
}

nb::object next_element(const Tensor& handle) {
  std::optional<Tree> element;
  {
    const Unlocked unlocked;
    element = value_of(handle).object<IteratorObject>().iterator->next();
  }
  if (!element) throw nb::stop_iteration();
  return to_python(*element);
}

// `start()` gives a Python iterator over elements.
TreeDataset from_generator(nb::handle start, nb::handle spec) {
  const auto begin = [held = Shared(start)]() -> TreeDataset::Generator {
    return [held, source = std::optional<Shared>()]() mutable -> std::optional<Tree> {
      const nb::gil_scoped_acquire gil;
      try {
        if (!source) source.emplace(nb::iter(held.get()()));
        const nb::object element = nb::steal(PyIter_Next(source->get().ptr()));
        if (PyErr_Occurred() != nullptr) throw nb::python_error();
        return element.is_valid() ? std::optional(tree_from(element)) : std::nullopt;
      } catch (nb::python_error& error) {
        rethrow_as_error(error);
      }
    };
  };
  return TreeDataset::from_generator(begin, spec_from(spec));
}

TreeDataset trace_stage(const TreeDataset& input, nb::handle function, bool is_filter) {
  const auto on_trees = [function](const Tree& x) { return tree_from(function(to_python(x))); };
  return is_filter ? input.filter(on_trees) : input.map(on_trees);
}

TreeDataset padded_batch(const TreeDataset& input, int64_t size, std::vector<PartialShape> shapes,
                         const Tensors& values, bool drop_remainder) {
  return input.padded_batch(size,
                            {std::move(shapes), {values.begin(), values.end()}, drop_remainder});
}

}  // namespace

void bind_datasets(nb::module_& m) {
  register_ops();
  using D = TreeDataset;
  nb::class_<D>(m, "Dataset")
      .def_static("from_tensors", [](nb::handle x) { return D::from_tensors(tree_from(x)); })
      .def_static("from_slices", [](nb::handle x) { return D::from_slices(tree_from(x)); })
      .def_static("from_generator", from_generator)
      .def_static("range", &D::range)
      .def_static("zip", &D::zip)
      .def("trace_stage", trace_stage)
      .def(
          "shuffle",
          [](const D& d, int64_t size, std::optional<uint64_t> seed, bool anew) {
            return d.shuffle(size, {seed, anew});
          },
          nb::arg(), nb::arg().none(), nb::arg())
      .def("batch", [](const D& d, int64_t size, bool drop) { return d.batch(size, {drop}); })
      .def("padded_batch", padded_batch)
      .def("unbatch", &D::unbatch)
      .def("repeat", &D::repeat)
      .def("take", &D::take)
      .def("skip", &D::skip)
      .def("shard", &D::shard)
      .def("enumerate", &D::enumerate)
      .def("concatenate", &D::concatenate)
      .def("prefetch", &D::prefetch)
      .def("cache", &D::cache)
      .def("cardinality", &D::cardinality)
      .def("element_spec", [](const D& d) { return to_python(d.element_spec()); })
      .def("handle", [](const D& d) {
        return to_tensor(Value::handle(DType::kResource, std::make_shared<DatasetObject>(d)));
      });
  m.def("next_element", next_element);
}

}  // namespace brook::python
