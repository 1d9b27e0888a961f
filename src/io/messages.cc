#include "io/messages.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "core/errors.h"
#include "core/print.h"
#include "core/text_files.h"
#include "io/files.h"

namespace brook::io {
namespace {

namespace pb = google::protobuf;

constexpr int kMaxNesting = 100;
constexpr std::string_view kTooLarge = "it is larger than the 2 GB that the format allows";

// Keeps the first error. Without a collector, protobuf prints errors and warnings.
struct FirstError : pb::io::ErrorCollector {
  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
    if (!text.empty()) return;
    text =
        format("line {}, column {}: {}", line + 1, column + 1, printable(message.substr(0, 200)));
  }
  std::string text;
};

// The text form spells out an Any under TensorFlow's name for its type.
struct AnyFinder : pb::TextFormat::Finder {
  const pb::Descriptor* FindAnyType(const Message& /*any*/, const std::string& /*url_prefix*/,
                                    const std::string& name) const override {
    return pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
        name == "tensorflow.AssetFileDef" ? "brook.proto.AssetFileDef" : "brook.proto.Ignored");
  }
};

// Each parser returns why it failed, if it did.

std::optional<std::string> parse_text(std::string_view text, Message& message) {
  if (ends_lines_in_cr(text) && text.find('#') != std::string_view::npos) {
    return std::string(kSaveWithLf);  // A comment would hide all the rest.
  }
  text = without_bom(text);
  FirstError error;
  const AnyFinder finder;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetFinder(&finder);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  if (parser.Parse(&stream, &message) && error.text.empty()) return std::nullopt;
  return error.text;
}

std::string binary_failure(int64_t size) {
  return format("its {} bytes are cut short, damaged or in another format", size);
}

std::optional<std::string> parse_binary(std::string_view bytes, Message& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return std::nullopt;
  return binary_failure(std::ssize(bytes));
}

std::optional<std::string> parse_text_as(std::string_view text, const Message& whole,
                                         Message& message) {
  if (&whole == &message) return parse_text(text, message);
  pb::Arena arena;
  Message& parsed = *whole.New(&arena);
  if (auto cause = parse_text(text, parsed)) return cause;
  return parse_binary(serialize_message(parsed), message);
}

std::optional<std::string> parse(std::string_view bytes, Encoding encoding, const Message& whole,
                                 Message& message) {
  if (bytes.size() >= INT_MAX) return std::string(kTooLarge);
  return encoding == Encoding::kText ? parse_text_as(bytes, whole, message)
                                     : parse_binary(bytes, message);
}

// Gives the parser a file piece by piece, so that a graph's weights are never in memory twice.
class FileSource : public pb::io::CopyingInputStream {
 public:
  explicit FileSource(const InputFile& file) : file_(file) {}

  int Read(void* to, int size) override {
    const int64_t count = std::min<int64_t>(size, file_.size() - offset_);
    file_.read(offset_, to, count);
    offset_ += count;
    return static_cast<int>(count);
  }

 private:
  const InputFile& file_;
  int64_t offset_ = 0;
};

std::optional<std::string> parse_binary_file(const InputFile& file, Message& message) {
  constexpr int kPieceBytes = 64 << 10;
  FileSource source(file);
  pb::io::CopyingInputStreamAdaptor stream(&source, kPieceBytes);
  if (message.ParseFromBoundedZeroCopyStream(&stream, static_cast<int>(file.size())))
    return std::nullopt;
  return binary_failure(file.size());
}

// A binary graph has a control character within its first node: the tag of the op's name is 0x12.
Encoding guess_encoding(std::string_view bytes) {
  if (is_utf16(bytes)) return Encoding::kText;
  const auto is_control = [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); };
  return std::ranges::any_of(bytes, is_control) ? Encoding::kBinary : Encoding::kText;
}

}  // namespace

void parse_message(std::string_view bytes, Encoding encoding, std::string_view what,
                   Message& message) {
  parse_outline(bytes, encoding, what, message, message);
}

void read_message(const std::string& path, std::string_view what, Message& message) {
  read_outline(path, what, message, message);
}

void parse_outline(std::string_view bytes, Encoding encoding, std::string_view what,
                   const Message& whole, Message& outline) {
  if (const auto cause = parse(bytes, encoding, whole, outline)) {
    throw invalid_argument("invalid {}: {}", what, explain_content(bytes, *cause));
  }
}

void read_outline(const std::string& path, std::string_view what, const Message& whole,
                  Message& outline) {
  const InputFile file(path);
  if (file.size() >= INT_MAX) throw damaged_file(path, what, kTooLarge);
  const auto cause = guess_encoding(file.head(4096)) == Encoding::kText
                         ? parse_text_as(file.head(file.size()), whole, outline)
                         : parse_binary_file(file, outline);
  if (cause) throw damaged_file(path, what, *cause);
}

std::string serialize_message(const Message& message, Encoding encoding) {
  if (message.ByteSizeLong() >= INT_MAX) {
    throw resource_exhausted("cannot write a {}: {}", message.GetDescriptor()->name(), kTooLarge);
  }
  if (encoding == Encoding::kBinary) return message.SerializeAsString();
  std::string text;
  pb::TextFormat::PrintToString(message, &text);
  return text;
}

}  // namespace brook::io
