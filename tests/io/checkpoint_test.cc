#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "brook/files.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "io/checkpoint/crc32c.h"
#include "io/checkpoint/reader.h"
#include "io/checkpoint/table.h"
#include "io/checkpoint/writer.h"
#include "io/raw_elements.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;

Strings files_in(const TempFolder& folder) {
  Strings names;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    names.push_back(file.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void save_slice(const std::string& prefix, const char* slice, const Tensor& value) {
  raw_op("SaveV2", {tensor(prefix), tensor(Strings{"w"}), tensor(Strings{slice}), value});
}

Tensor restore_slice(const std::string& prefix, const char* slice, DType dtype = DType::kInt32) {
  return run_op("RestoreV2", {tensor(prefix), tensor(Strings{"w"}), tensor(Strings{slice})},
                {{"dtypes", std::vector{dtype}}});
}

TEST(Checkpoint, EqualTensorsShareMemoryButMereLookalikesDoNot) {
  const TempFolder folder;
  const Tensor w = random_tensor(DType::kFloat32, {70'000});
  const Tensor names = tensor(Strings{"a", "b"});
  const Tensor whole = tensor(Strings{"", ""});
  raw_op("SaveV2", {tensor(folder / "c"), names, whole, w, w});
  const std::vector<Tensor> both = raw_op("RestoreV2", {tensor(folder / "c"), names, whole},
                                          {{"dtypes", std::vector(2, DType::kFloat32)}});
  expect_close(both[1], w, 0);
  EXPECT_EQ(value_of(both[0]).data(), value_of(both[1]).data());

  Value other = value_of(w).clone();
  other.mutable_elements<float>().back() += 1;
  expect_close(to_tensor(io::CheckpointReader(folder / "c").read_sharing("b", other)), w, 0);
}

TEST(Crc32c, MatchesThePublishedCheckValues) {
  EXPECT_EQ(io::crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(io::crc32c("56789", io::crc32c("1234")), 0xe3069283);
  EXPECT_EQ(io::crc32c(std::string(32, '\xff')), 0x62a8ab43);
}

TEST(Crc32c, OfALongTextIsThatOfItsShortPiecesInTurn) {
  const Tensor noise = random_tensor(DType::kFloat32, {30'001});
  const std::string_view bytes(value_of(noise).data<char>(), 120'003);
  uint32_t crc = 7;
  for (size_t i = 0; i < bytes.size(); i += 5) crc = io::crc32c(bytes.substr(i, 5), crc);
  EXPECT_EQ(io::crc32c(bytes, 7), crc);
}

TEST(Crc32c, OfTwoPartsJoinsIntoThatOfTheWhole) {
  const std::string whole = std::string(70'001, 'a') + "123456789";
  for (const size_t cut : {0, 1, 4096, 70'005, 70'010}) {
    const std::string second = whole.substr(cut);
    EXPECT_EQ(
        io::joined_crc32c(io::crc32c(whole.substr(0, cut)), io::crc32c(second), second.size()),
        io::crc32c(whole));
  }
}

TEST(Checkpoint, ALargeTensorIsReadWholeAndDamageInAnyPartOfItIsFound) {
  const TempFolder folder;
  const Tensor w = random_tensor(DType::kInt32, {300'001});
  const std::string shard = io::shard_path(folder / "c", 0, 1);
  for (const int offset : {0, 600'000, 1'200'003}) {
    save_slice(folder / "c", "", w);
    expect_close(restore_slice(folder / "c", ""), w, 0);
    std::fstream(shard, std::ios::in | std::ios::out)
        .seekp(offset)
        .put(static_cast<char>(~value_of(w).data<char>()[offset]));
    expect_error(StatusCode::kDataLoss, "checksum", [&] { restore_slice(folder / "c", ""); });
  }
}

TEST(Table, RoundTripsOverManyBlocks) {
  io::Table table;
  EXPECT_EQ(io::decode_table(io::encode_table(table)), table);
  for (int i = 0; i < 700; ++i) table[format("key{}", i)] = std::string(1000, 'a' + i % 26);
  EXPECT_EQ(io::decode_table(io::encode_table(table)), table);
}

TEST(Table, ReadsSnappyBlocksAndSharedKeys) {
  std::string file;
  const auto add_block = [&](const std::string& stored) {
    const std::string place = {static_cast<char>(file.size()),
                               static_cast<char>(stored.size() - 1)};
    file += stored;
    io::append_fixed32(file, io::masked_crc(io::crc32c(stored)));
    return place;
  };
  const std::string one_restart = "\0\0\0\0\1\0\0\0"s;
  const std::string entries = "\0\2\1abx\1\1\1cy"s + one_restart;
  // The length, then one literal of that length; the last byte says "snappy".
  const std::string data = add_block("\x13\x48" + entries + '\1');
  std::string footer = "\0\0"s + add_block("\0\2\2ac"s + data + one_restart + '\0');
  footer.resize(40);
  EXPECT_EQ(io::decode_table(file + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb"),
            (io::Table{{"ab", "x"}, {"ac", "y"}}));
}

TEST(Slice, KeysAreThoseOfTensorFlow) {
  EXPECT_EQ(io::Slice::parse("100000 6 64,8192:-").key("w"),
            "\0w\0\1\1\2\xc0\x40\xe0\x20\0\x80\x7f"s);
}

TEST(Checkpoint, RoundTripsEveryDtype) {
  std::map<std::string, Tensor> saved = {
      {"text", tensor(Strings{"", "a\0b"s, std::string(300, 'x')})},
      {"empty", random_tensor(DType::kFloat32, {0, 3})},
      {"large", random_tensor(DType::kFloat32, {70'001})}};
  for (int number = 1; number < 24; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (is_numeric(dtype) || dtype == DType::kBool) {
      saved[format("{}", dtype)] = random_tensor(dtype, {2, 3}, {.low = 0, .high = 100});
    }
  }
  const TempFolder folder;
  save_checkpoint(folder / "new [folder]/model", saved);
  const auto loaded = load_checkpoint(folder / "new [folder]/model");
  ASSERT_EQ(loaded.size(), saved.size());
  for (const auto& [name, value] : saved) {
    EXPECT_TRUE(value_of(loaded.at(name)).is_identical_to(value_of(value))) << name;
  }
}

TEST(Checkpoint, SlicesFromSeveralShardsReadAsAnyOtherSlice) {
  const TempFolder folder;
  const std::string prefix = folder / "model";
  const Strings parts = {folder / "temp/a", folder / "temp/b"};
  save_slice(parts[0], "2 3 -:0,1", tensor({1, 4}, {2, 1}));
  save_slice(parts[1], "2 3 -:1,2", tensor({2, 3, 5, 6}, {2, 2}));
  expect_error(StatusCode::kInvalidArgument, "lack 4", [&] { restore_slice(parts[0], ""); });
  raw_op("MergeV2Checkpoints", {tensor(parts), tensor(prefix)});
  EXPECT_EQ(files_in(folder),
            (Strings{"model.data-00000-of-00002", "model.data-00001-of-00002", "model.index"}));
  expect_close(restore_slice(prefix, ""), tensor({1, 2, 3, 4, 5, 6}, {2, 3}));
  expect_close(restore_slice(prefix, "2 3 1,1:0,2"), tensor({4, 5}, {1, 2}));
  expect_close(restore_slice(prefix, "2 3 0,2:1,2"), tensor({2, 3, 5, 6}, {2, 2}));
  for (const char* bad : {"2 3", "2 3 -", "2 3 -:2,2", "2 4 -:-", "2 x -:-", "2 3 -:-1,2"}) {
    expect_error(StatusCode::kInvalidArgument, "", [&] { restore_slice(prefix, bad); });
  }
  expect_error(StatusCode::kInvalidArgument, "is int32",
               [&] { restore_slice(prefix, "", DType::kFloat32); });
}

TEST(Checkpoint, RefusesToSaveAnElementTwice) {
  const TempFolder folder;
  io::CheckpointWriter writer(folder / "model");
  const Value pair = value_of(tensor({1, 2}));
  writer.add("a", pair);
  writer.add("b", pair, io::Slice::parse("4 0,2"));
  expect_error(StatusCode::kInvalidArgument, "twice", [&] { writer.add("a", pair); });
  expect_error(StatusCode::kInvalidArgument, "overlap",
               [&] { writer.add("b", pair, io::Slice::parse("4 1,2")); });
}

TEST(Checkpoint, NoChangedByteOrCutGivesAWrongValue) {
  const TempFolder folder;
  const std::string prefix = folder / "model";
  save_checkpoint(prefix, {{"a", tensor({1.f, 2.f})}, {"b", tensor(Strings{"one", "two"})}});
  const auto expect_refused_or_right = [&] {
    try {
      const auto loaded = load_checkpoint(prefix);
      expect_close(loaded.at("a"), tensor({1.f, 2.f}));
      expect_close(loaded.at("b"), tensor(Strings{"one", "two"}));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), StatusCode::kDataLoss) << error.what();
    }
  };
  for (const std::string& name : files_in(folder)) {
    const std::string sound = io::read_file(folder / name);
    for (size_t at = 0; at < sound.size(); ++at) {
      std::string changed = sound;
      changed[at] ^= 0x55;
      for (const std::string& damaged : {changed, sound.substr(0, at)}) {
        folder.write(name, damaged);
        expect_refused_or_right();
      }
    }
    folder.write(name, sound);
  }
}

TEST(Checkpoint, ClaimedSizesAreCheckedBeforeAllocating) {
  const TempFolder folder;
  folder.write("model.data-00000-of-00001", "12345678");
  const int64_t huge = int64_t{1} << 50;
  for (const io::CheckpointEntry& entry : std::vector<io::CheckpointEntry>{
           {.dtype = DType::kFloat32, .shape = {huge}, .size = 8},
           {.dtype = DType::kFloat32, .shape = {huge}, .size = 4 * huge},
           {.dtype = DType::kString, .shape = {huge}, .size = 8},
           {.dtype = DType::kInt8, .shape = {8}, .offset = -1, .size = 8},
           {.dtype = DType::kInt8, .shape = {8}, .shard = 1, .size = 8},
           {.dtype = DType::kInt8, .shape = {huge}, .slices = {io::Slice({huge})}}}) {
    folder.write("model.index", io::encode_index(1, {{"w", entry}}));
    expect_error(StatusCode::kDataLoss, "'w'", [&] { load_checkpoint(folder / "model"); });
  }
}

TEST(Checkpoint, LimitsTheSlicesOfATensor) {
  const io::CheckpointEntry entry = {DType::kInt8, {1}, std::vector(10'001, io::Slice({1}))};
  expect_error(StatusCode::kUnimplemented, "limit", [&] { io::encode_index(1, {{"w", entry}}); });
}

TEST(Checkpoint, IsFoundByItsFilesAndByTheCheckpointFile) {
  const TempFolder folder;
  save_checkpoint(folder / "model.ckpt-7", {{"a", tensor(7)}});
  for (const char* state : {"model_checkpoint_path: \"model.ckpt-7\"",
                            "\xef\xbb\xbfmodel_checkpoint_path: \"/trained/here/model.ckpt-7\"\r\n"
                            "all_model_checkpoint_paths: \"model.ckpt-6\"\r\n"}) {
    folder.write("checkpoint", state);
    for (const char* name :
         {"", "checkpoint", "model.ckpt-7.index", "model.ckpt-7.data-00000-of-00001"}) {
      EXPECT_EQ(load_checkpoint(folder / name).at("a").item<int>(), 7);
    }
  }
  expect_error(StatusCode::kNotFound, "other.index", [&] { load_checkpoint(folder / "other"); });
  expect_error(StatusCode::kNotFound, "no tensor 'w'",
               [&] { restore_slice(folder / "model.ckpt-7", ""); });
}

TEST(Checkpoint, AFullDiskLeavesTheEarlierSave) {
  const TempFolder folder;
  save_checkpoint(folder / "model", {{"a", tensor(1)}});
  const Strings before = files_in(folder);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const rlim_t room : {2, 20}) {  // Too little for the shard, then for the index.
    const rlimit small = {room, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    expect_error(StatusCode::kResourceExhausted, "model",
                 [&] { save_checkpoint(folder / "model", {{"a", tensor(2)}}); });
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(files_in(folder), before);
    EXPECT_EQ(load_checkpoint(folder / "model").at("a").item<int>(), 1);
  }
  std::signal(SIGXFSZ, handler);
  save_checkpoint(folder / "model", {{"a", tensor(3)}});
  EXPECT_EQ(files_in(folder), before);
  EXPECT_EQ(load_checkpoint(folder / "model").at("a").item<int>(), 3);
}

TEST(Checkpoint, AKillLeavesAWholeSave) {
  const TempFolder folder;
  const auto save = [&](int step) {
    save_checkpoint(folder / "model", {{"a", tensor(step)}, {"b", tensor(-step)}});
  };
  save(0);
  for (int round = 0; round < 30; ++round) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      for (int step = 1; step < 10'000; ++step) save(step);
      _exit(0);
    }
    usleep(500 * round);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    const auto loaded = load_checkpoint(folder / "model");
    EXPECT_EQ(loaded.at("a").item<int>(), -loaded.at("b").item<int>());
  }
}

TEST(FileOps, WriteReadAndNameShards) {
  const TempFolder folder;
  raw_op("WriteFile", {tensor(folder / "a/*.bin"), tensor("x\0y"s)});
  expect_close(run_op("ReadFile", {tensor(folder / "a/*.bin")}), tensor("x\0y"s));
  expect_error(StatusCode::kNotFound, "b.bin",
               [&] { raw_op("ReadFile", {tensor(folder / "b.bin")}); });
  expect_close(run_op("ShardedFilename", {tensor("part"), 3, 123456}),
               tensor("part-00003-of-123456"));
  expect_close(run_op("ShardedFilespec", {tensor("p"), 2}),
               tensor("p-" + std::string(5, '?') + "-of-00002"));
}

}  // namespace
}  // namespace brook::testing
