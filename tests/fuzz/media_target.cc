// The input is a WAV file, which goes on through a speech front end, or else an image.

#include "brook/image.h"
#include "fuzz/target.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

std::string wav_of(const Shape& shape) {
  return op("EncodeWav", {random_tensor(DType::kFloat32, shape), 16000}).item<std::string>();
}

Seeds seeds() {
  std::string extensible = wav_of({9, 1});
  extensible.replace(16, 6, "\x28\0\0\0\xfe\xff", 6);  // A longer header, whose end says PCM.
  extensible.insert(36, std::string(8, '\0') + '\1' + std::string(15, '\0') + "LIST\1");
  extensible.insert(65, std::string(5, '\0'));
  const Tensor pixels = random_tensor(DType::kUInt8, {9, 5, 3}, {.low = 0, .high = 255});
  return {wav_of({40, 2}),
          wav_of({0, 1}),
          extensible,
          image::encode_png(pixels).item<std::string>(),
          image::encode_jpeg(pixels).item<std::string>(),
          op("EncodeJpeg", {pixels}, {{"progressive", true}}).item<std::string>()};
}

void run_wav(const Tensor& file) {
  const std::vector<Tensor> audio = raw_op("DecodeWav", {file});
  raw_op("DecodeWav", {file}, {{"desired_channels", 3}, {"desired_samples", 20}});
  attempt([&] {
    const Tensor again = op("DecodeWav", {op("EncodeWav", {audio[0], audio[1]})});
    require(value_of(again).is_identical_to(value_of(audio[0])), "samples survive encoding");
  });
  const Tensor power = op("AudioSpectrogram", {audio[0]}, {{"window_size", 8}, {"stride", 16}});
  attempt([&] { op("Mfcc", {power, audio[1]}); });
}

void run(std::string_view input) {
  const Tensor file = tensor(std::string(input));
  if (input.starts_with("RIFF")) return run_wav(file);
  attempt([&] { op("ExtractJpegShape", {file}); });
  attempt([&] {
    op("DecodeJpeg", {file},
       {{"ratio", 2}, {"try_recover_truncated", true}, {"acceptable_fraction", 0.1}});
  });
  image::decode_image(file, input.size() % 2 == 0 ? 0 : 3);
}

}  // namespace

constinit const FuzzTarget kMediaTarget = {"media", FuzzTarget::Format::kBytes, seeds, run, true};

}  // namespace brook::testing
