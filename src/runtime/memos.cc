#include "runtime/memos.h"

#include <algorithm>

namespace brook {
namespace {

constexpr int64_t kBudgetBytes = int64_t{64} << 20;
// A held variable costs a copy at each update, so one that keeps changing is let go for good.
constexpr int kMaxMisses = 3;

bool is_same(const Value& a, const Value& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape();
}

}  // namespace

void Memos::forget(Memo& memo) {
  bytes_ -= memo.bytes;
  memo.bytes = 0;
  memo.inputs.clear();
  memo.outputs.clear();
}

void Memos::run(const compile::Step& step, std::span<Value> slots, FunctionRef<void()> compute) {
  Memo& memo = memos_[step.memo];
  if (memo.misses > kMaxMisses) return compute();
  const KernelBinding& binding = step.binding;
  const auto input = [&](KernelBinding::Input in) -> const Value& { return slots[in.slot]; };
  if (!memo.outputs.empty() &&
      std::ranges::equal(memo.inputs, binding.inputs, is_same, {}, input)) {
    for (int i = 0; i < binding.outputs.size(); ++i)
      slots[binding.outputs[i].slot] = memo.outputs[i];
    memo.misses = 0;
    return;
  }

  forget(memo);
  if (++memo.misses > kMaxMisses) return compute();
  for (const KernelBinding::Input in : binding.inputs) memo.inputs.push_back(input(in));
  compute();
  for (const KernelBinding::Output out : binding.outputs) {
    // A view of an input takes no memory of its own.
    if (slots[out.slot].is_unique()) memo.bytes += slots[out.slot].byte_size();
    memo.outputs.push_back(slots[out.slot]);
  }
  bytes_ += memo.bytes;
  if (bytes_ > kBudgetBytes) {
    forget(memo);
    memo.misses = kMaxMisses + 1;
  }
}

}  // namespace brook
