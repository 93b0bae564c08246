// y(i) = A(i,j) * x(j)
//
// y: float64 in format d
// A: float64 in format ds
// x: float64 in format d
//
// step 1: y(i) = sum[j](A(i,j) * x(j))
//   loops: i, reducing over j inside
//   visits: only where A(i,j) is stored
//   schedule: unroll(j,4)
//   result: float64 in format d, written in place

#include <stdint.h>

// Computes y in place.
void compute_y(
    double *restrict y_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const double *restrict x_vals, int64_t i_begin, int64_t i_end) {
  for (int64_t i = i_begin; i < i_end; i++) {
    double sum_j = 0.0;
    int64_t A2_p_block = A2_pos[i];
    while (A2_p_block + 4 <= A2_pos[i + 1]) {
      int64_t j = A2_crd[A2_p_block];
      sum_j += x_vals[j] * A_vals[A2_p_block];
      int64_t j_2 = A2_crd[A2_p_block + 1];
      sum_j += x_vals[j_2] * A_vals[A2_p_block + 1];
      int64_t j_3 = A2_crd[A2_p_block + 2];
      sum_j += x_vals[j_3] * A_vals[A2_p_block + 2];
      int64_t j_4 = A2_crd[A2_p_block + 3];
      sum_j += x_vals[j_4] * A_vals[A2_p_block + 3];
      A2_p_block += 4;
    }
    for (int64_t A2_p = A2_p_block; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t j = A2_crd[A2_p];
      sum_j += x_vals[j] * A_vals[A2_p];
    }
    y_vals[i] = sum_j;
  }
}
