// Ops that write tensors as text, and read numbers from it.

#include <clocale>
#include <cstdio>

#include "core/memory_limit.h"
#include "core/print.h"
#include "ops/op.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

// snprintf, with a decimal point whatever the program's locale.
template <class T>
std::string printed(const std::string& pattern, T value) {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string text(15, '\0');
  while (true) {
    const locale_t previous = uselocale(kPlain);
    const int size = std::snprintf(text.data(), text.size() + 1, pattern.c_str(), value);
    uselocale(previous);
    if (size < 0) throw invalid_argument("the width or precision of '{}' is too large", pattern);
    const bool fits = size <= std::ssize(text);
    text.resize(size);
    if (fits) return text;
  }
}

// One number of any dtype. `flags` is a printf conversion up to its letter.
std::string number_text(const Value& x, int64_t index, const std::string& flags, char notation) {
  if (is_unsigned(x.dtype()))
    return printed(flags + "llu", static_cast<unsigned long long>(x.int_at(index)));
  if (is_floating(x.dtype())) return printed(flags + notation, x.double_at(index));
  if (!is_complex(x.dtype()))
    return printed(flags + "lld", static_cast<long long>(x.int_at(index)));
  const Value parts = x.view(index, {}).bitcast(real_dtype(x.dtype()), {2});
  return format("({},{})", printed(flags + notation, parts.double_at(0)),
                printed(flags + notation, parts.double_at(1)));
}

struct AsStringKernel {
  explicit AsStringKernel(const Attrs& attrs) : width(attrs["width"].as_int()) {
    const DType dtype = attrs["T"].as_type();
    const int64_t precision = attrs["precision"].as_int();
    const bool scientific = attrs["scientific"].as_bool();
    const bool shortest = attrs["shortest"].as_bool();
    const std::string& fill = attrs["fill"].as_string();
    if (!is_floating(dtype) && !is_complex(dtype) && (scientific || shortest || precision >= 0)) {
      throw invalid_argument("scientific, shortest and precision do not apply to {}", dtype);
    }
    if (scientific && shortest)
      throw invalid_argument("scientific and shortest exclude each other");
    if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
      throw invalid_argument("fill must be empty, or one of ' ', '+', '-', '0' and '#', got {}",
                             excerpt(fill));
    }
    constexpr int64_t kWidest = 1 << 20;
    if (width > kWidest || precision > kWidest) {
      throw invalid_argument("width and precision must be at most {}, got {} and {}", kWidest,
                             width, precision);
    }
    flags += fill;
    if (width >= 0) flags += format("{}", width);
    if (precision >= 0) flags += format(".{}", precision);
    if (scientific || shortest) notation = scientific ? 'e' : 'g';
  }

  std::string text_of(const Value& x, int64_t i) const {
    if (is_numeric(x.dtype())) return number_text(x, i, flags, notation);
    if (x.dtype() != DType::kString) return element_to_string(x, i);
    const std::string& text = x.data<std::string>()[i];
    const std::string padding(std::max<int64_t>(width - std::ssize(text), 0), ' ');
    return flags.starts_with("%-") ? text + padding : padding + text;
  }

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    auto* out = c.allocate_output(0, x.shape()).mutable_data<std::string>();
    for (int64_t i = 0; i < x.size(); ++i) expect_heap((out[i] = text_of(x, i)).size());
  }

  int64_t width;
  std::string flags = "%";
  char notation = 'f';
};

// In double quotes, with C's escapes.
std::string quoted(std::string_view text) {
  constexpr std::string_view kEscaped = "\n\r\t\"'\\";
  constexpr std::string_view kEscapes = "nrt\"'\\";
  std::string out = "\"";
  for (const char byte : text) {
    if (const size_t which = kEscaped.find(byte); which != std::string_view::npos) {
      out += {'\\', kEscapes[which]};
    } else if (static_cast<uint8_t>(byte) < 0x20 || byte == 0x7f) {
      out += printed("\\%03o", int{byte});
    } else {
      out += byte;
    }
  }
  return out + '"';
}

