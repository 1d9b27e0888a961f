#include "ops/groups.h"
#include "ops/text/families.h"

namespace brook::ops {

void register_text_ops(OpRegistry& registry) {
  register_byte_ops(registry);
  register_conversion_ops(registry);
  register_cross_ops(registry);
  register_csv_ops(registry);
  register_example_ops(registry);
  register_hash_ops(registry);
  register_join_ops(registry);
  register_lookup_ops(registry);
  register_regex_ops(registry);
  register_substring_ops(registry);
  register_unicode_ops(registry);
}

}  // namespace brook::ops
