#pragma once

// A status is Abseil's, as in TensorFlow.

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tensorflow/core/platform/logging.h"
#include "tensorflow/core/platform/types.h"

namespace tensorflow {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

namespace error {
using Code = absl::StatusCode;
inline constexpr Code OK = Code::kOk;
}  // namespace error

// For each code: error::NOT_FOUND, errors::NotFound(parts of a message...) and errors::IsNotFound.
#define BROOK_STATUS_CODE(Name, NAME)                                   \
  namespace error {                                                     \
  inline constexpr Code NAME = Code::k##Name;                           \
  }                                                                     \
  namespace errors {                                                    \
  using absl::Is##Name;                                                 \
  template <class... Args>                                              \
  Status Name(const Args&... args) {                                    \
    return Status(error::NAME, ::tensorflow::strings::StrCat(args...)); \
  }                                                                     \
  }
BROOK_STATUS_CODE(Cancelled, CANCELLED)
BROOK_STATUS_CODE(Unknown, UNKNOWN)
BROOK_STATUS_CODE(InvalidArgument, INVALID_ARGUMENT)
BROOK_STATUS_CODE(DeadlineExceeded, DEADLINE_EXCEEDED)
BROOK_STATUS_CODE(NotFound, NOT_FOUND)
BROOK_STATUS_CODE(AlreadyExists, ALREADY_EXISTS)
BROOK_STATUS_CODE(PermissionDenied, PERMISSION_DENIED)
BROOK_STATUS_CODE(ResourceExhausted, RESOURCE_EXHAUSTED)
BROOK_STATUS_CODE(FailedPrecondition, FAILED_PRECONDITION)
BROOK_STATUS_CODE(Aborted, ABORTED)
BROOK_STATUS_CODE(OutOfRange, OUT_OF_RANGE)
BROOK_STATUS_CODE(Unimplemented, UNIMPLEMENTED)
BROOK_STATUS_CODE(Internal, INTERNAL)
BROOK_STATUS_CODE(Unavailable, UNAVAILABLE)
BROOK_STATUS_CODE(DataLoss, DATA_LOSS)
BROOK_STATUS_CODE(Unauthenticated, UNAUTHENTICATED)
#undef BROOK_STATUS_CODE

}  // namespace tensorflow

#define TF_RETURN_IF_ERROR(...)                                                               \
  do {                                                                                        \
    if (::absl::Status brook_status = (__VA_ARGS__); !brook_status.ok()) return brook_status; \
  } while (false)

#define BROOK_PASTE_TOKENS(a, b) a##b
#define BROOK_PASTE(a, b) BROOK_PASTE_TOKENS(a, b)
#define TF_ASSIGN_OR_RETURN(target, ...)                            \
  auto BROOK_PASTE(brook_result, __LINE__) = (__VA_ARGS__);         \
  TF_RETURN_IF_ERROR(BROOK_PASTE(brook_result, __LINE__).status()); \
  target = *std::move(BROOK_PASTE(brook_result, __LINE__))

#define TF_CHECK_OK(...)                                                       \
  for (const ::absl::Status brook_status = (__VA_ARGS__); !brook_status.ok();) \
  LOG(FATAL) << #__VA_ARGS__ " failed: " << brook_status << ' '
#define TF_QCHECK_OK TF_CHECK_OK
#ifndef CHECK_OK
#define CHECK_OK TF_CHECK_OK
#endif
