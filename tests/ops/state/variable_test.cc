// The life of a variable: finding it by name, its first value, sharing and its end.

#include "brook/variable.h"

#include <thread>

#include "brook/gradients.h"
#include "graph/apply.h"
#include "graph/trace.h"
#include "runtime/session.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

Attrs of_floats(const PartialShape& shape, const char* shared_name = "") {
  return {{"dtype", DType::kFloat32}, {"shape", shape}, {"shared_name", shared_name}};
}

Tensor new_variable(const Tensor& value) {
  Tensor handle = run_op("VarHandleOp", {}, of_floats(value.shape()));
  run_op("AssignVariableOp", {handle, value});
  return handle;
}

Tensor read(const Tensor& handle, DType dtype = DType::kFloat32) {
  return op("ReadVariableOp", {handle}, {{"dtype", dtype}});
}

TEST(ResourceVariables, HaveNoValueBeforeAssignmentOrAfterDestruction) {
  const Tensor handle = run_op("VarHandleOp", {}, of_floats({}, "short_lived"));
  const auto expect_no_value = [&] {
    EXPECT_FALSE(run_op("VarIsInitializedOp", {handle}).item<bool>());
    expect_error(StatusCode::kFailedPrecondition, "short_lived", [&] { read(handle); });
    expect_error(StatusCode::kNotFound, "destroyed",
                 [&] { op("DestroyResourceOp", {handle}, {{"ignore_lookup_error", false}}); });
  };
  expect_no_value();
  run_op("AssignVariableOp", {handle, tensor(1.F)});
  expect_close(read(handle), tensor(1.F));
  run_op("DestroyResourceOp", {handle});
  expect_no_value();
}

TEST(ResourceVariables, AreSharedOnlyByName) {
  const auto handle = [](const char* name) { return op("VarHandleOp", {}, of_floats({}, name)); };
  for (const char* name : {"shared", ""}) {
    run_op("AssignVariableOp", {handle(name), tensor(2.F)});
    EXPECT_EQ(op("VarIsInitializedOp", {handle(name)}).item<bool>(), *name != '\0');
  }
}

TEST(ResourceVariables, ValidateAShapeAgainstTheirValue) {
  const Tensor handle = op("VarHandleOp", {}, of_floats({1}));
  const auto assign = [&](int64_t size) {
    run_op("AssignVariableOp", {handle, zeros({size})}, {{"validate_shape", true}});
  };
  assign(2);
  expect_error(StatusCode::kInvalidArgument, "has shape [2]", [&] { assign(1); });
}

TEST(ResourceVariables, KeepTheirDType) {
  const Tensor handle = new_variable(tensor(1.F));
  expect_error(StatusCode::kInvalidArgument, "holds float32, not int32",
               [&] { read(handle, DType::kInt32); });
  expect_error(StatusCode::kInvalidArgument, "holds float32, not float64",
               [&] { op("AssignVariableOp", {handle, tensor(1.0)}); });
}

TEST(ResourceVariables, NeverChangeAValueThatWasGivenOrRead) {
  float memory[] = {1, 2};
  const Tensor handle = new_variable(Tensor::borrow(memory, {2}));
  memory[0] = 9;
  const Tensor before = read(handle);
  op("ResourceScatterAdd", {handle, tensor({1}), tensor({5.F})});
  expect_close(before, tensor({1.F, 2.F}));
  expect_close(read(handle), tensor({1.F, 7.F}));
  EXPECT_EQ(memory[1], 2);
}

TEST(ResourceVariables, AreLeftAsTheyWereByAFailedScatter) {
  const Tensor handle = new_variable(tensor({1.F, 2.F}));
  expect_error(StatusCode::kInvalidArgument, "indices[1] = 2",
               [&] { op("ResourceScatterUpdate", {handle, tensor({0, 2}), tensor({5.F, 6.F})}); });
  expect_close(read(handle), tensor({1.F, 2.F}));
}

TEST(ResourceVariables, LoseNoUpdateAmongThreads) {
  const Tensor handle = new_variable(zeros({100}));
  {
    const auto count = [&] {
      for (int i = 0; i < 200; ++i) op("AssignAddVariableOp", {handle, ones({100})});
    };
    const std::jthread threads[] = {std::jthread(count), std::jthread(count), std::jthread(count)};
  }
  expect_close(read(handle), fill({100}, 600.F), 0);
}

