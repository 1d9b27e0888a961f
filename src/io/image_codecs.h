#pragma once

// JPEG and PNG files, in memory. Images are [height, width, channels]. A damaged file, or an image
// that the format cannot hold, throws kInvalidArgument; nothing is ever printed.

#include <string>
#include <string_view>

#include "core/value.h"

namespace brook::io {

// A few bytes of header can claim any size, so larger images are refused.
inline constexpr int64_t kMaxImageElements = int64_t{1} << 30;

struct JpegDecoding {
  int channels = 0;  // 1 or 3, or 0 for those of the file.
  int ratio = 1;     // Shrinks by 1, 2, 4 or 8.
  bool fancy_upscaling = true;
  bool accurate_dct = false;
  double required_rows = 1;  // The share that a file cut short must still hold. The rest is black.
};

struct JpegEncoding {
  int quality = 95;
  bool progressive = false;
  bool optimize_size = false;
  bool chroma_downsampling = true;
  bool density_in_cm = false;
  int x_density = 300;
  int y_density = 300;
  std::string xmp_metadata = {};
};

Shape jpeg_shape(std::string_view bytes);
Value decode_jpeg(std::string_view bytes, const JpegDecoding& options);
// `image` is uint8, with 1 or 3 channels.
std::string encode_jpeg(const Value& image, const JpegEncoding& options);

// `channels` is 1 to 4, or 0 for those of the file. `dtype` is uint8 or uint16.
Value decode_png(std::string_view bytes, int channels, DType dtype);
// `compression` is zlib's level, from 0 to 9, or -1 for its default.
std::string encode_png(const Value& image, int compression);

}  // namespace brook::io
