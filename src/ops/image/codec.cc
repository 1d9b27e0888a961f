// Decoding and encoding images. As in TensorFlow, each decoder reads whichever format it is given.

#include "compute/cast.h"
#include "compute/copy.h"
#include "compute/elementwise.h"
#include "io/image_codecs.h"
#include "ops/image/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

int bounded(int64_t number, std::string_view name, int low, int high) {
  if (number < low || number > high) {
    throw invalid_argument("{} must be in [{}, {}], got {}", name, low, high, number);
  }
  return static_cast<int>(number);
}

int bounded_attr(const Attrs& attrs, std::string_view name, int low, int high) {
  return bounded(attrs[name].as_int(), name, low, high);
}

int read_channels(const Attrs& attrs) {
  const int64_t channels = attrs["channels"].as_int();
  if (channels < 0 || channels == 2 || channels > 4) {
    throw invalid_argument("channels must be 0, 1, 3 or 4, got {}", channels);
  }
  return static_cast<int>(channels);
}

io::JpegDecoding read_jpeg_decoding(const Attrs& attrs, int channels) {
  if (channels == 4) {
    throw invalid_argument("channels must be 0, 1 or 3 for a JPEG image, got {}", channels);
  }
  if (attrs.find("ratio") == nullptr) return {.channels = channels};
  const int ratio = bounded_attr(attrs, "ratio", 1, 8);
  if (8 % ratio != 0) throw invalid_argument("ratio must be 1, 2, 4 or 8, got {}", ratio);
  const std::string& dct = attrs["dct_method"].as_string();
  if (!dct.empty() && dct != "INTEGER_FAST" && dct != "INTEGER_ACCURATE") {
    throw invalid_argument("dct_method must be INTEGER_FAST or INTEGER_ACCURATE, got '{}'", dct);
  }
  return {channels, ratio, attrs["fancy_upscaling"].as_bool(), dct == "INTEGER_ACCURATE",
          attrs["try_recover_truncated"].as_bool() ? attrs["acceptable_fraction"].as_float() : 1};
}

Value decode_any(const KernelContext& c) {
  const std::string& bytes = scalar_string(c.input(0), "contents");
  const int channels = read_channels(c.attrs());
  if (bytes.starts_with("\xFF\xD8\xFF")) {
    return io::decode_jpeg(bytes, read_jpeg_decoding(c.attrs(), channels));
  }
  if (bytes.starts_with("\x89PNG")) {
    const bool is_narrow = c.output_dtype(0) == DType::kUInt8;
    return io::decode_png(bytes, channels, is_narrow ? DType::kUInt8 : DType::kUInt16);
  }
  if (bytes.starts_with("GIF8") || bytes.starts_with("BM")) {
    throw unimplemented("GIF and BMP images cannot be decoded; convert the file to PNG or JPEG");
  }
  throw invalid_argument("the contents, {} bytes, are neither a JPEG nor a PNG image",
                         bytes.size());
}

// Floats run from 0 to 1.
void decode(KernelContext& c) {
  const Value image = decode_any(c);
  const DType dtype = c.output_dtype(0);
  if (image.dtype() == dtype) return c.set_output(0, image);
  const double white = image.dtype() == DType::kUInt8 ? 255 : 65535;
  const Value scale = Value::number(dtype, dtype == DType::kUInt16 ? 256 : 1 / white);
  c.set_output(0, compute::map(compute::Elementwise::kMul, {compute::cast(image, dtype), scale}));
}

void decode_and_crop(KernelContext& c) {
  const Value image = decode_any(c);
  const Shape window = shape_vector(c.input(1), "crop_window");
  if (window.size() != 4 || window[2] == 0 || window[3] == 0 ||
      window[0] + window[2] > image.dim(0) || window[1] + window[3] > image.dim(1)) {
    throw invalid_argument("crop_window must be [y, x, height, width] inside the image {}, got {}",
                           image.shape(), window);
  }
  const int64_t row = image.dim(1) * image.dim(2);
  const int64_t width = window[3] * image.dim(2);
  Value& crop = c.allocate_output(0, {window[2], window[3], image.dim(2)});
  compute::copy_strided(image.dtype(), image.at(window[0] * row + window[1] * image.dim(2)),
                        crop.mutable_data(),
                        compute::CopyAxes{{window[2], row, width}, {width, 1, 1}});
}

void decode_shape(ShapeContext& c) {
  const int channels = read_channels(c.attrs());
  c.set_output(0, {kUnknown, kUnknown, channels == 0 ? kUnknown : channels});
}

