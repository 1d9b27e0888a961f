#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compile/program.h"
#include "core/function_ref.h"

namespace brook {

// The last results of the steps that depend on variables and constants alone. For one thread at a
// time.
//
// A memo holds its step's inputs. Variables are copy-on-write, so a variable that is then updated
// moves to other memory: inputs at the same addresses have the same values.
class Memos {
 public:
  explicit Memos(int count) : memos_(count) {}

  // Gives the step's outputs their kept values, or else has `compute` set them.
  void run(const compile::Step& step, std::span<Value> slots, FunctionRef<void()> compute);

 private:
  struct Memo {
    std::vector<Value> inputs;
    std::vector<Value> outputs;  // Empty if nothing is kept.
    int64_t bytes = 0;
    int misses = 0;  // In a row.
  };

  void forget(Memo& memo);

  std::vector<Memo> memos_;
  int64_t bytes_ = 0;
};

}  // namespace brook
