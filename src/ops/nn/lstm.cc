// BlockLSTM, BlockLSTMV2 and LSTMBlockCell, which is a sequence of one step, with their Grad ops.

#include "compute/nn/lstm.h"

#include "compute/cast.h"
#include "compute/reduce.h"
#include "ops/nn/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using compute::Lstm;

enum class Form { kCell, kBlock, kBlockV2 };

constexpr std::string_view kInputs[] = {"x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"};
constexpr std::string_view kStates[] = {"i", "cs", "f", "o", "ci", "co", "h"};

// Where `x` is: a block takes its length first.
constexpr int first_input(Form form) { return form == Form::kCell ? 0 : 1; }

Value read(const KernelContext& c, int input, std::string_view name, const Shape& shape) {
  if (c.input(input).shape() != shape) {
    throw invalid_argument("{} must have shape {}, got {}", name, shape, c.input(input).shape());
  }
  return compute::cast(c.input(input), DType::kFloat32);
}

void write(KernelContext& c, int output, const Value& x, const Shape& shape) {
  c.set_output(output, compute::cast(x, c.output_dtype(output)).reshaped(shape));
}

bool has_peepholes(const KernelContext& c) { return c.attrs()["use_peephole"].as_bool(); }

Lstm read_lstm(Form form, const KernelContext& c) {
  const int first = first_input(form);
  const Value& x = c.input(first);
  require_rank(x, 2 + first, "x");
  require_rank(c.input(first + 1), 2, "cs_prev");
  const int64_t time = form == Form::kCell ? 1 : x.dim(0);
  const int64_t steps = form == Form::kCell ? 1 : scalar_int(c.input(0), "seq_len_max");
  if (steps < 0 || steps > time) {
    throw invalid_argument("seq_len_max must be in [0, {}], got {}", time, steps);
  }
  const int64_t cells = c.input(first + 1).dim(1);
  const int64_t gates = checked_multiply(4, cells);
  const auto get = [&](int i, const Shape& shape) { return read(c, first + i, kInputs[i], shape); };
  const auto peephole = [&](int i) {
    return has_peepholes(c) ? get(i, {cells}) : Value::zeros(DType::kFloat32, {cells});
  };
  return {get(0, x.shape()).reshaped({time, x.dim(-2), x.dim(-1)}),
          get(1, {x.dim(-2), cells}),
          get(2, {x.dim(-2), cells}),
          get(3, {checked_add(x.dim(-1), cells), gates}),
          {peephole(4), peephole(5), peephole(6)},
          get(7, {gates}),
          steps,
          form == Form::kBlockV2};
}

Shape state_shape(Form form, const Lstm& lstm) {
  return form == Form::kCell ? lstm.cell.shape() : Shape{lstm.x.dim(0)} + lstm.cell.shape();
}

void forward_shape(Form form, ShapeContext& c) {
  const int first = first_input(form);
  const PartialShape shape = c.input(first).with_rank(2 + first).slice(0, -1) +
                             PartialShape{c.input(first + 1).with_rank(2).dim(1)};
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shape);
}

void forward(Form form, KernelContext& c) {
  const Lstm lstm = read_lstm(form, c);
  const float forget_bias = form == Form::kBlockV2 ? 0 : c.attrs()["forget_bias"].as_float();
  const Lstm::States states = lstm.forward(forget_bias, c.attrs()["cell_clip"].as_float());
  for (int i = 0; i < c.num_outputs(); ++i) write(c, i, states[i], state_shape(form, lstm));
}

void backward_shape(Form form, ShapeContext& c) {
  if (form != Form::kCell) {
    for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.input(i + 1));
    return;
  }
  c.set_output(0, c.input(1));
  c.set_output(1, {c.input(1).with_rank(2).dim(0), c.input(7).with_rank(1).dim(0)});
  for (int i = 2; i < 5; ++i) c.set_output(i, c.input(i + 2));
}

