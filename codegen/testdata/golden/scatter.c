// y(i) += 2.5 * A(j,i) * x(j)
//
// y: float64 in format d
// A: float64 in format ds
// x: float64 in format d
//
// step 1: tmp1(i) = sum[j](A(j,i) * x(j))
//   loops: j,i
//   visits: only where A(j,i) is stored
//   result: float64 in format d, written in place
// step 2: y(i) = y(i) + 2.5 * tmp1(i)
//   loops: i
//   visits: every coordinate
//   result: float64 in format d, written in place

#include <stdint.h>

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

// Computes tmp1 in place.
void compute_tmp1(
    double *restrict tmp1_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const double *restrict x_vals, int64_t j_begin, int64_t j_end) {
  for (int64_t j = j_begin; j < j_end; j++) {
    double x_val = x_vals[j];
    taco_prefetch(A2_crd, A2_pos[j] + 512, sizeof *A2_crd);
    taco_prefetch(A_vals, A2_pos[j] + 512, sizeof *A_vals);
    for (int64_t A2_p = A2_pos[j]; A2_p < A2_pos[j + 1]; A2_p++) {
      int64_t i = A2_crd[A2_p];
      tmp1_vals[i] += x_val * A_vals[A2_p];
    }
  }
}

// Computes y in place.
void compute_y(
    double *restrict y_vals, const double *restrict old_y_vals, const double *restrict tmp1_vals,
    int64_t i_begin, int64_t i_end) {
  for (int64_t i = i_begin; i < i_end; i++)
    y_vals[i] = old_y_vals[i] + 2.5 * tmp1_vals[i];
}
