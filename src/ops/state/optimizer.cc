// The ops that apply one step of an optimizer. Each row of a table gives up to four of them: on
// refs or resources, with a dense gradient or a few of its rows.

#include "compute/optimizer.h"

#include <utility>

#include "compute/cast.h"
#include "ops/array/indexing.h"
#include "ops/op.h"
#include "ops/state/cells.h"
#include "ops/state/families.h"

namespace brook::ops {
namespace {

using compute::Hyperparameter;
using compute::UpdateRule;

enum Forms { kDense = 1, kSparse = 2, kResourceOnly = 4 };

struct Optimizer {
  std::string_view name;
  UpdateRule rule;
  int forms;
  std::string_view variables;
  // The inputs after the variables. In a sparse form, the indices follow the gradient.
  std::string_view operands;
  std::string_view attr = {};
};

constexpr std::string_view kNesterov = "use_nesterov: bool = false";
constexpr std::string_view kUpdateSlots = "update_slots: bool = true";
constexpr std::string_view kScaledLinear = "multiply_linear_by_lr: bool = false";

// clang-format off
constexpr Optimizer kOptimizers[] = {
    {"GradientDescent", UpdateRule::kDescent, kDense, "var", "alpha delta"},
    {"ProximalGradientDescent", UpdateRule::kProximalDescent, kDense | kSparse, "var",
     "alpha l1 l2 delta"},
    {"Momentum", UpdateRule::kMomentum, kDense | kSparse, "var accum", "lr grad momentum", kNesterov},
    {"KerasMomentum", UpdateRule::kKerasMomentum, kDense | kSparse | kResourceOnly, "var accum",
     "lr grad momentum", kNesterov},
    {"Adam", UpdateRule::kAdam, kDense, "var m v",
     "beta1_power beta2_power lr beta1 beta2 epsilon grad", kNesterov},
    {"AdamWithAmsgrad", UpdateRule::kAmsgrad, kDense | kResourceOnly, "var m v vhat",
     "beta1_power beta2_power lr beta1 beta2 epsilon grad"},
    {"AdaMax", UpdateRule::kAdaMax, kDense, "var m v", "beta1_power lr beta1 beta2 epsilon grad"},
    {"Adagrad", UpdateRule::kAdagrad, kDense | kSparse, "var accum", "lr grad", kUpdateSlots},
    {"AdagradV2", UpdateRule::kAdagrad, kDense | kSparse, "var accum", "lr epsilon grad",
     kUpdateSlots},
    {"ProximalAdagrad", UpdateRule::kProximalAdagrad, kDense | kSparse, "var accum", "lr l1 l2 grad"},
    {"AdagradDA", UpdateRule::kAdagradDual, kDense | kSparse,
     "var gradient_accumulator gradient_squared_accumulator", "grad lr l1 l2 global_step"},
    {"Adadelta", UpdateRule::kAdadelta, kDense | kSparse, "var accum accum_update",
     "lr rho epsilon grad"},
    {"RMSProp", UpdateRule::kRmsProp, kDense | kSparse, "var ms mom", "lr rho momentum epsilon grad"},
    {"CenteredRMSProp", UpdateRule::kCenteredRmsProp, kDense | kSparse, "var mg ms mom",
     "lr rho momentum epsilon grad"},
    {"Ftrl", UpdateRule::kFtrl, kDense | kSparse, "var accum linear", "grad lr l1 l2 lr_power",
     kScaledLinear},
    {"FtrlV2", UpdateRule::kFtrl, kDense | kSparse, "var accum linear",
     "grad lr l1 l2 l2_shrinkage lr_power", kScaledLinear},
    {"AddSign", UpdateRule::kAddSign, kDense, "var m", "lr alpha sign_decay beta grad"},
    {"PowerSign", UpdateRule::kPowerSign, kDense, "var m", "lr logbase sign_decay beta grad"},
};

constexpr std::pair<std::string_view, Hyperparameter> kHyperparameters[] = {
    {"lr", compute::kLearningRate},            {"alpha", compute::kLearningRate},
    {"momentum", compute::kMomentumFactor},    {"epsilon", compute::kEpsilon},
    {"beta1", compute::kBeta1},                {"beta", compute::kBeta1},
    {"beta2", compute::kBeta2},                {"rho", compute::kBeta2},
    {"beta1_power", compute::kBeta1Power},     {"beta2_power", compute::kBeta2Power},
    {"l1", compute::kL1},                      {"l2", compute::kL2},
    {"l2_shrinkage", compute::kL2Shrinkage},   {"lr_power", compute::kLearningRatePower},
    {"global_step", compute::kGlobalStep},     {"logbase", compute::kSignBase},
    {"sign_decay", compute::kSignDecay},
};
// clang-format on

using Words = SmallVector<std::string_view, 8>;

Words words_of(std::string_view text) {
  Words words;
  for (size_t start = 0; start < text.size(); start += words.back().size() + 1) {
    words.push_back(text.substr(start, text.find(' ', start) - start));
  }
  return words;
}

bool is_gradient(std::string_view operand) { return operand == "grad" || operand == "delta"; }

Hyperparameter hyperparameter(UpdateRule rule, std::string_view operand) {
  if (rule == UpdateRule::kAddSign && operand == "alpha") return compute::kSignBase;
  for (const auto& [name, meaning] : kHyperparameters) {
    if (name == operand) return meaning;
  }
  throw internal_error("'{}' is not a hyperparameter", operand);
}

Complex128 scalar_number(const Value& x, std::string_view name) {
  require_rank(x, 0, name);
  if (!is_complex(x.dtype())) return x.double_at(0);
  return *compute::cast(x, DType::kComplex128).data<Complex128>();
}

// The rules with a regularizer divide by the learning rate or take roots of these.
void check_hyperparameters(const compute::Update& update) {
  if (update.rule != UpdateRule::kFtrl && update.rule != UpdateRule::kProximalAdagrad) return;
  const auto get = [&](Hyperparameter name) { return update.scalars[name].real(); };
  const double lr = get(compute::kLearningRate);
  if (!(lr > 0 || (lr == 0 && update.switches.multiply_linear_by_lr))) {
    throw invalid_argument("lr must be positive, got {}", lr);
  }
  if (!(get(compute::kL1) >= 0 && get(compute::kL2) >= 0 && get(compute::kL2Shrinkage) >= 0)) {
    throw invalid_argument("l1, l2 and l2_shrinkage must not be negative, got {}, {} and {}",
                           get(compute::kL1), get(compute::kL2), get(compute::kL2Shrinkage));
  }
  if (!(get(compute::kLearningRatePower) <= 0)) {
    throw invalid_argument("lr_power must not be positive, got {}",
                           get(compute::kLearningRatePower));
  }
}

class OptimizerKernel {
 public:
  OptimizerKernel(const Optimizer& optimizer, const Attrs& attrs)
      : variables_(words_of(optimizer.variables)), update_{optimizer.rule} {
    int input = variables_.size();
    for (const std::string_view operand : words_of(optimizer.operands)) {
      if (is_gradient(operand)) {
        gradient_input_ = input++;
      } else {
        scalars_.push_back({input++, operand, hyperparameter(optimizer.rule, operand)});
      }
    }
    dense_inputs_ = input;
    const auto read = [&](std::string_view name, bool& setting) {
      if (optimizer.attr.starts_with(name)) setting = attrs[name].as_bool();
    };
    read("use_nesterov", update_.switches.use_nesterov);
    read("update_slots", update_.switches.update_slots);
    read("multiply_linear_by_lr", update_.switches.multiply_linear_by_lr);
  }

