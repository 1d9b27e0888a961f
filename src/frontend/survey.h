#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "frontend/model_source.h"

namespace brook {

// The ops that loading a model and running its signatures can reach, those in functions included.
struct OpSurvey {
  // Nodes that cannot run, for one reason.
  struct Gap {
    int64_t count = 0;
    std::string first_node = {};
  };

  std::map<std::string, int64_t> counts;  // Of nodes, by op. A function counts once.
  std::map<std::pair<std::string, std::string>, Gap> gaps;  // By op and reason.
};

// Runs nothing, so it finds every gap, not only the first.
OpSurvey survey_ops(const ModelSource& model);

}  // namespace brook
