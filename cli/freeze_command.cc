#include "brook/freeze.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/errors.h"

namespace brook::cli {
namespace {

constexpr const char* kNotes =
    R"(Variables and tables become constants, and only what the outputs need is kept. The inputs and
outputs are named by their keys in the signature.

Examples:
  brook freeze my_model -o frozen.pb
  brook freeze my_model -o encoder.pbtxt --signature encode --fetch embedding)";

class FreezeCommand : public Command {
 public:
  Usage usage() override {
    return {"freeze",
            "Turn a SavedModel into one GraphDef file",
            {
                {"PATH", &model_, "A SavedModel folder"},
                {"-o,--output", &output_, "The file to write: text if it ends in .pbtxt", "FILE",
                 /*is_required=*/true},
                {"-s,--signature", &run_.signature, "Default: serving_default, or the only one",
                 "NAME"},
                {"-f,--fetch", &run_.outputs, "Keep only this output, or any tensor; may repeat",
                 "NAME"},
                {"--tag", &load_.tags, "Choose the SavedModel's graph with these tags; may repeat",
                 "TAG"},
                {"--allow-read", &load_.readable, "Let the model read here, outside its folder",
                 "PATH"},
            },
            kNotes};
  }

  void run() override {
    save_graph_def(output_, freeze(Model::load(model_, load_), run_));
    print_line(format("Wrote {}", output_));
  }

 private:
  std::string model_;
  std::string output_;
  LoadOptions load_;
  RunOptions run_;
};

}  // namespace

std::unique_ptr<Command> make_freeze_command() { return std::make_unique<FreezeCommand>(); }

}  // namespace brook::cli
