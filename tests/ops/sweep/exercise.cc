// Runs one call through its kernel, its shape rule, a session and its gradient.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "brook/gradients.h"
#include "core/errors.h"
#include "core/memory_limit.h"
#include "graph/apply.h"
#include "graph/resources.h"
#include "graph/signature.h"
#include "graph/trace.h"
#include "ops/sweep/call.h"
#include "runtime/run.h"
#include "runtime/session.h"

namespace brook::testing::sweep {
namespace {

SessionOptions confined() {
  SessionOptions options;
  options.timeout = std::chrono::milliseconds(250);  // A loop may rightly run for hours.
  options.may_access_file = [](const std::string& path, bool /*writing*/) {
    return !path.starts_with('/') && path.find("..") == std::string::npos;
  };
  return options;
}

// Where kernels run outside a session.
struct Setting {
  const SessionOptions options = confined();
  const std::atomic<bool> closing = false;
  Resources resources;
  Run run{resources, options, {}, closing};
};

// Whether `step` returned. It may throw only an Error that blames the input.
bool succeeds(FunctionRef<void()> step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    // A plain "out of memory" is a std::bad_alloc: of memory that no limit counts.
    if (error.code() == StatusCode::kInternal || error.code() == StatusCode::kUnknown ||
        error.message().starts_with("out of memory\n") || error.message() == "out of memory") {
      throw Fault(error.what());
    }
    return false;
  }
}

void check_results(const Call& call, const std::vector<Value>& results) {
  const ArgTypes types = arg_types(call.def->outputs, call.attrs);
  for (int i = 0; i < types.size(); ++i) {
    const DType dtype = types[i].is_ref ? DType::kResource : types[i].dtype;
    if (results[i].defined() && results[i].dtype() == dtype) continue;
    throw Fault(format("output {} is {}, but must be of {}", i, results[i], dtype));
  }
}

// As in TensorFlow, the rules of these ops believe a shape that is given, and their kernels ignore
// it.
bool takes_shape_on_trust(std::string_view op) {
  return op == "PlaceholderWithDefault" || op == "AccumulateNV2" || op == "TensorListGetItem" ||
         op == "TensorListPopBack";
}

// The call as one node of a graph, whose inputs are known to a random degree.
class TracedCall {
 public:
  TracedCall(const Call& call, const std::vector<Value>& values, Dice& dice) {
    const ArgTypes types = arg_types(call.def->inputs, call.attrs);
    const int least_known = dice.below(4);
    for (int i = 0; i < types.size(); ++i) {
      inputs_.push_back(stand_in(values[i], types[i], dice.below(least_known + 1)));
    }
    outputs_ = apply_op(call.def->name, inputs_, call.attrs);
  }

  void check_shapes(const std::vector<Value>& results) {
    for (size_t i = 0; i < results.size(); ++i) {
      const PartialShape shape = outputs_[i].static_shape();
      if (trace_.resolve(outputs_[i]).is_ref() || shape.is_compatible_with(results[i].shape()))
        continue;
      throw Fault(format("the shape rule gives {} for output {}, but the kernel gives {}", shape, i,
                         results[i].shape()));
    }
  }

  void add_gradients() {
    std::vector<Tensor> targets = outputs_;
    std::vector<Tensor> sources = inputs_;
    const auto is_discrete = [](const Tensor& x) {
      return !is_floating(real_dtype(x.dtype())) && !is_handle(x.dtype());
    };
    std::erase_if(targets, is_discrete);
    std::erase_if(sources, is_discrete);
    for (const Gradient& gradient : gradients(targets, sources, {.seeds = targets})) {
      if (!gradient.is_none()) outputs_.push_back(gradient.dense());
    }
  }

  void run() {
    std::vector<Output> fetches;
    for (const Tensor& output : outputs_) fetches.push_back(trace_.resolve(output));
    const EagerScope outside;
    Session(trace_.graph(), confined()).run({feeds_, fetches}, fed_);
  }

 private:
  // From 0 to 3, `ignorance` hides the elements, the sizes and the rank.
  Tensor stand_in(const Value& value, ArgType type, int ignorance) {
    if (type.is_ref) {
      return op("VariableV2", {}, {{"dtype", type.dtype}, {"shape", PartialShape::unknown()}});
    }
    if (ignorance == 0 && !is_handle(type.dtype)) {
      return op("Const", {}, {{"dtype", type.dtype}, {"value", to_tensor(value)}});
    }
    const PartialShape shape =
        ignorance <= 1 ? PartialShape(value.shape())
                       : PartialShape::unknown(ignorance == 2 ? value.rank() : kUnknown);
    Tensor placeholder = op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", shape}});
    feeds_.push_back(trace_.resolve(placeholder));
    fed_.push_back(value);
    return placeholder;
  }

  Trace trace_{std::make_shared<Graph>()};
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::vector<Output> feeds_;
  std::vector<Value> fed_;
};

}  // namespace

void write_files() {
  Setting setting;
  const auto text = [](const char* content) { return Value::scalar<std::string>(content); };
  run_kernel("WriteFile", {}, {text("words"), text("1\t2\n3\t4\n")}, setting.run);
  run_kernel("SaveV2", {},
             {text("saved"), text("a"), text(""), make_tensor(DType::kFloat32, {.shape = {2, 3}})},
             setting.run);
}

bool exercise(const Call& call, Dice dice) {
  const OpDef& def = *call.def;
  const MemoryLimit limit(4 << 20);
  std::vector<Value> results;
  bool has_results =
      def.has_kernel() && succeeds([&] {
        Setting setting;
        results = run_kernel(def.name, call.attrs, make_inputs(call, setting.run), setting.run);
        check_results(call, results);
      });
  if (takes_shape_on_trust(def.name)) results.clear();
  succeeds([&] {
    Setting setting;
    TracedCall traced(call, make_inputs(call, setting.run), dice);
    traced.check_shapes(results);
    const bool differentiates =
        def.has_kernel() ? has_results && def.gradient != nullptr : dice.one_in(2);
    if (differentiates) traced.add_gradients();
    if (!differentiates && def.has_kernel() && !dice.one_in(4)) return;
    traced.run();
    has_results |= !def.has_kernel();
  });
  return has_results;
}

}  // namespace brook::testing::sweep
