#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/dot.h"
#include "cli/terminal.h"
#include "compile/compile.h"
#include "core/errors.h"
#include "frontend/model_impl.h"
#include "frontend/survey.h"
#include "io/checkpoint/reader.h"
#include "runtime/run.h"

namespace brook::cli {
namespace {

constexpr const char* kNotes =
    R"(Nothing is run, so a model that needs ops that Tensorbrook lacks shows all of them at once.

Examples:
  brook show my_model
  brook show frozen.pb --plan
  brook show my_model --dot --depth 3 | dot -Tsvg > graph.svg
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

// A run that is given the inputs which the signature needs.
ModelCall plain_call(const ModelSource& model, const RunOptions& options) {
  const Graph& graph = *model.graph;
  const Signature& signature = signature_of_run(model, options).second;
  ModelCall call;
  std::vector<Output>& feeds = call.feeds;
  std::vector<Output>& fetches = call.fetches;
  std::vector<Node*>& targets = call.targets;
  for (const auto& [key, entry] : signature.inputs) {
    const Output feed = graph.output(entry.tensor);
    if (!entry.is_optional && std::ranges::count(feeds, feed) == 0) feeds.push_back(feed);
  }
  for (const std::string& name : options.outputs) {
    const auto entry = signature.outputs.find(name);
    fetches.push_back(graph.output(entry == signature.outputs.end() ? name : entry->second.tensor));
  }
  for (const std::string& name : options.targets) {
    targets.push_back(graph.find(name));
    if (targets.back() == nullptr) throw not_found("the model has no node '{}'", name);
  }
  if (fetches.empty() && targets.empty()) {
    for (const auto& [key, entry] : signature.outputs) {
      fetches.push_back(graph.output(entry.tensor));
    }
  }
  return call;
}

void show_dot(const ModelSource& model, const RunOptions& options, int depth) {
  ModelCall call = plain_call(model, options);
  for (const Output& fetch : call.fetches) call.targets.push_back(fetch.node);
  std::fputs(to_dot(call.targets, depth).c_str(), stdout);
}

void show_plan(const ModelSource& model, const RunOptions& options) {
  const ModelCall call = plain_call(model, options);
  Run run;
  const std::string text =
      compile::compile_request(*model.graph, {call.feeds, call.fetches, call.targets}, {}, run)
          .to_string();
  for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos;
       start = end + 1) {
    print_line(text.substr(start, end - start));
  }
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
            {"--plan", &shows_plan_, "Print the compiled program instead"},
            {"--dot", &shows_dot_, "Print the graph for Graphviz instead"},
            {"--depth", &depth_, "With --dot: fold what lies below this many name scopes", "N"},
            {"-s,--signature", &run_.signature, "With --plan or --dot: this signature", "NAME"},
            {"-f,--fetch", &run_.outputs, "With --plan or --dot: this output; may repeat", "NAME"},
            {"--target", &run_.targets, "With --plan or --dot: this node; may repeat", "NAME"},
        },
        kNotes};
  }

  void run() override {
    if (shows_dot_) return show_dot(read_model(path_, tags_), run_, depth_);
    if (shows_plan_) return show_plan(read_model(path_, tags_), run_);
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
  bool shows_plan_ = false;
  bool shows_dot_ = false;
  int depth_ = 2;
  RunOptions run_;
};

}  // namespace

std::unique_ptr<Command> make_show_command() { return std::make_unique<ShowCommand>(); }

}  // namespace brook::cli
