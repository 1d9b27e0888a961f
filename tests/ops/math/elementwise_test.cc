// Elementwise ops, on every dtype. tests/compute/elementwise tests accuracy and broadcasting.

#include "ops/groups.h"
#include "support/op_table.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(MathOps, EachHasARow) { expect_tables_cover(ops::register_math_ops); }

BROOK_OP_TABLE(Arithmetic, Broadcasts, R"(
  {Add,AddV2} T=numbers [[1],[2]] [10,20] -> [[11,21],[12,22]]
  Sub [[9],[8]] [1,2] -> [[8,7],[7,6]]
  Mul [1,2,3] 4 -> [4,8,12]
  Mul zeros(0,1) [1,2] -> zeros(0,2)
  Mul T=complex128,complex64 1+2j 3-1j -> 5+5j
  {Div,RealDiv,TruncateDiv} [8,9] [2,3] -> [4,3]
  {Div,RealDiv} T=floats [1,-1,0,1] [0,0,0,4] -> [inf,-inf,nan,0.25]
  Maximum [1,5] [[2],[4]] -> [[2,5],[4,5]]
  Minimum [1,5] [[2],[4]] -> [[1,2],[1,4]]
  {Maximum,Minimum} T=floats [nan,1] [1,nan] -> [nan,nan]
  SquaredDifference [1,5] 3 -> [4,4]
  SquaredDifference T=complex128,complex64 1+2j 2+0j -> 5
  Pow [2,3,4] [3,2,0] -> [8,9,1]
  Pow T=floats [4,-2,-2,0] [0.5,3,0.5,-1] -> [2,-8,nan,inf]
  Pow T=integers [2] [-1] -> !power -1
  Atan2 [1,0,-1] [1,-1,0] -> [0.7853982,3.141593,-1.570796]
  {AddN,AccumulateNV2} shape=[2] T=numbers [1,2] [3,4] [5,6] -> [9,12]
  AddN [1,2] -> [1,2]
  AddN [1,2] [1] -> !one shape
  Sub [1,2] [1,2,3] -> !broadcast
)")

BROOK_OP_TABLE(Arithmetic, RoundsQuotientsEachItsOwnWay, R"(
  FloorDiv T=reals [7,-7,7,-7] [2,2,-2,-2] -> [3,-4,-4,3]
  TruncateDiv T=reals [7,-7,7,-7] [2,2,-2,-2] -> [3,-3,-3,3]
  Div T=integers [7,-7,7,-7] [2,2,-2,-2] -> [3,-3,-3,3]
  FloorMod [7,-7,7,-7,6] [3,3,-3,-3,-3] -> [1,2,-2,-1,0]
  {Mod,TruncateMod} [7,-7,7,-7] [3,3,-3,-3] -> [1,-1,1,-1]
  {Div,FloorDiv,TruncateDiv,FloorMod,Mod} T=integers [1] [0] -> !division by zero
  Floor [-1.5,-0.5,2.5,inf] -> [-2,-1,2,inf]
  Ceil [-1.5,-0.5,2.5,nan] -> [-1,0,3,nan]
  {Round,Rint} [-1.5,0.5,1.5,2.5,2.75] -> [-2,0,2,2,3]
)")

BROOK_OP_TABLE(Arithmetic, ZeroGuardsWinOverNaN, R"(
  DivNoNan [1,nan,6] [0,0,3] -> [0,0,2]
  MulNoNan [inf,nan,2] [0,0,3] -> [0,0,6]
  Xdivy [0,0,6] [0,nan,3] -> [0,0,2]
  Xlogy [0,0,2] [0,nan,3] -> [0,0,2.197225]
  Xlog1py [0,0,2] [-1,nan,3] -> [0,0,2.772589]
)")

