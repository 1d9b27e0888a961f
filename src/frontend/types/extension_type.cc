// The descriptions of extension types, and of those that are C++ structs.

#include "brook/extension_type.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"

namespace brook {

ExtensionType::ExtensionType(std::string name, std::vector<std::string> fields)
    : name_(std::move(name)), fields_(std::move(fields)) {
  for (const std::string& field : fields_) {
    if (std::ranges::count(fields_, field) > 1) {
      throw invalid_argument("{} lists the field '{}' twice", name_, field);
    }
  }
}

ExtensionType::~ExtensionType() = default;
bool ExtensionType::is_same_as(const ExtensionType&) const { return true; }
TypeSpec ExtensionType::generalize(TypeSpec exact) const { return exact; }
std::optional<std::string> ExtensionType::print(const Tree&) const { return std::nullopt; }
const BatchRule* ExtensionType::batch_rule() const { return nullptr; }

namespace detail {
namespace {

std::vector<std::string> names_of(std::initializer_list<StructField> fields) {
  std::vector<std::string> names;
  for (const StructField& field : fields) names.emplace_back(field.name);
  return names;
}

}  // namespace

StructType::StructType(const char* name, Hooks hooks, std::initializer_list<StructField> fields)
    : ExtensionType(name, names_of(fields)), hooks_(hooks), accessors_(fields) {}

StructType::Ptr StructType::make(const char* name, Hooks hooks,
                                 std::initializer_list<StructField> fields) {
  return std::make_shared<StructType>(name, hooks, fields);
}

Tree StructType::read(const Ptr& type, const void* object) {
  std::vector<Tree> fields;
  fields.reserve(type->accessors_.size());
  for (const StructField& field : type->accessors_) {
    try {
      fields.push_back(field.get(object));
    } catch (Error& error) {
      error.add_context(format("in field '{}' of {}", field.name, type->name()));
      throw;
    }
  }
  if (type->hooks_.validate != nullptr) type->hooks_.validate(object);
  return Tree::extension(type, std::move(fields));
}

bool StructType::fits(const Tree& tree) const {
  if (tree.kind() != Tree::Kind::kExtension) return false;
  const ExtensionType& other = *tree.type();
  if (&other != this &&
      (other.name() != name() || !std::ranges::is_permutation(other.fields(), fields()))) {
    return false;
  }
  return std::ranges::all_of(
      accessors_, [&](const StructField& field) { return field.fits(tree[field.name]); });
}

void StructType::require_fit(const TypeSpec& spec) const {
  const Tree sample = spec.pack(Tensors(spec.num_tensors(), tensor(0)));
  for (const StructField& field : accessors_) {
    if (field.fits(sample[field.name])) continue;
    throw invalid_argument("field '{}' of {} cannot hold {}", field.name, name(), spec[field.name]);
  }
}

void StructType::write(void* object, const Tree& tree) const {
  for (const StructField& field : accessors_) field.set(object, tree[field.name]);
}

std::optional<std::string> StructType::print(const Tree& value) const {
  if (hooks_.print == nullptr || !fits(value)) return std::nullopt;
  return hooks_.print(value);
}

}  // namespace detail
}  // namespace brook
