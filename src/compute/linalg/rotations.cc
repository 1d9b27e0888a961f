#include "compute/linalg/rotations.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace brook::compute {
namespace {

constexpr int64_t kMaxSweepsPerValue = 60;  // Two or three are usual.

// Turns (x, y) into (length, 0).
struct Rotation {
  Rotation(double x, double y)
      : length(std::hypot(x, y)),
        c(length == 0 ? 1 : x / length),
        s(length == 0 ? 0 : y / length) {}

  void apply(Basis basis, int64_t first, int64_t second) const {
    double* x = basis.data + first * basis.length;
    double* y = basis.data + second * basis.length;
    const double cosine = c;  // Copies, which the stores cannot alias.
    const double sine = s;
    for (int64_t i = 0; i < basis.length; ++i) {
      const double a = x[i];
      const double b = y[i];
      x[i] = cosine * a + sine * b;
      y[i] = cosine * b - sine * a;
    }
  }

  double length;
  double c;
  double s;
};

// The eigenvalue of the symmetric matrix [[a, b], [b, c]] that is nearer to c.
double wilkinson_shift(double a, double b, double c) {
  const double half_gap = (a - c) / 2;
  const double divisor = half_gap + std::copysign(std::hypot(half_gap, b), half_gap);
  return divisor == 0 ? c : c - b * (b / divisor);
}

// Entries no larger than this are lost in the rounding of the others.
double negligible(std::span<const double> d, std::span<const double> e) {
  double largest = 0;
  for (const double x : d) largest = std::max(largest, std::abs(x));
  for (const double x : e) largest = std::max(largest, std::abs(x));
  return largest * std::numeric_limits<double>::epsilon();
}

// Calls `sweep(first, last)` on the last block that is not yet diagonal, until there is none.
template <class Sweep>
bool iterate(std::span<const double> e, double tiny, const Sweep& sweep) {
  int64_t sweeps_left = kMaxSweepsPerValue * std::ssize(e);
  for (int64_t last = std::ssize(e); last > 0;) {
    int64_t first = last;
    while (first > 0 && std::abs(e[first - 1]) > tiny) --first;
    if (first == last) {
      --last;
      continue;
    }
    if (sweeps_left-- == 0) return false;
    sweep(first, last);
  }
  return true;
}

// Row `row` is zero but for `e[row]`. Rotates that entry along the row and off its end.
void clear_row(std::span<double> d, std::span<double> e, int64_t row, int64_t last, Basis left) {
  double stray = std::exchange(e[row], 0);
  d[row] = 0;
  for (int64_t k = row + 1; k <= last; ++k) {
    const Rotation turn(d[k], stray);
    d[k] = turn.length;
    turn.apply(left, k, row);
    if (k == last) break;
    stray = -turn.s * e[k];
    e[k] *= turn.c;
  }
}

}  // namespace

bool diagonalize_tridiagonal(std::span<double> d, std::span<double> e, Basis vectors) {
  return iterate(e, negligible(d, e), [&](int64_t first, int64_t last) {
    double x = d[first] - wilkinson_shift(d[last - 1], e[last - 1], d[last]);
    double bulge = e[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation turn(x, bulge);
      const auto [length, c, s] = turn;
      if (k > first) e[k - 1] = length;
      const double gap = d[k + 1] - d[k];
      const double moved = s * (s * gap + 2 * c * e[k]);
      d[k] += moved;
      d[k + 1] -= moved;
      x = e[k] = c * s * gap + (c * c - s * s) * e[k];
      turn.apply(vectors, k, k + 1);
      if (k + 1 == last) break;
      bulge = s * e[k + 1];
      e[k + 1] *= c;
    }
  });
}

// Golub and Kahan's step: the tridiagonal step on transpose(B) B, without forming that.
bool diagonalize_bidiagonal(std::span<double> d, std::span<double> e, Basis left, Basis right) {
  const double tiny = negligible(d, e);
  const bool converged = iterate(e, tiny, [&](int64_t first, int64_t last) {
    for (int64_t k = last - 1; k >= first; --k) {
      if (std::abs(d[k]) <= tiny) return clear_row(d, e, k, last, left);
    }
    const int64_t m = last - 1;
    const double shift = wilkinson_shift(d[m] * d[m] + (m > first ? e[m - 1] * e[m - 1] : 0),
                                         d[m] * e[m], d[last] * d[last] + e[m] * e[m]);
    double x = d[first] * d[first] - shift;
    double bulge = d[first] * e[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation columns(x, bulge);
      if (k > first) e[k - 1] = columns.length;
      const Rotation rows(columns.c * d[k] + columns.s * e[k], columns.s * d[k + 1]);
      const double upper = columns.c * e[k] - columns.s * d[k];
      const double lower = columns.c * d[k + 1];
      d[k] = rows.length;
      x = e[k] = rows.c * upper + rows.s * lower;
      d[k + 1] = rows.c * lower - rows.s * upper;
      columns.apply(right, k, k + 1);
      rows.apply(left, k, k + 1);
      if (k + 1 == last) break;
      bulge = rows.s * e[k + 1];
      e[k + 1] *= rows.c;
    }
  });
  for (int64_t k = 0; k < std::ssize(d); ++k) {
    if (!std::signbit(d[k])) continue;
    d[k] = -d[k];
    for (double& x : std::span(right.data + k * right.length, right.length)) x = -x;
  }
  return converged;
}

}  // namespace brook::compute
