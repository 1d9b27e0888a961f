// The strategy of vector kernels: for each box, pack, multiply and store.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "compute/contraction/box_grid.h"
#include "compute/contraction/box_lines.h"
#include "compute/contraction/box_program.h"
#include "compute/contraction/choose_scheme.h"
#include "compute/contraction/finish.h"
#include "compute/contraction/strategy.h"
#include "compute/contraction/weight_schedule.h"
#include "compute/contraction/workspace.h"
#include "core/allocator.h"
#include "core/parallel.h"

namespace brook::compute::contraction {
namespace {

// The most memory for the results of the shares of a split sum.
constexpr int64_t kMaxShareBytes = 6 << 20;
// A result of this size will not stay in the caches, so it is written past them.
constexpr int64_t kStreamedBytes = 12 << 20;
// From these sizes, a tile asks for its part of the result before it starts on its sum.
constexpr int64_t kPrefetchedBytes = 256 << 10;
constexpr int kTermsToPrefetch = 12;

// The arguments of one run, with the operands in the scheme's order.
struct Call {
  const void* a;
  const void* b;
  void* c;
  const Epilogue& epilogue;
};

class Boxes final : public Strategy {
 public:
  Boxes(const Contraction& problem, const Choice& choice)
      : scheme_(choice.scheme),
        conjugate_{problem.conjugate_a, problem.conjugate_b},
        is_parallel_(choice.cycles >= kMinParallelCycles),
        grid_(choice.scheme, choice.blocking),
        a_shape_bits_(grid_.shape_bits(&Axis::a)),
        b_shape_bits_(grid_.shape_bits(&Axis::b)) {
    const Scheme& scheme = scheme_;
    const auto rows = static_cast<int64_t>(Sizes(choice.blocking.box).rows);
    programs_.reserve(grid_.shapes());
    bool is_aligned = grid_.is_aligned(kAlignment / scheme.real_bytes());
    for (int shape = 0; shape < grid_.shapes(); ++shape) {
      const BoxProgram& program = programs_.emplace_back(scheme, grid_.axes_of(shape), rows);
      buffers_.a = std::max(buffers_.a, program.packed_bytes(&Axis::a));
      buffers_.b = std::max(buffers_.b, program.packed_bytes(&Axis::b));
      buffers_.c = std::max(buffers_.c, program.packed_bytes(&Axis::c));
      buffers_.staging = std::max(buffers_.staging, program.staging_bytes());
      is_aligned &= program.is_aligned();
    }
    if (scheme.constant_a) packed_box_bytes_ = std::exchange(buffers_.a, 0);
    if (scheme.constant_b) packed_box_bytes_ = std::exchange(buffers_.b, 0);
    const int64_t result_bytes = footprint(scheme.axes, &Axis::c) * scheme.real_bytes();
    // None of this depends on the number of threads.
    if (scheme.splits_sum && is_parallel_) {
      const auto affordable =
          static_cast<int64_t>(std::min(2 * choice.cycles / kMinParallelCycles, 1e9));
      shares_ = std::min({kMaxShares, grid_.steps(), affordable, kMaxShareBytes / result_bytes});
      shares_ = shares_ > 2 ? shares_ / 2 * 2 : std::max<int64_t>(shares_, 1);
    }
    may_stream_ =
        is_aligned && result_bytes >= kStreamedBytes && grid_.steps() == grid_.steps_across();
    prefetches_c_ = result_bytes >= kPrefetchedBytes && Sizes(scheme.axes).sums >= kTermsToPrefetch;
    for (int i = 0; i < 2; ++i) {
      if (!choice.blocking.looks_ahead[i] || grid_.tasks() * grid_.steps() == 1) continue;
      if (is_prepacked(i == 0)) continue;
      lines_[i] = lines_of(grid_.axes_of(0), i == 0 ? &Axis::a : &Axis::b, scheme.stored_bytes);
    }
    const Sizes n(scheme.axes);
    const double uses = scheme.constant_a ? n.columns : n.rows;
    if (problem.constant_b && shares_ == 1 && uses > kUsesToLookAhead) {
      weights_ = WeightSchedule(grid_, packed_box_bytes_, threads_to_use());
    }
  }

  void run(const void* a, const void* b, void* c, const Epilogue& epilogue) const override {
    const Call call = {scheme_.swapped ? b : a, scheme_.swapped ? a : b, c, epilogue};
    const int threads = threads_to_use();
    if (threads == 1 && shares_ == 1) {
      Workspace alone;
      alone.opened(buffers_);
      for (int64_t task = 0; task < grid_.tasks(); ++task) run_task(call, task, alone, 0);
      return;
    }
    const Scratch scratch(threads * sizeof(Workspace));
    auto* workspaces = scratch.data<Workspace>();
    std::uninitialized_default_construct_n(workspaces, threads);
    if (shares_ > 1) return run_split(call, workspaces, threads);
    for_each(grid_.tasks(), threads, [&](int64_t task, int thread) {
      run_task(call, task, workspaces[thread].opened(buffers_), thread);
    });
  }

