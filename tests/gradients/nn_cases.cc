// The ops of src/ops/nn, src/ops/image and src/ops/signal.

#include "gradients/cases.h"

namespace brook::testing {
namespace {

using Tensors = std::vector<Tensor>;

Tensor narrowed(const Tensor& x) { return cast(x, DType::kFloat32); }
Tensor single(const Shape& shape, double low = -1) { return narrowed(point(shape, low)); }
Tensor sizes(const Shape& shape) { return cast(Operand(shape).tensor(), DType::kInt32); }

// No two elements are near each other, so a small step changes no maximum.
Tensor distinct(const Shape& shape) {
  const int64_t n = shape.num_elements();
  return reshape(cast(range(n) * 37 % n, DType::kFloat64) / 4, shape);
}

// Differentiates by the first input alone, and only the first output.
void add_first(GradientCases& cases, const std::string& op, const Tensors& inputs,
               const Attrs& attrs = {}) {
  cases.add({op, {inputs[0]}, {}, [=](const Tensors& x) {
               Tensors all = inputs;
               all[0] = x[0];
               return Tensors{raw_op(op, all, attrs)[0]};
             }});
}

void add_convolution(GradientCases& cases, const std::string& name, const Shape& input,
                     const Shape& filter, const Attrs& attrs) {
  const Tensor x = point(input);
  const Tensor w = point(filter);
  const Tensor dy = point(raw_op(name, {x, w}, attrs)[0].shape());
  const std::string by_sizes = name == "Conv3D" ? "V2" : "";
  cases.add({name, {x, w}, attrs});
  cases.add({name + "BackpropInput" + by_sizes, {sizes(input), w, dy}, attrs});
  cases.add({name + "BackpropFilter" + by_sizes, {x, sizes(filter), dy}, attrs});
  if (!name.starts_with("Conv")) return;
  for (const char* pass : {"BackpropInput", "BackpropFilter"}) {
    cases.add({name + pass + (by_sizes.empty() ? "V2" : ""), {x, w, dy}, attrs});
  }
}

void add_max_pool(GradientCases& cases, const std::string& name, const std::string& version,
                  const Tensor& x, const Tensors& window, const Attrs& attrs) {
  const auto with_window = [&](Tensors inputs) {
    inputs.insert(inputs.end(), window.begin(), window.end());
    return inputs;
  };
  const Tensor y = raw_op(name + version, with_window({x}), attrs)[0];
  cases.add({name + version, with_window({x}), attrs});
  cases.add({name + "Grad" + version, with_window({x, y, y + 1}), attrs});
  cases.add({name + "GradGrad" + version, with_window({x, y, x + 1}), attrs});
}

void add_pooling(GradientCases& cases) {
  const Attrs flat = {{"ksize", {1, 2, 2, 1}}, {"strides", {1, 1, 2, 1}}, {"padding", "SAME"}};
  const Attrs deep = {
      {"ksize", {1, 2, 1, 2, 1}}, {"strides", {1, 1, 1, 2, 1}}, {"padding", "SAME"}};
  const Tensor image = distinct({2, 2, 3, 2});
  const Tensor volume = distinct({1, 2, 2, 3, 1});
  add_max_pool(cases, "MaxPool", "", image, {}, flat);
  add_max_pool(cases, "MaxPool", "V2", image, {sizes({1, 2, 2, 1}), sizes({1, 1, 2, 1})},
               flat.only({"padding"}));
  add_max_pool(cases, "MaxPool3D", "", narrowed(volume), {}, deep);
  const Tensors found = raw_op("MaxPoolWithArgmax", {image}, flat);
  cases.add({"MaxPoolWithArgmax", {image}, flat});
  cases.add({"MaxPoolGradWithArgmax", {image, found[0], found[1]}, flat});
  cases.add({"MaxPoolGradGradWithArgmax", {image, image + 1, found[1]}, flat});
  cases.add({"AvgPool", {image}, flat});
  cases.add({"AvgPoolGrad", {sizes(image.shape()), found[0]}, flat});
  cases.add({"AvgPool3D", {volume}, deep});
  cases.add({"AvgPool3DGrad", {sizes(volume.shape()), point({1, 2, 2, 2, 1})}, deep});

  Attrs dilated = flat.only({"strides", "padding"});
  dilated.set("rates", {1, 1, 1, 1});
  cases.add({"Dilation2D", {image, point({2, 2, 2}, 0, 0.1)}, dilated, {}, false});
  dilated.set("ksizes", flat["ksize"]);
  cases.add({"ExtractImagePatches", {image}, dilated});
  cases.add({"ExtractVolumePatches",
             {volume},
             {{"ksizes", deep["ksize"]}, {"strides", deep["strides"]}, {"padding", "SAME"}}});
}

void add_normalization(GradientCases& cases) {
  const Tensor x = narrowed(distinct({2, 2, 1, 3}));
  const Attrs local = {{"depth_radius", 1}, {"alpha", 0.3}, {"beta", 0.6}};
  cases.add({"BatchNormWithGlobalNormalization",
             {point(x.shape()), point({3}), point({3}, 1, 2), point({3}), point({3})},
             {{"variance_epsilon", 0.1}, {"scale_after_normalization", true}}});
  cases.add({"LRN", {x}, local});
  cases.add({"LRNGrad", {single(x.shape()), x, single(x.shape())}, local});
  for (const std::string version : {"", "V2", "V3"}) {
    const Attrs attrs = {{"is_training", version != "V2"}};
    const Tensors inputs = {x, single({3}), single({3}), single({3}), single({3}, 0.5)};
    const auto forward = [=](const Tensors& t) {
      return raw_op("FusedBatchNorm" + version, {t[0], t[1], t[2], inputs[3], inputs[4]}, attrs);
    };
    cases.add({"FusedBatchNorm" + version, {x, inputs[1], inputs[2]}, {}, [=](const Tensors& t) {
                 return Tensors{forward(t)[0]};
               }});
    cases.add({"FusedBatchNormGrad" + version,
               {x, inputs[1], inputs[2], single(x.shape())},
               {},
               [=](const Tensors& t) {
                 const Tensors y = forward(t);
                 Tensors all = {t[3], t[0], t[1]};
                 all.insert(all.end(), y.begin() + 3, y.end());
                 const Tensors d = raw_op("FusedBatchNormGrad" + version, all, attrs);
                 return Tensors{d[0], d[1], d[2]};
               }});
  }
}

void add_lstm(GradientCases& cases, const std::string& op, const Shape& x) {
  Tensors inputs = {single(x),   single({2, 2}), single({2, 2}), single({5, 8}),
                    single({2}), single({2}),    single({2}),    single({8})};
  if (x.rank() == 3) inputs.insert(inputs.begin(), tensor(x[0] - 1));
  const auto states = [op](const Tensors& t) {
    const Tensors all = raw_op(op, t, {{"use_peephole", true}, {"cell_clip", 0.0}});
    return Tensors{all[1], all[6]};
  };
  cases.add({op, inputs, {}, states, false});
}

}  // namespace

BROOK_GRADIENT_CASES(nn, cases) {
  const Attrs strided = {{"strides", {1, 2, 2, 1}}, {"padding", "SAME"}};
  add_convolution(cases, "Conv2D", {1, 3, 4, 2}, {2, 3, 2, 2}, strided);
  add_convolution(cases, "DepthwiseConv2dNative", {1, 3, 4, 2}, {2, 3, 2, 2}, strided);
  add_convolution(cases, "Conv3D", {1, 2, 3, 2, 1}, {2, 2, 1, 1, 2},
                  {{"strides", {1, 1, 2, 1, 1}}, {"padding", "SAME"}});
  add_pooling(cases);
  add_normalization(cases);
  add_lstm(cases, "LSTMBlockCell", {2, 3});
  add_lstm(cases, "BlockLSTM", {4, 2, 3});
  add_lstm(cases, "BlockLSTMV2", {3, 2, 3});
  cases.add({"TopK", {distinct({2, 5})}, {{"k", 2}}});
  cases.add({"TopKV2", {distinct({2, 2, 4}), tensor(3)}});
  cases.add({"NthElement", {distinct({2, 5}), tensor(1)}});
}

BROOK_GRADIENT_CASES(image, cases) {
  const Tensor x = single({2, 2, 3, 1});
  const Tensor dy = single({2, 3, 2, 1});
  const Tensor size = sizes({3, 2});
  const Attrs centered = {{"half_pixel_centers", true}};
  for (const std::string op : {"ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"}) {
    cases.add({op, {x, size}, centered});
    add_first(cases, op + "Grad", {dy, op.ends_with("Neighbor") ? sizes({2, 3}) : x}, centered);
  }
  const Tensor scale = tensor({1.5F, 0.7F});
  const Tensor shift = tensor({0.2F, -0.1F});
  add_first(cases, "ScaleAndTranslate", {x, size, scale, shift});
  add_first(cases, "ScaleAndTranslateGrad", {dy, x, scale, shift});
  const Tensor boxes = tensor({0.1F, 0.2F, 0.8F, 0.9F, 0.7F, 0.3F, 0.2F, 1.4F}, {2, 4});
  const Tensor owners = tensor({1, 0});
  cases.add({"CropAndResize", {x, boxes, owners, size}, {}, {}, false});
  cases.add({"CropAndResizeGradImage",
             {dy, boxes, owners, sizes(x.shape())},
             {{"T", DType::kFloat32}},
             {},
             false});
  cases.add({"HSVToRGB", {point({8, 3}, 0, 1)}});
  cases.add({"RGBToHSV", {distinct({4, 3}) + 0.1}});
  cases.add({"AdjustContrastv2", {x, tensor(1.5F)}});
}

BROOK_GRADIENT_CASES(signal, cases) {
  const Tensor z = make_complex(point({2, 3, 4}), point({2, 3, 4}));
  const Attrs doubles = {{"Treal", DType::kFloat64}, {"Tcomplex", DType::kComplex128}};
  const std::pair<std::string, Shape> forms[] = {{"", {4}}, {"2D", {2, 3}}, {"3D", {2, 3, 4}}};
  for (const auto& [axes, lengths] : forms) {
    cases.add({"FFT" + axes, {z}});
    cases.add({"IFFT" + axes, {z}});
    cases.add({"RFFT" + axes, {point({2, 3, 4}), sizes(lengths)}, doubles});
    cases.add({"IRFFT" + axes, {z, sizes(lengths)}, doubles});
  }
}

}  // namespace brook::testing
