// The trees of the library's own small types.

#include <utility>

#include "brook/extension_type.h"
#include "core/errors.h"
#include "graph/tensor_key.h"

namespace brook {
namespace {

using Kind = Tree::Kind;

class OpaqueVariable : public Opaque {
 public:
  explicit OpaqueVariable(Variable variable) : variable_(std::move(variable)) {}
  const Variable& variable() const { return variable_; }

  bool equals(const Opaque& other) const override {
    const auto* same_kind = dynamic_cast<const OpaqueVariable*>(&other);
    return same_kind != nullptr && same_kind->variable_ == variable_;
  }
  size_t hash() const override {
    return variable_.defined() ? TensorKey::Hash()(variable_.unwatched_handle()) : 0;
  }
  std::string to_string() const override {
    return variable_.defined() ? format("variable '{}'", variable_.name()) : "no variable";
  }

 private:
  Variable variable_;
};

const OpaqueVariable* variable_in(const Tree& tree) {
  if (tree.kind() != Kind::kOpaque) return nullptr;
  return dynamic_cast<const OpaqueVariable*>(tree.as_opaque().get());
}

const ExtensionTypePtr& tensor_array_type() {
  static const ExtensionTypePtr type = std::make_shared<ExtensionType>(
      "tf.TensorArray",
      std::vector<std::string>{"flow", "dtype", "element_shape", "dynamic_size", "shape"});
  return type;
}

}  // namespace

void detail::throw_misfit(const Tree& tree) {
  throw invalid_argument("the C++ type that was asked for cannot hold {}", TypeSpec::of(tree));
}

Tree TreeTraits<Tensor>::to_tree(const Tensor& value) { return value; }
bool TreeTraits<Tensor>::fits(const Tree& tree) { return tree.kind() == Kind::kTensor; }
Tensor TreeTraits<Tensor>::from_tree(const Tree& tree) { return tree.as_tensor(); }

Tree TreeTraits<bool>::to_tree(const bool& value) { return value; }
bool TreeTraits<bool>::fits(const Tree& tree) { return tree.kind() == Kind::kBool; }
bool TreeTraits<bool>::from_tree(const Tree& tree) { return tree.as_bool(); }

Tree TreeTraits<std::string>::to_tree(const std::string& value) { return value; }
bool TreeTraits<std::string>::fits(const Tree& tree) { return tree.kind() == Kind::kString; }
std::string TreeTraits<std::string>::from_tree(const Tree& tree) { return tree.as_string(); }

Tree TreeTraits<Shape>::to_tree(const Shape& value) { return PartialShape(value); }
bool TreeTraits<Shape>::fits(const Tree& tree) {
  return tree.kind() == Kind::kShape && tree.as_shape().has_rank();
}
Shape TreeTraits<Shape>::from_tree(const Tree& tree) { return tree.as_shape().dims(); }

Tree TreeTraits<PartialShape>::to_tree(const PartialShape& value) { return value; }
bool TreeTraits<PartialShape>::fits(const Tree& tree) { return tree.kind() == Kind::kShape; }
PartialShape TreeTraits<PartialShape>::from_tree(const Tree& tree) { return tree.as_shape(); }

Tree TreeTraits<DType>::to_tree(const DType& value) { return value; }
bool TreeTraits<DType>::fits(const Tree& tree) { return tree.kind() == Kind::kDType; }
DType TreeTraits<DType>::from_tree(const Tree& tree) { return tree.as_dtype(); }

Tree TreeTraits<std::monostate>::to_tree(const std::monostate&) { return {}; }
bool TreeTraits<std::monostate>::fits(const Tree& tree) { return tree.kind() == Kind::kNone; }
std::monostate TreeTraits<std::monostate>::from_tree(const Tree&) { return {}; }

Tree TreeTraits<Variable>::to_tree(const Variable& value) {
  return std::shared_ptr<const Opaque>(std::make_shared<OpaqueVariable>(value));
}
bool TreeTraits<Variable>::fits(const Tree& tree) { return variable_in(tree) != nullptr; }
Variable TreeTraits<Variable>::from_tree(const Tree& tree) { return variable_in(tree)->variable(); }

// The size is held as a shape, so that it relaxes to unknown where two arrays meet.
Tree TreeTraits<TensorArray>::to_tree(const TensorArray& value) {
  return Tree::extension(tensor_array_type(),
                         {value.flow(), value.dtype(), value.element_shape(), value.dynamic_size(),
                          PartialShape{value.known_size_}});
}
bool TreeTraits<TensorArray>::fits(const Tree& tree) {
  return tree.kind() == Kind::kExtension && tree.type() == tensor_array_type();
}
TensorArray TreeTraits<TensorArray>::from_tree(const Tree& tree) {
  TensorArray array(tree["dtype"].as_dtype(), tree["element_shape"].as_shape());
  array.dynamic_size_ = tree["dynamic_size"].as_bool();
  array.known_size_ = tree["shape"].as_shape().dim(0);
  return array.with_flow(tree["flow"].as_tensor());
}

const detail::StructType::Ptr& brook_reflect(detail::TypeTag<IndexedSlices>) {
  // It may be left undefined, which is none.
  const detail::StructField dense_shape = {
      "dense_shape",
      [](const void* object) {
        const Tensor& shape = static_cast<const IndexedSlices*>(object)->dense_shape;
        return shape.defined() ? Tree(shape) : Tree();
      },
      TreeTraits<std::optional<Tensor>>::fits,
      [](void* object, const Tree& tree) {
        static_cast<IndexedSlices*>(object)->dense_shape =
            from_tree<std::optional<Tensor>>(tree).value_or(Tensor());
      }};
  static const auto type = detail::StructType::make(
      "tf.IndexedSlices", {},
      {BROOK_DETAIL_EACH(BROOK_DETAIL_FIELD, IndexedSlices, values, indices) dense_shape});
  return type;
}

}  // namespace brook
