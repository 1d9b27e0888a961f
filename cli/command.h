#pragma once

// What a subcommand of `brook` is. Each has a file, and a line in program.cc.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace brook::cli {

struct Argument {
  // "-o,--output" for an option, or "PATH" for a positional argument.
  std::string names;
  // Where the value goes; what is there beforehand is the default. A bool is a flag. A vector takes
  // an option many times, or all remaining positional arguments. Other positionals are required.
  std::variant<bool*, int*, int64_t*, double*, std::string*, std::vector<std::string>*> target;
  std::string help;
  std::string value_name = {};  // For the help, such as "FOLDER".
  bool is_required = false;     // For an option.
};

struct Usage {
  std::string name;
  std::string summary;
  std::vector<Argument> arguments;
  std::string notes;  // Shown last in the help: details, then examples.
};

class Command {
 public:
  virtual ~Command() = default;
  // The arguments point at members, which are set before `run`.
  virtual Usage usage() = 0;
  // Prints its results on stdout, and throws Error to fail.
  virtual void run() = 0;
};

std::unique_ptr<Command> make_show_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_bench_command();
std::unique_ptr<Command> make_profile_command();
std::unique_ptr<Command> make_freeze_command();
std::unique_ptr<Command> make_einsum_command();

// Fills in the arguments of the command that the line names, applies --threads, and returns that
// command. Returns null once it has printed the help or the version. Throws Error for a bad line.
Command* parse_command_line(int argc, const char* const* argv,
                            std::span<const std::unique_ptr<Command>> commands);

}  // namespace brook::cli
