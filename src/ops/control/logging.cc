// Assert, Timestamp, and the only ops that print: a graph holds them for that purpose.

#include "ops/control/logging.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>

#include "core/print.h"
#include "ops/control/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// The inputs from `first` on, each as "[1 2 3...]" with at most `summarize` elements.
std::string summary(const KernelContext& c, int first) {
  const int64_t limit = c.attrs()["summarize"].as_int();
  std::string text;
  for (int i = first; i < c.num_inputs(); ++i) {
    const Value& value = c.input(i);
    const int64_t count = limit < 0 ? value.size() : std::min(limit, value.size());
    text += i == first ? "[" : " [";
    for (int64_t k = 0; k < count; ++k) {
      if (k > 0) text += ' ';
      text += value.dtype() == DType::kString ? printable(value.data<std::string>()[k])
                                              : element_to_string(value, k);
    }
    text += count < value.size() ? "...]" : "]";
  }
  return text;
}

void assert_kernel(KernelContext& c) {
  const Value& condition = c.input(0);
  if (condition.size() != 1 || condition.rank() > 1) {
    throw invalid_argument("condition must be a scalar, got {}", condition);
  }
  if (!*condition.data<bool>()) throw invalid_argument("assertion failed: {}", summary(c, 1));
}

bool write(std::FILE* file, const std::string& text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

struct VerbatimMark : Object {
  static constexpr std::string_view kKind = "verbatim printing";
  std::string_view kind() const override { return kKind; }
};

void show(KernelContext& c, std::FILE* stream, std::string_view text) {
  std::string shown;
  if (c.run().resources().find(std::string(VerbatimMark::kKind)) == nullptr) {
    for (size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;) {
      shown += printable(text.substr(0, end)) + text[end];
      text.remove_prefix(end + 1);
    }
    shown += printable(text);
  } else {
    shown = text;
  }
  write(stream, shown);
}

struct PrintCount : Object {
  static constexpr std::string_view kKind = "print count";
  std::string_view kind() const override { return kKind; }
  std::atomic<int64_t> count = 0;
};

bool has_printed_enough(KernelContext& c) {
  const int64_t first_n = c.attrs()["first_n"].as_int();
  if (first_n < 0 || c.node_name().empty()) return first_n == 0;
  const Handle counter = c.run().resources().find_or_create(
      "print count/" + c.node_name(), []() -> Handle { return std::make_shared<PrintCount>(); });
  return static_cast<PrintCount&>(*counter).count++ >= first_n;
}

void print_kernel(KernelContext& c) {
  if (!has_printed_enough(c))
    show(c, stderr, c.attrs()["message"].as_string() + summary(c, 1) + "\n");
  c.set_output(0, c.take_input(0));
}

// Fails on a pipe that nobody reads, where fopen would wait.
std::FILE* open_to_append(const std::string& path) {
  if (path.find('\0') != std::string::npos) return nullptr;
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) return nullptr;
  fcntl(descriptor, F_SETFL, O_APPEND);
  std::FILE* file = fdopen(descriptor, "ab");
  if (file == nullptr) close(descriptor);
  return file;
}

void append_to_file(KernelContext& c, const std::string& path, const std::string& text) {
  c.run().check_file_access(path, true);
  std::FILE* file = open_to_append(path);
  if (file == nullptr) throw not_found("cannot open '{}' to append to it", path);
  const bool is_written = write(file, text);
  if (std::fclose(file) != 0 || !is_written) throw data_loss("cannot write '{}'", path);
}

void print_v2_kernel(KernelContext& c) {
  constexpr std::string_view kFile = "file://";
  require_rank(c.input(0), 0, "input");
  const std::string text = scalar_string(c.input(0), "input") + c.attrs()["end"].as_string();
  const std::string& stream = c.attrs()["output_stream"].as_string();
  if (stream.starts_with(kFile)) {
    append_to_file(c, stream.substr(kFile.size()), text);
  } else if (stream == "stdout") {
    show(c, stdout, text);
  } else if (stream == "stderr" || stream == "log(info)" || stream == "log(warning)" ||
             stream == "log(error)") {
    show(c, stderr, text);
  } else {
    throw invalid_argument(
        "output_stream '{}' is not stdout, stderr, log(info), log(warning), log(error) or "
        "file://PATH",
        printable(stream));
  }
}

void timestamp_kernel(KernelContext& c) {
  const std::chrono::duration<double> seconds = std::chrono::system_clock::now().time_since_epoch();
  c.set_output(0, Value::scalar(seconds.count()));
}

}  // namespace

void print_verbatim_in(Resources& resources) {
  resources.find_or_create(std::string(VerbatimMark::kKind),
                           []() -> Handle { return std::make_shared<VerbatimMark>(); });
}

void register_logging_ops(OpRegistry& registry) {
  registry.add("Assert")
      .input("condition: bool")
      .input("data: T")
      .attr("T: list(type) >= 1")
      .attr("summarize: int = 3")
      .stateful()
      .shape(unknown_shape)
      .kernel(assert_kernel)
      .not_differentiable();
  registry.add("Timestamp")
      .output("ts: double")
      .stateful()
      .shape(scalar_shape)
      .kernel(timestamp_kernel)
      .not_differentiable();
  registry.add("Print")
      .input("input: T")
      .input("data: U")
      .output("output: T")
      .attr("T: type")
      .attr("U: list(type) >= 0")
      .attr("message: string = ''")
      .attr("first_n: int = -1")
      .attr("summarize: int = 3")
      .stateful()
      .shape(unchanged_shape)
      .kernel(print_kernel)
      .gradient(identity_gradient);
  registry.add("PrintV2")
      .input("input: string")
      .attr("output_stream: string = 'stderr'")
      .attr("end: string = '\n'")
      .stateful()
      .shape(unknown_shape)
      .kernel(print_v2_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
