// C(i,j) = A(i[1:extent(A,0)-1:2], extent(A,1)-1-j)
//
// C: int16 in format ds
// A: int16 in format ds
//
// step 1: reverse A (ds) into At (ds)
// step 2: C(i,j) = At(2*i+1,j+(extent(A,1) - 1 - (extent(A,1) - 1)))
//   loops: i,j
//   visits: only where At(2*i+1,j+(extent(A,1) - 1 - (extent(A,1) - 1))) is stored
//   result: int16 in format ds, appended in order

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

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

// Appends entries to C, from the positions in counts.
// offset is extent(A,1) - 1 - (extent(A,1) - 1).
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, int16_t *restrict C_vals,
    const int64_t *restrict At2_pos, const int32_t *restrict At2_crd,
    const int16_t *restrict At_vals, int64_t *restrict counts, int64_t j_extent, int64_t offset,
    int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t At2_stop = At2_pos[2 * i + 2];
    int64_t At2_begin = taco_seek_int32(At2_crd, At2_pos[2 * i + 1], At2_stop, offset);
    taco_prefetch(At2_crd, At2_begin + 512, sizeof *At2_crd);
    taco_prefetch(At_vals, At2_begin + 512, sizeof *At_vals);
    int64_t At2_p = At2_begin;
    while (At2_p < At2_stop && At2_crd[At2_p] < j_extent - 1 + offset + 1) {
      int64_t j = At2_crd[At2_p] - offset;
      C2_crd[C2_size] = j;
      C_vals[C2_size] = At_vals[At2_p];
      C2_size++;
      At2_p++;
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}
