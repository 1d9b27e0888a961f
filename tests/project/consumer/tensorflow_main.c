#include <stdio.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

int main(void) {
  TF_Status* status = TF_NewStatus();
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_Context* context = TFE_NewContext(options, status);
  TF_Tensor* three = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
  *(float*)TF_TensorData(three) = 3;

  TFE_Op* op = TFE_NewOp(context, "Square", status);
  TFE_OpAddInput(op, TFE_NewTensorHandle(three, status), status);
  TFE_TensorHandle* square = NULL;
  int count = 1;
  TFE_Execute(op, &square, &count, status);
  const float result = *(float*)TF_TensorData(TFE_TensorHandleResolve(square, status));
  printf("%s: %g\n", TF_Version(), result);
  return result == 9 ? 0 : 1;
}
