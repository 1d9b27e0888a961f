#include "session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/errors.h"
#include "frontend/restore.h"
#include "io/session_config.h"
#include "ops/control/logging.h"

struct TF_SessionOptions {
  brook::SessionOptions options;
  std::string target;
};

TF_Session::TF_Session(const TF_Graph& source, brook::SessionOptions options)
    : graph(*source.graph), session(source.graph, std::move(options)) {
  brook::ops::print_verbatim_in(session.resources());
}

namespace brook::c_api {

void hand_over(std::span<Value> values, TF_Tensor** tensors) {
  try {
    for (size_t i = 0; i < values.size(); ++i) tensors[i] = new_tensor(std::move(values[i]));
  } catch (...) {
    for (size_t i = 0; i < values.size(); ++i) TF_DeleteTensor(std::exchange(tensors[i], nullptr));
    throw;
  }
}

}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

namespace {

RunLimits limits_of(const TF_Buffer* run_options) {
  if (run_options == nullptr) return {};
  return {.timeout = io::parse_run_timeout(bytes_in(*run_options))};
}

// The values to feed. The usual few stay off the heap.
class Feeds {
 public:
  Feeds(TF_Tensor* const* tensors, size_t count)
      : many_(count > kFew ? count : 0), values_(count > kFew ? many_.data() : few_.data(), count) {
    for (size_t i = 0; i < count; ++i) values_[i] = to_value(tensors[i]);
  }

  std::span<const Value> values() const { return values_; }

 private:
  static constexpr size_t kFew = 4;
  std::array<Value, kFew> few_;
  std::vector<Value> many_;
  std::span<Value> values_;
};

// As outputs_in, with no allocation.
SmallVector<Output, 8> few_outputs_in(const Graph& graph, const TF_Output* outputs, int count) {
  SmallVector<Output, 8> checked;
  for (int i = 0; i < count; ++i) checked.push_back(output_in(graph, outputs[i]));
  return checked;
}

SessionOptions local_options(const TF_SessionOptions* options) {
  if (options == nullptr) return {};
  if (!options->target.empty()) {
    throw unimplemented("sessions run in this process only, so the target must be empty");
  }
  return options->options;
}

}  // namespace

TF_SessionOptions* TF_NewSessionOptions() { return new (std::nothrow) TF_SessionOptions; }

void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  guarded(nullptr, [&] { options->target = target; });
}

void TF_SetConfig(TF_SessionOptions* options, const void* config, size_t length,
                  TF_Status* status) {
  guarded(status, [&] {
    const auto parsed = io::parse_config_proto(bytes_at(config, length));
    options->options.threads = parsed.threads;
    options->options.timeout = parsed.timeout;
  });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return guarded(status, [&] { return new TF_Session(*graph, local_options(options)); });
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* folder,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return guarded(status, [&] {
    if (!graph->graph->nodes().empty()) {
      throw invalid_argument("a SavedModel loads into an empty graph, but this one has nodes");
    }
    const std::vector<std::string> wanted(tags, tags + std::max(num_tags, 0));
    std::string serialized;
    const io::SavedModel model =
        io::read_saved_model(*graph->graph, folder,
                             {.tags = &wanted,
                              .marks_trainable = false,
                              .meta_graph_def = meta_graph_def == nullptr ? nullptr : &serialized});
    auto session = std::make_unique<TF_Session>(*graph, local_options(options));
    restore_saved_model(model, session->session, limits_of(run_options));
    if (meta_graph_def != nullptr) fill_buffer(*meta_graph_def, serialized);
    return session.release();
  });
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* /*run_metadata*/, TF_Status* status) {
  guarded(status, [&] {
    std::fill_n(output_values, num_outputs, nullptr);
    const auto feeds = few_outputs_in(session->graph, inputs, num_inputs);
    const auto fetches = few_outputs_in(session->graph, outputs, num_outputs);
    SmallVector<Node*, 8> nodes;
    for (int i = 0; i < num_targets; ++i) nodes.push_back(node_in(session->graph, targets[i]));
    const Feeds fed(input_values, feeds.size());
    std::vector<Value> results =
        session->session.run({feeds, fetches, nodes}, fed.values(), limits_of(run_options));
    hand_over(results, output_values);
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  guarded(status, [&] { session->session.close(); });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  guarded(status, [&] { delete session; });
}
