// Writes the `tensorflow::ops` classes for every op of the registry: write_op_classes FOLDER

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "class_names.h"
#include "core/errors.h"
#include "graph/op_def.h"

namespace brook::op_classes {
namespace {

using Kind = AttrValue::Kind;

// Names are qualified, since an op or one of its attrs may be called Shape, Tensor or Output.
struct CppType {
  std::string parameter;
  std::string member;
};

CppType cpp_type(const AttrDef& attr) {
  // In the order of AttrValue::Kind.
  constexpr const char* kItems[] = {"int64_t",
                                    "float",
                                    "bool",
                                    "std::string",
                                    "tensorflow::DataType",
                                    "tensorflow::PartialTensorShape",
                                    "tensorflow::TensorProto",
                                    "tensorflow::NameAttrList"};
  const std::string item =
      attr.is_list && attr.kind == Kind::kInt ? "int" : kItems[static_cast<int>(attr.kind)];
  if (attr.is_list) return {format("absl::Span<const {}>", item), format("std::vector<{}>", item)};
  if (attr.kind == Kind::kString) return {"compat_detail::Text", item};
  return {attr.kind >= Kind::kShape ? format("const {}&", item) : item, item};
}

std::string literal(int64_t value) { return format("{}", value); }
std::string literal(bool value) { return format("{}", value); }
std::string literal(DType value) {
  return format("tensorflow::DataType({})", static_cast<int>(value));
}

std::string literal(float value) {
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  std::ostringstream text;
  text.precision(9);
  text << std::showpoint << value << 'f';
  return text.str();
}

std::string literal(const std::string& value) { return format("R\"text({})text\"", value); }

template <class Items>
std::string list_literal(const Items& items);

std::string literal(const PartialShape& shape) {
  if (!shape.has_rank()) return "{}";
  return shape.rank() == 0 ? "tensorflow::TensorShape()" : list_literal(shape.dims());
}

template <class Items>
std::string list_literal(const Items& items) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + literal(item);
  return '{' + text + '}';
}

// An empty tensor or function stands for the default.
std::string default_literal(const AttrValue& value) {
  const bool is_list = value.is_list();
  switch (value.kind()) {
    case Kind::kInt:
      return is_list ? list_literal(value.as_ints()) : literal(value.as_int());
    case Kind::kFloat:
      return is_list ? list_literal(value.as_floats()) : literal(value.as_float());
    case Kind::kBool:
      return is_list ? list_literal(value.as_bools()) : literal(value.as_bool());
    case Kind::kString:
      return is_list ? list_literal(value.as_strings()) : literal(value.as_string());
    case Kind::kType:
      return is_list ? list_literal(value.as_types()) : literal(value.as_type());
    case Kind::kShape:
      return is_list ? list_literal(value.as_shapes()) : literal(value.as_shape());
    default:
      return "{}";
  }
}

bool is_list(const ArgDef& arg) { return !arg.number_attr.empty() || !arg.type_list_attr.empty(); }

bool is_implied(const OpDef& def, const AttrDef& attr) {
  return std::ranges::any_of(def.inputs, [&](const ArgDef& arg) {
    return attr.name == arg.type_attr || attr.name == arg.number_attr ||
           attr.name == arg.type_list_attr;
  });
}

class ClassWriter {
 public:
  explicit ClassWriter(const OpDef& def) : def_(def), name_(class_name(def.name)) {
    for (const AttrDef& attr : def.attrs) {
      if (!is_implied(def, attr)) (attr.default_value ? optional_ : required_).push_back(&attr);
    }
  }

  std::string text() const {
    std::string text = format("class {} {\n public:\n{}{}{}{}};\n", name_, attrs_struct(),
                              constructors(), conversions(), members());
    for (const std::string& alias : aliases_of(def_.name))
      text += format("using {} = {};\n", alias, name_);
    return is_internal(def_.name) ? format("namespace internal {\n{}}\n\n", text) : text + '\n';
  }

 private:
  std::string attrs_struct() const {
    if (optional_.empty()) return "";
    std::string inside;
    std::string outside;
    for (const AttrDef* attr : optional_) {
      const auto [parameter, member] = cpp_type(*attr);
      const std::string field = attr_name(def_.name, attr->name);
      const std::string method = camel_case(field);
      const bool is_range = attr->is_list || attr->kind == Kind::kString;
      inside += format(
          "    Attrs {}({} x) const { Attrs a = *this; a.{}_{}; return a; }\n    {} {}_ = {};\n",
          method, parameter, field, is_range ? ".assign(x.begin(), x.end())" : " = x", member,
          field, default_literal(*attr->default_value));
      outside +=
          format("  static Attrs {}({} x) { return Attrs().{}(x); }\n", method, parameter, method);
    }
    return format("  struct [[nodiscard]] Attrs {\n{}  };\n{}", inside, outside);
  }

