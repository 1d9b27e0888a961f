#include <algorithm>
#include <charconv>
#include <cstdio>

#include "brook/einsum.h"
#include "brook/files.h"
#include "cli/command.h"
#include "cli/convert.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "compute/einsum/program.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"

namespace brook::cli {
namespace {

constexpr std::string_view kNotes = R"(An operand is one of:
  a.npy        an array saved by NumPy
  [[1,2]]      a number, or nested arrays of numbers, in JSON
  8x64x32      with --explain, just a shape; one size is a vector, and () is a scalar

Examples:
  brook einsum 'bij,bjk->bik' a.npy b.npy -o c.npy
  brook einsum ii '[[1,2],[3,4]]'
  brook einsum 'ab,bc,cd->ad' 1000x20 20x1000 1000x5 --explain)";

Shape parse_shape(const std::string& text) {
  Shape shape;
  if (text == "()") return shape;
  const char* end = text.data() + text.size();
  for (const char* at = text.data();; ++at) {
    int64_t size = -1;
    at = std::from_chars(at, end, size).ptr;
    if (size < 0 || (at != end && *at != 'x')) {
      throw invalid_argument("'{}' is neither a .npy file nor a shape such as 8x64x32", text);
    }
    shape.push_back(size);
    if (at == end) return shape;
  }
}

class EinsumCommand : public Command {
 public:
  Usage usage() override {
    return {
        "einsum",
        "Compute an einsum of arrays, or explain how it would be done",
        {
            {"EQUATION", &equation_, "Such as 'ij,jk->ik'; quote it for the shell"},
            {"OPERAND", &operands_, "One for each input of the equation"},
            {"-o,--output", &output_, "Write the result here instead of printing it", "FILE.npy"},
            {"--explain", &explain_, "Print the steps, operations and memory; compute nothing"},
            {"--dtype", &dtype_name_,
             "Convert the operands to this; the default is the first file's, or float32", "NAME"},
        },
        std::string(kNotes)};
  }

  void run() override {
    if (explain_ && !output_.empty()) {
      throw invalid_argument("--explain computes no result, so leave out --output");
    }
    std::vector<Value> files;
    for (const std::string& operand : operands_) {
      files.push_back(operand.ends_with(".npy") ? value_of(load_npy(operand)) : Value());
    }
    const DType dtype = chosen_dtype(files);
    return explain_ ? explain(files, dtype) : compute(files, dtype);
  }

 private:
  DType chosen_dtype(const std::vector<Value>& files) const {
    if (!dtype_name_.empty()) {
      if (const std::optional<DType> named = dtype_from_name(dtype_name_)) return *named;
      throw invalid_argument("there is no dtype '{}'; try float32, float64 or complex64",
                             dtype_name_);
    }
    const auto first = std::ranges::find(files, true, &Value::defined);
    return first == files.end() ? DType::kFloat32 : first->dtype();
  }

  void explain(const std::vector<Value>& files, DType dtype) const {
    std::vector<Shape> shapes;
    for (size_t i = 0; i < files.size(); ++i) {
      const std::string& text = operands_[i];
      shapes.push_back(files[i].defined()      ? files[i].shape()
                       : text.starts_with('[') ? parse_json_tensor(text, dtype).shape()
                                               : parse_shape(text));
      checked_multiply(shapes.back().num_elements(), dtype_size(dtype));
    }
    const compute::EinsumProgram program(compute::Equation::parse_loosely(equation_), dtype, shapes,
                                         std::vector<Dims>(shapes.size() + 1));
    const std::string table = program.explain();
    for (size_t begin = 0, end = 0; begin < table.size(); begin = end + 1) {
      end = table.find('\n', begin);
      print_line(table.substr(begin, end - begin));
    }
  }

  void compute(const std::vector<Value>& files, DType dtype) const {
    constexpr int64_t kMostShownInFull = 1000;
    constexpr int64_t kShownAtEachEnd = 3;
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < files.size(); ++i) {
      try {
        tensors.push_back(to_tensor(files[i].defined() ? convert_exactly(files[i], dtype)
                                                       : parse_json_tensor(operands_[i], dtype)));
      } catch (const Error& error) {
        throw invalid_argument("cannot use '{}' as an operand of {}: {}. {}", operands_[i], dtype,
                               error.message(),
                               files[i].defined() ? "Choose a wider --dtype"
                                                  : "Give a .npy file or JSON, or add --explain");
      }
    }
    const Tensor result = contract(tensors);
    const Value& value = value_of(result);
    if (!output_.empty()) {
      save_npy(output_, result);
      return print_line(format("{}  {}", value, output_));
    }
    print_line(value.to_string());
    std::puts(
        elements_to_string(value, value.size() <= kMostShownInFull ? -1 : kShownAtEachEnd).c_str());
  }

  // An error leaves out the line of this file, which would mean nothing to the user.
  Tensor contract(const std::vector<Tensor>& tensors) const {
    try {
      return einsum(equation_, tensors);
    } catch (const Error& error) {
      throw Error(error.code(), error.message().substr(0, error.message().find('\n')));
    }
  }

  std::string equation_;
  std::vector<std::string> operands_;
  std::string output_;
  std::string dtype_name_;
  bool explain_ = false;
};

}  // namespace

std::unique_ptr<Command> make_einsum_command() { return std::make_unique<EinsumCommand>(); }

}  // namespace brook::cli
