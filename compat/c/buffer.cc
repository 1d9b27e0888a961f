#include <algorithm>
#include <cstdlib>

#include "core/errors.h"
#include "handles.h"

namespace brook::c_api {

void fill_buffer(TF_Buffer& buffer, std::string_view bytes) {
  if (buffer.data != nullptr) throw invalid_argument("the TF_Buffer to fill must be empty");
  char* copy = static_cast<char*>(std::malloc(std::max<size_t>(bytes.size(), 1)));
  if (copy == nullptr) throw std::bad_alloc();
  bytes.copy(copy, bytes.size());
  buffer = {copy, bytes.size(), [](void* data, size_t /*length*/) { std::free(data); }};
}

TF_Buffer* new_buffer(std::string_view bytes) {
  auto buffer = std::make_unique<TF_Buffer>();
  fill_buffer(*buffer, bytes);
  return buffer.release();
}

}  // namespace brook::c_api

using namespace brook::c_api;

TF_Buffer* TF_NewBuffer() { return new (std::nothrow) TF_Buffer{}; }

TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length) {
  return guarded(nullptr, [&] { return new_buffer(bytes_at(bytes, length)); });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return *buffer; }
