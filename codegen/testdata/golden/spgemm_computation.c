// C(i,j) = A(i,k) * B(k,j)
//
// C: float64 in format ds
// A: float64 in format ds
// B: float64 in format ds
//
// step 1: C(i,j) = sum[k](A(i,k) * B(k,j))
//   loops: i,j
//   visits: only where A(i,k) is stored and B(k,j) is stored
//   workspace: a row over j holds sum[k](A(i,k) * B(k,j)), filled by loops k,j
//   result: float64 in format ds, appended in order

#include <stdint.h>

static inline uint64_t taco_lowest_bit_uint64(uint64_t a) {
#if defined(__GNUC__)
  return (uint64_t)__builtin_ctzll(a);
#else
  uint64_t place = 0;
  while (!(a >> place & 1)) place++;
  return place;
#endif
}

// Computes the values of C, whose index is built.
void compute_C(
    double *restrict C_vals, const int64_t *restrict A2_pos, const int32_t *restrict A2_crd,
    const double *restrict A_vals, const int64_t *restrict B2_pos, const int32_t *restrict B2_crd,
    const double *restrict B_vals, double *restrict row_sums, uint64_t *restrict row_bits1,
    uint64_t *restrict row_bits2, uint64_t *restrict row_bits3, int64_t *restrict counts,
    int64_t j_extent, int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t k = A2_crd[A2_p];
      double A_val = A_vals[A2_p];
      for (int64_t B2_p = B2_pos[k]; B2_p < B2_pos[k + 1]; B2_p++) {
        int64_t j = B2_crd[B2_p];
        row_sums[j] += A_val * B_vals[B2_p];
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
            C_vals[C2_size] = row_sums[j];
            C2_size++;
            row_sums[j] = 0.0;
            bits1 &= bits1 - 1u;
          }
          bits2 &= bits2 - 1u;
        }
        bits3 &= bits3 - 1u;
      }
    }
  }
  counts[1] = C2_size;
}
