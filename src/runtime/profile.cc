#include "runtime/profile.h"

#include <algorithm>

#include "compute/einsum/binding.h"
#include "core/errors.h"
#include "ops/nn/convolution.h"

namespace brook {
namespace {

constexpr size_t kMostEvents = 100'000;

// All that is noted of a value. Holding the value itself would keep a kernel from reusing it.
struct Trace {
  Shape shape;
  int64_t bytes;
};
using Traces = std::vector<Trace>;

template <class Bindings>
Traces traces_of(const Bindings& bindings, std::span<const Value> slots) {
  Traces traces;
  for (const auto& binding : bindings) {
    const Value& value = slots[binding.slot];
    if (value.defined()) traces.push_back({value.shape(), value.byte_size()});
  }
  return traces;
}

std::string shapes_text(const Traces& traces) {
  std::string text;
  for (const Trace& trace : traces) text += format(text.empty() ? "{}" : " {}", trace.shape);
  return text;
}

double size_of(const Trace& trace) { return static_cast<double>(trace.shape.num_elements()); }

double einsum_products(const Attrs& attrs, const Traces& in) {
  const PartialShape shapes[] = {in[0].shape, in[1].shape};
  const auto equation = compute::Equation::parse(attrs["equation"].as_string());
  double products = 1;
  for (const int64_t size : compute::bind_shapes(equation, shapes).sizes) {
    products *= static_cast<double>(size);
  }
  return products;
}

double convolution_products(std::string_view op, const Traces& in, const Trace& out) {
  const Trace& filter = op.find("BackpropFilter") == std::string_view::npos ? in[1] : out;
  const Trace& image = op.find("Backprop") == std::string_view::npos ? out : in[2];
  const int64_t channels =
      filter.shape.back() * (op.starts_with("Depthwise") ? filter.shape[2] : 1);
  return size_of(image) * size_of(filter) / static_cast<double>(channels);
}

double separable_products(const compile::Fusion& fusion, const Traces& in) {
  double products = 0;
  Trace image = in[0];
  for (const compile::Fusion::Part& part : fusion.parts) {
    const compile::Fusion::Member& head = part.fusion->members[0];
    const Trace& filter = in[part.inputs[1]];
    const Traces operands = {image, filter};
    image.shape = ops::describe_convolution(head.def->name, head.attrs, image.shape, filter.shape)
                      .output_shape();
    products += convolution_products(head.def->name, operands, image);
  }
  return products;
}

// Of a step that has run without error.
double products_of(const compile::Step& step, const Traces& in, const Traces& out) {
  if (in.size() < 2 || out.empty() || size_of(out[0]) == 0 || size_of(in[1]) == 0) return 0;
  if (step.fusion && !step.fusion->parts.empty()) return separable_products(*step.fusion, in);
  const std::string_view op = step.def->name;
  const Attrs& attrs = step.binding.attrs;
  if (op == "Einsum") return einsum_products(attrs, in);
  if (op == "MatMul" || op.starts_with("BatchMatMul")) {
    const bool is_flipped = attrs[op == "MatMul" ? "transpose_b" : "adj_y"].as_bool();
    const Shape& b = in[1].shape;
    return size_of(out[0]) * static_cast<double>(b[b.rank() - (is_flipped ? 1 : 2)]);
  }
  if (op.starts_with("Conv2D") || op.starts_with("Conv3D") || op.starts_with("DepthwiseConv")) {
    return convolution_products(op, in, out[0]);
  }
  return 0;
}

double bytes_moved(const compile::Step& step, const Traces& in, const Traces& out) {
  constexpr std::string_view kViews[] = {"Reshape", "Squeeze", "ExpandDims", "ReadVariableOp",
                                         "Shape",   "ShapeN",  "Size"};
  if (step.memo >= 0 || std::ranges::count(kViews, step.def->name) > 0) return 0;
  double bytes = 0;
  for (const Traces* traces : {&in, &out}) {
    for (const Trace& trace : *traces) bytes += static_cast<double>(trace.bytes);
  }
  return bytes;
}

}  // namespace

double Profile::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Profile::measure(const compile::Step& step, std::span<const Value> slots,
                      FunctionRef<bool()> run) {
  const Traces in = traces_of(step.binding.inputs, slots);
  const double start = now();
  if (!run()) return false;
  const double seconds = now() - start;
  const Traces out = traces_of(step.binding.outputs, slots);

  const auto [place, is_new] = places_.emplace(&step, static_cast<int>(entries_.size()));
  if (is_new) {
    entries_.push_back(
        {step.label(), step.origin.path(), format("{} -> {}", shapes_text(in), shapes_text(out))});
  }
  Entry& entry = entries_[place->second];
  ++entry.count;
  entry.seconds += seconds;
  if (step.memo < 0) entry.operations += 2 * products_of(step, in, out);
  entry.bytes += bytes_moved(step, in, out);
  if (events_.size() < kMostEvents) events_.push_back({place->second, start, seconds});
  return true;
}

}  // namespace brook
