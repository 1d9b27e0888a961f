#include "tensorflow/cc/client/client_session.h"
#include "tensorflow/cc/ops/standard_ops.h"

int main() {
  using namespace tensorflow;
  Scope root = Scope::NewRootScope();
  auto x = ops::Placeholder(root, DT_FLOAT);
  auto y = ops::MatMul(root, x, {{3.f}, {4.f}});
  ClientSession session(root);
  std::vector<Tensor> outputs;
  TF_CHECK_OK(session.Run({{x, {{1.f, 2.f}}}}, {y}, &outputs));
  std::cout << outputs[0].DebugString() << '\n';  // Tensor<type: float shape: [1,1] values: [11]>

  return outputs[0].matrix<float>()(0, 0) == 11 ? 0 : 1;
}
