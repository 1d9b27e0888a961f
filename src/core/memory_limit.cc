#include "core/memory_limit.h"

#include <fcntl.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include "core/allocator.h"
#include "core/errors.h"

namespace brook {
namespace {

// A thread looks at the size of the process once for this many new bytes. A look costs far less
// than their page faults.
constexpr size_t kBytesBetweenLooks = 8 << 20;

constinit thread_local size_t bytes_since_look = 0;
constinit thread_local size_t heap_since_block = 0;

// A short file of the kernel's. Empty if there is none.
std::string kernel_text(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 4096> text;
  const ssize_t length = read(file, text.data(), text.size());
  close(file);
  return {text.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

// The least limit of this process's control group in one hierarchy, and of the groups above it.
size_t group_limit(std::string_view line_start, const std::string& root, const std::string& file) {
  const std::string groups = '\n' + kernel_text("/proc/self/cgroup");
  size_t start = groups.find(line_start);
  if (start == std::string::npos) return SIZE_MAX;
  start += line_start.size();
  size_t least = SIZE_MAX;
  for (std::string group = groups.substr(start, groups.find('\n', start) - start) + '/';;) {
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return least;
    group.resize(slash);
    const std::string text = kernel_text(format("{}{}/{}", root, group, file));
    const size_t limit = std::strtoull(text.c_str(), nullptr, 10);  // 0 for "max".
    if (limit > 0) least = std::min(least, limit);
  }
}

struct ProcessLimit {
  size_t bytes;
  std::string_view source;
};

const ProcessLimit& process_limit() {
  static const ProcessLimit limit = []() -> ProcessLimit {
    if (const char* text = std::getenv("BROOK_MEMORY_LIMIT"); text != nullptr && *text != '\0') {
      const auto bytes = static_cast<size_t>(parse_byte_count(text, "BROOK_MEMORY_LIMIT"));
      if (bytes > 0) return {bytes, "BROOK_MEMORY_LIMIT allows"};
    }
    const size_t all =
        std::min({static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
                  group_limit("\n0::", "/sys/fs/cgroup", "memory.max"),
                  group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")});
    return {all - all / 16, "this machine or container can spare"};  // The rest is the system's.
  }();
  return limit;
}

// Without the pages of files, which the system can drop.
size_t resident_bytes() {
  const std::string text = kernel_text("/proc/self/statm");
  char* rest = nullptr;
  std::strtoull(text.c_str(), &rest, 10);
  const size_t resident = std::strtoull(rest, &rest, 10);
  const size_t shared = std::strtoull(rest, &rest, 10);
  return (resident - std::min(shared, resident)) * sysconf(_SC_PAGESIZE);
}

}  // namespace

void MemoryBudget::require(size_t bytes) const {
  const size_t used = used_.load(std::memory_order_relaxed);
  if (bytes > limit_ - used) refuse(bytes, used);
}

void MemoryBudget::take(size_t bytes) {
  heap_since_block = 0;
  size_t used = used_.load(std::memory_order_relaxed);
  do {
    if (bytes > limit_ - used) refuse(bytes, used);
  } while (!used_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));
}

void MemoryBudget::refuse(size_t bytes, size_t used) const {
  throw resource_exhausted(
      "cannot allocate {} bytes: {} are in use, and the memory limit is {}; raise it with "
      "LoadOptions::memory_limit, or with --memory-limit",
      bytes, used, limit_);
}

MemoryLimit::MemoryLimit(size_t bytes) : own_(std::make_shared<MemoryBudget>(bytes)) {
  thread_budget = own_.get();
  heap_since_block = 0;
}

MemoryLimit::MemoryLimit(MemoryBudget* budget) {
  if (budget == nullptr) return;
  thread_budget = budget;
  heap_since_block = 0;
}

MemoryLimit::~MemoryLimit() { thread_budget = previous_; }

void expect_heap(size_t bytes) {
  require_process_room(bytes);
  if (thread_budget == nullptr) return;
  thread_budget->require(heap_since_block + bytes);
  heap_since_block += bytes;
}

void require_process_room(size_t bytes, size_t in_use) {
  if (bytes < kBytesBetweenLooks - bytes_since_look) {
    bytes_since_look += bytes;
    return;
  }
  bytes_since_look = 0;
  const ProcessLimit& limit = process_limit();
  size_t held = 0;
  const auto fits = [&] {
    held = std::max(in_use, resident_bytes());
    return bytes <= limit.bytes - std::min(held, limit.bytes);
  };
  if (fits()) return;
  if (bytes <= limit.bytes) {
    release_cached_blocks();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    if (fits()) return;
  }
  throw resource_exhausted("cannot allocate {} bytes: the process holds {}, and {} {}", bytes, held,
                           limit.source, limit.bytes);
}

int64_t parse_byte_count(std::string_view text, std::string_view what) {
  double count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  std::string unit;
  for (const char c : text.substr(end - text.data())) {
    unit += static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  const size_t power = unit.empty() ? std::string::npos : std::string_view("KMGT").find(unit[0]);
  if (power != std::string::npos) {
    count = std::ldexp(count, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  }
  if (!(count >= 0 && count < 0x1p63) || !(unit.empty() || unit == "B")) {
    throw invalid_argument("{} must be a size such as 512M or 1.5G, got '{}'", what, text);
  }
  return static_cast<int64_t>(std::ceil(count));
}

}  // namespace brook
