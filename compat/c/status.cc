#include "core/errors.h"
#include "handles.h"

namespace brook::c_api {

void set_current_error(TF_Status* status) noexcept {
  if (status == nullptr) return;
  try {
    const Error error = current_error();
    status->code = static_cast<TF_Code>(error.code());
    status->message = error.message();
  } catch (...) {
    status->code = TF_RESOURCE_EXHAUSTED;
    status->message = "out of memory";  // Short enough to need none.
  }
}

}  // namespace brook::c_api

using namespace brook::c_api;

const char* TF_Version() { return "2.19.0-tensorbrook"; }

TF_Status* TF_NewStatus() { return new (std::nothrow) TF_Status; }

void TF_DeleteStatus(TF_Status* status) { delete status; }

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  guarded(status, [&] {
    status->message = message == nullptr ? "" : message;
    status->code = code;
  });
}

TF_Code TF_GetCode(const TF_Status* status) { return status->code; }

const char* TF_Message(const TF_Status* status) {
  return status->code == TF_OK ? "" : status->message.c_str();
}
