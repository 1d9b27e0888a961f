#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/tensor_impl.h"

namespace brook {

// The identity of a tensor, without keeping it alive. All tensors that stand for one Output have
// one key, and so do all concrete handles of one variable.
class TensorKey {
 public:
  // The key of no tensor.
  TensorKey() = default;
  TensorKey(Output output) : owner_(output.node), index_(static_cast<uint64_t>(output.index)) {}
  TensorKey(const Tensor& tensor) {
    const Tensor::Impl& impl = tensor.impl();
    if (impl.graph != nullptr) {
      *this = impl.output;
    } else if (impl.value.dtype() == DType::kResource && impl.value.size() == 1) {
      owner_ = impl.value.data<Handle>()->get();
    } else {
      index_ = impl.id;
    }
  }

  bool defined() const { return *this != TensorKey(); }
  bool operator==(const TensorKey&) const = default;

  struct Hash {
    size_t operator()(const TensorKey& key) const {
      return reinterpret_cast<uintptr_t>(key.owner_) / 16 * 31 + key.index_;
    }
  };

 private:
  const void* owner_ = nullptr;
  uint64_t index_ = UINT64_MAX;
};

}  // namespace brook
