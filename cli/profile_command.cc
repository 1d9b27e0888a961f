#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <map>

#include "brook/threads.h"
#include "cli/generated_inputs.h"
#include "cli/json.h"
#include "cli/model_arguments.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "core/memory_limit.h"
#include "frontend/model_impl.h"
#include "graph/apply.h"
#include "io/files.h"
#include "runtime/profile.h"

namespace brook::cli {
namespace {

using Entry = Profile::Entry;

constexpr std::string_view kNotes = R"(
An input that is not given is generated, as for `brook bench`. The figures are for one run, and are
means over the runs after the first two. GFLOP/s counts products and convolutions; bytes are those
of the inputs and outputs. Open the trace at https://ui.perfetto.dev.

Examples:
  brook profile my_model
  brook profile my_model x=in.npy --steps --trace trace.json
  brook profile train.pb --init init --target train --depth 2)";

std::string decimal(double number) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.1f", number);
  return text.data();
}

// The node's name in its own function, which has the scopes of the code that made it.
std::string_view inner_name(std::string_view path) { return path.substr(path.rfind('|') + 1); }

// The first `depth` scopes of the node.
std::string scope_of(std::string_view path, int depth) {
  std::string_view name = inner_name(path);
  std::string scope;
  for (size_t slash = 0; depth > 0 && (slash = name.find('/')) != std::string_view::npos;) {
    scope += name.substr(0, slash + 1);
    name.remove_prefix(slash + 1);
    --depth;
  }
  return scope.empty() ? "(none)" : scope;
}

void add(Entry& total, const Entry& entry) {
  total.count += entry.count;
  total.seconds += entry.seconds;
  total.operations += entry.operations;
  total.bytes += entry.bytes;
}

class Report {
 public:
  Report(const Profile& profile, int64_t runs) : entries_(profile.entries()), runs_(runs) {
    for (const Entry& entry : entries_) add(total_, entry);
  }

  void print_groups(const std::string& title, size_t most,
                    FunctionRef<std::string(const Entry&)> group_of) const {
    std::map<std::string, Entry> totals;
    for (const Entry& entry : entries_) add(totals[group_of(entry)], entry);
    std::vector<std::pair<std::string, Entry>> groups(totals.begin(), totals.end());
    std::ranges::sort(groups, std::greater(), [](const auto& item) { return item.second.seconds; });
    for (; groups.size() > most + 1; groups.pop_back()) {
      groups[most].first = "(the rest)";
      add(groups[most].second, groups.back().second);
    }
    Rows rows = {heading(title)};
    for (const auto& [name, group] : groups) rows.push_back(row(name, group));
    rows.push_back(row("all", total_));
    print_line();
    print_table(rows);
  }

  void print_steps() const {
    Rows rows = {heading("step")};
    for (const Entry& entry : entries_) {
      rows.push_back(row(entry.op, entry));
      rows.back().insert(rows.back().end(), {entry.shapes, std::string(inner_name(entry.name))});
    }
    print_line();
    print_table(rows);
  }

 private:
  static std::vector<std::string> heading(const std::string& title) {
    return {title, "steps", "time", "share", "GFLOP/s", "bytes"};
  }

  std::vector<std::string> row(const std::string& name, const Entry& entry) const {
    const auto runs = static_cast<double>(runs_);
    return {name,
            format("{}", ceil_div(entry.count, runs_)),
            duration_text(entry.seconds / runs),
            decimal(total_.seconds > 0 ? 100 * entry.seconds / total_.seconds : 0) + "%",
            entry.operations > 0 ? decimal(entry.operations / entry.seconds / 1e9) : "",
            entry.bytes > 0 ? bytes_text(entry.bytes / runs) : ""};
  }

  const std::vector<Entry>& entries_;
  int64_t runs_;
  Entry total_;
};

// In the Trace Event format, which counts microseconds.
std::string trace_json(const Profile& profile) {
  std::string events;
  for (const Profile::Event& event : profile.events()) {
    const Entry& entry = profile.entries()[event.entry];
    events += events.empty() ? "\n{" : ",\n{";
    events += format(R"("name": {}, "ph": "X", "pid": 1, "tid": 1, "ts": {}, "dur": {}, )",
                     json_string(entry.op), event.start * 1e6, event.seconds * 1e6);
    events += R"("args": {"node": )" + json_string(entry.name);
    events += R"(, "shapes": )" + json_string(entry.shapes) + "}}";
  }
  return R"({"traceEvents": [)" + events + "\n]}\n";
}

class ProfileCommand : public Command {
 public:
  Usage usage() override {
    return {"profile", "Show where a model's time goes, by op and by name scope",
            model_.arguments({
                {"--seconds", &seconds_, "How long to measure (default: 1)", "SECONDS"},
                {"--batch", &sizes_.batch, "Size of an unknown first axis (default: 1)", "N"},
                {"--size", &sizes_.other, "Size of any other unknown axis (default: 64)", "N"},
                {"--depth", &depth_, "Levels of name scope to tell apart (default: 2)", "N"},
                {"--top", &top_, "Rows in each table (default: 15)", "N"},
                {"--steps", &lists_steps_, "List every step too, with its shapes"},
                {"--trace", &trace_, "Write a trace for Perfetto", "FILE"},
            }),
            format("{}{}", ModelArguments::kInputForms, kNotes)};
  }

  void run() override {
    if (sizes_.batch < 0 || sizes_.other < 0 || depth_ < 0 || top_ < 0 || !(seconds_ >= 0)) {
      throw invalid_argument("--seconds, --batch, --size, --depth and --top cannot be negative");
    }
    const Model model = model_.load();
    Profile profile;
    const int64_t runs = measure(model, profile);
    if (!trace_.empty()) io::write_file(trace_, trace_json(profile));

    print_line(format("{} on {}", counted(runs, "run"), counted(num_threads(), "thread")));
    const Report report(profile, runs);
    report.print_groups("op", top_, [](const Entry& entry) { return entry.op; });
    report.print_groups("scope", top_, [&](const Entry& e) { return scope_of(e.name, depth_); });
    if (lists_steps_) report.print_steps();
  }

 private:
  // Returns the number of runs.
  int64_t measure(const Model& model, Profile& profile) const {
    const RunOptions options = model_.run_options();
    const NamedTensors inputs =
        generate_inputs(model, options, model_.read_inputs(model), sizes_).inputs;
    const ModelCall call = resolve_call(model.impl().source, inputs, options);
    std::vector<Value> values;
    for (const Tensor& input : call.values) values.push_back(value_of(input));
    const MemoryLimit memory(model.impl().budget.get());
    const auto run_once = [&](Profile* into) {
      model.impl().session.run({call.feeds, call.fetches, call.targets}, values,
                               {.timeout = options.timeout, .profile = into});
    };
    run_once(nullptr);
    run_once(nullptr);
    const auto start = std::chrono::steady_clock::now();
    int64_t runs = 0;
    do {
      run_once(&profile);
      ++runs;
    } while (std::chrono::steady_clock::now() - start < std::chrono::duration<double>(seconds_));
    return runs;
  }

  ModelArguments model_;
  double seconds_ = 1;
  InputSizes sizes_;
  int depth_ = 2;
  int top_ = 15;
  bool lists_steps_ = false;
  std::string trace_;
};

}  // namespace

std::unique_ptr<Command> make_profile_command() { return std::make_unique<ProfileCommand>(); }

}  // namespace brook::cli
