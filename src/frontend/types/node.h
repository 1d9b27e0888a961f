#pragma once

// The representation of Tree and TypeSpec, and the walks that they share.

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "brook/tree.h"
#include "core/function_ref.h"

namespace brook {

struct Structure::Node {
  // A map's payload is its keys.
  using Payload = std::variant<std::monostate, Tensor, TensorSpec, bool, int64_t, double,
                               std::string, PartialShape, DType, std::shared_ptr<const Opaque>,
                               ExtensionTypePtr, std::vector<Structure>>;

  Kind kind = Kind::kNone;
  Payload payload = {};
  std::vector<Structure> items = {};
  int num_tensors = 0;

  static const Node& of(const Structure& structure);
  static Structure make(Kind kind, Payload payload, std::vector<Structure> items = {});
  // Unchecked: the tensors of a Tree are Tensors, and those of a TypeSpec are TensorSpecs.
  template <class T>
  static T as(Structure structure) {
    T result;
    result.node_ = std::move(structure.node_);
    return result;
  }
};

namespace types {

using Kind = Structure::Kind;
using Node = Structure::Node;

inline const std::vector<Structure>& items_of(const Structure& s) { return Node::of(s).items; }
// The type of a tensor leaf of a Tree or of a TypeSpec.
TensorSpec tensor_spec_of(const Structure& leaf);
// What leads from `container` to one of its items: ".mask", "[0]" or "['left']".
std::string step_to(const Structure& container, int index);

// Visits the tensor leaves, in flat order.
void for_each_tensor(const Structure& structure, FunctionRef<void(const Structure&)> visit);
// Replaces the tensor leaves, in flat order. Parts without any are shared.
Structure replace_tensors(const Structure& structure,
                          FunctionRef<Structure(const Structure&)> replace);

// Takes two tensors, or two static shapes.
using LeafTest = FunctionRef<bool(const Structure&, const Structure&)>;

struct Difference {
  std::string path;
  Structure a;
  Structure b;
};

// Whether `a` and `b` have the same containers and static values, and `test` holds for their
// tensors and static shapes, which it sees in the order of `a`. Otherwise fills `difference`.
bool match(const Structure& a, const Structure& b, LeafTest test, Difference* difference = nullptr);
// The item of `b` that goes with item `index` of `a`. The two must match at their top.
const Structure& partner(const Structure& a, int index, const Structure& b);

// `spec` with nothing known of the shapes of its tensors.
TypeSpec without_shapes(const TypeSpec& spec);
// `spec.flatten(value)`, whose error also says what `value` is.
Tensors flatten_as(const TypeSpec& spec, const Tree& value, std::string_view what);

}  // namespace types
}  // namespace brook
