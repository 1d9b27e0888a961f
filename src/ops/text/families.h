#pragma once

// The families of ops on strings, and the tables and parsers that turn strings into features.

namespace brook {
class OpRegistry;
}

namespace brook::ops {

void register_byte_ops(OpRegistry& registry);
void register_conversion_ops(OpRegistry& registry);
void register_cross_ops(OpRegistry& registry);
void register_csv_ops(OpRegistry& registry);
void register_example_ops(OpRegistry& registry);
void register_hash_ops(OpRegistry& registry);
void register_join_ops(OpRegistry& registry);
void register_lookup_ops(OpRegistry& registry);
void register_regex_ops(OpRegistry& registry);
void register_substring_ops(OpRegistry& registry);
void register_unicode_ops(OpRegistry& registry);

}  // namespace brook::ops
