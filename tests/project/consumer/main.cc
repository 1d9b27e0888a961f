#include <brook/brook.h>

#include <iostream>

int main() {
  const brook::Tensor a = brook::tensor({1.f, 2.f, 3.f, 4.f}, {2, 2});
  const brook::Tensor trace = brook::einsum("ij,ji->", a, a + 1);
  std::cout << trace << '\n';
  return trace.item<float>() == 39 ? 0 : 1;
}
