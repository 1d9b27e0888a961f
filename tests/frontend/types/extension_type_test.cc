#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "brook/function.h"
#include "brook/gradients.h"
#include "frontend/types/samples.h"
#include "support/testing.h"

namespace sample {
namespace {

using brook::BinaryOp;
using brook::tensor;
using brook::UnaryOp;

enum class Speed { kSlow, kFast };

struct Parcel {
  Tensor weight = tensor(2.5F);
  std::string carrier = "post";
  bool insured = false;
  int8_t count = 1;
  float rate = 0.1F;
  Speed speed = Speed::kSlow;
  brook::PartialShape box = {2, brook::kUnknown};
  brook::DType dtype = brook::DType::kInt64;
  std::variant<std::monostate, int, Tensor> extra;
  std::tuple<std::string, Tensor> label = {"a", tensor(1)};
  std::unordered_map<int, std::vector<std::optional<Span>>> legs;
};
BROOK_EXTENSION_TYPE(Parcel, "sample.Parcel", weight, carrier, insured, count, rate, speed, box,
                     dtype, extra, label, legs);

struct Link;
BROOK_DECLARE_EXTENSION_TYPE(Link);
struct Folder {
  Tensor size;
  std::vector<Folder> inside;
  std::vector<Link> links;
};
struct Link {
  Folder target;
};
BROOK_EXTENSION_TYPE(Folder, "sample.Folder", size, inside, links);
BROOK_EXTENSION_TYPE(Link, "sample.Link", target);

struct Labelled : Masked {
  std::string label;
};
BROOK_EXTENSION_TYPE(Labelled, "sample.Labelled", values, mask, label);

class Clock {
 public:
  Clock() = default;
  explicit Clock(int days, int hours) : hours_(tensor(24 * days + hours)) {}
  static brook::TypeSpec spec(int64_t count);
  const Tensor& hours() const { return hours_; }
  std::string to_string() const { return std::to_string(hours_.item<int>()) + " h"; }
  bool operator==(const Clock& other) const {
    return ((hours_ - other.hours_) % 12).item<int>() == 0;
  }

 private:
  BROOK_PRIVATE_FIELDS(Clock);
  Tensor hours_;
};
BROOK_EXTENSION_TYPE(Clock, "sample.Clock", hours_);
brook::TypeSpec Clock::spec(int64_t count) {
  return brook::type_spec<Clock>({{"hours_", {brook::DType::kInt32, {count}}}});
}

struct Metric {
  Tensor amount;
  std::string unit;
};
BROOK_EXTENSION_TYPE(Metric, "sample.Metric", amount, unit);

Metric unary_elementwise(const UnaryOp& op, const Metric& x) { return {op(x.amount), x.unit}; }
Metric binary_elementwise(const BinaryOp& op, const Metric& x, const Metric& y) {
  return {op(x.amount, y.amount), std::string(op.name) + ' ' + x.unit + ' ' + y.unit};
}
Metric binary_elementwise(const BinaryOp& op, const Metric& x, const brook::Operand& y) {
  return {op(x.amount, y), x.unit};
}
Metric square(const Metric& x) { return {brook::square(x.amount), x.unit + "^2"}; }
Metric reduce_sum(const Metric& x) { return {brook::reduce_sum(x.amount), x.unit}; }

template <class X, class Y>
concept Multiplies = requires(X x, Y y) { x* y; };
static_assert(Multiplies<Metric, Tensor> && !Multiplies<Tensor, Metric> && !Multiplies<Span, Span>);

// Here, where nothing of brook is in scope but what the macro brings.
TEST(Dispatch, X20_OneHandlerCoversTheElementwiseOpsAndOperators) {
  const Metric x = {tensor({-1.5F, 2.F}), "m"};
  EXPECT_EQ(brook::relu(x), (Metric{tensor({0.F, 2.F}), "m"}));
  EXPECT_EQ(brook::cast(-x, brook::DType::kInt32), (Metric{tensor({1, -2}), "m"}));
  EXPECT_EQ(brook::clip_by_value(x * 2, -1, 5), (Metric{tensor({-1.F, 4.F}), "m"}));
  EXPECT_EQ((x - Metric{tensor(1.F), "s"}), (Metric{tensor({-2.5F, 1.F}), "subtract m s"}));
  EXPECT_EQ(brook::maximum(x, x) > 0, (Metric{tensor({false, true}), "maximum m m"}));
}

}  // namespace
}  // namespace sample

