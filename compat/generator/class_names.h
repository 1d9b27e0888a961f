#pragma once

// Where the names of TensorFlow's C++ API differ from those of its ops.

#include <string>
#include <string_view>
#include <vector>

namespace brook::op_classes {

// False for Const, for the library's own ops, and for one whose name a later version has taken.
bool has_class(const std::string& op);
std::string class_name(const std::string& op);
std::vector<std::string> aliases_of(const std::string& op);
// Whether the class is in `ops::internal`.
bool is_internal(const std::string& op);
std::string attr_name(const std::string& op, const std::string& attr);

// "keep_dims" gives "KeepDims".
std::string camel_case(std::string_view name);
// `name`, with a '_' after it if C++ or the class has another use for it.
std::string identifier(const std::string& name);

}  // namespace brook::op_classes
