// C(i,j) = exp(A(i,j)) + s; D(i,j) = C(i,j) * B(i,j)
//
// D: float64 in format ss
// A: float64 in format ds
// s: float64
// B: float64 in format ds, with fill 2
//
// C(i,j) = exp(A(i,j)) + s
//   step 1: C(i,j) = exp(A(i,j)) + s
//     loops: i,j
//     visits: only where A(i,j) is stored
//     result: float64 in format ds, appended in order, in one loop over the entries of the operand whose pattern it has, leaving out entries that equal the fill
// D(i,j) = C(i,j) * B(i,j)
//   step 1: D(i,j) = C(i,j) * B(i,j)
//     loops: i,j
//     visits: only where B(i,j) is stored or C(i,j) is stored
//     result: float64 in format ss, appended in order

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline double taco_exp_float64(double a) {
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FLT_EVAL_METHOD__ == 2
  return exp(a);
#else
#if defined(__clang__) && __clang_major__ >= 12
#pragma clang fp reassociate(off)
#endif
  double x = a, y;
  x = x < -750 ? -750 : x;
  x = x > 750 ? 750 : x;
  union { double value; uint64_t bits; } whole = {x * 1.4426950408889634 + 0x1.8p52};
  double k = whole.value - 0x1.8p52;
  double lead = x - k * 0x1.62e42feep-1, r = lead - k * 0x1.a39ef35793c76p-33;
  double rest = r * r * (1.0 / 2 +
      r * r * (1.0 / 24 + r * r *
      (1.0 / 720 + r * r * (1.0 / 40320 + r * r * (1.0 / 3628800 + r * r * (1.0 / 479001600))))) +
      r * (1.0 / 6 + r * r * (1.0 / 120 +
      r * r * (1.0 / 5040 + r * r *
      (1.0 / 362880 + r * r * (1.0 / 39916800 + r * r * (1.0 / 6227020800)))))));
  rest -= k * 0x1.a39ef35793c76p-33;
  uint64_t twice = (whole.bits + 2046) & 4095;
  union { uint64_t bits; double value; } low = {twice >> 1 << 52},
      high = {(twice - (twice >> 1)) << 52};
  y = 1 + lead;
  y = (y + ((lead - (y - 1)) + rest)) * low.value * high.value;
  return (double)y;
#endif
}

// Returns a != b, taking NaN to equal NaN.
static inline bool taco_differs_float64(double a, double b) {
  return a != b && (a == a || b == b);
}

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

// Returns first ? a : b without a branch, which would be hard to predict.
static inline double taco_pick_float64(bool first, double a, double b) {
  union { double value; uint64_t bits; } x = {a}, y = {b};
  x.bits = (uint64_t)(y.bits ^ ((x.bits ^ y.bits) & -(uint64_t)first));
  return x.value;
}

// Computes the value wherever the loops do not go.
void fill_C(const double *restrict s_vals, double *restrict fill) {
  fill[0] = s_vals[0] + 1.0;
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    const double *restrict s_vals, int64_t *restrict counts, double C_fill, int64_t i_begin,
    int64_t i_end) {
  int64_t C2_size = counts[1];
  int64_t first = A2_pos[i_begin];
  int64_t last = A2_pos[i_end];
  int64_t shift = C2_size - first;
  double s_val = s_vals[0];
  int64_t fills = 0;
  double values[256];
  for (int64_t block = 0; block < (last - first + 255) / 256; block++) {
    int64_t p_from = first + block * 256;
    int64_t p_to = taco_min(p_from + 256, last);
    for (int64_t p = p_from; p < p_to; p++)
      values[p - p_from] = s_val + taco_exp_float64(A_vals[p]);
    for (int64_t p = 0; p < p_to - p_from; p++)
      fills += !taco_differs_float64(values[p], C_fill);
    if (0 < fills) {
      break;
    }
    for (int64_t p = p_from; p < p_to; p++)
      C_vals[p + shift] = values[p - p_from];
  }
  if (fills == 0) {
    for (int64_t p = first; p < last; p++)
      C2_crd[p + shift] = (int64_t)A2_crd[p];
    for (int64_t row = i_begin; row < i_end; row++)
      C2_pos[row + 1] = A2_pos[row + 1] + shift;
    C2_size = last + shift;
  } else {
    double s_val_2 = s_vals[0];
    for (int64_t i = i_begin; i < i_end; i++) {
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        int64_t j = A2_crd[A2_p];
        double value = s_val_2 + taco_exp_float64(A_vals[A2_p]);
        if (taco_differs_float64(value, C_fill)) {
          C2_crd[C2_size] = j;
          C_vals[C2_size] = value;
          C2_size++;
        }
      }
      C2_pos[i + 1] = C2_size;
    }
  }
  counts[1] = C2_size;
}

// Computes the value wherever the loops do not go.
void fill_D(double *restrict fill, double C_fill) {
  fill[0] = 2.0 * C_fill;
}

// Appends entries to D, from the positions in counts.
void evaluate_D(
    int32_t *restrict D1_crd, int64_t *restrict D2_pos, int32_t *restrict D2_crd,
    double *restrict D_vals, const int64_t *restrict C2_pos, const int32_t *restrict C2_crd,
    const double *restrict C_vals, const int64_t *restrict B2_pos, const int32_t *restrict B2_crd,
    const double *restrict B_vals, int64_t *restrict counts, double C_fill, int64_t i_begin,
    int64_t i_end) {
  int64_t D1_size = counts[0];
  int64_t D2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t D2_before = D2_size;
    int64_t B2_p = B2_pos[i];
    int64_t B2_end = B2_pos[i + 1];
    int64_t C2_p = C2_pos[i];
    int64_t C2_end = C2_pos[i + 1];
    while (B2_p < B2_end && C2_p < C2_end) {
      int64_t B2_j = B2_crd[B2_p];
      int64_t C2_j = C2_crd[C2_p];
      int64_t j = taco_min(B2_j, C2_j);
      bool B2_has = B2_j <= C2_j;
      bool C2_has = C2_j <= B2_j;
      D2_crd[D2_size] = j;
      D_vals[D2_size] = taco_pick_float64(B2_has, B_vals[B2_p], 2.0) *
          taco_pick_float64(C2_has, C_vals[C2_p], C_fill);
      D2_size++;
      B2_p += B2_has;
      C2_p += C2_has;
    }
    while (B2_p < B2_end) {
      int64_t j = B2_crd[B2_p];
      D2_crd[D2_size] = j;
      D_vals[D2_size] = B_vals[B2_p] * C_fill;
      D2_size++;
      B2_p++;
    }
    while (C2_p < C2_end) {
      int64_t j = C2_crd[C2_p];
      D2_crd[D2_size] = j;
      D_vals[D2_size] = 2.0 * C_vals[C2_p];
      D2_size++;
      C2_p++;
    }
    if (D2_size > D2_before) {
      D1_crd[D1_size] = i;
      D2_pos[D1_size + 1] = D2_size;
      D1_size++;
    }
  }
  counts[0] = D1_size;
  counts[1] = D2_size;
}
