// C(i,j) += conj(A(i,j)) * complex(1,2)
//
// C: complex128 in format ds
// A: complex128 in format ds
//
// step 1: C(i,j) = C(i,j) + complex(1,2) * conjugate(A(i,j))
//   loops: i,j
//   visits: only where A(i,j) is stored or C(i,j) is stored
//   result: complex128 in format ds, appended in order, leaving out entries that equal the fill

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// Joins two parts. re + im * I would turn an infinite part into NaN.
static inline double complex taco_make_complex128(double re, double im) {
  union { double parts[2]; double complex whole; } z = {{re, im}};
  return z.whole;
}

static inline double complex taco_multiply_complex128(double complex a, double complex b) {
  return taco_make_complex128(creal(a) * creal(b) - cimag(a) * cimag(b),
      creal(a) * cimag(b) + cimag(a) * creal(b));
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double complex *restrict C_vals,
    const int64_t *restrict old_C2_pos, const int32_t *restrict old_C2_crd,
    const double complex *restrict old_C_vals, const int64_t *restrict A2_pos,
    const int32_t *restrict A2_crd, const double complex *restrict A_vals, int64_t *restrict counts,
    int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t A2_p = A2_pos[i];
    int64_t A2_end = A2_pos[i + 1];
    int64_t C2_p = old_C2_pos[i];
    int64_t C2_end = old_C2_pos[i + 1];
    while (A2_p < A2_end && C2_p < C2_end) {
      int64_t A2_j = A2_crd[A2_p];
      int64_t C2_j = old_C2_crd[C2_p];
      int64_t j = taco_min(A2_j, C2_j);
      bool A2_has = A2_j <= C2_j;
      bool C2_has = C2_j <= A2_j;
      double complex value = taco_multiply_complex128(taco_make_complex128(1.0, 2.0),
          conj(A2_has ? A_vals[A2_p] : 0.0)) + (C2_has ? old_C_vals[C2_p] : 0.0);
      C2_crd[C2_size] = j;
      C_vals[C2_size] = value;
      C2_size += value != 0.0;
      A2_p += A2_has;
      C2_p += C2_has;
    }
    while (A2_p < A2_end) {
      int64_t j = A2_crd[A2_p];
      double complex value = taco_multiply_complex128(taco_make_complex128(1.0, 2.0),
          conj(A_vals[A2_p]));
      C2_crd[C2_size] = j;
      C_vals[C2_size] = value;
      C2_size += value != 0.0;
      A2_p++;
    }
    while (C2_p < C2_end) {
      int64_t j = old_C2_crd[C2_p];
      double complex value = taco_make_complex128(0.0, -0.0) + old_C_vals[C2_p];
      C2_crd[C2_size] = j;
      C_vals[C2_size] = value;
      C2_size += value != 0.0;
      C2_p++;
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}
