// C(i,j) = M(i,j) * U(i,k) * V(j,k)
//
// C: float64 in format ds
// M: float64 in format ds
// U: float64 in format dd
// V: float64 in format dd
//
// step 1: C(i,j) = M(i,j) * sum[k](U(i,k) * V(j,k))
//   loops: i,j, reducing over k inside
//   visits: only where M(i,j) is stored
//   result: float64 in format ds, appended in order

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

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch_range(const void *array, int64_t at, int64_t count, int64_t size) {
  for (int64_t byte = 0; byte < count * size; byte += 64)
    taco_prefetch(array, at * size + byte, 1);
}

#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define TACO_PRAGMA(text) _Pragma(#text)
#define TACO_LANES(vectors) TACO_PRAGMA(GCC unroll vectors)
#else
#define TACO_LANES(vectors)
#endif

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict M2_pos, const int32_t *restrict M2_crd, const double *restrict M_vals,
    const double *restrict U_vals, const double *restrict V_vals, int64_t *restrict counts,
    int64_t M2_size, bool M2_scattered, int64_t j_extent, int64_t k_extent, int64_t i_begin,
    int64_t i_end) {
  int64_t M2_p_asks_until = (M2_scattered || k_extent >= 8) &&
      taco_min(j_extent, 131072) * k_extent >= 131072 ? M2_size - 24 : 0;
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    for (int64_t M2_p = M2_pos[i]; M2_p < M2_pos[i + 1]; M2_p++) {
      if (M2_p < M2_p_asks_until) {
        taco_prefetch_range(V_vals, M2_crd[M2_p + 24] * k_extent, taco_min(k_extent, 32),
            sizeof *V_vals);
      }
      int64_t j = M2_crd[M2_p];
      double sum_k = 0.0;
      int64_t k_block = 0;
      if (k_block + 8 <= k_extent) {
        double sum_k_lanes[8];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_k_lanes[lane] = 0.0;
        while (k_block + 8 <= k_extent) {
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_k_lanes[lane] += U_vals[i * k_extent + k_block + lane] *
                V_vals[j * k_extent + k_block + lane];
          k_block += 8;
        }
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_k_lanes[lane] += sum_k_lanes[lane + 4];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_k_lanes[lane] += sum_k_lanes[lane + 2];
        sum_k_lanes[0] += sum_k_lanes[1];
        sum_k += sum_k_lanes[0];
      }
      for (int64_t k = k_block; k < k_extent; k++)
        sum_k += U_vals[i * k_extent + k] * V_vals[j * k_extent + k];
      C2_crd[C2_size] = j;
      C_vals[C2_size] = M_vals[M2_p] * sum_k;
      C2_size++;
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}
