// C(i,k) = A(i,j) * B(j,k)
//
// C: float64 in format dd
// A: float64 in format ds
// B: float64 in format dd
//
// step 1: C(i,k) = sum[j](A(i,j) * B(j,k))
//   loops: i,k, reducing over j inside
//   visits: only where A(i,j) is stored
//   result: float64 in format dd, written in place

#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define TACO_PRAGMA(text) _Pragma(#text)
#define TACO_LANES(vectors) TACO_PRAGMA(GCC unroll vectors)
#else
#define TACO_LANES(vectors)
#endif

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

// Computes C in place.
void compute_C(
    double *restrict C_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const double *restrict B_vals, int64_t A2_size,
    bool A2_scattered, int64_t k_extent, int64_t j_extent, int64_t i_begin, int64_t i_end) {
  int64_t A2_p_asks_until = (A2_scattered || k_extent >= 8) &&
      taco_min(j_extent, 131072) * k_extent >= 131072 ? A2_size - 24 : 0;
  if (k_extent >= 13) {
    for (int64_t i = i_begin; i < i_end; i++) {
      int64_t k_low = 0;
      while (k_low + 24 < k_extent && (!(k_low + 32 < k_extent) || k_low + 39 < k_extent)) {
        int64_t k_high = taco_min(k_low + 16, k_extent - 16);
        double sum_j_low[16];
        double sum_j_high[16];
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_low[lane] = 0.0;
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_high[lane] = 0.0;
        taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
        for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
          if (A2_p < A2_p_asks_until) {
            taco_prefetch_range(B_vals, A2_crd[A2_p + 24] * k_extent + k_low, 16, sizeof *B_vals);
            taco_prefetch_range(B_vals, A2_crd[A2_p + 24] * k_extent + k_high, 16, sizeof *B_vals);
          }
          int64_t j = A2_crd[A2_p];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_low + lane];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
        }
        taco_prefetch_range(C_vals, i * k_extent + k_low + 256, 16, sizeof *C_vals);
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          C_vals[i * k_extent + k_low + lane] = sum_j_low[lane];
        taco_prefetch_range(C_vals, i * k_extent + k_high + 256, 16, sizeof *C_vals);
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
        k_low = k_high + 16;
      }
      if (k_low + 16 < k_extent) {
        int64_t k_high = taco_min(k_low + 16, k_extent - 8);
        double sum_j_low[16];
        double sum_j_high[8];
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_low[lane] = 0.0;
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_high[lane] = 0.0;
        taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
        for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
          if (A2_p < A2_p_asks_until) {
            taco_prefetch_range(B_vals, A2_crd[A2_p + 24] * k_extent + k_low, 16, sizeof *B_vals);
            taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent + k_high, sizeof *B_vals);
          }
          int64_t j = A2_crd[A2_p];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_low + lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
        }
        taco_prefetch_range(C_vals, i * k_extent + k_low + 256, 16, sizeof *C_vals);
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          C_vals[i * k_extent + k_low + lane] = sum_j_low[lane];
        taco_prefetch(C_vals, i * k_extent + k_high + 256, sizeof *C_vals);
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
        k_low = k_high + 8;
      }
      if (k_low < k_extent) {
        int64_t k_high = k_extent - 8;
        double sum_j_low[8];
        double sum_j_high[8];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_low[lane] = 0.0;
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_high[lane] = 0.0;
        taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
        for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
          if (A2_p < A2_p_asks_until) {
            taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent + k_low, sizeof *B_vals);
            taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent + k_high, sizeof *B_vals);
          }
          int64_t j = A2_crd[A2_p];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_low + lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
        }
        taco_prefetch(C_vals, i * k_extent + k_low + 256, sizeof *C_vals);
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          C_vals[i * k_extent + k_low + lane] = sum_j_low[lane];
        taco_prefetch(C_vals, i * k_extent + k_high + 256, sizeof *C_vals);
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
      }
    }
  } else if (k_extent >= 9) {
    for (int64_t i = i_begin; i < i_end; i++) {
      int64_t k_high = k_extent - 4;
      double sum_j_low[8];
      double sum_j_high[4];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 8; lane++)
        sum_j_low[lane] = 0.0;
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_high[lane] = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if (A2_p < A2_p_asks_until) {
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent, sizeof *B_vals);
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent + k_high, sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
      }
      taco_prefetch(C_vals, i * k_extent + 256, sizeof *C_vals);
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 8; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
      taco_prefetch(C_vals, i * k_extent + k_high + 256, sizeof *C_vals);
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
    }
  } else if (k_extent >= 5) {
    for (int64_t i = i_begin; i < i_end; i++) {
      int64_t k_high = k_extent - 4;
      double sum_j_low[4];
      double sum_j_high[4];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_low[lane] = 0.0;
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_high[lane] = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if (A2_p < A2_p_asks_until) {
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent, sizeof *B_vals);
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent + k_high, sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
      }
      taco_prefetch(C_vals, i * k_extent + 256, sizeof *C_vals);
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
      taco_prefetch(C_vals, i * k_extent + k_high + 256, sizeof *C_vals);
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
    }
  } else if (k_extent >= 4) {
    for (int64_t i = i_begin; i < i_end; i++) {
      double sum_j_low[4];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_low[lane] = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if (A2_p < A2_p_asks_until) {
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent, sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
      }
      taco_prefetch(C_vals, i * k_extent + 256, sizeof *C_vals);
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
    }
  } else if (k_extent >= 3) {
    for (int64_t i = i_begin; i < i_end; i++) {
      int64_t k_high = k_extent - 1;
      double sum_j_low[2];
      double sum_j_high[1];
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_low[lane] = 0.0;
      sum_j_high[0] = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if (A2_p < A2_p_asks_until) {
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent, sizeof *B_vals);
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent + k_high, sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
        sum_j_high[0] += A_vals[A2_p] * B_vals[j * k_extent + k_high];
      }
      for (int64_t lane = 0; lane < 2; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
      C_vals[i * k_extent + k_high] = sum_j_high[0];
    }
  } else if (k_extent >= 2) {
    for (int64_t i = i_begin; i < i_end; i++) {
      double sum_j_low[2];
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_low[lane] = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if (A2_p < A2_p_asks_until) {
          taco_prefetch(B_vals, A2_crd[A2_p + 24] * k_extent, sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
      }
      for (int64_t lane = 0; lane < 2; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
    }
  } else if (k_extent == 1) {
    for (int64_t i = i_begin; i < i_end; i++) {
      double sum_j = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, sizeof *A_vals);
      int64_t A2_p_block = A2_pos[i];
      if (A2_p_block + 16 <= A2_pos[i + 1]) {
        double sum_j_2 = 0.0;
        double sum_j_3 = 0.0;
        double sum_j_4 = 0.0;
        while (A2_p_block + 4 <= A2_pos[i + 1]) {
          taco_prefetch(A2_crd, A2_p_block + 512, sizeof *A2_crd);
          taco_prefetch(A_vals, A2_p_block + 512, sizeof *A_vals);
          int64_t j = A2_crd[A2_p_block];
          sum_j += A_vals[A2_p_block] * B_vals[j];
          int64_t j_2 = A2_crd[A2_p_block + 1];
          sum_j_2 += A_vals[A2_p_block + 1] * B_vals[j_2];
          int64_t j_3 = A2_crd[A2_p_block + 2];
          sum_j_3 += A_vals[A2_p_block + 2] * B_vals[j_3];
          int64_t j_4 = A2_crd[A2_p_block + 3];
          sum_j_4 += A_vals[A2_p_block + 3] * B_vals[j_4];
          A2_p_block += 4;
        }
        sum_j = sum_j + sum_j_2 + sum_j_3 + sum_j_4;
      }
      for (int64_t A2_p = A2_p_block; A2_p < A2_pos[i + 1]; A2_p++) {
        int64_t j = A2_crd[A2_p];
        sum_j += A_vals[A2_p] * B_vals[j];
      }
      C_vals[i] = sum_j;
    }
  }
}
