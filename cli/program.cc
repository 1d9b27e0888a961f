#include "cli/program.h"

#include <array>
#include <cstdio>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/errors.h"

namespace brook::cli {

int run_program(int argc, char** argv) {
  constexpr int kFailed = 1;
  constexpr int kBadUsage = 2;
  int status_on_error = kBadUsage;
  try {
    const std::array commands = {
        make_show_command(),    make_run_command(),    make_bench_command(),
        make_profile_command(), make_freeze_command(), make_einsum_command(),
    };
    Command* command = parse_command_line(argc, argv, commands);
    status_on_error = kFailed;
    if (command != nullptr) command->run();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw data_loss("cannot write to the standard output");
    }
    return 0;
  } catch (...) {
    const Error error = current_error();
    print_error(status_on_error == kBadUsage ? error.message() : error.what());
    return status_on_error;
  }
}

}  // namespace brook::cli
