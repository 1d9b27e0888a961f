#include "support/op_table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "compute/cast.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"
#include "graph/signature.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using Strings = std::vector<std::string>;

Strings split_at(const std::string& text, char separator) {
  Strings parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

// Reads one tensor, as complex128, and moves `at` past it.
Value parse_tensor(const char*& at) {
  if (*at != '[') {
    char* end = nullptr;
    Complex128 number = std::strtod(at, &end);
    if (end == at) throw internal_error("cannot read a number at '{}'", at);
    if (*end == '+' || *end == '-') number.imag(std::strtod(end, &end));
    at = *end == 'j' ? end + 1 : end;
    return Value::scalar(number);
  }
  std::vector<Complex128> elements;
  Shape item_shape;
  int64_t count = 0;
  for (++at; *at != ']'; ++count) {
    const Value item = parse_tensor(at);
    item_shape = item.shape();
    for (const Complex128 element : item.elements<Complex128>()) elements.push_back(element);
    if (*at == ',') ++at;
  }
  ++at;
  return value_of(tensor(elements, Shape{count} + item_shape));
}

Value parse_tensor(const std::string& word) {
  if (word.starts_with("zeros(")) {
    Shape shape;
    for (const std::string& size : split_at(word.substr(6), ',')) shape.push_back(std::stoll(size));
    return Value::zeros(DType::kComplex128, shape);
  }
  const char* at = word.c_str();
  return parse_tensor(at);
}

// Clears `is_exact` if `dtype` cannot hold the numbers, rounding apart.
Value converted(const Value& numbers, DType dtype, bool& is_exact) {
  if (dtype == DType::kString) {
    const Value reals = converted(numbers, DType::kFloat64, is_exact);
    Value text(dtype, numbers.shape());
    for (int64_t i = 0; i < text.size(); ++i) {
      if (reals.double_at(i) != 0)
        text.mutable_data<std::string>()[i] = element_to_string(reals, i);
    }
    return text;
  }
  Value result = compute::cast(numbers, dtype);
  const Value back = compute::cast(result, DType::kComplex128);
  for (int64_t i = 0; i < back.size(); ++i) {
    const Complex128 given = numbers.data<Complex128>()[i];
    const Complex128 held = back.data<Complex128>()[i];
    if (!is_complex(dtype) && given.imag() != 0) is_exact = false;
    if (!is_floating(real_dtype(dtype)) && given != held) is_exact = false;
    if (std::isinf(held.real()) != std::isinf(given.real())) is_exact = false;
  }
  return result;
}

AttrValue parse_attr(const AttrDef& def, const std::string& text) {
  using enum AttrValue::Kind;
  if (def.kind == kString) return text;
  if (def.kind == kBool) return text == "true";
  const Value numbers = parse_tensor(text);
  if (def.kind == kFloat) {
    const Tensor floats = to_tensor(compute::cast(numbers, DType::kFloat32));
    return def.is_list ? AttrValue(floats.to_vector<float>()) : AttrValue(floats.item<float>());
  }
  const Dims integers = compute::cast(numbers, DType::kInt64).to_dims();
  if (def.kind == kShape) return PartialShape(integers);
  if (def.is_list) return std::vector<int64_t>(integers.begin(), integers.end());
  return integers[0];
}

// The dtypes that `def` allows and `listed`, unless it is empty, names. The most precise is first.
std::vector<DType> dtypes_to_try(const AttrDef& def, const std::string& listed) {
  using enum DType;
  std::vector<DType> result;
  for (const DType dtype :
       {kFloat64, kFloat32, kInt32, kInt64, kComplex128, kComplex64, kFloat16, kBFloat16, kInt8,
        kInt16, kUInt8, kUInt16, kUInt32, kUInt64, kBool, kString}) {
    const auto names_it = [&](const std::string& name) {
      return name == dtype_name(dtype) || (name == "floats" && is_floating(dtype)) ||
             (name == "integers" && is_integer(dtype)) ||
             (name == "numbers" && is_numeric(dtype)) ||
             (name == "reals" && is_numeric(dtype) && !is_complex(dtype));
    };
    if ((def.allowed_types.empty() || std::ranges::count(def.allowed_types, dtype) > 0) &&
        (listed.empty() || std::ranges::any_of(split_at(listed, ','), names_it))) {
      result.push_back(dtype);
    }
  }
  return result;
}

struct Row {
  std::string text;
  Strings ops;
  std::map<std::string, std::string> attrs;
  std::vector<Value> inputs;
  std::vector<Value> results;
  std::string error;
};

// "{A,B}C" gives "AC" and "BC".
void expand_braces(const std::string& pattern, Strings& names) {
  const size_t open = pattern.find('{');
  if (open == std::string::npos) return names.push_back(pattern);
  const size_t close = pattern.find('}');
  for (size_t start = open + 1; start <= close;) {
    const size_t end = pattern.find_first_of(",}", start);
    expand_braces(
        pattern.substr(0, open) + pattern.substr(start, end - start) + pattern.substr(close + 1),
        names);
    start = end + 1;
  }
}

Strings row_texts(std::string_view table) {
  Strings rows;
  const Strings lines = split_at(std::string(table), '\n');
  for (const std::string& line : lines) {
    const size_t indent = line.find_first_not_of(' ');
    if (indent == std::string::npos) continue;
    if (indent > lines[0].find_first_not_of(' ')) {
      rows.back() += line.substr(indent - 1);
    } else {
      rows.push_back(line.substr(indent));
    }
  }
  return rows;
}

Row parse_row(const std::string& text) {
  Row row{.text = text};
  const size_t mark = text.find('!');
  if (mark != std::string::npos) row.error = text.substr(mark + 1);
  const Strings words = split_at(text.substr(0, mark), ' ');
  expand_braces(words[0], row.ops);
  std::vector<Value>* tensors = &row.inputs;
  for (const std::string& word : std::span(words).subspan(1)) {
    if (word == "->") {
      tensors = &row.results;
    } else if (const size_t sign = word.find('='); sign != std::string::npos) {
      row.attrs[word.substr(0, sign)] = word.substr(sign + 1);
    } else {
      tensors->push_back(parse_tensor(word));
    }
  }
  return row;
}

// What a kernel that only computes needs of a run.
class BareRun final : public RunContext {
 public:
  Resources& resources() override { return resources_; }
  void check_cancelled() override {}
  std::vector<Value> call(const AttrValue::Function&, std::vector<Value>) override {
    throw unimplemented("a table cannot call functions");
  }
  void check_file_access(const std::string&, bool) override {
    throw permission_denied("a table cannot use files");
  }

 private:
  Resources resources_;
};

// One row, for one op and one choice of dtypes.
class Call {
 public:
  Call(const OpDef& def, const Attrs& attrs, const Row& row)
      : def_(def), attrs_(attrs), row_(row), input_types_(arg_types(def.inputs, attrs)) {
    if (input_types_.size() != std::ssize(row.inputs)) throw internal_error("wrong input count");
    std::vector<DType> result_types;
    for (const ArgType& type : arg_types(def.outputs, attrs)) {
      if (!type.is_ref) result_types.push_back(type.dtype);
    }
    for (int i = 0; i < input_types_.size(); ++i) {
      inputs_.push_back(converted(row.inputs[i], held_dtype(i), is_exact_));
      if (is_variable(i)) result_types.push_back(held_dtype(i));
    }
    for (size_t i = 0; i < row.results.size(); ++i) {
      expected_.push_back(converted(row.results[i], result_types.at(i), is_exact_));
    }
  }

  bool is_exact() const { return is_exact_; }

  void check() const {
    if (!is_exact_) return check_support();
    if (!row_.error.empty()) return check_error();
    for (const bool may_overwrite : {false, true}) {
      const std::vector<Value> results = run(may_overwrite);
      ASSERT_EQ(results.size(), expected_.size());
      for (size_t i = 0; i < results.size(); ++i) {
        // Tables give seven digits.
        const double tolerance = real_dtype(results[i].dtype()) == DType::kFloat64 ? 1e-6 : -1;
        expect_close(to_tensor(results[i]), to_tensor(expected_[i]), tolerance);
      }
    }
  }

  // Also runs the op as a user would, which cannot be done with refs.
  void check_shape_rule() const {
    if (!row_.error.empty() || std::ranges::any_of(input_types_, &ArgType::is_ref)) return;
    std::vector<Tensor> inputs;
    for (const Value& input : fresh_inputs()) inputs.push_back(to_tensor(input));
    run_op_all(def_.name, inputs, attrs_);
  }

 private:
  bool is_variable(int i) const {
    return input_types_[i].is_ref || input_types_[i].dtype == DType::kResource;
  }

  DType held_dtype(int i) const {
    if (input_types_[i].dtype != DType::kResource) return input_types_[i].dtype;
    const AttrValue* type = attrs_.find("T") != nullptr ? attrs_.find("T") : attrs_.find("dtype");
    return type != nullptr ? type->as_type() : DType::kFloat32;
  }

  std::vector<Value> fresh_inputs() const {
    std::vector<Value> inputs;
    for (int i = 0; i < input_types_.size(); ++i) {
      inputs.push_back(inputs_[i].clone());
      if (!is_variable(i)) continue;
      const auto cell = std::make_shared<VariableCell>("v", held_dtype(i), inputs[i].shape());
      cell->assign(std::exchange(inputs[i], Value::handle(DType::kResource, cell)));
    }
    return inputs;
  }

  std::vector<Value> run(bool may_overwrite) const {
    std::vector<Value> slots = fresh_inputs();
    KernelBinding binding{.attrs = attrs_};
    for (int i = 0; i < input_types_.size(); ++i) {
      binding.inputs.push_back({i, may_overwrite && !is_variable(i)});
    }
    const ArgTypes output_types = arg_types(def_.outputs, attrs_);
    for (const ArgType& type : output_types) {
      binding.outputs.push_back({static_cast<int>(slots.size()), type.dtype, true});
      slots.emplace_back();
    }
    BareRun run;
    KernelContext context(binding, slots.data(), run);
    def_.make_kernel(attrs_)->run(context);

    std::vector<Value> results;
    for (int i = 0; i < output_types.size(); ++i) {
      if (!output_types[i].is_ref) results.push_back(slots[binding.outputs[i].slot]);
    }
    for (int i = 0; i < input_types_.size(); ++i) {
      if (is_variable(i)) {
        results.push_back(slots[i].object<VariableCell>().read());
      } else if (!may_overwrite) {
        EXPECT_TRUE(slots[i].is_identical_to(inputs_[i])) << "input " << i << " has changed";
      }
    }
    return results;
  }

  void check_support() const {
    try {
      run(false);
    } catch (const Error& error) {
      EXPECT_NE(error.code(), StatusCode::kUnimplemented) << error.what();
    }
  }

  void check_error() const {
    StatusCode code = StatusCode::kInvalidArgument;
    for (const StatusCode other : {StatusCode::kOutOfRange, StatusCode::kUnimplemented}) {
      if (row_.error.starts_with(format("{}: ", status_code_name(other)))) code = other;
    }
    const size_t start = code == StatusCode::kInvalidArgument ? 0 : row_.error.find(' ') + 1;
    expect_error(code, row_.error.substr(start), [&] { run(true); });
  }

  const OpDef& def_;
  Attrs attrs_;
  const Row& row_;
  ArgTypes input_types_;
  std::vector<Value> inputs_;
  std::vector<Value> expected_;
  bool is_exact_ = true;
};

// Tries the dtypes of one attr at a time, with the others at their first.
void check_row(const OpDef& def, const Row& row) {
  Attrs attrs;
  std::map<std::string, std::vector<DType>> choices;
  for (const AttrDef& attr : def.attrs) {
    const auto given = row.attrs.find(attr.name);
    if (attr.kind == AttrValue::Kind::kType) {
      choices[attr.name] = dtypes_to_try(attr, given == row.attrs.end() ? "" : given->second);
      attrs.set(attr.name, choices[attr.name].at(0));
    } else if (given != row.attrs.end()) {
      attrs.set(attr.name, parse_attr(attr, given->second));
    }
  }
  infer_attrs(def, std::vector(row.inputs.size(), DType::kInvalid), attrs);
  complete_attrs(def, attrs);

  const Call first(def, attrs, row);
  ASSERT_TRUE(first.is_exact()) << "list the dtypes that can hold this row's numbers";
  first.check();
  first.check_shape_rule();
  for (const auto& [name, dtypes] : choices) {
    for (const DType dtype : std::span(dtypes).subspan(1)) {
      SCOPED_TRACE(format("{}={}", name, dtype));
      Attrs varied = attrs;
      varied.set(name, dtype);
      EXPECT_NO_THROW(Call(def, varied, row).check());
    }
  }
}

std::set<std::string>& ops_in_tables() {
  static std::set<std::string> names;
  return names;
}

}  // namespace

std::string_view register_op_table(std::string_view table) {
  Strings names;
  for (const std::string& text : row_texts(table)) expand_braces(split_at(text, ' ')[0], names);
  ops_in_tables().insert(names.begin(), names.end());
  return table;
}

void check_op_table(std::string_view table) {
  for (const std::string& text : row_texts(table)) {
    const Row row = parse_row(text);
    for (const std::string& name : row.ops) {
      SCOPED_TRACE(format("{} in: {}", name, row.text));
      EXPECT_NO_THROW(check_row(op_registry().at(name), row));
    }
  }
}

void expect_tables_cover(void (*register_group)(OpRegistry&),
                         std::initializer_list<std::string_view> tested_otherwise) {
  OpRegistry group;
  register_group(group);
  for (const OpDef* def : group.all()) {
    EXPECT_TRUE(ops_in_tables().contains(def->name) ||
                std::ranges::count(tested_otherwise, def->name) > 0)
        << def->name << " has no row in any table";
  }
}

}  // namespace brook::testing
