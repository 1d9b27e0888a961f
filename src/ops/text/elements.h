#pragma once

// What the ops on strings share.

#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "graph/op_def.h"

namespace brook::ops {

// ASCII's, whatever the locale.
inline constexpr std::string_view kWhitespace = " \t\n\v\f\r";

std::string_view stripped(std::string_view text);
// In quotes, safe to show and cut short, for messages.
std::string excerpt(std::string_view text);

// Parses `text` into element `index` of `out`, which has a real dtype of 32 or 64 bits. Space
// around the number is allowed. Throws kInvalidArgument.
void parse_number(std::string_view text, Value& out, int64_t index);

// Sets output 0 to `function` of each string in input 0, on several threads if there are many. `T`
// is the output's element type, or a type of its size.
template <class T>
void map_strings(KernelContext& c, FunctionRef<T(const std::string&)> function);

// Declares an op from "input: string" to "output: `dtype`" of the same shape.
OpBuilder add_string_map(OpRegistry& registry, std::string_view name,
                         std::string_view dtype = "string");

}  // namespace brook::ops
