/* A block of bytes, usually a serialized message. */

#ifndef TENSORBROOK_COMPAT_TF_BUFFER_H_
#define TENSORBROOK_COMPAT_TF_BUFFER_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  void (*data_deallocator)(void* data, size_t length); /* May be null. */
} TF_Buffer;

/* An empty buffer, for a call to fill. */
TF_CAPI_EXPORT TF_Buffer* TF_NewBuffer(void);
/* Copies the bytes. */
TF_CAPI_EXPORT TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length);
TF_CAPI_EXPORT void TF_DeleteBuffer(TF_Buffer* buffer);
TF_CAPI_EXPORT TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

#ifdef __cplusplus
}
#endif

#endif
