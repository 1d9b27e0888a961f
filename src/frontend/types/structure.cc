// Building and reading trees and specs.

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "frontend/types/node.h"

namespace brook {

using types::items_of;
using types::Kind;

namespace {

using Node = Structure::Node;

template <class T>
const T& payload_of(const Structure& structure, std::string_view wanted) {
  const T* payload = std::get_if<T>(&Node::of(structure).payload);
  if (payload == nullptr) throw invalid_argument("expected {}, got {}", wanted, structure);
  return *payload;
}

const std::vector<Structure>& keys_of(const Structure& map) {
  return payload_of<std::vector<Structure>>(map, "a map");
}

template <class T>
std::vector<Structure> erased(std::vector<T> items) {
  return {std::make_move_iterator(items.begin()), std::make_move_iterator(items.end())};
}

bool key_less(const Structure& a, const Structure& b) {
  if (a.kind() != b.kind()) return a.kind() < b.kind();
  if (a.kind() == Kind::kString) return a.as_string() < b.as_string();
  if (a.kind() == Kind::kInt) return a.as_int() < b.as_int();
  if (a.kind() == Kind::kFloat) return std::strong_order(a.as_float(), b.as_float()) < 0;
  if (a.kind() == Kind::kTuple) {
    return std::ranges::lexicographical_compare(items_of(a), items_of(b), key_less);
  }
  if (a.kind() == Kind::kOpaque && a.as_opaque()->hash() != b.as_opaque()->hash()) {
    return a.as_opaque()->hash() < b.as_opaque()->hash();
  }
  return a.to_string() < b.to_string();
}

Structure make_map(std::vector<std::pair<Structure, Structure>> entries) {
  std::ranges::sort(entries, key_less, &std::pair<Structure, Structure>::first);
  std::vector<Structure> keys;
  std::vector<Structure> items;
  for (auto& [key, item] : entries) {
    if (key.num_tensors() > 0) throw invalid_argument("the key {} of a map holds a tensor", key);
    if (!keys.empty() && Node::as<TypeSpec>(keys.back()) == Node::as<TypeSpec>(key)) {
      throw invalid_argument("the key {} is in the map twice", key);
    }
    keys.push_back(std::move(key));
    items.push_back(std::move(item));
  }
  return Node::make(Kind::kMap, std::move(keys), std::move(items));
}

const Structure& item_at(const Structure& container, int index) {
  if (index < 0 || index >= container.size()) {
    throw invalid_argument("there is no item {} in {}", index, container);
  }
  return items_of(container)[index];
}

const Structure& item_named(const Structure& container, std::string_view name) {
  for (int i = 0; i < container.size(); ++i) {
    const bool found = container.kind() == Kind::kExtension
                           ? container.type()->fields()[i] == name
                           : container.kind() == Kind::kMap &&
                                 keys_of(container)[i].kind() == Kind::kString &&
                                 keys_of(container)[i].as_string() == name;
    if (found) return items_of(container)[i];
  }
  throw invalid_argument("there is no '{}' in {}", name, container);
}

Structure with_other_items(const Structure& container, std::vector<Structure> items) {
  if (std::ssize(items) != container.size()) {
    throw invalid_argument("{} has {} items, but got {}", container, container.size(),
                           items.size());
  }
  if (items.empty()) return container;
  return Node::make(container.kind(), Node::of(container).payload, std::move(items));
}

template <class T>
T require_pointer(T pointer, std::string_view what) {
  if (pointer == nullptr) throw invalid_argument("{} must not be null", what);
  return pointer;
}

}  // namespace

const Node& Node::of(const Structure& structure) {
  static const Node none;
  return structure.node_ != nullptr ? *structure.node_ : none;
}

Structure Node::make(Kind kind, Payload payload, std::vector<Structure> items) {
  int num_tensors = kind == Kind::kTensor ? 1 : 0;
  for (const Structure& item : items) num_tensors += item.num_tensors();
  Structure structure;
  structure.node_ =
      std::make_shared<Node>(Node{kind, std::move(payload), std::move(items), num_tensors});
  return structure;
}

Opaque::~Opaque() = default;

Structure::Structure() noexcept = default;
Structure::Structure(const char* text) : Structure(std::string(text)) {}
Structure::Structure(std::string text) : Structure(Node::make(Kind::kString, std::move(text))) {}
Structure::Structure(PartialShape shape) : Structure(Node::make(Kind::kShape, std::move(shape))) {}
Structure::Structure(DType dtype) : Structure(Node::make(Kind::kDType, dtype)) {}
Structure::Structure(std::shared_ptr<const Opaque> object)
    : Structure(Node::make(Kind::kOpaque, require_pointer(std::move(object), "an opaque value"))) {}
Structure::Structure(const Structure&) noexcept = default;
Structure::Structure(Structure&&) noexcept = default;
Structure& Structure::operator=(const Structure&) noexcept = default;
Structure& Structure::operator=(Structure&&) noexcept = default;
Structure::~Structure() = default;

void Structure::set(bool value) { *this = Node::make(Kind::kBool, value); }
void Structure::set(int64_t value) { *this = Node::make(Kind::kInt, value); }
void Structure::set(double value) { *this = Node::make(Kind::kFloat, value); }

Kind Structure::kind() const { return Node::of(*this).kind; }
int Structure::size() const { return static_cast<int>(items_of(*this).size()); }
int Structure::num_tensors() const { return Node::of(*this).num_tensors; }

bool Structure::as_bool() const { return payload_of<bool>(*this, "a bool"); }
int64_t Structure::as_int() const { return payload_of<int64_t>(*this, "an integer"); }
double Structure::as_float() const { return payload_of<double>(*this, "a float"); }
const std::string& Structure::as_string() const {
  return payload_of<std::string>(*this, "a string");
}
const PartialShape& Structure::as_shape() const {
  return payload_of<PartialShape>(*this, "a shape");
}
DType Structure::as_dtype() const { return payload_of<DType>(*this, "a dtype"); }
const std::shared_ptr<const Opaque>& Structure::as_opaque() const {
  return payload_of<std::shared_ptr<const Opaque>>(*this, "an opaque value");
}
const ExtensionTypePtr& Structure::type() const {
  return payload_of<ExtensionTypePtr>(*this, "an extension type");
}
Tree Structure::key(int index) const {
  item_at(*this, index);
  return Node::as<Tree>(keys_of(*this)[index]);
}

Tree::Tree(Tensor tensor) {
  if (!tensor.defined()) {
    throw invalid_argument("a tensor is undefined; set it, or use std::optional<Tensor>");
  }
  Structure::operator=(Node::make(Kind::kTensor, std::move(tensor)));
}
Tree Tree::tuple(std::vector<Tree> items) {
  return Node::as<Tree>(Node::make(Kind::kTuple, {}, erased(std::move(items))));
}
Tree Tree::list(std::vector<Tree> items) {
  return Node::as<Tree>(Node::make(Kind::kList, {}, erased(std::move(items))));
}
Tree Tree::map(std::vector<std::pair<Tree, Tree>> entries) {
  return Node::as<Tree>(make_map({entries.begin(), entries.end()}));
}
Tree Tree::extension(ExtensionTypePtr type, std::vector<Tree> fields) {
  if (fields.size() != require_pointer(type.get(), "an extension type")->fields().size()) {
    throw invalid_argument("{} has the fields {}, but got {} values", type->name(), type->fields(),
                           fields.size());
  }
  return Node::as<Tree>(Node::make(Kind::kExtension, std::move(type), erased(std::move(fields))));
}
const Tensor& Tree::as_tensor() const { return payload_of<Tensor>(*this, "a tensor"); }
Tree Tree::operator[](int index) const { return Node::as<Tree>(item_at(*this, index)); }
Tree Tree::operator[](std::string_view name) const {
  return Node::as<Tree>(item_named(*this, name));
}
Tree Tree::with_items(std::vector<Tree> items) const {
  return Node::as<Tree>(with_other_items(*this, erased(std::move(items))));
}

TypeSpec::TypeSpec(TensorSpec tensor) : Structure(Node::make(Kind::kTensor, std::move(tensor))) {}
TypeSpec::TypeSpec(DType dtype, PartialShape shape)
    : TypeSpec(TensorSpec{dtype, std::move(shape)}) {}
TypeSpec TypeSpec::tuple(std::vector<TypeSpec> items) {
  return Node::as<TypeSpec>(Node::make(Kind::kTuple, {}, erased(std::move(items))));
}
TypeSpec TypeSpec::list(std::vector<TypeSpec> items) {
  return Node::as<TypeSpec>(Node::make(Kind::kList, {}, erased(std::move(items))));
}
TypeSpec TypeSpec::map(std::vector<std::pair<Tree, TypeSpec>> entries) {
  return Node::as<TypeSpec>(make_map({entries.begin(), entries.end()}));
}
TypeSpec TypeSpec::extension(ExtensionTypePtr type,
                             const std::vector<std::pair<std::string, TypeSpec>>& fields) {
  std::vector<std::string> given;
  for (const auto& field : fields) given.push_back(field.first);
  if (!std::ranges::is_permutation(given, require_pointer(type.get(), "a type")->fields())) {
    throw invalid_argument("{} has the fields {}, but got {}", type->name(), type->fields(), given);
  }
  std::vector<Structure> items;
  for (const std::string& name : type->fields()) {
    items.push_back(fields[std::ranges::find(given, name) - given.begin()].second);
  }
  return Node::as<TypeSpec>(Node::make(Kind::kExtension, std::move(type), std::move(items)));
}
const TensorSpec& TypeSpec::as_tensor() const { return payload_of<TensorSpec>(*this, "a tensor"); }
TypeSpec TypeSpec::operator[](int index) const { return Node::as<TypeSpec>(item_at(*this, index)); }
TypeSpec TypeSpec::operator[](std::string_view name) const {
  return Node::as<TypeSpec>(item_named(*this, name));
}
TypeSpec TypeSpec::with_items(std::vector<TypeSpec> items) const {
  return Node::as<TypeSpec>(with_other_items(*this, erased(std::move(items))));
}

}  // namespace brook
