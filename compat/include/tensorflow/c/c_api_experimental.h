/* The part of TensorFlow's experimental C API that bindings use. */

#ifndef TENSORBROOK_COMPAT_C_API_EXPERIMENTAL_H_
#define TENSORBROOK_COMPAT_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A serialized ConfigProto, for the caller to delete. Its three settings have no effect here. */
TF_CAPI_EXPORT TF_Buffer* TF_CreateConfig(unsigned char enable_xla,
                                          unsigned char gpu_memory_allow_growth,
                                          unsigned int num_cpu_devices);

/* Gives TF_UNIMPLEMENTED. */
TF_CAPI_EXPORT TF_Library* TF_LoadPluggableDeviceLibrary(const char* path, TF_Status* status);
TF_CAPI_EXPORT void TF_DeletePluggableDeviceLibraryHandle(TF_Library* library);

#ifdef __cplusplus
}
#endif

#endif
