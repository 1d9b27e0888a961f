// Layers and initializers, made by name from dicts with the keywords of Keras.

#include "brook/layers.h"

#include "brook/function.h"
#include "brook/math.h"
#include "native/areas.h"
#include "native/options.h"
#include "native/structure.h"

namespace brook::python {
namespace {

// Undefined for None.
using Inputs = Tensors;

// `_core.Layer`.
struct AnyLayer {
  nn::Layer layer;
  std::function<Tensors(const Inputs&, bool training, bool causal)> call;
};

[[noreturn]] void unknown(std::string_view kind) {
  throw_python(PyExc_KeyError, std::string(kind));
}

nn::WeightOptions weight(const Options& o, const std::string& name) {
  return {o.initializer(name + "_initializer"), o.mapping(name + "_regularizer"),
          o.mapping(name + "_constraint")};
}

nn::Activation activation(const Options& o, const std::string& key = "activation") {
  return o.has(key) ? nn::Activation(o.mapping(key)) : nn::Activation();
}

template <class Layer>
AnyLayer plain(Layer layer) {
  return {layer, [layer](const Inputs& x, bool training, bool) -> Tensors {
            if constexpr (std::is_invocable_v<Layer, Tensor, bool>) {
              return {layer(x.at(0), training)};
            } else {
              return {layer(x.at(0))};
            }
          }};
}

// From (inputs, mask, state...) to (sequence, output, state...).
template <class Layer>
AnyLayer recurrent(const Options& o) {
  const Layer layer(o.integer("units"),
                    {activation(o), activation(o, "recurrent_activation"), o.flag("use_bias"),
                     weight(o, "kernel"), weight(o, "recurrent"), weight(o, "bias"),
                     o.flag("go_backwards"), o.text("name")});
  return {layer, [layer](const Inputs& x, bool, bool) {
            const Tensor& mask = x.at(1);
            nn::Recurrence result = layer(x[0], {mask, {x.begin() + 2, x.end()}});
            result.state.insert(result.state.begin(), {result.sequence, result.output});
            return result.state;
          }};
}

// From (query, value, key, mask) to (output, scores).
AnyLayer attention(const Options& o) {
  const nn::MultiHeadAttention layer(
      o.integer("num_heads"), o.integer("key_dim"),
      {o.optional_integer("value_dim"), o.optional_integer("output_shape"), o.real("dropout"),
       o.flag("use_bias"), weight(o, "kernel"), weight(o, "bias"), o.text("name")});
  return {layer, [layer](const Inputs& x, bool training, bool causal) {
            const auto [output, scores] =
                layer.attend(x.at(0), x.at(1), {x.at(2), x.at(3), causal, training});
            return Tensors{output, scores};
          }};
}

AnyLayer convolution(const Options& o) {
  const std::vector<int64_t> window = o.integers("kernel_size");
  return plain(nn::Conv2D(
      o.integer("filters"), Shape(std::span<const int64_t>(window)),
      {o.integers("strides"), o.text("padding") == "same" ? Padding::kSame : Padding::kValid,
       o.integers("dilation_rate"), o.text("data_format") == "channels_first", o.integer("groups"),
       activation(o), o.flag("use_bias"), weight(o, "kernel"), weight(o, "bias"), o.text("name")}));
}

AnyLayer make_layer(std::string_view kind, const nb::dict& given) {
  const Options o(given);
  const std::string name = o.text("name");
  if (kind == "Dense") {
    return plain(nn::Dense(o.integer("units"), {activation(o), o.flag("use_bias"),
                                                weight(o, "kernel"), weight(o, "bias"), name}));
  }
  if (kind == "Embedding") {
    return plain(nn::Embedding(o.integer("input_dim"), o.integer("output_dim"),
                               {weight(o, "embeddings"), to_dtype(o["dtype"]), name}));
  }
  if (kind == "LayerNormalization") {
    return plain(nn::LayerNorm({o.integers("axis"), o.real("epsilon"), o.flag("center"),
                                o.flag("scale"), weight(o, "beta"), weight(o, "gamma"), name}));
  }
  if (kind == "BatchNormalization") {
    return plain(nn::BatchNorm({static_cast<int>(o.integer("axis")), o.real("momentum"),
                                o.real("epsilon"), o.flag("center"), o.flag("scale"),
                                weight(o, "beta"), weight(o, "gamma"), name}));
  }
  if (kind == "Dropout") {
    return plain(nn::Dropout(o.real("rate"), {o.optional_integer("seed"), name}));
  }
  if (kind == "Conv2D") return convolution(o);
  if (kind == "MultiHeadAttention") return attention(o);
  if (kind == "LSTM") return recurrent<nn::LSTM>(o);
  if (kind == "GRU") return recurrent<nn::GRU>(o);
  unknown(kind);
}

Tensors call_layer(const AnyLayer& layer, nb::handle given, bool training, bool causal) {
  Inputs inputs;
  for (const nb::handle x : given) inputs.push_back(x.is_none() ? Tensor() : convert(x));
  const Unlocked unlocked;
  return layer.call(inputs, training, causal);
}

Variable make_weight(const std::string& name, const PartialShape& shape, DType dtype,
                     const nb::dict& given) {
  const Options o(given);
  return nn::Layer(name).weight(
      name, shape.dims(), dtype, o.initializer("initializer"),
      {{}, o.mapping("regularizer"), o.mapping("constraint"), o.flag("trainable")});
}

Initializer make_initializer(std::string_view kind, const Options& o) {
  using namespace initializers;
  const random::Seed seed = o.optional_integer("seed");
  if (kind == "Zeros") return zeros();
  if (kind == "Ones") return ones();
  if (kind == "Constant") return constant(convert(o["value"]));
  if (kind == "Identity") return identity(o.real("gain"));
  if (kind == "Orthogonal") return orthogonal(o.real("gain"), seed);
  if (kind == "RandomUniform") return uniform(o.real("minval"), o.real("maxval"), seed);
  if (kind == "RandomNormal") return normal(o.real("mean"), o.real("stddev"), seed);
  if (kind == "TruncatedNormal") return truncated_normal(o.real("mean"), o.real("stddev"), seed);
  if (kind != "VarianceScaling") unknown(kind);
  return variance_scaling(o.real("scale"), static_cast<Fan>(o.integer("mode")),
                          static_cast<Distribution>(o.integer("distribution")), seed);
}

}  // namespace

void bind_layers(nb::module_& m) {
  nb::class_<AnyLayer>(m, "Layer")
      .def("call", call_layer)
      .def("module", [](const AnyLayer& any) -> Module { return any.layer; });
  m.def("make_layer", make_layer);
  m.def("make_weight", make_weight);
  m.def("initial_value",
        [](std::string_view kind, const nb::dict& given, const PartialShape& shape, DType dtype) {
          return make_initializer(kind, Options(given))(shape.dims(), dtype);
        });
  m.def("penalty", [](const Tensor& x, double l1, double l2) {
    if (l1 == 0) return regularizers::l2(l2)(x);
    return l2 == 0 ? regularizers::l1(l1)(x) : regularizers::l1(l1)(x) + regularizers::l2(l2)(x);
  });
  m.def("max_norm", [](const Tensor& x, double limit, int axis) {
    return constraints::max_norm(limit, axis)(x);
  });
  m.def("trace_once", [](nb::handle body, nb::handle parameters, const std::string& name) {
    const auto on_trees = [body](const Tree& x) { return tree_from(body(to_python(x))); };
    return ConcreteFunction::trace(on_trees, spec_from(parameters), name);
  });
}

}  // namespace brook::python
