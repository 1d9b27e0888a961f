#include "runtime/fused_tail.h"

#include <algorithm>
#include <cmath>

#include "graph/evaluator.h"

namespace brook {
namespace {

using compile::Fusion;
using compute::Elementwise;
using compute::map;
using Role = Fusion::Role;

class TailReader {
 public:
  TailReader(const Fusion& fusion, std::span<const Value> inputs, const Shape& product,
             bool may_fold)
      : fusion_(fusion), inputs_(inputs), may_fold_(may_fold), tail_{product} {}

  std::optional<Tail> read() {
    if (!std::all_of(fusion_.members.begin() + 1, fusion_.members.end(),
                     [&](const Fusion::Member& member) { return apply(member); })) {
      return std::nullopt;
    }
    // With an infinite scale, scaling the terms of a sum is not scaling the sum.
    const auto is_finite = [](float x) { return std::isfinite(x); };
    if (tail_.scale.defined() && !std::ranges::all_of(tail_.scale.elements<float>(), is_finite)) {
      return std::nullopt;
    }
    return std::move(tail_);
  }

 private:
  bool apply(const Fusion::Member& member) {
    if (member.role == Role::kView) return reshape(member);
    if (member.role == Role::kBatchNorm) return normalize(member);
    if (member.operands.size() == 1) {
      tail_.low = 0;
      if (member.function == Elementwise::kRelu6) tail_.high = 6;
      return true;
    }
    const int other = std::min(member.operands[0], member.operands[1]);
    const Shape& shape = inputs_[other].shape();
    if (member.role == Role::kBiasAdd && !is_channel_vector(other)) return false;
    if (member.role == Role::kAddN && shape != tail_.shape) return false;
    if (compile::period_of(shape, tail_.shape) == 0) return false;
    tail_.shape = broadcast_shapes(tail_.shape, shape);
    switch (member.function) {
      case Elementwise::kAdd:
        return add(other, member.role == Role::kBiasAdd);
      case Elementwise::kSub:
        return is_foldable(other) && add_bias(map(Elementwise::kNeg, {fold(other)}));
      case Elementwise::kDiv:
        return is_foldable(other) && multiply(map(Elementwise::kReciprocal, {fold(other)}));
      default:
        return is_foldable(other) && multiply(fold(other));
    }
  }

  // A view reads no elements, so any address will do.
  bool reshape(const Fusion::Member& member) {
    std::vector<Value> inputs = {Value::borrow(DType::kFloat32, tail_.shape, this, nullptr)};
    if (member.operands.size() > 1) inputs.push_back(inputs_[member.operands[1]]);
    tail_.shape = evaluate(*member.def, member.attrs, std::move(inputs))[0].shape();
    return true;
  }

  bool normalize(const Fusion::Member& member) {
    const auto& operands = member.operands;
    const auto suits = [&](int input) { return is_channel_vector(input) && is_foldable(input); };
    if (tail_.shape.rank() != std::ssize(member.attrs["data_format"].as_string()) ||
        !std::all_of(operands.begin() + 1, operands.end(), suits)) {
      return false;
    }
    const Value epsilon = Value::number(DType::kFloat32, member.attrs["epsilon"].as_float());
    const Value spread = map(Elementwise::kAdd, {fold(operands[4]), epsilon});
    return add_bias(map(Elementwise::kNeg, {fold(operands[3])})) &&
           multiply(
               map(Elementwise::kMul, {fold(operands[1]), map(Elementwise::kRsqrt, {spread})})) &&
           add_bias(fold(operands[2]));
  }

  bool add(int input, bool is_bias) {
    const int64_t size = inputs_[input].size();
    const bool is_whole = size == tail_.shape.num_elements() && !is_bias;
    const bool is_one_row = !tail_.shape.empty() && size == tail_.shape.back();
    if (is_foldable(input) && (!is_whole || is_one_row)) return add_bias(fold(input));
    if (is_whole && tail_.residual_input < 0) {
      tail_.residual_input = input;
      return true;
    }
    return !tail_.bias.defined() && std::exchange(tail_.bias_input, input) < 0;
  }

  bool add_bias(const Value& term) {
    tail_.bias = tail_.bias.defined() ? map(Elementwise::kAdd, {tail_.bias, term}) : term;
    return tail_.bias_input < 0;
  }

  bool multiply(const Value& factor) {
    tail_.scale = tail_.scale.defined() ? map(Elementwise::kMul, {tail_.scale, factor}) : factor;
    if (tail_.bias.defined()) tail_.bias = map(Elementwise::kMul, {tail_.bias, factor});
    return tail_.bias_input < 0 && tail_.residual_input < 0;
  }

  bool is_channel_vector(int input) const {
    return tail_.shape.rank() >= 2 && inputs_[input].shape() == Shape{tail_.shape.back()};
  }
  bool is_foldable(int input) const { return may_fold_ && fusion_.is_steady[input]; }
  Value fold(int input) {
    tail_.folded.push_back(input);
    return inputs_[input].reshaped({inputs_[input].size()});
  }

  const Fusion& fusion_;
  std::span<const Value> inputs_;
  bool may_fold_;
  Tail tail_;
};

}  // namespace

std::optional<Tail> read_tail(const Fusion& fusion, std::span<const Value> inputs,
                              const Shape& product, bool may_fold) {
  return TailReader(fusion, inputs, product, may_fold).read();
}

}  // namespace brook
