#include <fstream>

#include "graph/apply.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

TEST(Assert, FailsWithASummaryOfItsData) {
  EXPECT_TRUE(run_op_all("Assert", {true, tensor("unseen")}).empty());
  expect_error(StatusCode::kInvalidArgument, "[too big] [1 2 3...]",
               [] { op("Assert", {false, tensor("too big"), tensor({1, 2, 3, 4})}); });
}

TEST(Print, PrintsOnlyTheFirstTimesInASession) {
  TestGraph g;
  const Output x = g.constant(tensor(7));
  const Output y = g.add("Print", {x, x}, {{"message", "x="}, {"first_n", 2}});
  Session session(g.graph);
  ::testing::internal::CaptureStderr();
  for (int i = 0; i < 3; ++i) expect_close(run(session, {y})[0], tensor(7));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "x=[7]\nx=[7]\n");
}

TEST(PrintV2, AppendsToAFile) {
  const TempFolder folder;
  const std::string path = folder.write("log", "a");
  op("PrintV2", {tensor("b")}, {{"output_stream", "file://" + path}, {"end", "c"}});
  std::string text;
  std::ifstream(path) >> text;
  EXPECT_EQ(text, "abc");
}

TEST(Timestamp, CountsSecondsSinceTheEpoch) {
  const auto before = static_cast<double>(std::time(nullptr));
  EXPECT_NEAR(run_op("Timestamp", {}).item<double>(), before, 3600);
}

}  // namespace
}  // namespace brook::testing