void extract_jpeg_shape(KernelContext& c) {
  const Shape shape = io::jpeg_shape(scalar_string(c.input(0), "contents"));
  c.set_output(0, Value::integers(c.output_dtype(0), shape));
}

void write_jpeg(KernelContext& c, const io::JpegEncoding& options, std::string_view colors) {
  const Value& image = c.input(0);
  require_rank(image, 3, "image");
  if (!(image.dim(2) == 1 && colors != "rgb") && !(image.dim(2) == 3 && colors != "grayscale")) {
    throw invalid_argument("a JPEG image has 1 channel if grayscale or 3 if rgb, got shape {}",
                           image.shape());
  }
  c.set_output(0, Value::scalar(io::encode_jpeg(image, options)));
}

void encode_jpeg(KernelContext& c) {
  const Attrs& a = c.attrs();
  write_jpeg(c,
             {bounded_attr(a, "quality", 0, 100), a["progressive"].as_bool(),
              a["optimize_size"].as_bool(), a["chroma_downsampling"].as_bool(),
              a["density_unit"].as_string() == "cm", bounded_attr(a, "x_density", 0, UINT16_MAX),
              bounded_attr(a, "y_density", 0, UINT16_MAX), a["xmp_metadata"].as_string()},
             a["format"].as_string());
}

void encode_jpeg_with_quality(KernelContext& c) {
  write_jpeg(c, {.quality = bounded(scalar_int(c.input(1), "quality"), "quality", 0, 100)}, "");
}

void encode_png(KernelContext& c) {
  const Value& images = c.input(0);
  require_rank_at_least(images, 3, "image");
  const int compression = bounded_attr(c.attrs(), "compression", -1, 9);
  const Shape one = images.shape().slice(images.rank() - 3, images.rank());
  Value& files = c.allocate_output(0, images.shape().slice(0, images.rank() - 3));
  for (int64_t i = 0; i < files.size(); ++i) {
    files.mutable_data<std::string>()[i] =
        io::encode_png(images.view(i * one.num_elements(), one), compression);
  }
}

OpBuilder add_decoder(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  return registry.add(name)
      .input("contents: string")
      .attr("channels: int = 0")
      .shape(decode_shape)
      .kernel(kernel)
      .not_differentiable();
}

OpBuilder add_jpeg_decoder(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  return add_decoder(registry, name, kernel)
      .output("image: uint8")
      .attr("ratio: int = 1")
      .attr("fancy_upscaling: bool = true")
      .attr("try_recover_truncated: bool = false")
      .attr("acceptable_fraction: float = 1")
      .attr("dct_method: string = ''");
}

OpBuilder add_encoder(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  return registry.add(name)
      .output("contents: string")
      .shape(scalar_shape)
      .kernel(kernel)
      .not_differentiable();
}

}  // namespace

void register_codec_ops(OpRegistry& registry) {
  add_jpeg_decoder(registry, "DecodeJpeg", decode);
  add_jpeg_decoder(registry, "DecodeAndCropJpeg", decode_and_crop).input("crop_window: int32");
  add_decoder(registry, "DecodePng", decode)
      .output("image: dtype")
      .attr("dtype: {uint8, uint16} = uint8");
  add_decoder(registry, "DecodeImage", decode)
      .output("image: dtype")
      .attr("dtype: {uint8, uint16, float} = uint8")
      .attr("expand_animations: bool = true");
  registry.add("ExtractJpegShape")
      .input("contents: string")
      .output("image_shape: output_type")
      .attr("output_type: {int32, int64} = int32")
      .shape([](ShapeContext& c) { c.set_output(0, {3}); })
      .kernel(extract_jpeg_shape)
      .not_differentiable();
  add_encoder(registry, "EncodeJpeg", encode_jpeg)
      .input("image: uint8")
      .attr("format: {'', 'grayscale', 'rgb'} = ''")
      .attr("quality: int = 95")
      .attr("progressive: bool = false")
      .attr("optimize_size: bool = false")
      .attr("chroma_downsampling: bool = true")
      .attr("density_unit: {'in', 'cm'} = 'in'")
      .attr("x_density: int = 300")
      .attr("y_density: int = 300")
      .attr("xmp_metadata: string = ''");
  add_encoder(registry, "EncodeJpegVariableQuality", encode_jpeg_with_quality)
      .input("images: uint8")
      .input("quality: int32");
  add_encoder(registry, "EncodePng", encode_png)
      .input("image: T")
      .attr("compression: int = -1")
      .attr("T: {uint8, uint16} = uint8")
      .shape(
          [](ShapeContext& c) { c.set_output(0, c.input(0).with_rank_at_least(3).slice(0, -3)); });
}

}  // namespace brook::ops
