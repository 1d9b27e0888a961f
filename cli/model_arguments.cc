#include "cli/model_arguments.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "cli/convert.h"
#include "cli/json.h"
#include "core/errors.h"
#include "core/memory_limit.h"
#include "frontend/model_impl.h"
#include "graph/apply.h"
#include "io/files.h"
#include "io/npy.h"

namespace brook::cli {
namespace {

bool has_extension(std::string_view path, std::string_view extension) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return path.size() >= extension.size() &&
         std::ranges::equal(path.substr(path.size() - extension.size()), extension, {}, lower);
}

// As a batch of one, if the input has axes.
Value one_string(const std::string& text, const Signature::Entry& wanted) {
  if (wanted.dtype != DType::kString && wanted.dtype != DType::kInvalid) {
    throw invalid_argument("@file gives a string, but the model takes {}", wanted.dtype);
  }
  return Value::scalar(text).reshaped(Shape(wanted.shape.dims().size(), 1));
}

Value read_value(const std::string& text, const Signature::Entry& wanted) {
  if (text.starts_with('@')) return one_string(io::read_file(text.substr(1)), wanted);
  if (has_extension(text, ".json")) return parse_json_tensor(io::read_file(text), wanted.dtype);
  if (!has_extension(text, ".npy")) {
    const bool is_bracketed = text.starts_with('[') || text.starts_with('"');
    if (!is_bracketed && wanted.dtype == DType::kString) return one_string(text, wanted);
    const bool is_number = text.find_first_not_of("+-.0123456789") == std::string::npos;
    if (is_bracketed || is_number || !io::is_file(text))
      return parse_json_tensor(text, wanted.dtype);
  }
  const Value array = io::read_npy(text);
  return wanted.dtype == DType::kInvalid ? array : convert_exactly(array, wanted.dtype);
}

}  // namespace

std::vector<Argument> ModelArguments::arguments(const std::vector<Argument>& own) {
  std::vector<Argument> all = {
      {"PATH", &path_, "A SavedModel folder, or a GraphDef in a .pb or .pbtxt file"},
      {"INPUTS", &inputs_, "Each as NAME=VALUE"},
      {"-s,--signature", &run_.signature, "Default: serving_default, or the only one", "NAME"},
      {"-f,--fetch", &run_.outputs, "Compute only this output, or any tensor; may repeat", "NAME"},
      {"--target", &run_.targets, "Run this node for its effect; may repeat", "NAME"},
      {"--init", &init_, "Run this node once, after loading; may repeat", "NAME"},
      {"--tag", &load_.tags, "Choose the SavedModel's graph with these tags; may repeat", "TAG"},
      {"--timeout", &timeout_seconds_, "Give up on a run that takes longer", "SECONDS"},
      {"--memory-limit", &memory_limit_, "The most that its tensors may hold, such as 2G", "SIZE"},
      {"--allow-read", &load_.readable, "Let the model read here, outside its folder", "PATH"},
      {"--allow-write", &load_.writable, "Let the model read and write here", "PATH"},
  };
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

Model ModelArguments::load() const {
  LoadOptions options = load_;
  options.timeout = run_options().timeout;
  options.memory_limit = parse_byte_count(memory_limit_, "--memory-limit");
  const Model model = Model::load(path_, options);
  if (!init_.empty()) model.run({}, {.targets = init_, .timeout = options.timeout});
  return model;
}

RunOptions ModelArguments::run_options() const {
  if (!(timeout_seconds_ >= 0 && timeout_seconds_ <= 1e9)) {
    throw invalid_argument("--timeout must be a number of seconds, got {}", timeout_seconds_);
  }
  RunOptions options = run_;
  options.timeout = std::chrono::milliseconds(std::llround(std::ceil(timeout_seconds_ * 1000)));
  return options;
}

NamedTensors ModelArguments::read_inputs(const Model& model) const {
  NamedTensors inputs;
  for (const std::string& argument : inputs_) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      throw invalid_argument("expected an input as NAME=VALUE, got '{}'", argument);
    }
    const std::string name = argument.substr(0, equals);
    if (inputs.contains(name)) throw invalid_argument("the input '{}' is given twice", name);
    const Signature::Entry wanted = describe_input(model.impl().source, name, run_);
    try {
      inputs[name] = to_tensor(read_value(argument.substr(equals + 1), wanted));
    } catch (Error& error) {
      error.add_context(format("in the input {}", argument.size() > 200 ? name : argument));
      throw;
    }
  }
  return inputs;
}

}  // namespace brook::cli
