// One call of an op, as plain data that can be varied at random, printed, and turned into tensors.
#pragma once

#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "graph/kernel.h"
#include "graph/op_def.h"

namespace brook::testing::sweep {

// The same numbers on every platform, which the standard distributions do not promise.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  uint64_t next() {  // SplitMix64.
    uint64_t x = state_ += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
  }
  int below(size_t count) { return static_cast<int>(next() % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <class Items>
  auto& pick(Items& items) {
    return items[below(std::size(items))];
  }

 private:
  uint64_t state_;
};

// What a resource or a variant points at.
enum class Holder { kUsual, kNull, kVariable, kTable, kArray, kStack, kList, kOptional, kCount };

// An input without its dtype, which follows from the attrs.
struct Input {
  Shape shape;  // For the op's own handles, that of the values which they hold.
  // These are repeated to fill the shape. Without them, the elements come from `seed`.
  std::vector<int64_t> numbers = {};
  std::vector<std::string> texts = {};
  uint64_t seed = 0;
  bool is_extreme = false;  // Whether NaN, infinities and the ends of the dtype are mixed in.

  Holder holder = Holder::kUsual;
  Shape handles = {};            // The shape of the tensor of handles itself.
  DType held = DType::kInvalid;  // By default, what the op's attrs ask for.
  bool is_stale = false;         // Closed, destroyed, or never filled.
};

struct Call {
  const OpDef* def;
  Attrs attrs;
  std::vector<Input> inputs;
};

// examples.cc

// A call that succeeds, for any op that can.
Call example_call(const OpDef& def);
// Adds or drops inputs at the end until there are as many as the attrs ask for.
void fit_inputs(Call& call);
bool is_list_length(const OpDef& def, const AttrDef& attr);
// A function for the attr `name` that suits the other attrs.
AttrValue::Function fitting_function(const Attrs& attrs, std::string_view name);

// variation.cc

// Changes something, often in step across the inputs so that the call stays valid.
void vary(Call& call, Dice& dice);

// values.cc

int64_t extreme_integer(Dice& dice);
double extreme_real(Dice& dice);
// Never a path that leads out of the current folder.
std::string random_text(Dice& dice);
Value make_tensor(DType dtype, const Input& input);
// New tensors and objects each time, with the same contents.
std::vector<Value> make_inputs(const Call& call, RunContext& run);
std::vector<Value> run_kernel(std::string_view op, Attrs attrs, std::vector<Value> inputs,
                              RunContext& run);
std::string describe(const Call& call);

// exercise.cc

// What no input may lead to.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

// Makes the files, in the current folder, that examples and random texts name.
void write_files();
// Returns whether the op gave results. Throws a Fault, or whatever was thrown that is no Error.
bool exercise(const Call& call, Dice dice);

}  // namespace brook::testing::sweep
