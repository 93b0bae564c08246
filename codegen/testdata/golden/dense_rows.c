// C(i,j) = A(i,j) * B(i,j)
//
// C: float64 in format sd
// A: float64 in format ss
// B: float64 in format ds
//
// step 1: C(i,j) = A(i,j) * B(i,j)
//   loops: i,j
//   visits: only where B(i,j) is stored and A(i,j) is stored
//   result: float64 in format sd, appended in order

#include <stdbool.h>
#include <stdint.h>

// Searches on from p, where the coordinate is too small, in steps that double.
static int64_t taco_gallop_int32(const int32_t *crd, int64_t p, int64_t end, int64_t target) {
  int64_t step = 1;
  for (; step < end - p && crd[p + step] < target; step *= 2) p += step;
  if (step > end - p) step = end - p;
  while (step > 1) {
    int64_t half = step / 2;
    p += crd[p + half] < target ? half : 0;
    step -= half;
  }
  return p + 1;
}

// Returns the first position in [p, end) whose coordinate is at least target, or end.
static inline int64_t taco_seek_int32(const int32_t *crd, int64_t p, int64_t end, int64_t target) {
  return p < end && crd[p] < target ? taco_gallop_int32(crd, p, end, target) : p;
}

static inline int64_t taco_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int32_t *restrict C1_crd, double *restrict C_vals, const int64_t *restrict A1_pos,
    const int32_t *restrict A1_crd, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const int64_t *restrict B2_pos, const int32_t *restrict B2_crd,
    const double *restrict B_vals, int64_t *restrict counts, int64_t j_extent, int64_t i_begin,
    int64_t i_end) {
  int64_t C1_size = counts[0];
  int64_t A1_stop = A1_pos[1];
  int64_t A1_begin = taco_seek_int32(A1_crd, A1_pos[0], A1_stop, i_begin);
  int64_t A1_end = taco_seek_int32(A1_crd, A1_begin, A1_stop, i_end);
  for (int64_t A1_p = A1_begin; A1_p < A1_end; A1_p++) {
    int64_t i = A1_crd[A1_p];
    bool written = false;
    int64_t B2_p = B2_pos[i];
    int64_t B2_end = B2_pos[i + 1];
    int64_t A2_p = A2_pos[A1_p];
    int64_t A2_end = A2_pos[A1_p + 1];
    if (taco_max(B2_end - B2_p, A2_end - A2_p) < 8 * taco_min(B2_end - B2_p, A2_end - A2_p) + 8) {
      while (B2_p < B2_end && A2_p < A2_end) {
        int64_t B2_j = B2_crd[B2_p];
        int64_t A2_j = A2_crd[A2_p];
        int64_t j = taco_min(B2_j, A2_j);
        bool B2_has = B2_j <= A2_j;
        bool A2_has = A2_j <= B2_j;
        if (B2_has && A2_has) {
          if (!written) {
            for (int64_t p = C1_size * j_extent; p < (C1_size + 1) * j_extent; p++)
              C_vals[p] = 0.0;
          }
          written = true;
          C_vals[C1_size * j_extent + j] = B_vals[B2_p] * A_vals[A2_p];
        }
        B2_p += B2_has;
        A2_p += A2_has;
      }
    }
    while (B2_p < B2_end && A2_p < A2_end) {
      int64_t B2_j = B2_crd[B2_p];
      int64_t A2_j = A2_crd[A2_p];
      int64_t j = taco_max(B2_j, A2_j);
      B2_p = taco_seek_int32(B2_crd, B2_p, B2_end, j);
      bool B2_has = B2_p < B2_end && B2_crd[B2_p] == j;
      A2_p = taco_seek_int32(A2_crd, A2_p, A2_end, j);
      bool A2_has = A2_p < A2_end && A2_crd[A2_p] == j;
      if (B2_has && A2_has) {
        if (!written) {
          for (int64_t p = C1_size * j_extent; p < (C1_size + 1) * j_extent; p++)
            C_vals[p] = 0.0;
        }
        written = true;
        C_vals[C1_size * j_extent + j] = B_vals[B2_p] * A_vals[A2_p];
      }
      B2_p += B2_has;
      A2_p += A2_has;
    }
    if (written) {
      C1_crd[C1_size] = i;
      C1_size++;
    }
  }
  counts[0] = C1_size;
}
