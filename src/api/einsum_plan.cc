#include <algorithm>
#include <cmath>

#include "brook/einsum.h"
#include "compute/einsum/program.h"
#include "core/allocator.h"
#include "core/errors.h"

namespace brook {
namespace {

using compute::EinsumProgram;
using compute::Equation;

// Also checks that no offset in bytes can overflow.
void check_strides(const Shape& shape, const Dims& strides, std::string_view name) {
  checked_multiply(shape.num_elements(), sizeof(Complex128));
  if (strides.empty()) return;
  if (strides.size() != shape.rank()) {
    throw invalid_argument("{} has shape {} but strides {}: give a stride for each axis, or none",
                           name, shape, strides);
  }
  int64_t span = 0;
  for (int i = 0; i < shape.rank(); ++i) {
    span = checked_add(
        span, checked_multiply(checked_multiply(strides[i], strides[i] < 0 ? -1 : 1), shape[i]));
  }
  checked_multiply(span, 2 * sizeof(Complex128));
}

// Each axis must step over all that the finer ones cover.
void check_no_overlap(const Shape& shape, const Dims& strides) {
  if (shape.num_elements() == 0) return;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int i = 0; i < strides.size(); ++i) {
    if (shape[i] > 1) axes.emplace_back(std::abs(strides[i]), shape[i]);
  }
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (const auto& [stride, extent] : axes) {
    if (stride < covered) {
      throw invalid_argument("strides {} make the axes of the output, of shape {}, overlap",
                             strides, shape);
    }
    covered += stride * (extent - 1);
  }
}

std::shared_ptr<const EinsumProgram> make_program(const Equation& equation, DType dtype,
                                                  const std::vector<StridedLayout>& operands,
                                                  const Shape& output_strides) {
  std::vector<Shape> shapes;
  std::vector<Dims> strides;
  for (const StridedLayout& operand : operands) {
    check_strides(operand.shape, operand.strides, format("input {}", shapes.size()));
    shapes.push_back(operand.shape);
    strides.push_back(operand.strides);
  }
  const std::vector<PartialShape> known(shapes.begin(), shapes.end());
  const Shape output = compute::bind_shapes(equation, known).output_shape().dims();
  check_strides(output, output_strides, "the output");
  check_no_overlap(output, output_strides);
  strides.push_back(output_strides);
  return std::make_shared<const EinsumProgram>(equation, dtype, shapes, strides);
}

void check_factor(std::complex<double> factor, DType dtype, std::string_view name) {
  if (is_complex(dtype)) return;
  if (factor.imag() != 0)
    throw invalid_argument("{} must be real for an einsum of {}", name, dtype);
  const double real = factor.real();
  if (is_integer(dtype) && !(std::abs(real) <= 0x1p53 && real == std::trunc(real))) {
    throw invalid_argument("{} must be a whole number for an einsum of {}, but is {}", name, dtype,
                           real);
  }
}

}  // namespace

struct EinsumPlan::State {
  State(std::shared_ptr<const EinsumProgram> planned, DType element)
      : program(std::move(planned)), dtype(element), workspace(program->workspace_bytes()) {}

  std::shared_ptr<const EinsumProgram> program;
  DType dtype;
  Scratch workspace;
};

EinsumPlan::EinsumPlan(std::string_view equation, DType dtype,
                       const std::vector<StridedLayout>& operands, const Shape& output_strides)
    : state_(new State(
          make_program(Equation::parse_loosely(equation), dtype, operands, output_strides),
          dtype)) {}

EinsumPlan::EinsumPlan(const EinsumLabels& labels, DType dtype,
                       const std::vector<StridedLayout>& operands, const Shape& output_strides)
    : state_(new State(make_program(Equation::from_integers(labels.inputs, labels.output), dtype,
                                    operands, output_strides),
                       dtype)) {}

EinsumPlan::EinsumPlan(const EinsumPlan& other)
    : state_(new State(other.state_->program, other.state_->dtype)) {}
EinsumPlan& EinsumPlan::operator=(const EinsumPlan& other) { return *this = EinsumPlan(other); }
EinsumPlan::EinsumPlan(EinsumPlan&&) noexcept = default;
EinsumPlan& EinsumPlan::operator=(EinsumPlan&&) noexcept = default;
EinsumPlan::~EinsumPlan() = default;

const Shape& EinsumPlan::output_shape() const { return state_->program->output_shape(); }
double EinsumPlan::operations() const { return state_->program->operations(); }
int64_t EinsumPlan::workspace_bytes() const { return state_->program->workspace_bytes(); }
std::string EinsumPlan::explain() const { return state_->program->explain(); }

void EinsumPlan::run(DType dtype, std::span<const void* const> operands, void* output,
                     const EinsumScaling& scaling) {
  const EinsumProgram& program = *state_->program;
  if (dtype != state_->dtype || std::ssize(operands) != program.operand_count()) {
    throw invalid_argument("the einsum was planned for {} operands of {}, but got {} of {}",
                           program.operand_count(), state_->dtype, operands.size(), dtype);
  }
  check_factor(scaling.alpha, dtype, "alpha");
  check_factor(scaling.beta, dtype, "beta");
  program.run(operands.data(), output, state_->workspace.data(),
              {.alpha = scaling.alpha, .beta = scaling.beta});
}

}  // namespace brook
