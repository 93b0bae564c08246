// C(i,j) = M(i,j) * A(i,k) * B(k,j)
//
// C: float64 in format ds
// M: float64 in format ds
// A: float64 in format ds
// B: float64 in format ds
//
// step 1: C(i,j) = M(i,j) * sum[k](A(i,k) * B(k,j))
//   loops: i,j
//   visits: only where A(i,k) is stored and B(k,j) is stored and M(i,j) is stored
//   workspace: a row over j holds sum[k](A(i,k) * B(k,j)), filled by loops k,j
//   result: float64 in format ds, appended in order

#include <stdbool.h>
#include <stdint.h>

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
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

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline uint64_t taco_lowest_bit_uint64(uint64_t a) {
#if defined(__GNUC__)
  return (uint64_t)__builtin_ctzll(a);
#else
  uint64_t place = 0;
  while (!(a >> place & 1)) place++;
  return place;
#endif
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict M2_pos, const int32_t *restrict M2_crd, const double *restrict M_vals,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    const int64_t *restrict B2_pos, const int32_t *restrict B2_crd, const double *restrict B_vals,
    int32_t *restrict mask_crd, bool *restrict row_wanted, double *restrict row_sums,
    bool *restrict row_marks, int64_t *restrict counts, int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t mask_size = 0;
    taco_prefetch(M2_crd, M2_pos[i] + 512, sizeof *M2_crd);
    for (int64_t M2_p = M2_pos[i]; M2_p < M2_pos[i + 1]; M2_p++) {
      int64_t j = M2_crd[M2_p];
      row_wanted[j] = true;
      mask_crd[mask_size] = j;
      mask_size++;
      row_marks[j] = false;
      row_sums[j] = 0.0;
    }
    if (mask_size > 0) {
      for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
        int64_t k = A2_crd[A2_p];
        double A_val = A_vals[A2_p];
        if (B2_pos[k + 1] - B2_pos[k] > 24 * mask_size + 64) {
          int64_t B2_p = B2_pos[k];
          int64_t B2_end = B2_pos[k + 1];
          for (int64_t mask_p = 0; mask_p < mask_size; mask_p++) {
            int64_t j = mask_crd[mask_p];
            B2_p = taco_seek_int32(B2_crd, B2_p, B2_end, j);
            bool B2_has = B2_p < B2_end && B2_crd[B2_p] == j;
            if (B2_has) {
              row_sums[j] += A_val * B_vals[B2_p];
              row_marks[j] = true;
            }
            B2_p += B2_has;
          }
        } else if (B2_pos[k + 1] - B2_pos[k] < 16) {
          for (int64_t B2_p = B2_pos[k]; B2_p < B2_pos[k + 1]; B2_p++) {
            int64_t j = B2_crd[B2_p];
            row_sums[j] += A_val * B_vals[B2_p];
            row_marks[j] = true;
          }
        } else {
          int64_t B2_block = B2_pos[k];
          while (B2_block < B2_pos[k + 1]) {
            int64_t B2_block_end = taco_min(B2_block + 64, B2_pos[k + 1]);
            uint64_t hits = 0u;
            for (int64_t B2_p = B2_block; B2_p < B2_block_end; B2_p++)
              hits = hits * 2u + (uint64_t)row_wanted[B2_crd[B2_p]];
            while (hits != 0u) {
              int64_t B2_p = B2_block_end - 1 - (int64_t)taco_lowest_bit_uint64(hits);
              int64_t j = B2_crd[B2_p];
              row_sums[j] += A_val * B_vals[B2_p];
              row_marks[j] = true;
              hits &= hits - 1u;
            }
            B2_block = B2_block_end;
          }
        }
      }
    }
    for (int64_t mask_p = 0; mask_p < mask_size; mask_p++)
      row_wanted[mask_crd[mask_p]] = false;
    taco_prefetch(M2_crd, M2_pos[i] + 512, sizeof *M2_crd);
    taco_prefetch(M_vals, M2_pos[i] + 512, sizeof *M_vals);
    for (int64_t M2_p = M2_pos[i]; M2_p < M2_pos[i + 1]; M2_p++) {
      int64_t j = M2_crd[M2_p];
      if (row_marks[j]) {
        C2_crd[C2_size] = j;
        C_vals[C2_size] = row_sums[j] * M_vals[M2_p];
        C2_size++;
      }
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}