BROOK_OP_TABLE(Unary, Functions, R"(
  Abs [-2,0,3] -> [2,0,3]
  Neg [-2,0,3] -> [2,0,-3]
  Sign [-2,0,3] -> [-1,0,1]
  Sign T=floats [nan,-inf] -> [nan,-1]
  Square [0,2,3] -> [0,4,9]
  Sqrt [0,0.25,9] -> [0,0.5,3]
  Rsqrt [0.25,4] -> [2,0.5]
  {Reciprocal,Inv} [0.25,-2] -> [4,-0.5]
  Exp [0,1,-2] -> [1,2.718282,0.1353353]
  Expm1 [0,1,-2] -> [0,1.718282,-0.8646647]
  Log [1,0.5,8] -> [0,-0.6931472,2.079442]
  Log1p [0,-0.25,8] -> [0,-0.2876821,2.197225]
  Sin [0,0.5,-4] -> [0,0.4794255,0.7568025]
  Cos [0,0.5,-4] -> [1,0.8775826,-0.6536436]
  Tan [0,0.5,-4] -> [0,0.5463025,-1.157821]
  Asin [0,0.5,-1] -> [0,0.5235988,-1.570796]
  Acos [0,0.5,-1] -> [1.570796,1.047198,3.141593]
  Atan [0,0.5,-4] -> [0,0.4636476,-1.325818]
  Sinh [0,0.5,-2] -> [0,0.5210953,-3.62686]
  Cosh [0,0.5,-2] -> [1,1.127626,3.762196]
  Tanh [0,0.5,-2] -> [0,0.4621172,-0.9640276]
  Asinh [0,0.5,-2] -> [0,0.4812118,-1.443635]
  Acosh [1,1.5,4] -> [0,0.9624237,2.063437]
  Atanh [0,0.5,-0.25] -> [0,0.5493061,-0.2554128]
  Sigmoid [0,0.5,-2] -> [0.5,0.6224593,0.1192029]
  {Reciprocal,Inv}Grad [2,0.5] [3,4] -> [-12,-1]
  SqrtGrad [2,0.5] [3,4] -> [0.75,4]
  RsqrtGrad [2,0.5] [3,4] -> [-12,-0.25]
  TanhGrad [0.25,0.5] [3,4] -> [2.8125,3]
  SigmoidGrad [0.25,0.5] [3,4] -> [0.5625,1]
  TanhGrad [1,2] [1,2,3] -> !same shape
)")

BROOK_OP_TABLE(Unary, SpecialFunctions, R"(
  Erf [0,0.5,-2,inf] -> [0,0.5204999,-0.9953223,1]
  Erfc [0,0.5,-2,inf] -> [1,0.4795001,1.995322,0]
  Erfinv [0,0.25,-0.75,1,2] -> [0,0.2253121,-0.8134198,inf,nan]
  Ndtri [0.5,0.125,0,1] -> [0,-1.150349,-inf,inf]
  Ndtri [-1,2] -> [nan,nan]
  Lgamma [1,0.5,5,-0.5,0] -> [0,0.5723649,3.178054,1.265512,inf]
  Digamma [1,0.5,5,-0.5] -> [-0.5772157,-1.96351,1.506118,0.03648997]
  BesselI0e [0,1,-10] -> [1,0.4657596,0.1278333]
  BesselI1e [0,1,-10] -> [0,0.2079104,-0.1212627]
  Polygamma [0,1,2] 2 -> [0.4227843,0.6449341,-0.4041138]
  Zeta [2,3] [1,2] -> [1.644934,0.2020569]
  Igamma [0.5,3,3] [1,2,0] -> [0.8427008,0.3233236,0]
  Igammac [0.5,3,3] [1,2,0] -> [0.1572992,0.6766764,1]
  IgammaGradA [0.5,3] [1,2] -> [-0.3898373,-0.2318487]
  Betainc [1,2] [3,0.5] 0.25 -> [0.578125,0.02572142]
  NextAfter [1,inf] [1,inf] -> [1,inf]
)")

BROOK_OP_TABLE(Activations, ForwardAndBackward, R"(
  Relu [-1,0,2] -> [0,0,2]
  Relu6 [-1,2,7] -> [0,2,6]
  {Relu,Relu6} T=floats [nan] -> [nan]
  LeakyRelu alpha=0.5 [-2,0,2] -> [-1,0,2]
  LeakyRelu alpha=2 [-2,0,2] -> [-4,0,2]
  Elu [-1,0,2] -> [-0.6321206,0,2]
  Selu [-1,0,2] -> [-1.111331,0,2.101402]
  Softplus [-1,0,2,100] -> [0.3132617,0.6931472,2.126928,100]
  Softsign [-1,0,3] -> [-0.5,0,0.75]
  ReluGrad [3,4,5] [0,2,7] -> [0,4,5]
  Relu6Grad [3,4,5] [0,2,6] -> [0,4,0]
  LeakyReluGrad alpha=0.5 [3,4,5] [-1,0,2] -> [1.5,2,5]
  EluGrad [3,4] [-0.5,2] -> [1.5,4]
  SeluGrad [3,4] [-0.5,2] -> [3.774298,4.202804]
  SoftplusGrad [3,4] [-1,2] -> [0.8068243,3.523188]
  SoftsignGrad [3,4] [-1,3] -> [0.75,0.25]
  {BiasAdd,BiasAddV1} [[1,2],[3,4]] [10,20] -> [[11,22],[13,24]]
  BiasAdd data_format=NCHW [[[1,2],[3,4]]] [10,20] -> [[[11,12],[23,24]]]
  BiasAdd [[1,2]] [1] -> !each channel
  BiasAddGrad [[[1,2],[3,4]]] -> [4,6]
  BiasAddGrad data_format=NCHW [[[1,2],[3,4]]] -> [3,7]
  BiasAddGrad zeros(0,2) -> [0,0]
)")

