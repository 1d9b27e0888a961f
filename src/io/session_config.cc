#include "io/session_config.h"

#include <algorithm>

#include "io/messages.h"
#include "io/proto/brook_config.pb.h"

namespace brook::io {
namespace {

// The upper bound, of about 35 years, keeps a deadline in nanoseconds from overflowing.
std::chrono::milliseconds to_timeout(int64_t milliseconds) {
  return std::chrono::milliseconds(std::clamp<int64_t>(milliseconds, 0, int64_t{1} << 40));
}

}  // namespace

SessionConfig parse_config_proto(std::string_view bytes) {
  proto::ConfigProto config;
  parse_message(bytes, Encoding::kBinary, "ConfigProto", config);
  return {std::max(config.intra_op_parallelism_threads(), 0),
          to_timeout(config.operation_timeout_in_ms())};
}

std::chrono::milliseconds parse_run_timeout(std::string_view bytes) {
  proto::RunOptions options;
  parse_message(bytes, Encoding::kBinary, "RunOptions", options);
  return to_timeout(options.timeout_in_ms());
}

}  // namespace brook::io
