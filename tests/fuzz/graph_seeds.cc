#include "fuzz/graph_seeds.h"

#include "brook/activations.h"
#include "brook/control_flow.h"
#include "brook/einsum.h"
#include "brook/gradients.h"
#include "brook/linalg.h"
#include "brook/nn.h"
#include "brook/tensor_array.h"
#include "brook/v1.h"
#include "graph/apply.h"
#include "io/graph_def.h"
#include "support/graphs.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

using T = const Tensor&;

Tensor weights(const Shape& shape) { return random_tensor(DType::kFloat32, shape); }

Tensor dense(T x) {
  const Tensor hidden = relu(op("BiasAdd", {matmul(x, weights({4, 4})), weights({4})}) + x);
  return softmax(matmul(hidden, transpose(weights({3, 4}))) * 0.5);
}

Tensor normalized(T x) {
  const Tensor centered = x - reduce_mean(x, {-1}, {.keepdims = true});
  const Tensor spread = reshape(reduce_sum(square(centered), {1}, {.keepdims = true}), {-1});
  return tanh(centered * rsqrt(expand_dims(spread, 1) + 1)) * weights({4}) + reduce_sum(x, {0});
}

Tensor rearranged(T x) {
  const Tensor rows = shape_of(x)[0];
  const Tensors halves = split(reshape(x, stack({rows, 2, -1})), 2, 1);
  const Tensor joined = concat({tile(halves[0], {1, 2, 1}), halves[1]}, 1);
  return einsum("bij,bkj->bik", joined, gather(joined, {2, 0}, {.axis = 1}));
}

Tensor convolved(T x) {
  const Tensor image = pad(reshape(x, {-1, 2, 2, 1}), tensor({0, 0, 1, 1, 1, 1, 0, 0}, {4, 2}));
  const Tensor two = ones({2});
  const Tensor y =
      op("FusedBatchNormV3", {conv2d(image, weights({2, 2, 1, 2})), two, two, two, two},
         {{"is_training", false}});
  const Tensor z = depthwise_conv2d(op("Relu6", {y}), weights({2, 2, 2, 1}));
  return max_pool(z, {2, 2});
}

Tensor dilated(T x) {
  const Tensor margins = tensor({1, 1, 1, 1}, {2, 2});
  const Tensor batch = op("SpaceToBatchND", {reshape(x, {-1, 2, 2, 1}), {2, 2}, margins});
  return op("BatchToSpaceND", {conv2d(batch, weights({2, 2, 1, 2})), {2, 2}, margins * 0});
}

Tensor recurrent(T x) {
  const auto step = [](T state, T row) { return tanh(matmul(row, weights({2, 2})) + state); };
  return scan(step, reshape(x, {-1, 2, 2}), ones({2, 2}));
}

Tensor branching(T x) {
  const TracedFunction cell = trace([](const Tensors& in) { return Tensors{exp(in[0])}; }, {{}});
  const Tensor y = cond(reduce_sum(x) > 0, [&] { return cell({x})[0]; }, [&] { return -x; });
  return switch_case(size_of(y) % 2,
                     {[&] { return Tensors{y}; }, [&] { return Tensors{x * y}; }})[0];
}

Tensor listed(T x) {
  const TensorArray first = TensorArray(DType::kFloat32, 1, {.dynamic_size = true}).write(0, x);
  const auto body = [&](const Tensors& v) {
    const TensorArray array = first.with_flow(v[1]);
    return Tensors{v[0] + 1, array.write(array.size(), sin(array.read(v[0]))).flow()};
  };
  const Tensors last =
      while_loop([](const Tensors& v) { return v[0] < 2; }, body, {tensor(0), first.flow()});
  return first.with_flow(last[1]).concat();
}

Tensor spelled(T x) {
  const Tensor words = op("AsString", {x});
  const Tensor ids = op("StringToHashBucketFast", {words}, {{"num_buckets", 3}});
  return gather(weights({3}), op("Unique", {reshape(ids, {-1})})) * reduce_sum(top_k(x, 2).values);
}

Tensor slope(T x) { return Tensor(gradients({branching(x)}, {x}, {.name = "slope"})[0]); }

std::string traced(Tensor (*model)(T)) {
  const v1::Graph graph;
  const auto scope = graph.as_default();
  v1::named(model(v1::placeholder(DType::kFloat32, {kUnknown, 4}, "x")), "y");
  return graph.to_graph_def();
}

std::string trained(bool use_resource) {
  const v1::Graph graph;
  const auto scope = graph.as_default();
  const Tensor x = v1::placeholder(DType::kFloat32, {kUnknown, 4}, "x");
  const Variable w(weights({4, 2}), {.name = "w", .use_resource = use_resource});
  v1::named(v1::group([&] { w.assign(weights({4, 2})); }), "init");
  const Tensor y = v1::named(relu(matmul(x, w.read() * 2) + w.gather(1)), "y");
  v1::named(v1::group([&] { w.assign_sub(gradients({y}, {w})[0]); }), "step");
  return graph.to_graph_def();
}

// What the graphs below have in common, which tracing does not make: TensorFlow 1's control flow.
struct OldGraph : TestGraph {
  using V = const Outputs&;