  std::string describe() const override {
    return contraction::describe(scheme_, grid_.axes_of(0)) +
           (shares_ > 1 ? ", sum split in " + std::to_string(shares_) : "");
  }

  int64_t scratch_bytes() const override {
    return threads_to_use() * buffers_.total() + share_bytes();
  }

  int64_t packed_b_bytes() const override { return packed_box_bytes_ * grid_.constant_boxes(); }

  void pack_b(const void* b, void* packed) const override {
    if (packed_box_bytes_ == 0) return;
    parallel_for(grid_.constant_boxes(), packed_box_bytes_ / 4.0, [&](int64_t begin, int64_t end) {
      const Scratch staging(buffers_.staging);
      for (int64_t i = begin; i < end; ++i) {
        const Box box = grid_.constant_box(i);
        const int64_t origin = scheme_.constant_a ? box.origin.a : box.origin.b;
        programs_[box.shape].pack(
            scheme_.constant_a ? &Axis::a : &Axis::b, advanced(b, origin * scheme_.stored_bytes),
            advanced(packed, box.constant * packed_box_bytes_), staging.data());
      }
    });
  }

  FirstReads first_reads(const void* packed) const override { return weights_.first_reads(packed); }

 private:
  template <class Body>
  static void for_each(int64_t count, int threads, const Body& body) {
    if (threads > 1) {
      const ThreadLimit limit(threads);
      return parallel_tasks(count, body);
    }
    for (int64_t i = 0; i < count; ++i) body(i, 0);
  }

  int64_t share_bytes() const { return shares_ > 1 ? shares_ * grid_.tasks() * buffers_.c : 0; }

  int threads_to_use() const {
    if (!is_parallel_) return 1;
    const int64_t affordable =
        std::max<int64_t>(1, (kMaxScratchBytes - share_bytes()) / (buffers_.total() + 1));
    return static_cast<int>(
        std::min<int64_t>({max_threads(), grid_.tasks() * shares_, affordable}));
  }

  bool is_prepacked(bool is_a) const {
    return packed_box_bytes_ != 0 && (is_a ? scheme_.constant_a : scheme_.constant_b);
  }

  // Where an operand's part of a box is in the caller's memory.
  const void* source_of(bool is_a, const Call& call, const Box& box) const {
    const int64_t origin = is_a ? box.origin.a : box.origin.b;
    return static_cast<const char*>(is_a ? call.a : call.b) +
           (is_prepacked(is_a) ? box.constant * packed_box_bytes_ : origin * scheme_.stored_bytes);
  }

  // Where the kernels find it. Packs it, unless that has been done.
  template <bool kIsA>
  const void* operand(const Call& call, const Box& box, Workspace& space) const {
    const void* source = source_of(kIsA, call, box);
    if ((kIsA ? buffers_.a : buffers_.b) == 0) return source;
    PackedBox& packed = kIsA ? space.a : space.b;
    const int shape = box.shape & (kIsA ? a_shape_bits_ : b_shape_bits_);
    if (packed.source != source || packed.shape != shape) {
      programs_[box.shape].pack(kIsA ? &Axis::a : &Axis::b, source, packed.data, space.staging);
      packed = {packed.data, source, shape};
    }
    return packed.data;
  }

  // What the box after the one at `step` of the task `index` needs and this one lacks.
  Lookahead lookahead(const Call& call, const Box& box, int64_t index, int64_t step,
                      int thread) const {
    Lookahead ahead;
    const auto& following = call.epilogue.next;
    weights_.add_to(
        ahead, index, step, scheme_.constant_a ? call.a : call.b,
        thread < std::ssize(following) ? following[thread] : std::span<const std::byte>());
    if (lines_[0].empty() && lines_[1].empty()) return ahead;
    const bool is_last = step + 1 == grid_.steps();
    if (is_last && ++index == grid_.tasks()) return ahead;
    const Box next = grid_.step(grid_.task(index), is_last ? 0 : step + 1);
    for (int i = 0; i < 2; ++i) {
      const void* source = source_of(i == 0, call, next);
      if (lines_[i].empty() || source == source_of(i == 0, call, box)) continue;
      ahead.tensors[ahead.count++] = {static_cast<const char*>(source), lines_[i].data(),
                                      lines_[i].data() + lines_[i].size()};
    }
    return ahead;
  }

