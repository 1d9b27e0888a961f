// The input is a GraphDef; or in text, that or a SavedModel. It is loaded as any model is, so its
// ops may read only its own folder, and write nowhere.

#include <filesystem>
#include <functional>

#include "brook/v1.h"
#include "frontend/model_impl.h"
#include "fuzz/exercise.h"
#include "fuzz/graph_seeds.h"
#include "io/files.h"
#include "io/graph_def.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

using io::Encoding;

constexpr size_t kLongestText = 6000;

std::string reencoded(std::string_view bytes, Encoding from, Encoding to) {
  const auto graph = std::make_shared<Graph>();
  io::import_graph_def(*graph, bytes, from);
  return io::export_graph_def(*graph, to);
}

Seeds graph_seeds() {
  Seeds graphs = seed_graphs();
  graphs.push_back(reencoded(foreign_graph_text(), Encoding::kText, Encoding::kBinary));
  return graphs;
}

Seeds text_seeds() {
  const TempFolder folder;
  const std::string collections = R"(
    collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } }
    collection_def { key: 'saved_model_assets' value { any_list { value {
      [type.googleapis.com/tensorflow.AssetFileDef] { filename: 'greeting.txt' } } } } })";
  Seeds texts = {
      "\xef\xbb\xbf# A comment.\r\n" + foreign_graph_text(),
      io::read_file(write_scaling_model(folder, "model", collections) + "/saved_model.pbtxt")};
  for (const std::string& graph : seed_graphs()) {
    const std::string text = reencoded(graph, Encoding::kBinary, Encoding::kText);
    if (text.size() <= kLongestText) texts.push_back(text);
  }
  return texts;
}

void run_graph(std::string_view input) {
  const TempFolder folder;
  const size_t choice = std::hash<std::string_view>()(input);
  if (choice % 8 == 2) {
    attempt([&] {
      const v1::Graph twice;
      twice.import_graph_def(input);
      twice.import_graph_def(twice.to_graph_def(), "again");
    });
  }
  exercise(Model::load(folder.write("graph.pb", input)), choice);
}

void run_text(std::string_view input) {
  if (input.find("meta_graphs") == std::string_view::npos) return run_graph(input);
  static const TempFolder folder;
  static const std::string model = write_scaling_model(folder);
  io::try_remove(model + "/saved_model.pbtxt");  // Overwriting a file may wait for the disk.
  folder.write("model/saved_model.pbtxt", input);
  exercise(Model::load(model), std::hash<std::string_view>()(input));
}

}  // namespace

constinit const FuzzTarget kGraphTarget = {"graph", FuzzTarget::Format::kMessage, graph_seeds,
                                           run_graph, true};
constinit const FuzzTarget kTextTarget = {"text", FuzzTarget::Format::kText, text_seeds, run_text,
                                          true};

}  // namespace brook::testing
