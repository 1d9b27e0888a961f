#include <algorithm>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "frontend/survey.h"
#include "io/checkpoint/reader.h"

namespace brook::cli {
namespace {

constexpr const char* kNotes =
    R"(Nothing is run, so a model that needs ops that Tensorbrook lacks shows all of them at once.

Examples:
  brook show my_model
  brook show frozen.pb
  brook show training/model.ckpt-1000)";

void print_heading(std::string_view heading) {
  print_line();
  print_line(heading);
}

std::string type_text(DType dtype, const PartialShape& shape) {
  return dtype == DType::kInvalid ? "?" : format("{}{}", dtype, shape);
}

// For totals. A file may claim any shape.
int64_t plus_elements(int64_t total, const PartialShape& shape) {
  return checked_add(total, std::max<int64_t>(shape.num_elements(), 0));
}

void show_checkpoint(const std::string& prefix) {
  const io::CheckpointReader reader(prefix);
  Rows rows;
  int64_t elements = 0;
  for (const std::string& name : reader.names()) {
    const io::CheckpointEntry& entry = reader.entry(name);
    rows.push_back({name, type_text(entry.dtype, entry.shape),
                    entry.slices.empty() ? "" : counted(std::ssize(entry.slices), "slice")});
    elements = plus_elements(elements, entry.shape);
  }
  print_line(format("Checkpoint {}", prefix));
  print_heading(
      format("{}, {}", counted(std::ssize(rows), "tensor"), counted(elements, "element")));
  print_table(rows);
}

void show_signature(const Signature& signature) {
  Rows rows;
  for (const auto* entries : {&signature.inputs, &signature.outputs}) {
    for (const auto& [key, entry] : *entries) {
      rows.push_back({entries == &signature.inputs ? "input" : "output", key,
                      type_text(entry.dtype, entry.shape),
                      entry.tensor == key + ":0" ? "" : entry.tensor,
                      entry.is_optional ? "optional" : ""});
    }
  }
  print_table(rows);
}

void show_variables(const std::vector<io::SavedVariable>& variables) {
  if (variables.empty()) return;
  Rows rows;
  int64_t elements = 0;
  for (const io::SavedVariable& variable : variables) {
    const Attrs& attrs = variable.handle->attrs();
    const bool is_sound = variable.handle->fault() == nullptr;
    const PartialShape shape = is_sound ? attrs["shape"].as_shape() : PartialShape::unknown();
    rows.push_back({variable.name, is_sound ? type_text(attrs["dtype"].as_type(), shape) : "?",
                    variable.trainable ? "trainable" : ""});
    elements = plus_elements(elements, shape);
  }
  print_heading(
      format("{}, {}", counted(std::ssize(rows), "variable"), counted(elements, "element")));
  print_table(rows);
}

void show_op_counts(const OpSurvey& survey) {
  constexpr size_t kColumns = 3;
  std::vector<std::pair<std::string, int64_t>> counts(survey.counts.begin(), survey.counts.end());
  std::ranges::stable_sort(counts, std::greater(), [](const auto& item) { return item.second; });
  Rows rows((counts.size() + kColumns - 1) / kColumns);
  int64_t nodes = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    rows[i % rows.size()].push_back(counts[i].first);
    rows[i % rows.size()].push_back(format("{}  ", counts[i].second));
    nodes += counts[i].second;
  }
  print_heading(format("{} in {} that loading and running reach", counted(std::ssize(counts), "op"),
                       counted(nodes, "node")));
  print_table(rows);
}

void show_gaps(const OpSurvey& survey) {
  Rows rows;
  for (const auto& [cause, gap] : survey.gaps) {
    rows.push_back({cause.second, format("{}: {}", cause.first, counted(gap.count, "node")),
                    format("such as '{}'", gap.first_node)});
  }
  print_heading(rows.empty() ? "Tensorbrook has all of these ops." : "What cannot run");
  print_table(rows);
}

void show_model(const std::string& path, const ModelSource& model) {
  print_line(format("{} {}", model.is_saved_model ? "SavedModel" : "GraphDef", path));
  Rows facts;
  for (const std::string& tag : model.saved.tags) facts.push_back({"tag", tag});
  if (!model.saved.tensorflow_version.empty()) {
    facts.push_back({"saved by", "TensorFlow " + model.saved.tensorflow_version});
  }
  for (const io::Asset& asset : model.saved.assets) facts.push_back({"asset", asset.path});
  print_table(facts);
  for (const auto& [name, signature] : model.signatures) {
    print_heading(model.is_saved_model ? "Signature " + name : "Likely inputs and outputs");
    show_signature(signature);
  }
  if (model.signatures.empty()) print_heading("No signatures");
  show_variables(model.saved.variables);
  const OpSurvey survey = survey_ops(model);
  show_op_counts(survey);
  show_gaps(survey);
}

class ShowCommand : public Command {
 public:
  Usage usage() override {
    return {
        "show",
        "List a model's signatures, variables and ops, or a checkpoint's tensors",
        {
            {"PATH", &path_, "A SavedModel folder, a .pb or .pbtxt file, or a checkpoint"},
            {"--tag", &tags_, "Choose the SavedModel's graph with these tags; may repeat", "TAG"},
        },
        kNotes};
  }

  void run() override {
    const std::string prefix = io::is_saved_model(path_) ? "" : io::find_checkpoint(path_);
    if (prefix.empty()) {
      show_model(path_, read_model(path_, tags_));
    } else {
      show_checkpoint(prefix);
    }
  }

 private:
  std::string path_;
  std::vector<std::string> tags_;
};

}  // namespace

std::unique_ptr<Command> make_show_command() { return std::make_unique<ShowCommand>(); }

}  // namespace brook::cli
