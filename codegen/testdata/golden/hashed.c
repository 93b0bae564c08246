// C(i,j) = A(i,k) * B(k,j)
//
// C: float64 in format ds
// A: float64 in format ds
// B: float64 in format ds
//
// step 1: C(i,j) = sum[k](A(i,k) * B(k,j))
//   loops: i,j
//   visits: only where A(i,k) is stored and B(k,j) is stored
//   workspace: a hashed row over j holds sum[k](A(i,k) * B(k,j)), filled by loops k,j
//   result: float64 in format ds, appended in order

#include <stdbool.h>
#include <stdint.h>

// Asks early for memory from array[at] on. It need not exist.
static inline void taco_prefetch(const void *array, int64_t at, int64_t size) {
#if defined(__GNUC__)
  __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif
}

static inline int64_t taco_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline uint64_t taco_right_shift_uint64(uint64_t a, uint64_t b) {
  return b < 64 ? (uint64_t)(a >> b) : 0;
}

// Returns first ? a : b without a branch, which would be hard to predict.
static inline double taco_pick_float64(bool first, double a, double b) {
  union { double value; uint64_t bits; } x = {a}, y = {b};
  x.bits = (uint64_t)(y.bits ^ ((x.bits ^ y.bits) & -(uint64_t)first));
  return x.value;
}

// Returns first ? a : b without a branch, which would be hard to predict.
static inline int64_t taco_pick(bool first, int64_t a, int64_t b) {
  union { int64_t value; uint64_t bits; } x = {a}, y = {b};
  x.bits = (uint64_t)(y.bits ^ ((x.bits ^ y.bits) & -(uint64_t)first));
  return x.value;
}

// Appends entries to C, from the positions in counts.
void evaluate_C(
    int64_t *restrict C2_pos, int64_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    const int64_t *restrict B2_pos, const int64_t *restrict B2_crd, const double *restrict B_vals,
    int64_t *restrict row_keys, int64_t *restrict row_slots, double *restrict row_sums,
    int64_t *restrict row_crd, double *restrict row_vals, int64_t *restrict counts, int64_t B2_size,
    int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    int64_t row_terms = 0;
    taco_prefetch(A2_crd, A2_pos[i] + 512, sizeof *A2_crd);
    for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t k = A2_crd[A2_p];
      row_terms += B2_pos[k + 1] - B2_pos[k];
    }
    int64_t least_slots = taco_min(4 * row_terms, (3 * (B2_size + 1)) >> 1);
    int64_t row_size = 0;
    int64_t slots = 2;
    int64_t hash_shift = 63;
    while (slots < least_slots) {
      slots *= 2;
      hash_shift -= 1;
    }
    for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t k = A2_crd[A2_p];
      double A_val = A_vals[A2_p];
      for (int64_t B2_p = B2_pos[k]; B2_p < B2_pos[k + 1]; B2_p++) {
        int64_t j = B2_crd[B2_p];
        int64_t key = j + 1;
        uint64_t mixed = (uint64_t)key * 11400714819323198485u;
        int64_t slot = taco_right_shift_uint64((mixed ^ taco_right_shift_uint64(mixed, 32u)) *
            11400714819323198485u, hash_shift);
        while (taco_min(row_keys[slot], row_keys[slot] ^ key) != 0) {
          slot = (slot + 1) & (slots - 1);
        }
        bool vacant = row_keys[slot] == 0;
        row_keys[slot] = key;
        row_slots[row_size] = slot;
        row_size += vacant;
        row_sums[slot] = taco_pick_float64(vacant, 0.0, row_sums[slot]) + A_val * B_vals[B2_p];
      }
    }
    int64_t runs = 0;
    int64_t last = 9223372036854775807;
    for (int64_t row_p = 0; row_p < row_size; row_p++) {
      int64_t slot = row_slots[row_p];
      int64_t j = row_keys[slot] - 1;
      row_keys[slot] = 0;
      row_crd[row_p] = j;
      row_vals[row_p] = row_sums[slot];
      row_slots[runs] = row_p;
      runs += j < last;
      last = j;
    }
    int64_t from = 0;
    while (runs > 1) {
      int64_t to = row_size - from;
      row_slots[runs] = row_size;
      int64_t pairs = (runs + 1) >> 1;
      for (int64_t pair = 0; pair < pairs; pair++) {
        int64_t begin = row_slots[2 * pair];
        int64_t middle = from + row_slots[2 * pair + 1];
        int64_t end = from + row_slots[taco_min(2 * pair + 2, runs)];
        row_slots[pair] = begin;
        int64_t out = to + begin;
        int64_t left = from + begin;
        int64_t right = middle;
        while (left < middle && right < end) {
          bool left_first = row_crd[left] < row_crd[right];
          int64_t least = taco_pick(left_first, left, right);
          row_crd[out] = row_crd[least];
          row_vals[out] = row_vals[least];
          out++;
          left += left_first;
          right += !left_first;
        }
        for (int64_t p = left; p < middle; p++) {
          row_crd[out] = row_crd[p];
          row_vals[out] = row_vals[p];
          out++;
        }
        for (int64_t p = right; p < end; p++) {
          row_crd[out] = row_crd[p];
          row_vals[out] = row_vals[p];
          out++;
        }
      }
      runs = pairs;
      from = row_size - from;
    }
    for (int64_t p = 0; p < from; p++) {
      row_crd[p] = row_crd[from + p];
      row_vals[p] = row_vals[from + p];
    }
    for (int64_t row_p = 0; row_p < row_size; row_p++) {
      int64_t j = row_crd[row_p];
      C2_crd[C2_size] = j;
      C_vals[C2_size] = row_vals[row_p];
      C2_size++;
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}
