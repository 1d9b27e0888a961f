// Lists, arrays and optionals. Each case puts its inputs into one, and takes tensors out again.

#include "gradients/cases.h"
#include "graph/apply.h"

namespace brook::testing {
namespace {

using Tensors = std::vector<Tensor>;
constexpr DType kDouble = DType::kFloat64;

Attrs of_doubles() { return {{"element_dtype", kDouble}}; }
Tensor list_of(const Tensor& rows) { return op("TensorListFromTensor", {rows, -1}); }
Tensor rows_of(const Tensor& list) { return op("TensorListStack", {list, -1}, of_doubles()); }

void add_list_cases(GradientCases& cases) {
  // `x[0]` has three rows, each like `x[1]`.
  const auto add = [&](const char* name, std::function<Tensor(const Tensors&)> function) {
    cases.add({name, {point({3, 2}), point({2})}, {}, [=](const Tensors& x) {
                 return Tensors{square(function(x))};
               }});
  };
  for (const char* name : {"TensorListFromTensor", "TensorListStack"}) {
    add(name, [](const Tensors& x) { return rows_of(list_of(x[0])); });
  }
  add("TensorListPushBack",
      [](const Tensors& x) { return rows_of(op("TensorListPushBack", {list_of(x[0]), x[1]})); });
  add("TensorListPopBack", [](const Tensors& x) {
    const Tensors once = apply_op("TensorListPopBack", {list_of(x[0]), -1}, of_doubles());
    return once[1] * apply_op("TensorListPopBack", {once[0], -1}, of_doubles())[1];
  });
  add("TensorListGetItem", [](const Tensors& x) {
    const Tensor list = list_of(x[0]);
    const auto item = [&](int i) { return op("TensorListGetItem", {list, i, -1}, of_doubles()); };
    return item(0) * item(2) + item(0);
  });
  add("TensorListSetItem", [](const Tensors& x) {
    const Tensor list = op("TensorListSetItem", {list_of(x[0]), 1, x[1]});
    return rows_of(
        op("TensorListSetItem", {list, 4, x[1]}, {{"resize_if_index_out_of_bounds", true}}));
  });
  add("TensorListResize", [](const Tensors& x) {
    return rows_of(op("TensorListResize", {op("TensorListResize", {list_of(x[0]), 2}), 4}));
  });
  add("TensorListGather", [](const Tensors& x) {
    return op("TensorListGather", {list_of(x[0]), {2, 0, 2}, -1}, of_doubles());
  });
  add("TensorListScatter",
      [](const Tensors& x) { return rows_of(op("TensorListScatter", {x[0], {3, 0, 3}, -1})); });
  add("TensorListScatterV2", [](const Tensors& x) {
    return rows_of(op("TensorListScatterV2", {x[0], {3, 0, 1}, -1, 5}));
  });
  add("TensorListScatterIntoExistingList", [](const Tensors& x) {
    return rows_of(
        op("TensorListScatterIntoExistingList", {list_of(x[0]), x[0] * x[1], {4, 1, 1}}));
  });
  const auto cut = [](const Tensor& x) { return op("TensorListSplit", {x, -1, {2, 0, 1}}); };
  add("TensorListSplit",
      [=](const Tensors& x) { return op("TensorListGetItem", {cut(x[0]), 2, -1}, of_doubles()); });
  add("TensorListConcat",
      [=](const Tensors& x) { return op("TensorListConcat", {cut(x[0])}, of_doubles()); });
  add("TensorListConcatV2", [=](const Tensors& x) {
    return op("TensorListConcatV2", {cut(x[0]), -1, {2, 0, 1}}, of_doubles());
  });
}

void add_array_cases(GradientCases& cases, const std::string& version) {
  const auto name = [=](const char* verb) { return "TensorArray" + (verb + version); };
  const auto make = [=](int size) {
    return op(name(""), {size}, {{"dtype", kDouble}, {"clear_after_read", false}});
  };
  const auto add = [&](std::initializer_list<const char*> verbs, GradientCase::Function function) {
    for (const char* verb : verbs) cases.add({name(verb), {point({3, 2})}, {}, function});
  };
  const Attrs doubles = {{"dtype", kDouble}};
  add({"Write", "Read"}, [=](const Tensors& x) {
    const Tensor array = make(2);
    const Tensor flow = op(name("Write"), {array, 1, x[0], op(name("Write"), {array, 0, x[0], 0})});
    const auto read = [&] { return op(name("Read"), {array, 1, flow}, doubles); };
    return Tensors{read() * read()};
  });
  add({"Scatter", "Gather"}, [=](const Tensors& x) {
    const Tensor array = make(3);
    const Tensor flow = op(name("Scatter"), {array, {2, 0, 1}, x[0], 0});
    return Tensors{square(op(name("Gather"), {array, {1, 2, 1}, flow}, doubles))};
  });
  add({"Split", "Concat"}, [=](const Tensors& x) {
    const Tensor array = make(2);
    const Tensor flow = op(name("Split"), {array, x[0], {1, 2}, 0});
    return Tensors{square(op(name("Concat"), {array, flow}, doubles))};
  });
}

Tensors through_optional(const Tensors& x) {
  const Tensors parts = apply_op("OptionalGetValue", {op("OptionalFromValue", x)},
                                 {{"output_types", std::vector{kDouble, DType::kInt32, kDouble}},
                                  {"output_shapes", std::vector(3, PartialShape::unknown())}});
  return {square(parts[0])};
}

}  // namespace

BROOK_GRADIENT_CASES(containers, cases) {
  add_list_cases(cases);
  for (const char* version : {"V2", "V3"}) add_array_cases(cases, version);
  for (const char* name : {"OptionalFromValue", "OptionalGetValue"}) {
    cases.add({name, {point({2}), tensor(1), point({3})}, {}, through_optional});
  }
  cases.add({"Print", {point({2}), tensor(1)}, {{"first_n", 0}}});
}

}  // namespace brook::testing
