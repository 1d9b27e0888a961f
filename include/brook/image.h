#pragma once

// Decoding, resizing and cropping images, with the names and meanings of `tf.image`. An image is
// [height, width, channels], and a size is `{height, width}`.

#include "brook/tensor.h"

namespace brook::image {

/// The uint8 image in the bytes of a JPEG or PNG file, with its own channels if `channels` is 0.
/// Throws `kInvalidArgument` for a damaged file.
BROOK_API Tensor decode_image(const Operand& contents, int channels = 0);
/// These give the bytes of a file, as a string scalar.
BROOK_API Tensor encode_png(const Operand& image);
BROOK_API Tensor encode_jpeg(const Operand& image, int quality = 95);

enum class ResizeMethod { kBilinear, kNearest, kBicubic, kArea };

/// Resizes one image or a batch. The result is float32, but `kNearest` keeps the dtype.
BROOK_API Tensor resize(const Operand& images, const Operand& size,
                        ResizeMethod method = ResizeMethod::kBilinear);

/// Samples each of `boxes`, rows (y1, x1, y2, x2) in [0, 1], bilinearly from the image of the batch
/// that `box_indices` names.
BROOK_API Tensor crop_and_resize(const Operand& images, const Operand& boxes,
                                 const Operand& box_indices, const Operand& size);

/// The indices of up to `max_output_size` boxes, from the best score down, without those whose
/// intersection over union with an earlier one exceeds `iou_threshold`.
BROOK_API Tensor non_max_suppression(const Operand& boxes, const Operand& scores,
                                     const Operand& max_output_size, float iou_threshold = 0.5F);

/// All three components run from 0 to 1.
BROOK_API Tensor rgb_to_hsv(const Operand& images);
BROOK_API Tensor hsv_to_rgb(const Operand& images);

}  // namespace brook::image
