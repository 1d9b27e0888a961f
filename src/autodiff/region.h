#pragma once

#include <memory>
#include <span>
#include <vector>

#include "autodiff/step.h"

namespace brook::autodiff {

// The steps of a graph that `targets` are computed from, each after those of its inputs. A whole
// frame of TensorFlow 1 is one step. The search does not go beyond `boundary`, and takes no
// recursion. Throws kUnimplemented if it would have to leave the frame of the targets.
std::vector<std::unique_ptr<Step>> steps_before(std::span<const Output> targets,
                                                std::span<const Output> boundary = {});

}  // namespace brook::autodiff
