#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "brook/trace.h"
#include "brook/v1.h"

namespace brook {

/// Writes an event file for TensorBoard: `tensorboard --logdir FOLDER`.
///
///     SummaryWriter log("logs/run1");
///     log.scalar("loss", loss, step);
///
/// Each event is in the file when its call returns. Copies share the file, and any thread may
/// write.
class BROOK_API SummaryWriter {
 public:
  /// Starts a new file in `folder`, which is created if need be.
  explicit SummaryWriter(const std::string& folder);

  const std::string& path() const;

  /// A point of the curve `tag`. `value` is a number, or a concrete real tensor of one element.
  void scalar(const std::string& tag, const Operand& value, int64_t step) const;
  /// The graph to show for the run. That of a `function` is `f.concrete_functions()[0].flat()`.
  void graph(const v1::Graph& graph) const;
  void graph(const TracedFunction& function) const;

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace brook
