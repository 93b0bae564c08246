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
#include <string.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define TACO_PRAGMA(text) _Pragma(#text)
#define TACO_LANES(vectors) TACO_PRAGMA(GCC unroll vectors)
#else
#define TACO_LANES(vectors)
#endif

// Asks early for count elements from array[at] on. They need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t count, int64_t size) {
#if defined(__GNUC__)
  for (int64_t byte = 0; byte < count * size; byte += 64)
    __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size + byte)));
#endif
}

// Copies lanes into a result that is too large for the caches, past those.
static inline void taco_stream(void *to, const void *from, size_t size) {
#if defined(__SSE2__) && defined(__GNUC__)
  typedef long long part __attribute__((vector_size(16)));
  if (((uintptr_t)to | size) % sizeof(part) == 0) {
    for (size_t n = 0; n < size / sizeof(part); n++) {
      part value;
      memcpy(&value, (const char *)from + n * sizeof value, sizeof value);
#if defined(__clang__)
      __builtin_nontemporal_store(value, (part *)to + n);
#else
      __builtin_ia32_movntdq((part *)to + n, value);
#endif
    }
    return;
  }
#endif
  memcpy(to, from, size);
}

static inline void taco_fence(void) {
#if defined(__SSE2__) && defined(__GNUC__)
  __builtin_ia32_sfence();
#endif
}

