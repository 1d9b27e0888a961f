#pragma once

// What a kernel is, and what it sees while it runs.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "brook/raw_op.h"
#include "core/value.h"
#include "graph/resources.h"

namespace brook {

// The services of the run that a kernel is part of. The runtime implements it.
class RunContext {
 public:
  virtual Resources& resources() = 0;
  // Throws kCancelled or kDeadlineExceeded if the run should end. For kernels that may run long.
  virtual void check_cancelled() = 0;
  virtual std::vector<Value> call(const AttrValue::Function& function,
                                  std::vector<Value> arguments) = 0;
  // Throws kPermissionDenied unless the run may read, or write, the file at `path`.
  virtual void check_file_access(const std::string& path, bool writing) = 0;

 protected:
  ~RunContext() = default;
};

// Where one node's inputs and outputs are, in an array of slots.
struct KernelBinding {
  struct Input {
    int slot;
    bool is_last_use;  // No later step reads the slot, and no other input of this one does.
  };
  struct Output {
    int slot;
    DType dtype;
    bool is_used;
  };

  std::string
      node_name;  // Unique in a session and the same in each of its programs; empty if eager.
  Attrs attrs;    // Complete: defaults and implied attrs are filled in.
  SmallVector<Input, 4> inputs;
  SmallVector<Output, 2> outputs;
};

// Inputs and outputs are numbered flat, with lists spread out. Inputs have the dtypes that the op's
// definition promises; their shapes and contents are the kernel's to check. A ref is a scalar
// kResource value that points at a VariableCell, just as a resource variable's handle is.
class KernelContext {
 public:
  KernelContext(const KernelBinding& binding, Value* slots, RunContext& run)
      : binding_(binding), slots_(slots), run_(run) {}

  int num_inputs() const { return binding_.inputs.size(); }
  const Value& input(int i) const { return slots_[binding_.inputs[i].slot]; }
  // Input `i`, moved out if this is its last use, so that it may turn out `is_unique()`. Do not
  // read `input(i)` afterwards.
  Value take_input(int i);

  int num_outputs() const { return binding_.outputs.size(); }
  DType output_dtype(int i) const { return binding_.outputs[i].dtype; }
  // An output that is not used need not be set.
  bool is_output_used(int i) const { return binding_.outputs[i].is_used; }
  void set_output(int i, Value value);
  Value& allocate_output(int i, const Shape& shape);
  // Like allocate_output, but takes the memory of the first of `inputs` that nothing else needs and
  // that has the same dtype and size. The inputs stay readable, so the kernel must be safe in
  // place.
  Value& reuse_input_or_allocate(std::initializer_list<int> inputs, int output, const Shape& shape);

  // A look-up by name: a kernel that runs often reads its attrs once, in its constructor.
  const Attrs& attrs() const { return binding_.attrs; }
  const std::string& node_name() const { return binding_.node_name; }
  RunContext& run() const { return run_; }

 private:
  const KernelBinding& binding_;
  Value* slots_;
  RunContext& run_;
};

// One node's kernel. Each concurrent run has an instance of its own, so members may cache plans and
// scratch space without a lock. State that all runs must share goes in `run().resources()`.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(KernelContext& context) = 0;
};

}  // namespace brook
