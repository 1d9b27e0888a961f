#pragma once

#include <string>

#include "brook/extension_type.h"
#include "brook/math.h"
#include "brook/saved_model.h"

namespace brook::testing {

struct Reading {
  Tensor level;
  std::string unit = "mV";
};
BROOK_EXTENSION_TYPE(Reading, "sample.Reading", level, unit);

inline TypeSpec vector_spec(DType dtype = DType::kFloat32) { return {dtype, {kUnknown}}; }

// Its "__call__" takes a reading in mV, and gives that times the variable "gain" in V.
inline Module amplifier(float first_gain = 4) {
  const Module module;
  const Variable gain = module.add("gain", Variable(first_gain, {.name = "gain"}));
  const auto amplify = [gain](const Reading& reading) {
    return Reading{reading.level * gain, "V"};
  };
  const TypeSpec spec = type_spec<Reading>({{"level", vector_spec()}, {"unit", "mV"}});
  module.add("__call__",
             SavedFunction(function(amplify, {.input_signature = {{spec}}}), {"reading"}));
  return module;
}

}  // namespace brook::testing
