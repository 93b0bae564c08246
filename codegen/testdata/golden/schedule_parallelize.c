// y(i) = A(i,j) * x(j)
//
// y: float64 in format d
// A: float64 in format ds
// x: float64 in format d
//
// step 1: transpose A (ds) into At (ds:1,0)
// step 2: y(i) = sum[j](At(i,j) * x(j))
//   loops: j,i
//   visits: only where At(i,j) is stored
//   schedule: parallelize(j,CPUThread,Atomics)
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
    double *restrict y_vals, const double *restrict x_vals, const int64_t *restrict At2_pos,
    const int32_t *restrict At2_crd, const double *restrict At_vals, int64_t j_begin, int64_t j_end) {
  for (int64_t j = j_begin; j < j_end; j++) {
    double x_val = x_vals[j];
    taco_prefetch(At2_crd, At2_pos[j] + 512, sizeof *At2_crd);
    taco_prefetch(At_vals, At2_pos[j] + 512, sizeof *At_vals);
    for (int64_t At2_p = At2_pos[j]; At2_p < At2_pos[j + 1]; At2_p++) {
      int64_t i = At2_crd[At2_p];
      y_vals[i] += x_val * At_vals[At2_p];
    }
  }
}
