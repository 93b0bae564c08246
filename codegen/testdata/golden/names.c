// I(int,α) = pow(job(int,for), 3) * t(for,α) + NULL(α) * result * size_t(int) * taco_free(α) * chunk
//
// I: float64 in format ds
// job: float64 in format ds
// t: float64 in format ss
// NULL: float64 in format s
// result: float64
// size_t: float64 in format d
// taco_free: float64 in format d
// chunk: float64
//
// step 1: tmp1(α,int) = sum[for](job(int,for) ** 3 * t(for,α))
//   loops: int,α
//   visits: only where job(int,for) is stored and t(for,α) is stored
//   workspace: a row over α holds sum[for](job(int,for) ** 3 * t(for,α)), filled by loops for,α
//   result: float64 in format ds:1,0, appended in order
// step 2: I(int,α) = tmp1(α,int) + NULL(α) * result * size_t(int) * taco_free(α) * chunk
//   loops: int,α
//   visits: only where tmp1(α,int) is stored or NULL(α) is stored
//   result: float64 in format ds, appended in order, leaving out entries that equal the fill

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t taco_max(int64_t a, int64_t b) {
  return a > b ? a : b;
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

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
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

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// Returns first ? a : b without a branch, which would be hard to predict.
static inline double taco_pick_float64(bool first, double a, double b) {
  union { double value; uint64_t bits; } x = {a}, y = {b};
  x.bits = (uint64_t)(y.bits ^ ((x.bits ^ y.bits) & -(uint64_t)first));
  return x.value;
}

// Appends entries to tmp1, from the positions in counts.
void evaluate_tmp1(
    int64_t *restrict tmp1_2_pos, int32_t *restrict tmp1_2_crd, double *restrict tmp1_vals,
    const int64_t *restrict job2_pos, const int32_t *restrict job2_crd,
    const double *restrict job_vals, const int64_t *restrict t1_pos, const int32_t *restrict t1_crd,
    const int64_t *restrict t2_pos, const int32_t *restrict t2_crd, const double *restrict t_vals,
    double *restrict row_sums, uint64_t *restrict row_bits1, uint64_t *restrict row_bits2,
    uint64_t *restrict row_bits3, int64_t *restrict counts, int64_t alpha_extent, int64_t int_begin,
    int64_t int_end) {
  int64_t tmp1_2_size = counts[1];
  for (int64_t int_ = int_begin; int_ < int_end; int_++) {
    int64_t job2_p = job2_pos[int_];
    int64_t job2_end = job2_pos[int_ + 1];
    int64_t t1_p = t1_pos[0];
    int64_t t1_end = t1_pos[1];
    while (job2_p < job2_end && t1_p < t1_end) {
      int64_t job2_for = job2_crd[job2_p];
      int64_t t1_for = t1_crd[t1_p];
      int64_t for_ = taco_max(job2_for, t1_for);
      job2_p = taco_seek_int32(job2_crd, job2_p, job2_end, for_);
      bool job2_has = job2_p < job2_end && job2_crd[job2_p] == for_;
      t1_p = taco_seek_int32(t1_crd, t1_p, t1_end, for_);
      bool t1_has = t1_p < t1_end && t1_crd[t1_p] == for_;
      if (job2_has && t1_has) {
        double t = pow(job_vals[job2_p], 3.0);
        taco_prefetch(t2_crd, t2_pos[t1_p] + 512, sizeof *t2_crd);
        taco_prefetch(t_vals, t2_pos[t1_p] + 512, sizeof *t_vals);
        for (int64_t t2_p = t2_pos[t1_p]; t2_p < t2_pos[t1_p + 1]; t2_p++) {
          int64_t alpha = t2_crd[t2_p];
          row_sums[alpha] += t * t_vals[t2_p];
          uint64_t before = row_bits1[alpha >> 6];
          row_bits1[alpha >> 6] = before | (UINT64_C(1) << (alpha & 63));
          if (before == 0u) {
            row_bits2[alpha >> 12] |= UINT64_C(1) << ((alpha >> 6) & 63);
            row_bits3[alpha >> 18] |= UINT64_C(1) << ((alpha >> 12) & 63);
          }
        }
      }
      job2_p += job2_has;
      t1_p += t1_has;
    }
    for (int64_t region = 0; region < (alpha_extent >> 18) + 1; region++) {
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
            int64_t alpha = word * 64 + (int64_t)taco_lowest_bit_uint64(bits1);
            tmp1_2_crd[tmp1_2_size] = alpha;
            tmp1_vals[tmp1_2_size] = row_sums[alpha];
            tmp1_2_size++;
            row_sums[alpha] = 0.0;
            bits1 &= bits1 - 1u;
          }
          bits2 &= bits2 - 1u;
        }
        bits3 &= bits3 - 1u;
      }
    }
    tmp1_2_pos[int_ + 1] = tmp1_2_size;
  }
  counts[1] = tmp1_2_size;
}

