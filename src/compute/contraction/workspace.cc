#include "compute/contraction/workspace.h"

namespace brook::compute::contraction {

Workspace& Workspace::opened(const BufferSizes& sizes) {
  if (a.data != nullptr || sizes.total() == 0) return *this;
  thread_local Scratch memory;
  if (const auto bytes = static_cast<size_t>(sizes.total()); memory.bytes() < bytes) {
    memory = Scratch(bytes);
  }
  a.data = memory.data();
  b.data = a.data + sizes.a;
  c = b.data + sizes.b;
  staging = c + sizes.c;
  return *this;
}

}  // namespace brook::compute::contraction
