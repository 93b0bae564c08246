// C(i,j) = A(i,j) + B(i,j)
//
// C: float64 in format ss
// A: float64 in format ss
// B: float64 in format uq
//
// step 1: C(i,j) = A(i,j) + B(i,j)
//   loops: i,j
//   visits: only where B(i,j) is stored or A(i,j) is stored
//   result: float64 in format ss, appended in order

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

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// Returns first ? a : b without a branch, which would be hard to predict.
static inline double taco_pick_float64(bool first, double a, double b) {
  union { double value; uint64_t bits; } x = {a}, y = {b};
  x.bits = (uint64_t)(y.bits ^ ((x.bits ^ y.bits) & -(uint64_t)first));
  return x.value;
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int32_t *restrict C1_crd, int64_t *restrict C2_pos, int32_t *restrict C2_crd,
    double *restrict C_vals, const int64_t *restrict A1_pos, const int32_t *restrict A1_crd,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    const int64_t *restrict B1_pos, const int32_t *restrict B1_crd, const int32_t *restrict B2_crd,
    const double *restrict B_vals, int64_t *restrict counts, int64_t i_begin, int64_t i_end) {
  int64_t C1_size = counts[0];
  int64_t C2_size = counts[1];
  int64_t B1_stop = B1_pos[1];
  int64_t B1_p = taco_seek_int32(B1_crd, B1_pos[0], B1_stop, i_begin);
  int64_t A1_stop = A1_pos[1];
  int64_t A1_p = taco_seek_int32(A1_crd, A1_pos[0], A1_stop, i_begin);
  int64_t B1_end = taco_seek_int32(B1_crd, B1_p, B1_stop, i_end);
  int64_t A1_end = taco_seek_int32(A1_crd, A1_p, A1_stop, i_end);
  while (B1_p < B1_end || A1_p < A1_end) {
    int64_t B1_i = B1_p < B1_end ? B1_crd[B1_p] : i_end;
    int64_t A1_i = A1_p < A1_end ? A1_crd[A1_p] : i_end;
    int64_t i = taco_min(B1_i, A1_i);
    bool B1_has = B1_i == i;
    bool A1_has = A1_i == i;
    int64_t B1_run = B1_p + B1_has;
    while (B1_run < B1_end && B1_crd[B1_run] == i) {
      B1_run++;
    }
    int64_t C2_before = C2_size;
    int64_t B2_p = B1_has ? B1_p : 0;
    int64_t B2_end = B1_has ? B1_run : 0;
    int64_t A2_p = A1_has ? A2_pos[A1_p] : 0;
    int64_t A2_end = A1_has ? A2_pos[A1_p + 1] : 0;
    while (B2_p < B2_end && A2_p < A2_end) {
      int64_t B2_j = B2_crd[B2_p];
      int64_t A2_j = A2_crd[A2_p];
      int64_t j = taco_min(B2_j, A2_j);
      bool B2_has = B2_j <= A2_j;
      bool A2_has = A2_j <= B2_j;
      C2_crd[C2_size] = j;
      C_vals[C2_size] = taco_pick_float64(B2_has, B_vals[B2_p], 0.0) +
          taco_pick_float64(A2_has, A_vals[A2_p], 0.0);
      C2_size++;
      B2_p += B2_has;
      A2_p += A2_has;
    }
    while (B2_p < B2_end) {
      int64_t j = B2_crd[B2_p];
      C2_crd[C2_size] = j;
      C_vals[C2_size] = B_vals[B2_p];
      C2_size++;
      B2_p++;
    }
    while (A2_p < A2_end) {
      int64_t j = A2_crd[A2_p];
      C2_crd[C2_size] = j;
      C_vals[C2_size] = A_vals[A2_p];
      C2_size++;
      A2_p++;
    }
    if (C2_size > C2_before) {
      C1_crd[C1_size] = i;
      C2_pos[C1_size + 1] = C2_size;
      C1_size++;
    }
    B1_p = B1_run;
    A1_p += A1_has;
  }
  counts[0] = C1_size;
  counts[1] = C2_size;
}
