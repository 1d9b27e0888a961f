#pragma once

#include "core/dtypes.h"

namespace brook {

// What a variant tensor holds, if it can be a gradient: ZerosLike and AddN work through this.
class VariantObject : public Object {
 public:
  static constexpr std::string_view kKind = "tensor list or optional";

  virtual Handle zeros_like() const = 0;
  // `self` points at this object, which may be changed and returned if `self` is its only owner.
  virtual Handle add(Handle self, const VariantObject& other) = 0;
};

}  // namespace brook
