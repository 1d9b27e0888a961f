#include "ops/variants.h"

#include <algorithm>
#include <typeinfo>
#include <utility>

#include "compute/combine.h"
#include "core/errors.h"
#include "core/stack.h"
#include "graph/variant.h"

namespace brook::ops {
namespace {

constexpr int kMaxDepth = 256;

VariantObject& as_variant(Object& object) {
  require_stack();
  auto* variant = dynamic_cast<VariantObject*>(&object);
  if (variant == nullptr) throw invalid_argument("a {} has no zeros and no sum", object.kind());
  return *variant;
}

Handle add_objects(Handle a, Handle b) {
  if (a == nullptr) return b;
  if (b == nullptr) return a;
  VariantObject& first = as_variant(*a);
  const Object& second = *b;
  if (typeid(first) != typeid(second)) {
    throw invalid_argument("cannot add a {} and a {}", first.kind(), second.kind());
  }
  return first.add(std::move(a), std::move(b));
}

}  // namespace

Value zeros_like_value(const Value& x) {
  Value zeros = Value::zeros(x.dtype(), x.shape());
  if (x.dtype() != DType::kVariant) return zeros;
  for (int64_t i = 0; i < x.size(); ++i) {
    const Handle& handle = x.data<Handle>()[i];
    if (handle != nullptr) zeros.mutable_data<Handle>()[i] = as_variant(*handle).zeros_like();
  }
  return zeros;
}

Value add_values(Value a, Value b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) {
    throw invalid_argument("cannot add {} and {}", a, b);
  }
  if (a.dtype() == DType::kVariant) {
    a.make_unique();
    b.make_unique();
    for (int64_t i = 0; i < a.size(); ++i) {
      Handle& sum = a.mutable_data<Handle>()[i];
      sum = add_objects(std::move(sum), std::move(b.mutable_data<Handle>()[i]));
    }
  } else if (is_numeric(a.dtype())) {
    if (!a.is_unique()) std::swap(a, b);
    a.make_unique();
    compute::combine_into(compute::Combine::kAdd, a, b);
  }
  return a;
}

int depth_around(const Value& element) {
  if (element.dtype() != DType::kVariant) return 1;
  int depth = 0;
  for (const Handle& handle : element.elements<Handle>()) {
    const auto* inner = dynamic_cast<const VariantObject*>(handle.get());
    if (inner != nullptr) depth = std::max(depth, inner->depth());
  }
  if (depth >= kMaxDepth) {
    throw invalid_argument("lists and optionals nest more than {} deep", kMaxDepth);
  }
  return depth + 1;
}

}  // namespace brook::ops