  void operator()(KernelContext& c) {
    const bool is_sparse = c.num_inputs() > dense_inputs_;
    const Value& gradient = c.input(gradient_input_);
    SmallVector<VariableCell*, compute::kMostUpdatedVariables> cells;
    for (int i = 0; i < variables_.size(); ++i) {
      cells.push_back(&variable_input(c, i, gradient.dtype()));
    }
    for (const Scalar& scalar : scalars_) {
      const int input = scalar.input + (is_sparse && scalar.input > gradient_input_ ? 1 : 0);
      update_.scalars[scalar.meaning] = scalar_number(c.input(input), scalar.name);
    }
    check_hyperparameters(update_);

    VariableCell::update(cells, [&](std::span<Value* const> values) {
      for (int i = 1; i < variables_.size(); ++i) {
        require_same_shape(*values[0], "var", *values[i], variables_[i]);
      }
      if (is_sparse) return update_rows(values, gradient, c.input(gradient_input_ + 1));
      require_same_shape(*values[0], "var", gradient, "the gradient");
      compute::apply_update(update_, values, gradient);
    });
    pass_ref_on(c);
  }

 private:
  struct Scalar {
    int input;  // In the dense form.
    std::string_view name;
    Hyperparameter meaning;
  };

  void update_rows(std::span<Value* const> values, const Value& gradient,
                   const Value& indices) const {
    const Value& var = *values[0];
    require_rank_at_least(var, 1, "var");
    require_rank(indices, 1, "indices");
    Shape expected = var.shape();
    expected[0] = indices.size();
    if (gradient.shape() != expected) {
      throw invalid_argument("grad must have shape {}, a row of var for each index, got {}",
                             expected, gradient.shape());
    }
    const Value rows = checked_rows(indices, var.dim(0));
    compute::apply_update(update_, values, gradient, rows.elements<int64_t>());
  }

