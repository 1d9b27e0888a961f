#pragma once

#include <string>
#include <string_view>

namespace brook {

struct OpDef;

// An op's inputs, outputs and attrs as they were declared to OpBuilder, which describes the
// notation. A process uses few of the ops, so each is read only when it is first looked up.
class OpNotation {
 public:
  enum class Part : char { kInput, kOutput, kAttr };

  void add(Part part, std::string_view spec);
  // Sets the inputs, outputs and attrs of `def`. Throws kInternal for a spec that is malformed.
  void read_into(OpDef& def) const;

 private:
  std::string specs_;  // For each: its part, its text and a zero byte.
};

}  // namespace brook
