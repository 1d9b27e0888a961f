// The functions of the C++ API that are more than one op, behind one binding: `compound(name,
// ...)`.

#include <algorithm>

#include "brook/activations.h"
#include "brook/array.h"
#include "brook/image.h"
#include "brook/linalg.h"
#include "brook/math.h"
#include "brook/nn.h"
#include "brook/random.h"
#include "brook/signal.h"
#include "graph/apply.h"
#include "native/areas.h"

namespace brook::python {
namespace {

// The arguments as tensors, so that a call can do without the GIL. Options are read from concrete
// ones.
class Arguments {
 public:
  explicit Arguments(const nb::args& args) : location_(user_location()) {
    for (const nb::handle arg : args) {
      const DType dtype = PyFloat_CheckExact(arg.ptr()) ? DType::kFloat64 : DType::kInvalid;
      tensors_.push_back(arg.is_none() ? Tensor() : convert(arg, dtype));
    }
  }

  Operand operator[](int i) const { return {tensor(i), location_}; }
  const Tensor& tensor(int i) const { return tensors_.at(i); }
  const std::source_location& location() const { return location_; }
  bool flag(int i) const { return tensor(i).item<bool>(); }
  double real(int i) const { return tensor(i).item<double>(); }
  int integer(int i) const { return tensor(i).item<int32_t>(); }
  DType dtype(int i) const { return static_cast<DType>(integer(i)); }
  std::vector<int64_t> integers(int i) const {
    const Dims dims = value_of(tensor(i)).to_dims();
    return {dims.begin(), dims.end()};
  }
  Axes axes(int i) const { return tensor(i).defined() ? Axes(tensor(i)) : Axes::all(); }
  random::Seed seed(int i) const {
    return tensor(i).defined() ? random::Seed(integers(i).at(0)) : random::Seed();
  }
  Padding padding(int i) const { return flag(i) ? Padding::kSame : Padding::kValid; }

  ConvOptions conv(int i) const {
    return {integers(i), padding(i + 1), integers(i + 2), flag(i + 3)};
  }
  PoolOptions pool(int i) const { return {integers(i), padding(i + 1), flag(i + 2)}; }
  template <class Options>
  Options draw(int i) const {
    return {(*this)[i], (*this)[i + 1], tensor(i).dtype(), seed(i + 2)};
  }

 private:
  std::vector<Tensor> tensors_;
  std::source_location location_;
};

using random::NormalOptions;
using random::UniformOptions;

struct Compound {
  std::string_view name;
  Tensor (*call)(const Arguments&);
};

// clang-format off
#define COMPOUND(function, ...) {#function, [](const Arguments& a) { return function(__VA_ARGS__); }}
constexpr Compound kCompounds[] = {
    COMPOUND(cast, a[0], a.dtype(1)),
    COMPOUND(abs, a.tensor(0), a.location()),
    COMPOUND(conj, a.tensor(0), a.location()),
    COMPOUND(real, a.tensor(0), a.location()),
    COMPOUND(imag, a.tensor(0), a.location()),
    COMPOUND(round, a.tensor(0), a.location()),
    COMPOUND(make_complex, a[0], a[1]),
    COMPOUND(divide, a[0], a[1]),
    COMPOUND(clip_by_value, a[0], a[1], a[2]),
    COMPOUND(matmul, a[0], a[1], {a.flag(2), a.flag(3), a.flag(4), a.flag(5)}),
    COMPOUND(reduce_logsumexp, a[0], a.axes(1), {a.flag(2)}),
    COMPOUND(zeros, a[0], a.dtype(1)),
    COMPOUND(ones, a[0], a.dtype(1)),
    COMPOUND(transpose, a[0]),
    COMPOUND(silu, a[0]),
    COMPOUND(gelu, a[0], {a.flag(1)}),
    COMPOUND(softmax, a[0], a.integer(1)),
    COMPOUND(log_softmax, a[0], a.integer(1)),
    COMPOUND(softmax_cross_entropy_with_logits, a[0], a[1]),
    COMPOUND(sparse_softmax_cross_entropy_with_logits, a[0], a[1]),
    COMPOUND(sigmoid_cross_entropy_with_logits, a[0], a[1]),
    COMPOUND(conv1d, a[0], a[1], a.conv(2)),
    COMPOUND(conv2d, a[0], a[1], a.conv(2)),
    COMPOUND(conv3d, a[0], a[1], a.conv(2)),
    COMPOUND(depthwise_conv2d, a[0], a[1], a.conv(2)),
    COMPOUND(conv1d_transpose, a[0], a[1], a[2], a.conv(3)),
    COMPOUND(conv2d_transpose, a[0], a[1], a[2], a.conv(3)),
    COMPOUND(conv3d_transpose, a[0], a[1], a[2], a.conv(3)),
    COMPOUND(max_pool, a[0], a.integers(1), a.pool(2)),
    COMPOUND(avg_pool, a[0], a.integers(1), a.pool(2)),
    COMPOUND(batch_normalization, a[0], a[1], a[2], a[3], a[4], a.real(5)),
    COMPOUND(l2_normalize, a[0], a.axes(1), a.real(2)),
    COMPOUND(image::resize, a[0], a[1], static_cast<image::ResizeMethod>(a.integer(2))),
    COMPOUND(rfft, a[0], a.integer(1)),
    COMPOUND(irfft, a[0], a.integer(1)),
    COMPOUND(hann_window, a.integer(0), a.dtype(1)),
    COMPOUND(stft, a[0], a.integer(1), a.integer(2), a.integer(3)),
    COMPOUND(linalg::matrix_transpose, a[0]),
    COMPOUND(linalg::adjoint, a[0]),
    COMPOUND(linalg::trace, a[0]),
    COMPOUND(linalg::cholesky_solve, a[0], a[1]),
    COMPOUND(random::uniform, a[0], a.draw<UniformOptions>(1)),
    COMPOUND(random::normal, a[0], a.draw<NormalOptions>(1)),
    COMPOUND(random::truncated_normal, a[0], a.draw<NormalOptions>(1)),
    COMPOUND(random::shuffle, a[0], a.seed(1)),
    COMPOUND(random::categorical, a[0], a[1], a.seed(2)),
    COMPOUND(random::stateless_uniform, a[0], a[1], a.draw<UniformOptions>(2)),
    COMPOUND(random::stateless_normal, a[0], a[1], a.draw<NormalOptions>(2)),
    COMPOUND(random::stateless_truncated_normal, a[0], a[1], a.draw<NormalOptions>(2)),
    COMPOUND(random::stateless_categorical, a[0], a[1], a[2]),
};
#undef COMPOUND
// clang-format on

Tensor call(std::string_view name, const nb::args& args) {
  const Compound* found = std::ranges::find(kCompounds, name, &Compound::name);
  if (found == std::end(kCompounds)) throw_python(PyExc_KeyError, std::string(name));
  const Arguments arguments(args);
  const Unlocked unlocked;
  return found->call(arguments);
}

}  // namespace

void bind_compound_ops(nb::module_& m) {
  m.def("compound", call);
  m.def("set_seed", random::set_seed, nb::arg().none());
}

}  // namespace brook::python