  // Runs `body` twice on `state`. It gets the count, the state and the `invariants`.
  Output twice(Output state, V invariants, const std::function<Output(V)>& body) {
    const auto goes_on = [&](TestGraph&, V v) {
      return Outputs{add("Less", {v[0], constant(tensor(2), {v[0]})})};
    };
    const auto step = [&](TestGraph&, V v) {
      return Outputs{add("AddV2", {v[0], constant(tensor(1), {v[0]})}), body(v)};
    };
    return frame({constant(tensor(0), {state}), state}, invariants, goes_on, step)[1];
  }
  Output either(Output predicate, Output value) {
    const auto side = [&](const char* op) {
      return [=, this](TestGraph&, V v) { return Outputs{add(op, v)}; };
    };
    return switched(predicate, {value}, side("Sin"), side("Neg"))[0];
  }
  std::string finish(Output result) {
    named("y").add("Identity", {result});
    return io::export_graph_def(*graph);
  }

  const Output x = named("x").placeholder(DType::kFloat32);
};

std::string nested_frames() {
  OldGraph g;
  return g.finish(g.twice(g.either(g.constant(tensor(true)), g.x), {}, [&](OldGraph::V outer) {
    return g.twice(outer[1], {outer[0]},
                   [&](OldGraph::V v) { return g.either(g.add("Less", {v[0], v[2]}), v[1]); });
  }));
}

std::string array_in_frame() {
  OldGraph g;
  const Attrs floats = {{"dtype", DType::kFloat32}};
  const Output array = g.add("TensorArrayV3", {g.constant(tensor(2))}, floats);
  const Output stack = g.add("StackV2", {g.constant(tensor(-1))}, {{"elem_type", DType::kFloat32}});
  const Output flow = g.twice(sibling(array, 1), {array, stack, g.x}, [&](OldGraph::V v) {
    const Output pushed = g.add("StackPushV2", {v[3], v[4]}, {}, {v[0]});
    return g.add("TensorArrayWriteV3", {v[2], v[0], pushed, v[1]});
  });
  const Output rows =
      g.add("TensorArrayGatherV3", {array, g.constant(tensor({1, 0})), flow}, floats);
  const Output top = g.add("StackPopV2", {stack}, {{"elem_type", DType::kFloat32}}, {flow});
  return g.finish(g.add("Mul", {rows, top}));
}

std::string ref_in_frame() {
  OldGraph g;
  const Output w = g.add("VariableV2", {}, {{"dtype", DType::kFloat32}, {"shape", Shape{2}}});
  const Output first = g.constant(weights({2}));
  g.named("init").add("Assign", {w, first});
  const Output read = g.add("Identity", {w});
  return g.finish(g.twice(g.x, {w, read}, [&](OldGraph::V v) {
    const Output update = g.add("ScatterAdd", {v[2], v[0], g.constant(tensor(1.f), {v[0]})});
    return g.add("Mul", {v[1], v[3]}, {}, {update});
  }));
}

std::string table_and_file() {
  OldGraph g;
  const Output table =
      g.add("HashTableV2", {}, {{"key_dtype", DType::kString}, {"value_dtype", DType::kFloat32}});
  const Output keys = g.constant(tensor<std::string>({"a", "b"}));
  const Output values = g.constant(weights({2}));
  g.named("init").add("LookupTableImportV2", {table, keys, values});
  const Output name = g.constant(tensor(std::string("note")));
  const Output contents = g.add("ReadFile", {name});
  g.named("step").add("WriteFile", {name, contents});
  return g.finish(
      g.add("LookupTableFindV2", {table, g.add("AsString", {g.x}), g.constant(tensor(0.f))}));
}

}  // namespace

std::string foreign_graph_text() {
  return placeholder_text("x", "DT_FLOAT", "") + R"(
    node { name: "c" op: "Const" device: "/cpu:0"
           attr { key: "dtype" value { type: DT_HALF } }
           attr { key: "_class" value { list { s: "loc:@x" } } }
           attr { key: "value" value { tensor { dtype: DT_HALF half_val: [15360, 0]
                                                tensor_shape { dim { size: 2 } dim { size: 2 } } } } } }
    node { name: "wide" op: "Cast" input: "c" attr { key: "DstT" value { type: DT_FLOAT } } }
    node { name: "y" op: "Total" input: ["x", "wide:0", "^c"]
           attr { key: "N" value { i: 2 } } attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "AssignOdd" op: "NoSuchOp" input: "c" attr { key: "T" value { type: DT_QINT8 } } }
    library { function {
      signature { name: "Total" input_arg { name: "xs" type_attr: "T" number_attr: "N" }
                  output_arg { name: "sum" type_attr: "T" } attr { name: "N" type: "int" }
                  attr { name: "T" type: "type" default_value { type: DT_FLOAT } } }
      node_def { name: "add" op: "AddN" input: "xs" attr { key: "T" value { placeholder: "T" } } }
      node_def { name: "odd" op: "NoSuchOp" input: "add:sum" }
      node_def { name: "words" op: "Const" input: "^odd" attr { key: "dtype" value { type: DT_STRING } }
                 attr { key: "value" value { tensor { dtype: DT_STRING tensor_content: "\001a" } } } }
      node_def { name: "nothing" op: "NoOp" }
      ret { key: "sum" value: "add:sum:0" } control_ret { key: "n" value: "nothing" }
      arg_attr { key: 0 value { attr { key: "_output_shapes"
                                       value { list { shape { unknown_rank: true } } } } } } } }
    versions { producer: 21 })";
}

Seeds seed_graphs() {
  Seeds graphs = {trained(true),    trained(false), nested_frames(),
                  array_in_frame(), ref_in_frame(), table_and_file()};
  for (const auto model : {dense, normalized, rearranged, convolved, dilated, recurrent, branching,
                           listed, spelled, slope}) {
    graphs.push_back(traced(model));
  }
  return graphs;
}

}  // namespace brook::testing
