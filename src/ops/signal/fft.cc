// Fourier transforms over the last one, two or three axes, of complex and of real signals.

#include "compute/signal/fft.h"

#include "compute/copy.h"
#include "ops/op.h"
#include "ops/signal/families.h"

namespace brook::ops {
namespace {

struct Form {
  int axes;
  bool inverse;

  Form opposite() const { return {axes, !inverse}; }
  std::string name(bool is_real) const {
    return format("{}{}FFT{}", inverse ? "I" : "", is_real ? "R" : "",
                  axes == 1 ? "" : format("{}D", axes));
  }
};

int64_t spectrum_size(int64_t length) { return length <= 0 ? length : length / 2 + 1; }

// Transforms the `form.axes` last axes, but for the `skipped` very last.
Value transform_axes(Form form, Value x, int skipped) {
  const int rank = x.rank();
  for (int axis = rank - form.axes; axis < rank - skipped; ++axis) {
    x = compute::fft(std::move(x), axis, form.inverse);
  }
  return x;
}

void complex_kernel(Form form, KernelContext& c) {
  Value x = c.take_input(0);
  require_rank_at_least(x, form.axes, "input");
  c.set_output(0, x.size() == 0 ? x : transform_axes(form, std::move(x), 0));
}

// Multiplies a forward transform by 1 / n and an inverse one by n, which makes each the adjoint of
// the other.
Tensor as_adjoint(Form applied, const Tensor& result, const Tensor& lengths) {
  const Tensor n = cast(reduce_prod(cast(maximum(lengths, 1), DType::kInt64)), result.dtype());
  return applied.inverse ? result * n : result / n;
}

Gradients complex_gradient(Form form, const GradientContext& c) {
  const Tensor lengths = subscript(c.input_shape(0), {{-form.axes, {}}});
  const Form other = form.opposite();
  return {as_adjoint(other, op(other.name(false), {c.output_gradient(0)}), lengths)};
}

void real_shape(Form form, ShapeContext& c) {
  const PartialShape input = c.input(0).with_rank_at_least(form.axes);
  if (!input.has_rank()) return;
  Shape lengths = c.input_as_shape(1).with_rank(form.axes).dims();
  if (!form.inverse) lengths.back() = spectrum_size(lengths.back());
  c.set_output(0, input.slice(0, -form.axes) + PartialShape(lengths));
}

// The start of each axis of `x`.
Value cropped(const Value& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Value result(x.dtype(), shape);
  const Dims from = dense_strides(x.shape());
  const Dims to = dense_strides(shape);
  compute::CopyAxes axes;
  for (int i = 0; i < x.rank(); ++i) axes.push_back({shape[i], from[i], to[i]});
  compute::copy_strided(x.dtype(), x.data(), result.mutable_data(), axes);
  return result;
}

void real_kernel(Form form, KernelContext& c) {
  const Value& x = c.input(0);
  require_rank_at_least(x, form.axes, "input");
  if (real_dtype(x.dtype()) != real_dtype(c.output_dtype(0))) {
    throw invalid_argument("Treal and Tcomplex must have the same precision, got {} and {}",
                           x.dtype(), c.output_dtype(0));
  }
  if (c.input(1).shape() != Shape{form.axes}) {
    throw invalid_argument("fft_length must have shape [{}], got {}", form.axes,
                           c.input(1).shape());
  }
  const Shape lengths = shape_vector(c.input(1), "fft_length");
  const Shape signal = x.shape().slice(0, x.rank() - form.axes) + lengths;
  Shape spectrum = signal;
  spectrum.back() = spectrum_size(lengths.back());
  const Shape& read = form.inverse ? spectrum : signal;
  const Shape& written = form.inverse ? signal : spectrum;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) != 0 && x.dim(axis) < read[axis]) {
      throw invalid_argument("an fft_length of {} needs {} elements on axis {}, got shape {}",
                             lengths, read[axis], axis, x.shape());
    }
  }
  if (x.size() == 0 || read.num_elements() == 0) {
    return c.set_output(0, Value::zeros(c.output_dtype(0), written));
  }
  c.set_output(0, form.inverse ? compute::inverse_real_fft(
                                     transform_axes(form, cropped(x, read), 1), lengths.back())
                               : transform_axes(form, compute::real_fft(cropped(x, read)), 1));
}

// Each frequency of a real signal's spectrum stands for its mirror image too, but for the first
// and, if the length is even, the last.
Tensor multiplicities(const Tensor& length, DType dtype) {
  const Tensor frequencies = range(minimum(floordiv(length, 2) + 1, length));
  return cast(not_equal(frequencies * 2 % length, 0), dtype) + 1;
}

Gradients real_gradient(Form form, const GradientContext& c) {
  const Tensor lengths = c.input(1);
  const Attrs attrs = c.attrs().only({"Treal", "Tcomplex"});
  const Tensor counts = multiplicities(lengths[-1], attrs["Tcomplex"].as_type());
  const Form other = form.opposite();
  const Tensor dy = c.output_gradient(0);
  const Tensor back = form.inverse ? op(other.name(true), {dy, lengths}, attrs) * counts
                                   : op(other.name(true), {dy / counts, lengths}, attrs);
  const Tensor unread = c.input_shape(0) - shape_of(back);
  const Tensor paddings = stack({zeros_like(unread), unread}, 1);
  return {op("Pad", {as_adjoint(other, back, lengths), paddings})};
}

template <int kAxes, bool kInverse>
void add(OpRegistry& registry) {
  static constexpr Form kForm{kAxes, kInverse};
  constexpr std::string_view kComplex = "Tcomplex: {complex64, complex128} = complex64";
  registry.add(kForm.name(false))
      .input("input: Tcomplex")
      .output("output: Tcomplex")
      .attr(kComplex)
      .shape([](ShapeContext& c) { c.set_output(0, c.input(0).with_rank_at_least(kAxes)); })
      .kernel([](KernelContext& c) { complex_kernel(kForm, c); })
      .gradient([](const GradientContext& c) { return complex_gradient(kForm, c); });
  registry.add(kForm.name(true))
      .input(kInverse ? "input: Tcomplex" : "input: Treal")
      .input("fft_length: int32")
      .output(kInverse ? "output: Treal" : "output: Tcomplex")
      .attr("Treal: {float, double} = float")
      .attr(kComplex)
      .shape([](ShapeContext& c) { real_shape(kForm, c); })
      .kernel([](KernelContext& c) { real_kernel(kForm, c); })
      .gradient([](const GradientContext& c) { return real_gradient(kForm, c); }, {.inputs = {1}});
}

}  // namespace

void register_fft_ops(OpRegistry& registry) {
  add<1, false>(registry);
  add<1, true>(registry);
  add<2, false>(registry);
  add<2, true>(registry);
  add<3, false>(registry);
  add<3, true>(registry);
}

}  // namespace brook::ops
