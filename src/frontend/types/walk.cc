// Walks over one structure or two: flattening, packing and matching.

#include <algorithm>
#include <bit>
#include <utility>

#include "core/errors.h"
#include "frontend/types/node.h"

namespace brook {
namespace types {
namespace {

bool same_type(const ExtensionType& a, const ExtensionType& b) {
  return &a == &b || (a.name() == b.name() && std::ranges::is_permutation(a.fields(), b.fields()) &&
                      a.is_same_as(b) && b.is_same_as(a));
}

bool same_keys(const Structure& a, const Structure& b) {
  for (int i = 0; i < a.size(); ++i) {
    if (Node::as<TypeSpec>(a.key(i)) != Node::as<TypeSpec>(b.key(i))) return false;
  }
  return true;
}

// Looks at everything but the items.
bool match_top(const Structure& a, const Structure& b, LeafTest test) {
  if (a.kind() != b.kind() || a.size() != b.size()) return false;
  switch (a.kind()) {
    case Kind::kTensor:
    case Kind::kShape:
      return test(a, b);
    case Kind::kBool:
      return a.as_bool() == b.as_bool();
    case Kind::kInt:
      return a.as_int() == b.as_int();
    case Kind::kFloat:  // By bits: a trace for NaN is found again, and -0 gets its own.
      return std::bit_cast<uint64_t>(a.as_float()) == std::bit_cast<uint64_t>(b.as_float());
    case Kind::kString:
      return a.as_string() == b.as_string();
    case Kind::kDType:
      return a.as_dtype() == b.as_dtype();
    case Kind::kOpaque:
      return a.as_opaque() == b.as_opaque() || a.as_opaque()->equals(*b.as_opaque());
    case Kind::kMap:
      return same_keys(a, b);
    case Kind::kExtension:
      return same_type(*a.type(), *b.type());
    default:
      return true;
  }
}

}  // namespace

TensorSpec tensor_spec_of(const Structure& leaf) {
  const Node::Payload& payload = Node::of(leaf).payload;
  if (const auto* spec = std::get_if<TensorSpec>(&payload)) return *spec;
  const auto& tensor = std::get<Tensor>(payload);
  return {tensor.dtype(), tensor.static_shape()};
}

void for_each_tensor(const Structure& structure, FunctionRef<void(const Structure&)> visit) {
  if (structure.kind() == Kind::kTensor) visit(structure);
  for (const Structure& item : items_of(structure)) for_each_tensor(item, visit);
}

Structure replace_tensors(const Structure& structure,
                          FunctionRef<Structure(const Structure&)> replace) {
  const Node& node = Node::of(structure);
  if (node.num_tensors == 0) return structure;
  if (node.kind == Kind::kTensor) return replace(structure);
  std::vector<Structure> items;
  items.reserve(node.items.size());
  for (const Structure& item : node.items) items.push_back(replace_tensors(item, replace));
  return Node::make(node.kind, node.payload, std::move(items));
}

const Structure& partner(const Structure& a, int index, const Structure& b) {
  if (a.kind() != Kind::kExtension || a.type() == b.type()) return items_of(b)[index];
  const std::vector<std::string>& fields = b.type()->fields();
  return items_of(b)[std::ranges::find(fields, a.type()->fields()[index]) - fields.begin()];
}

bool match(const Structure& a, const Structure& b, LeafTest test, Difference* difference) {
  if (!match_top(a, b, test)) {
    if (difference != nullptr) *difference = {"", a, b};
    return false;
  }
  const std::vector<Structure>& items = items_of(a);
  for (int i = 0; i < std::ssize(items); ++i) {
    if (match(items[i], partner(a, i, b), test, difference)) continue;
    if (difference != nullptr) difference->path.insert(0, step_to(a, i));
    return false;
  }
  return true;
}

TypeSpec without_shapes(const TypeSpec& spec) {
  return spec.map_tensors([](const TensorSpec& tensor) { return TensorSpec{tensor.dtype}; });
}

Tensors flatten_as(const TypeSpec& spec, const Tree& value, std::string_view what) {
  Tensors tensors;
  tensors.reserve(spec.num_tensors());
  const auto take = [&](const Structure& wanted, const Structure& given) {
    if (wanted.kind() == Kind::kShape)
      return wanted.as_shape().is_compatible_with(given.as_shape());
    const auto& type = std::get<TensorSpec>(Node::of(wanted).payload);
    const Tensor& tensor = tensors.emplace_back(std::get<Tensor>(Node::of(given).payload));
    return type.dtype == tensor.dtype() && type.shape.is_compatible_with(tensor.static_shape());
  };
  Difference difference;
  if (match(spec, value, take, &difference)) return tensors;
  throw invalid_argument("{}{} must be {}, but is {}", what, difference.path, difference.a,
                         TypeSpec::of(Node::as<Tree>(difference.b)));
}

}  // namespace types

Tensors Tree::flatten() const {
  Tensors tensors;
  tensors.reserve(num_tensors());
  types::for_each_tensor(*this, [&](const Structure& leaf) {
    tensors.push_back(std::get<Tensor>(Node::of(leaf).payload));
  });
  return tensors;
}

Tree Tree::map_tensors(const std::function<Tensor(const Tensor&)>& function) const {
  return Node::as<Tree>(types::replace_tensors(*this, [&](const Structure& leaf) {
    return Tree(function(std::get<Tensor>(Node::of(leaf).payload)));
  }));
}

std::vector<TensorSpec> TypeSpec::tensor_specs() const {
  std::vector<TensorSpec> specs;
  types::for_each_tensor(
      *this, [&](const Structure& leaf) { specs.push_back(types::tensor_spec_of(leaf)); });
  return specs;
}

TypeSpec TypeSpec::map_tensors(const std::function<TensorSpec(const TensorSpec&)>& function) const {
  return Node::as<TypeSpec>(types::replace_tensors(*this, [&](const Structure& leaf) {
    return TypeSpec(function(types::tensor_spec_of(leaf)));
  }));
}

Tensors TypeSpec::flatten(const Tree& value) const {
  return types::flatten_as(*this, value, "value");
}

Tree TypeSpec::pack(const Tensors& tensors) const {
  if (std::ssize(tensors) != num_tensors()) {
    throw invalid_argument("{} holds {} tensors, but got {}", *this, num_tensors(), tensors.size());
  }
  size_t next = 0;
  return Node::as<Tree>(
      types::replace_tensors(*this, [&](const Structure&) { return Tree(tensors[next++]); }));
}

}  // namespace brook
