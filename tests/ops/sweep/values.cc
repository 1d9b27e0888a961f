// From a call to its tensors, and the objects behind its handles.

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "compute/cast.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/resources.h"
#include "graph/signature.h"
#include "ops/sweep/call.h"

namespace brook::testing::sweep {
namespace {

using namespace std::string_view_literals;

// clang-format off
constexpr std::string_view kTexts[] = {
    "", "", "a", "b", " ", ",", "0", "-12", "1e999", "nan", "99999999999999999999", "1,2", "\"a,", "a b  c",
    "abcd", "YQ==", "\xff\xc0\x80", "\xe2\x82", "\xc3\x9f\xce\xa3\xf0\x9f\x99\x82", "a\0b"sv, "%s", "%s%s", "%n",
    "(", "(a*)*", "\\1\\9", "a{1000}", "words", "saved", "stdout", "file://printed", "2 3 0,1:-", "4 9,9",
    "utf-8", "IGNORE", "NCHW", "NDHWC", "NCDHW", "ROW_SPLITS", "VALUE_ROWIDS", "FIRST_DIM_SIZE", "box",
    "gaussian", "INTEGER_ACCURATE", "ij->ji", "ii->i", "i->ii", "ij,jk->", "...i,...j->...ij", "ab,ba", "ij,ij->j",
    "JPEG", "PNG", "WAV", "EXAMPLE"};
// clang-format on

// The feature 'a' with the one float 1.
constexpr std::string_view kExample = "\n\x0f\n\r\n\x01\x61\x12\x08\x12\x06\n\x04\0\0\x80?"sv;

int64_t integer_at(const Input& input, int64_t i, Dice& dice) {
  if (input.is_extreme && dice.one_in(3)) return extreme_integer(dice);
  return input.numbers.empty() ? dice.below(2) : input.numbers[i % std::ssize(input.numbers)];
}

double real_at(const Input& input, int64_t i, Dice& dice) {
  if (input.is_extreme && dice.one_in(2)) return extreme_real(dice);
  if (!input.numbers.empty()) return static_cast<double>(integer_at(input, i, dice));
  return (1 + dice.below(999)) / 1000.;
}

// Some words stand for a file's bytes.
void expand_texts(Value& texts, RunContext& run) {
  const auto encoded = [&](std::string_view op, std::vector<Value> inputs) {
    return *run_kernel(op, {}, std::move(inputs), run)[0].data<std::string>();
  };
  for (std::string& text :
       texts.mutable_elements<std::string>().first(std::min<int64_t>(texts.size(), 8))) {
    if (text == "JPEG" || text == "PNG") {
      text = encoded(text == "PNG" ? "EncodePng" : "EncodeJpeg",
                     {make_tensor(DType::kUInt8, {.shape = {4, 5, 3}})});
    } else if (text == "WAV") {
      text =
          encoded("EncodeWav", {make_tensor(DType::kFloat32, {.shape = {5, 2}}), Value::scalar(8)});
    } else if (text == "EXAMPLE") {
      text = kExample;
    }
  }
}

// Makes the object that an input points at, with the ops that a model would use.
class HandleMaker {
 public:
  HandleMaker(const Call& call, const Input& input, RunContext& run)
      : call_(call), input_(input), run_(run) {}

  // `dtype` is kString for the older ops, whose handles are names.
  Value make(DType dtype) const {
    switch (holder(dtype)) {
      case Holder::kVariable:
        return variable();
      case Holder::kTable:
        return table(dtype == DType::kString ? "" : "V2");
      case Holder::kArray:
        return array(dtype == DType::kString ? "V2" : "V3");
      case Holder::kStack:
        return stack();
      case Holder::kList:
        return list();
      case Holder::kOptional:
        return input_.is_stale ? apply("OptionalNone", {})
                               : apply("OptionalFromValue", {element()});
      default:
        return {dtype, {}};
    }
  }

 private:
  bool is_about(std::string_view word) const {
    return call_.def->name.find(word) != std::string::npos;
  }

  Holder holder(DType dtype) const {
    const bool is_variant = input_.holder == Holder::kList || input_.holder == Holder::kOptional;
    const bool is_possible = input_.holder == Holder::kNull ||
                             dtype == (is_variant ? DType::kVariant : DType::kResource);
    if (input_.holder != Holder::kUsual && is_possible && is_handle(dtype)) return input_.holder;
    if (dtype == DType::kVariant) return is_about("Optional") ? Holder::kOptional : Holder::kList;
    if (is_about("Table")) return Holder::kTable;
    if (is_about("TensorArray")) return Holder::kArray;
    return is_about("Stack") ? Holder::kStack : Holder::kVariable;
  }

