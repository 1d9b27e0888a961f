#pragma once

// A dataset is a chain of stages, each of which pulls elements from those before it.

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>

#include "brook/dataset.h"

namespace brook {

namespace data {

// Tells the stages of one pass that no one waits for their element any more.
class Stop {
 public:
  // It is also requested once `outer` is, which must outlive it.
  explicit Stop(const Stop* outer = nullptr) : outer_(outer) {}
  void request() { is_requested_ = true; }
  // Throws kCancelled if it was requested.
  void check() const;

 private:
  const Stop* outer_;
  std::atomic<bool> is_requested_ = false;
};

// Gives the next element. One thread calls it at a time, and none after it gave nothing.
using Pull = TreeDataset::Generator;
// Begins a pass. The stop outlives the result.
using Start = std::function<Pull(const Stop&)>;

TreeDataset make_dataset(TypeSpec spec, int64_t cardinality, Start start);
// Begins a pass whose result may be called again after the end. It checks `stop` each time, so a
// stage that discards any number of elements still ends.
Pull open(const TreeDataset& dataset, const Stop& stop);

// Throws kInvalidArgument unless `count` is 1 or more.
void require_positive(int64_t count, std::string_view what);

}  // namespace data

struct TreeDataset::Impl {
  TypeSpec spec;
  int64_t cardinality;
  data::Start start;
};

}  // namespace brook
