// Ops on regular expressions, in RE2's syntax. Matching takes time linear in the text.

#include <re2/re2.h>

#include <algorithm>

#include "core/memory_limit.h"
#include "ops/op.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

// The `Static` ops have as attrs what the others have as inputs.
const std::string& argument(const KernelContext& c, int input, std::string_view name) {
  if (c.num_inputs() == 1) return c.attrs()[name].as_string();
  require_rank(c.input(input), 0, name);
  return *c.input(input).data<std::string>();
}

// The pattern that a kernel last saw, compiled.
class CachedRegex {
 public:
  const RE2& of(const KernelContext& c) {
    const std::string& pattern = argument(c, 1, "pattern");
    if (regex_ == nullptr || regex_->pattern() != pattern)
      regex_ = std::make_unique<RE2>(pattern, RE2::Quiet);
    if (!regex_->ok()) {
      throw invalid_argument("pattern {} is not valid: {}", excerpt(pattern),
                             excerpt(regex_->error()));
    }
    return *regex_;
  }

 private:
  std::unique_ptr<RE2> regex_;
};

struct FullMatchKernel {
  void operator()(KernelContext& c) {
    const RE2& regex = cache.of(c);
    map_strings<bool>(c, [&](const std::string& text) { return RE2::FullMatch(text, regex); });
  }
  CachedRegex cache;
};

// Replacing every match can square a text's length. Counting them is worth it only for a long one.
void expect_replacements(const std::string& text, const RE2& regex, const std::string& rewrite) {
  constexpr double kHarmlessBytes = 1 << 20;
  if (static_cast<double>(text.size()) * static_cast<double>(rewrite.size()) < kHarmlessBytes)
    return;
  const size_t groups = std::ranges::count(rewrite, '\\');
  size_t bytes = 0;
  re2::StringPiece match;
  for (size_t at = 0;
       at <= text.size() && regex.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    bytes += rewrite.size() + groups * match.size();
    at = match.data() - text.data() + std::max<size_t>(match.size(), 1);
  }
  expect_heap(bytes);
}

struct ReplaceKernel {
  void operator()(KernelContext& c) {
    const RE2& regex = cache.of(c);
    const std::string& rewrite = argument(c, 2, "rewrite");
    const bool is_global = c.attrs()["replace_global"].as_bool();
    map_strings<std::string>(c, [&](std::string text) {
      expect_replacements(text, regex, rewrite);
      if (is_global) {
        RE2::GlobalReplace(&text, regex, rewrite);
      } else {
        RE2::Replace(&text, regex, rewrite);
      }
      return text;
    });
  }
  CachedRegex cache;
};

}  // namespace

void register_regex_ops(OpRegistry& registry) {
  add_string_map(registry, "RegexFullMatch", "bool")
      .input("pattern: string")
      .kernel<FullMatchKernel>();
  add_string_map(registry, "StaticRegexFullMatch", "bool")
      .attr("pattern: string")
      .kernel<FullMatchKernel>();
  add_string_map(registry, "RegexReplace")
      .input("pattern: string")
      .input("rewrite: string")
      .attr("replace_global: bool = true")
      .kernel<ReplaceKernel>();
  add_string_map(registry, "StaticRegexReplace")
      .attr("pattern: string")
      .attr("rewrite: string")
      .attr("replace_global: bool = true")
      .kernel<ReplaceKernel>();
}

}  // namespace brook::ops
