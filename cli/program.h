#pragma once

namespace brook::cli {

// The whole command, for `main` and for the Python package. Returns the exit status.
int run_program(int argc, char** argv);

}  // namespace brook::cli