BROOK_OP_TABLE(Comparisons, AndLogic, R"(
  Less [1,2,3] 2 -> [1,0,0]
  LessEqual [1,2,3] 2 -> [1,1,0]
  Greater [1,2,3] 2 -> [0,0,1]
  GreaterEqual [1,2,3] 2 -> [0,1,1]
  {Less,LessEqual,Greater,GreaterEqual,Equal} T=floats [nan,nan] [1,nan] -> [0,0]
  Equal [0,1] [[1],[0]] -> [[0,1],[1,0]]
  NotEqual [0,1] [[1],[0]] -> [[1,0],[0,1]]
  Equal incompatible_shape_error=false [0,1] [0,1,1] -> 0
  NotEqual incompatible_shape_error=false [0,1] [0,1,1] -> 1
  Equal [0,1] [0,1,1] -> !broadcast
  ApproximateEqual tolerance=1.5 [1,2,5] [2,2,1] -> [1,1,0]
  IsNan [1,nan,inf] -> [0,1,0]
  IsInf [1,nan,-inf] -> [0,0,1]
  IsFinite [1,nan,inf] -> [1,0,0]
  LogicalAnd [0,1] [[0],[1]] -> [[0,0],[0,1]]
  LogicalOr [0,1] [[0],[1]] -> [[0,1],[1,1]]
  LogicalNot [0,1] -> [1,0]
  BitwiseAnd [12,5] 10 -> [8,0]
  BitwiseOr [12,5] 10 -> [14,15]
  BitwiseXor [12,5] 10 -> [6,15]
  Invert [0,-6] -> [-1,5]
  LeftShift [1,3] [4,0] -> [16,3]
  RightShift [-16,16,16] [2,2,100] -> [-4,4,0]
  PopulationCount [0,7,64] -> [0,3,1]
  {CheckNumerics,CheckNumericsV2} message=m [1,2] -> [1,2]
  CheckNumerics message=m [nan,inf] -> !m : Tensor had Inf and NaN
  CheckNumericsV2 message=m [-inf] -> !Tensor had -Inf
)")

BROOK_OP_TABLE(Select, ChoosesAndClips, R"(
  {Select,SelectV2} [1,0] [1,2] [3,4] -> [1,4]
  Select [1,0] [[1,2],[3,4]] [[5,6],[7,8]] -> [[1,2],[7,8]]
  SelectV2 [1,0] [[1,2],[3,4]] 9 -> [[1,9],[3,9]]
  Select 0 [1,2] [3,4] -> [3,4]
  Select [1,0] [1,2] 3 -> !same shape
  Select [1,0,1] [[1],[2]] [[3],[4]] -> !each row
  ClipByValue T=reals [1,5,9] 2 [8,4,8] -> [2,4,8]
  ClipByValue T=floats [nan] 0 1 -> [nan]
  ClipByValue T=reals [1,5,9] [2] 8 -> !scalar or have the shape
)")

BROOK_OP_TABLE(Conversions, BetweenDTypes, R"(
  Cast SrcT=numbers,bool DstT=numbers,bool [0,1] -> [0,1]
  Cast SrcT=floats DstT=int32 [-1.75,2.5] -> [-1,2]
  Cast SrcT=int32 DstT=uint8 [-1,257] -> [255,1]
  Cast SrcT=floats DstT=bool [0,0.5,nan] -> [0,1,1]
  Cast SrcT=complex64 DstT=float32 [1+2j] -> [1]
  Cast SrcT=string DstT=float32 [1] -> !Unimplemented: cannot cast
  Complex T=float64 Tout=complex128 [1,2] 3 -> [1+3j,2+3j]
  Real T=complex64 Tout=float32 [3+4j] -> [3]
  Imag T=complex64 Tout=float32 [3+4j] -> [4]
  Angle T=complex128 Tout=float64 [3+4j,-1] -> [0.9272952,3.141593]
  ComplexAbs T=complex128 Tout=float64 [3+4j] -> [5]
  Conj [3+4j] -> [3-4j]
)")

