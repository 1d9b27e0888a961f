#include "brook/summary.h"

#include "io/checkpoint/crc32c.h"
#include "io/files.h"
#include "io/little_endian.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace std::string_literals;

// Each without the field that comes first, its time.
std::vector<std::string> read_events(const std::string& path) {
  const std::string file = io::read_file(path);
  std::vector<std::string> events;
  for (std::string_view rest = file; !rest.empty();) {
    const int64_t size = io::little_endian_at(rest, 0, 4);
    EXPECT_EQ(io::little_endian_at(rest, 8, 4), io::masked_crc(io::crc32c(rest.substr(0, 8))));
    const std::string_view event = rest.substr(12, size);
    EXPECT_EQ(io::little_endian_at(rest, 12 + size, 4), io::masked_crc(io::crc32c(event)));
    events.emplace_back(event.substr(9));
    rest.remove_prefix(size + 16);
  }
  return events;
}

TEST(Summary, EachEventIsInTheFileAtOnce) {
  const TempFolder folder;
  const SummaryWriter log(folder / "logs/run");
  log.scalar("loss", 2, 7);
  log.scalar("loss", tensor({0}), 8);
  log.graph(trace([](const Tensors& x) { return Tensors{tanh(x[0])}; }, {{}}));

  const std::vector<std::string> events = read_events(log.path());
  ASSERT_EQ(events.size(), 4);
  EXPECT_EQ(events[0], "\x1a\rbrain.Event:2");
  EXPECT_EQ(events[1], "\x10\7*\r\n\v\n\4loss\x15\0\0\0\x40"s);
  EXPECT_EQ(events[2], "\x10\b*\r\n\v\n\4loss\x15\0\0\0\0"s);
  EXPECT_NE(events[3].find("Tanh"), std::string::npos);
  EXPECT_NE(log.path().find("tfevents"), std::string::npos);
  EXPECT_NE(SummaryWriter(folder / "logs/run").path(), log.path());
  expect_error(StatusCode::kInvalidArgument, "one real number",
               [&] { log.scalar("x", zeros({2}), 0); });
}

}  // namespace
}  // namespace brook::testing
