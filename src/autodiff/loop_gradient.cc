#include "autodiff/loop_gradient.h"

#include <algorithm>
#include <utility>

#include "autodiff/function_pullback.h"
#include "autodiff/liveness.h"
#include "autodiff/node_step.h"
#include "autodiff/region.h"
#include "autodiff/row_step.h"
#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "graph/lists.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

using Tensors = std::vector<Tensor>;
using Form = Layout::Form;

Tensor empty_list(DType dtype) {
  return op("EmptyTensorList", {kUnknown, kUnknown}, {{"element_dtype", dtype}});
}

// `element_shape` is needed for an empty list.
Tensor joined(const Tensor& list, const Tensor& element_shape, DType dtype) {
  return op("TensorListConcatV2", {list, element_shape, std::vector<int64_t>()},
            {{"element_dtype", dtype}});
}

// The variables of the backward loop are: the iterations left; the gradient of each carried
// variable; the history of each residual that changes; and for each invariant, the sum of its
// gradients so far, or if they are sparse, a list of their values and one of their indices.
class LoopGradient {
 public:
  LoopGradient(Step& step, Loop& loop)
      : step_(step), loop_(loop), steps_(steps_before(loop.results, loop.parameters)) {
    for (int i = 0; i < std::ssize(loop.parameters); ++i) {
      if (is_invariant(i)) invariants_.push_back(loop.parameters[i]);
    }
    indexed_ = read_rows_sparsely(steps_, invariants_);
  }

  Gradients run() {
    choose_variables();
    Gradients gradients(step_.num_inputs());
    if (!carried_.empty()) {
      pull_back_body();
      find_histories();
      const Tensors initial = initial_values();
      gradients = gradients_from(run_backward(initial));
    }
    for (int i = 0; i < step_.num_inputs(); ++i) {
      if (!is_invariant(i) || !step_.needs(i) || step_.raw_output_gradient(i).is_none()) continue;
      const Gradient direct = step_.raw_output_gradient(i);
      gradients[i] = gradients[i].is_none() ? direct : Gradient(add_n({gradients[i], direct}));
    }
    return gradients;
  }

 private:
  bool is_invariant(int i) const { return passed_on_by(loop_.results[i]) == loop_.parameters[i]; }

  // Marks each variable that a marked one leads to, in any number of iterations.
  std::vector<bool> closure(std::vector<bool> marks, const std::vector<Output>& from,
                            const std::vector<Output>& to, void (*follow)(Steps, KeySet&)) const {
    for (std::vector<bool> before; before != marks;) {
      before = marks;
      KeySet keys;
      for (size_t i = 0; i < marks.size(); ++i) {
        if (marks[i]) keys.insert(from[i]);
      }
      follow(steps_, keys);
      for (size_t i = 0; i < marks.size(); ++i) marks[i] = marks[i] || keys.contains(to[i]);
    }
    return marks;
  }

  void choose_variables() {
    dtypes_ = arrived_dtypes(step_);
    std::vector<bool> arrived;
    for (const DType dtype : dtypes_) arrived.push_back(dtype != DType::kInvalid);
    const std::vector<bool> depends =
        closure(step_.needed_inputs(), loop_.parameters, loop_.results, add_dependents);
    const std::vector<bool> matters =
        closure(arrived, loop_.results, loop_.parameters, add_dependencies);
    for (int i = 0; i < std::ssize(depends); ++i) {
      if (!depends[i] || !matters[i]) continue;
      if (!arrived[i]) dtypes_[i] = gradient_type(step_.input_type(i)).dtype;
      if (is_invariant(i)) {
        summed_.push_back(i);
      } else if (dtypes_[i] != DType::kInvalid) {
        carried_.push_back(i);
      } else {
        throw unimplemented("loop variable {} is a handle that changes, of an unknown dtype", i);
      }
    }
  }

  void pull_back_body() {
    std::vector<Target> targets;
    std::vector<Source> sources;
    for (const int i : carried_) {
      targets.push_back({loop_.results[i], dtypes_[i]});
      sources.push_back({loop_.parameters[i], dtypes_[i]});
    }
    for (const int i : summed_) sources.push_back({loop_.parameters[i]});
    pullback_ =
        pull_back(step_.request(), loop_.name, steps_, targets, sources, invariants_, residuals_);
  }

  // Whether variable `i` is the history of `tensor`, or for a null one, counts the iterations.
  bool is_history(int i, Output tensor) const {
    const Node& next = *passed_on_by(loop_.results[i]).node;
    if (next.num_inputs() != 2 || passed_on_by(next.input(0)) != loop_.parameters[i]) return false;
    if (tensor.node != nullptr) {
      return next.op() == "TensorListPushBack" && passed_on_by(next.input(1)) == tensor;
    }
    if ((next.op() != "AddV2" && next.op() != "Add") || step_.input_dtype(i) != DType::kInt32)
      return false;
    const std::optional<Value> increment = constant_value(next.input(1));
    return step_.static_input_shape(i).rank() == 0 && increment && increment->rank() == 0 &&
           increment->int_at(0) == 1;
  }

  // Uses the histories that the loop has, and adds the others.
  void find_histories() {
    const int count = step_.num_inputs();
    std::vector<Output> missing;
    const auto variable_for = [&](Output tensor) {
      for (int i = 0; i < count; ++i) {
        if (is_invariant(i) ? tensor == loop_.parameters[i] : is_history(i, tensor)) return i;
      }
      missing.push_back(tensor);
      return count + static_cast<int>(missing.size()) - 1;
    };
    counter_ = variable_for({});
    for (const Output& residual : residuals_) {
      const int i = variable_for(residual);
      holders_.push_back({i, i >= count || !is_invariant(i), static_type(residual)});
    }
    if (!missing.empty()) loop_.add_histories(missing);
  }

