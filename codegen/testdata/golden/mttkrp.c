// A(i,r) = B(i,j,k) * C(j,r) * D(k,r)
//
// A: float64 in format dd
// B: float64 in format sss
// C: float64 in format dd
// D: float64 in format dd
//
// step 1: A(i,r) = sum[j](sum[k](B(i,j,k) * D(k,r)) * C(j,r))
//   loops: i,r, reducing over j,k inside
//   visits: only where B(i,j,k) is stored
//   result: float64 in format dd, written in place

#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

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

// Computes A in place.
void compute_A(
    double *restrict A_vals, const int64_t *restrict B1_pos, const int32_t *restrict B1_crd,
    const int64_t *restrict B2_pos, const int32_t *restrict B2_crd, const int64_t *restrict B3_pos,
    const int32_t *restrict B3_crd, const double *restrict B_vals, const double *restrict C_vals,
    const double *restrict D_vals, int64_t B2_size, int64_t B3_size, bool B2_scattered,
    bool B3_scattered, int64_t r_extent, int64_t j_extent, int64_t k_extent, int64_t i_begin,
    int64_t i_end) {
  int64_t B2_p_asks_until = (B2_scattered || r_extent >= 8) &&
      taco_min(j_extent, 131072) * r_extent >= 131072 ? B2_size - 24 : 0;
  int64_t B3_p_asks_until = (B3_scattered || r_extent >= 8) &&
      taco_min(k_extent, 131072) * r_extent >= 131072 ? B3_size - 24 : 0;
  int64_t B1_stop = B1_pos[1];
  int64_t B1_begin = taco_seek_int32(B1_crd, B1_pos[0], B1_stop, i_begin);
  int64_t B1_end = taco_seek_int32(B1_crd, B1_begin, B1_stop, i_end);
  if (r_extent >= 9) {
    for (int64_t B1_p = B1_begin; B1_p < B1_end; B1_p++) {
      int64_t i = B1_crd[B1_p];
      int64_t r_low = 0;
      while (r_low + 16 < r_extent) {
        int64_t r_high = r_low + 32 < r_extent ? taco_min(r_low + 16, r_extent - 24) :
            r_extent - 16;
        double sum_j_low[16];
        double sum_j_high[16];
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_low[lane] = 0.0;
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          sum_j_high[lane] = 0.0;
        for (int64_t B2_p = B2_pos[B1_p]; B2_p < B2_pos[B1_p + 1]; B2_p++) {
          if (B2_p < B2_p_asks_until) {
            taco_prefetch_range(C_vals, B2_crd[B2_p + 24] * r_extent + r_low, 16, sizeof *C_vals);
            taco_prefetch_range(C_vals, B2_crd[B2_p + 24] * r_extent + r_high, 16, sizeof *C_vals);
          }
          int64_t j = B2_crd[B2_p];
          double sum_k_low[16];
          double sum_k_high[16];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_k_low[lane] = 0.0;
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_k_high[lane] = 0.0;
          taco_prefetch(B3_crd, B3_pos[B2_p] + 512, sizeof *B3_crd);
          taco_prefetch(B_vals, B3_pos[B2_p] + 512, sizeof *B_vals);
          for (int64_t B3_p = B3_pos[B2_p]; B3_p < B3_pos[B2_p + 1]; B3_p++) {
            if (B3_p < B3_p_asks_until) {
              taco_prefetch_range(D_vals, B3_crd[B3_p + 24] * r_extent + r_low, 16, sizeof *D_vals);
              taco_prefetch_range(D_vals, B3_crd[B3_p + 24] * r_extent + r_high, 16,
                  sizeof *D_vals);
            }
            int64_t k = B3_crd[B3_p];
            TACO_LANES(4)
            for (int64_t lane = 0; lane < 16; lane++)
              sum_k_low[lane] += D_vals[k * r_extent + r_low + lane] * B_vals[B3_p];
            TACO_LANES(4)
            for (int64_t lane = 0; lane < 16; lane++)
              sum_k_high[lane] += D_vals[k * r_extent + r_high + lane] * B_vals[B3_p];
          }
          double t_low[16];
          double t_high[16];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            t_low[lane] = C_vals[j * r_extent + r_low + lane] * sum_k_low[lane];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            t_high[lane] = C_vals[j * r_extent + r_high + lane] * sum_k_high[lane];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_low[lane] += t_low[lane];
          TACO_LANES(4)
          for (int64_t lane = 0; lane < 16; lane++)
            sum_j_high[lane] += t_high[lane];
        }
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          A_vals[i * r_extent + r_low + lane] = sum_j_low[lane];
        TACO_LANES(4)
        for (int64_t lane = 0; lane < 16; lane++)
          A_vals[i * r_extent + r_high + lane] = sum_j_high[lane];
        r_low = r_high + 16;
      }
      if (r_low < r_extent) {
        int64_t r_high = r_extent - 8;
        double sum_j_low[8];
        double sum_j_high[8];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_low[lane] = 0.0;
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          sum_j_high[lane] = 0.0;
        for (int64_t B2_p = B2_pos[B1_p]; B2_p < B2_pos[B1_p + 1]; B2_p++) {
          if (B2_p < B2_p_asks_until) {
            taco_prefetch(C_vals, B2_crd[B2_p + 24] * r_extent + r_low, sizeof *C_vals);
            taco_prefetch(C_vals, B2_crd[B2_p + 24] * r_extent + r_high, sizeof *C_vals);
          }
          int64_t j = B2_crd[B2_p];
          double sum_k_low[8];
          double sum_k_high[8];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_k_low[lane] = 0.0;
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_k_high[lane] = 0.0;
          taco_prefetch(B3_crd, B3_pos[B2_p] + 512, sizeof *B3_crd);
          taco_prefetch(B_vals, B3_pos[B2_p] + 512, sizeof *B_vals);
          for (int64_t B3_p = B3_pos[B2_p]; B3_p < B3_pos[B2_p + 1]; B3_p++) {
            if (B3_p < B3_p_asks_until) {
              taco_prefetch(D_vals, B3_crd[B3_p + 24] * r_extent + r_low, sizeof *D_vals);
              taco_prefetch(D_vals, B3_crd[B3_p + 24] * r_extent + r_high, sizeof *D_vals);
            }
            int64_t k = B3_crd[B3_p];
            TACO_LANES(2)
            for (int64_t lane = 0; lane < 8; lane++)
              sum_k_low[lane] += D_vals[k * r_extent + r_low + lane] * B_vals[B3_p];
            TACO_LANES(2)
            for (int64_t lane = 0; lane < 8; lane++)
              sum_k_high[lane] += D_vals[k * r_extent + r_high + lane] * B_vals[B3_p];
          }
          double t_low[8];
          double t_high[8];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            t_low[lane] = C_vals[j * r_extent + r_low + lane] * sum_k_low[lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            t_high[lane] = C_vals[j * r_extent + r_high + lane] * sum_k_high[lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_low[lane] += t_low[lane];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 8; lane++)
            sum_j_high[lane] += t_high[lane];
        }
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          A_vals[i * r_extent + r_low + lane] = sum_j_low[lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 8; lane++)
          A_vals[i * r_extent + r_high + lane] = sum_j_high[lane];
      }
    }
  } else if (r_extent >= 5) {
    for (int64_t B1_p = B1_begin; B1_p < B1_end; B1_p++) {
      int64_t i = B1_crd[B1_p];
      int64_t r_high = r_extent - 4;
      double sum_j_low[4];
      double sum_j_high[4];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_low[lane] = 0.0;
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        sum_j_high[lane] = 0.0;
      for (int64_t B2_p = B2_pos[B1_p]; B2_p < B2_pos[B1_p + 1]; B2_p++) {
        if (B2_p < B2_p_asks_until) {
          taco_prefetch(C_vals, B2_crd[B2_p + 24] * r_extent, sizeof *C_vals);
          taco_prefetch(C_vals, B2_crd[B2_p + 24] * r_extent + r_high, sizeof *C_vals);
        }
        int64_t j = B2_crd[B2_p];
        double sum_k_low[4];
        double sum_k_high[4];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_k_low[lane] = 0.0;
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_k_high[lane] = 0.0;
        taco_prefetch(B3_crd, B3_pos[B2_p] + 512, sizeof *B3_crd);
        taco_prefetch(B_vals, B3_pos[B2_p] + 512, sizeof *B_vals);
        for (int64_t B3_p = B3_pos[B2_p]; B3_p < B3_pos[B2_p + 1]; B3_p++) {
          if (B3_p < B3_p_asks_until) {
            taco_prefetch(D_vals, B3_crd[B3_p + 24] * r_extent, sizeof *D_vals);
            taco_prefetch(D_vals, B3_crd[B3_p + 24] * r_extent + r_high, sizeof *D_vals);
          }
          int64_t k = B3_crd[B3_p];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 4; lane++)
            sum_k_low[lane] += D_vals[k * r_extent + lane] * B_vals[B3_p];
          TACO_LANES(2)
          for (int64_t lane = 0; lane < 4; lane++)
            sum_k_high[lane] += D_vals[k * r_extent + r_high + lane] * B_vals[B3_p];
        }
        double t_low[4];
        double t_high[4];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          t_low[lane] = C_vals[j * r_extent + lane] * sum_k_low[lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          t_high[lane] = C_vals[j * r_extent + r_high + lane] * sum_k_high[lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_low[lane] += t_low[lane];
        TACO_LANES(2)
        for (int64_t lane = 0; lane < 4; lane++)
          sum_j_high[lane] += t_high[lane];
      }
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        A_vals[i * r_extent + lane] = sum_j_low[lane];
      TACO_LANES(2)
      for (int64_t lane = 0; lane < 4; lane++)
        A_vals[i * r_extent + r_high + lane] = sum_j_high[lane];
    }
  } else if (r_extent >= 2) {
    for (int64_t B1_p = B1_begin; B1_p < B1_end; B1_p++) {
      int64_t i = B1_crd[B1_p];
      int64_t r_high = r_extent - 2;
      double sum_j_low[2];
      double sum_j_high[2];
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_low[lane] = 0.0;
      for (int64_t lane = 0; lane < 2; lane++)
        sum_j_high[lane] = 0.0;
      for (int64_t B2_p = B2_pos[B1_p]; B2_p < B2_pos[B1_p + 1]; B2_p++) {
        if (B2_p < B2_p_asks_until) {
          taco_prefetch(C_vals, B2_crd[B2_p + 24] * r_extent, sizeof *C_vals);
          taco_prefetch(C_vals, B2_crd[B2_p + 24] * r_extent + r_high, sizeof *C_vals);
        }
        int64_t j = B2_crd[B2_p];
        double sum_k_low[2];
        double sum_k_high[2];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_k_low[lane] = 0.0;
        for (int64_t lane = 0; lane < 2; lane++)
          sum_k_high[lane] = 0.0;
        taco_prefetch(B3_crd, B3_pos[B2_p] + 512, sizeof *B3_crd);
        taco_prefetch(B_vals, B3_pos[B2_p] + 512, sizeof *B_vals);
        for (int64_t B3_p = B3_pos[B2_p]; B3_p < B3_pos[B2_p + 1]; B3_p++) {
          if (B3_p < B3_p_asks_until) {
            taco_prefetch(D_vals, B3_crd[B3_p + 24] * r_extent, sizeof *D_vals);
            taco_prefetch(D_vals, B3_crd[B3_p + 24] * r_extent + r_high, sizeof *D_vals);
          }
          int64_t k = B3_crd[B3_p];
          for (int64_t lane = 0; lane < 2; lane++)
            sum_k_low[lane] += D_vals[k * r_extent + lane] * B_vals[B3_p];
          for (int64_t lane = 0; lane < 2; lane++)
            sum_k_high[lane] += D_vals[k * r_extent + r_high + lane] * B_vals[B3_p];
        }
        double t_low[2];
        double t_high[2];
        for (int64_t lane = 0; lane < 2; lane++)
          t_low[lane] = C_vals[j * r_extent + lane] * sum_k_low[lane];
        for (int64_t lane = 0; lane < 2; lane++)
          t_high[lane] = C_vals[j * r_extent + r_high + lane] * sum_k_high[lane];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_j_low[lane] += t_low[lane];
        for (int64_t lane = 0; lane < 2; lane++)
          sum_j_high[lane] += t_high[lane];
      }
      for (int64_t lane = 0; lane < 2; lane++)
        A_vals[i * r_extent + lane] = sum_j_low[lane];
      for (int64_t lane = 0; lane < 2; lane++)
        A_vals[i * r_extent + r_high + lane] = sum_j_high[lane];
    }
  } else if (r_extent == 1) {
    for (int64_t B1_p = B1_begin; B1_p < B1_end; B1_p++) {
      int64_t i = B1_crd[B1_p];
      double sum_j = 0.0;
      for (int64_t B2_p = B2_pos[B1_p]; B2_p < B2_pos[B1_p + 1]; B2_p++) {
        int64_t j = B2_crd[B2_p];
        double sum_k = 0.0;
        taco_prefetch(B3_crd, B3_pos[B2_p] + 512, sizeof *B3_crd);
        taco_prefetch(B_vals, B3_pos[B2_p] + 512, sizeof *B_vals);
        int64_t B3_p_block = B3_pos[B2_p];
        if (B3_p_block + 16 <= B3_pos[B2_p + 1]) {
          double sum_k_2 = 0.0;
          double sum_k_3 = 0.0;
          double sum_k_4 = 0.0;
          while (B3_p_block + 4 <= B3_pos[B2_p + 1]) {
            taco_prefetch(B3_crd, B3_p_block + 512, sizeof *B3_crd);
            taco_prefetch(B_vals, B3_p_block + 512, sizeof *B_vals);
            int64_t k = B3_crd[B3_p_block];
            sum_k += D_vals[k] * B_vals[B3_p_block];
            int64_t k_2 = B3_crd[B3_p_block + 1];
            sum_k_2 += D_vals[k_2] * B_vals[B3_p_block + 1];
            int64_t k_3 = B3_crd[B3_p_block + 2];
            sum_k_3 += D_vals[k_3] * B_vals[B3_p_block + 2];
            int64_t k_4 = B3_crd[B3_p_block + 3];
            sum_k_4 += D_vals[k_4] * B_vals[B3_p_block + 3];
            B3_p_block += 4;
          }
          sum_k = sum_k + sum_k_2 + sum_k_3 + sum_k_4;
        }
        for (int64_t B3_p = B3_p_block; B3_p < B3_pos[B2_p + 1]; B3_p++) {
          int64_t k = B3_crd[B3_p];
          sum_k += D_vals[k] * B_vals[B3_p];
        }
        sum_j += C_vals[j] * sum_k;
      }
      A_vals[i] = sum_j;
    }
  }
}
