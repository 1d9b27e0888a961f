#include "compute/einsum/equation.h"

#include <algorithm>
#include <unordered_map>

#include "core/errors.h"
#include "core/print.h"
#include "core/text_files.h"
#include "core/utf8.h"

namespace brook::compute {
namespace {

// A byte that is not valid UTF-8 is a label of its own, named by this plus its value.
constexpr int64_t kRawByte = 0x200000;
constexpr int kMaxTermsShown = 12;

// Removes the first character of `text`, and returns its code point.
int64_t take_character(std::string_view& text) {
  const Utf8Char first = first_utf8_char(text);
  const int64_t code = first.bytes > 0 ? first.code : kRawByte + static_cast<uint8_t>(text[0]);
  text.remove_prefix(std::max(first.bytes, 1));
  return code;
}

void append_character(std::string& out, int64_t code) {
  if (code < 0x80 || code >= kRawByte) {
    out += static_cast<char>(code & 0xff);
    return;
  }
  const int rest = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xff80 >> rest & 0xff) | code >> 6 * rest);
  for (int i = rest - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

int64_t nth_letter(int n) {
  if (n < 52) return n < 26 ? 'a' + n : 'A' + n - 26;
  const int64_t code = 0x100 + n - 52;
  return code < 0xd800 ? code : code + 0x800;  // Surrogates are not characters.
}

// Numbers the labels as it meets them.
class Builder {
 public:
  explicit Builder(bool has_integer_names) { equation_.has_integer_names = has_integer_names; }

  Term& add_input() { return equation_.inputs.emplace_back(); }
  Term& output() { return equation_.output; }

  int label_of(int64_t name) {
    const auto [entry, is_new] = labels_.try_emplace(name, static_cast<int>(labels_.size()));
    if (is_new) equation_.names.push_back(name);
    return entry->second;
  }

  // An inferred output is the ellipsis, then the labels that occur once, in the order of their
  // names.
  Equation finish(bool infer_output) {
    std::vector<int> uses(equation_.names.size());
    bool has_ellipsis = false;
    for (const Term& term : equation_.inputs) {
      check_ellipses(term);
      for (const int label : term) {
        has_ellipsis |= label == kEllipsisLabel;
        if (label != kEllipsisLabel) ++uses[label];
      }
    }
    Term& output = equation_.output;
    if (infer_output) {
      for (size_t label = 0; label < uses.size(); ++label) {
        if (uses[label] == 1) output.push_back(static_cast<int>(label));
      }
      std::ranges::sort(output, {}, [&](int label) { return equation_.names[label]; });
      if (has_ellipsis) output.insert(0, kEllipsisLabel);
    }
    check_ellipses(output);
    for (const int label : output) {
      if (label == kEllipsisLabel || uses[label] > 0) continue;
      throw invalid_argument("label {} of \"{}\" is in the output but in no input",
                             equation_.label_name(label), equation_);
    }
    return std::move(equation_);
  }

 private:
  void check_ellipses(const Term& term) const {
    if (std::ranges::count(term, kEllipsisLabel) <= 1) return;
    throw invalid_argument("a subscript of \"{}\" has more than one '...'", equation_);
  }

  Equation equation_;
  std::unordered_map<int64_t, int> labels_;
};

Equation parse_text(std::string_view text, bool needs_output) {
  Builder builder(false);
  Term* term = &builder.add_input();
  bool has_output = false;
  const auto refuse = [&](std::string_view fault) {
    return invalid_argument("the einsum equation \"{}\" {}", printable(text), fault);
  };
  for (std::string_view rest = text; !rest.empty();) {
    if (rest.starts_with("...")) {
      term->push_back(kEllipsisLabel);
      rest.remove_prefix(3);
    } else if (rest.starts_with("->")) {
      if (has_output) throw refuse("has more than one '->'");
      has_output = true;
      term = &builder.output();
      rest.remove_prefix(2);
    } else if (const int64_t code = take_character(rest); code == ',') {
      if (has_output) throw refuse("has a ',' after '->', but there is only one output");
      term = &builder.add_input();
    } else if (code == '.') {
      throw refuse("has a '.' that is not part of '...'");
    } else if (code == '-' || code == '>') {
      throw refuse("has a '-' or '>' that is not part of '->'");
    } else {
      term->push_back(builder.label_of(code));
    }
  }
  if (needs_output && !has_output) throw refuse("needs '->' and the output's subscript");
  return builder.finish(!has_output);
}

// `append_name` writes one label.
template <class AppendName>
std::string join_terms(std::span<const Term> inputs, const Term& output, std::string_view gap,
                       const AppendName& append_name) {
  std::string text;
  const auto append_term = [&](const Term& term) {
    for (int i = 0; i < term.size(); ++i) {
      if (i > 0) text += gap;
      if (term[i] == kEllipsisLabel) {
        text += "...";
      } else {
        append_name(text, term[i]);
      }
    }
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i > 0) text += ',';
    append_term(inputs[i]);
  }
  text += "->";
  append_term(output);
  return text;
}

}  // namespace

int find_label(const Term& term, int label) {
  const int* found = std::find(term.begin(), term.end(), label);
  return found == term.end() ? -1 : static_cast<int>(found - term.begin());
}

Equation Equation::parse(std::string_view text) { return parse_text(text, true); }

Equation Equation::parse_loosely(std::string_view text) {
  std::string tight(without_bom(text));
  std::erase_if(tight, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  return parse_text(tight, false);
}

Equation Equation::from_integers(std::span<const std::vector<int>> inputs,
                                 const std::vector<int>& output) {
  if (inputs.empty()) throw invalid_argument("einsum needs at least one operand");
  Builder builder(true);
  const auto fill = [&](Term& term, const std::vector<int>& names) {
    for (const int name : names) {
      if (name < kEllipsisLabel) throw invalid_argument("einsum label {} is negative", name);
      term.push_back(name == kEllipsisLabel ? kEllipsisLabel : builder.label_of(name));
    }
  };
  for (const std::vector<int>& names : inputs) fill(builder.add_input(), names);
  fill(builder.output(), output);
  return builder.finish(false);
}

std::string Equation::to_string() const {
  const size_t shown = std::min<size_t>(inputs.size(), kMaxTermsShown);
  std::string text = join_terms(std::span(inputs).first(shown), output,
                                has_integer_names ? " " : "", [&](std::string& out, int label) {
                                  if (!has_integer_names)
                                    return append_character(out, names[label]);
                                  out += std::to_string(names[label]);
                                });
  if (shown < inputs.size()) {
    text.insert(text.find("->"), format(",({} more)", inputs.size() - shown));
  }
  return printable(text);
}

std::string Equation::label_name(int label) const {
  if (has_integer_names) return std::to_string(names[label]);
  std::string name;
  append_character(name, names[label]);
  return "'" + printable(name) + "'";
}

std::string Equation::spell(std::span<const Term> operands, const Term& result) const {
  const auto is_plain = [&](int label) {
    return label == kEllipsisLabel ||
           (!has_integer_names && label < std::ssize(names) && names[label] < 0x80);
  };
  const bool keeps_names = std::ranges::all_of(
      operands, [&](const Term& term) { return std::ranges::all_of(term, is_plain); });
  Builder letters(false);
  return join_terms(operands, result, "", [&](std::string& out, int label) {
    append_character(out, keeps_names ? names[label] : nth_letter(letters.label_of(label)));
  });
}

}  // namespace brook::compute
