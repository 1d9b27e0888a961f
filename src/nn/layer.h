#pragma once

// What the layers share.

#include <string_view>

#include "brook/layers.h"

namespace brook::nn {

// Returns `size`, after checking that it is 1 or more.
int64_t positive(std::string_view what, int64_t size);

// The size of an axis of a layer's input, which must be known since a variable depends on it.
int64_t known_size(const Layer& layer, const Tensor& x, int64_t axis);

// `layout` names the axes, for the error.
void require_rank(const Layer& layer, const Tensor& x, int rank, std::string_view layout);

}  // namespace brook::nn
