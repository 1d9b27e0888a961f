#pragma once

// TensorFlow's serialized session options. Each parser throws kInvalidArgument.

#include <chrono>
#include <string_view>

namespace brook::io {

// Zero is the default of each.
struct SessionConfig {
  int threads = 0;
  std::chrono::milliseconds timeout{0};
};

SessionConfig parse_config_proto(std::string_view bytes);
// The timeout of a RunOptions.
std::chrono::milliseconds parse_run_timeout(std::string_view bytes);

}  // namespace brook::io
