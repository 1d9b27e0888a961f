/* TensorFlow's C API for running one op at a time. Each TFE_Delete function accepts null. */

#ifndef TENSORBROOK_COMPAT_EAGER_C_API_H_
#define TENSORBROOK_COMPAT_EAGER_C_API_H_

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Contexts. Any thread may use one. All share the process's named variables and tables. */

typedef struct TFE_ContextOptions TFE_ContextOptions;
typedef struct TFE_Context TFE_Context;

typedef enum TFE_ContextDevicePlacementPolicy {
  TFE_DEVICE_PLACEMENT_EXPLICIT = 0,
  TFE_DEVICE_PLACEMENT_WARN = 1,
  TFE_DEVICE_PLACEMENT_SILENT = 2,
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 = 3
} TFE_ContextDevicePlacementPolicy;

TF_CAPI_EXPORT TFE_ContextOptions* TFE_NewContextOptions(void);
TF_CAPI_EXPORT void TFE_DeleteContextOptions(TFE_ContextOptions* options);
/* Of the serialized ConfigProto, intra_op_parallelism_threads counts. */
TF_CAPI_EXPORT void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* config,
                                                size_t length, TF_Status* status);
/* These two have no effect: an op runs on the CPU, before TFE_Execute returns. */
TF_CAPI_EXPORT void TFE_ContextOptionsSetAsync(TFE_ContextOptions* options, unsigned char enable);
TF_CAPI_EXPORT void TFE_ContextOptionsSetDevicePlacementPolicy(
    TFE_ContextOptions* options, TFE_ContextDevicePlacementPolicy policy);

TF_CAPI_EXPORT TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteContext(TFE_Context* context);
TF_CAPI_EXPORT TF_DeviceList* TFE_ContextListDevices(TFE_Context* context, TF_Status* status);
/* Returns the memory that is kept for reuse to the system. */
TF_CAPI_EXPORT void TFE_ContextClearCaches(TFE_Context* context);
/* Gives TF_UNIMPLEMENTED. */
TF_CAPI_EXPORT void TFE_ContextSetServerDef(TFE_Context* context, int keep_alive_seconds,
                                            const void* proto, size_t length, TF_Status* status);

/* A function's name is then usable as an op type, and in attrs. */
TF_CAPI_EXPORT void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function,
                                           TF_Status* status);
TF_CAPI_EXPORT void TFE_ContextAddFunctionDef(TFE_Context* context, const char* proto,
                                              size_t length, TF_Status* status);
TF_CAPI_EXPORT void TFE_ContextRemoveFunction(TFE_Context* context, const char* name,
                                              TF_Status* status);
TF_CAPI_EXPORT unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name);

/* Handles to immutable tensors. Each that is returned is the caller's to delete. */

typedef struct TFE_TensorHandle TFE_TensorHandle;

/* Shares the memory of `tensor`, which may be deleted, but not written to afterwards. */
TF_CAPI_EXPORT TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteTensorHandle(TFE_TensorHandle* handle);
TF_CAPI_EXPORT TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle,
                                                                   TF_Status* status);
TF_CAPI_EXPORT TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle,
                                                              TFE_Context* context,
                                                              const char* device,
                                                              TF_Status* status);
/* A copy, which the caller owns and may write to. */
TF_CAPI_EXPORT TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status);

TF_CAPI_EXPORT TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle);
TF_CAPI_EXPORT int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status);
TF_CAPI_EXPORT int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status);
TF_CAPI_EXPORT int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status);
TF_CAPI_EXPORT const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status);
TF_CAPI_EXPORT const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle,
                                                             TF_Status* status);

/* Ops. One belongs to one thread, and does not outlive its context. */

typedef struct TFE_Op TFE_Op;

TF_CAPI_EXPORT TFE_Op* TFE_NewOp(TFE_Context* context, const char* op_or_function,
                                 TF_Status* status);
TF_CAPI_EXPORT void TFE_DeleteOp(TFE_Op* op);
TF_CAPI_EXPORT const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status);
TF_CAPI_EXPORT TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status);
/* Any device that is named stands for the CPU. */
TF_CAPI_EXPORT void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status);
TF_CAPI_EXPORT const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status);

/* The op keeps the tensor; the handle may be deleted. */
TF_CAPI_EXPORT void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status);
TF_CAPI_EXPORT void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count,
                                       TF_Status* status);
TF_CAPI_EXPORT int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status);
/* How many tensors an argument in the op's definition stands for. */
TF_CAPI_EXPORT int TFE_OpGetInputLength(TFE_Op* op, const char* argument, TF_Status* status);
TF_CAPI_EXPORT int TFE_OpGetOutputLength(TFE_Op* op, const char* argument, TF_Status* status);

TF_CAPI_EXPORT TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* name, unsigned char* is_list,
                                             TF_Status* status);
TF_CAPI_EXPORT TF_AttrType TFE_OpNameGetAttrType(TFE_Context* context, const char* op_type,
                                                 const char* name, unsigned char* is_list,
                                                 TF_Status* status);

/* Each copies its value. A fault in one that takes no status is reported by TFE_Execute. */
TF_CAPI_EXPORT void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value,
                                        size_t length);
TF_CAPI_EXPORT void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                                            const size_t* lengths, int count);
TF_CAPI_EXPORT void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value);
TF_CAPI_EXPORT void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values,
                                         int count);
TF_CAPI_EXPORT void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value);
TF_CAPI_EXPORT void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values,
                                           int count);
TF_CAPI_EXPORT void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value);
TF_CAPI_EXPORT void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values,
                                          int count);
TF_CAPI_EXPORT void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value);
TF_CAPI_EXPORT void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values,
                                          int count);
TF_CAPI_EXPORT void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims,
                                       int num_dims, TF_Status* status);
TF_CAPI_EXPORT void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims,
                                           const int* num_dims, int count, TF_Status* status);
TF_CAPI_EXPORT void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value,
                                        TF_Status* status);
TF_CAPI_EXPORT void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* function,
                                              size_t length);
TF_CAPI_EXPORT void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* function);
TF_CAPI_EXPORT void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name,
                                              const TFE_Op** functions, int count);

/* `*count` is the room in `results`, and becomes their number. After a run that succeeds the op has
 * no inputs, and may be given new ones. */
TF_CAPI_EXPORT void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count,
                                TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
