#include <algorithm>
#include <cstdlib>

#include "tensorflow/c/tf_tstring.h"

namespace {

static_assert(sizeof(TF_TString) == 3 * sizeof(size_t));

constexpr int kTypeBits = 2;
constexpr size_t kSmallCapacity = sizeof(TF_TString) - 2;  // Less the size and a final zero.

}  // namespace

void TF_StringInit(TF_TString* string) { string->u.large = {}; }

void TF_StringDealloc(TF_TString* string) {
  if (TF_StringGetType(string) == TF_TSTR_LARGE) std::free(string->u.large.ptr);
  TF_StringInit(string);
}

// `text` may point into `string`. If memory runs out, the result is empty.
void TF_StringCopy(TF_TString* string, const char* text, size_t size) {
  TF_TString copy;
  TF_StringInit(&copy);
  if (size <= kSmallCapacity) {
    copy.u.smll.size = static_cast<uint8_t>(size << kTypeBits | TF_TSTR_SMALL);
    std::copy_n(text, size, copy.u.smll.str);
  } else if (char* memory = static_cast<char*>(std::malloc(size + 1))) {
    *std::copy_n(text, size, memory) = '\0';
    copy.u.large = {size << kTypeBits | TF_TSTR_LARGE, size, memory};
  }
  TF_StringDealloc(string);
  *string = copy;
}

void TF_StringAssignView(TF_TString* string, const char* text, size_t size) {
  TF_StringDealloc(string);
  string->u.view = {size << kTypeBits | TF_TSTR_VIEW, text};
}

const char* TF_StringGetDataPointer(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL:
      return string->u.smll.str;
    case TF_TSTR_LARGE:
      return string->u.large.ptr;
    case TF_TSTR_OFFSET:
      return reinterpret_cast<const char*>(string) + string->u.offset.offset;
    default:
      return string->u.view.ptr;
  }
}

size_t TF_StringGetSize(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL:
      return string->u.smll.size >> kTypeBits;
    case TF_TSTR_OFFSET:
      return string->u.offset.size >> kTypeBits;
    default:
      return string->u.large.size >> kTypeBits;
  }
}

size_t TF_StringGetCapacity(const TF_TString* string) {
  const TF_TString_Type type = TF_StringGetType(string);
  if (type == TF_TSTR_SMALL) return kSmallCapacity;
  return type == TF_TSTR_LARGE ? string->u.large.cap : 0;
}

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return static_cast<TF_TString_Type>(string->u.smll.size & ((1 << kTypeBits) - 1));
}
