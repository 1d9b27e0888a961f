#pragma once

// The graph of a SavedModel, through which sessions use its objects.

#include <map>
#include <span>
#include <string>

#include "io/saved_model_writer.h"

namespace brook {

// The children of a resource: functions that make its handle, and that fill it.
inline constexpr std::string_view kCreateResource = "_create_resource";
inline constexpr std::string_view kInitializeResource = "_initialize";

// What the graph needs to know besides the objects themselves.
struct ServingPlan {
  std::vector<io::CheckpointObject> checkpoint;  // One for each object.
  std::map<int, Tensor> tensors;  // The value of each constant, and the source of each asset.
  std::map<std::string, int> signatures;
};

// `name` with only the characters that TensorFlow allows in that of a node.
std::string to_node_name(std::string name);

// Fills in all of `model` but its objects, and the names of the constants among those.
void build_serving_graph(const ServingPlan& plan, io::ModelContents& model);

}  // namespace brook
