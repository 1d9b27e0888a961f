#pragma once

// What most tests need.

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "brook/array.h"
#include "brook/error.h"
#include "brook/math.h"
#include "brook/raw_op.h"

namespace brook::testing {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

struct RandomOptions {
  uint64_t seed = 1;
  double low = -1;
  double high = 1;
};

// Uniform in [low, high), for any numeric dtype or bool. Uses no op.
Tensor random_tensor(DType dtype, const Shape& shape, RandomOptions options = {});

// Same dtype and shape, and elements within `tolerance` times (1 + the largest expected magnitude).
// The default suits the dtype; other than floats must be equal. NaN matches NaN.
void expect_close(const Tensor& actual, const Tensor& expected, double tolerance = -1,
                  std::source_location where = std::source_location::current());

// `action` must throw an Error with `code` whose text holds `words`.
void expect_error(StatusCode code, std::string_view words, const std::function<void()>& action,
                  std::source_location where = std::source_location::current());

// Runs an op eagerly. Also runs its shape rule, with the inputs as constants, as placeholders of
// known shape, of known rank and of unknown rank, and fails the test if it contradicts the results.
std::vector<Tensor> run_op_all(std::string_view name, const Operands& inputs,
                               const Attrs& attrs = {});
// The first output.
Tensor run_op(std::string_view name, const Operands& inputs, const Attrs& attrs = {});

// A new, empty folder that is removed with this object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::string& path() const { return path_; }
  // The path of `name` inside it.
  std::string operator/(std::string_view name) const;
  // Writes a file, and the folders above it. Returns its path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::string path_;
};

}  // namespace brook::testing
