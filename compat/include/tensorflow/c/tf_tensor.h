/* Dense, row-major tensors. The elements of a string tensor are TF_TStrings. */

#ifndef TENSORBROOK_COMPAT_TF_TENSOR_H_
#define TENSORBROOK_COMPAT_TF_TENSOR_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Tensor TF_Tensor;

/* Both return null if the dtype or shape is bad, if `length` bytes are too few for them, or if
 * memory runs out. Whoever puts strings into a tensor releases them, with TF_StringDealloc. */
TF_CAPI_EXPORT TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims,
                                            size_t length);
/* Uses `data` without a copy, unless it is misaligned for the dtype. `deallocator` is called once
 * the library no longer needs it, even if this fails. */
TF_CAPI_EXPORT TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims,
                                       void* data, size_t length,
                                       void (*deallocator)(void* data, size_t length, void* arg),
                                       void* deallocator_arg);
TF_CAPI_EXPORT void TF_DeleteTensor(TF_Tensor* tensor);

TF_CAPI_EXPORT TF_DataType TF_TensorType(const TF_Tensor* tensor);
TF_CAPI_EXPORT int TF_NumDims(const TF_Tensor* tensor);
/* -1 if there is no such axis. */
TF_CAPI_EXPORT int64_t TF_Dim(const TF_Tensor* tensor, int axis);
TF_CAPI_EXPORT int64_t TF_TensorElementCount(const TF_Tensor* tensor);
/* A resource or variant tensor has no bytes to show, but may be fed back. */
TF_CAPI_EXPORT size_t TF_TensorByteSize(const TF_Tensor* tensor);
TF_CAPI_EXPORT void* TF_TensorData(const TF_Tensor* tensor);

/* The alignment of what TF_AllocateTensor gives. The library needs only that of one element. */
TF_CAPI_EXPORT size_t TF_TensorDefaultAlignment(void);
TF_CAPI_EXPORT bool TF_TensorIsAligned(const TF_Tensor* tensor);
/* `tensor` if nothing else shares its memory, or else null. */
TF_CAPI_EXPORT TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);
/* Has no effect unless the number of elements stays the same. */
TF_CAPI_EXPORT void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims);
/* Makes `to` share the memory of `from`, under a dtype and shape of the same size in bytes. */
TF_CAPI_EXPORT void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                                         const int64_t* dims, int num_dims, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
