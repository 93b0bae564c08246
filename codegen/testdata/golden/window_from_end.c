// C(i[-4:-1], j[1:-1]) = A(i[2-extent(b,0):], j[-extent(b,0):-2])
//
// C: float64 in format ds
// A: float64 in format ds
// b: float64 in format d
//
// C(i[-4:-1], j[1:-1]) = A(i[2-extent(b,0):], j[-extent(b,0):-2])
//   step 1: C_part(i,j) = A(i+from_end(2 - extent(b,0), extent(A,0)),j+from_end(-extent(b,0), extent(A,1)))
//     loops: i,j
//     visits: only where A(i+from_end(2 - extent(b,0), extent(A,0)),j+from_end(-extent(b,0), extent(A,1))) is stored
//     result: float64 in format ds, appended in order
// C(i[-4:-1], j[1:-1]) = A(i[2-extent(b,0):], j[-extent(b,0):-2])
//   step 1: C(C_0,C_1) = where(C_0 < extent(C,0) - 1 && C_0 >= extent(C,0) - 4 && C_1 >= 1 && C_1 < extent(C,1) - 1, C_part(C_0-(extent(C,0) - 4),C_1-1), C(C_0,C_1))
//     loops: C_0,C_1
//     visits: only where (C_0 < extent(C,0) - 1 is true and C_0 >= extent(C,0) - 4 is true and C_1 >= 1 is true and C_1 < extent(C,1) - 1 is true and C_part(C_0-(extent(C,0) - 4),C_1-1) is stored) or ((C_0 < extent(C,0) - 1 is false or C_0 >= extent(C,0) - 4 is false or C_1 >= 1 is false or C_1 < extent(C,1) - 1 is false) and C(C_0,C_1) is stored)
//     result: float64 in format ds, appended in order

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

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

static inline int64_t taco_subtract_int64(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t taco_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

// Appends entries to C_part, from the positions in counts.
// offset is from_end(2 - extent(b,0), extent(A,0)).
// offset is from_end(-extent(b,0), extent(A,1)).
void evaluate_C_part(
    int64_t *restrict C_part2_pos, int32_t *restrict C_part2_crd, double *restrict C_part_vals,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    int64_t *restrict counts, int64_t j_extent, int64_t offset, int64_t offset_2, int64_t i_begin,
    int64_t i_end) {
  int64_t C_part2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t A2_stop = A2_pos[i + offset + 1];
    int64_t A2_begin = taco_seek_int32(A2_crd, A2_pos[i + offset], A2_stop, offset_2);
    taco_prefetch(A2_crd, A2_begin + 512, sizeof *A2_crd);
    taco_prefetch(A_vals, A2_begin + 512, sizeof *A_vals);
    int64_t A2_p = A2_begin;
    while (A2_p < A2_stop && A2_crd[A2_p] < j_extent - 1 + offset_2 + 1) {
      int64_t j = A2_crd[A2_p] - offset_2;
      C_part2_crd[C_part2_size] = j;
      C_part_vals[C_part2_size] = A_vals[A2_p];
      C_part2_size++;
      A2_p++;
    }
    C_part2_pos[i + 1] = C_part2_size;
  }
  counts[1] = C_part2_size;
}

// Appends entries to C, from the positions in counts.
// C1_extent is extent(C,0).
// C1_extent is extent(C,0).
// C2_extent is extent(C,1).
// offset is -(extent(C,0) - 4).
void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict C_part2_pos, const int32_t *restrict C_part2_crd,
    const double *restrict C_part_vals, const int64_t *restrict old_C2_pos,
    const int32_t *restrict old_C2_crd, const double *restrict old_C_vals, int64_t *restrict counts,
    int64_t C_part1_extent, int64_t C_1_extent, int64_t C1_extent, int64_t C1_extent_2,
    int64_t C2_extent, int64_t offset, int64_t C_0_begin, int64_t C_0_end) {
  int64_t C2_size = counts[1];
  int64_t t = taco_subtract_int64(C1_extent, 1);
  int64_t t_2 = taco_subtract_int64(C1_extent_2, 4);
  int64_t t_3 = taco_subtract_int64(C2_extent, 1);
  for (int64_t C_0_ = C_0_begin; C_0_ < C_0_end; C_0_++) {
    bool C_part1_has = C_0_ + offset >= 0 && C_0_ + offset < C_part1_extent;
    int64_t C_part1_p = C_part1_has ? C_0_ + offset : 0;
    bool t_4 = C_0_ < t;
    bool t_5 = C_0_ >= t_2;
    bool t_6 = t_4 && t_5;
    int64_t C_1_to = t_3;
    int64_t C_1_from = t_3;
    int64_t C_part2_stop = C_part1_has ? C_part2_pos[C_part1_p + 1] : 0;
    int64_t C_part2_p = taco_seek_int32(C_part2_crd, C_part1_has ? C_part2_pos[C_part1_p] : 0,
        C_part2_stop, -1);
    int64_t C_part2_end = taco_seek_int32(C_part2_crd, C_part2_p, C_part2_stop, C_1_extent - 1);
    int64_t C2_p = old_C2_pos[C_0_];
    int64_t C2_end = old_C2_pos[C_0_ + 1];
    int64_t C_1_next = 0;
    while (C_1_next < C_1_extent) {
      int64_t C_part2_C_1 = C_part2_p < C_part2_end ? (int64_t)C_part2_crd[C_part2_p] + 1 :
          C_1_extent;
      int64_t C2_C_1_ = C2_p < C2_end ? old_C2_crd[C2_p] : C_1_extent;
      int64_t C_1_ = taco_min(taco_max(taco_max(taco_max(taco_max(t_4 ? C_1_next : C_1_extent, t_5 ?
          C_1_next : C_1_extent), taco_max(C_1_next, 1)), C_1_next < C_1_to ? C_1_next :
          C_1_extent), C_part2_C_1),
          taco_max(taco_min(taco_min(taco_min(!t_4 ? C_1_next : C_1_extent, !t_5 ? C_1_next :
          C_1_extent), C_1_next < 1 ? C_1_next : C_1_extent), taco_max(C_1_next, C_1_from)),
          C2_C_1_));
      if (C_1_ >= C_1_extent) {
        break;
      }
      C_1_next = C_1_ + 1;
      C_part2_p = taco_seek_int32(C_part2_crd, C_part2_p, C_part2_end, C_1_ - 1);
      bool C_part2_has = C_part2_p < C_part2_end && C_part2_crd[C_part2_p] == C_1_ - 1;
      C2_p = taco_seek_int32(old_C2_crd, C2_p, C2_end, C_1_);
      bool C2_has = C2_p < C2_end && old_C2_crd[C2_p] == C_1_;
      bool t_7 = C_1_ >= 1;
      bool t_8 = C_1_ < t_3;
      if ((t_4 && t_5 && t_7 && t_8 && C_part2_has) || ((!t_4 || !t_5 || !t_7 || !t_8) && C2_has)) {
        C2_crd[C2_size] = C_1_;
        C_vals[C2_size] = t_6 && t_7 && t_8 ? (C_part2_has ? C_part_vals[C_part2_p] : 0.0) :
            C2_has ? old_C_vals[C2_p] : 0.0;
        C2_size++;
      }
      C_part2_p += C_part2_has;
      C2_p += C2_has;
    }
    C2_pos[C_0_ + 1] = C2_size;
  }
  counts[1] = C2_size;
}
