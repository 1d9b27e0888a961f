#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "brook/model.h"
#include "cli/command.h"

namespace brook::cli {

// The arguments of every command that runs a model.
class ModelArguments {
 public:
  // For the help.
  static constexpr std::string_view kInputForms =
      R"(An input is NAME=VALUE. NAME is a key of the signature, or any tensor's name. VALUE is one of:
  in.npy       an array saved by NumPy; its dtype is converted where nothing is lost
  [[1,2]]      a number, bool or "string", or nested arrays of them, in JSON
  in.json      the same, from a file
  @file        the bytes of a file, as one string
  some text    itself, for an input that takes strings
)";

  // These, followed by a command's `own`.
  std::vector<Argument> arguments(const std::vector<Argument>& own);

  Model load() const;
  RunOptions run_options() const;
  // Those that were given, each in the dtype that `model` wants.
  NamedTensors read_inputs(const Model& model) const;

 private:
  std::string path_;
  std::vector<std::string> inputs_;
  std::vector<std::string> init_;
  LoadOptions load_;
  RunOptions run_;
  double timeout_seconds_ = 0;
  std::string memory_limit_ = "0";
};

}  // namespace brook::cli
