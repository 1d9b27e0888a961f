#include "runtime/fused.h"

#include <algorithm>

#include "core/errors.h"

namespace brook {
namespace {

constexpr size_t kMostEntries = 16;
// Each plan packs the weights in its own way. Beyond the newest, a step keeps this much of them.
constexpr int64_t kMostSpareBytes = int64_t{4} << 20;
// A held variable costs a copy at each update, so one that keeps changing is let go for good.
constexpr int kMostChanges = 3;

}  // namespace

bool FusedPlans::Entry::has_shapes_of(const KernelContext& context) const {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.input(i).shape() != shapes[i]) return false;
  }
  for (const auto& [i, value] : integers) {
    if (!context.input(i).is_identical_to(value)) return false;
  }
  return true;
}

bool FusedPlans::Entry::has_values_of(const KernelContext& context) const {
  return std::ranges::all_of(folded, [&](const auto& held) {
    return context.input(held.first).data() == held.second.data();
  });
}

std::shared_ptr<const FusedPlans::Entry> FusedPlans::make(const compile::Fusion& fusion,
                                                          const KernelContext& context) const {
  auto entry = std::make_shared<Entry>();
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Value& input = context.input(i);
    entry->shapes.push_back(input.shape());
    if (is_integer(input.dtype())) entry->integers.emplace_back(i, input.clone());
  }
  const bool may_fold = changes_ <= kMostChanges;
  try {
    switch (fusion.kind) {
      case compile::Fusion::Kind::kMap:
        entry->plan = plan_map(fusion, context);
        break;
      case compile::Fusion::Kind::kProduct:
        entry->plan = plan_product(fusion, context, may_fold);
        break;
      case compile::Fusion::Kind::kSeparable:
        if (may_fold) entry->plan = plan_separable(fusion, context);
        break;
    }
  } catch (const Error& error) {
    // The members may fit where packed weights do not, and the next run may have more room.
    // Any other error is reported by the member at fault.
    return error.code() == StatusCode::kResourceExhausted ? nullptr : entry;
  }
  if (entry->plan == nullptr) return entry;
  for (const int i : entry->plan->folded) entry->folded.emplace_back(i, context.input(i));
  return entry;
}

std::shared_ptr<const FusedPlans::Entry> FusedPlans::find_or_make(const compile::Fusion& fusion,
                                                                  const KernelContext& context) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<const Entry>& entry : entries_) {
    if (!entry->has_shapes_of(context)) continue;
    if (entry->has_values_of(context)) return entry;
    ++changes_;
    entries_.clear();
    break;
  }
  int64_t bytes = 0;
  size_t kept = 0;
  for (; kept < std::min(entries_.size(), kMostEntries - 1); ++kept) {
    if (entries_[kept]->plan != nullptr) bytes += entries_[kept]->plan->bytes;
    if (bytes > kMostSpareBytes) break;
  }
  entries_.resize(kept);
  std::shared_ptr<const Entry> entry = make(fusion, context);
  if (entry != nullptr) entries_.insert(entries_.begin(), entry);
  return entry;
}

}  // namespace brook
