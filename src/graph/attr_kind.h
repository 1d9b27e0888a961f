#pragma once

#include <array>
#include <string>
#include <string_view>

#include "brook/raw_op.h"

namespace brook {

// As op definitions spell them, in the order of AttrValue::Kind.
inline constexpr std::array<std::string_view, 8> kAttrKindNames = {
    "int", "float", "bool", "string", "type", "shape", "tensor", "func"};

// "int", "list(type)".
std::string attr_kind_name(AttrValue::Kind kind, bool is_list);

}  // namespace brook