  void multiply(const Call& call, const Box& box, Workspace& space, const Output& output,
                Lookahead ahead) const {
    const void* a = operand<true>(call, box, space);
    const void* b = operand<false>(call, box, space);
    programs_[box.shape].multiply(a, b, output, ahead);
  }

  void run_task(const Call& call, int64_t index, Workspace& space, int thread) const {
    const Box task = grid_.task(index);
    if (scheme_.buffer_c) {
      sum_steps(call, index, 0, grid_.steps(), space, space.c, thread);
      return store(call, task, space.c);
    }
    for (int64_t step = 0; step < grid_.steps(); ++step) {
      const Box box = grid_.step(task, step);
      multiply(call, box, space, output_of(call, box, step),
               lookahead(call, box, index, step, thread));
    }
    if (may_stream_) finish_streaming();
  }

  // Each box along the sum adds to what the earlier ones left in `c`.
  Output output_of(const Call& call, const Box& box, int64_t step) const {
    const Epilogue& epilogue = call.epilogue;
    const int64_t offset = box.origin.c * scheme_.real_bytes();
    Output output = {.c = advanced(call.c, offset), .alpha = epilogue.alpha.real(), .beta = 1};
    if (step < grid_.steps_across()) {
      output.beta = epilogue.beta.real();
      output.residual = advanced(epilogue.residual, offset);
      output.bias = advanced(epilogue.bias, box.origin.bias * scheme_.real_bytes());
    }
    if (step >= grid_.steps() - grid_.steps_across()) {
      output.low = epilogue.low;
      output.high = epilogue.high;
      output.clamps = has_bounds(epilogue);
    }
    output.streams = may_stream_ && output.beta == 0 && epilogue.residual != call.c &&
                     reinterpret_cast<uintptr_t>(call.c) % kAlignment == 0;
    output.prefetches = prefetches_c_ && !output.streams;
    return output;
  }

  void sum_steps(const Call& call, int64_t index, int64_t begin, int64_t end, Workspace& space,
                 void* sums, int thread) const {
    const Box task = grid_.task(index);
    for (int64_t step = begin; step < end; ++step) {
      const Box box = grid_.step(task, step);
      multiply(call, box, space, {.c = sums, .beta = step > begin ? 1.0 : 0.0},
               lookahead(call, box, index, step, thread));
    }
  }

  void store(const Call& call, const Box& task, const void* sums) const {
    const BoxProgram& program = programs_[task.shape];
    const Epilogue& epilogue = call.epilogue;
    if (scheme_.dtype == scheme_.real && is_plain(epilogue)) {
      return program.c().copy.run(sums, advanced(call.c, task.origin.c * scheme_.real_bytes()));
    }
    finish_sums(scheme_.dtype, conjugate_, sums, program.results(), call.c, task.origin, epilogue);
  }

  // Each share of a task's steps has its own sums. They are added in order, whoever made them.
  void run_split(const Call& call, Workspace* workspaces, int threads) const {
    const Scratch scratch(share_bytes());
    std::byte* sums = scratch.data();
    for_each(grid_.tasks() * shares_, threads, [&](int64_t index, int thread) {
      const int64_t share = index % shares_;
      sum_steps(call, index / shares_, grid_.steps() * share / shares_,
                grid_.steps() * (share + 1) / shares_, workspaces[thread].opened(buffers_),
                sums + index * buffers_.c, thread);
    });
    for_each(grid_.tasks(), share_bytes() > kMinParallelCycles ? threads : 1,
             [&](int64_t index, int) {
               const Box task = grid_.task(index);
               std::byte* total = sums + index * shares_ * buffers_.c;
               for (int64_t share = 1; share < shares_; ++share) {
                 add_sums(scheme_.real, total + share * buffers_.c, total,
                          programs_[task.shape].c().size);
               }
               store(call, task, total);
             });
  }

  Scheme scheme_;
  Conjugation conjugate_;
  bool is_parallel_;
  BoxGrid grid_;
  int a_shape_bits_;
  int b_shape_bits_;
  std::vector<BoxProgram> programs_;  // By the shape of a box.
  BufferSizes buffers_;
  int64_t packed_box_bytes_ = 0;  // Of one box of the constant operand, if that is packed ahead.
  int64_t shares_ = 1;
  std::array<std::vector<int32_t>, 2> lines_;  // Of a box of `a` and of `b`, if fetched ahead.
  WeightSchedule weights_;
  bool may_stream_ = false;
  bool prefetches_c_ = false;
};

}  // namespace

StrategyPtr plan_boxes(const Contraction& problem, const Choice& choice) {
  return std::make_shared<Boxes>(problem, choice);
}

}  // namespace brook::compute::contraction