  DType dtype_in(std::initializer_list<std::string_view> names, DType otherwise) const {
    for (const std::string_view name : names) {
      const AttrValue* attr = call_.attrs.find(name);
      if (attr != nullptr && !attr->is_list()) return attr->as_type();
    }
    return otherwise;
  }

  DType held() const {
    if (input_.held != DType::kInvalid) return input_.held;
    if (is_about("Stateful") || is_about("Rng") || is_about("TextFile")) return DType::kInt64;
    return dtype_in({"T", "dtype", "element_dtype", "elem_type", "Tout", "Tval", "Tvalues"},
                    DType::kFloat32);
  }

  Value element() const { return make_tensor(held(), input_); }

  Value apply(std::string_view op, std::vector<Value> inputs, Attrs attrs = {}) const {
    const std::vector<Value> outputs = run_kernel(op, std::move(attrs), std::move(inputs), run_);
    return outputs.empty() ? Value() : outputs[0];
  }

  Value variable() const {
    const auto cell = std::make_shared<VariableCell>("v", held(), PartialShape::unknown());
    if (!input_.is_stale) cell->assign(element());
    return Value::handle(DType::kResource, cell);
  }

  Value table(const std::string& version) const {
    const DType key = dtype_in({"Tin", "Tkey", "Tkeys"}, DType::kInt64);
    const bool is_constant = is_about("Initialize") != input_.is_stale;
    const Value handle =
        apply((is_constant ? "HashTable" : "MutableHashTableOfTensors") + version, {},
              {{"key_dtype", key},
               {"value_dtype", held()},
               {"shared_name", "t"},
               {"value_shape", input_.shape}});
    if (is_constant) return handle;
    apply("LookupTableInsert" + version, {handle, make_tensor(key, {.numbers = {4}}), element()});
    return handle;
  }

  // Of four elements. Only an op that writes finds some of them missing.
  Value array(const std::string& version) const {
    const Value handle = apply("TensorArray" + version, {Value::scalar(4)},
                               {{"dtype", held()}, {"dynamic_size", input_.seed % 2 == 0}});
    const int written = is_about("Split") ? 0 : is_about("Write") || is_about("Scatter") ? 2 : 4;
    for (int i = 0; i < written; ++i) {
      apply("TensorArrayWrite" + version,
            {handle, Value::scalar(i), element(), Value::scalar(0.F)});
    }
    if (input_.is_stale) apply("TensorArrayClose" + version, {handle});
    return handle;
  }

  Value stack() const {
    const Value handle = apply("StackV2", {Value::scalar(2)}, {{"elem_type", held()}});
    apply("StackPushV2", {handle, element()});
    if (input_.is_stale) apply("StackCloseV2", {handle});
    return handle;
  }

  // Of two elements. A stale one has none set, and may claim very many.
  Value list() const {
    const int size = input_.is_stale && input_.seed % 2 == 0 ? INT32_MAX : 2;
    Value handle = apply("TensorListReserve",
                         {Value::integers(DType::kInt64, input_.shape), Value::scalar(size)},
                         {{"element_dtype", held()}});
    for (int i = 0; i < 2 && !input_.is_stale; ++i) {
      handle = apply("TensorListSetItem", {handle, Value::scalar(i), element()});
    }
    return handle;
  }

