// CropAndResize, and the ops for its gradients.

#include "compute/image/crop.h"

#include <cmath>

#include "compute/cast.h"
#include "ops/image/families.h"
#include "ops/image/sizes.h"

namespace brook::ops {
namespace {

// The boxes are input `at`, and their images' indices the next one.
compute::Crops read_crops(const KernelContext& c, int at, const Shape& images, const Shape& size) {
  require_images(images, "the image");
  const Value& boxes = c.input(at);
  const Value& owners = c.input(at + 1);
  const int64_t count = owners.size();
  if (owners.rank() != 1 || ((count > 0 || boxes.size() > 0) && boxes.shape() != Shape{count, 4})) {
    throw invalid_argument("boxes and box_ind must have shapes [n,4] and [n], got {} and {}",
                           boxes.shape(), owners.shape());
  }
  for (const float edge : boxes.elements<float>()) {
    if (!std::isfinite(edge)) throw invalid_argument("boxes must be finite, got {}", edge);
  }
  for (const int32_t owner : owners.elements<int32_t>()) {
    if (owner < 0 || owner >= images[0]) {
      throw out_of_range("box_ind holds {}, which is not in [0, {})", owner, images[0]);
    }
  }
  return {images,
          {count, size[0], size[1], images[3]},
          boxes,
          owners,
          c.attrs()["method"].as_string() == "nearest"};
}

compute::Crops read_crops_of_grads(const KernelContext& c, int at, const Shape& images) {
  const Shape& grads = c.input(0).shape();
  require_images(grads, "grads");
  compute::Crops crops = read_crops(c, at, images, grads.slice(1, 3));
  if (grads != crops.crops) {
    throw invalid_argument("grads must have the crops' shape, {}, got {}", crops.crops, grads);
  }
  return crops;
}

// Empty boxes may have any shape.
int64_t box_count(const ShapeContext& c, int at) { return c.input(at + 1).num_elements(); }

void crop_and_resize(KernelContext& c) {
  const compute::Crops crops =
      read_crops(c, 1, c.input(0).shape(), height_and_width(c.input(3), "crop_size"));
  c.set_output(0, crops.sample(compute::cast(c.input(0), DType::kFloat32),
                               c.attrs()["extrapolation_value"].as_float()));
}

void grad_image(KernelContext& c) {
  const compute::Crops crops = read_crops_of_grads(c, 1, shape_vector(c.input(3), "image_size"));
  const DType dtype = c.output_dtype(0);
  c.set_output(0, compute::cast(crops.image_gradient(c.input(0), arithmetic_dtype(dtype)), dtype));
}

void grad_boxes(KernelContext& c) {
  const compute::Crops crops = read_crops_of_grads(c, 2, c.input(1).shape());
  c.set_output(0, crops.box_gradient(c.input(0), compute::cast(c.input(1), DType::kFloat32)));
}

Tensor box_gradient(const GradientContext& c, const Tensor& dy, const Tensor& image) {
  if (!c.needs(1)) return {};
  return op("CropAndResizeGradBoxes", {dy, image, c.input(1), c.input(2)});
}

Gradients crop_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const DType dtype = c.input_dtype(0);
  Tensor dx;
  if (c.needs(0) && is_floating(dtype)) {
    dx = op("CropAndResizeGradImage", {dy, c.input(1), c.input(2), c.input_shape(0)},
            {{"T", dtype}, {"method", c.attrs()["method"]}});
  }
  return {dx, box_gradient(c, dy, c.input(0))};
}

Gradients grad_image_gradient(const GradientContext& c) {
  const Tensor incoming = c.output_gradient(0);
  const Tensor size = slice(c.input_shape(0), {1}, {2});
  return {op("CropAndResize", {incoming, c.input(1), c.input(2), size}, c.attrs().only({"method"})),
          box_gradient(c, c.input(0), incoming)};
}

}  // namespace

void register_crop_ops(OpRegistry& registry) {
  constexpr std::string_view kTypes =
      "T: {uint8, uint16, int8, int16, int32, int64, half, float, double}";
  constexpr std::string_view kMethod = "method: {'bilinear', 'nearest'} = 'bilinear'";
  registry.add("CropAndResize")
      .input("image: T")
      .input("boxes: float")
      .input("box_ind: int32")
      .input("crop_size: int32")
      .output("crops: float")
      .attr(kTypes)
      .attr(kMethod)
      .attr("extrapolation_value: float = 0")
      .shape([](ShapeContext& c) { set_sized_images(c, box_count(c, 1), 3); })
      .kernel(crop_and_resize)
      .gradient(crop_gradient, {.inputs = {0, 1, 2}});
  registry.add("CropAndResizeGradImage")
      .input("grads: float")
      .input("boxes: float")
      .input("box_ind: int32")
      .input("image_size: int32")
      .output("output: T")
      .attr("T: {float, half, double}")
      .attr(kMethod)
      .shape([](ShapeContext& c) { c.set_output(0, c.input_as_shape(3).with_rank(4)); })
      .kernel(grad_image)
      .gradient(grad_image_gradient, {.inputs = {0, 1, 2}});
  registry.add("CropAndResizeGradBoxes")
      .input("grads: float")
      .input("image: T")
      .input("boxes: float")
      .input("box_ind: int32")
      .output("output: float")
      .attr(kTypes)
      .attr("method: {'bilinear'} = 'bilinear'")
      .shape([](ShapeContext& c) { c.set_output(0, {box_count(c, 2), 4}); })
      .kernel(grad_boxes);
}

}  // namespace brook::ops
