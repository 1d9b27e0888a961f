#pragma once

// Random contractions over strided memory, and their check against a naive loop.

#include <random>
#include <string>

#include "compute/contraction.h"

namespace brook::compute {

using Random = std::mt19937_64;

// A contraction from an equation over dense row-major tensors, whose label 'a' + i has `sizes[i]`.
// The bias runs along the last axis of the result.
Contraction dense_contraction(DType dtype, const std::string& equation, const Dims& sizes);

// Up to about `products` products, over axes of every kind. Its tensors have their axes in any
// order, and sometimes gaps, reversed axes and overlaps.
Contraction random_contraction(Random& random, DType dtype, int64_t products);

// Runs it on random small integers, whose sums are exact, with a random epilogue. Expects the naive
// loop's result, and no change between the elements of the result.
void expect_naive_result(Random& random, const Contraction& contraction);

// Expects the same bits from random fractions, when planned and run with 1 to 5 threads.
void expect_same_bits_for_any_threads(Random& random, const Contraction& contraction);

}  // namespace brook::compute
