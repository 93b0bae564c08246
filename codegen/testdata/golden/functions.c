// exp(sqrt) = power(pow(sqrt), 1.5) + e(sqrt) ** 0.5
//
// exp: float64 in format d
// pow: float64 in format s
// e: float64 in format d
//
// step 1: exp(sqrt) = pow(sqrt) ** 1.5 + e(sqrt) ** 0.5
//   loops: sqrt
//   visits: every coordinate
//   result: float64 in format d, written in place

#include <math.h>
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

// Computes exp in place.
void compute_exp(
    double *restrict exp_vals, const int64_t *restrict pow1_pos, const int32_t *restrict pow1_crd,
    const double *restrict pow_vals, const double *restrict e_vals, int64_t sqrt_begin,
    int64_t sqrt_end) {
  int64_t pow1_stop = pow1_pos[1];
  int64_t pow1_p = taco_seek_int32(pow1_crd, pow1_pos[0], pow1_stop, sqrt_begin);
  int64_t pow1_end = taco_seek_int32(pow1_crd, pow1_p, pow1_stop, sqrt_end);
  for (int64_t sqrt_ = sqrt_begin; sqrt_ < sqrt_end; sqrt_++) {
    bool pow1_has = pow1_p < pow1_end && pow1_crd[pow1_p] == sqrt_;
    exp_vals[sqrt_] = pow(pow1_has ? pow_vals[pow1_p] : 0.0, 1.5) + pow(e_vals[sqrt_], 0.5);
    pow1_p += pow1_has;
  }
}
