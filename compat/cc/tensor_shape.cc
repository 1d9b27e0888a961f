#include "tensorflow/core/framework/tensor_shape.h"

#include <stdexcept>

namespace tensorflow {
namespace {

void Require(const Status& status) {
  if (!status.ok()) throw std::invalid_argument(std::string(status.message()));
}

void RequireAxis(const TensorShapeBase& shape, int axis, int limit) {
  if (axis < 0 || axis >= limit)
    Require(errors::InvalidArgument("shape ", shape, " has no axis ", axis));
}

}  // namespace

TensorShapeBase::TensorShapeBase(bool is_partial)
    : num_elements_(is_partial ? -1 : 1), is_partial_(is_partial), unknown_rank_(is_partial) {}

TensorShapeBase::TensorShapeBase(bool is_partial, absl::Span<const int64_t> sizes)
    : TensorShapeBase(is_partial) {
  Require(Assign({sizes.begin(), sizes.end()}));
}

TensorShapeBase::TensorShapeBase(bool is_partial, const TensorShapeProto& proto)
    : TensorShapeBase(is_partial) {
  Require(Assign(proto));
}

Status TensorShapeBase::Assign(std::vector<int64_t> sizes) {
  int64_t count = 1;
  bool is_known = true;
  for (int64_t& size : sizes) {
    if (size < 0) {
      if (!is_partial_) return errors::InvalidArgument("a TensorShape cannot have the size ", size);
      size = -1;
      is_known = false;
    } else if (__builtin_mul_overflow(count, size, &count)) {
      return errors::InvalidArgument("a shape has more than 2^63 elements");
    }
  }
  sizes_ = std::move(sizes);
  num_elements_ = is_known ? count : -1;
  unknown_rank_ = false;
  return OkStatus();
}

Status TensorShapeBase::Assign(const TensorShapeProto& proto) {
  if (proto.unknown_rank()) {
    if (!is_partial_) return errors::InvalidArgument("a TensorShape cannot have an unknown rank");
    Clear();
    return OkStatus();
  }
  std::vector<int64_t> sizes;
  for (const TensorShapeProto::Dim& dim : proto.dim()) sizes.push_back(dim.size());
  return Assign(std::move(sizes));
}

int64_t TensorShapeBase::dim_size(int axis) const {
  if (unknown_rank_) return -1;
  RequireAxis(*this, axis, dims());
  return sizes_[axis];
}

Status TensorShapeBase::AddDimWithStatus(int64_t size) {
  if (unknown_rank_) return OkStatus();
  std::vector<int64_t> sizes = sizes_;
  sizes.push_back(size);
  return Assign(std::move(sizes));
}

void TensorShapeBase::AppendShape(const TensorShapeBase& other) {
  for (const int64_t size : std::vector<int64_t>(other.sizes_)) AddDim(size);
}

void TensorShapeBase::InsertDim(int axis, int64_t size) {
  if (unknown_rank_) return;
  RequireAxis(*this, axis, dims() + 1);
  std::vector<int64_t> sizes = sizes_;
  sizes.insert(sizes.begin() + axis, size);
  Require(Assign(std::move(sizes)));
}

void TensorShapeBase::set_dim(int axis, int64_t size) {
  RequireAxis(*this, axis, dims());
  std::vector<int64_t> sizes = sizes_;
  sizes[axis] = size;
  Require(Assign(std::move(sizes)));
}

void TensorShapeBase::RemoveDimRange(int begin, int end) {
  if (unknown_rank_) return;
  if (end < 0) end += dims() + 1;
  RequireAxis(*this, begin, dims() + 1);
  RequireAxis(*this, end, dims() + 1);
  std::vector<int64_t> sizes = sizes_;
  sizes.erase(sizes.begin() + begin, sizes.begin() + std::max(begin, end));
  Require(Assign(std::move(sizes)));
}

void TensorShapeBase::AsProto(TensorShapeProto* proto) const {
  proto->Clear();
  proto->set_unknown_rank(unknown_rank_);
  for (const int64_t size : sizes_) proto->add_dim()->set_size(size);
}

TensorShapeProto TensorShapeBase::AsProto() const {
  TensorShapeProto proto;
  AsProto(&proto);
  return proto;
}

std::string TensorShapeBase::DebugString() const {
  if (unknown_rank_) return "<unknown>";
  std::string text;
  for (const int64_t size : sizes_)
    text += (text.empty() ? "" : ",") + (size < 0 ? "?" : std::to_string(size));
  return '[' + text + ']';
}

std::ostream& operator<<(std::ostream& out, const TensorShapeBase& shape) {
  return out << shape.DebugString();
}

bool PartialTensorShape::IsCompatibleWith(const PartialTensorShape& other) const {
  const auto may_agree = [](int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; };
  return unknown_rank() || other.unknown_rank() ||
         std::ranges::equal(dim_sizes(), other.dim_sizes(), may_agree);
}

Status PartialTensorShape::MergeWith(const PartialTensorShape& other,
                                     PartialTensorShape* merged) const {
  if (!IsCompatibleWith(other))
    return errors::InvalidArgument("shapes ", *this, " and ", other, " disagree");
  PartialTensorShape result = unknown_rank() ? other : *this;
  for (int i = 0; i < other.dims(); ++i)
    result.set_dim(i, std::max(dim_size(i), other.dim_size(i)));
  *merged = std::move(result);
  return OkStatus();
}

PartialTensorShape PartialTensorShape::Concatenate(const PartialTensorShape& other) const {
  PartialTensorShape result = other.unknown_rank() ? other : *this;
  result.AppendShape(other);
  return result;
}

bool PartialTensorShape::AsTensorShape(TensorShape* shape) const {
  return IsFullyDefined() && TensorShape::BuildTensorShape(dim_sizes(), shape).ok();
}

}  // namespace tensorflow
