// Sees the tensors of a fusion as one matrix, and writes its members as a TileProgram.

#include <algorithm>
#include <array>
#include <optional>

#include "compute/tile_program.h"
#include "runtime/fused.h"

namespace brook {
namespace {

using compile::Fusion;
using compute::Elementwise;
using compute::TileProgram;
using Role = Fusion::Role;

// A tile is at least one row, and a row of more than this would not stay in the cache.
constexpr int64_t kMostColumns = 1 << 15;
// Copying shorter rows into a tile, one by one, costs more than fusing saves.
constexpr int64_t kLeastGatheredColumns = 8;

class MapPlan final : public FusedPlan {
 public:
  struct Result {
    Shape shape;
    SmallVector<int, 4> donors;  // The inputs whose memory it may take.
  };

  MapPlan(int64_t rows, int64_t columns) : program(rows, columns) {}

  void run(KernelContext& c, const compute::FirstReads& /*next*/) const override {
    SmallVector<const void*, 16> inputs;
    for (int i = 0; i < c.num_inputs(); ++i) inputs.push_back(c.input(i).data());
    for (const float& constant : constants) inputs.push_back(&constant);
    SmallVector<void*, 8> outputs;
    for (int i = 0; i < c.num_outputs(); ++i) {
      const Result& result = results[i];
      const int* donor = std::ranges::find_if(
          result.donors, [&](int input) { return c.input(input).is_unique(); });
      Value& output = donor == result.donors.end()
                          ? c.allocate_output(i, result.shape)
                          : c.reuse_input_or_allocate({*donor}, i, result.shape);
      outputs.push_back(output.mutable_data());
    }
    program.run(inputs.data(), outputs.data());
  }

  TileProgram program;
  std::vector<float> constants;  // Further inputs of the program.
  std::vector<Result> results;
};

// How a tensor lies in the matrix whose columns are the axes of `whole` from `split` on.
struct Layout {
  TileProgram::Rows rows;
  bool has_columns;
};

std::optional<Layout> layout_of(const Shape& own, const Shape& whole, int split) {
  const Shape shape = Shape(whole.rank() - own.rank(), 1) + own;
  const int64_t columns = product(shape, split, shape.rank());
  if (columns != 1 && columns != product(whole, split, whole.rank())) return std::nullopt;
  int begin = 0;
  int end = split;
  while (begin < end && shape[begin] == 1) ++begin;
  while (begin < end && shape[end - 1] == 1) --end;
  if (!std::equal(shape.begin() + begin, shape.begin() + end, whole.begin() + begin)) {
    return std::nullopt;
  }
  return Layout{{product(shape, begin, end), product(whole, end, split)}, columns != 1};
}

class Planner {
 public:
  Planner(const Fusion& fusion, const KernelContext& context) : fusion_(fusion), c_(context) {}

  std::unique_ptr<FusedPlan> plan() {
    if (!find_shapes() || whole_.num_elements() == 0) return nullptr;
    const int split = choose_split();
    if (split < 0) return nullptr;
    plan_ = std::make_unique<MapPlan>(product(whole_, 0, split), columns(split));
    for (int i = 0; i < c_.num_inputs(); ++i) ids_.push_back(add_input(i, split));
    for (const Fusion::Member& member : fusion_.members) ids_.push_back(add_member(member));
    TileProgram& program = plan_->program;
    for (int i = 0; i < std::ssize(fusion_.results); ++i) {
      const int result = fusion_.results[i];
      const bool is_exact = program.size_of(ids_[result]) == shapes_[result].num_elements();
      if (!is_exact || !program.set_output(ids_[result], i)) return nullptr;
    }
    program.finish();
    for (const int result : fusion_.results) {
      MapPlan::Result& planned = plan_->results.emplace_back(MapPlan::Result{shapes_[result]});
      for (int i = 0; i < c_.num_inputs(); ++i) {
        if (ids_[i] >= 0 && program.may_overwrite(ids_[i], ids_[result]))
          planned.donors.push_back(i);
      }
    }
    return std::move(plan_);
  }

 private:
  static bool reduces(Role role) {
    return role == Role::kSum || role == Role::kMean || role == Role::kBiasAddGrad;
  }
  bool holds_data(int input) const { return !is_integer(c_.input(input).dtype()); }
  int64_t columns(int split) const { return product(whole_, split, whole_.rank()); }

  // The pass has seen to it that a sum is over the last axis, or over all the others.
  bool sums_each_row(const Fusion::Member& member) const {
    if (member.role == Role::kBiasAddGrad) return false;
    const int64_t axis = c_.input(member.operands[1]).int_at(0);
    return axis == -1 || axis == shapes_[member.operands[0]].rank() - 1;
  }

