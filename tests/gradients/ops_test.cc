// Runs the cases of cases.h. One op's: --gtest_filter='*/MatMul_*'.

#include <set>

#include "brook/gradient_check.h"
#include "brook/gradients.h"
#include "core/errors.h"
#include "gradients/cases.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"

namespace brook::testing {
namespace {

bool is_continuous(const Tensor& x) { return is_floating(x.dtype()) || is_complex(x.dtype()); }

TensorFunction function_of(const GradientCase& one) {
  if (one.function) return one.function;
  return [&one](const Tensors& inputs) { return raw_op(one.op, inputs, one.attrs); };
}

// The inputs, then a seed for each result.
Tensors with_seeds(const GradientCase& one) {
  Tensors all = one.inputs;
  for (const Tensor& result : function_of(one)(one.inputs)) {
    all.push_back(is_continuous(result)
                      ? random_tensor(result.dtype(), result.shape(), {.seed = all.size()})
                      : result);
  }
  return all;
}

enum class By { kTape, kGraph };

// From the inputs and seeds to the gradients of the continuous inputs.
TensorFunction gradient_of(const GradientCase& one, By by) {
  return [&one, by](const Tensors& all) {
    Tensors inputs;
    Tensors sources;
    GradientTape tape;
    for (size_t i = 0; i < one.inputs.size(); ++i) {
      inputs.push_back(is_continuous(all[i]) ? identity(all[i]) : all[i]);
      if (is_continuous(all[i])) tape.watch(sources.emplace_back(inputs.back()));
    }
    const Tensors results = function_of(one)(inputs);
    const GradientOptions options = {.seeds = {all.begin() + std::ssize(inputs), all.end()},
                                     .unconnected_is_zero = true};
    Tensors dense;
    for (const Gradient& gradient : by == By::kTape ? tape.gradients(results, sources, options)
                                                    : gradients(results, sources, options)) {
      dense.push_back(gradient.dense());
    }
    return dense;
  };
}

enum class Known { kShape, kRank, kNothing };

// Traces `function` and calls it. Inputs that are not continuous stay constants.
Tensors run_as_graph(const TensorFunction& function, const Tensors& inputs, Known known) {
  Tensors arguments;
  TracedBody traced = [&] {
    FunctionTrace trace;
    Tensors parameters = inputs;
    for (Tensor& parameter : parameters) {
      if (!is_continuous(parameter)) continue;
      arguments.push_back(parameter);
      const PartialShape shape = known == Known::kShape  ? parameter.static_shape()
                                 : known == Known::kRank ? PartialShape::unknown(parameter.rank())
                                                         : PartialShape::unknown();
      parameter = trace.add_parameter({parameter.dtype(), shape});
    }
    return trace.finish(function(parameters));
  }();
  arguments.insert(arguments.end(), traced.captures.begin(), traced.captures.end());
  return apply_call(make_function("gradient", std::move(traced.body)), arguments);
}

class AppliedOps final : public Recorder {
 public:
  AppliedOps() { active_recorders().push_back(this); }
  ~AppliedOps() { std::erase(active_recorders(), this); }
  void record(const OpDef& def, const Attrs&, std::span<const Tensor>,
              std::span<const Tensor>) override {
    names.insert(def.name);
  }

  std::set<std::string> names;
};

class OpGradient : public ::testing::TestWithParam<size_t> {};

TEST_P(OpGradient, MatchesFiniteDifferences) {
  const GradientCase& one = all_gradient_cases()[GetParam()];
  {
    const AppliedOps applied;
    function_of(one)(one.inputs);
    ASSERT_TRUE(applied.names.contains(one.op)) << "the case does not apply its op";
  }
  const GradientCheck first = check_gradients(function_of(one), one.inputs);
  ASSERT_TRUE(first.passed) << "first order " << first.to_string();

  const Tensors all = with_seeds(one);
  const Tensors expected = gradient_of(one, By::kTape)(all);
  for (const Known known : {Known::kShape, Known::kRank, Known::kNothing}) {
    SCOPED_TRACE(format("in a graph that knows {}", known == Known::kShape  ? "shapes"
                                                    : known == Known::kRank ? "ranks"
                                                                            : "no ranks"));
    const Tensors actual = run_as_graph(gradient_of(one, By::kGraph), all, known);
    for (size_t i = 0; i < expected.size(); ++i) expect_close(actual[i], expected[i]);
  }

  if (!one.second_order) return;
  const GradientCheck second = check_gradients(gradient_of(one, By::kTape), all);
  EXPECT_TRUE(second.passed) << "second order (the seeds follow the inputs) " << second.to_string();
}

INSTANTIATE_TEST_SUITE_P(, OpGradient, ::testing::Range<size_t>(0, all_gradient_cases().size()),
                         [](const auto& info) {
                           return format("{}_{}", all_gradient_cases()[info.param].op, info.param);
                         });

}  // namespace
}  // namespace brook::testing
