#pragma once

#include "handles.h"
#include "runtime/session.h"

struct TF_Session {
  TF_Session(const TF_Graph& source, brook::SessionOptions options);

  const brook::Graph& graph;
  brook::Session session;
};

namespace brook::c_api {

// Sets all of `tensors`, or none.
void hand_over(std::span<Value> values, TF_Tensor** tensors);

}  // namespace brook::c_api
