#pragma once

#include "core/dtypes.h"

namespace brook {

// What a variant tensor holds, if it can be a gradient: ZerosLike and AddN work through this. An
// object never changes once it has two owners.
class VariantObject : public Object {
 public:
  static constexpr std::string_view kKind = "tensor list or optional";

  virtual Handle zeros_like() const = 0;
  // `self` points at this object and `other` at one of the same class. Either may be changed and
  // returned, if it has no other owner.
  virtual Handle add(Handle self, Handle other) = 0;
  // At least the number of objects on any path from this one to a tensor inside it.
  virtual int depth() const = 0;
};

}  // namespace brook
