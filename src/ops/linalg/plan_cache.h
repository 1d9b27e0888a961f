#pragma once

#include <memory>
#include <vector>

#include "core/value.h"

namespace brook::ops {

// A kernel's plans for the last few pairs of shapes that it saw.
template <class Plan>
class PlanCache {
 public:
  // The plan for these operands, from `make()` if there is none. Valid until the next call.
  template <class Make>
  const Plan& get(const Value& a, const Value& b, const Make& make) {
    for (const std::unique_ptr<Entry>& entry : entries_) {
      if (entry->a == a.shape() && entry->b == b.shape()) return entry->plan;
    }
    std::unique_ptr<Entry> entry(new Entry{a.shape(), b.shape(), make()});
    if (entries_.size() == kCapacity) entries_.pop_back();
    return entries_.insert(entries_.begin(), std::move(entry))->get()->plan;
  }

 private:
  // Eager ops with equal attrs share a kernel, which then sees the shapes of every layer of a
  // model.
  static constexpr size_t kCapacity = 16;

  struct Entry {
    Shape a;
    Shape b;
    Plan plan;
  };
  std::vector<std::unique_ptr<Entry>> entries_;
};

}  // namespace brook::ops
