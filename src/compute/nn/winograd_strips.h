#pragma once

// Moves one strip between an image and the points of its tiles, which are laid out as
// [row point, column point, strip, tile, channel].

#include "compute/contraction.h"
#include "compute/nn/winograd_layout.h"

namespace brook::compute::winograd {

// A strip's tiles at the first point, and the distance from one point to the next.
struct Points {
  float* first;
  int64_t stride;
};

// How many floats of working memory the functions below need.
int64_t strip_scratch(const Layout& layout);

// A strip that lies outside the image, or past the last, spreads to zeros and gathers to nothing.
void spread_input(const Layout& layout, int64_t strip, const float* image, Points to,
                  float* scratch);
void spread_output(const Layout& layout, int64_t strip, const float* image, Points to,
                   float* scratch);
// Returns whether every sum was finite.
bool gather_output(const Layout& layout, int64_t strip, Points from, const Epilogue& epilogue,
                   float* image, float* scratch);

}  // namespace brook::compute::winograd