// Appends entries to I, from the positions in counts.
void evaluate_I(
    int64_t *restrict I2_pos, int32_t *restrict I2_crd, double *restrict I_vals,
    const int64_t *restrict NULL1_pos, const int32_t *restrict NULL1_crd,
    const double *restrict NULL_vals, const double *restrict result_vals,
    const double *restrict size_t_vals, const double *restrict my_taco_free_vals,
    const double *restrict chunk_vals, const int64_t *restrict tmp1_2_pos,
    const int32_t *restrict tmp1_2_crd, const double *restrict tmp1_vals, int64_t *restrict counts,
    int64_t int_begin, int64_t int_end) {
  int64_t I2_size = counts[1];
  double t = chunk_vals[0] * result_vals[0];
  for (int64_t int_ = int_begin; int_ < int_end; int_++) {
    double t_2 = t * size_t_vals[int_];
    int64_t tmp1_2_p = tmp1_2_pos[int_];
    int64_t tmp1_2_end = tmp1_2_pos[int_ + 1];
    int64_t NULL1_p = NULL1_pos[0];
    int64_t NULL1_end = NULL1_pos[1];
    while (tmp1_2_p < tmp1_2_end && NULL1_p < NULL1_end) {
      int64_t tmp1_2_alpha = tmp1_2_crd[tmp1_2_p];
      int64_t NULL1_alpha = NULL1_crd[NULL1_p];
      int64_t alpha = taco_min(tmp1_2_alpha, NULL1_alpha);
      bool tmp1_2_has = tmp1_2_alpha <= NULL1_alpha;
      bool NULL1_has = NULL1_alpha <= tmp1_2_alpha;
      double value = taco_pick_float64(tmp1_2_has, tmp1_vals[tmp1_2_p], 0.0) +
          (NULL1_has ? t_2 * NULL_vals[NULL1_p] * my_taco_free_vals[alpha] : 0.0);
      I2_crd[I2_size] = alpha;
      I_vals[I2_size] = value;
      I2_size += value != 0.0;
      tmp1_2_p += tmp1_2_has;
      NULL1_p += NULL1_has;
    }
    while (tmp1_2_p < tmp1_2_end) {
      int64_t alpha = tmp1_2_crd[tmp1_2_p];
      double value = tmp1_vals[tmp1_2_p];
      I2_crd[I2_size] = alpha;
      I_vals[I2_size] = value;
      I2_size += value != 0.0;
      tmp1_2_p++;
    }
    while (NULL1_p < NULL1_end) {
      int64_t alpha = NULL1_crd[NULL1_p];
      double value = t_2 * NULL_vals[NULL1_p] * my_taco_free_vals[alpha];
      I2_crd[I2_size] = alpha;
      I_vals[I2_size] = value;
      I2_size += value != 0.0;
      NULL1_p++;
    }
    I2_pos[int_ + 1] = I2_size;
  }
  counts[1] = I2_size;
}
