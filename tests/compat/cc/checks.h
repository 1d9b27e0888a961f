#pragma once

#include <gtest/gtest.h>

#include "tensorflow/cc/client/client_session.h"
#include "tensorflow/cc/ops/standard_ops.h"

#define ASSERT_OK(...) ASSERT_EQ((__VA_ARGS__), ::tensorflow::OkStatus())

namespace tensorflow {

// All elements of `output` as text, or why there are none.
inline std::string ValueOf(const Scope& scope, const Output& output,
                           const ClientSession::FeedType& feeds = {}) {
  std::vector<Tensor> results;
  const Status status =
      scope.ok() ? ClientSession(scope).Run(feeds, {output}, &results) : scope.status();
  return status.ok() ? results[0].SummarizeValue(-1) : status.ToString();
}

}  // namespace tensorflow
