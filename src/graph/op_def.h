#pragma once

// The definition of an op: its signature, shape rule, kernel and gradient.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "brook/raw_op.h"
#include "graph/gradient.h"
#include "graph/kernel.h"
#include "graph/shape_context.h"

namespace brook {

class OpNotation;

// An input or output. Exactly one of `dtype`, `type_attr` and `type_list_attr` is set.
struct ArgDef {
  std::string name;
  DType dtype = DType::kInvalid;
  std::string type_attr;
  std::string type_list_attr;
  std::string number_attr;  // If set, the argument is a list of that many tensors.
  bool is_ref = false;
};

struct AttrDef {
  std::string name;
  AttrValue::Kind kind = AttrValue::Kind::kInt;
  bool is_list = false;
  std::optional<AttrValue> default_value;
  std::optional<int64_t> minimum;            // Of an integer, or of a list's length.
  std::vector<DType> allowed_types;          // Any, if empty.
  std::vector<std::string> allowed_strings;  // Any, if empty.
};

// Some of an op's flat inputs or outputs.
class IndexSet {
 public:
  constexpr IndexSet() = default;
  // A negative index counts from the end.
  constexpr IndexSet(std::initializer_list<int> indices) {
    for (const int i : indices) (i < 0 ? from_end_ : from_start_) |= 1U << (i < 0 ? -1 - i : i);
  }
  static constexpr IndexSet all() {
    IndexSet set;
    set.all_ = true;
    return set;
  }
  constexpr bool contains(int i, int count) const {
    const int back = count - 1 - i;
    return all_ || (i < 32 && (from_start_ >> i & 1) != 0) ||
           (back < 32 && (from_end_ >> back & 1) != 0);
  }

 private:
  uint32_t from_start_ = 0;
  uint32_t from_end_ = 0;
  bool all_ = false;
};

// The forward values that a gradient function reads. A tape holds on to no others.
struct Keeps {
  IndexSet inputs = {};
  IndexSet outputs = {};
};

using ShapeRule = void (*)(ShapeContext&);
using KernelFunction = void (*)(KernelContext&);
using KernelFactory = std::unique_ptr<Kernel> (*)(const Attrs&);
using GradientFunction = Gradients (*)(const GradientContext&);

struct OpDef {
  std::string name;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;
  // As in TensorFlow: two such nodes may give different results, or the op has an effect.
  bool is_stateful = false;

  ShapeRule shape_rule = nullptr;
  // At most one is set. Control flow has neither: the compiler turns it into blocks.
  KernelFunction kernel_function = nullptr;
  KernelFactory kernel_factory = nullptr;

  // With neither, differentiating through the op is an error that names it.
  GradientFunction gradient = nullptr;
  bool is_not_differentiable = false;
  Keeps keeps;

  const AttrDef* find_attr(std::string_view attr) const;
  bool has_kernel() const { return kernel_function != nullptr || kernel_factory != nullptr; }
  // `node_attrs` must be complete. Throws kUnimplemented if the op has no kernel.
  std::unique_ptr<Kernel> make_kernel(const Attrs& node_attrs) const;
  // Whether a node may be folded, merged with its twin or dropped: no state and no refs. The ops
  // inside a function that it calls are not considered.
  bool is_pure() const;
};

// Fills in an OpDef, in the notation of TensorFlow's op definitions:
//
//   input, output   "x: T"   "axis: int32"   "values: N * T"   "ref: Ref(T)"   "args: Tin"
//   attr            "T: type"   "T: {half, float} = float"   "T: {numbertype, bool}"
//                   "N: int >= 1"   "alpha: float = 0.2"   "keep_dims: bool = false"
//                   "name: string = ''"   "padding: {'SAME', 'VALID'}"   "f: func"   "v: tensor"
//                   "strides: list(int) >= 4 = [1, 1, 1, 1]"   "Tin: list(type) >= 0 = []"
//                   "T: list({float, int64})"   "shape: shape = unknown"   "shape: shape = [2, -1]"
//
// `realnumbertype` is the integers and floats, and `numbertype` those and the complex types.
class OpBuilder {
 public:
  OpBuilder(OpDef& def, OpNotation& notation) : def_(&def), notation_(&notation) {}

  OpBuilder& input(std::string_view spec);
  OpBuilder& output(std::string_view spec);
  OpBuilder& attr(std::string_view spec);
  OpBuilder& stateful();
  OpBuilder& shape(ShapeRule rule);
  OpBuilder& kernel(KernelFunction function);
  // `K` has `void operator()(KernelContext&)`, and a constructor from `const Attrs&` or from
  // nothing.
  template <class K>
  OpBuilder& kernel() {
    def_->kernel_factory = [](const Attrs& attrs) -> std::unique_ptr<Kernel> {
      return std::unique_ptr<Kernel>(new KernelOf<K>(attrs));
    };
    return *this;
  }
  OpBuilder& gradient(GradientFunction function, Keeps keeps = {});
  // The gradient is zero, or has no meaning (comparisons, shapes, assignments): none flows back.
  OpBuilder& not_differentiable();

 private:
  template <class K>
  struct KernelOf final : Kernel {
    explicit KernelOf(const Attrs& attrs) : body(make(attrs)) {}
    static K make(const Attrs& attrs) {
      if constexpr (std::is_aggregate_v<K> || !std::is_constructible_v<K, const Attrs&>) {
        return K();
      } else {
        return K(attrs);
      }
    }
    void run(KernelContext& context) override { body(context); }
    K body;
  };

  OpDef* def_;
  OpNotation* notation_;
};

class OpRegistry {
 public:
  OpRegistry();
  ~OpRegistry();

  // Throws kAlreadyExists.
  OpBuilder add(std::string_view name);
  // Null if there is no such op.
  const OpDef* find(std::string_view name) const;
  // Throws kNotFound.
  const OpDef& at(std::string_view name) const;
  // In the order of their names. A name that starts with '_' is the library's own.
  std::vector<const OpDef*> all() const;

 private:
  struct Table;
  std::unique_ptr<Table> table_;
};

// Every op of the library, registered at first use.
const OpRegistry& op_registry();

// Defined by the ops layer.
void register_builtin_ops(OpRegistry& registry);

}  // namespace brook
