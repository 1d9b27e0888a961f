#include "compute/contraction/box_lines.h"

#include <cstdlib>
#include <limits>

#include "compute/contraction/kernels.h"

namespace brook::compute::contraction {

std::vector<int32_t> lines_of(const Axes& box, Side side, int element_bytes) {
  constexpr int64_t kLine = 64;
  constexpr int64_t kMaxLines = kMaxLookaheadBytes / kLine * 3 / 2;
  // In bytes. The first axes, as far as they leave no line out, make one run.
  int64_t start = 0;
  int64_t run = element_bytes;
  int64_t reach = 0;
  Axes others;
  for (const int i : order_by(box, side)) {
    const int64_t stride = std::abs(box[i].*side) * element_bytes;
    const int64_t length = (box[i].extent - 1) * stride;
    if (box[i].*side < 0) start -= length;
    reach += length;
    if (others.empty() && stride < run + kLine) {
      run += length;
    } else if (length != 0) {
      others.push_back({box[i].extent, stride, 0, 0});
    }
  }
  if (reach > std::numeric_limits<int32_t>::max()) return {};

  // A run may start anywhere in a line, so its last element is asked for too.
  const int64_t last = std::min(run - element_bytes, kMaxLines * kLine);
  const int64_t in_run = ceil_div(last, kLine) + 1;
  const int64_t runs = std::min(volume(others), ceil_div(kMaxLines, in_run));
  std::vector<int32_t> lines(round_up(in_run * runs, Lookahead::kLinesInStep));
  auto next = lines.begin();
  Odometer at(others);
  for (int64_t left = runs; left > 0; --left, at.advance()) {
    for (int64_t i = 0; i < last; i += kLine) *next++ = static_cast<int32_t>(start + at->a + i);
    *next++ = static_cast<int32_t>(start + at->a + last);
  }
  return lines;
}

}  // namespace brook::compute::contraction
