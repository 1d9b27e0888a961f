#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <optional>

#include "brook/threads.h"
#include "cli/generated_inputs.h"
#include "cli/json.h"
#include "cli/model_arguments.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "core/function_ref.h"
#include "graph/apply.h"

namespace brook::cli {
namespace {

constexpr std::string_view kNotes = R"(
An input that is not given is generated: floats uniform in [0, 1), integers 0, strings empty. An
unknown first axis gets the size --batch, and any other unknown axis the size --size. For an input
of unknown rank, likely shapes are tried until one runs.

Examples:
  brook bench my_model
  brook bench my_model --batch 32 --threads 1
  brook bench frozen.pb --shape input=[1,224,224,3] --json
  brook bench my_model x=in.npy --runs 1000)";

double seconds_for(FunctionRef<void()> action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return int64_t{usage.ru_maxrss} * 1024;
}

struct Report {
  Rows inputs = {};
  double load = 0;
  double first_run = 0;
  std::vector<double> runs = {};  // Sorted.

  double percentile(double percent) const {
    const auto rank = static_cast<size_t>(std::ceil(percent / 100 * std::size(runs)));
    return runs[std::max<size_t>(rank, 1) - 1];
  }

  std::vector<std::pair<std::string, double>> latencies() const {
    return {
        {"min", runs.front()},   {"p50", percentile(50)},
        {"p90", percentile(90)}, {"p99", percentile(99)},
        {"max", runs.back()},    {"mean", std::reduce(runs.begin(), runs.end()) / std::size(runs)}};
  }
};

void print_readably(const Report& report) {
  std::string latencies;
  for (const auto& [name, seconds] : report.latencies()) {
    latencies += format("{} {}   ", name, duration_text(seconds));
  }
  Rows rows = report.inputs;
  rows.push_back({"load", duration_text(report.load)});
  rows.push_back({"first run", duration_text(report.first_run)});
  rows.push_back({"latency", latencies});
  rows.push_back({"peak memory", bytes_text(static_cast<double>(peak_memory_bytes()))});
  print_line(format("{} on {}", counted(std::ssize(report.runs), "run"),
                    counted(num_threads(), "thread")));
  print_table(rows);
}

void print_json(const Report& report) {
  std::string latencies;
  for (const auto& [name, seconds] : report.latencies()) {
    latencies += format("{}{}: {}", latencies.empty() ? "{" : ", ", json_string(name), seconds);
  }
  print_line(format(R"({"threads": {}, "runs": {}, "load_seconds": {}, "first_run_seconds": {}, )"
                    R"("latency_seconds": {}}, "peak_memory_bytes": {}})",
                    num_threads(), report.runs.size(), report.load, report.first_run, latencies,
                    peak_memory_bytes()));
}

class BenchCommand : public Command {
 public:
  Usage usage() override {
    return {"bench", "Measure a model's load time, latency and peak memory",
            model_.arguments({
                {"--seconds", &seconds_, "How long to measure (default: 2)", "SECONDS"},
                {"--runs", &runs_, "Measure exactly this many runs instead", "N"},
                {"--batch", &sizes_.batch, "Size of an unknown first axis (default: 1)", "N"},
                {"--size", &sizes_.other, "Size of any other unknown axis (default: 64)", "N"},
                {"--shape", &shapes_, "Generate an input in this shape; may repeat", "NAME=[..]"},
                {"--json", &json_, "Print the figures as JSON"},
            }),
            format("{}{}", ModelArguments::kInputForms, kNotes)};
  }

  void run() override {
    if (runs_ < 0 || sizes_.batch < 0 || sizes_.other < 0 || !(seconds_ >= 0)) {
      throw invalid_argument("--seconds, --runs, --batch and --size cannot be negative");
    }
    read_shapes();
    const RunOptions options = model_.run_options();
    Report report;
    std::optional<Model> model;
    report.load = seconds_for([&] { model = model_.load(); });
    const NamedTensors given = model_.read_inputs(*model);
    const GeneratedInputs generated = generate_inputs(*model, options, given, sizes_);
    const NamedTensors& inputs = generated.inputs;
    if (generated.has_run_model) {  // So that the first run is one.
      model.reset();
      model = model_.load();
    }
    for (const auto& [name, input] : inputs) {
      report.inputs.push_back({"input", format("{}: {}{}", name, value_of(input),
                                               given.contains(name) ? "" : ", generated")});
    }
    try {
      measure([&] { model->run(inputs, options); }, report);
    } catch (Error& error) {
      if (inputs.size() > given.size()) {
        error.add_context("on generated inputs; if they do not suit, give NAME=VALUE or --shape");
      }
      throw;
    }
    (json_ ? print_json : print_readably)(report);
  }

 private:
  void read_shapes() {
    for (const std::string& argument : shapes_) {
      const size_t equals = argument.find("=[");
      if (equals == std::string::npos) {
        throw invalid_argument("expected --shape NAME=[2,3], got '{}'", argument);
      }
      sizes_.by_name[argument.substr(0, equals)] =
          parse_json_tensor(argument.substr(equals + 1), DType::kInt64).to_dims();
    }
  }

  // The first run compiles, and the second settles the caches; neither counts toward the latency.
  void measure(FunctionRef<void()> run_once, Report& report) const {
    constexpr int64_t kMostRuns = 100'000;  // So that the list of times stays small in memory.
    report.first_run = seconds_for(run_once);
    run_once();
    const int64_t limit = runs_ > 0 ? runs_ : kMostRuns;
    double spent = 0;
    do {
      spent += report.runs.emplace_back(seconds_for(run_once));
    } while (std::ssize(report.runs) < limit && (runs_ > 0 || spent < seconds_));
    std::ranges::sort(report.runs);
  }

  ModelArguments model_;
  double seconds_ = 2;
  int64_t runs_ = 0;
  InputSizes sizes_;
  std::vector<std::string> shapes_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace brook::cli
