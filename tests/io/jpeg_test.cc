#include "core/memory_limit.h"
#include "io/image_codecs.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(Jpeg, TheCoefficientsOfAProgressiveImageMeetTheMemoryLimit) {
  const Value image = Value::zeros(DType::kUInt8, {1024, 1024, 1});
  const std::string plain = io::encode_jpeg(image, {});
  const std::string progressive = io::encode_jpeg(image, {.progressive = true});
  const MemoryLimit limit(1 << 20);
  EXPECT_EQ(io::decode_jpeg(plain, {.ratio = 8}).shape(), Shape({128, 128, 1}));
  expect_error(StatusCode::kResourceExhausted, "limit",
               [&] { io::decode_jpeg(progressive, {.ratio = 8}); });
}

}  // namespace
}  // namespace brook::testing
