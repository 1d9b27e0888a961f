#pragma once

// The QR iteration: makes a real matrix of two or three diagonals diagonal, by plane rotations.

#include <cstdint>
#include <span>

namespace brook::compute {

// The adjacent columns of a unitary factor, to which each rotation is also applied. Rotations are
// real, so a complex column counts as twice as many real numbers. A length of 0 means no factor.
struct Basis {
  double* data = nullptr;
  int64_t length = 0;
};

// Both take the diagonal and the one above it, scaled to magnitudes near 1, and leave their values
// in `diagonal`, unsorted. They return false if the iteration does not converge.

bool diagonalize_tridiagonal(std::span<double> diagonal, std::span<double> above, Basis vectors);
// The singular values are not negative.
bool diagonalize_bidiagonal(std::span<double> diagonal, std::span<double> above, Basis left,
                            Basis right);

}  // namespace brook::compute
