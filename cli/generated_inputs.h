#pragma once

// Made-up inputs, for timing a model.

#include <cstdint>
#include <map>
#include <string>

#include "brook/model.h"

namespace brook::cli {

struct InputSizes {
  int64_t batch = 1;   // Of an unknown first axis.
  int64_t other = 64;  // Of any other unknown axis.
  std::map<std::string, Shape> by_name = {};
};

struct GeneratedInputs {
  NamedTensors inputs;
  bool has_run_model = false;  // To find a shape that works.
};

// `given`, and each other input that a run with `options` needs: floats uniform in [0, 1), and
// everything else zero or empty. If just one may have any rank, likely shapes are tried on `model`.
GeneratedInputs generate_inputs(const Model& model, const RunOptions& options, NamedTensors given,
                                const InputSizes& sizes);

}  // namespace brook::cli
