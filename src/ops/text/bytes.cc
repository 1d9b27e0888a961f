// Ops that see strings as bytes: raw numbers, and the web-safe Base64 of RFC 4648.

#include "ops/op.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

// Each string, cut or padded with zeros to `length` bytes, becomes a row of numbers.
void decode_rows(KernelContext& c, int64_t length) {
  const Value& texts = c.input(0);
  const DType dtype = c.output_dtype(0);
  if (length % dtype_size(dtype) != 0) {
    throw invalid_argument("a length of {} bytes is not a multiple of {}, the size of {}", length,
                           dtype_size(dtype), dtype);
  }
  Value out = Value::zeros(dtype, texts.shape() + Shape{length / dtype_size(dtype)});
  char* const bytes = out.mutable_data<char>();
  for (int64_t i = 0; i < texts.size(); ++i)
    texts.data<std::string>()[i].copy(bytes + i * length, length);
  if (dtype == DType::kBool) {
    for (char& byte : out.mutable_elements<char>()) byte = byte != 0 ? 1 : 0;
  } else if (!c.attrs()["little_endian"].as_bool()) {
    const int word = dtype_size(real_dtype(dtype));
    for (int64_t at = 0; at < out.byte_size(); at += word)
      std::reverse(bytes + at, bytes + at + word);
  }
  c.set_output(0, std::move(out));
}

void decode_raw_shape(ShapeContext& c) { c.set_output(0, c.input(0) + PartialShape{kUnknown}); }

void decode_raw_kernel(KernelContext& c) {
  const auto texts = c.input(0).elements<std::string>();
  for (const std::string& text : texts) {
    if (text.size() == texts[0].size()) continue;
    throw invalid_argument("all strings must have one length, got {} and {}", texts[0].size(),
                           text.size());
  }
  decode_rows(c, texts.empty() ? 0 : std::ssize(texts[0]));
}

void decode_padded_shape(ShapeContext& c) {
  const int64_t length = constant_size(c, 1);
  const int size = dtype_size(c.attrs()["out_type"].as_type());
  c.set_output(0, c.input(0) + PartialShape{length == kUnknown ? kUnknown : length / size});
}

void decode_padded_kernel(KernelContext& c) {
  const int64_t length = scalar_int(c.input(1), "fixed_length");
  if (length <= 0) throw invalid_argument("fixed_length must be positive, got {}", length);
  decode_rows(c, length);
}

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

std::string to_base64(std::string_view bytes, bool pad) {
  std::string text;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) text += kDigits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kDigits[bits << (6 - count) & 63];
  if (pad) text.resize(round_up(std::ssize(text), 4), '=');
  return text;
}

std::string from_base64(std::string_view text) {
  std::string_view digits = text;
  if (text.size() % 4 == 0 && text.ends_with('='))
    digits.remove_suffix(text.ends_with("==") ? 2 : 1);
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : digits) {
    const size_t value = kDigits.find(digit);
    if (value == std::string_view::npos || digits.size() % 4 == 1) {
      throw invalid_argument("{} is not web-safe Base64, which has '-' and '_' for '+' and '/'",
                             excerpt(text));
    }
    bits = bits << 6 | static_cast<uint32_t>(value);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

void encode_base64_kernel(KernelContext& c) {
  const bool pad = c.attrs()["pad"].as_bool();
  map_strings<std::string>(c, [&](const std::string& bytes) { return to_base64(bytes, pad); });
}

void decode_base64_kernel(KernelContext& c) {
  map_strings<std::string>(c, [](const std::string& text) { return from_base64(text); });
}

}  // namespace

void register_byte_ops(OpRegistry& registry) {
  registry.add("DecodeRaw")
      .input("bytes: string")
      .output("output: out_type")
      .attr("out_type: {numbertype, bool}")
      .attr("little_endian: bool = true")
      .shape(decode_raw_shape)
      .kernel(decode_raw_kernel)
      .not_differentiable();
  registry.add("DecodePaddedRaw")
      .input("input_bytes: string")
      .input("fixed_length: int32")
      .output("output: out_type")
      .attr("out_type: {realnumbertype}")
      .attr("little_endian: bool = true")
      .shape(decode_padded_shape)
      .kernel(decode_padded_kernel)
      .not_differentiable();
  add_string_map(registry, "EncodeBase64").attr("pad: bool = false").kernel(encode_base64_kernel);
  add_string_map(registry, "DecodeBase64").kernel(decode_base64_kernel);
}

}  // namespace brook::ops
