// C(i,j) = A(i,j) + B(i,j)
//
// C: float64 in format dd
// A: float64 in format dd
// B: float64 in format dd
//
// step 1: C(i,j) = A(i,j) + B(i,j)
//   loops: i,j
//   visits: every coordinate
//   schedule: fuse(i,j,f)
//   result: float64 in format dd, written in place

#include <stdint.h>

static inline int64_t taco_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

// Computes C in place.
void compute_C(
    double *restrict C_vals, const double *restrict A_vals, const double *restrict B_vals,
    int64_t j_extent, int64_t i_begin, int64_t i_end) {
  int64_t width = taco_max(j_extent, 0);
  for (int64_t f = 0; f < (i_end - i_begin) * width; f++) {
    int64_t i = i_begin + f / width;
    int64_t j = f % width;
    C_vals[i * j_extent + j] = A_vals[i * j_extent + j] + B_vals[i * j_extent + j];
  }
}