void backward(Form form, KernelContext& c) {
  const Lstm lstm = read_lstm(form, c);
  const int first = first_input(form);
  const Shape shape = state_shape(form, lstm);
  Lstm::States states;
  for (int i = 0; i < 6 + first; ++i) states[i] = read(c, first + 8 + i, kStates[i], shape);
  const Lstm::Gradients d = lstm.backward(states, read(c, c.num_inputs() - 2, "cs_grad", shape),
                                          read(c, c.num_inputs() - 1, "h_grad", shape));
  for (int i = 0; i < 3; ++i) {
    const Shape& given = c.input(first + 4 + i).shape();
    write(c, 2 + 2 * first + i,
          has_peepholes(c) ? d.peepholes[i] : Value::zeros(DType::kFloat32, given), given);
  }
  write(c, first, d.cell, lstm.cell.shape());
  if (form == Form::kCell) return write(c, 1, d.gates, d.gates.shape().slice(1, 3));
  write(c, 0, lstm.input_gradient(d.gates), lstm.x.shape());
  write(c, 2, d.hidden, lstm.cell.shape());
  write(c, 3, lstm.weight_gradient(d.gates, states[Lstm::kHidden]), lstm.weights.shape());
  write(c, 7, compute::reduce(compute::Reduction::kSum, d.gates, Dims{0, 1}), lstm.bias.shape());
}

std::string grad_name(Form form) {
  if (form == Form::kCell) return "LSTMBlockCellGrad";
  return form == Form::kBlock ? "BlockLSTMGrad" : "BlockLSTMGradV2";
}

// As in TensorFlow, only `cs` and `h` pass a gradient back.
Gradients lstm_gradient(Form form, const GradientContext& c) {
  std::vector<Tensor> inputs;
  for (int i = 0; i < c.num_inputs(); ++i) inputs.push_back(c.input(i));
  for (int i = 0; i < 6 + first_input(form); ++i) inputs.push_back(c.output(i));
  for (const int i : {Lstm::kCell, Lstm::kHidden}) inputs.push_back(c.output_gradient(i));
  const std::vector<Tensor> d = apply_op(grad_name(form), inputs, c.attrs().only({"use_peephole"}));
  if (form != Form::kCell) return {{}, d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]};
  const Tensor& gates = d[1];
  const std::vector<Tensor> parts = split_sizes(matmul(gates, c.input(3), {.transpose_b = true}),
                                                stack({c.input_shape(0)[1], -1}), 1);
  const Tensor dw = matmul(concat({c.input(0), c.input(2)}, 1), gates, {.transpose_a = true});
  return {parts[0], d[0], parts[1], dw, d[2], d[3], d[4], reduce_sum(gates, 0)};
}

void declare(Form form, OpBuilder& ahead, OpBuilder& back) {
  for (OpBuilder op : {ahead, back}) {
    if (form != Form::kCell) op.input("seq_len_max: int64");
    for (const std::string_view name : kInputs) op.input(format("{}: T", name));
    op.attr("T: {half, float}");
  }
  for (const std::string_view name : kStates) {
    ahead.output(format("{}: T", name));
    if (form != Form::kCell || name != "h") back.input(format("{}: T", name));
  }
  if (form != Form::kBlockV2) ahead.attr("forget_bias: float = 1");
  ahead.attr(form == Form::kBlockV2 ? "cell_clip: float = 0" : "cell_clip: float = 3");
  ahead.attr("use_peephole: bool = false");
  back.input("cs_grad: T").input("h_grad: T").attr("use_peephole: bool");
  if (form == Form::kCell) {
    back.output("cs_prev_grad: T").output("dicfo: T");
    back.output("wci_grad: T").output("wcf_grad: T").output("wco_grad: T");
  } else {
    for (const std::string_view name : kInputs) back.output(format("{}_grad: T", name));
  }
}

template <Form kForm>
void add(OpRegistry& registry, std::string_view name) {
  OpBuilder ahead = registry.add(name);
  OpBuilder back = registry.add(grad_name(kForm));
  declare(kForm, ahead, back);
  ahead.shape([](ShapeContext& c) { forward_shape(kForm, c); })
      .kernel([](KernelContext& c) { forward(kForm, c); })
      .gradient([](const GradientContext& c) { return lstm_gradient(kForm, c); },
                {IndexSet::all(), IndexSet::all()});
  back.shape([](ShapeContext& c) { backward_shape(kForm, c); });
  back.kernel([](KernelContext& c) { backward(kForm, c); });
}

}  // namespace

void register_lstm_ops(OpRegistry& registry) {
  add<Form::kCell>(registry, "LSTMBlockCell");
  add<Form::kBlock>(registry, "BlockLSTM");
  add<Form::kBlockV2>(registry, "BlockLSTMV2");
}

}  // namespace brook::ops