  std::optional<Shape> shape_of(const Fusion::Member& member) const {
    Shape shape = shapes_[member.operands[0]];
    const int rank = shape.rank();
    if (reduces(member.role)) {
      if (rank < (sums_each_row(member) ? 1 : 2)) return std::nullopt;
      const bool keeps = member.role != Role::kBiasAddGrad && member.attrs["keep_dims"].as_bool();
      return sums_each_row(member) ? shape.slice(0, rank - 1) + Shape(keeps ? 1 : 0, 1)
                                   : Shape(keeps ? rank - 1 : 0, 1) + Shape{shape.back()};
    }
    if (member.role == Role::kTile) {
      shape.back() = c_.input(member.operands[1]).int_at(rank - 1);
      return shape;
    }
    for (int i = 1; i < member.operands.size(); ++i) {
      const Shape& other = shapes_[member.operands[i]];
      const bool suits = member.role == Role::kBiasAdd
                             ? rank >= 2 && other == Shape{shape.back()}
                             : member.role == Role::kBroadcast || other == shape;
      if (!suits) return std::nullopt;
      shape = broadcast_shapes(shape, other);
    }
    return shape;
  }

  bool find_shapes() {
    for (int i = 0; i < c_.num_inputs(); ++i) {
      shapes_.push_back(c_.input(i).shape());
      if (holds_data(i)) whole_ = broadcast_shapes(whole_, shapes_[i]);
    }
    for (const Fusion::Member& member : fusion_.members) {
      const std::optional<Shape> shape = shape_of(member);
      if (!shape) return false;
      shapes_.push_back(*shape);
      if (!reduces(member.role)) whole_ = broadcast_shapes(whole_, *shape);
      needs_last_axis_ |= reduces(member.role) || member.role == Role::kTile;
    }
    return std::ranges::all_of(fusion_.members, [&](const Fusion::Member& member) {
      return !reduces(member.role) || shapes_[member.operands[0]] == whole_;
    });
  }

  bool suits(int split, bool may_gather) const {
    if (columns(split) > kMostColumns) return false;
    for (int i = 0; i < c_.num_inputs(); ++i) {
      if (!holds_data(i)) continue;
      const std::optional<Layout> layout = layout_of(shapes_[i], whole_, split);
      if (!layout) return false;
      const int64_t rows = layout->rows.count;
      const bool is_gathered = rows != 1 && rows != product(whole_, 0, split);
      if (is_gathered && !(may_gather && columns(split) >= kLeastGatheredColumns)) return false;
    }
    return true;
  }

  // The shortest rows that every input can be read in; -1 if there are none.
  int choose_split() const {
    const int rank = whole_.rank();
    if (needs_last_axis_) return suits(rank - 1, true) ? rank - 1 : -1;
    for (const bool may_gather : {false, true}) {
      for (int split = rank; split >= 0; --split) {
        if (suits(split, may_gather)) return split;
      }
    }
    return -1;
  }

  TileProgram::Id add_input(int i, int split) {
    const auto layout = holds_data(i) ? layout_of(shapes_[i], whole_, split) : std::nullopt;
    if (!layout) return -1;
    return plan_->program.input(i, c_.input(i).dtype(), layout->rows, layout->has_columns);
  }

  TileProgram::Id add_constant(float value) {
    const int index = c_.num_inputs() + static_cast<int>(plan_->constants.size());
    plan_->constants.push_back(value);
    return plan_->program.input(index, DType::kFloat32, {}, false);
  }

  TileProgram::Id add_member(const Fusion::Member& member) {
    TileProgram& program = plan_->program;
    SmallVector<TileProgram::Id, 4> ids;
    for (const int operand : member.operands) ids.push_back(ids_[operand]);
    const auto binary = [&](Elementwise function, TileProgram::Id a, TileProgram::Id b) {
      return program.map(function, std::array{a, b});
    };
    switch (member.role) {
      case Role::kSum:
      case Role::kBiasAddGrad:
        return sums_each_row(member) ? program.sum_each_row(ids[0])
                                     : program.sum_each_column(ids[0]);
      case Role::kMean:
        return binary(Elementwise::kDiv, program.sum_each_row(ids[0]),
                      add_constant(static_cast<float>(whole_.back())));
      case Role::kTile:
        return program.spread(ids[0]);
      case Role::kLeakyRelu:
        return binary(member.function, ids[0],
                      add_constant(static_cast<float>(member.attrs["alpha"].as_float())));
      case Role::kAddN:
        for (int i = 1; i < ids.size(); ++i) ids[0] = binary(Elementwise::kAdd, ids[0], ids[i]);
        return ids[0];
      default:
        return program.map(member.function, ids);
    }
  }

  const Fusion& fusion_;
  const KernelContext& c_;
  std::vector<Shape> shapes_;  // These two are of the inputs, and then of the members.
  std::vector<TileProgram::Id> ids_;
  Shape whole_;
  bool needs_last_axis_ = false;
  std::unique_ptr<MapPlan> plan_;
};

}  // namespace

std::unique_ptr<FusedPlan> plan_map(const Fusion& fusion, const KernelContext& context) {
  return Planner(fusion, context).plan();
}

}  // namespace brook
