// C(i,j) = A(i,j) * B(i,j)
//
// C: float64 in format ds
// A: float64 in format ds
// B: float64 in format ds
//
// step 1: C(i,j) = A(i,j) * B(i,j)
//   loops: i,j
//   visits: only where A(i,j) is stored and B(i,j) is stored
//   schedule: mergeby(j,TwoFinger)
//   result: float64 in format ds, appended in order

#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    const int64_t *restrict B2_pos, const int32_t *restrict B2_crd, const double *restrict B_vals,
    int64_t *restrict counts, int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t A2_p = A2_pos[i];
    int64_t A2_end = A2_pos[i + 1];
    int64_t B2_p = B2_pos[i];
    int64_t B2_end = B2_pos[i + 1];
    while (A2_p < A2_end && B2_p < B2_end) {
      int64_t A2_j = A2_crd[A2_p];
      int64_t B2_j = B2_crd[B2_p];
      int64_t j = taco_min(A2_j, B2_j);
      bool A2_has = A2_j <= B2_j;
      bool B2_has = B2_j <= A2_j;
      C2_crd[C2_size] = j;
      C_vals[C2_size] = A_vals[A2_p] * B_vals[B2_p];
      C2_size += A2_has & B2_has;
      A2_p += A2_has;
      B2_p += B2_has;
    }
    while (A2_p < A2_end && B2_p < B2_end) {
      int64_t A2_j = A2_crd[A2_p];
      int64_t B2_j = B2_crd[B2_p];
      int64_t j = taco_min(A2_j, B2_j);
      bool A2_has = A2_j == j;
      bool B2_has = B2_j == j;
      if (A2_has && B2_has) {
        C2_crd[C2_size] = j;
        C_vals[C2_size] = A_vals[A2_p] * B_vals[B2_p];
        C2_size++;
      }
      A2_p += A2_has;
      B2_p += B2_has;
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}
