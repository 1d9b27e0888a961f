// Ops that see strings as Unicode characters: decoding from UTF-8, encoding, and changing case.

#include <array>
#include <clocale>
#include <cwctype>

#include "core/utf8.h"
#include "ops/op.h"
#include "ops/sparse/splits.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

constexpr char32_t kReplacement = 0xfffd;
constexpr char32_t kLastCode = 0x10ffff;

bool is_character(int64_t code) {
  return code >= 0 && code <= kLastCode && (code < 0xd800 || code >= 0xe000);
}

// Code points that the standard keeps out of interchange.
bool is_noncharacter(int64_t code) {
  return (code >= 0xfdd0 && code < 0xfdf0) || (code & 0xfffe) == 0xfffe;
}

// The first character of `text`, which is not empty. If that is malformed, a code beyond the last,
// and as many bytes as could have begun a character, as the Unicode standard recommends.
Utf8Char next_character(std::string_view text) {
  if (const Utf8Char first = first_utf8_char(text); first.bytes > 0) return first;
  int bytes = 1;
  while (bytes < std::min<int64_t>(3, std::ssize(text)) &&
         first_utf8_char(std::string(text.substr(0, bytes + 1)) + "\x80\x80").bytes > bytes) {
    ++bytes;
  }
  return {kLastCode + 1, bytes};
}

void append_utf8(std::string& text, char32_t code) {
  const int more = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

void append_big_endian(std::string& text, char32_t unit, int bytes) {
  for (int i = bytes - 1; i >= 0; --i) text += static_cast<char>(unit >> 8 * i);
}

void append_encoded(std::string& text, char32_t code, std::string_view encoding) {
  if (encoding == "UTF-8") return append_utf8(text, code);
  if (encoding == "UTF-32-BE") return append_big_endian(text, code, 4);
  if (code < 0x10000) return append_big_endian(text, code, 2);
  append_big_endian(text, 0xd800 + ((code - 0x10000) >> 10), 2);
  append_big_endian(text, 0xdc00 + (code & 0x3ff), 2);
}

// What an op does with what is not a character.
struct Faults {
  explicit Faults(const Attrs& attrs) : policy(attrs["errors"].as_string()) {
    const int64_t code = attrs["replacement_char"].as_int();
    if (code < 0 || code > kLastCode)
      throw invalid_argument("replacement_char {} is not a Unicode code point", code);
    replacement = static_cast<char32_t>(code);
  }
  std::string policy;
  char32_t replacement;
};

class Decoder {
 public:
  explicit Decoder(const Attrs& attrs)
      : faults_(attrs), rejects_controls_(attrs["replace_control_characters"].as_bool()) {
    const std::string& encoding = attrs["input_encoding"].as_string();
    if (encoding != "UTF-8" && encoding != "utf-8" && encoding != "UTF8" && encoding != "utf8") {
      throw unimplemented("input_encoding {} is not supported: only UTF-8 is", excerpt(encoding));
    }
  }

  void decode(std::string_view text, FunctionRef<void(char32_t code, int64_t offset)> emit) const {
    for (int64_t offset = 0; offset < std::ssize(text);) {
      const auto [code, bytes] = next_character(text.substr(offset));
      const bool is_malformed = code > kLastCode;
      if (is_malformed && faults_.policy == "strict") {
        throw invalid_argument("{} is not valid UTF-8 at byte {}", excerpt(text), offset);
      }
      if (!is_malformed && (!rejects_controls_ || code >= 0x20)) {
        emit(code, offset);
      } else if (faults_.policy != "ignore") {
        emit(faults_.replacement, offset);
      }
      offset += bytes;
    }
  }

 private:
  Faults faults_;
  bool rejects_controls_;
};

void decode_shape(ShapeContext& c) {
  const int64_t rows = c.input(0).num_elements();
  c.set_output(0, {rows == kUnknown ? kUnknown : rows + 1});
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, {kUnknown});
}

void decode_kernel(KernelContext& c) {
  const Decoder decoder(c.attrs());
  std::vector<int64_t> splits = {0};
  std::vector<int64_t> codes;
  std::vector<int64_t> offsets;
  for (const std::string& text : c.input(0).elements<std::string>()) {
    decoder.decode(text, [&](char32_t code, int64_t offset) {
      codes.push_back(code);
      offsets.push_back(offset);
    });
    splits.push_back(std::ssize(codes));
  }
  c.set_output(0, Value::integers(c.output_dtype(0), splits));
  c.set_output(1, Value::integers(DType::kInt32, codes));
  if (c.num_outputs() > 2) c.set_output(2, Value::integers(DType::kInt64, offsets));
}

void transcode_kernel(KernelContext& c) {
  const Decoder decoder(c.attrs());
  const std::string& encoding = c.attrs()["output_encoding"].as_string();
  map_strings<std::string>(c, [&](const std::string& text) {
    std::string out;
    decoder.decode(text, [&](char32_t code, int64_t) {
      append_encoded(out, is_character(code) ? code : kReplacement, encoding);
    });
    return out;
  });
}

void encode_shape(ShapeContext& c) { c.set_output(0, {rows_of_splits(c.input(1))}); }

