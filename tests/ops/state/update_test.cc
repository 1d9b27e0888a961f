// Ops that read and change variables, in their resource and ref forms.

#include "ops/groups.h"
#include "support/op_table.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(StateOps, EachHasARow) {
  expect_tables_cover(ops::register_state_ops,
                      {"VarHandleOp", "Variable", "VariableV2", "TemporaryVariable",
                       "DestroyTemporaryVariable", "DestroyResourceOp"});
}

BROOK_OP_TABLE(Variables, AreReadAndAssigned, R"(
  ReadVariableOp [1,0] -> [1,0] [1,0]
  VariableShape [[1,0]] -> [1,2] [[1,0]]
  {VarIsInitializedOp,IsVariableInitialized} [1] -> 1 [1]
  DisableCopyOnRead [1] -> [1]
  Assign{,VariableOp} [1,0] [0,1] -> [0,1]
  Assign{,VariableOp} validate_shape=false [1,0] 1 -> 1
  Assign{,VariableOp} validate_shape=true [1,0] [1] -> !has shape [2]
  AssignAdd{,VariableOp} T=numbers dtype=numbers [1,2] [3,4] -> [4,6]
  AssignSub{,VariableOp} T=numbers dtype=numbers [5,6] [3,4] -> [2,2]
  AssignAdd{,VariableOp} T=numbers dtype=numbers [1,2] 3 -> !has shape [2]
  {Resource,}CountUpTo limit=3 2 -> 2 3
  {Resource,}CountUpTo limit=3 3 -> !OutOfRange: reached 3
)")

BROOK_OP_TABLE(Variables, HavePartsReadAndChanged, R"(
  ResourceGather [[1,2],[3,4]] [1] -> [[3,4]] [[1,2],[3,4]]
  ResourceGather batch_dims=1 [[1,2],[3,4]] [[1],[0]] -> [[2],[3]] [[1,2],[3,4]]
  ResourceGather [1,2] [2] -> !not in [0, 2)
  ResourceGatherNd [[1,2],[3,4]] [[1,0]] -> [3] [[1,2],[3,4]]
  {Resource,}ScatterUpdate [[1,2],[3,4]] [1] [[8,9]] -> [[1,2],[8,9]]
  {Resource,}ScatterUpdate [[1,2],[3,4]] [0] 7 -> [[7,7],[3,4]]
  {Resource,}ScatterUpdate [1,2] [0,2] [5,6] -> !not in [0, 2)
  {Resource,}ScatterUpdate [1,2] [0] [5,6] -> !updates must have shape [1]
  {Resource,}ScatterAdd [1,2] [1,1] [3,4] -> [1,9]
  {Resource,}ScatterSub [1,9] [1,1] [3,4] -> [1,2]
  {Resource,}ScatterMul [1,2] [1,1] [3,4] -> [1,24]
  {Resource,}ScatterDiv [1,24] [1,1] [3,4] -> [1,2]
  {Resource,}ScatterDiv T=integers dtype=integers [1] [0] [0] -> !division by zero
  {Resource,}ScatterMin dtype=reals [5,5] [1,1] [3,7] -> [5,3]
  {Resource,}ScatterMax dtype=reals [5,5] [1,1] [7,3] -> [5,7]
  {Resource,}ScatterNdUpdate [[1,2],[3,4]] [[1,0]] [9] -> [[1,2],[9,4]]
  {Resource,}ScatterNdUpdate [1,2] [[2]] [9] -> !does not index into
  {Resource,}ScatterNdAdd T=numbers [1,2] [[1],[1]] [3,4] -> [1,9]
  {Resource,}ScatterNdSub T=numbers [1,9] [[1],[1]] [3,4] -> [1,2]
  {Resource,}ScatterNdMin T=reals [5,5] [[1],[1]] [3,7] -> [5,3]
  {Resource,}ScatterNdMax T=reals [5,5] [[1],[1]] [7,3] -> [5,7]
  {Resource,}StridedSliceAssign [1,2,3] [2] [0] [-1] [8,9] -> [1,9,8]
)")

