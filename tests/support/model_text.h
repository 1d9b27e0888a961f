#pragma once

// Small models in TensorFlow's text format.

#include <string>
#include <string_view>
#include <vector>

#include "support/testing.h"

namespace brook::testing {

// One entry of a node's attrs: attr_text("T", "type: DT_FLOAT").
std::string attr_text(std::string_view key, std::string_view value);
// Attrs that the inputs imply may be left out.
std::string node_text(std::string_view name, std::string_view op,
                      const std::vector<std::string>& inputs = {}, std::string_view attrs = "");
// `shape` is the inside of a TensorShapeProto.
std::string placeholder_text(std::string_view name, std::string_view dtype = "DT_FLOAT",
                             std::string_view shape = "unknown_rank: true");
std::string string_constant_text(std::string_view name, std::string_view value);

// Writes a SavedModel into `folder`/`name`, and returns its path. Its signature "serving_default"
// gives y = x * w for a vector x, with the variable w restored as 3; "greet" gives the contents of
// the asset, "hello". The node "double_w" doubles w. `more` is added to the MetaGraphDef.
std::string write_scaling_model(const TempFolder& folder, std::string_view name = "model",
                                std::string_view more = "");

}  // namespace brook::testing
