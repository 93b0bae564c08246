// y(i) = A(i,j) * x(j)
//
// y: float64 in format d
// A: float64 in format dd
// x: float64 in format d
//
// step 1: y(i) = sum[j](A(i,j) * x(j))
//   loops: i, reducing over j inside
//   visits: every coordinate
//   schedule: bound(j,jb,37,MaxExact)
//   result: float64 in format d, written in place

#include <stdint.h>

#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define TACO_PRAGMA(text) _Pragma(#text)
#define TACO_LANES(vectors) TACO_PRAGMA(GCC unroll vectors)
#else
#define TACO_LANES(vectors)
#endif

// Computes y in place.
void compute_y(
    double *restrict y_vals, const double *restrict A_vals, const double *restrict x_vals,
    int64_t i_begin, int64_t i_end) {
  for (int64_t i = i_begin; i < i_end; i++) {
    double sum_j = 0.0;
    int64_t jb_block = 0;
    if (jb_block + 8 <= 37) {
      double sum_j_lanes[8];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 8; lane++)
        sum_j_lanes[lane] = 0.0;
      while (jb_block + 8 <= 37) {
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_lanes[lane] += A_vals[i * 37 + jb_block + lane] * x_vals[jb_block + lane];
        jb_block += 8;
      }
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_lanes[lane] += sum_j_lanes[lane + 4];
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_lanes[lane] += sum_j_lanes[lane + 2];
      sum_j_lanes[0] += sum_j_lanes[1];
      sum_j += sum_j_lanes[0];
    }
    for (int64_t jb = jb_block; jb < 37; jb++)
      sum_j += A_vals[i * 37 + jb] * x_vals[jb];
    y_vals[i] = sum_j;
  }
}
