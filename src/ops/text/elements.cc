#include "ops/text/elements.h"

#include <charconv>
#include <clocale>
#include <cstdlib>

#include "core/memory_limit.h"
#include "core/print.h"
#include "core/text_files.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// Unlike std::from_chars, strtod reads hexadecimal and rounds what is out of range to 0 or
// infinity.
template <class T>
bool parse_real(const std::string& text, T& number) {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  if constexpr (std::is_same_v<T, float>) {
    number = strtof_l(text.c_str(), &end, kPlain);
  } else {
    number = strtod_l(text.c_str(), &end, kPlain);
  }
  return !text.empty() && end == text.c_str() + text.size();
}

template <class T>
bool parse_integer(std::string_view text, T& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhitespace) + 1);
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 80;
  return format("'{}{}'", printable(text.substr(0, kLongest)), text.size() > kLongest ? "..." : "");
}

void parse_number(std::string_view text, Value& out, int64_t index) {
  constexpr auto kTypes = kFloatTypes | kIndexTypes | Types<uint32_t, uint64_t>();
  const bool is_number = dispatch(kTypes, out.dtype(), [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      return parse_integer(stripped(text), out.mutable_data<T>()[index]);
    } else {
      return parse_real(std::string(stripped(text)), out.mutable_data<T>()[index]);
    }
  });
  if (is_number) return;
  throw invalid_argument("{} is not a valid {}{}", excerpt(text), out.dtype(),
                         without_bom(text) == text
                             ? ""
                             : ": it starts with a byte order mark; save the text without one");
}

template <class T>
void map_strings(KernelContext& c, FunctionRef<T(const std::string&)> function) {
  const Value& input = c.input(0);
  T* const out = c.allocate_output(0, input.shape()).mutable_data<T>();
  parallel_for(input.size(), 100, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      out[i] = function(input.data<std::string>()[i]);
      if constexpr (std::is_same_v<T, std::string>) expect_heap(out[i].size());
    }
  });
}

template void map_strings(KernelContext&, FunctionRef<bool(const std::string&)>);
template void map_strings(KernelContext&, FunctionRef<int32_t(const std::string&)>);
template void map_strings(KernelContext&, FunctionRef<uint64_t(const std::string&)>);
template void map_strings(KernelContext&, FunctionRef<std::string(const std::string&)>);

OpBuilder add_string_map(OpRegistry& registry, std::string_view name, std::string_view dtype) {
  return registry.add(name)
      .input("input: string")
      .output(format("output: {}", dtype))
      .shape(unchanged_shape)
      .not_differentiable();
}

}  // namespace brook::ops
