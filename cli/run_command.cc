#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <set>

#include "brook/files.h"
#include "cli/json.h"
#include "cli/model_arguments.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"
#include "io/files.h"

namespace brook::cli {
namespace {

constexpr std::string_view kExamples = R"(
Examples:
  brook run my_model x=in.npy 'y=[[1,2]]'
  brook run keywords.pb wav_data=@yes.wav --json
  brook run my_model -s classify x=in.npy -o results
  brook run frozen.pb input:0=in.npy --fetch conv1/Relu)";

void print_readably(const NamedTensors& outputs) {
  constexpr int64_t kMostShownInFull = 1000;
  constexpr int64_t kShownAtEachEnd = 3;
  for (const auto& [name, tensor] : outputs) {
    const Value& value = value_of(tensor);
    print_line(format("{}: {}", name, value));
    std::puts(
        elements_to_string(value, value.size() <= kMostShownInFull ? -1 : kShownAtEachEnd).c_str());
  }
}

void print_json(const NamedTensors& outputs) {
  size_t left = outputs.size();
  print_line("{");
  for (const auto& [name, tensor] : outputs) {
    print_line(format(R"(  {}: {"dtype": "{}", "shape": {}, "values": {}}{})", json_string(name),
                      tensor.dtype(), tensor.shape(), json_elements(value_of(tensor)),
                      --left > 0 ? "," : ""));
  }
  print_line("}");
}

// An output's name comes from the model, so it must not lead out of the folder. `taken` is in lower
// case, as some file systems ignore case.
std::string file_name(std::string name, std::set<std::string>& taken) {
  name.resize(std::min<size_t>(name.size(), 200));
  for (char& c : name) c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' ? c : '_';
  for (int copy = 1;; ++copy) {
    std::string file = format(copy == 1 && !name.empty() ? "{}.npy" : "{}-{}.npy", name, copy);
    std::string folded = file;
    for (char& c : folded) c = static_cast<char>(std::tolower(c));
    if (taken.insert(folded).second) return file;
  }
}

Rows write_files(const NamedTensors& outputs, const std::string& folder) {
  std::set<std::string> taken;
  Rows written;
  for (const auto& [name, tensor] : outputs) {
    const std::string path = io::join_path(folder, file_name(name, taken));
    save_npy(path, tensor);
    written.push_back({name, value_of(tensor).to_string(), path});
  }
  return written;
}

// While it lives, what a model prints goes to stderr, so that stdout holds the results alone.
class DivertedStdout {
 public:
  DivertedStdout() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  ~DivertedStdout() {
    dup2(original_, STDOUT_FILENO);
    close(original_);
  }
  DivertedStdout(const DivertedStdout&) = delete;
  DivertedStdout& operator=(const DivertedStdout&) = delete;

 private:
  int original_ = dup(STDOUT_FILENO);
};

class RunCommand : public Command {
 public:
  Usage usage() override {
    return {"run", "Run a model once, and print or save its outputs",
            model_.arguments({
                {"--json", &json_, "Print the outputs in full, as JSON"},
                {"-o,--output", &folder_, "Write each output to a .npy file here", "FOLDER"},
            }),
            format("{}{}", ModelArguments::kInputForms, kExamples)};
  }

  void run() override {
    const NamedTensors outputs = [&] {
      const DivertedStdout diverted;
      const Model model = model_.load();
      return model.run(model_.read_inputs(model), model_.run_options());
    }();
    const Rows written = folder_.empty() ? Rows() : write_files(outputs, folder_);
    if (json_) {
      print_json(outputs);
    } else if (folder_.empty()) {
      print_readably(outputs);
    } else {
      print_table(written);
    }
  }

 private:
  ModelArguments model_;
  bool json_ = false;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace brook::cli
