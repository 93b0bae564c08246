// y(i) = A(i,j) * x(j)
//
// y: float64 in format d
// A: float64 in format ds
// x: float64 in format d
//
// step 1: y(i) = sum[j](A(i,j) * x(j))
//   loops: i, reducing over j inside
//   visits: only where A(i,j) is stored
//   schedule: pos(j,jp,A), split(jp,j0,j1,8)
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
  for (int64_t i = i_begin; i < i_end; i++) {
    double sum_j = 0.0;
    int64_t j0_begin = A2_pos[i];
    int64_t j0_end = A2_pos[i + 1];
    for (int64_t j0 = 0; j0 < taco_max((j0_end - j0_begin + 7) / 8, 1); j0++) {
      int64_t j_from = j0_begin + j0 * 8;
      int64_t j_to = taco_min(j_from + 8, j0_end);
      taco_prefetch(A2_crd, j_from + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, j_from + 512, sizeof *A_vals);
      int64_t j1_block = j_from;
      if (j1_block + 16 <= j_to) {
        double sum_j_2 = 0.0;
        double sum_j_3 = 0.0;
        double sum_j_4 = 0.0;
        while (j1_block + 4 <= j_to) {
          taco_prefetch(A2_crd, j1_block + 512, sizeof *A2_crd);
          taco_prefetch(A_vals, j1_block + 512, sizeof *A_vals);
          int64_t j = A2_crd[j1_block];
          sum_j += x_vals[j] * A_vals[j1_block];
          int64_t j_2 = A2_crd[j1_block + 1];
          sum_j_2 += x_vals[j_2] * A_vals[j1_block + 1];
          int64_t j_3 = A2_crd[j1_block + 2];
          sum_j_3 += x_vals[j_3] * A_vals[j1_block + 2];
          int64_t j_4 = A2_crd[j1_block + 3];
          sum_j_4 += x_vals[j_4] * A_vals[j1_block + 3];
          j1_block += 4;
        }
        sum_j = sum_j + sum_j_2 + sum_j_3 + sum_j_4;
      }
      for (int64_t j1 = j1_block; j1 < j_to; j1++) {
        int64_t j = A2_crd[j1];
        sum_j += x_vals[j] * A_vals[j1];
      }
    }
    y_vals[i] = sum_j;
  }
}
