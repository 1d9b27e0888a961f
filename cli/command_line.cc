#include <CLI/CLI.hpp>

#include "brook/threads.h"
#include "cli/command.h"
#include "core/errors.h"

namespace brook::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  brook show my_model                     what it takes, gives and needs
  brook run my_model x=in.npy 'y=[[1,2]]' run it once
  brook bench my_model --threads 1        load time, latency and memory
  brook einsum ij,jk a.npy b.npy -o c.npy any einsum of NumPy files
  brook run --help                        more on one command)";

// CLI11 would cut a word like "[1,2]" into a list. One that ends in a NUL, which no real word has,
// is left whole.
std::vector<std::string> guarded_words_in_reverse(int argc, const char* const* argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    if (words.emplace_back(argv[i]).starts_with('[')) words.back() += '\0';
  }
  return words;
}

std::string unguarded(const std::string& word) { return word.substr(0, word.find('\0')); }

struct Binder {
  CLI::Option* operator()(bool* flag) const {
    return app.add_flag(argument.names, *flag, argument.help);
  }

  CLI::Option* operator()(std::vector<std::string>* list) const {
    return option(*list)->allow_extra_args(is_positional());
  }

  template <class T>
  CLI::Option* operator()(T* value) const {
    return option(*value)->required(is_positional() || argument.is_required);
  }

  template <class T>
  CLI::Option* option(T& value) const {
    return app.add_option(argument.names, value, argument.help)
        ->type_name(argument.value_name)
        ->transform(unguarded);
  }

  bool is_positional() const { return !argument.names.starts_with('-'); }

  CLI::App& app;
  const Argument& argument;
};

void add_argument(CLI::App& app, const Argument& argument) {
  std::visit(Binder{app, argument}, argument.target);
}

}  // namespace

Command* parse_command_line(int argc, const char* const* argv,
                            std::span<const std::unique_ptr<Command>> commands) {
  int threads = 0;
  const Argument threads_option = {"--threads", &threads,
                                   "Threads to compute with (default: every core)", "N"};
  CLI::App app("Looks into, runs and times TensorFlow models, without TensorFlow.", "brook");
  app.set_version_flag("--version", "brook " BROOK_VERSION);
  app.require_subcommand(0, 1);
  add_argument(app, threads_option);

  Command* chosen = nullptr;
  for (const std::unique_ptr<Command>& command : commands) {
    const Usage usage = command->usage();
    CLI::App& sub = *app.add_subcommand(usage.name, usage.summary);
    for (const Argument& argument : usage.arguments) add_argument(sub, argument);
    add_argument(sub, threads_option);
    sub.footer(usage.notes);
    sub.callback([&chosen, &command] { chosen = command.get(); });
  }
  app.footer(kExamples);

  try {
    app.parse(guarded_words_in_reverse(argc, argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> named = app.get_subcommands();
    throw invalid_argument("{}; see `brook {}--help`", error.what(),
                           named.empty() ? "" : named[0]->get_name() + " ");
  }
  if (chosen == nullptr) throw invalid_argument("a command is needed\n\n{}", app.help());
  set_num_threads(threads);
  return chosen;
}

}  // namespace brook::cli
