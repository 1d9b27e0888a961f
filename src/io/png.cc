#include <png.h>

#include <bit>
#include <csetjmp>
#include <cstring>

#include "core/errors.h"
#include "core/function_ref.h"
#include "io/image_codecs.h"

namespace brook::io {
namespace {

// Owns libpng's state, and turns its errors into exceptions.
class Codec {
 public:
  explicit Codec(bool writes) : writes_(writes) {
    const auto create = writes ? png_create_write_struct : png_create_read_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, const char*) {});
    info = png_create_info_struct(png);
  }
  Codec(const Codec&) = delete;
  ~Codec() {
    writes_ ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr);
  }

  // `calls` must hold nothing with a destructor.
  void guard(FunctionRef<void()> calls) {
    if (info == nullptr) throw resource_exhausted("there is no memory for the PNG codec");
    if (setjmp(png_jmpbuf(png)) != 0) throw invalid_argument("bad PNG image: {}", message_);
    calls();
  }

  png_structp png;
  png_infop info;

 private:
  static void fail(png_structp png, const char* message) {
    static_cast<Codec*>(png_get_error_ptr(png))->message_ = message;
    png_longjmp(png, 1);
  }

  bool writes_;
  std::string message_;
};

void read_bytes(png_structp png, png_bytep to, size_t size) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (size > rest.size()) png_error(png, "the file is cut short");
  std::memcpy(to, rest.data(), size);
  rest.remove_prefix(size);
}

void write_bytes(png_structp png, png_bytep from, size_t size) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), size);
}

void ask_for(png_structp png, png_infop info, int channels, bool is_wide) {
  const int type = png_get_color_type(png, info);
  const bool is_transparent = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0) {
    channels =
        type == PNG_COLOR_TYPE_PALETTE ? (is_transparent ? 4 : 3) : png_get_channels(png, info);
  }
  png_set_expand(png);
  is_wide ? png_set_expand_16(png) : png_set_strip_16(png);
  if (channels % 2 == 1) {
    png_set_strip_alpha(png);
  } else {
    png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
  }
  const bool has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
  if (channels >= 3 && !has_color) png_set_gray_to_rgb(png);
  if (channels < 3 && has_color) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
}

}  // namespace

Value decode_png(std::string_view bytes, int channels, DType dtype) {
  Codec codec(false);
  int passes = 0;
  codec.guard([&] {
    png_set_read_fn(codec.png, &bytes, read_bytes);
    png_read_info(codec.png, codec.info);
    ask_for(codec.png, codec.info, channels, dtype == DType::kUInt16);
    passes = png_set_interlace_handling(codec.png);
    png_read_update_info(codec.png, codec.info);
  });
  const Shape shape{png_get_image_height(codec.png, codec.info),
                    png_get_image_width(codec.png, codec.info),
                    png_get_channels(codec.png, codec.info)};
  const int64_t row = shape[1] * shape[2];
  if (shape.num_elements() > kMaxImageElements ||
      std::cmp_not_equal(png_get_rowbytes(codec.png, codec.info), row * dtype_size(dtype))) {
    throw invalid_argument("a PNG image of shape {} is too large to decode as {}", shape, dtype);
  }
  Value image(dtype, shape);
  codec.guard([&] {
    for (int64_t y = 0; y < passes * shape[0]; ++y) {
      png_read_row(codec.png, reinterpret_cast<png_bytep>(image.mutable_at(y % shape[0] * row)),
                   nullptr);
    }
  });
  if (dtype == DType::kUInt16 && std::endian::native == std::endian::little) {
    for (uint16_t& level : image.mutable_elements<uint16_t>()) level = level >> 8 | level << 8;
  }
  return image;
}

std::string encode_png(const Value& image, int compression) {
  constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                            PNG_COLOR_TYPE_RGB_ALPHA};
  if (image.size() == 0 || image.size() > kMaxImageElements || image.dim(2) > 4) {
    throw invalid_argument("a PNG file cannot hold an image of shape {}", image.shape());
  }
  std::string bytes;
  Codec codec(true);
  codec.guard([&] {
    png_set_write_fn(codec.png, &bytes, write_bytes, [](png_structp) {});
    png_set_compression_level(codec.png, compression);
    png_set_IHDR(codec.png, codec.info, image.dim(1), image.dim(0), 8 * dtype_size(image.dtype()),
                 kTypes[image.dim(2) - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec.png, codec.info);
    if (std::endian::native == std::endian::little) png_set_swap(codec.png);
    for (int64_t at = 0; at < image.size(); at += image.dim(1) * image.dim(2)) {
      png_write_row(codec.png, reinterpret_cast<png_const_bytep>(image.at(at)));
    }
    png_write_end(codec.png, nullptr);
  });
  return bytes;
}

}  // namespace brook::io
