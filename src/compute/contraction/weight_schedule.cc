#include "compute/contraction/weight_schedule.h"

#include <algorithm>
#include <array>

namespace brook::compute::contraction {
namespace {

constexpr int64_t kLine = 64;
// A grid of more boxes than this uses each weight so often that fetching it takes no time to speak
// of.
constexpr int64_t kMostVisits = 4096;
// What is fetched longer before its use than this many boxes may be pushed out again.
constexpr int64_t kMostParts = 16;

constexpr auto kAdjacentLines = [] {
  std::array<int32_t, kMaxLookaheadBytes / kLine> offsets = {};
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<int32_t>(i * kLine);
  return offsets;
}();

}  // namespace

WeightSchedule::WeightSchedule(const BoxGrid& grid, int64_t box_bytes, int threads)
    : steps_(grid.steps()), box_bytes_(box_bytes) {
  if (grid.tasks() * steps_ > kMostVisits) return;
  fetches_.resize(grid.tasks() * steps_);
  for (int thread = 0; thread < threads; ++thread) {
    std::vector<bool> is_fetched(grid.constant_boxes());
    const int64_t begin = grid.tasks() * thread / threads * steps_;
    const int64_t end = grid.tasks() * (thread + 1) / threads * steps_;
    int64_t since = begin;
    for (int64_t visit = begin; visit < end && box_bytes > 0; ++visit) {
      const int64_t box = grid.step(grid.task(visit / steps_), visit % steps_).constant;
      if (is_fetched[box]) continue;
      is_fetched[box] = true;
      if (visit == begin) first_boxes_.push_back(box);
      spread(static_cast<int32_t>(box), since, visit);
      since = visit;
    }
    spread(kFollowing, since, end);
  }
}

void WeightSchedule::spread(int32_t box, int64_t begin, int64_t end) {
  const auto parts = static_cast<int16_t>(std::min(end - begin, kMostParts));
  for (int16_t part = 0; part < parts; ++part) fetches_[end - parts + part] = {box, part, parts};
}

FirstReads WeightSchedule::first_reads(const void* packed) const {
  FirstReads reads;
  for (const int64_t box : first_boxes_) {
    reads.emplace_back(static_cast<const std::byte*>(packed) + box * box_bytes_, box_bytes_);
  }
  return reads;
}

void WeightSchedule::add_to(Lookahead& lookahead, int64_t task, int64_t step, const void* packed,
                            std::span<const std::byte> following) const {
  if (fetches_.empty()) return;
  const auto [box, part, parts] = fetches_[task * steps_ + step];
  if (parts == 0) return;
  const bool is_own = box != kFollowing;
  const std::byte* base =
      is_own ? static_cast<const std::byte*>(packed) + box * box_bytes_ : following.data();
  const int64_t bytes =
      std::min<int64_t>(is_own ? box_bytes_ : std::ssize(following), kMaxLookaheadBytes);
  const int64_t pairs = bytes / kLine / Lookahead::kLinesInStep;
  const auto start = [&, parts = parts](int64_t i) {
    return kAdjacentLines.data() + pairs * i / parts * Lookahead::kLinesInStep;
  };
  if (start(part) == start(part + 1)) return;
  lookahead.tensors[lookahead.count++] = {reinterpret_cast<const char*>(base), start(part),
                                          start(part + 1)};
}

}  // namespace brook::compute::contraction
