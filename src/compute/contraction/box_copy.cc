#include "compute/contraction/box_copy.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace brook::compute::contraction {
namespace {

// Enough to hide the cost of a call, and few enough to stay in the first cache.
constexpr int64_t kMaxMoves = 256;
// A block of a transposition takes no further axis once its side is this long.
constexpr int64_t kLongSide = 64;

// The axes of a copy, by what the kernel does with them.
struct Pattern {
  BoxCopy::Kind kind = BoxCopy::Kind::kElements;
  Axes along_target;
  Axes along_source;
  Axes others;
  Axis parts = {};
};

// Moves from `others` to `run` the axis that continues it in `side`, if there is one.
bool extend(Axes& run, Axes& others, Side side) {
  const int64_t length = volume(run);
  for (int i = 0; i < others.size() && length < kLongSide; ++i) {
    if (others[i].*side != length) continue;
    run.push_back(others[i]);
    others.erase(i);
    return true;
  }
  return false;
}

Pattern find_pattern(const Axes& given, int element_bytes) {
  const Axes axes = simplified(given);
  Pattern block = {.kind = BoxCopy::Kind::kTranspose, .others = axes};
  extend(block.along_target, block.others, &Axis::c);
  if (!block.along_target.empty() && block.along_target[0].a == 1) {
    block.kind = BoxCopy::Kind::kRuns;
    return block;
  }
  // Both sides may want the same axis: the shorter chooses first.
  while (volume(block.along_source) < volume(block.along_target)
             ? extend(block.along_source, block.others, &Axis::a) ||
                   extend(block.along_target, block.others, &Axis::c)
             : extend(block.along_target, block.others, &Axis::c) ||
                   extend(block.along_source, block.others, &Axis::a)) {
  }
  const int64_t shorter = std::min(volume(block.along_source), volume(block.along_target));
  if (element_bytes >= 4 && shorter * element_bytes >= kTransposeBytes) return block;
  // Too short for that; but pairs or triples on one side may make long runs on the other.
  for (const auto& [kind, dense, apart] : {std::tuple(BoxCopy::Kind::kSplit, &Axis::a, &Axis::c),
                                           std::tuple(BoxCopy::Kind::kMerge, &Axis::c, &Axis::a)}) {
    Pattern split = {.kind = kind, .others = axes};
    sort_by(split.others, dense);
    split.parts = take_first(split.others);
    const Axis run = take_first(split.others);
    split.along_target = {run};
    if (element_bytes >= 4 && split.parts.*dense == 1 && split.parts.extent <= 3 &&
        run.*dense == split.parts.extent && run.*apart == 1 &&
        run.extent * element_bytes >= kTransposeBytes && split.parts.extent > 1) {
      return split;
    }
  }
  return {.others = axes};
}

}  // namespace

BoxCopy::BoxCopy(const Axes& axes, int element_bytes, Side far) : element_bytes_(element_bytes) {
  const Pattern pattern = find_pattern(axes, element_bytes);
  tables_.run = volume(pattern.along_target);
  tables_.follows_target = far == &Axis::c;
  if (pattern.kind == Kind::kTranspose) {
    tables_.sources = tabulate(pattern.along_target, [](const Offsets& at) { return at.a; });
    tables_.targets = tabulate(pattern.along_source, [](const Offsets& at) { return at.c; });
  }
  tables_.parts = pattern.parts;
  kernel_ = copy_kernel(pattern.kind, element_bytes, tables_.run);

  outer_ = pattern.others;
  sort_by(outer_, far);
  Axes listed;
  while (!outer_.empty() && volume(listed) * outer_[0].extent <= kMaxMoves) {
    listed.push_back(take_first(outer_));
  }
  tables_.sweep = take_first(outer_);
  tables_.moves = tabulate(listed, [](const Offsets& at) { return Move{at.a, at.c}; });
}

BoxCopy::BoxCopy(const Axes& axes, int element_bytes, int64_t run, std::vector<Move> moves)
    : outer_(simplified(axes)), element_bytes_(element_bytes) {
  sort_by(outer_, &Axis::a);
  tables_ = {.run = run, .moves = std::move(moves), .sweep = take_first(outer_)};
  kernel_ = copy_kernel(Kind::kRuns, element_bytes, run);
}

void BoxCopy::run(const void* from, void* to) const {
  if (outer_.empty()) return kernel_(tables_, from, to);
  Odometer at(outer_);
  for (int64_t left = volume(outer_); left > 0; --left, at.advance()) {
    kernel_(tables_, static_cast<const char*>(from) + at->a * element_bytes_,
            static_cast<char*>(to) + at->c * element_bytes_);
  }
}

double BoxCopy::cycles_each(const Axes& axes, int element_bytes, int lanes) {
  const Pattern pattern = find_pattern(axes, element_bytes);
  if (pattern.kind == Kind::kElements) return 1.5;
  const int64_t run = volume(pattern.along_target);
  const auto width = std::min<int64_t>(lanes, std::bit_floor(static_cast<uint64_t>(run)));
  const auto vectors = static_cast<double>(ceil_div(run, width));
  if (pattern.kind == Kind::kRuns) return (2 + 1.5 * vectors) / run;
  if (pattern.kind != Kind::kTranspose) return (2 + 2.5 * vectors) / run;
  const int64_t across = volume(pattern.along_source);
  const auto steps = static_cast<double>(ceil_div(across * element_bytes, kTransposeBytes));
  return (4 + vectors * (4 + steps * (3 + width))) / static_cast<double>(run * across);
}

}  // namespace brook::compute::contraction
