// An epilogue computes clamp(scale * product + bias + residual). Scales and steady terms are folded
// ahead; of the terms that change from run to run, one may be the bias and one the residual.

#include <algorithm>
#include <unordered_map>

#include "compile/outline.h"
#include "compile/passes.h"

namespace brook::compile {
namespace {

using compute::Elementwise;
using Role = Fusion::Role;

constexpr size_t kMostMembers = 16;

bool is_steady(const Edge& edge) { return edge.op->is_steady; }

// The longest chain of sole users that the epilogue of a product can do.
class Chain {
 public:
  explicit Chain(Op& product) : members_{&product} {}

  std::vector<Op*> grow(FunctionRef<bool(const Op&)> is_free) {
    while (members_.size() < kMostMembers && !is_clamped_) {
      const Op& last = *members_.back();
      if (last.uses != 1 || last.user == nullptr || !is_free(*last.user) || !admit(*last.user)) {
        break;
      }
      members_.push_back(last.user);
    }
    while (members_.back()->is_view()) members_.pop_back();
    return members_;
  }

 private:
  const Op& product() const { return *members_[0]; }

  bool admit(const Op& op) {
    const Role role = role_of(op);
    if (role == Role::kNone || op.uses == 0 || op.has_other_uses) return false;
    const bool is_first = op.inputs[0].op == members_.back();
    const Edge& other = is_first ? op.inputs.back() : op.inputs[0];
    switch (role) {
      case Role::kView:
        return is_first;
      case Role::kBatchNorm:
        has_bias_ = is_first && may_scale_channels() &&
                    std::all_of(op.inputs.begin() + 1, op.inputs.end(), is_steady);
        return has_bias_;
      case Role::kBiasAdd:
        return is_first && admit_term(other, true);
      case Role::kAddN:
        return op.inputs.size() == 2 && admit_term(other, false);
      case Role::kBroadcast:
        return admit_function(function_of(op), is_first, other);
      default:
        return false;
    }
  }

  bool admit_function(Elementwise function, bool is_first, const Edge& other) {
    switch (function) {
      case Elementwise::kRelu:
      case Elementwise::kRelu6:
        return is_clamped_ = true;
      case Elementwise::kAdd:
        return admit_term(other, false);
      case Elementwise::kSub:
        return is_first && is_steady(other) && is_per_channel(other) && admit_term(other, true);
      case Elementwise::kDiv:
        return is_first && admit_scale(other);
      case Elementwise::kMul:
        return admit_scale(other);
      default:
        return false;
    }
  }

  // kUnknown unless the shapes are known.
  int64_t period(const Edge& operand) const {
    const PartialShape& own = operand.shape();
    const PartialShape& result = members_.back()->output().shape();
    if (!own.is_fully_known()) return kUnknown;
    if (own.num_elements() == 1) return 1;
    return result.is_fully_known() ? period_of(own.dims(), result.dims()) : kUnknown;
  }

  bool is_per_channel(const Edge& operand) const {
    const int64_t count = period(operand);
    const PartialShape& result = members_[0]->output().shape();
    return count == kUnknown || count == 1 || (result.rank() > 0 && count == result.dim(-1));
  }

  bool admit_term(const Edge& term, bool is_bias) {
    const int64_t count = period(term);
    const PartialShape& result = members_.back()->output().shape();
    const bool is_whole = count != kUnknown && count == result.num_elements();
    // A bias over several axes is fast only if they are all the weights', as in a dense layer.
    const bool may_span_axes = product().is("Einsum") && is_steady(product().inputs[1]);
    if (count == 0 || !(is_whole || is_per_channel(term) || may_span_axes)) return false;
    if (is_steady(term) && (!is_whole || is_per_channel(term))) {
      has_bias_ = !has_live_bias_;
      return has_bias_;
    }
    if (!is_bias && (is_whole || count == kUnknown)) return !std::exchange(has_residual_, true);
    return !has_bias_ && !std::exchange(has_live_bias_, true);
  }

  bool admit_scale(const Edge& scale) const {
    if (!is_steady(scale) || has_residual_ || has_live_bias_) return false;
    if (period(scale) == 1 && !product().is_convolution()) return true;
    return may_scale_channels() && is_per_channel(scale);
  }

  // Whether the weights are steady and have the output's channels on their last axis.
  bool may_scale_channels() const {
    const Op& op = product();
    if (has_residual_ || has_live_bias_ || !is_steady(op.inputs[1])) return false;
    if (op.is_matrix_product())
      return !op.attrs[op.is("MatMul") ? "transpose_b" : "adj_y"].as_bool();
    return op.is_convolution();
  }

  std::vector<Op*> members_;
  bool has_bias_ = false;
  bool has_live_bias_ = false;
  bool has_residual_ = false;
  bool is_clamped_ = false;
};

// A chain runs where its last member did. It must not move past a write, which would then have to
// copy the variables that the chain reads, nor past a loop's test.
void fuse_region(Unit& unit, Region& region) {
  count_uses(region);
  std::unordered_map<const Op*, int> stretch;  // Only of the ops that are in no chain yet.
  int barriers = 0;
  for (const Op* op : region.ops) {
    barriers += op->is_barrier() ? 1 : 0;
    if (op->is_pure) stretch[op] = barriers;
  }
  std::unordered_map<const Op*, std::vector<Op*>> chains;  // By their last members.
  for (Op* op : region.ops) {
    if (role_of(*op) != Role::kProduct || op->uses == 0) continue;
    const std::vector<Op*> members = Chain(*op).grow([&](const Op& next) {
      const auto found = stretch.find(&next);
      return found != stretch.end() && found->second == stretch.at(op);
    });
    if (members.size() == 1 && !is_steady(op->inputs[1])) continue;
    for (const Op* member : members) stretch.erase(member);
    chains[members.back()] = members;
  }
  if (chains.empty()) return;
  for (Op* op : std::exchange(region.ops, {})) {
    if (const auto chain = chains.find(op); chain != chains.end()) {
      region.ops.push_back(&outline(unit, Fusion::Kind::kProduct, chain->second));
    } else if (!op->is_pure || stretch.contains(op)) {
      region.ops.push_back(op);
    }
  }
  follow_replacements(region);
}

}  // namespace

void fuse_products(Unit& unit) {
  for_each_region(unit.root, [&](Region& region) { fuse_region(unit, region); });
}

}  // namespace brook::compile
