#pragma once

// Extension types for the tests. They live outside namespace brook, as a user's do.

#include <map>
#include <optional>
#include <string>

#include "brook/error.h"
#include "brook/extension_type.h"

namespace sample {

using brook::Tensor;

struct Span {
  Tensor lo, hi;
};
BROOK_EXTENSION_TYPE(Span, "sample.Span", lo, hi);

struct Stock {
  std::map<std::string, Tensor> counts;
  std::string depot = "north";
  std::optional<Tensor> cap;
};
BROOK_EXTENSION_TYPE(Stock, "sample.Stock", counts, depot, cap);

struct Masked {
  Tensor values, mask;
  void validate() const {
    if (!values.static_shape().is_compatible_with(mask.static_shape())) {
      throw brook::Error(brook::StatusCode::kInvalidArgument, "the mask does not fit");
    }
  }
};
BROOK_EXTENSION_TYPE(Masked, "sample.Masked", values, mask);

inline Span span(int lo, int hi) { return {brook::tensor(lo), brook::tensor(hi)}; }

// Of int32 vectors of any length.
inline brook::TypeSpec vector_span_spec() {
  const brook::TypeSpec vector(brook::DType::kInt32, {brook::kUnknown});
  return brook::type_spec<Span>({{"hi", vector}, {"lo", vector}});
}

}  // namespace sample
