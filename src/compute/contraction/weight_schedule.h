#pragma once

// When each thread asks for packed weights. A model reads its weights once in a run, so they come
// from main memory; fetched while the box before is multiplied, they cost no time.

#include <cstdint>
#include <span>
#include <vector>

#include "compute/contraction.h"
#include "compute/contraction/box_grid.h"
#include "compute/contraction/kernels.h"

namespace brook::compute::contraction {

// It counts on each thread doing its own share of the tasks. If one does not, only speed is lost.
class WeightSchedule {
 public:
  WeightSchedule() = default;
  // `box_bytes` is the size of one packed box, or 0 if the weights are not packed.
  WeightSchedule(const BoxGrid& grid, int64_t box_bytes, int threads);

  // The boxes with which the threads start, and which only the product before can fetch.
  FirstReads first_reads(const void* packed) const;

  // Adds what to fetch during one box of the grid. `following` is the next product's first box.
  void add_to(Lookahead& lookahead, int64_t task, int64_t step, const void* packed,
              std::span<const std::byte> following) const;

 private:
  static constexpr int32_t kFollowing = -1;

  struct Fetch {
    int32_t box = kFollowing;
    int16_t part = 0;
    int16_t parts = 0;  // 0 for no fetch.
  };

  void spread(int32_t box, int64_t begin, int64_t end);

  int64_t steps_ = 0;
  int64_t box_bytes_ = 0;
  std::vector<Fetch> fetches_;        // By task and step.
  std::vector<int64_t> first_boxes_;  // By thread.
};

}  // namespace brook::compute::contraction
