// y(i) = A(i,j) * x(j)
//
// y: float64 in format d
// A: float64 in format ds
// x: float64 in format d
//
// step 1: y(i) = sum[j](A(i,j) * x(j))
//   loops: i, reducing over j inside
//   visits: only where A(i,j) is stored
//   result: float64 in format d, written in place

#include <stdint.h>

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

// Computes y in place.
void compute_y(
    double *restrict y_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const double *restrict x_vals, int64_t i_begin, int64_t i_end) {
  for (int64_t i = i_begin; i < i_end; i++) {
    double sum_j = 0.0;
    taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
    taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
    int64_t A2_p_block = A2_pos[i];
    if (A2_p_block + 16 <= A2_pos[i + 1]) {
      double sum_j_2 = 0.0;
      double sum_j_3 = 0.0;
      double sum_j_4 = 0.0;
      while (A2_p_block + 4 <= A2_pos[i + 1]) {
        taco_prefetch(A2_crd, A2_p_block + 512, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_p_block + 512, sizeof *A_vals);
        int64_t j = A2_crd[A2_p_block];
        sum_j += x_vals[j] * A_vals[A2_p_block];
        int64_t j_2 = A2_crd[A2_p_block + 1];
        sum_j_2 += x_vals[j_2] * A_vals[A2_p_block + 1];
        int64_t j_3 = A2_crd[A2_p_block + 2];
        sum_j_3 += x_vals[j_3] * A_vals[A2_p_block + 2];
        int64_t j_4 = A2_crd[A2_p_block + 3];
        sum_j_4 += x_vals[j_4] * A_vals[A2_p_block + 3];
        A2_p_block += 4;
      }
      sum_j = sum_j + sum_j_2 + sum_j_3 + sum_j_4;
    }
    for (int64_t A2_p = A2_p_block; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t j = A2_crd[A2_p];
      sum_j += x_vals[j] * A_vals[A2_p];
    }
    y_vals[i] = sum_j;
  }
}
