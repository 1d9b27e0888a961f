#include "autodiff/control_flow.h"

namespace brook::autodiff {

ControlFlowRule control_flow_rule(std::string_view /*op*/) { return nullptr; }

}  // namespace brook::autodiff
