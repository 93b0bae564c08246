// g(i) = euclid(A(i,j), x(j))
//
// g: uint64 in format d
// A: uint64 in format ds
// x: uint64 in format d
//
// step 1: g(i) = sum[j](euclid(A(i,j), x(j)))
//   loops: i, reducing over j inside
//   visits: every coordinate
//   result: uint64 in format d, written in place

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t taco_fmod_uint64(uint64_t a, uint64_t b) {
  return b ? (uint64_t)(a % b) : 0;
}

static inline uint64_t op_euclid(uint64_t a, uint64_t b) {
  while (b != 0u) {
    uint64_t t = taco_fmod_uint64(a, b);
    a = b;
    b = t;
  }
  return a;
}

// Computes g in place.
void compute_g(
    uint64_t *restrict g_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const uint64_t *restrict A_vals, const uint64_t *restrict x_vals, int64_t j_extent,
    int64_t i_begin, int64_t i_end) {
  for (int64_t i = i_begin; i < i_end; i++) {
    uint64_t sum_j = 0u;
    int64_t A2_p = A2_pos[i];
    int64_t A2_end = A2_pos[i + 1];
    for (int64_t j = 0; j < j_extent; j++) {
      bool A2_has = A2_p < A2_end && A2_crd[A2_p] == j;
      sum_j += op_euclid(A2_has ? A_vals[A2_p] : 0u, x_vals[j]);
      A2_p += A2_has;
    }
    g_vals[i] = sum_j;
  }
}