// Computes C in place.
void compute_C(
    double *restrict C_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const double *restrict B_vals, int64_t C2_size, int64_t A2_size,
    bool A2_scattered, int64_t k_extent, int64_t j_extent, int64_t i_begin, int64_t i_end) {
  if (k_extent >= 9) {
    for (int64_t i = i_begin; i < i_end; i++) {
      int64_t k_low = 0;
      while (k_low + 16 < k_extent) {
        int64_t k_high = k_low + 32 < k_extent ? taco_min(k_low + 16, k_extent - 24) :
            k_extent - 16;
        double sum_j_low[16];
        double sum_j_high[16];
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_low[lane] = 0.0;
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_high[lane] = 0.0;
        taco_prefetch(A2_crd, A2_pos[i] + 512, 1, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_pos[i] + 512, 1, sizeof *A_vals);
        for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
          if ((A2_scattered || k_extent >= 8) && taco_min(j_extent, 131072) * k_extent >= 131072) {
            taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent + k_low, 16,
                sizeof *B_vals);
            taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent + k_high, 16,
                sizeof *B_vals);
          }
          int64_t j = A2_crd[A2_p];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_low + lane];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
        }
        if (C2_size >= 6291456 && k_extent > 8 && (k_extent & 1) == 0) {
          double copy[16];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            copy[lane] = sum_j_low[lane];
          taco_stream(&C_vals[i * k_extent + k_low], copy, (k_high - k_low) * sizeof *copy);
          double copy_2[16];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            copy_2[lane] = sum_j_high[lane];
          taco_stream(&C_vals[i * k_extent + k_high], copy_2, 16 * sizeof *copy_2);
        } else {
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            C_vals[i * k_extent + k_low + lane] = sum_j_low[lane];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
        }
        k_low = k_high + 16;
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
        taco_prefetch(A2_crd, A2_pos[i] + 512, 1, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_pos[i] + 512, 1, sizeof *A_vals);
        for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
          if ((A2_scattered || k_extent >= 8) && taco_min(j_extent, 131072) * k_extent >= 131072) {
            taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent + k_low, 8,
                sizeof *B_vals);
            taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent + k_high, 8,
                sizeof *B_vals);
          }
          int64_t j = A2_crd[A2_p];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_low + lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
        }
        if (C2_size >= 6291456 && k_extent > 8 && (k_extent & 1) == 0) {
          double copy[8];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            copy[lane] = sum_j_low[lane];
          taco_stream(&C_vals[i * k_extent + k_low], copy, (k_high - k_low) * sizeof *copy);
          double copy_2[8];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            copy_2[lane] = sum_j_high[lane];
          taco_stream(&C_vals[i * k_extent + k_high], copy_2, 8 * sizeof *copy_2);
        } else {
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            C_vals[i * k_extent + k_low + lane] = sum_j_low[lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
        }
      }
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
      taco_prefetch(A2_crd, A2_pos[i] + 512, 1, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, 1, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if ((A2_scattered || k_extent >= 8) && taco_min(j_extent, 131072) * k_extent >= 131072) {
          taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent, 4,
              sizeof *B_vals);
          taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent + k_high, 4,
              sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
      }
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
    }
  } else if (k_extent >= 2) {
    for (int64_t i = i_begin; i < i_end; i++) {
      int64_t k_high = k_extent - 2;
      double sum_j_low[2];
      double sum_j_high[2];
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_low[lane] = 0.0;
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_high[lane] = 0.0;
      taco_prefetch(A2_crd, A2_pos[i] + 512, 1, sizeof *A2_crd);
      taco_prefetch(A_vals, A2_pos[i] + 512, 1, sizeof *A_vals);
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        if ((A2_scattered || k_extent >= 8) && taco_min(j_extent, 131072) * k_extent >= 131072) {
          taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent, 2,
              sizeof *B_vals);
          taco_prefetch(B_vals, A2_crd[taco_min(A2_p + 24, A2_size - 1)] * k_extent + k_high, 2,
              sizeof *B_vals);
        }
        int64_t j = A2_crd[A2_p];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_j_low[lane] += A_vals[A2_p] * B_vals[j * k_extent + lane];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_j_high[lane] += A_vals[A2_p] * B_vals[j * k_extent + k_high + lane];
      }
      for (int64_t lane = 0; lane < 2; lane++)
        C_vals[i * k_extent + lane] = sum_j_low[lane];
      for (int64_t lane = 0; lane < 2; lane++)
        C_vals[i * k_extent + k_high + lane] = sum_j_high[lane];
    }
  } else {
    for (int64_t i = i_begin; i < i_end; i++) {
      for (int64_t k = 0; k < k_extent; k++) {
        double sum_j = 0.0;
        taco_prefetch(A2_crd, A2_pos[i] + 512, 1, sizeof *A2_crd);
        taco_prefetch(A_vals, A2_pos[i] + 512, 1, sizeof *A_vals);
        int64_t A2_p_block = A2_pos[i];
        if (A2_p_block + 16 <= A2_pos[i + 1]) {
          double sum_j_2 = 0.0;
          double sum_j_3 = 0.0;
          double sum_j_4 = 0.0;
          while (A2_p_block + 4 <= A2_pos[i + 1]) {
            taco_prefetch(A2_crd, A2_p_block + 512, 1, sizeof *A2_crd);
            taco_prefetch(A_vals, A2_p_block + 512, 1, sizeof *A_vals);
            int64_t j = A2_crd[A2_p_block];
            sum_j += A_vals[A2_p_block] * B_vals[j * k_extent + k];
            int64_t j_2 = A2_crd[A2_p_block + 1];
            sum_j_2 += A_vals[A2_p_block + 1] * B_vals[j_2 * k_extent + k];
            int64_t j_3 = A2_crd[A2_p_block + 2];
            sum_j_3 += A_vals[A2_p_block + 2] * B_vals[j_3 * k_extent + k];
            int64_t j_4 = A2_crd[A2_p_block + 3];
            sum_j_4 += A_vals[A2_p_block + 3] * B_vals[j_4 * k_extent + k];
            A2_p_block += 4;
          }
          sum_j = sum_j + sum_j_2 + sum_j_3 + sum_j_4;
        }
        for (int64_t A2_p = A2_p_block; A2_p < A2_pos[i + 1]; A2_p++) {
          int64_t j = A2_crd[A2_p];
          sum_j += A_vals[A2_p] * B_vals[j * k_extent + k];
        }
        C_vals[i * k_extent + k] = sum_j;
      }
    }
  }
  if (C2_size >= 6291456 && k_extent > 8 && (k_extent & 1) == 0) taco_fence();
}
