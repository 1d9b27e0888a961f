#include "graph/op_notation.h"

#include <algorithm>
#include <charconv>

#include "core/errors.h"
#include "graph/attr_kind.h"
#include "graph/op_def.h"

namespace brook {
namespace {

using Kind = AttrValue::Kind;

class SpecReader {
 public:
  SpecReader(std::string_view op, std::string_view spec) : op_(op), spec_(spec), rest_(spec) {}

  ArgDef read_arg() {
    ArgDef arg;
    arg.name = word();
    expect(":");
    arg.is_ref = accept("Ref(");
    std::string_view type = word();
    if (accept("*")) {
      arg.number_attr = type;
      type = word();
    }
    // "dtype" and "Tin" name attrs; which of the two kinds is settled once the attrs are read.
    if (const auto dtype = dtype_from_name(type)) {
      arg.dtype = *dtype;
    } else {
      arg.type_attr = type;
    }
    if (arg.is_ref) expect(")");
    expect_end();
    return arg;
  }

  AttrDef read_attr() {
    AttrDef attr;
    attr.name = word();
    expect(":");
    attr.is_list = accept("list(");
    read_kind(attr);
    if (attr.is_list) expect(")");
    if (accept(">=")) attr.minimum = number<int64_t>();
    if (accept("=")) attr.default_value = attr.is_list ? list_of(attr.kind) : single(attr.kind);
    expect_end();
    return attr;
  }

 private:
  [[noreturn]] void fail() const {
    throw internal_error("cannot read \"{}\" in the definition of {}, at \"{}\"", spec_, op_,
                         rest_);
  }
  bool is_next(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.starts_with(token);
  }
  bool accept(std::string_view token) {
    if (!is_next(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }
  void expect_end() {
    if (is_next("") && !rest_.empty()) fail();
  }
  std::string_view take_until(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view word() {
    is_next("");
    const std::string_view taken = take_until(" :,*(){}[]=>");
    if (taken.empty()) fail();
    return taken;
  }
  std::string quoted() {
    expect("'");
    const std::string_view text = take_until("'");
    expect("'");
    return std::string(text);
  }
  template <class T>
  T number() {
    const std::string_view text = word();
    T value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) fail();
    return value;
  }
  DType dtype(std::string_view name) const {
    const auto found = dtype_from_name(name);
    if (!found) fail();
    return *found;
  }
  template <class Read>
  auto list(Read read) {
    std::vector<decltype(read())> items;
    expect("[");
    while (!accept("]")) {
      items.push_back(read());
      accept(",");
    }
    return items;
  }
  PartialShape shape() {
    if (accept("unknown")) return PartialShape::unknown();
    return Shape(list([&] { return number<int64_t>(); }));
  }

  void allow(AttrDef& attr, std::string_view name) const {
    using enum DType;
    if (!name.ends_with("numbertype")) {
      attr.allowed_types.push_back(dtype(name));
      return;
    }
    attr.allowed_types.insert(attr.allowed_types.end(),
                              {kFloat16, kBFloat16, kFloat32, kFloat64, kInt8, kInt16, kInt32,
                               kInt64, kUInt8, kUInt16, kUInt32, kUInt64});
    if (name == "numbertype")
      attr.allowed_types.insert(attr.allowed_types.end(), {kComplex64, kComplex128});
  }

  void read_kind(AttrDef& attr) {
    attr.kind = Kind::kType;
    if (accept("{")) {
      if (is_next("'")) attr.kind = Kind::kString;
      do {
        attr.kind == Kind::kString ? attr.allowed_strings.push_back(quoted()) : allow(attr, word());
      } while (accept(","));
      expect("}");
      return;
    }
    const std::string_view name = word();
    if (const auto* found = std::ranges::find(kAttrKindNames, name);
        found != kAttrKindNames.end()) {
      attr.kind = static_cast<Kind>(found - kAttrKindNames.begin());
    } else {
      allow(attr, name);
    }
  }

  AttrValue single(Kind kind) {
    switch (kind) {
      case Kind::kInt:
        return number<int64_t>();
      case Kind::kFloat:
        return number<double>();
      case Kind::kBool:
        return word() == "true";
      case Kind::kString:
        return quoted();
      case Kind::kType:
        return dtype(word());
      case Kind::kShape:
        return shape();
      default:
        fail();
    }
  }

  AttrValue list_of(Kind kind) {
    switch (kind) {
      case Kind::kFloat:
        return list([&] { return number<float>(); });
      case Kind::kBool:
        return list([&] { return word() == "true"; });
      case Kind::kString:
        return list([&] { return quoted(); });
      case Kind::kType:
        return list([&] { return dtype(word()); });
      case Kind::kShape:
        return list([&] { return shape(); });
      default:
        return list([&] { return number<int64_t>(); });
    }
  }

  std::string_view op_;
  std::string_view spec_;
  std::string_view rest_;
};

void mark_type_lists(OpDef& def) {
  for (std::vector<ArgDef>* args : {&def.inputs, &def.outputs}) {
    for (ArgDef& arg : *args) {
      const AttrDef* attr = arg.type_attr.empty() ? nullptr : def.find_attr(arg.type_attr);
      if (attr != nullptr && attr->is_list) std::swap(arg.type_attr, arg.type_list_attr);
    }
  }
}

}  // namespace

void OpNotation::add(Part part, std::string_view spec) {
  specs_.append(1, static_cast<char>(part)).append(spec).push_back('\0');
}

void OpNotation::read_into(OpDef& def) const {
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;
  for (size_t at = 0; at < specs_.size();) {
    const auto part = static_cast<Part>(specs_[at]);
    const std::string_view spec = &specs_[at + 1];
    at += spec.size() + 2;
    SpecReader reader(def.name, spec);
    if (part == Part::kAttr) {
      attrs.push_back(reader.read_attr());
    } else {
      (part == Part::kInput ? inputs : outputs).push_back(reader.read_arg());
    }
  }
  def.inputs = std::move(inputs);
  def.outputs = std::move(outputs);
  def.attrs = std::move(attrs);
  mark_type_lists(def);
}

}  // namespace brook