  const Layout& sum_layout(size_t k) const { return pullback_.layouts[carried_.size() + k]; }

  Tensors initial_values() {
    Tensors initial = {step_.output(counter_) - step_.input(counter_)};
    types_ = {{DType::kInt32, {}}};
    const auto add = [&](const Tensor& value, const TensorType& like) {
      types_.push_back({initial.emplace_back(value).dtype(), like.shape, like.contents});
    };
    for (const int i : carried_)
      add(step_.output_gradient(i), gradient_type(static_type(loop_.parameters[i])));
    for (const Holder& holder : holders_) {
      if (holder.is_history) add(step_.output(holder.variable), {DType::kVariant, {}});
    }
    for (size_t k = 0; k < summed_.size(); ++k) {
      const Layout& layout = sum_layout(k);
      if (layout.form == Form::kDense) {
        add(step_.input_zeros(summed_[k], layout.dtype),
            gradient_type(step_.input_type(summed_[k])));
      } else if (layout.form == Form::kSparse) {
        add(empty_list(layout.dtype), {DType::kVariant, {}});
        add(empty_list(DType::kInt64), {DType::kVariant, {}});
      }
    }
    return initial;
  }

  Tensors backward_iteration(Tensors variables) const {
    auto next = variables.begin() + 1 + std::ssize(carried_);
    Tensors arguments(variables.begin() + 1, next);
    for (const Holder& holder : holders_) {
      if (!holder.is_history) {
        arguments.push_back(step_.input(holder.variable));
        continue;
      }
      const Tensors popped =
          apply_op("TensorListPopBack", {*next, element_shape_tensor(holder.type.shape)},
                   {{"element_dtype", holder.type.dtype}});
      refine_type(output_of(popped[1]), holder.type);
      *next++ = popped[0];
      arguments.push_back(popped[1]);
    }
    const Gradients gradients =
        gradients_in(inline_call(*pullback_.function, arguments), pullback_.layouts);
    variables[0] = variables[0] - 1;
    for (size_t k = 0; k < carried_.size(); ++k) variables[1 + k] = gradients[k].dense();
    for (const Gradient& gradient : std::span(gradients).subspan(carried_.size())) {
      if (gradient.is_sparse()) {
        const IndexedSlices& slices = gradient.slices();
        for (const Tensor& part : {slices.values, cast(slices.indices, DType::kInt64)}) {
          *next = op("TensorListPushBack", {*next, part});
          ++next;
        }
      } else if (!gradient.is_none()) {
        *next = add_n({*next, gradient});
        ++next;
      }
    }
    return variables;
  }

  Tensors run_backward(const Tensors& initial) const {
    TracedBody condition =
        trace_body(types_, [](const Tensors& values) { return Tensors{values[0] > 0}; });
    TracedBody body =
        trace_body(types_, [&](const Tensors& values) { return backward_iteration(values); });
    return apply_while(loop_.name + "_gradient", std::move(condition), std::move(body), initial);
  }

  Gradients gradients_from(const Tensors& last) const {
    Gradients gradients(step_.num_inputs());
    auto next = last.begin() + 1;
    for (const int i : carried_) gradients[i] = *next++;
    next += std::ranges::count_if(holders_, &Holder::is_history);
    for (size_t k = 0; k < summed_.size(); ++k) {
      const int i = summed_[k];
      if (sum_layout(k).form == Form::kDense) gradients[i] = *next++;
      if (sum_layout(k).form != Form::kSparse) continue;
      const Tensor shape = step_.input_shape(i);
      const Tensor rows = concat({{kUnknown}, subscript(shape, {{1, {}}})}, 0);
      gradients[i] = IndexedSlices{joined(next[0], rows, sum_layout(k).dtype),
                                   joined(next[1], tensor({kUnknown}), DType::kInt64), shape};
      next += 2;
      if (indexed_.contains(loop_.parameters[i])) gradients[i] = gradients[i].dense();
    }
    return gradients;
  }

  // The forward variable that has a residual: as its history, or as an invariant.
  struct Holder {
    int variable;
    bool is_history;
    TensorType type;
  };

  Step& step_;
  Loop& loop_;
  std::vector<std::unique_ptr<Step>> steps_;
  std::vector<Output> invariants_;
  KeySet indexed_;             // The invariants whose gradient is sparse only within the loop.
  std::vector<DType> dtypes_;  // Of each variable's gradient.
  std::vector<int> carried_;   // The variables that change and lie between a source and a target,
  std::vector<int> summed_;    // and the invariants that do.
  Pullback pullback_;
  std::vector<Output> residuals_;
  std::vector<Holder> holders_;
  int counter_ = 0;
  std::vector<TensorType> types_;  // Of the backward loop's variables.
};

}  // namespace

Tensor first_history(Output tensor) {
  return tensor.node != nullptr
             ? empty_list(tensor.dtype())
             : op("Const", {}, {{"dtype", DType::kInt32}, {"value", brook::tensor(0)}});
}

Tensor next_history(const Tensor& history, Output tensor) {
  return tensor.node != nullptr ? op("TensorListPushBack", {history, to_tensor(tensor)})
                                : history + 1;
}

Gradients loop_gradients(Step& step, Loop& loop) { return LoopGradient(step, loop).run(); }

}  // namespace brook::autodiff