void encode_kernel(KernelContext& c) {
  const Faults faults(c.attrs());
  const std::string& encoding = c.attrs()["output_encoding"].as_string();
  const Value& codes = c.input(0);
  require_rank(codes, 1, "input_values");
  const std::vector<int64_t> splits = row_splits(c.input(1), codes.size());
  Value& out = c.allocate_output(0, {std::ssize(splits) - 1});
  for (int64_t row = 0; row < out.size(); ++row) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
      int64_t code = codes.data<int32_t>()[i];
      if (!is_character(code) || is_noncharacter(code)) {
        if (faults.policy == "strict")
          throw invalid_argument("{} is not a Unicode character", code);
        if (faults.policy == "ignore") continue;
        code = is_character(faults.replacement) ? faults.replacement : kReplacement;
      }
      append_encoded(out.mutable_data<std::string>()[row], static_cast<char32_t>(code), encoding);
    }
  }
}

// The C library's tables of letters, which need no ICU.
locale_t unicode_locale() {
  static const locale_t kLocale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (kLocale == nullptr)
    throw unimplemented("changing the case of UTF-8 needs the locale C.UTF-8");
  return kLocale;
}

// The Latin letters whose other case is several characters; empty for any other.
std::u32string_view expanded_case(char32_t code, bool upper) {
  constexpr std::array<std::u32string_view, 7> kLigatures = {U"FF",  U"FI", U"FL", U"FFI",
                                                             U"FFL", U"ST", U"ST"};
  if (!upper) return code == U'\u0130' ? U"i\u0307" : U"";
  if (code >= 0xfb00 && code < 0xfb00 + kLigatures.size()) return kLigatures[code - 0xfb00];
  if (code == U'\u0149') return U"\u02bcN";
  if (code == U'\u01f0') return U"J\u030c";
  return code == U'\u00df' ? U"SS" : U"";
}

std::string unicode_case(std::string_view text, bool upper) {
  const locale_t locale = unicode_locale();
  const auto has_case = [&](char32_t code) {
    return iswupper_l(code, locale) != 0 || iswlower_l(code, locale) != 0;
  };
  std::string out;
  for (char32_t previous = 0; !text.empty();) {
    const Utf8Char next = next_character(text);
    const char32_t code = next.code > kLastCode ? kReplacement : next.code;
    text.remove_prefix(next.bytes);
    if (const std::u32string_view several = expanded_case(code, upper); !several.empty()) {
      for (const char32_t one : several) append_utf8(out, one);
    } else if (!upper && code == U'\u03a3' && has_case(previous) &&
               !has_case(first_utf8_char(text).code)) {
      append_utf8(out, U'\u03c2');  // Sigma, at the end of a word.
    } else {
      append_utf8(out, upper ? towupper_l(code, locale) : towlower_l(code, locale));
    }
    previous = code;
  }
  return out;
}

template <bool kUpper>
void case_kernel(KernelContext& c) {
  const std::string& encoding = c.attrs()["encoding"].as_string();
  if (!encoding.empty() && encoding != "utf-8") {
    throw invalid_argument("encoding must be '' for ASCII, or 'utf-8', got {}", excerpt(encoding));
  }
  map_strings<std::string>(c, [&](std::string text) {
    if (!encoding.empty()) return unicode_case(text, kUpper);
    constexpr char kFirst = kUpper ? 'a' : 'A';
    for (char& byte : text) {
      if (byte >= kFirst && byte < kFirst + 26) byte ^= 'a' ^ 'A';
    }
    return text;
  });
}

OpBuilder with_faults(OpBuilder op) {
  return op.attr("errors: {'strict', 'replace', 'ignore'} = 'replace'")
      .attr("replacement_char: int = 65533")
      .not_differentiable();
}

OpBuilder with_decoder(OpBuilder op) {
  return with_faults(op)
      .attr("input_encoding: string")
      .attr("replace_control_characters: bool = false");
}

OpBuilder add_decode(OpRegistry& registry, std::string_view name) {
  return with_decoder(registry.add(name))
      .input("input: string")
      .output("row_splits: Tsplits")
      .output("char_values: int32")
      .attr("Tsplits: {int32, int64} = int64")
      .shape(decode_shape)
      .kernel(decode_kernel);
}

}  // namespace

void register_unicode_ops(OpRegistry& registry) {
  constexpr std::string_view kOutputEncoding =
      "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}";
  add_decode(registry, "UnicodeDecode");
  add_decode(registry, "UnicodeDecodeWithOffsets").output("char_to_byte_starts: int64");
  with_decoder(add_string_map(registry, "UnicodeTranscode"))
      .attr(kOutputEncoding)
      .kernel(transcode_kernel);
  with_faults(registry.add("UnicodeEncode"))
      .input("input_values: int32")
      .input("input_splits: Tsplits")
      .output("output: string")
      .attr(kOutputEncoding)
      .attr("Tsplits: {int32, int64} = int64")
      .shape(encode_shape)
      .kernel(encode_kernel);
  add_string_map(registry, "StringLower").attr("encoding: string = ''").kernel(case_kernel<false>);
  add_string_map(registry, "StringUpper").attr("encoding: string = ''").kernel(case_kernel<true>);
}

}  // namespace brook::ops