// With the digits that the dtype always holds if they read back the same, and otherwise with
// enough.
std::string real_text(double number, DType dtype) {
  const bool is_wide = dtype == DType::kFloat64;
  const std::string text = printed(is_wide ? "%.15g" : "%.6g", number);
  Value read_back(is_wide ? dtype : DType::kFloat32, {});
  parse_number(text, read_back, 0);
  return read_back.double_at(0) == number ? text : printed(is_wide ? "%.17g" : "%.9g", number);
}

std::string summary_element(const Value& x, int64_t index) {
  if (x.dtype() == DType::kString) return quoted(x.data<std::string>()[index]);
  if (is_floating(x.dtype())) return real_text(x.double_at(index), x.dtype());
  const bool is_number = is_numeric(x.dtype()) || x.dtype() == DType::kBool;
  return is_number ? number_text(x, index, "%", 'g') : element_to_string(x, index);
}

// As tf.print shows it: of each axis, the first and last `edge` items.
void append_summary(std::string& text, const Value& x, int64_t edge, int axis, int64_t offset) {
  if (axis == x.rank()) {
    const std::string element = summary_element(x, offset);
    expect_heap(element.size());
    text += element;
    return;
  }
  const int inner = x.rank() - 1 - axis;
  const std::string gap = inner == 0 ? " " : std::string(inner, '\n') + std::string(axis + 1, ' ');
  const int64_t size = x.dim(axis);
  text += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i > 0) text += gap;
    if (i == edge && size - edge > edge) {
      text += "...";
      i = size - edge - 1;
    } else {
      append_summary(text, x, edge, axis + 1, offset * size + i);
    }
  }
  text += ']';
}

void string_format_kernel(KernelContext& c) {
  const std::string& placeholder = c.attrs()["placeholder"].as_string();
  const std::string& pattern = c.attrs()["template"].as_string();
  if (placeholder.empty()) throw invalid_argument("placeholder must not be empty");
  std::string text;
  size_t done = 0;
  int count = 0;
  for (size_t at = 0; (at = pattern.find(placeholder, done)) != std::string::npos; ++count) {
    text.append(pattern, done, at - done);
    done = at + placeholder.size();
    if (count >= c.num_inputs()) continue;
    const Value& x = c.input(count);
    if (x.size() == 0) {
      text += "[]";
    } else {
      append_summary(text, x, c.attrs()["summarize"].as_int(), 0, 0);
    }
  }
  if (count != c.num_inputs()) {
    throw invalid_argument("template {} has {} placeholders, but there are {} inputs",
                           excerpt(pattern), count, c.num_inputs());
  }
  c.set_output(0, Value::scalar(text.append(pattern, done)));
}

void string_to_number_kernel(KernelContext& c) {
  const Value& texts = c.input(0);
  Value& out = c.allocate_output(0, texts.shape());
  for (int64_t i = 0; i < out.size(); ++i) parse_number(texts.data<std::string>()[i], out, i);
}

}  // namespace

void register_conversion_ops(OpRegistry& registry) {
  registry.add("AsString")
      .input("input: T")
      .output("output: string")
      .attr("T: {numbertype, bool, variant, string}")
      .attr("precision: int = -1")
      .attr("scientific: bool = false")
      .attr("shortest: bool = false")
      .attr("width: int = -1")
      .attr("fill: string = ''")
      .shape([](ShapeContext& c) { c.set_output(0, c.input(0)); })
      .kernel<AsStringKernel>()
      .not_differentiable();
  registry.add("StringFormat")
      .input("inputs: T")
      .output("output: string")
      .attr("T: list(type) >= 0")
      .attr("template: string = '%s'")
      .attr("placeholder: string = '%s'")
      .attr("summarize: int = 3")
      .shape(scalar_shape)
      .kernel(string_format_kernel)
      .not_differentiable();
  registry.add("StringToNumber")
      .input("string_tensor: string")
      .output("output: out_type")
      .attr("out_type: {float, double, int32, int64, uint32, uint64} = float")
      .shape(unchanged_shape)
      .kernel(string_to_number_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
