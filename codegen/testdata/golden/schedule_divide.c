// y(i) = A(i,j) * x(j)
//
// y: float64 in format d
// A: float64 in format ds
// x: float64 in format d
//
// step 1: y(i) = sum[j](A(i,j) * x(j))
//   loops: i, reducing over j inside
//   visits: only where A(i,j) is stored
//   schedule: divide(i,i0,i1,4)
//   result: float64 in format d, written in place

#include <stdint.h>

static inline int64_t taco_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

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
  int64_t i0_size = taco_max((i_end - i_begin + 3) / 4, 1);
  for (int64_t i0 = 0; i0 < (i_end - i_begin + (i0_size - 1)) / i0_size; i0++) {
    int64_t i_from = i_begin + i0 * i0_size;
    int64_t i_to = taco_min(i_from + i0_size, i_end);
    for (int64_t i1 = i_from; i1 < i_to; i1++) {
      double sum_j = 0.0;
      taco_prefetch(A2_crd, A2_pos[i1] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i1] + 512, sizeof *A_vals);
      int64_t A2_p_block = A2_pos[i1];
      if (A2_p_block + 16 <= A2_pos[i1 + 1]) {
        double sum_j_2 = 0.0;
        double sum_j_3 = 0.0;
        double sum_j_4 = 0.0;
        while (A2_p_block + 4 <= A2_pos[i1 + 1]) {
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
      for (int64_t A2_p = A2_p_block; A2_p < A2_pos[i1 + 1]; A2_p++) {
        int64_t j = A2_crd[A2_p];
        sum_j += x_vals[j] * A_vals[A2_p];
      }
      y_vals[i1] = sum_j;
    }
  }
}
