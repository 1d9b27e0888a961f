#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "brook/variable.h"

namespace brook {

using NamedTensors = std::map<std::string, Tensor>;

/// One way to call a model: its inputs and outputs, by key. A sparse or ragged one appears as its
/// dense parts, "key/indices", "key/values" and "key/dense_shape", or "key/0", "key/1" and so on.
struct Signature {
  struct Entry {
    std::string tensor;  ///< Its name in the graph, "node:index".
    DType dtype = DType::kInvalid;
    PartialShape shape = PartialShape::unknown();
    bool is_optional = false;  ///< An input that has a default.
  };

  std::map<std::string, Entry> inputs;
  std::map<std::string, Entry> outputs;
};

struct LoadOptions {
  /// Chooses one of a SavedModel's graphs. By default the only one, or else that tagged "serve".
  std::vector<std::string> tags = {};
  /// How many threads a run may use; by default `num_threads()`.
  int threads = 0;
  /// For restoring the variables and for the init op, each. By default there is no limit.
  std::chrono::milliseconds timeout{0};
  /// The most bytes that the model's tensors may hold at once: its variables, those of all its runs
  /// in progress, and the results that are still kept. A load or a run that needs more throws
  /// `kResourceExhausted`. By default there is only the limit of the process.
  int64_t memory_limit = 0;
  /// A model's ops read only below the folder of its file, and write nowhere. These add files and
  /// folders that they may read, and that they may read and write.
  std::vector<std::string> readable = {};
  std::vector<std::string> writable = {};
};

struct RunOptions {
  /// By default "serving_default", or else the only signature.
  std::string signature = {};
  /// What to compute: keys of the signature, or names of tensors ("node" or "node:1"). With none,
  /// and no targets, all of the signature's outputs.
  std::vector<std::string> outputs = {};
  /// Nodes to run for their effect, such as a training step.
  std::vector<std::string> targets = {};
  /// A run that takes longer throws `kDeadlineExceeded`. By default there is no limit.
  std::chrono::milliseconds timeout{0};
  /// Once another thread sets this, the run throws `kCancelled`.
  const std::atomic<bool>* cancel = nullptr;
};

/// A TensorFlow model, ready to run. Copies share its variables and tables. Any number of threads
/// may call `run` at once.
///
///     auto model = Model::load("half_plus_two");
///     Tensor y = model.run({{"x", tensor({1.f, 2.f})}}).at("y");
class BROOK_API Model {
 public:
  struct Impl;

  /// Loads a SavedModel folder, or a GraphDef from a `.pb` or `.pbtxt` file. `path` is taken
  /// literally. Variables are restored and tables filled before this returns, and the files are not
  /// needed afterwards, assets excepted.
  ///
  /// Throws `kNotFound` if nothing is at `path`, and `kDataLoss` if a file is damaged. An op that
  /// the library lacks is an error only for a run that reaches it.
  static Model load(const std::string& path, const LoadOptions& options = {});

  /// By name. A GraphDef, which has none, gets a "serving_default" made of the tensors that nothing
  /// reads and the placeholders that they need.
  const std::map<std::string, Signature>& signatures() const;
  /// By default "serving_default", or else the only one. Throws `kNotFound`.
  const Signature& signature(std::string_view name = {}) const;

  /// Each of `inputs` is named by a key of the signature, or else by the name of any tensor in the
  /// graph. The results are named as they were asked for. The inputs are never written to, and the
  /// model still works after an error.
  ///
  /// Throws `kNotFound` for an unknown name, `kInvalidArgument` for an input that is missing or of
  /// the wrong dtype or shape, and whatever an op throws.
  NamedTensors run(const NamedTensors& inputs, const RunOptions& options = {}) const;

  /// Applies the model like any op: a tape records it, a trace adds a call of it, and gradients
  /// flow to its inputs and its trainable variables. Takes what `run` takes, but no timeout or
  /// `cancel`.
  ///
  /// Also throws `kPermissionDenied` if the outputs need an op that touches files.
  NamedTensors operator()(const NamedTensors& inputs, const RunOptions& options = {}) const;

  /// The model's own variables: an assignment changes what it computes from then on.
  std::vector<Variable> variables() const;
  std::vector<Variable> trainable_variables() const;

  /// The representation, for the library's own use.
  Impl& impl() const { return *impl_; }

 private:
  explicit Model(std::shared_ptr<Impl> impl);

  std::shared_ptr<Impl> impl_;
};

}  // namespace brook
