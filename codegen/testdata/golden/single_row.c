// y(j) = x(i) * A(i,j)
//
// y: float64 in format s
// x: float64 in format s
// A: float64 in format ds
//
// step 1: y(j) = sum[i](x(i) * A(i,j))
//   loops: j
//   visits: only where x(i) is stored and A(i,j) is stored
//   workspace: a row over j holds sum[i](x(i) * A(i,j)), filled by loops i,j
//   result: float64 in format s, appended in order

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

static inline uint64_t taco_lowest_bit_uint64(uint64_t a) {
#if defined(__GNUC__)
  return (uint64_t)__builtin_ctzll(a);
#else
  uint64_t place = 0;
  while (!(a >> place & 1)) place++;
  return place;
#endif
}

// Appends entries to y, from the positions in counts.
void evaluate_y(
    int32_t *restrict y1_crd, double *restrict y_vals, const int64_t *restrict x1_pos,
    const int32_t *restrict x1_crd, const double *restrict x_vals, const int64_t *restrict A2_pos,
    const int32_t *restrict A2_crd, const double *restrict A_vals, double *restrict row_sums,
    uint64_t *restrict row_bits1, uint64_t *restrict row_bits2, uint64_t *restrict row_bits3,
    int64_t *restrict counts, int64_t j_extent) {
  int64_t y1_size = counts[0];
  for (int64_t x1_p = x1_pos[0]; x1_p < x1_pos[1]; x1_p++) {
    int64_t x1_p_ahead = taco_min(x1_p + 12, x1_pos[1] - 1);
    int64_t i = x1_crd[x1_p_ahead];
    taco_prefetch_range(A2_pos, i, 16, sizeof *A2_pos);
    int64_t x1_p_ahead_2 = taco_min(x1_p + 6, x1_pos[1] - 1);
    int64_t i_2 = x1_crd[x1_p_ahead_2];
    taco_prefetch_range(A2_crd, A2_pos[i_2], 32, sizeof *A2_crd);
    taco_prefetch_range(A_vals, A2_pos[i_2], 16, sizeof *A_vals);
    int64_t i_3 = x1_crd[x1_p];
    double x_val = x_vals[x1_p];
    for (int64_t A2_p = A2_pos[i_3]; A2_p < A2_pos[i_3 + 1]; A2_p++) {
      int64_t j = A2_crd[A2_p];
      row_sums[j] += x_val * A_vals[A2_p];
      uint64_t before = row_bits1[j >> 6];
      row_bits1[j >> 6] = before | (UINT64_C(1) << (j & 63));
      if (before == 0u) {
        row_bits2[j >> 12] |= UINT64_C(1) << ((j >> 6) & 63);
        row_bits3[j >> 18] |= UINT64_C(1) << ((j >> 12) & 63);
      }
    }
  }
  for (int64_t region = 0; region < (j_extent >> 18) + 1; region++) {
    uint64_t bits3 = row_bits3[region];
    row_bits3[region] = 0u;
    while (bits3 != 0u) {
      int64_t block = region * 64 + (int64_t)taco_lowest_bit_uint64(bits3);
      uint64_t bits2 = row_bits2[block];
      row_bits2[block] = 0u;
      while (bits2 != 0u) {
        int64_t word = block * 64 + (int64_t)taco_lowest_bit_uint64(bits2);
        uint64_t bits1 = row_bits1[word];
        row_bits1[word] = 0u;
        while (bits1 != 0u) {
          int64_t j = word * 64 + (int64_t)taco_lowest_bit_uint64(bits1);
          y1_crd[y1_size] = j;
          y_vals[y1_size] = row_sums[j];
          y1_size++;
          row_sums[j] = 0.0;
          bits1 &= bits1 - 1u;
        }
        bits2 &= bits2 - 1u;
      }
      bits3 &= bits3 - 1u;
    }
  }
  counts[0] = y1_size;
}
