#pragma once

// Everyday functions on tensors of strings, with the names and meanings of tf.strings. A string is
// any bytes. The other string ops are within reach of `raw_op`.

#include <cstdint>
#include <string>

#include "brook/tensor.h"

namespace brook::strings {

/// Floats get `precision` digits after the point; 6 if it is negative.
BROOK_API Tensor as_string(const Operand& x, int precision = -1);
/// Throws `kInvalidArgument` for a string that is not a number of `dtype`.
BROOK_API Tensor to_number(const Operand& x, DType dtype = DType::kFloat32);
/// A hash of each string in [0, `num_buckets`), as int64. It never changes, and is TensorFlow's.
BROOK_API Tensor to_hash_bucket_fast(const Operand& x, int64_t num_buckets);

/// In bytes.
BROOK_API Tensor length(const Operand& x);
/// Up to `length` bytes from `position`, which counts from the end if negative.
BROOK_API Tensor substr(const Operand& x, const Operand& position, const Operand& length);
/// These three know only ASCII's letters and whitespace.
BROOK_API Tensor lower(const Operand& x);
BROOK_API Tensor upper(const Operand& x);
BROOK_API Tensor strip(const Operand& x);

/// Joins element by element. The parts have one shape, or are scalars.
BROOK_API Tensor join(const Operands& parts, const std::string& separator = "");
/// Joins along `axis`, which is dropped.
BROOK_API Tensor reduce_join(const Operand& x, const Operand& axis,
                             const std::string& separator = "");
/// Splits each string of a vector at `separator`, or at runs of whitespace if that is empty. The
/// result has a row of pieces for each, padded with empty strings.
BROOK_API Tensor split(const Operand& x, const std::string& separator = "");

/// Patterns are in RE2's syntax, and `\1` in `rewrite` is the first group.
BROOK_API Tensor regex_full_match(const Operand& x, const std::string& pattern);
BROOK_API Tensor regex_replace(const Operand& x, const std::string& pattern,
                               const std::string& rewrite);

}  // namespace brook::strings
