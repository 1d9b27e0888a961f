// A save that is cut short, at any moment, leaves one whole model.

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "frontend/saving/samples.h"
#include "io/files.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

namespace fs = std::filesystem;

// Each version has another graph and another checkpoint, so a mix of two does not load.
Module version(int number) {
  const Module root;
  root.add("version" + std::to_string(number), Variable(number));
  return root;
}

class AtomicSave : public ::testing::Test {
 protected:
  AtomicSave() {
    saved_model::save(path_, version(1));
    for (const char* name : kUsersFiles) folder_.write(std::string("model/") + name, name);
  }

  int version_on_disk() const {
    for (const char* name : kUsersFiles) EXPECT_EQ(io::read_file(path_ + "/" + name), name);
    return saved_model::load(path_).variables().at(0).read().item<int>();
  }

  static int count_entries(const std::string& folder) {
    return static_cast<int>(std::distance(fs::recursive_directory_iterator(folder), {}));
  }

  static constexpr const char* kUsersFiles[] = {"notes.txt", "variables/variables.data-notes",
                                                "assets/mine", "logs/1/events"};
  const TempFolder folder_;
  const std::string path_ = folder_ / "model";
};

TEST_F(AtomicSave, ReplacesOnlyTheModelsOwnFiles) {
  fs::create_directory_symlink("logs", path_ + "/link");
  fs::create_directory(path_ + "/empty");
  fs::create_directory_symlink("model", folder_ / "current");
  const int before = count_entries(folder_.path());
  folder_.write("model/fingerprint.pb", "of the earlier model");
  folder_.write("model/variables/variables.data-00001-of-00002", "");
  saved_model::save(folder_ / "current/", version(2));
  EXPECT_EQ(version_on_disk(), 2);
  EXPECT_EQ(count_entries(folder_.path()), before);
  EXPECT_TRUE(fs::is_symlink(path_ + "/link") && fs::is_symlink(folder_ / "current"));
  expect_error(StatusCode::kFailedPrecondition, "a file has that name",
               [&] { saved_model::save(path_ + "/notes.txt", version(3)); });
}

TEST_F(AtomicSave, LeavesTheWorkingFolderWhereItIs) {
  const int before = count_entries(folder_.path());
  const fs::path home = fs::current_path();
  fs::current_path(path_);
  saved_model::save(".", version(2));
  EXPECT_TRUE(io::is_file("notes.txt"));
  fs::current_path(home);
  EXPECT_EQ(version_on_disk(), 2);
  EXPECT_EQ(count_entries(folder_.path()), before);
}

TEST_F(AtomicSave, AFullDiskLeavesTheEarlierModelAndNothingElse) {
  const int before = count_entries(folder_.path());
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const rlim_t bytes : {0, 8, 180, 600}) {
    const rlimit small = {bytes, original.rlim_max};
    StatusCode code = StatusCode::kOk;
    setrlimit(RLIMIT_FSIZE, &small);
    try {
      saved_model::save(path_, version(2));
    } catch (const Error& error) {
      code = error.code();
    }
    setrlimit(RLIMIT_FSIZE, &original);
    EXPECT_EQ(code, StatusCode::kResourceExhausted) << bytes;
    EXPECT_EQ(version_on_disk(), 1);
    EXPECT_EQ(count_entries(folder_.path()), before);
  }
  std::signal(SIGXFSZ, handler);
}

// The disk changes only in system calls. So a child that saves is stopped around each of them, and
// what a kill would leave at that moment is checked.
TEST_F(AtomicSave, AKillAtAnySystemCallLeavesOneWholeModel) {
  const Module next = version(2);
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(1);
    raise(SIGSTOP);
    saved_model::save(path_, next);
    _exit(0);
  }
  std::multiset<int> seen;
  int status = 0;
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    EXPECT_NO_THROW(seen.insert(version_on_disk()));
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
  }
  if (seen.empty()) GTEST_SKIP() << "this system does not let a process trace its child";
  EXPECT_EQ(status, 0);
  EXPECT_GT(seen.count(1), 50);
  EXPECT_GT(seen.count(2), 10);
}

}  // namespace
}  // namespace brook::testing
