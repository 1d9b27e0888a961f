#include "brook/image.h"

#include "brook/array.h"
#include "graph/apply.h"

namespace brook::image {

Tensor decode_image(const Operand& contents, int channels) {
  return op("DecodeImage", {contents}, {{"channels", channels}, {"expand_animations", false}});
}

Tensor encode_png(const Operand& image) { return op("EncodePng", {image}); }

Tensor encode_jpeg(const Operand& image, int quality) {
  return op("EncodeJpeg", {image}, {{"quality", quality}});
}

Tensor resize(const Operand& images, const Operand& size, ResizeMethod method) {
  if (images.tensor().rank() == 3)
    return squeeze(resize(expand_dims(images, 0), size, method), {0});
  if (method == ResizeMethod::kArea) return op("ResizeArea", {images, size});
  constexpr const char* kNames[] = {"ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic"};
  return op(kNames[static_cast<int>(method)], {images, size}, {{"half_pixel_centers", true}});
}

Tensor crop_and_resize(const Operand& images, const Operand& boxes, const Operand& box_indices,
                       const Operand& size) {
  return op("CropAndResize", {images, boxes, box_indices, size});
}

Tensor non_max_suppression(const Operand& boxes, const Operand& scores,
                           const Operand& max_output_size, float iou_threshold) {
  return op("NonMaxSuppressionV2", {boxes, scores, max_output_size, tensor(iou_threshold)});
}

Tensor rgb_to_hsv(const Operand& images) { return op("RGBToHSV", {images}); }
Tensor hsv_to_rgb(const Operand& images) { return op("HSVToRGB", {images}); }

}  // namespace brook::image
