#include "brook/strings.h"

#include "graph/apply.h"

namespace brook::strings {

Tensor as_string(const Operand& x, int precision) {
  return op("AsString", {x}, {{"precision", precision}});
}
Tensor to_number(const Operand& x, DType dtype) {
  return op("StringToNumber", {x}, {{"out_type", dtype}});
}
Tensor to_hash_bucket_fast(const Operand& x, int64_t num_buckets) {
  return op("StringToHashBucketFast", {x}, {{"num_buckets", num_buckets}});
}

Tensor length(const Operand& x) { return op("StringLength", {x}); }
Tensor substr(const Operand& x, const Operand& position, const Operand& length) {
  return op("Substr", {x, position, length});
}
Tensor lower(const Operand& x) { return op("StringLower", {x}); }
Tensor upper(const Operand& x) { return op("StringUpper", {x}); }
Tensor strip(const Operand& x) { return op("StringStrip", {x}); }

Tensor join(const Operands& parts, const std::string& separator) {
  return op("StringJoin", parts, {{"separator", separator}});
}
Tensor reduce_join(const Operand& x, const Operand& axis, const std::string& separator) {
  return op("ReduceJoin", {x, axis}, {{"separator", separator}});
}

Tensor split(const Operand& x, const std::string& separator) {
  const std::vector<Tensor> pieces = apply_op("StringSplitV2", {x, tensor(separator)});
  return op("SparseToDense", {pieces[0], pieces[2], pieces[1], tensor("")});
}

Tensor regex_full_match(const Operand& x, const std::string& pattern) {
  return op("StaticRegexFullMatch", {x}, {{"pattern", pattern}});
}
Tensor regex_replace(const Operand& x, const std::string& pattern, const std::string& rewrite) {
  return op("StaticRegexReplace", {x}, {{"pattern", pattern}, {"rewrite", rewrite}});
}

}  // namespace brook::strings
