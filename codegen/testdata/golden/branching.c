// C(i,l) = where(U(i,l) > 0, sum[j](A(i,j) * V(j,l)), U(i,l))
//
// C: float64 in format dd
// U: float64 in format dd
// A: float64 in format ds
// V: float64 in format dd
//
// step 1: C(i,l) = where(U(i,l) > 0, sum[j](A(i,j) * V(j,l)), U(i,l))
//   loops: i,l, reducing over j inside
//   visits: only where (U(i,l) > 0 is true and A(i,j) is stored) or U(i,l) > 0 is false
//   result: float64 in format dd, written in place

#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

// Computes C in place.
void compute_C(
    double *restrict C_vals, const double *restrict U_vals, const int64_t *restrict A2_pos,
    const int32_t *restrict A2_crd, const double *restrict A_vals, const double *restrict V_vals,
    int64_t A2_size, bool A2_scattered, int64_t l_extent, int64_t j_extent, int64_t i_begin,
    int64_t i_end) {
  int64_t A2_p_asks_until = (A2_scattered || l_extent >= 8) &&
      taco_min(j_extent, 131072) * l_extent >= 131072 ? A2_size - 24 : 0;
  for (int64_t i = i_begin; i < i_end; i++) {
    for (int64_t l = 0; l < l_extent; l++) {
      bool t = U_vals[i * l_extent + l] > 0.0;
      if (t || !t) {
        double t_2 = 0.0;
        if (t) {
          double sum_j = 0.0;
          taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
          taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
          for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
            if (A2_p < A2_p_asks_until) {
              taco_prefetch(V_vals, A2_crd[A2_p + 24] * l_extent + l, sizeof *V_vals);
            }
            int64_t j = A2_crd[A2_p];
            sum_j += A_vals[A2_p] * V_vals[j * l_extent + l];
          }
          t_2 = sum_j;
        }
        if (!t) {
          t_2 = U_vals[i * l_extent + l];
        }
        C_vals[i * l_extent + l] = t_2;
      }
    }
  }
}
