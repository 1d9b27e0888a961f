#include "autodiff/helpers.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

TEST(ModelCall, HasGradientsForItsInputsAndVariables) {
  const TempFolder folder;
  const Model model = Model::load(write_scaling_model(folder));
  ASSERT_FALSE(model.variables().empty());
  const Variable w = model.variables()[0];
  const TensorFunction slopes = [&](const Tensors& x) {
    GradientTape tape;
    tape.watch(x[0]);
    tape.watch(w);
    const auto both = tape.gradient(model({{"x", x[0]}}).at("y"), {x[0], w});
    return Tensors{both[0].dense(), both[1].dense()};
  };
  const Tensors x = {tensor({1.f, 2.f})};
  expect_all_close(slopes(x), {tensor({3.f, 3.f}), tensor(3.f)});
  w.assign(5);
  expect_all_close(trace(slopes, specs_of(x))(x), {tensor({5.f, 5.f}), tensor(3.f)});
  expect_close(model.run({{"x", x[0]}}).at("y"), tensor({5.f, 10.f}));
}

TEST(ModelCall, DoesNotEscapeTheLimitsOnFiles) {
  const TempFolder folder;
  const std::string secret = folder.write("secret", "hidden");
  const Model model =
      Model::load(folder.write("model/graph.pbtxt", string_constant_text("path", secret) +
                                                        node_text("read", "ReadFile", {"path"})));
  expect_error(StatusCode::kPermissionDenied, "may not touch files",
               [&] { model({}, {.outputs = {"read"}}); });
}

}  // namespace
}  // namespace brook::testing
