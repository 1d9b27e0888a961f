#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace brook {

// Lists the variables that this thread makes inside traces while it is the innermost log.
class VariableLog {
 public:
  struct Entry {
    std::string name;
    std::weak_ptr<const void> variable;  // Expires with the last copy of the Variable.
  };

  VariableLog() : outer_(std::exchange(innermost_, this)) {}
  ~VariableLog() { innermost_ = outer_; }
  VariableLog(const VariableLog&) = delete;
  VariableLog& operator=(const VariableLog&) = delete;

  const std::vector<Entry>& entries() const { return entries_; }

  static void note(Entry entry) {
    if (innermost_ != nullptr) innermost_->entries_.push_back(std::move(entry));
  }

 private:
  static inline thread_local VariableLog* innermost_ = nullptr;
  VariableLog* outer_;
  std::vector<Entry> entries_;
};

}  // namespace brook