  const Call& call_;
  const Input& input_;
  RunContext& run_;
};

Value repeated(const Value& handle, const Shape& shape) {
  Value handles(handle.dtype(), shape);
  fill_elements(handles.dtype(), handles.mutable_data(), handle.data(), handles.size());
  return handles;
}

Value make_input(const Call& call, const ArgDef& arg, DType dtype, Input input, RunContext& run) {
  if (arg.is_ref) {
    input.holder = Holder::kUsual;
    return HandleMaker(call, input, run)
        .make(arg.dtype == DType::kString ? dtype : DType::kResource);
  }
  if (dtype == DType::kString && arg.name == "handle" && input.holder == Holder::kUsual) {
    return HandleMaker(call, input, run).make(dtype);
  }
  if (is_handle(dtype)) {
    if (arg.name == "input_handles" && input.handles.empty()) input.handles = {2};
    if (!is_handle(arg.dtype)) {  // The op only moves them.
      input.handles = std::exchange(input.shape, {3});
      input.held = DType::kFloat32;
    }
    return repeated(HandleMaker(call, input, run).make(dtype), input.handles);
  }
  Value value = make_tensor(dtype, input);
  if (dtype == DType::kString) expand_texts(value, run);
  return value;
}

}  // namespace

int64_t extreme_integer(Dice& dice) {
  constexpr int64_t kExtremes[] = {
      -1,        0,         127,           255,       32767,         65536,        1 << 20,
      1 << 30,   INT32_MAX, INT32_MAX - 1, INT32_MIN, INT32_MIN + 1, 1LL << 31,    1LL << 32,
      1LL << 40, 1LL << 62, INT64_MAX,     INT64_MIN, INT64_MIN + 1, -(1LL << 62), INT64_MAX - 1};
  return dice.pick(kExtremes);
}

double extreme_real(Dice& dice) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  constexpr double kExtremes[] = {std::numeric_limits<double>::quiet_NaN(),
                                  kInfinite,
                                  -kInfinite,
                                  0,
                                  -0.,
                                  1,
                                  -1,
                                  -2.5,
                                  1e-40,
                                  1e-320,
                                  1e-10,
                                  7e4,
                                  3e9,
                                  -3e9,
                                  1e19,
                                  3e38,
                                  -3e38,
                                  1e308};
  return dice.pick(kExtremes);
}

std::string random_text(Dice& dice) { return std::string(dice.pick(kTexts)); }

Value make_tensor(DType dtype, const Input& input) {
  Dice dice(input.seed);
  if (dtype == DType::kString) {
    Value texts(dtype, input.shape);
    for (std::string& text : texts.mutable_elements<std::string>()) {
      text = input.texts.empty() ? random_text(dice) : input.texts[0];
    }
    return texts;
  }
  if (!is_numeric(dtype) && dtype != DType::kBool) return {dtype, input.shape};
  const bool is_real = is_floating(real_dtype(dtype));
  Value wide(is_real ? DType::kFloat64 : DType::kInt64, input.shape);
  for (int64_t i = 0; i < wide.size(); ++i) {
    if (is_real) {
      wide.mutable_data<double>()[i] = real_at(input, i, dice);
    } else {
      const int64_t number = integer_at(input, i, dice);
      wide.mutable_data<int64_t>()[i] =
          dtype == DType::kInt32 ? std::clamp<int64_t>(number, INT32_MIN, INT32_MAX) : number;
    }
  }
  return compute::cast(wide, dtype);
}

std::vector<Value> make_inputs(const Call& call, RunContext& run) {
  std::vector<Value> values;
  for (const ArgDef& arg : call.def->inputs) {
    for (const ArgType type : arg_types({&arg, 1}, call.attrs)) {
      values.push_back(make_input(call, arg, type.dtype, call.inputs[values.size()], run));
    }
  }
  return values;
}

std::vector<Value> run_kernel(std::string_view op, Attrs attrs, std::vector<Value> inputs,
                              RunContext& run) {
  const OpDef& def = op_registry().at(op);
  std::vector<DType> dtypes;
  for (const Value& input : inputs) dtypes.push_back(input.dtype());
  infer_attrs(def, dtypes, attrs);
  complete_attrs(def, attrs);
  KernelBinding binding = {.attrs = attrs};
  int slot = 0;
  while (slot < std::ssize(inputs)) binding.inputs.push_back({slot++, true});
  for (const ArgType type : arg_types(def.outputs, attrs)) {
    binding.outputs.push_back({slot++, type.dtype, true});
  }
  inputs.resize(slot);
  KernelContext context(binding, inputs.data(), run);
  def.make_kernel(attrs)->run(context);
  return {inputs.end() - binding.outputs.size(), inputs.end()};
}

std::string describe(const Call& call) {
  std::string text = call.def->name;
  for (const auto& [name, value] : call.attrs) text += format(" {}={}", name, value);
  for (const Input& input : call.inputs) {
    text += format("\n  input of shape {}", input.shape);
    if (!input.numbers.empty()) text += format(" repeating {}", Shape(input.numbers));
    if (!input.texts.empty()) text += format(" of '{}'", input.texts[0]);
    if (input.is_extreme) text += ", extreme";
    if (input.holder != Holder::kUsual)
      text += format(", holder {}", static_cast<int>(input.holder));
    if (!input.handles.empty()) text += format(", handles {}", input.handles);
    if (input.held != DType::kInvalid) text += format(", holding {}", input.held);
    if (input.is_stale) text += ", stale";
  }
  return text;
}

}  // namespace brook::testing::sweep