TEST(ResourceVariables, GathersHaveTheGradientsOfGathersFromTensors) {
  const Tensor value = random_tensor(DType::kFloat32, {3, 3});
  const Variable table(value);
  const Tensor indices = tensor({2, 0, 2}, {3, 1});
  const auto check = [&](const char* name, int batch_dims, bool is_sparse,
                         const std::function<Tensor()>& from_tensor) {
    GradientTape tape({.persistent = true});
    tape.watch(value);
    Attrs attrs = {{"dtype", DType::kFloat32}};
    if (batch_dims != 0) attrs.set("batch_dims", batch_dims);
    const Tensor picked = op(name, {table.handle(), indices}, attrs);
    const Gradient actual = tape.gradients({square(picked)}, {table})[0];
    const Gradient expected = tape.gradients({square(from_tensor())}, {value})[0];
    EXPECT_EQ(actual.is_sparse(), is_sparse);
    EXPECT_EQ(expected.is_sparse(), is_sparse);
    expect_close(actual.dense(), expected.dense());
  };
  check("ResourceGather", 0, true, [&] { return gather(value, indices); });
  check("ResourceGather", 1, false,
        [&] { return gather(value, indices, {.axis = 1, .batch_dims = 1}); });
  check("ResourceGatherNd", 0, true, [&] { return gather_nd(value, indices); });
}

// Long enough for vectors, a tail and threads.
TEST(Optimizers, ALargeAdamStepFollowsTheFormula) {
  const auto random = [](uint64_t seed) {
    return random_tensor(DType::kFloat32, {50'003}, {.seed = seed, .low = 0.1});
  };
  const Tensor g = random(4);
  on_each_instruction_set([&] {
    const Tensor handles[] = {new_variable(random(1)), new_variable(random(2)),
                              new_variable(random(3))};
    run_op("ResourceApplyAdam",
           {handles[0], handles[1], handles[2], 0.5, 0.75, 0.1, 0.9, 0.99, 1e-3, g});
    const Tensor m = 0.9 * random(2) + 0.1 * g;
    const Tensor v = 0.99 * random(3) + 0.01 * g * g;
    const double rate = 0.1 * std::sqrt(1 - 0.75) / (1 - 0.5);
    expect_close(read(handles[0]), random(1) - rate * m / (sqrt(v) + 1e-3));
    expect_close(read(handles[1]), m);
    expect_close(read(handles[2]), v);
  });
}

class RefVariables : public ::testing::Test {
 protected:
  Tensor run(const Tensor& fetch) {
    const Output fetches[] = {trace_.resolve(fetch)};
    const EagerScope eager;
    return to_tensor(session_.run({.fetches = fetches}, {})[0]);
  }

  void expect_value(const Tensor& fetch, const Tensor& expected) {
    expect_close(run(fetch), expected);
  }

 private:
  Trace trace_{std::make_shared<Graph>()};
  Session session_{trace_.graph()};
};

TEST_F(RefVariables, KeepTheirValueBetweenRuns) {
  for (const char* name : {"Variable", "VariableV2"}) {
    const Tensor ref = op(name, {}, of_floats({2}));
    expect_error(StatusCode::kFailedPrecondition, name, [&] { run(ref); });
    run(op("Assign", {ref, tensor({1.F, 2.F})}));
    const Tensor step = op("AssignAdd", {ref, tensor({10.F, 10.F})});
    run(step);
    expect_value(step, tensor({21.F, 22.F}));
  }
}

TEST_F(RefVariables, ATemporaryStartsAfreshInEachRun) {
  const Tensor ref = op("TemporaryVariable", {}, {{"dtype", DType::kFloat32}, {"shape", Shape{1}}});
  const Tensor sum = op("DestroyTemporaryVariable", {op("AssignAdd", {ref, tensor({3.F})})},
                        {{"var_name", "sum"}});
  for (int i = 0; i < 2; ++i) expect_value(sum, tensor({3.F}));
}

}  // namespace
}  // namespace brook::testing
