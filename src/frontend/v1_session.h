#pragma once

#include "brook/v1.h"
#include "runtime/session.h"

namespace brook {

// The public header does not name the runtime's `Session`, which would clash with `v1::Session`, or
// with TensorFlow's, after `using namespace brook`.
struct v1::Session::Impl : brook::Session {
  using brook::Session::Session;
};

}  // namespace brook