  std::string constructors() const {
    std::string parameters = "const tensorflow::Scope& scope";
    std::string arguments = "scope";
    std::string call = format("compat_detail::OpCall(scope, \"{}\", \"{}\")", def_.name, name_);
    const auto add_parameter = [&](const std::string& type, const std::string& name) {
      parameters += format(", {} {}", type, identifier(name));
      arguments += ", " + identifier(name);
    };
    for (const ArgDef& input : def_.inputs) {
      add_parameter(is_list(input) ? "const tensorflow::InputList&" : "const tensorflow::Input&",
                    input.name);
      call += format(".In({})", identifier(input.name));
    }
    for (const AttrDef* attr : required_) {
      add_parameter(cpp_type(*attr).parameter, attr->name);
      call += format(".Attr(\"{}\", {})", attr->name, identifier(attr->name));
    }
    for (const AttrDef* attr : optional_) {
      call += format(".Attr(\"{}\", attrs.{}_)", attr->name, attr_name(def_.name, attr->name));
    }
    call += ".Add(&operation)";
    for (const ArgDef& output : def_.outputs) {
      call += format(".Out(&this->{}{})", identifier(output.name),
                     is_list(output) ? format(", \"{}\"", output.name) : "");
    }
    if (optional_.empty()) return format("  {}({}) {\n    {};\n  }\n", name_, parameters, call);
    return format("  {}({}) : {}({}, Attrs()) { }\n  {}({}, const Attrs& attrs) {\n    {};\n  }\n",
                  name_, parameters, name_, arguments, name_, parameters, call);
  }

  std::string conversions() const {
    if (def_.outputs.empty())
      return "  operator tensorflow::Operation() const { return operation; }\n";
    if (def_.outputs.size() > 1) return "";
    const std::string only = identifier(def_.outputs[0].name);
    if (is_list(def_.outputs[0]))
      return format(
          "  tensorflow::Output operator[](size_t i) const { return i < {}.size() ? {}[i] : "
          "tensorflow::Output(); }\n",
          only, only);
    return format(
        "  operator tensorflow::Output() const { return {}; }\n"
        "  operator tensorflow::Input() const { return {}; }\n"
        "  tensorflow::Node* node() const { return {}.node(); }\n",
        only, only, only);
  }

  std::string members() const {
    std::string text = "  tensorflow::Operation operation;\n";
    for (const ArgDef& output : def_.outputs) {
      text += format("  tensorflow::{} {};\n", is_list(output) ? "OutputList" : "Output",
                     identifier(output.name));
    }
    return text;
  }

  const OpDef& def_;
  std::string name_;
  std::vector<const AttrDef*> required_;
  std::vector<const AttrDef*> optional_;
};

// Leaves a file that has this text alone, so that what includes it is not rebuilt.
bool write_header(const std::filesystem::path& path, const std::string& classes) {
  const std::string text = format(
      "// Generated from Tensorbrook's registry of ops.\n\n#pragma once\n\n"
      "#include \"tensorflow/cc/ops/const_op.h\"\n\nnamespace tensorflow::ops {\n\n{}}\n",
      classes);
  std::ostringstream old;
  old << std::ifstream(path).rdbuf();
  return old.str() == text || (std::ofstream(path) << text << std::flush).good();
}

bool write_headers(const std::filesystem::path& folder) {
  std::string standard;
  std::string functional;  // Apart, as in TensorFlow: programs have their own `Case` and `If`.
  for (const OpDef* def : op_registry().all()) {
    if (!has_class(def->name)) continue;
    const bool calls = std::ranges::count(def->attrs, Kind::kFunction, &AttrDef::kind) > 0;
    (calls ? functional : standard) += ClassWriter(*def).text();
  }
  std::filesystem::create_directories(folder);
  return write_header(folder / "standard_ops.h", standard) &&
         write_header(folder / "functional_ops.h", functional);
}

}  // namespace
}  // namespace brook::op_classes

int main(int argc, char** argv) {
  if (argc == 2 && brook::op_classes::write_headers(argv[1])) return 0;
  std::cerr << "usage: write_op_classes FOLDER, which must be writable\n";
  return 1;
}
