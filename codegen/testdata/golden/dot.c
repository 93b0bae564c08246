// s = a * x(i) * y(i)
//
// s: float32
// a: float32
// x: float32 in format s
// y: float32 in format d
//
// step 1: tmp1 = sum[i](x(i) * y(i))
//   loops: reducing over i inside
//   visits: only where x(i) is stored
//   result: float32
// step 2: s = tmp1 * a
//   result: float32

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

// Computes tmp1 in place.
void compute_tmp1(
    float *restrict tmp1_vals, const int64_t *restrict x1_pos, const int32_t *restrict x1_crd,
    const float *restrict x_vals, const float *restrict y_vals, int64_t i_begin, int64_t i_end) {
  float sum_i = 0.0f;
  int64_t x1_stop = x1_pos[1];
  int64_t x1_p_block = taco_seek_int32(x1_crd, x1_pos[0], x1_stop, i_begin);
  int64_t x1_end = taco_seek_int32(x1_crd, x1_p_block, x1_stop, i_end);
  if (x1_p_block + 16 <= x1_end) {
    float sum_i_2 = 0.0f;
    float sum_i_3 = 0.0f;
    float sum_i_4 = 0.0f;
    while (x1_p_block + 4 <= x1_end) {
      int64_t i = x1_crd[x1_p_block];
      sum_i += y_vals[i] * x_vals[x1_p_block];
      int64_t i_2 = x1_crd[x1_p_block + 1];
      sum_i_2 += y_vals[i_2] * x_vals[x1_p_block + 1];
      int64_t i_3 = x1_crd[x1_p_block + 2];
      sum_i_3 += y_vals[i_3] * x_vals[x1_p_block + 2];
      int64_t i_4 = x1_crd[x1_p_block + 3];
      sum_i_4 += y_vals[i_4] * x_vals[x1_p_block + 3];
      x1_p_block += 4;
    }
    sum_i = sum_i + sum_i_2 + sum_i_3 + sum_i_4;
  }
  for (int64_t x1_p = x1_p_block; x1_p < x1_end; x1_p++) {
    int64_t i = x1_crd[x1_p];
    sum_i += y_vals[i] * x_vals[x1_p];
  }
  tmp1_vals[0] = sum_i;
}

// Computes s in place.
void compute_s(
    float *restrict s_vals, const float *restrict a_vals, const float *restrict tmp1_vals) {
  s_vals[0] = a_vals[0] * tmp1_vals[0];
}
