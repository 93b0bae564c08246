// C(i,j) = max[k](A(k,i) * B(k,j))
//
// C: bool in format uq
// A: bool in format ss
// B: bool in format ss
//
// step 1: C(i,j) = max[k](A(k,i) * B(k,j))
//   loops: k,i,j
//   visits: only where A(k,i) is stored and B(k,j) is stored
//   schedule: reorder(k,i,j)
//   result: bool in format uq, collected, sorted and combined, leaving out entries that equal the fill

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

static inline int64_t taco_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

static inline bool taco_max_bool(bool a, bool b) {
  return a > b ? a : b;
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int32_t *restrict C1_crd, int32_t *restrict C2_crd, bool *restrict C_vals,
    const int64_t *restrict A1_pos, const int32_t *restrict A1_crd, const int64_t *restrict A2_pos,
    const int32_t *restrict A2_crd, const bool *restrict A_vals, const int64_t *restrict B1_pos,
    const int32_t *restrict B1_crd, const int64_t *restrict B2_pos, const int32_t *restrict B2_crd,
    const bool *restrict B_vals, int64_t *restrict counts, int64_t k_begin, int64_t k_end) {
  int64_t C1_size = counts[0];
  int64_t A1_stop = A1_pos[1];
  int64_t A1_p = taco_seek_int32(A1_crd, A1_pos[0], A1_stop, k_begin);
  int64_t B1_stop = B1_pos[1];
  int64_t B1_p = taco_seek_int32(B1_crd, B1_pos[0], B1_stop, k_begin);
  int64_t A1_end = taco_seek_int32(A1_crd, A1_p, A1_stop, k_end);
  int64_t B1_end = taco_seek_int32(B1_crd, B1_p, B1_stop, k_end);
  while (A1_p < A1_end && B1_p < B1_end) {
    int64_t A1_k = A1_crd[A1_p];
    int64_t B1_k = B1_crd[B1_p];
    int64_t k = taco_max(A1_k, B1_k);
    A1_p = taco_seek_int32(A1_crd, A1_p, A1_end, k);
    bool A1_has = A1_p < A1_end && A1_crd[A1_p] == k;
    B1_p = taco_seek_int32(B1_crd, B1_p, B1_end, k);
    bool B1_has = B1_p < B1_end && B1_crd[B1_p] == k;
    if (A1_has && B1_has) {
      for (int64_t A2_p = A2_pos[A1_p]; A2_p < A2_pos[A1_p + 1]; A2_p++) {
        int64_t i = A2_crd[A2_p];
        bool A_val = A_vals[A2_p];
        taco_prefetch(B2_crd, B2_pos[B1_p] + 512, sizeof *B2_crd);
        taco_prefetch(B_vals, B2_pos[B1_p] + 512, sizeof *B_vals);
        for (int64_t B2_p = B2_pos[B1_p]; B2_p < B2_pos[B1_p + 1]; B2_p++) {
          int64_t j = B2_crd[B2_p];
          C1_crd[C1_size] = i;
          C2_crd[C1_size] = j;
          C_vals[C1_size] = A_val & B_vals[B2_p];
          C1_size++;
        }
      }
    }
    A1_p += A1_has;
    B1_p += B1_has;
  }
  counts[0] = C1_size;
}

// Joins sorted entries that share their coordinates.
void combine_C(
    int32_t *restrict C1_crd, int32_t *restrict C2_crd, bool *restrict C_vals,
    int64_t *restrict counts) {
  int64_t kept = 0;
  int64_t total = counts[0];
  for (int64_t p = 0; p < total; p++) {
    if (kept > 0 && C1_crd[kept - 1] == C1_crd[p] && C2_crd[kept - 1] == C2_crd[p]) {
      C_vals[kept - 1] = taco_max_bool(C_vals[kept - 1], C_vals[p]);
    } else {
      C1_crd[kept] = C1_crd[p];
      C2_crd[kept] = C2_crd[p];
      C_vals[kept] = C_vals[p];
      kept++;
    }
  }
  counts[0] = kept;
}
