// The C++ functions on ragged and sparse tensors, tensor arrays and batches, behind one binding:
// `composite(name, ...)`.

#include <algorithm>

#include "brook/batch.h"
#include "brook/ragged.h"
#include "brook/tensor_array.h"
#include "native/areas.h"
#include "native/structure.h"

namespace brook::python {
namespace {

struct Arguments {
  Operand operator[](int i) const { return {all[i].as_tensor(), location}; }
  int integer(int i) const { return static_cast<int>(all[i].as_int()); }
  RaggedTensor ragged(int i) const { return from_tree<RaggedTensor>(all[i]); }
  SparseTensor sparse(int i) const { return from_tree<SparseTensor>(all[i]); }
  TensorArray array(int i) const { return from_tree<TensorArray>(all[i]); }
  Axes axes(int i) const {
    return all[i].kind() == Tree::Kind::kNone ? Axes::all() : all[i].as_tensor();
  }

  Tree all;
  std::source_location location;
};

struct Composite {
  std::string_view name;
  Tree (*call)(const Arguments&);
};

// clang-format off
#define COMPOSITE(name, ...) {name, [](const Arguments& a) { return to_tree(__VA_ARGS__); }}
constexpr Composite kComposites[] = {
    COMPOSITE("count_rows", count_rows(a.all[0])),
    COMPOSITE("row_at", row_at(a.all[0], a[1])),
    COMPOSITE("stack_rows", stack_rows(from_tree<std::vector<Tree>>(a.all[0]))),
    COMPOSITE("slices.to_dense", to_dense(from_tree<IndexedSlices>(a.all[0]))),

    COMPOSITE("ragged.from_row_splits", RaggedTensor::from_row_splits(a.ragged(0), a[1])),
    COMPOSITE("ragged.from_value_rowids", RaggedTensor::from_value_rowids(a[0], a[1], a[2])),
    COMPOSITE("ragged.from_tensor", RaggedTensor::from_tensor(a[0], a[1])),
    COMPOSITE("ragged.value_rowids", a.ragged(0).value_rowids()),
    COMPOSITE("ragged.row", a.ragged(0)[a[1]]),
    COMPOSITE("ragged.to_tensor", a.ragged(0).to_tensor(a[1])),
    COMPOSITE("ragged.to_sparse", a.ragged(0).to_sparse()),
    COMPOSITE("ragged.gather", gather(a.ragged(0), a[1])),
    COMPOSITE("ragged.concat", concat(from_tree<std::vector<RaggedTensor>>(a.all[0]), a.integer(1))),
    COMPOSITE("ragged.reduce_sum", reduce_sum(a.ragged(0), a.integer(1))),
    COMPOSITE("ragged.reduce_mean", reduce_mean(a.ragged(0), a.integer(1))),
    COMPOSITE("ragged.reduce_prod", reduce_prod(a.ragged(0), a.integer(1))),
    COMPOSITE("ragged.reduce_max", reduce_max(a.ragged(0), a.integer(1))),
    COMPOSITE("ragged.reduce_min", reduce_min(a.ragged(0), a.integer(1))),

    COMPOSITE("sparse.make", SparseTensor(a[0], a[1], a[2])),
    COMPOSITE("sparse.from_dense", SparseTensor::from_dense(a[0])),
    
    COMPOSITE("sparse.reorder", a.sparse(0).reordered()),
    COMPOSITE("sparse.reshape", reshape(a.sparse(0), a[1])),
    COMPOSITE("sparse.transpose", transpose(a.sparse(0), a[1])),
    COMPOSITE("sparse.reduce_sum", reduce_sum(a.sparse(0), a.axes(1), {a.all[2].as_bool()})),
    COMPOSITE("sparse.matmul", matmul(a.sparse(0), a[1])),
    COMPOSITE("sparse.add", a.sparse(0) + a.sparse(1)),
    COMPOSITE("sparse.add_dense", a.sparse(0) + a[1]),
    COMPOSITE("sparse.multiply", a.sparse(0) * a[1]),
    COMPOSITE("sparse.divide", a.sparse(0) / a[1]),

    COMPOSITE("array.make", TensorArray(a.all[0].as_dtype(), a[1], {a.all[2].as_bool(), a.all[3].as_shape()})),
    
    COMPOSITE("array.size", a.array(0).size()),
    COMPOSITE("array.read", a.array(0).read(a[1])),
    COMPOSITE("array.gather", a.array(0).gather(a[1])),
    COMPOSITE("array.stack", a.array(0).stack()),
    COMPOSITE("array.concat", a.array(0).concat()),
    COMPOSITE("array.write", a.array(0).write(a[1], a[2])),
    COMPOSITE("array.scatter", a.array(0).scatter(a[1], a[2])),
    COMPOSITE("array.unstack", a.array(0).unstack(a[1])),
    COMPOSITE("array.split", a.array(0).split(a[1], a[2])),
};
#undef COMPOSITE
// clang-format on

nb::object call(std::string_view name, const nb::args& args) {
  const Composite* found = std::ranges::find(kComposites, name, &Composite::name);
  if (found == std::end(kComposites)) throw_python(PyExc_KeyError, std::string(name));
  const Arguments arguments = {tree_from(args), user_location()};
  Tree result;
  {
    const Unlocked unlocked;
    result = found->call(arguments);
  }
  return to_python(result);
}

// A BinaryOp holds a plain function, so the Python one waits here.
thread_local nb::handle binary_function;

nb::object ragged_binary(nb::handle function, nb::handle x, nb::handle y) {
  const Arguments a = {tree_from(nb::make_tuple(x, y)), user_location()};
  binary_function = function;
  const BinaryOp op = {"", [](const Operand& left, const Operand& right) {
                         return convert(binary_function(left.tensor(), right.tensor()));
                       }};
  if (tensor_in(x) != nullptr) return to_python(to_tree(binary_elementwise(op, a[0], a.ragged(1))));
  if (tensor_in(y) != nullptr) return to_python(to_tree(binary_elementwise(op, a.ragged(0), a[1])));
  return to_python(to_tree(binary_elementwise(op, a.ragged(0), a.ragged(1))));
}

}  // namespace

void bind_composite_ops(nb::module_& m) {
  m.def("composite", call);
  m.def("ragged_binary", ragged_binary);
}

}  // namespace brook::python
