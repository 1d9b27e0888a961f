#pragma once

// Einsum equations, apart from any shapes. What parses throws kInvalidArgument.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/shapes.h"

namespace brook::compute {

// The labels of one tensor, each an index into Equation::names or kEllipsisLabel.
using Term = SmallVector<int, 8>;
inline constexpr int kEllipsisLabel = -1;

// Where `label` first is in `term`, or -1.
int find_label(const Term& term, int label);
inline bool has_label(const Term& term, int label) { return find_label(term, label) >= 0; }

// Each term has at most one ellipsis, and each label of the output is in an input.
struct Equation {
  std::vector<Term> inputs;
  Term output;
  std::vector<int64_t> names;  // What the user calls each label: a code point, or an integer.
  bool has_integer_names = false;

  // The op's form: "ij,jk->ik". A space is a label like any other.
  static Equation parse(std::string_view text);
  // The function's form, which ignores white space and infers a missing output as NumPy does.
  static Equation parse_loosely(std::string_view text);
  // Labels are not negative, but for kEllipsisLabel.
  static Equation from_integers(std::span<const std::vector<int>> inputs,
                                const std::vector<int>& output);

  // For people. The equation's middle is left out if it is very long.
  std::string to_string() const;
  std::string label_name(int label) const;
  // The op's form of an equation made of these labels. Names that are not ASCII characters are
  // replaced by letters, so that TensorFlow reads it too; past 52 labels, those are not ASCII.
  std::string spell(std::span<const Term> operands, const Term& result) const;
};

}  // namespace brook::compute
