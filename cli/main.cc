#include "cli/program.h"

int main(int argc, char** argv) { return brook::cli::run_program(argc, argv); }