namespace brook::testing {
namespace {

using namespace sample;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

template <class T>
std::string text_of(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

template <class T>
T echoed(const T& value) {
  return function([](const T& x) { return x; })(value);
}

TEST(Dispatch, X20_AnOverloadWinsAndIsTracedAndDifferentiated) {
  const Variable v(tensor({1.F, -3.F}));
  GradientTape tape;
  const Metric energy = function([&] { return reduce_sum(square(abs(Metric{v, "m"}))); })();
  EXPECT_EQ(energy, (Metric{tensor(10.F), "m^2"}));
  expect_close(tape.gradient(energy.amount, v), tensor({2.F, -6.F}));
}

TEST(ExtensionTypes, X1_X2_X4_EveryKindOfFieldSurvivesAFunction) {
  static_assert(Extension<Parcel> && !Structured<Tensor*> && !Structured<std::vector<FILE*>>);
  const Parcel parcels[] = {
      {},
      {.insured = true, .count = -3, .speed = Speed::kFast, .extra = 4},
      {.extra = tensor(4), .legs = {{7, {std::nullopt, span(1, 5)}}, {2, {}}}}};
  for (const Parcel& parcel : parcels) {
    const Parcel back = echoed(parcel);
    EXPECT_EQ(back, parcel);
    EXPECT_EQ(
        std::tuple(back.count, back.rate, back.speed, back.extra.index(), back.legs.size()),
        std::tuple(parcel.count, 0.1F, parcel.speed, parcel.extra.index(), parcel.legs.size()));
  }
  EXPECT_NE(parcels[0], parcels[1]);
}

TEST(ExtensionTypes, X3_TypesHoldThemselvesAndEachOther) {
  const Folder root = {tensor(1), {{tensor(20), {{tensor(300)}}}}, {{{tensor(4000)}}}};
  const Folder back = echoed(root);
  expect_close(back.inside.at(0).inside.at(0).size, tensor(300));
  expect_close(back.links.at(0).target.size, tensor(4000));
  EXPECT_EQ(type_spec(root).tensor_paths().back(), ".links[0].target.size");
}

TEST(ExtensionTypes, X5_X10_AVariableIsReadOnceAndMisfitsAreRefused) {
  const Variable v(1.F);
  const Span before = {v, v};
  v.assign(9.F);
  expect_close(before.lo, tensor(1.F));
  Stock stock;
  const Tree frozen = to_tree(stock);
  stock.depot = "south";
  EXPECT_EQ(frozen["depot"].as_string(), "north");

  expect_error(kInvalid, "cannot hold sample.Stock", [&] { from_tree<Span>(frozen); });
  expect_error(kInvalid, "cannot hold 300", [] { from_tree<int8_t>(300); });
  expect_error(kInvalid, "field 'lo' of sample.Span cannot hold 3",
               [] { type_spec<Span>({{"lo", 3}, {"hi", TensorSpec()}}); });
  expect_error(kInvalid, "has the fields", [] { type_spec<Span>({{"lo", TensorSpec()}}); });
}

TEST(ExtensionTypes, X6_TheTextShowsTheNameAndEveryField) {
  EXPECT_EQ(text_of(Parcel{.legs = {{3, {Span{tensor(1), tensor({1, 2}, {2, 1})}}}}}),
            "sample.Parcel(weight=float32[] 2.5, carrier='post', insured=false, count=1, rate=0.1, "
            "speed=0, box=[2,?], dtype=int64, extra=none, label=('a', int32[] 1), "
            "legs={3: (sample.Span(lo=int32[] 1, hi=int32[2,1] [[1], [2]]))})");
  EXPECT_EQ(text_of(vector_span_spec()), "sample.Span(lo=int32[?], hi=int32[?])");
}

TEST(ExtensionTypes, X7_X8_TensorsAreEqualInDTypeShapeAndElements) {
  const Span one = {tensor({1, 1}), tensor(0)};
  const TypeSpec any =
      type_spec<Span>({{"lo", TensorSpec{DType::kInt32}}, {"hi", {DType::kInt32, {}}}});
  const auto same = function([](const Span& a, const Span& b) { return all_equal(a, b); },
                             {.input_signature = {{any, any}}});
  EXPECT_TRUE(one == echoed(one) && same(one, one).item<bool>());
  for (const Tensor& lo :
       {tensor({1, 2}), tensor(1), tensor({1}), tensor({1, 1}, {1, 2}), tensor({1, 1, 1})}) {
    EXPECT_TRUE((one != Span{lo, one.hi}));
    expect_close(same(one, {lo, one.hi}), tensor(false));
  }
  EXPECT_NE(one, (Span{tensor({1.F, 1.F}), one.hi}));
  EXPECT_NE((Stock{{{"a", one.hi}}}), (Stock{{{"b", one.hi}}}));
}

TEST(ExtensionTypes, X9_X14_X15_ValidationRunsOnEntryAndIsInherited) {
  const Masked bad = {tensor({1, 2}), tensor({true})};
  expect_error(kInvalid, "the mask does not fit", [&] { validated(bad); });
  expect_error(kInvalid, "the mask does not fit", [&] { echoed(std::vector{bad}); });
  expect_error(kInvalid, "the mask does not fit", [&] { validated(Labelled{bad, "x"}); });
  expect_error(kInvalid, "in field 'mask' of sample.Masked",
               [&] { validated(Masked{bad.values}); });
  const Labelled good = {{bad.values, tensor({true, false})}, "x"};
  EXPECT_EQ(echoed(good).label, "x");
  EXPECT_NE(type_spec(good), type_spec<Masked>(good));
}

TEST(ExtensionTypes, X13_X14_X16_X17_AClassMayHideAndCustomize) {
  const Clock late = echoed(Clock(1, 2));
  expect_close(late.hours(), tensor(26));
  EXPECT_EQ(text_of(to_tree(std::tuple(late, 1))), "(26 h, 1)");
  EXPECT_TRUE(late == Clock(0, 2) && late != Clock(0, 3));
  EXPECT_EQ(text_of(Clock::spec(4)), "sample.Clock(hours_=int32[4])");
}

TEST(TypeSpecs, X11_X12_AValueIsItsSpecAndItsTensors) {
  const Stock stock = {{{"z", tensor(3)}, {"a", tensor({1.F, 2.F})}}, "south", tensor(4)};
  const TypeSpec spec = type_spec(stock);
  const TypeSpec scalar(DType::kInt32, {});
  const TypeSpec built =
      type_spec<Stock>({{"cap", scalar},
                        {"depot", "south"},
                        {"counts", TypeSpec::map({{"z", scalar}, {"a", {DType::kFloat32, {2}}}})}});
  EXPECT_TRUE(std::unordered_set{spec}.contains(built));
  EXPECT_EQ(spec.tensor_paths(),
            (std::vector<std::string>{".counts['a']", ".counts['z']", ".cap"}));
  expect_close(flatten(stock).at(1), tensor(3));
  EXPECT_EQ(pack<Stock>(spec, flatten(stock)), stock);
  expect_error(kInvalid, "holds 3 tensors, but got 0", [&] { spec.pack({}); });
}

TEST(TypeSpecs, X11_ShapesRelateSpecs) {
  const auto of = [](const Tensor& lo) { return type_spec(Span{lo, tensor({0})}); };
  const TypeSpec one = of(tensor({1})), two = of(tensor({1, 2})), any = vector_span_spec();
  EXPECT_TRUE(one.is_subtype_of(any) && !any.is_subtype_of(one) && any.is_compatible_with(one));
  EXPECT_FALSE(one.is_compatible_with(two) || any.is_compatible_with(of(tensor({1.F}))));
  EXPECT_EQ(text_of(*one.common_supertype(two)), "sample.Span(lo=int32[?], hi=int32[1])");
  EXPECT_FALSE(one.common_supertype(of(tensor({1.F}))));
  EXPECT_FALSE(TypeSpec(1).common_supertype(1.0));
}

// As a file or a binding may describe the type.
TEST(TypeSpecs, X11_FieldsAreMatchedByName) {
  const auto type =
      std::make_shared<ExtensionType>("sample.Span", std::vector<std::string>{"hi", "lo"});
  const Tree swapped = Tree::extension(type, {tensor(9.F), tensor(1)});
  const Span own = {tensor(1), tensor(9.F)};
  EXPECT_EQ(from_tree<Span>(swapped), own);
  EXPECT_EQ(TypeSpec::of(swapped).hash(), type_spec(own).hash());
  const auto low = function([](const Span& s) { return s.lo; });
  low(own);
  expect_close(low.TreeFunction::operator()(Tree::tuple({swapped})).as_tensor(), tensor(1));
  EXPECT_EQ(low.trace_count(), 1);
}

TEST(TypeSpecs, AnOpaqueValueHasItsOwnEquality) {
  struct Parity : Opaque {
    explicit Parity(int n) : n(n) {}
    bool equals(const Opaque& other) const override { return hash() == other.hash(); }
    size_t hash() const override { return n % 2; }
    std::string to_string() const override { return "parity"; }
    int n;
  };
  const TreeFunction nothing([](const Tree&) { return Tree(); });
  for (const int n : {1, 2, 3, 4}) nothing(Tree(std::make_shared<Parity>(n)));
  EXPECT_EQ(nothing.trace_count(), 2);
}

}  // namespace
}  // namespace brook::testing
