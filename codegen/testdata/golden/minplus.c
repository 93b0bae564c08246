// d(i) = min[j](W(i,j) + d(j))
//
// d: float64 in format d, with fill inf
// W: float64 in format ds, with fill inf
//
// step 1: d(i) = min[j](W(i,j) + d(j))
//   loops: i, reducing over j inside
//   visits: only where W(i,j) is stored
//   result: float64 in format d, written in place, with fill inf

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

static inline bool taco_isnan_float64(double a) {
  return isnan(a) != 0;
}

// Computes d in place.
void compute_d(
    double *restrict d_vals, const int64_t *restrict W2_pos, const int32_t *restrict W2_crd,
    const double *restrict W_vals, const double *restrict old_d_vals, int64_t i_begin,
    int64_t i_end) {
  for (int64_t i = i_begin; i < i_end; i++) {
    double min_j = INFINITY;
    taco_prefetch(W2_crd, W2_pos[i] + 512, sizeof *W2_crd);
    taco_prefetch(W_vals, W2_pos[i] + 512, sizeof *W_vals);
    bool nan = false;
    for (int64_t W2_p = W2_pos[i]; W2_p < W2_pos[i + 1]; W2_p++) {
      int64_t j = W2_crd[W2_p];
      double term = old_d_vals[j] + W_vals[W2_p];
      min_j = term < min_j ? term : min_j;
      nan |= taco_isnan_float64(term);
    }
    min_j = nan ? NAN : min_j;
    d_vals[i] = min_j;
  }
}
