// A padded batch as a type of its own, which ops, functions, loops and gradients take as it is.

#include <brook/brook.h>

#include <iostream>

using namespace brook;

namespace {

struct Masked {
  Tensor values;
  Tensor mask;  // Which values are real.

  void validate() const { values.static_shape().merged_with(mask.static_shape()); }
};
BROOK_EXTENSION_TYPE(Masked, "example.Masked", values, mask);

Masked unary_elementwise(const UnaryOp& op, const Masked& x) { return {op(x.values), x.mask}; }
Masked binary_elementwise(const BinaryOp& op, const Masked& x, const Operand& y) {
  return {op(x.values, y), x.mask};
}

Tensor reduce_mean(const Masked& x) {
  return reduce_sum(where(x.mask, x.values, 0)) / reduce_sum(cast(x.mask, x.values.dtype()));
}

}  // namespace

int main() {
  const Masked x = {tensor({1.f, 3.f, 99.f, 2.f, 99.f, 99.f}, {2, 3}),
                    tensor({true, true, false, true, false, false}, {2, 3})};
  std::cout << x << '\n' << type_spec(x) << '\n';

  const auto variance =
      function([](const Masked& x) { return reduce_mean(square(x - reduce_mean(x))); });
  std::cout << "variance: " << variance(x) << '\n';
  std::cout << "of each row: " << map_fn(variance, x) << '\n';

  GradientTape tape;
  tape.watch(x);
  const Masked slope = tape.gradient(variance(x), x);
  std::cout << "its gradient: " << slope << '\n';

  const Masked small = while_loop([&](const Masked& m) { return variance(m) > 0.01; },
                                  [](const Masked& m) { return m / 2; }, x);
  std::cout << "after halving: " << variance(small) << '\n';
  std::cout << "traces: " << variance.trace_count() << '\n';  // For the batch, and for a row.
}
