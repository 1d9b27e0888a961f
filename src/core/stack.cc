#include "core/stack.h"

#include <pthread.h>

#include <algorithm>
#include <cstdint>

#include "core/errors.h"

namespace brook {
namespace {

constexpr size_t kReserve = 96 << 10;
// Finding the main thread's stack means reading a file, which a shallow model is spared.
constexpr size_t kShallow = 32 << 10;

struct Stack {
  uintptr_t highest_seen = 0;
  bool was_sought = false;
  uintptr_t lowest = 0;
  size_t bytes = 0;
};
constinit thread_local Stack thread_stack;

void find_bounds(Stack& stack) {
  stack.was_sought = true;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* lowest = nullptr;
  if (pthread_attr_getstack(&attributes, &lowest, &stack.bytes) == 0) {
    stack.lowest = reinterpret_cast<uintptr_t>(lowest);
  }
  pthread_attr_destroy(&attributes);
}

}  // namespace

void require_stack(size_t bytes) {
  Stack& stack = thread_stack;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  stack.highest_seen = std::max(stack.highest_seen, here);
  if (stack.highest_seen - here + bytes < kShallow) return;
  if (!stack.was_sought) find_bounds(stack);
  const size_t left = here - stack.lowest;
  if (left >= stack.bytes || left >= bytes + kReserve) return;
  throw resource_exhausted(
      "the model nests too deep for this thread's stack of {} KB; use a thread with a larger one",
      stack.bytes >> 10);
}

}  // namespace brook
