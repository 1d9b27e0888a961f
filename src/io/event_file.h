#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace brook::io {

// A new file of TensorBoard's events. Nothing is buffered, and an event that cannot be written
// whole is taken back, so the file is always sound. Thread-safe.
class EventFile {
 public:
  explicit EventFile(const std::string& folder);
  ~EventFile();
  EventFile(const EventFile&) = delete;
  EventFile& operator=(const EventFile&) = delete;

  const std::string& path() const { return path_; }
  void add_scalar(const std::string& tag, float value, int64_t step);
  void add_graph(std::string graph_def);

 private:
  void add_record(std::string_view bytes);

  std::string path_;
  int descriptor_ = -1;
  std::mutex mutex_;
  int64_t size_ = 0;
};

}  // namespace brook::io
