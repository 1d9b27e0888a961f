#pragma once

// Dtypes, shapes and tensors to and from their messages.

#include "core/value.h"
#include "io/proto/brook_graph.pb.h"

namespace brook::io {

// A ref gives the dtype that it refers to. The result may be a dtype that the library lacks.
DType decode_dtype(int dtype);
inline proto::DataType encode_dtype(DType dtype) { return static_cast<proto::DataType>(dtype); }
// Throws kUnimplemented if the library lacks `dtype`, and kInvalidArgument if it is none at all.
void require_supported(DType dtype);

// These throw kInvalidArgument for a size that is negative, other than an unknown one where
// allowed.
PartialShape decode_partial_shape(const proto::TensorShapeProto& shape);
Shape decode_shape(const proto::TensorShapeProto& shape);
void encode_shape(const PartialShape& shape, proto::TensorShapeProto& out);

// These throw kUnimplemented for resources and variants, which files do not hold in a usable form.
// Given an `owner` that keeps `tensor` alive and unchanged, a large result shares its bytes.
Value decode_tensor(const proto::TensorProto& tensor,
                    const std::shared_ptr<const void>& owner = nullptr);
void encode_tensor(const Value& value, proto::TensorProto& out);

}  // namespace brook::io