  Words variables_;
  SmallVector<Scalar, 8> scalars_;
  int gradient_input_ = 0;
  int dense_inputs_ = 0;
  compute::Update update_;
};

template <size_t kRow>
struct KernelOfRow : OptimizerKernel {
  explicit KernelOfRow(const Attrs& attrs) : OptimizerKernel(kOptimizers[kRow], attrs) {}
};

OpBuilder add_form(OpRegistry& registry, const Optimizer& optimizer, bool is_ref, bool is_sparse) {
  OpBuilder op = registry.add(
      format("{}{}Apply{}", is_ref ? "" : "Resource", is_sparse ? "Sparse" : "", optimizer.name));
  for (const std::string_view variable : words_of(optimizer.variables)) {
    op.input(format("{}: {}", variable, is_ref ? "Ref(T)" : "resource"));
  }
  for (const std::string_view operand : words_of(optimizer.operands)) {
    if (is_sparse && is_gradient(operand)) {
      op.input("grad: T").input("indices: Tindices");
    } else {
      op.input(format("{}: {}", operand, operand == "global_step" ? "int64" : "T"));
    }
  }
  is_ref ? op.output("out: Ref(T)") : op.stateful();
  op.attr("T: {numbertype}");
  if (is_sparse) op.attr("Tindices: {int32, int64}");
  op.attr("use_locking: bool = false");
  if (!optimizer.attr.empty()) op.attr(optimizer.attr);
  return op.shape(updated_ref_shape).not_differentiable();
}

using KernelSetter = OpBuilder& (OpBuilder::*)();

void add_optimizer(OpRegistry& registry, const Optimizer& optimizer, KernelSetter set_kernel) {
  for (const bool is_ref : {false, true}) {
    if (is_ref && (optimizer.forms & kResourceOnly) != 0) continue;
    for (const bool is_sparse : {false, true}) {
      if (is_sparse && (optimizer.forms & kSparse) == 0) continue;
      OpBuilder op = add_form(registry, optimizer, is_ref, is_sparse);
      (op.*set_kernel)();
    }
  }
}

template <size_t... kRows>
void add_optimizers(OpRegistry& registry, std::index_sequence<kRows...> /*rows*/) {
  (add_optimizer(registry, kOptimizers[kRows], &OpBuilder::kernel<KernelOfRow<kRows>>), ...);
}

}  // namespace

void register_optimizer_ops(OpRegistry& registry) {
  add_optimizers(registry, std::make_index_sequence<std::size(kOptimizers)>());
}

}  // namespace brook::ops