BROOK_OP_TABLE(Optimizers, TakeADenseStep, R"(
  {Resource,}ApplyGradientDescent T=floats,complex64 [1,2] 0.5 [2,-2] -> [0,3]
  {Resource,}ApplyGradientDescent T=floats [1,2] [0.5] [2,2] -> !rank 0
  {Resource,}ApplyGradientDescent T=floats [1,2] 0.5 [2] -> !same shape
  {Resource,}ApplyProximalGradientDescent T=floats [3,1] 0.5 1 2 [2,2] -> [0.75,0]
  {Resource,}ApplyMomentum T=floats,complex64 [1] [2] 0.5 [3] 0.25 -> [-0.75] [3.5]
  {Resource,}ApplyMomentum T=floats use_nesterov=true [1] [2] 0.5 [3] 0.25 -> [-0.9375] [3.5]
  {Resource,}ApplyMomentum T=floats [1] [2,2] 0.5 [3] 0.25 -> !var and accum
  ResourceApplyKerasMomentum T=floats [1] [2] 0.5 [3] 0.25 -> [0] [-1]
  ResourceApplyKerasMomentum T=floats use_nesterov=true [1] [2] 0.5 [3] 0.25 -> [-0.75] [-1]
  {Resource,}ApplyAdam T=floats,complex64 [1] [2] [3] 0.25 0.5 0.125 0.5 0.75 0.25 [4]
      -> [0.8714351] [3] [6.25]
  {Resource,}ApplyAdam T=floats use_nesterov=true [1] [2] [3] 0.25 0.5 0.125 0.5 0.75 0.25 [4]
      -> [0.8500077] [3] [6.25]
  ResourceApplyAdamWithAmsgrad T=floats [1] [2] [3] [9] 0.25 0.5 0.125 0.5 0.75 0.25 [4]
      -> [0.8912143] [3] [6.25] [9]
  {Resource,}ApplyAdaMax T=floats [1] [2] [8] 0.25 0.125 0.5 0.75 0.25 [4] -> [0.92] [3] [6]
  {Resource,}ApplyAdagrad T=floats [1] [7] 0.5 [3] -> [0.625] [16]
  {Resource,}ApplyAdagrad T=floats update_slots=false [1] [4] 0.5 [3] -> [0.25] [4]
  {Resource,}ApplyAdagradV2 T=floats [1] [7] 0.5 2 [3] -> [0.75] [16]
  {Resource,}ApplyProximalAdagrad T=floats [1] [7] 0.5 1 2 [3] -> [0.4] [16]
  {Resource,}ApplyAdagradDA T=floats [1] [2] [7] [3] 0.5 1 2 3 -> [-0.1428571] [5] [16]
  {Resource,}ApplyAdadelta T=floats [1] [2] [3] 0.5 0.75 0.25 [4] -> [-0.5036188] [5.5] [4.51087]
  {Resource,}ApplyRMSProp T=floats [1] [2] [3] 0.5 0.75 0.25 0.125 [4]
      -> [-0.593274] [5.5] [1.593274]
  {Resource,}ApplyCenteredRMSProp T=floats [1] [0.5] [2] [3] 0.5 0.75 0.25 0.125 [4]
      -> [-0.784954] [1.375] [5.5] [1.784954]
  {Resource,}ApplyFtrl T=floats [1,0] [7,7] [9,-3] [3,3] 0.5 1 2 -0.5
      -> [-0.6909586,0] [16,16] [9.291503,0]
  {Resource,}ApplyFtrl T=floats multiply_linear_by_lr=true [1] [7] [9] [3] 0.5 1 2 -0.25
      -> [-2.406644] [16] [10.12658]
  {Resource,}ApplyFtrl T=floats [1] [7] [9] [3] -1 1 2 -0.5 -> !lr must be positive
  {Resource,}ApplyFtrlV2 T=floats [1] [7] [9] [3] 0.5 1 2 0.25 -0.5 -> [-0.7326252] [16] [9.791503]
  {Resource,}ApplyAddSign T=floats [1,1] [2,-8] 0.5 2 0.25 0.75 [3,3]
      -> [-2.375,-1.625] [2.25,-5.25]
  {Resource,}ApplyPowerSign T=floats [1,1] [2,-8] 0.5 2 0.25 0.75 [3,3]
      -> [-1.473082,0.09020401] [2.25,-5.25]
)")

BROOK_OP_TABLE(Optimizers, StepOnlyTheRowsGiven, R"(
  {Resource,}SparseApplyProximalGradientDescent T=floats [5,3] 0.5 1 2 [2] [1] -> [5,0.75]
  {Resource,}SparseApplyMomentum T=floats [5,1] [5,2] 0.5 [3,1] [1,1] 0.25 -> [5,-1.6875] [5,1.875]
  {Resource,}SparseApplyMomentum T=floats [5,1] [5,2] 0.5 [3] [2] 0.25 -> !not in [0, 2)
  {Resource,}SparseApplyMomentum T=floats [5,1] [5,2] 0.5 [3,3] [1] 0.25 -> !shape [1]
  ResourceSparseApplyKerasMomentum T=floats [5,1] [5,2] 0.5 [3] [1] 0.25 -> [5,0] [5,-1]
  {Resource,}SparseApplyAdagrad T=floats [[5],[1]] [[5],[7]] 0.5 [[3]] [1]
      -> [[5],[0.625]] [[5],[16]]
  {Resource,}SparseApplyAdagradV2 T=floats [5,1] [5,7] 0.5 2 [3] [1] -> [5,0.75] [5,16]
  {Resource,}SparseApplyProximalAdagrad T=floats [5,1] [5,7] 0.5 1 2 [3] [1] -> [5,0.4] [5,16]
  {Resource,}SparseApplyAdagradDA T=floats [5,1] [5,2] [5,7] [3] [1] 0.5 1 2 3
      -> [5,-0.1428571] [5,5] [5,16]
  {Resource,}SparseApplyAdadelta T=floats [5,1] [5,2] [5,3] 0.5 0.75 0.25 [4] [1]
      -> [5,-0.5036188] [5,5.5] [5,4.51087]
  {Resource,}SparseApplyRMSProp T=floats [5,1] [5,2] [5,3] 0.5 0.75 0.25 0.125 [4] [1]
      -> [5,-0.593274] [5,5.5] [5,1.593274]
  {Resource,}SparseApplyCenteredRMSProp T=floats [5,1] [5,0] [5,2] [5,3] 0.5 0.75 0.25 0.125
      [4] [1]
      -> [5,-0.6799811] [5,1] [5,5.5] [5,1.679981]
  {Resource,}SparseApplyFtrl T=floats [5,1] [5,7] [5,9] [3] [1] 0.5 1 2 -0.5
      -> [5,-0.6909586] [5,16] [5,9.291503]
  {Resource,}SparseApplyFtrlV2 T=floats [5,1] [5,7] [5,9] [3] [1] 0.5 1 2 0.25 -0.5
      -> [5,-0.7326252] [5,16] [5,9.791503]
)")

}  // namespace
}  // namespace brook::testing
