/* The elements of a string tensor. */

#ifndef TENSORBROOK_COMPAT_TF_TSTRING_H_
#define TENSORBROOK_COMPAT_TF_TSTRING_H_

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"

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

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */

/* If memory runs out, a function that would grow a string leaves it empty. */

static inline void TF_TString_Init(TF_TString* string) { memset(string, 0, sizeof *string); }

static inline TF_TString_Type TF_TString_GetType(const TF_TString* string) {
  return (TF_TString_Type)(string->u.smll.size & 3);
}

/* Frees what the string owns, and leaves it empty. */
static inline void TF_TString_Dealloc(TF_TString* string) {
  if (TF_TString_GetType(string) == TF_TSTR_LARGE) free(string->u.large.ptr);
  TF_TString_Init(string);
}

static inline size_t TF_TString_GetSize(const TF_TString* string) {
  const TF_TString_Type type = TF_TString_GetType(string);
  if (type == TF_TSTR_SMALL) return string->u.smll.size >> 2;
  return (type == TF_TSTR_OFFSET ? string->u.offset.size : string->u.large.size) >> 2;
}

/* How many characters fit in memory that the string owns, besides a final zero. */
static inline size_t TF_TString_GetCapacity(const TF_TString* string) {
  const TF_TString_Type type = TF_TString_GetType(string);
  if (type == TF_TSTR_SMALL) return sizeof string->u.smll.str - 1;
  return type == TF_TSTR_LARGE ? string->u.large.cap : 0;
}

static inline const char* TF_TString_GetDataPointer(const TF_TString* string) {
  const TF_TString_Type type = TF_TString_GetType(string);
  if (type == TF_TSTR_SMALL) return string->u.smll.str;
  if (type == TF_TSTR_OFFSET) return (const char*)string + string->u.offset.offset;
  return type == TF_TSTR_LARGE ? string->u.large.ptr : string->u.view.ptr;
}

/* Makes the string own its characters, with room for `capacity` of them. */
static inline void TF_TString_Reserve(TF_TString* string, size_t capacity) {
  const size_t size = TF_TString_GetSize(string);
  TF_TString owner;
  char* text = owner.u.smll.str;
  if (TF_TString_GetType(string) <= TF_TSTR_LARGE && capacity <= TF_TString_GetCapacity(string))
    return;
  if (capacity < size) capacity = size;
  TF_TString_Init(&owner);
  if (capacity <= TF_TString_GetCapacity(&owner)) {
    owner.u.smll.size = (uint8_t)(size << 2);
  } else if ((text = capacity < SIZE_MAX >> 2 ? (char*)malloc(capacity + 1) : NULL)) {
    owner.u.large.size = size << 2 | TF_TSTR_LARGE;
    owner.u.large.cap = capacity;
    owner.u.large.ptr = text;
    text[size] = 0;
  }
  if (text && size > 0) memcpy(text, TF_TString_GetDataPointer(string), size);
  TF_TString_Dealloc(string);
  *string = owner;
}

/* Keeps the characters that fit, and returns them for writing; null if memory runs out. */
static inline char* TF_TString_ResizeUninitialized(TF_TString* string, size_t size) {
  char* text;
  TF_TString_Reserve(string, size);
  if (size > TF_TString_GetCapacity(string)) return NULL;
  if (TF_TString_GetType(string) == TF_TSTR_SMALL) {
    string->u.smll.size = (uint8_t)(size << 2);
    text = string->u.smll.str;
  } else {
    string->u.large.size = size << 2 | TF_TSTR_LARGE;
    text = string->u.large.ptr;
  }
  text[size] = 0;
  return text;
}

static inline char* TF_TString_GetMutableDataPointer(TF_TString* string) {
  return TF_TString_ResizeUninitialized(string, TF_TString_GetSize(string));
}

static inline char* TF_TString_Resize(TF_TString* string, size_t size, char filler) {
  const size_t old_size = TF_TString_GetSize(string);
  char* text = TF_TString_ResizeUninitialized(string, size);
  if (text && size > old_size) memset(text + old_size, filler, size - old_size);
  return text;
}

static inline void TF_TString_AssignView(TF_TString* string, const char* text, size_t size) {
  TF_TString_Dealloc(string);
  string->u.view.size = size << 2 | TF_TSTR_VIEW;
  string->u.view.ptr = text;
}

/* `text` may point into `string`. */
static inline void TF_TString_Copy(TF_TString* string, const char* text, size_t size) {
  TF_TString copy;
  TF_TString_Init(&copy);
  TF_TString_AssignView(&copy, text, size);
  TF_TString_Reserve(&copy, size);
  TF_TString_Dealloc(string);
  *string = copy;
}

/* `text` may not. */
static inline void TF_TString_AppendN(TF_TString* string, const char* text, size_t size) {
  const size_t old_size = TF_TString_GetSize(string);
  const size_t capacity = TF_TString_GetCapacity(string);
  char* joined;
  if (old_size + size > capacity) TF_TString_Reserve(string, 2 * old_size + size);
  joined = TF_TString_ResizeUninitialized(string, old_size + size);
  if (joined && size > 0) memcpy(joined + old_size, text, size);
}

static inline void TF_TString_Append(TF_TString* string, const TF_TString* more) {
  TF_TString_Reserve(string, TF_TString_GetSize(string) + TF_TString_GetSize(more));
  TF_TString_AppendN(string, TF_TString_GetDataPointer(more), TF_TString_GetSize(more));
}

static inline void TF_TString_Assign(TF_TString* string, const TF_TString* source) {
  TF_TString_Copy(string, TF_TString_GetDataPointer(source), TF_TString_GetSize(source));
}

static inline void TF_TString_Move(TF_TString* string, TF_TString* source) {
  if (string == source) return;
  if (TF_TString_GetType(source) == TF_TSTR_OFFSET) {
    TF_TString_AssignView(string, TF_TString_GetDataPointer(source), TF_TString_GetSize(source));
    return;
  }
  TF_TString_Dealloc(string);
  *string = *source;
  TF_TString_Init(source);
}

/* NOLINTEND(modernize-use-nullptr) */

/* The same as functions of the library, for bindings that cannot use inline ones. */

TF_CAPI_EXPORT void TF_StringInit(TF_TString* string);
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString* string);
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
