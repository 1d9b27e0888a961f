#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
// After <cstdio>, which it needs.
#include <jerror.h>
#include <jpeglib.h>

#include "core/errors.h"
#include "core/function_ref.h"
#include "core/memory_limit.h"
#include "io/image_codecs.h"

namespace brook::io {
namespace {

// Each scan of a progressive file costs a pass over the image, however few bytes it has.
constexpr int kMaxScans = 500;

// libjpeg reports an error by a call that must not return.
struct Errors : jpeg_error_mgr {
  Errors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      auto& self = *static_cast<Errors*>(codec->err);
      self.format_message(codec, self.message);
      std::longjmp(self.escape, 1);
    };
    emit_message = [](j_common_ptr codec, int /*level*/) {
      static_cast<Errors*>(codec->err)->is_cut_short |= codec->err->msg_code == JWRN_JPEG_EOF;
    };
  }

  // `calls` must hold nothing with a destructor.
  void guard(FunctionRef<void()> calls) {
    if (setjmp(escape) != 0) throw invalid_argument("bad JPEG image: {}", std::string(message));
    calls();
  }

  std::jmp_buf escape = {};
  char message[JMSG_LENGTH_MAX] = {};
  bool is_cut_short = false;
};

struct Decoder : jpeg_decompress_struct {
  Decoder() : jpeg_decompress_struct() { err = &errors; }
  Decoder(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(this); }

  Shape read_header(std::string_view bytes) {
    monitor.progress_monitor = [](j_common_ptr codec) {
      if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMaxScans) {
        ERREXIT(codec, JERR_NOTIMPL);
      }
    };
    errors.guard([&] {
      jpeg_create_decompress(this);
      progress = &monitor;
      jpeg_mem_src(this, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      jpeg_read_header(this, TRUE);
    });
    return {image_height, image_width, std::min(num_components, 3)};
  }

  Errors errors;
  jpeg_progress_mgr monitor = {};
};

struct Encoder : jpeg_compress_struct {
  Encoder() : jpeg_compress_struct() { err = &errors; }
  Encoder(const Encoder&) = delete;
  ~Encoder() { jpeg_destroy_compress(this); }

  Errors errors;
};

// Collects the encoder's output in a string.
struct Sink : jpeg_destination_mgr {
  Sink() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr codec) { static_cast<Sink*>(codec->dest)->grow(); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      static_cast<Sink*>(codec->dest)->grow();
      return TRUE;
    };
    term_destination = [](j_compress_ptr codec) {
      std::string& written = static_cast<Sink*>(codec->dest)->bytes;
      written.resize(written.size() - codec->dest->free_in_buffer);
    };
  }

  void grow() {
    const size_t used = bytes.size();
    bytes.resize(2 * used + 4096);
    next_output_byte = reinterpret_cast<uint8_t*>(bytes.data()) + used;
    free_in_buffer = bytes.size() - used;
  }

  std::string bytes;
};

// Adobe's programs store the inks inverted.
Value from_cmyk(const Value& inks, bool is_inverted, int64_t channels) {
  Value image(DType::kUInt8, {inks.dim(0), inks.dim(1), channels});
  auto* to = image.mutable_data<uint8_t>();
  for (int64_t i = 0; i < inks.size(); i += 4) {
    const auto light = [&](int ink) {
      return inks.data<uint8_t>()[i + ink] ^ (is_inverted ? 0 : 255);
    };
    const int rgb[] = {light(0) * light(3) / 255, light(1) * light(3) / 255,
                       light(2) * light(3) / 255};
    if (channels == 1) {
      *to++ = (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000;
    } else {
      to = std::copy_n(rgb, 3, to);
    }
  }
  return image;
}

void set_options(Encoder& codec, const JpegEncoding& options) {
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, options.quality, TRUE);
  codec.optimize_coding = options.optimize_size ? TRUE : FALSE;
  codec.density_unit = options.density_in_cm ? 2 : 1;
  codec.X_density = options.x_density;
  codec.Y_density = options.y_density;
  if (options.progressive) jpeg_simple_progression(&codec);
  if (!options.chroma_downsampling) {
    codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
  }
}

}  // namespace

Shape jpeg_shape(std::string_view bytes) { return Decoder().read_header(bytes); }

Value decode_jpeg(std::string_view bytes, const JpegDecoding& options) {
  Decoder codec;
  const Shape shape = codec.read_header(bytes);
  if (shape.num_elements() > kMaxImageElements) {
    throw invalid_argument("a JPEG image of shape {} is too large to decode", shape);
  }
  const int64_t channels = options.channels == 0 ? shape[2] : options.channels;
  const bool is_cmyk = codec.num_components == 4;
  codec.out_color_space = is_cmyk ? JCS_CMYK : (channels == 1 ? JCS_GRAYSCALE : JCS_RGB);
  codec.scale_denom = options.ratio;
  codec.do_fancy_upsampling = options.fancy_upscaling ? TRUE : FALSE;
  codec.dct_method = options.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
  // libjpeg then keeps a 16-bit coefficient for each sample of the full image.
  if (jpeg_has_multiple_scans(&codec)) expect_heap(2 * shape.num_elements());
  codec.errors.guard([&] { jpeg_start_decompress(&codec); });

  Value image = Value::zeros(DType::kUInt8,
                             {codec.output_height, codec.output_width, codec.output_components});
  int64_t rows = 0;
  codec.errors.guard([&] {
    while (rows < image.dim(0) && !codec.errors.is_cut_short) {
      JSAMPROW row = image.mutable_data<uint8_t>() + rows++ * image.dim(1) * image.dim(2);
      jpeg_read_scanlines(&codec, &row, 1);
    }
  });
  if (static_cast<double>(rows) < options.required_rows * static_cast<double>(image.dim(0))) {
    throw invalid_argument("the JPEG file is cut short: it holds {} of {} rows", rows,
                           image.dim(0));
  }
  return is_cmyk ? from_cmyk(image, codec.saw_Adobe_marker != FALSE, channels) : image;
}

std::string encode_jpeg(const Value& image, const JpegEncoding& options) {
  if (std::max(image.dim(0), image.dim(1)) > JPEG_MAX_DIMENSION) {
    throw invalid_argument("an image of shape {} is too large for a JPEG file", image.shape());
  }
  const std::string xmp = std::string("http://ns.adobe.com/xap/1.0/") + '\0' + options.xmp_metadata;
  Sink sink;
  Encoder codec;
  codec.errors.guard([&] {
    jpeg_create_compress(&codec);
    codec.dest = &sink;
    codec.image_height = image.dim(0);
    codec.image_width = image.dim(1);
    codec.input_components = static_cast<int>(image.dim(2));
    codec.in_color_space = image.dim(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
    set_options(codec, options);
    jpeg_start_compress(&codec, TRUE);
    if (!options.xmp_metadata.empty()) {
      jpeg_write_marker(&codec, JPEG_APP0 + 1, reinterpret_cast<const uint8_t*>(xmp.data()),
                        xmp.size());
    }
    for (int64_t y = 0; y < image.dim(0); ++y) {
      auto* row = const_cast<uint8_t*>(image.data<uint8_t>()) + y * image.dim(1) * image.dim(2);
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  return std::move(sink.bytes);
}

}  // namespace brook::io
