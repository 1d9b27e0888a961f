#include <memory>
#include <thread>

#include "autodiff/helpers.h"
#include "core/memory_limit.h"

namespace brook::testing {
namespace {

TEST(GradientTape, FollowsOnlyWhatIsWatched) {
  const Tensor x = tensor(3.);
  const Tensor c = tensor(2.);
  const Tensor early = square(x);
  GradientTape tape;
  tape.watch(x);
  const std::vector<Gradient> slopes = tape.gradient(early * x * c + stop_gradient(x), {x, c});
  expect_close(slopes[0].dense(), tensor(18.));
  EXPECT_TRUE(slopes[1].is_none());
}

TEST(GradientTape, DifferentiatesAFunctionAfterRunningOutOfMemoryOnIt) {
  const Variable v(tensor(3.));
  const TracedFunction cube =
      trace([&](const Tensors&) -> Tensors { return {pow(v.read() * 1., 3.)}; }, {});
  const auto slope = [&] {
    GradientTape tape;
    return tape.gradient(cube({})[0], v);
  };
  expect_error(StatusCode::kResourceExhausted, "memory limit", [&] {
    const MemoryLimit nothing(size_t{0});
    slope();
  });
  expect_close(slope(), tensor(27.));
}

TEST(GradientTape, WatchesTrainableVariables) {
  const Variable w(tensor(2.));
  const Variable frozen(tensor(5.), {.trainable = false});
  GradientTape tape;
  GradientTape choosy({.watch_variables = false});
  choosy.watch(frozen);
  const Tensor y = w * w * frozen;
  w.assign(100);  // The gradient is taken where the values were read.
  EXPECT_EQ(tape.watched_variables().size(), 1);
  const std::vector<Gradient> chosen = choosy.gradient(y, {w, frozen});
  EXPECT_TRUE(chosen[0].is_none());
  expect_close(chosen[1].dense(), tensor(4.));
  expect_close(tape.gradient(y, w), tensor(20.));
}

TEST(GradientTape, GivesOneGradientUnlessPersistent) {
  const Variable x(tensor(3.));
  GradientTape once;
  GradientTape often({.persistent = true});
  const Tensor y = square(x);
  const Tensor z = square(y);
  expect_close(once.gradient(z, y), tensor(18.));
  expect_error(StatusCode::kFailedPrecondition, "persistent", [&] { once.gradient(z, x); });
  expect_close(often.gradient(z, x), tensor(108.));
  expect_close(often.gradient(y, x), tensor(6.));
  once.reset();
  expect_close(once.gradient(x * 2, x), tensor(2.));
}

TEST(GradientTape, RecordsNothingWhilePaused) {
  const Variable x(tensor(3.));
  GradientTape tape;
  tape.pause();
  const Tensor unseen = square(x);
  tape.resume();
  expect_close(tape.gradient(unseen * x, x), tensor(9.));
}

TEST(GradientTape, WeighsTargetsBySeeds) {
  const Variable x(tensor({1., 2.}));
  const Variable unused(tensor({1., 2., 3.}));
  GradientTape tape({.persistent = true});
  const Tensors targets = {square(x), reduce_sum(x)};
  const auto slopes = tape.gradients(
      targets, {x, unused}, {.seeds = {tensor({1., 10.}), {}}, .unconnected_is_zero = true});
  expect_close(slopes[0].dense(), tensor({3., 41.}));
  expect_close(slopes[1].dense(), tensor({0., 0., 0.}));
  expect_error(StatusCode::kInvalidArgument, "like its target",
               [&] { tape.gradients(targets, {x}, {.seeds = {tensor(1.), {}}}); });
}

TEST(GradientTape, KeepsOnlyWhatGradientsNeed) {
  const double elements[] = {1, 2};
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> memory = owner;
  Tensor x = Tensor::borrow(elements, {2}, std::move(owner));
  GradientTape tape;
  tape.watch(x);
  const Tensor y = exp(x + 1);
  x = {};
  EXPECT_TRUE(memory.expired());
}

TEST(GradientTape, GathersGiveSparseGradientsThroughLoopsBranchesAndCalls) {
  const Variable table(noise({1000, 2}));
  const TracedFunction embed = trace(
      [&](const Tensors& ids) {
        return Tensors{map_fn(
            [&](const Tensor& id) {
              return cond(
                  id > 0, [&] { return gather(table, id); }, [] { return tensor({0., 0.}); });
            },
            ids[0])};
      },
      {{DType::kInt32, {kUnknown}}});
  GradientTape tape;
  const Gradient slope =
      tape.gradients({embed({tensor({7, 0, 7})})[0], gather(table, {9})}, {table})[0];
  ASSERT_TRUE(slope.is_sparse());
  EXPECT_EQ(slope.slices().values.shape(), Shape({3, 2}));
  expect_close(gather(slope, {0, 7, 9}), tensor({0., 0., 2., 2., 1., 1.}, {3, 2}));
}

TEST(GradientTape, NamesAnOpWithoutAGradient) {
  const Variable x(tensor(1.));
  const auto blocked = [&](const Tensors&) {
    return Tensors{square(x), raw_op("PreventGradient", {x}, {{"message", "on purpose"}})[0]};
  };
  for (const TensorFunction& function :
       {TensorFunction(blocked), TensorFunction(trace(blocked, {}))}) {
    GradientTape tape({.persistent = true});
    const Tensors y = function({});
    expect_close(tape.gradient(y[0], x), tensor(2.));
    expect_error(StatusCode::kNotFound, "PreventGradient has no gradient (on purpose)",
                 [&] { tape.gradient(y[1], x); });
  }
}

TEST(GradientTape, UsesTheRandomNumbersAndVariablesThatALoopSaw) {
  const Variable w(tensor(2.f));
  const TracedFunction noisy = trace(
      [&](const Tensors& x) {
        return Tensors{scan(
            [&](const Tensor& state, const Tensor&) {
              w.assign_add(1);
              return state * w * random::uniform({});
            },
            range(3), x[0])[2]};
      },
      {{DType::kFloat32, {}}});
  const Tensor x = tensor(1.f);
  GradientTape tape;
  tape.watch(x);
  const Tensor y = noisy({x})[0];
  expect_close(tape.gradient(y, x), y);
  expect_close(w, tensor(5.f));
}

TEST(GradientTape, ReachesAWatchedTensorThatATraceCaptures) {
  const Tensor x = tensor(3.);
  const auto squared = [&](const Tensors&) { return Tensors{square(x)}; };
  const TracedFunction before = trace(squared, {});
  GradientTape tape;
  tape.watch(x);
  expect_error(StatusCode::kFailedPrecondition, "pass it as an argument", [&] { before({}); });
  expect_close(tape.gradient(trace(squared, {})({})[0], x), tensor(6.));
}

TEST(Gradients, NeedATrace) {
  const Variable x(tensor(3.));
  expect_error(StatusCode::kFailedPrecondition, "GradientTape",
               [&] { gradients({square(x)}, {x}); });
  expect_close(
      trace([&](const Tensors&) { return Tensors{gradients({square(x)}, {x})[0].dense()}; },
            {})({})[0],
      tensor(6.));
}

TEST(Gradients, FailAtTheLineOfTheForwardOp) {
  const auto slope = [](const Tensors& x) {
    return Tensors{gradients({exp(x[0])}, {x[0]}, {.seeds = {x[1]}})[0].dense()};
  };
  expect_error(StatusCode::kInvalidArgument, "tape_test.cc",
               [&] { trace(slope, {{}, {}})({ones({2}), ones({3})}); });
}

TEST(Gradients, RefuseAConcreteSource) {
  const Tensor x = tensor(3.);
  const v1::Graph graph;
  const auto scope = graph.as_default();
  expect_error(StatusCode::kInvalidArgument, "identity(x)", [&] { gradients({square(x)}, {x}); });
}

TEST(Gradients, ReachAnEagerVariableFromAGraph) {
  const Variable w(tensor(3.));
  const v1::Graph graph;
  const auto scope = graph.as_default();
  const Tensor slope =
      gradients({map_fn([&](const Tensor& x) { return x * w; }, w * tensor({1., 2.}))}, {w})[0]
          .dense();
  EXPECT_EQ(v1::Session(graph).run({slope})[0].item<double>(), 18);
}

TEST(CustomGradient, ReplacesTheTrueOne) {
  const TensorFunction rounded = [](const Tensors& x) {
    return custom_gradient(
        [](const Tensors& in) -> CustomGradient {
          return {{round(in[0]) * in[1]},
                  [](const Tensors& dy) { return Tensors{dy[0] * 10, Tensor()}; }};
        },
        x);
  };
  const Tensors x = {tensor(1.7), tensor(1.)};
  const Tensors expected = {tensor(20.), tensor(0.)};
  expect_all_close(slope_of(rounded)(x), expected);
  expect_all_close(slope_of(trace(rounded, specs_of(x)))(x), expected);
  expect_all_close(trace(slope_of(rounded), specs_of(x))(x), expected);
}

TEST(CustomGradient, MustFitItsInputs) {
  const auto wrong = [](const Tensors& gradients) {
    slope_of([&](const Tensors& x) {
      return custom_gradient(
          [&](const Tensors& in) -> CustomGradient {
            return {in, [&](const Tensors&) { return gradients; }};
          },
          x);
    })({tensor(1.)});
  };
  expect_error(StatusCode::kInvalidArgument, "one tensor for each", [&] { wrong({}); });
  expect_error(StatusCode::kInvalidArgument, "float32", [&] { wrong({tensor(1.f)}); });
  expect_error(StatusCode::kInvalidArgument, "shape [2]", [&] { wrong({tensor({1., 2.})}); });
}

TEST(Jacobian, HasTheAxesOfTheTargetThenThoseOfTheSource) {
  const Tensor a = noise({3, 2});
  const Tensors x = {noise({2}, 2)};
  const TensorFunction linear = [&](const Tensors& in) {
    return Tensors{jacobian([&](const Tensor& v) { return reduce_sum(a * v, 1); }, in[0])};
  };
  expect_close(linear(x)[0], a);
  expect_close(trace(linear, specs_of(x, false))(x)[0], a);
}

TEST(Jacobian, OfAJacobianIsAHessian) {
  const auto product = [](const Tensor& v) {
    return scan([](const Tensor& s, const Tensor& one) { return s * one; }, v, tensor(1.))[2];
  };
  const TensorFunction hessian = [&](const Tensors& in) {
    return Tensors{jacobian([&](const Tensor& v) { return jacobian(product, v); }, in[0])};
  };
  const Tensors x = {tensor({2., 3., 5.})};
  const Tensor expected = tensor({0., 5., 3., 5., 0., 2., 3., 2., 0.}, {3, 3});
  expect_close(hessian(x)[0], expected);
  expect_close(trace(hessian, specs_of(x))(x)[0], expected);
}

TEST(CheckGradients, FindsAWrongElement) {
  const GradientCheck check = check_gradients(
      [](const Tensors& x) {
        return Tensors{x[0] +
                       concat({slice(x[1], {0}, {1}), stop_gradient(slice(x[1], {1}, {1}))}, 0)};
      },
      {noise({2}), noise({2}, 2)});
  EXPECT_FALSE(check.passed);
  EXPECT_EQ(check.input, 1);
  EXPECT_EQ(check.element, 1);
  EXPECT_EQ(check.computed, 0);
}

TEST(GradientTape, NoticesAConstantOfAFunctionThatIsCalledInAnother) {
  const Tensor c = tensor(2.);
  const TracedFunction inner = trace([&](const Tensors&) { return Tensors{c * 5}; }, {});
  const TracedFunction outer = trace([&](const Tensors&) { return inner({}); }, {});
  GradientTape tape;
  tape.watch(c);
  expect_error(StatusCode::kFailedPrecondition, "became a constant", [&] { outer({}); });
}

TEST(GradientTape, LeavesOutTheUnusedResultsOfACall) {
  const Variable a(tensor(0.));
  const Variable b(tensor(1.));
  const TracedFunction call =
      trace([&](const Tensors&) { return Tensors{a * 3, log(a.read()), b * 2}; }, {});
  GradientTape tape;
  const std::vector<Gradient> slopes = tape.gradient(call({})[0], {a, b});
  expect_close(slopes[0].dense(), tensor(3.));
  EXPECT_TRUE(slopes[1].is_none());
}

TEST(GradientTape, MayBeDroppedInAnInnerTraceOrOnAnotherThread) {
  const Tensor x = tensor(3.);
  auto first = std::make_unique<GradientTape>();
  auto second = std::make_unique<GradientTape>();
  first->watch(x);
  trace(
      [&](const Tensors&) {
        first.reset();
        return Tensors{x * x};
      },
      {});
  std::thread([&] { second.reset(); }).join();
  GradientTape tape;
  tape.watch(x);
  expect_close(tape.gradient(x * x, x), tensor(6.));
}

}  // namespace
}  // namespace brook::testing
