#include "brook/image.h"

#include "support/testing.h"

namespace brook::testing {
namespace {

Tensor row(const std::vector<float>& pixels) {
  return tensor(pixels, {1, 1, std::ssize(pixels), 1});
}

TEST(Resize, PlacesSamplesAsAsked) {
  const Tensor x = row({0, 6});
  expect_close(image::resize(x, {1, 4}), row({0, 1.5, 4.5, 6}));
  expect_close(run_op("ResizeBilinear", {x, {1, 4}}), row({0, 3, 6, 6}));
  expect_close(run_op("ResizeBilinear", {x, {1, 4}}, {{"align_corners", true}}), row({0, 2, 4, 6}));
  expect_close(image::resize(x, {1, 3}, image::ResizeMethod::kNearest), row({0, 6, 6}));
  expect_close(image::resize(row({0, 3, 6}), {1, 2}, image::ResizeMethod::kArea), row({1, 5}));
  expect_close(run_op("ScaleAndTranslate", {x, {1, 4}, tensor({1.F, 2.F}), zeros({2})},
                      {{"kernel_type", "triangle"}}),
               row({0, 1.5, 4.5, 6}));
  expect_error(StatusCode::kInvalidArgument, "positive", [&] { image::resize(x, {0, 4}); });
}

TEST(Resize, TreatsBothAxesAlikeAndKeepsAFlatImageFlat) {
  const Tensor x = random_tensor(DType::kFloat32, {9, 4, 21});
  for (const image::ResizeMethod method :
       {image::ResizeMethod::kBilinear, image::ResizeMethod::kNearest,
        image::ResizeMethod::kBicubic, image::ResizeMethod::kArea}) {
    expect_close(image::resize(x, {3, 7}, method),
                 transpose(image::resize(transpose(x, {1, 0, 2}), {7, 3}, method), {1, 0, 2}));
    expect_close(image::resize(ones_like(x), {13, 3}, method), ones({13, 3, 21}));
  }
}

TEST(CropAndResize, FlipsAndExtrapolates) {
  const Tensor x = row({2, 4, 8});
  const Tensor box = tensor({0.F, 1.25F, 0.F, 0.25F}, {1, 4});
  expect_close(run_op("CropAndResize", {x, box, {0}, {1, 3}}, {{"extrapolation_value", -1.0}}),
               row({-1, 6, 3}));
  expect_error(StatusCode::kOutOfRange, "box_ind",
               [&] { image::crop_and_resize(x, box, {1}, {1, 3}); });
}

TEST(NonMaxSuppression, DropsOrFadesOverlappingBoxes) {
  const Tensor boxes = tensor<float>({0, 0, 1, 4, 1, 3, 0, 0, 5, 5, 6, 6}, {3, 4});
  const Tensor scores = tensor({0.8F, 0.9F, 0.5F});
  expect_close(image::non_max_suppression(boxes, scores, 3), tensor({1, 2}));
  expect_close(image::non_max_suppression(boxes, scores, 2, 0.8F), tensor({1, 0}));
  const std::vector<Tensor> soft = run_op_all("NonMaxSuppressionV5", {boxes, scores, 4, 1, 0, 0.5},
                                              {{"pad_to_max_output_size", true}});
  expect_close(soft[0], tensor({1, 2, 0, 0}));
  expect_close(soft[1], tensor({0.9F, 0.5F, 0.8F * std::exp(-0.75F * 0.75F), 0.F}));
}

TEST(NonMaxSuppression, CombinedKeepsClassesApart) {
  const Tensor boxes = tensor<float>({0, 0, 1, 1.1, 0, 0, 1, 0.9}, {1, 2, 1, 4});
  const Tensor scores = tensor<float>({0.5, 0.2, 0.4, 0.7}, {1, 2, 2});
  const std::vector<Tensor> found =
      run_op_all("CombinedNonMaxSuppression", {boxes, scores, 2, 3, 0.5, 0});
  expect_close(found[0], tensor<float>({0, 0, 1, 0.9, 0, 0, 1, 1, 0, 0, 0, 0}, {1, 3, 4}));
  expect_close(found[1], tensor<float>({0.7, 0.5, 0}, {1, 3}));
  expect_close(found[2], tensor<float>({1, 0, 0}, {1, 3}));
  expect_close(found[3], tensor({2}));
}

TEST(Color, ConvertsAndAdjusts) {
  expect_close(image::rgb_to_hsv(tensor({0.4F, 0.8F, 0.8F})), tensor({0.5F, 0.5F, 0.8F}));
  const Tensor x = random_tensor(DType::kFloat32, {20, 17, 3}, {.low = 0});
  expect_close(image::hsv_to_rgb(image::rgb_to_hsv(x)), x);
  expect_close(run_op("AdjustHue", {x, 1.0 / 3}), gather(x, {2, 0, 1}, {.axis = 2}));
  expect_close(run_op("AdjustSaturation", {x, 0}),
               ones_like(x) * reduce_max(x, 2, {.keepdims = true}));
  expect_close(run_op("AdjustContrastv2", {row({1, 3}), 3}), row({-1, 5}));
}

TEST(Codecs, PngIsLossless) {
  for (const DType dtype : {DType::kUInt8, DType::kUInt16}) {
    for (const int channels : {1, 2, 3, 4}) {
      const Tensor x = random_tensor(dtype, {5, 7, channels}, {.low = 0, .high = 255});
      expect_close(run_op("DecodePng", {run_op("EncodePng", {x})}, {{"dtype", dtype}}), x);
    }
  }
  expect_close(image::decode_image(image::encode_png(tensor<uint8_t>({7}, {1, 1, 1})), 4),
               tensor<uint8_t>({7, 7, 7, 255}, {1, 1, 4}));
}

TEST(Codecs, JpegKeepsASmoothImage) {
  const Tensor x = image::resize(tensor<float>({50, 90, 200, 80, 100, 170}, {1, 2, 3}), {24, 40});
  const Tensor file = image::encode_jpeg(cast(x, DType::kUInt8));
  expect_close(cast(image::decode_image(file), DType::kFloat32), x, 0.03);
  expect_close(run_op("ExtractJpegShape", {file}), tensor({24, 40, 3}));
  EXPECT_EQ(run_op("DecodeJpeg", {file}, {{"ratio", 2}, {"channels", 1}}).shape(),
            Shape({12, 20, 1}));
  expect_close(run_op("DecodeAndCropJpeg", {file, {3, 5, 7, 9}}),
               slice(image::decode_image(file), {3, 5, 0}, {7, 9, 3}));
}

TEST(Codecs, DamagedFilesThrowAndPrintNothing) {
  const Tensor x = random_tensor(DType::kUInt8, {40, 8, 3}, {.low = 0, .high = 255});
  ::testing::internal::CaptureStderr();
  for (const Tensor& file : {image::encode_png(x), image::encode_jpeg(x)}) {
    const auto bytes = file.item<std::string>();
    for (size_t at = 0; at < bytes.size() * 3 / 4; at += 7) {
      expect_error(StatusCode::kInvalidArgument, "",
                   [&] { image::decode_image(tensor(bytes.substr(0, at))); });
      std::string changed = bytes;
      changed[at] ^= 0x15;
      try {
        EXPECT_EQ(image::decode_image(tensor(changed)).rank(), 3);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), StatusCode::kInvalidArgument);
      }
    }
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace brook::testing
