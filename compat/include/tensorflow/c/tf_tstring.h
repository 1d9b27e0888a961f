/* The elements of a string tensor. */

#ifndef TENSORBROOK_COMPAT_TF_TSTRING_H_
#define TENSORBROOK_COMPAT_TF_TSTRING_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Held in the two lowest bits of a string's first byte. The bits above them hold its size. */
typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,  /* The characters are inside the struct. */
  TF_TSTR_LARGE = 1,  /* They are in memory from malloc, which the string owns. */
  TF_TSTR_OFFSET = 2, /* They are at a distance from the struct. */
  TF_TSTR_VIEW = 3    /* They are someone else's. */
} TF_TString_Type;

/* 24 bytes. All zeros is the empty string. */
typedef struct TF_TString {
  union {
    struct {
      uint8_t size;
      char str[3 * sizeof(size_t) - 1];
    } smll;
    struct {
      size_t size;
      size_t cap;
      char* ptr;
    } large;
    struct {
      uint32_t size;
      uint32_t offset;
      uint32_t count;
    } offset;
    struct {
      size_t size;
      const char* ptr;
    } view;
  } u;
} TF_TString;

TF_CAPI_EXPORT void TF_StringInit(TF_TString* string);
/* Frees what the string owns, and leaves it empty. */
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString* string);
/* These two replace the value of an initialized string. */
TF_CAPI_EXPORT void TF_StringCopy(TF_TString* string, const char* text, size_t size);
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString* string, const char* text, size_t size);

TF_CAPI_EXPORT const char* TF_StringGetDataPointer(const TF_TString* string);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString* string);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString* string);
TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString* string);

#ifdef __cplusplus
}
#endif

#endif
