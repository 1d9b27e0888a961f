#pragma once

// Factorizations and solvers for the matrices in the last two axes of floating-point or complex
// tensors. They work in double precision, whatever the dtype. They trust their caller's shapes.

#include "core/value.h"

namespace brook::compute {

// Reads the lower triangle. A matrix that is not positive definite gives a triangle of NaN.
Value cholesky(const Value& a);

struct LuFactors {
  Value lu;           // Below the diagonal L, whose own diagonal is 1; the rest is U.
  Value permutation;  // Int64: row i of L U is row `permutation[i]` of the matrix.
};

// These three throw kInvalidArgument if a pivot is zero. With `adjoint`, `a` stands for its
// adjoint.
LuFactors lu(const Value& a);
Value inverse(const Value& a, bool adjoint);
Value solve(const Value& a, const Value& b, bool adjoint);

enum class Triangle { kLower, kUpper };

// Reads only that triangle of `a`. The batch axes broadcast.
Value triangular_solve(const Value& a, const Value& b, Triangle triangle, bool adjoint);

struct Determinants {
  Value value;
  Value sign;  // Of magnitude 1, or 0 for a singular matrix.
  Value log_magnitude;
};
Determinants determinants(const Value& a);

// How many columns a unitary factor has: none (it is left undefined), as many as the shorter side
// of the matrix, or as many as it has rows.
enum class Columns { kNone, kThin, kFull };

struct QrFactors {
  Value q;
  Value r;
};
// By Householder reflections with LAPACK's signs. `columns` is not kNone.
QrFactors qr(const Value& a, Columns columns);

struct EigenFactors {
  Value values;  // Rising, in the dtype of the matrix.
  Value vectors;
};
// Reads the lower triangle. Throws kInvalidArgument if that is not finite.
EigenFactors self_adjoint_eig(const Value& a, Columns columns);

struct SvdFactors {
  Value s;  // Falling, in the dtype of the matrix.
  Value u;
  Value v;
};
// A matrix that is not finite gives NaN.
SvdFactors svd(const Value& a, Columns columns);

}  // namespace brook::compute
