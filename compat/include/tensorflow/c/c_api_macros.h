#ifndef TENSORBROOK_COMPAT_C_API_MACROS_H_
#define TENSORBROOK_COMPAT_C_API_MACROS_H_

#define TF_CAPI_EXPORT __attribute__((visibility("default")))

typedef unsigned char TF_Bool;

#endif
