#include "io/event_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "io/checkpoint/crc32c.h"
#include "io/files.h"
#include "io/little_endian.h"
#include "io/messages.h"
#include "io/proto/brook_event.pb.h"

namespace brook::io {
namespace {

proto::Event new_event() {
  proto::Event event;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  event.set_wall_time(now.count());
  return event;
}

}  // namespace

// TensorBoard reads the files that have "tfevents" in their names, in the order of those.
EventFile::EventFile(const std::string& folder) {
  create_folders(folder);
  proto::Event first = new_event();
  const auto seconds = static_cast<int64_t>(first.wall_time());
  for (int count = 0; descriptor_ < 0; ++count) {
    path_ =
        join_path(folder, format("events.out.tfevents.{}.brook.{}.{}", seconds, getpid(), count));
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) throw system_failure("create", path_);
  }
  first.set_file_version("brain.Event:2");
  try {
    add_record(serialize_message(first));
  } catch (const Error&) {
    close(descriptor_);
    try_remove(path_);
    throw;
  }
}

EventFile::~EventFile() { close(descriptor_); }

void EventFile::add_scalar(const std::string& tag, float value, int64_t step) {
  proto::Event event = new_event();
  event.set_step(step);
  proto::Event::Summary::Value& point = *event.mutable_summary()->add_value();
  point.set_tag(tag);
  point.set_simple_value(value);
  add_record(serialize_message(event));
}

void EventFile::add_graph(std::string graph_def) {
  proto::Event event = new_event();
  event.set_graph_def(std::move(graph_def));
  add_record(serialize_message(event));
}

// A TFRecord: the length and the bytes, each followed by its checksum.
void EventFile::add_record(std::string_view bytes) {
  std::string record;
  append_little_endian(record, std::ssize(bytes), 8);
  append_little_endian(record, masked_crc(crc32c(record)), 4);
  record += bytes;
  append_little_endian(record, masked_crc(crc32c(bytes)), 4);

  const std::scoped_lock lock(mutex_);
  for (int64_t done = 0; done < std::ssize(record);) {
    const ssize_t put =
        pwrite(descriptor_, record.data() + done, record.size() - done, size_ + done);
    if (put < 0 && errno != EINTR) {
      const int cause = errno;
      [[maybe_unused]] const int failed = ftruncate(descriptor_, size_);
      throw system_failure("write", path_, cause);
    }
    done += std::max<ssize_t>(put, 0);
  }
  size_ += std::ssize(record);
}

}  // namespace brook::io