BROOK_OP_TABLE(FakeQuantize, RoundsToLevels, R"(
  FakeQuantWithMinMaxArgs min=-1.2 max=1.8 num_bits=2 [-2,-0.4,0.6,1.4,9] -> [-1,0,1,1,2]
  FakeQuantWithMinMaxArgs min=1 max=3 num_bits=2 narrow_range=true [0,0.6,3] -> [0,1,2]
  FakeQuantWithMinMaxArgs min=1 max=1 [0] -> !below max
  FakeQuantWithMinMaxArgs num_bits=17 [0] -> !num_bits
  FakeQuantWithMinMaxVars num_bits=2 [-2,0.6,9] -1.2 1.8 -> [-1,1,2]
  FakeQuantWithMinMaxVars [-2,9] 0 0 -> [0,0]
  FakeQuantWithMinMaxVarsPerChannel num_bits=2 [[-2,-2],[1.4,1.4]] [-1,0] [2,6] -> [[-1,0],[1,2]]
  FakeQuantWithMinMaxVarsPerChannel [[1,2]] [0] [1] -> !must have shape [2]
  FakeQuantWithMinMaxArgsGradient [1,2,3] [-7,0,7] -> [0,2,0]
  FakeQuantWithMinMaxVarsGradient [1,2,3,4] [-7,0,7,8] -6 6 -> [0,2,0,0] 1 7
  FakeQuantWithMinMaxVarsPerChannelGradient [[1,2],[3,4]] [[-2,1],[3,7]] [-1,0] [2,6]
      -> [[0,2],[0,0]] [1,0] [3,4]
  QuantizeAndDequantize{V2,V4} num_bits=3 [-1,0.625,1.5] 0 0 -> [-1,0.5,1.5]
  QuantizeAndDequantize{V2,V4} num_bits=3 range_given=true [-9,0.5,9] -4 3 -> [-4,0,3]
  QuantizeAndDequantizeV2 num_bits=3 range_given=true round_mode=HALF_UP [0.5] -4 3 -> [1]
  QuantizeAndDequantizeV2 num_bits=2 signed_input=false axis=0 [[3,1.25],[6,0.5]] [0,0] [0,0]
      -> [[3,1],[6,0]]
  QuantizeAndDequantizeV2 [0,0] 0 0 -> [0,0]
  QuantizeAndDequantizeV3 narrow_range=true [-9,1.25,9] -3 3 3 -> [-3,1,3]
  QuantizeAndDequantizeV3 [1] 3 -3 8 -> !must not exceed
  QuantizeAndDequantizeV4Grad [1,2,3] [-7,0,7] -6 6 -> [0,2,0] 0 0
  QuantizeAndDequantizeV4Grad axis=0 [[1,2],[3,4]] [[-2,1],[3,7]] [-1,0] [2,6]
      -> [[0,2],[3,0]] [0,0] [0,0]
)")

TEST(Arithmetic, AddJoinsStrings) {
  const Tensor names = tensor<std::string>({"a", ""});
  expect_close(run_op("Add", {names, tensor("!")}), tensor<std::string>({"a!", "!"}));
}

TEST(Arithmetic, IntegersWrapAroundAndNeverTrap) {
  const Tensor lowest = tensor(std::numeric_limits<int64_t>::min());
  expect_close(lowest - 1, tensor(std::numeric_limits<int64_t>::max()));
  expect_close(floordiv(lowest, -1), lowest);
  expect_close(floormod(lowest, -1), tensor<int64_t>(0));
  expect_close(abs(lowest), lowest);
}

TEST(Arithmetic, NextAfterTakesOneStep) {
  expect_close(run_op("NextAfter", {tensor({1.F, 1.F}), tensor({2.F, 0.F})}),
               tensor({1 + 0x1p-23F, 1 - 0x1p-24F}), 0);
}

TEST(Conversions, TruncateDropsBitsWhereACastRounds) {
  const Tensor x = tensor({1 + 0x1.cp-8F, kNaN});
  const auto through_bfloat16 = [&](bool truncate) {
    return cast(run_op("Cast", {x}, {{"DstT", DType::kBFloat16}, {"Truncate", truncate}}),
                DType::kFloat32);
  };
  expect_close(through_bfloat16(false), tensor({1 + 0x1p-7F, kNaN}), 0);
  expect_close(through_bfloat16(true), tensor({1.F, kNaN}), 0);
}

}  // namespace
}  // namespace brook::testing
