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
  brook freeze my_model frozen.pb
  brook freeze my_model encoder.pbtxt --signature encode --fetch embedding)";

class FreezeCommand : public Command {
 public:
  Usage usage() override {
    return {"freeze",
            "Turn a SavedModel into one GraphDef file",
            {
                {"MODEL", &model_, "A SavedModel folder"},
                {"OUTPUT", &output_, "The file to write: text if it ends in .pbtxt"},
                {"-s,--signature", &run_.signature, "By default serving_default, or the only one",
                 "NAME"},
                {"-f,--fetch", &run_.outputs, "Keep only this output, or any tensor; may repeat",
                 "NAME"},
                {"--tag", &load_.tags, "Choose the SavedModel's graph with these tags; may repeat",
                 "TAG"},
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
