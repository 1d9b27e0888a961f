// The type of a value, and the relations between types.

#include <bit>
#include <functional>
#include <utility>

#include "frontend/types/node.h"

namespace brook {
namespace {

using types::items_of;
using types::Kind;
using types::Node;

// Of a tensor or a static shape in a spec.
const PartialShape& shape_of_leaf(const Structure& leaf) {
  if (leaf.kind() == Kind::kShape) return leaf.as_shape();
  return std::get<TensorSpec>(Node::of(leaf).payload).shape;
}

DType dtype_of_leaf(const Structure& leaf) {
  if (leaf.kind() == Kind::kShape) return DType::kInvalid;
  return std::get<TensorSpec>(Node::of(leaf).payload).dtype;
}

// Whether two specs differ only in shapes, and in those only as `relation` allows.
bool related(const TypeSpec& a, const TypeSpec& b,
             bool (*relation)(const PartialShape&, const PartialShape&)) {
  return types::match(a, b, [&](const Structure& x, const Structure& y) {
    return dtype_of_leaf(x) == dtype_of_leaf(y) && relation(shape_of_leaf(x), shape_of_leaf(y));
  });
}

Structure relaxed(const Structure& a, const Structure& b) {
  if (a.kind() == Kind::kShape || a.kind() == Kind::kTensor) {
    const PartialShape shape = shape_of_leaf(a).relaxed_with(shape_of_leaf(b));
    return a.kind() == Kind::kShape ? TypeSpec(shape) : TypeSpec(dtype_of_leaf(a), shape);
  }
  if (a.size() == 0) return a;
  std::vector<Structure> items;
  for (int i = 0; i < a.size(); ++i)
    items.push_back(relaxed(items_of(a)[i], types::partner(a, i, b)));
  return Node::make(a.kind(), Node::of(a).payload, std::move(items));
}

size_t mix(size_t seed, size_t value) {
  return (std::rotl(seed, 23) ^ value) * 0x9e3779b97f4a7c15U;
}

size_t hash_of(const Structure& spec) {
  const std::hash<std::string> hash_text;
  size_t hash = mix(1, static_cast<size_t>(spec.kind()));
  switch (spec.kind()) {
    case Kind::kTensor:
    case Kind::kShape:
      for (const int64_t size : shape_of_leaf(spec).dims()) hash = mix(hash, size);
      return mix(hash, static_cast<size_t>(dtype_of_leaf(spec)));
    case Kind::kBool:
      return mix(hash, spec.as_bool());
    case Kind::kInt:
      return mix(hash, spec.as_int());
    case Kind::kFloat:
      return mix(hash, std::bit_cast<uint64_t>(spec.as_float()));
    case Kind::kString:
      return mix(hash, hash_text(spec.as_string()));
    case Kind::kDType:
      return mix(hash, static_cast<size_t>(spec.as_dtype()));
    case Kind::kOpaque:
      return mix(hash, spec.as_opaque()->hash());
    case Kind::kExtension:  // A sum, since the order of the fields does not count.
      for (int i = 0; i < spec.size(); ++i) {
        hash += mix(hash_text(spec.type()->fields()[i]), hash_of(items_of(spec)[i]));
      }
      return mix(hash, hash_text(spec.type()->name()));
    default:
      for (int i = 0; i < spec.size(); ++i) {
        if (spec.kind() == Kind::kMap) hash = mix(hash, hash_of(spec.key(i)));
        hash = mix(hash, hash_of(items_of(spec)[i]));
      }
      return hash;
  }
}

Structure spec_of(const Structure& value) {
  const Node& node = Node::of(value);
  if (node.num_tensors == 0) return value;
  if (node.kind == Kind::kTensor) return TypeSpec(types::tensor_spec_of(value));
  std::vector<Structure> items;
  items.reserve(node.items.size());
  for (const Structure& item : node.items) items.push_back(spec_of(item));
  Structure exact = Node::make(node.kind, node.payload, std::move(items));
  if (node.kind != Kind::kExtension) return exact;
  return value.type()->generalize(Node::as<TypeSpec>(std::move(exact)));
}

}  // namespace

TypeSpec TypeSpec::of(const Tree& value) { return Node::as<TypeSpec>(spec_of(value)); }

bool TypeSpec::operator==(const TypeSpec& other) const {
  return related(*this, other, [](const PartialShape& a, const PartialShape& b) { return a == b; });
}

bool TypeSpec::is_compatible_with(const TypeSpec& other) const {
  return related(*this, other, [](const PartialShape& a, const PartialShape& b) {
    return a.is_compatible_with(b);
  });
}

bool TypeSpec::is_subtype_of(const TypeSpec& other) const {
  return related(*this, other, [](const PartialShape& a, const PartialShape& b) {
    return a.relaxed_with(b) == b;
  });
}

std::optional<TypeSpec> TypeSpec::common_supertype(const TypeSpec& other) const {
  if (!related(*this, other, [](const PartialShape&, const PartialShape&) { return true; })) {
    return std::nullopt;
  }
  return Node::as<TypeSpec>(relaxed(*this, other));
}

size_t TypeSpec::hash() const { return hash_of(*this); }

}  // namespace brook
