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
//
// Written by taco-go. It needs only libc and libm, and uses threads when it is built with
// OpenMP. To use it as a header, define TACO_DECLARATIONS_ONLY before including it.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef TACO_STATUS_DEFINED
#define TACO_STATUS_DEFINED
enum {
  TACO_OK,
  TACO_NO_MEMORY,  // an allocation failed, or its size overflowed
  TACO_BAD_SHAPE,  // extents disagree, a window lies outside its tensor, or a reduction has no terms
  TACO_BAD_EXTENT, // an extent is negative, or too large for the indices
  TACO_BAD_PATTERN // the result's format cannot hold its entries; or, from compute: call assemble first
};
#endif

#ifndef TACO_TENSOR_T_DEFINED
#define TACO_TENSOR_T_DEFINED
typedef enum { taco_mode_dense, taco_mode_sparse } taco_mode_t;
typedef struct {
  int32_t order;
  int32_t *dimensions; // by mode
  int32_t csize;
  int32_t *mode_ordering;
  taco_mode_t *mode_types;
  uint8_t ***indices; // by level: int32_t positions at [0], and int32_t coordinates at [1]
  uint8_t *vals;
  uint8_t *fill_value;
  int32_t vals_size;
} taco_tensor_t;
#endif

taco_tensor_t *init_taco_tensor_t(int32_t order, int32_t csize, int32_t *dimensions,
                                  int32_t *mode_ordering, taco_mode_t *mode_types);
void deinit_taco_tensor_t(taco_tensor_t *t);

// The result, C.
struct result {
  int64_t size; // the number of values
  int64_t dims[2];
  int64_t *pos2;
  int32_t *crd2;
  double *vals;
  double fill; // the value of every entry that is not stored
};

// Evaluates the program into a fresh result, and returns TACO_OK or the reason why not.
// Each operand is its extents by mode, the positions and coordinates of its sparse levels, and
// its values. Coordinates count from 0; within a fiber they are sorted, and no entry repeats.
int run(
    struct result *result, const int64_t A_dims[2], const int64_t *A2_pos, const int32_t *A2_crd,
    const double *A_vals, const int64_t B_dims[2], const int64_t *B2_pos, const int32_t *B2_crd,
    const double *B_vals);

// Frees a result's arrays, and leaves it empty. A run that fails leaves it so too.
void free_result(struct result *result);

// TACO's entry points follow. The caller sets each tensor's order and dimensions, the result's
// too, and frees the result's arrays. This string gives the type and the format of each argument.
extern const char signature[];

// Allocates the result, and builds its index.
int assemble(taco_tensor_t *C, taco_tensor_t *A, taco_tensor_t *B);

// Computes the values of an assembled result.
int compute(taco_tensor_t *C, taco_tensor_t *A, taco_tensor_t *B);

// Allocates and computes the result.
int evaluate(taco_tensor_t *C, taco_tensor_t *A, taco_tensor_t *B);

#ifndef TACO_DECLARATIONS_ONLY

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
static void compute_C(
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

// Adds to counts the size of each level of C.
static void count_C(
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const int64_t *restrict B2_pos,
    const int32_t *restrict B2_crd, uint64_t *restrict row_bits1, uint64_t *restrict row_bits2,
    uint64_t *restrict row_bits3, int64_t *restrict counts, int64_t j_extent, int64_t i_begin,
    int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t k = A2_crd[A2_p];
      for (int64_t B2_p = B2_pos[k]; B2_p < B2_pos[k + 1]; B2_p++) {
        int64_t j = B2_crd[B2_p];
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
            C2_size++;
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

// Builds the index of C.
static void assemble_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, const int64_t *restrict A2_pos,
    const int32_t *restrict A2_crd, const int64_t *restrict B2_pos, const int32_t *restrict B2_crd,
    uint64_t *restrict row_bits1, uint64_t *restrict row_bits2, uint64_t *restrict row_bits3,
    int64_t *restrict counts, int64_t j_extent, int64_t i_begin, int64_t i_end) {
  int64_t C2_size = counts[1];
  for (int64_t i = i_begin; i < i_end; i++) {
    for (int64_t A2_p = A2_pos[i]; A2_p < A2_pos[i + 1]; A2_p++) {
      int64_t k = A2_crd[A2_p];
      for (int64_t B2_p = B2_pos[k]; B2_p < B2_pos[k + 1]; B2_p++) {
        int64_t j = B2_crd[B2_p];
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
            C2_crd[C2_size] = j;
            C2_size++;
            bits1 &= bits1 - 1u;
          }
          bits2 &= bits2 - 1u;
        }
        bits3 &= bits3 - 1u;
      }
    }
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}

// Appends entries to C, from the positions in counts.
static void evaluate_C(
    int64_t *restrict C2_pos, int32_t *restrict C2_crd, double *restrict C_vals,
    const int64_t *restrict A2_pos, const int32_t *restrict A2_crd, const double *restrict A_vals,
    const int64_t *restrict B2_pos, const int32_t *restrict B2_crd, const double *restrict B_vals,
    double *restrict row_sums, uint64_t *restrict row_bits1, uint64_t *restrict row_bits2,
    uint64_t *restrict row_bits3, int64_t *restrict counts, int64_t j_extent, int64_t i_begin,
    int64_t i_end) {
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
            C2_crd[C2_size] = j;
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
    C2_pos[i + 1] = C2_size;
  }
  counts[1] = C2_size;
}

enum {
  taco_tensors = 3, // the result and the operands
  taco_max_order = 2,
  taco_reports_fill = false // whether the result's fill depends on the data
};

typedef union { unsigned char bytes[16]; double as_float64; } taco_value;

// A tensor, a level at a time. A list is one with a coordinate in every level for each entry.
typedef struct {
  char levels[taco_max_order + 1]; // the format's letters
  int modes[taco_max_order]; // the mode that each level holds
  bool wide[taco_max_order]; // whether a level's coordinates have 64 bits, or 32
  size_t size; // of a value
  taco_value fill;
  int64_t dims[taco_max_order]; // by mode
  int64_t *pos[taco_max_order];
  void *crd[taco_max_order];
  void *vals;
} taco_storage;

// A range of a step's outermost loop.
typedef struct {
  int64_t begin, end;
  int64_t starts[taco_max_order]; // where it writes each level of a sparse result
  int64_t counts[taco_max_order]; // the kernels' running totals
  void *share; // its own copy of a dense result
} taco_chunk;

// One evaluation. It records every allocation, so that any step may simply give up.
typedef struct {
  enum { taco_whole, taco_index_only, taco_values_only } part; // of the result, to compute
  bool shaped; // the caller has stated the result's extents
  struct taco_block { void *memory; const void *owner; } *blocks;
  size_t used, room;
  taco_chunk *chunks;
  int chunk_count, threads;
} taco_job;

// Multiplies two sizes. A product that overflows is more than can be allocated.
static int64_t taco_product(int64_t a, int64_t b) {
  return b != 0 && a > INT64_MAX / b ? INT64_MAX : a * b;
}

// Returns memory that lasts until its owner is freed, or NULL.
static void *taco_allocate(taco_job *job, const void *owner, int64_t count, size_t size) {
  if (count < 0 || (uint64_t)count >= PTRDIFF_MAX / size) return NULL;
  if (job->used == job->room) {
    void *blocks = realloc(job->blocks, (2 * job->room + 16) * sizeof *job->blocks);
    if (!blocks) return NULL;
    job->blocks = blocks;
    job->room = 2 * job->room + 16;
  }
  void *memory = malloc(count ? (size_t)count * size : 1);
  if (memory) job->blocks[job->used++] = (struct taco_block){memory, owner};
  return memory;
}

static void *taco_zeros(taco_job *job, const void *owner, int64_t count, size_t size) {
  void *memory = taco_allocate(job, owner, count, size);
  return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}

// Frees what was allocated for a tensor. What the job itself owns lasts for one step.
static void taco_free(taco_job *job, const void *owner) {
  for (size_t n = job->used; n-- > 0;) {
    if (job->blocks[n].owner != owner) continue;
    free(job->blocks[n].memory);
    job->blocks[n] = job->blocks[--job->used];
  }
}

// Frees everything but the arrays of one tensor, which pass to the caller.
static void taco_finish(taco_job *job, const taco_storage *kept) {
  for (size_t n = 0; n < job->used; n++)
    if (job->blocks[n].owner != kept) free(job->blocks[n].memory);
  free(job->blocks);
}

// Sets every element of an array to one value.
static void taco_set(void *array, int64_t count, size_t size, const void *value) {
  size_t total = (size_t)count * size;
  if (total == 0) return;
  memcpy(array, value, size);
  for (size_t done = size, step; done < total; done += step) {
    step = done < 4096 ? done : 4096;
    if (step > total - done) step = total - done;
    memcpy((char *)array + done, array, step);
  }
}

static int taco_order(const taco_storage *t) { return (int)strlen(t->levels); }

static int64_t taco_extent(const taco_storage *t, int level) { return t->dims[t->modes[level]]; }

static bool taco_has_pos(const taco_storage *t, int level) {
  return t->levels[level] == 's' || t->levels[level] == 'u';
}

static size_t taco_width(const taco_storage *t, int level) { return t->wide[level] ? 8 : 4; }

static int64_t taco_crd(const taco_storage *t, int level, int64_t p) {
  return t->wide[level] ? ((int64_t *)t->crd[level])[p] : ((int32_t *)t->crd[level])[p];
}

// Follows position p down through the levels from first up to last, which is excluded.
static int64_t taco_descend(const taco_storage *t, int first, int last, int64_t p) {
  for (int level = first; level < last; level++) {
    if (t->levels[level] == 'd') p = (int64_t)((uint64_t)p * (uint64_t)taco_extent(t, level));
    else if (taco_has_pos(t, level)) p = t->pos[level][p];
  }
  return p;
}

static int64_t taco_positions(const taco_storage *t, int level) {
  return taco_descend(t, 0, level + 1, 1);
}

static int64_t taco_entries(const taco_storage *t) { return taco_positions(t, taco_order(t) - 1); }

// Returns the first position of a fiber whose coordinate is at least the given one.
static int64_t taco_find(const taco_storage *t, int level, int64_t begin, int64_t end,
    int64_t coordinate) {
  if (t->levels[level] == 'd') return coordinate < end - begin ? begin + coordinate : end;
  while (begin < end) {
    int64_t middle = begin + (end - begin) / 2;
    if (taco_crd(t, level, middle) < coordinate) begin = middle + 1;
    else end = middle;
  }
  return begin;
}

// Counts the nodes of a level that come before a coordinate of the first level.
static int64_t taco_nodes_before(const taco_storage *t, int level, int64_t coordinate) {
  return taco_descend(t, 1, level + 1, taco_find(t, 0, 0, taco_positions(t, 0), coordinate));
}

// Gives the result its extents, unless the caller has stated others.
static bool taco_settle(const taco_job *job, taco_storage *t, const int64_t *dims) {
  size_t bytes = (size_t)taco_order(t) * sizeof *dims;
  if (job->shaped && memcmp(t->dims, dims, bytes) != 0) return false;
  memcpy(t->dims, dims, bytes);
  return true;
}

#ifdef _OPENMP
#include <omp.h>
#define TACO_THREAD omp_get_thread_num()
#define TACO_MOST_THREADS omp_get_max_threads()
#define TACO_PARALLEL _Pragma("omp parallel for schedule(dynamic) num_threads(job->threads)")
#else
#define TACO_THREAD 0
#define TACO_MOST_THREADS 1
#define TACO_PARALLEL
#endif

#define taco_for_each_chunk \
  TACO_PARALLEL \
  for (taco_chunk *chunk = job->chunks; chunk < job->chunks + job->chunk_count; chunk++)

// The entries below which threads cost more than they save.
#ifndef TACO_SERIAL_WORK
#define TACO_SERIAL_WORK 30000
#endif

// Returns the threads for a step that touches so many entries, if each thread needs
// so many elements to itself.
static int taco_threads(int64_t entries, int64_t own) {
  if (entries < TACO_SERIAL_WORK) return 1;
  return own > 0 && entries / own < TACO_MOST_THREADS ? (int)(entries / own) + 1 : TACO_MOST_THREADS;
}

// Cuts a loop into chunks of equal length, or with equal entries of a guide.
static bool taco_cut(taco_job *job, int64_t extent, const taco_storage *guide, int threads,
    int chunks_each) {
  int count = threads > 1 ? threads * chunks_each : 1;
  job->threads = threads;
  job->chunk_count = count;
  if (!(job->chunks = taco_zeros(job, job, count, sizeof *job->chunks))) return false;
  for (int n = 1; n < count; n++) {
    int64_t total = guide ? taco_entries(guide) : extent;
    int64_t wanted = total / count * n + total % count * n / count;
    int64_t cut = guide ? job->chunks[n - 1].begin : wanted;
    for (int64_t end = extent; guide && cut < end;) {
      int64_t middle = cut + (end - cut) / 2;
      if (taco_nodes_before(guide, taco_order(guide) - 1, middle) < wanted) cut = middle + 1;
      else end = middle;
    }
    job->chunks[n - 1].end = job->chunks[n].begin = cut;
  }
  job->chunks[count - 1].end = extent;
  return true;
}

// Returns an array for each thread, or NULL. Without an initial value, they hold zeros.
static void **taco_workspace(taco_job *job, int64_t length, size_t size, const void *initial) {
  void **arrays = taco_allocate(job, job, job->threads, sizeof *arrays);
  for (int n = 0; arrays && n < job->threads; n++) {
    if (!(arrays[n] = taco_zeros(job, job, length, size))) return NULL;
    if (initial) taco_set(arrays[n], length, size, initial);
  }
  return arrays;
}

// Returns the last level whose nodes the kernels count.
static int taco_last_counted(const taco_storage *t) {
  int level = taco_order(t) - 1;
  while (!taco_has_pos(t, level)) level--;
  return level;
}

// Allocates a sparse result for what the chunks have counted, with some spare entries after
// each, and leaves in their counts the positions at which they are to write.
static bool taco_make_room(taco_job *job, taco_storage *t, int spare) {
  int64_t nodes = 1;
  for (int level = 0; level < taco_order(t); level++) {
    if (t->levels[level] == 'd') {
      nodes = taco_product(nodes, taco_extent(t, level));
      continue;
    }
    if (taco_has_pos(t, level)) {
      if (nodes == INT64_MAX) return false;
      if (!(t->pos[level] = taco_zeros(job, t, nodes + 1, sizeof(int64_t)))) return false;
      nodes = 0;
      for (taco_chunk *chunk = job->chunks; chunk < job->chunks + job->chunk_count; chunk++) {
        int64_t count = chunk->counts[level];
        if (count < 0 || count > INT64_MAX / 2 - nodes) return false;
        chunk->starts[level] = chunk->counts[level] = nodes;
        nodes += count + (level == taco_last_counted(t) ? spare : 0);
      }
    }
    if (!(t->crd[level] = taco_allocate(job, t, nodes, taco_width(t, level)))) return false;
  }
  t->vals = (job->part == taco_index_only ? taco_zeros : taco_allocate)(job, t, nodes, t->size);
  return t->vals != NULL;
}

static void taco_slide(void *array, size_t size, int64_t to, int64_t from, int64_t count) {
  char *bytes = array;
  if (to != from) memmove(bytes + (size_t)to * size, bytes + (size_t)from * size, (size_t)count * size);
}

// Moves what each chunk has written down to the end of the chunk before.
static void taco_close_gaps(taco_job *job, taco_storage *t) {
  int64_t ends[taco_max_order] = {0};
  for (taco_chunk *chunk = job->chunks; chunk < job->chunks + job->chunk_count; chunk++) {
    int64_t from = 0, to = 0, count = 0; // the chunk's nodes in the level above, then in this one
    for (int level = 0; level < taco_order(t); level++) {
      if (t->levels[level] == 'd') {
        from = level == 0 ? chunk->begin : taco_descend(t, level, level + 1, from);
        to = level == 0 ? chunk->begin : taco_descend(t, level, level + 1, to);
        count = level == 0 ? chunk->end - chunk->begin : taco_descend(t, level, level + 1, count);
        continue;
      }
      if (taco_has_pos(t, level)) {
        int64_t *pos = t->pos[level], gap = chunk->starts[level] - ends[level];
        for (int64_t n = 1; n <= count; n++) pos[to + n] = pos[from + n] - gap;
        from = chunk->starts[level];
        to = ends[level];
        count = chunk->counts[level] - from;
        ends[level] += count;
      }
      taco_slide(t->crd[level], taco_width(t, level), to, from, count);
    }
    taco_slide(t->vals, t->size, to, from, count);
  }
  if (taco_has_pos(t, 0)) t->pos[0][1] = ends[0];
}

// Returns the counts from which a chunk writes the values of a result whose index is built.
static int64_t *taco_resume(taco_chunk *chunk, const taco_storage *t) {
  int level = taco_last_counted(t);
  chunk->counts[level] = taco_nodes_before(t, level, chunk->begin);
  return chunk->counts;
}

static void taco_describe(taco_storage *t) {
  t[0] = (taco_storage){.levels = "ds", .modes = {0, 1}, .size = sizeof(double)};
  t[1] = (taco_storage){.levels = "ds", .modes = {0, 1}, .size = sizeof(double)};
  t[2] = (taco_storage){.levels = "ds", .modes = {0, 1}, .size = sizeof(double)};
}

// Evaluates the program. t holds the result, and then the operands.
static int taco_drive(taco_job *job, taco_storage *t) {
  taco_storage *C = &t[0];
  const taco_storage *A = &t[1];
  const taco_storage *B = &t[2];
  if ((uint64_t)A->dims[0] > INT32_MAX || (uint64_t)A->dims[1] > INT32_MAX ||
      (uint64_t)B->dims[0] > INT32_MAX || (uint64_t)B->dims[1] > INT32_MAX)
    return TACO_BAD_EXTENT;

  // C(i,j) = A(i,k) * B(k,j)
  const int64_t i_extent = A->dims[0];
  const int64_t j_extent = B->dims[1];
  const int64_t k_extent = A->dims[1];
  if (B->dims[0] != k_extent) return TACO_BAD_SHAPE;
  if (!taco_settle(job, C, (int64_t[]){i_extent, j_extent})) return TACO_BAD_SHAPE;
  if (!taco_cut(job, i_extent, A, taco_threads(taco_entries(A) + taco_entries(B), j_extent), 16))
    return TACO_NO_MEMORY;
  void **row_sums = taco_workspace(job, j_extent + 1, sizeof(double), NULL);
  void **row_bits1 = taco_workspace(job, (j_extent >> 6) + 1, sizeof(uint64_t), NULL);
  void **row_bits2 = taco_workspace(job, (j_extent >> 12) + 1, sizeof(uint64_t), NULL);
  void **row_bits3 = taco_workspace(job, (j_extent >> 18) + 1, sizeof(uint64_t), NULL);
  if (!row_sums || !row_bits1 || !row_bits2 || !row_bits3) return TACO_NO_MEMORY;
  if (job->part == taco_values_only) {
    taco_for_each_chunk
      compute_C(C->vals, A->pos[1], A->crd[1], A->vals, B->pos[1], B->crd[1], B->vals,
          row_sums[TACO_THREAD], row_bits1[TACO_THREAD], row_bits2[TACO_THREAD],
          row_bits3[TACO_THREAD], taco_resume(chunk, C), j_extent, chunk->begin, chunk->end);
    return TACO_OK;
  }
  taco_for_each_chunk
    count_C(A->pos[1], A->crd[1], B->pos[1], B->crd[1], row_bits1[TACO_THREAD],
        row_bits2[TACO_THREAD], row_bits3[TACO_THREAD], chunk->counts, j_extent, chunk->begin,
        chunk->end);
  if (!taco_make_room(job, C, 0)) return TACO_NO_MEMORY;
  if (job->part == taco_index_only) {
    taco_for_each_chunk
      assemble_C(C->pos[1], C->crd[1], A->pos[1], A->crd[1], B->pos[1], B->crd[1],
          row_bits1[TACO_THREAD], row_bits2[TACO_THREAD], row_bits3[TACO_THREAD], chunk->counts,
          j_extent, chunk->begin, chunk->end);
  } else {
    taco_for_each_chunk
      evaluate_C(C->pos[1], C->crd[1], C->vals, A->pos[1], A->crd[1], A->vals, B->pos[1], B->crd[1],
          B->vals, row_sums[TACO_THREAD], row_bits1[TACO_THREAD], row_bits2[TACO_THREAD],
          row_bits3[TACO_THREAD], chunk->counts, j_extent, chunk->begin, chunk->end);
  }
  taco_close_gaps(job, C);
  taco_free(job, job);
  return TACO_OK;
}

int run(
    struct result *result, const int64_t A_dims[2], const int64_t *A2_pos, const int32_t *A2_crd,
    const double *A_vals, const int64_t B_dims[2], const int64_t *B2_pos, const int32_t *B2_crd,
    const double *B_vals) {
  taco_job job = {.part = taco_whole};
  taco_storage t[taco_tensors];
  taco_describe(t);
  t[1].dims[0] = A_dims[0];
  t[1].dims[1] = A_dims[1];
  t[1].pos[1] = (int64_t *)A2_pos;
  t[1].crd[1] = (int32_t *)A2_crd;
  t[1].vals = (double *)A_vals;
  t[2].dims[0] = B_dims[0];
  t[2].dims[1] = B_dims[1];
  t[2].pos[1] = (int64_t *)B2_pos;
  t[2].crd[1] = (int32_t *)B2_crd;
  t[2].vals = (double *)B_vals;
  int status = taco_drive(&job, t);
  *result = (struct result){.size = 0};
  if (status == TACO_OK)
    *result = (struct result){taco_entries(t), {t->dims[0], t->dims[1]}, t->pos[1], t->crd[1],
        t->vals, t->fill.as_float64};
  taco_finish(&job, status == TACO_OK ? t : NULL);
  return status;
}

void free_result(struct result *result) {
  free(result->pos2);
  free(result->crd2);
  free(result->vals);
  *result = (struct result){.size = 0};
}

// Takes the extents of one of the caller's tensors.
static int taco_read_shape(taco_storage *t, const taco_tensor_t *from) {
  if (from->order != taco_order(t)) return TACO_BAD_SHAPE;
  for (int mode = 0; mode < taco_order(t); mode++)
    if ((t->dims[mode] = from->dimensions[mode]) < 0) return TACO_BAD_EXTENT;
  return TACO_OK;
}

// Returns 32-bit indices in 64 bits, or zeros if there are none.
static int64_t *taco_widen(taco_job *job, const void *owner, const void *narrow, int64_t count) {
  int64_t *wide = taco_allocate(job, owner, count, sizeof *wide);
  for (int64_t n = 0; wide && n < count; n++) wide[n] = narrow ? ((const int32_t *)narrow)[n] : 0;
  return wide;
}

// Makes t one of the caller's tensors, or with empty one that holds only its fill.
static int taco_import(taco_job *job, taco_storage *t, const taco_tensor_t *from, bool empty) {
  int status = taco_read_shape(t, from);
  if (status != TACO_OK) return status;
  int64_t nodes = 1;
  for (int level = 0; level < taco_order(t); level++) {
    if (t->levels[level] == 'd') {
      if ((nodes = taco_product(nodes, taco_extent(t, level))) == INT64_MAX) return TACO_NO_MEMORY;
      continue;
    }
    if (taco_has_pos(t, level)) {
      t->pos[level] = taco_widen(job, t, empty ? NULL : from->indices[level][0], nodes + 1);
      if (!t->pos[level]) return TACO_NO_MEMORY;
      nodes = t->pos[level][nodes];
    }
    t->crd[level] = empty ? NULL : from->indices[level][1];
    if (t->wide[level] && !(t->crd[level] = taco_widen(job, t, t->crd[level], nodes)))
      return TACO_NO_MEMORY;
  }
  t->vals = from->vals;
  if (empty) {
    if (!(t->vals = taco_allocate(job, t, nodes, t->size))) return TACO_NO_MEMORY;
    taco_set(t->vals, nodes, t->size, &t->fill);
  }
  return TACO_OK;
}

// Gives an operand a copy of its values if they overlap the result's, since a kernel's
// arrays are all restrict.
static int taco_set_apart(taco_job *job, taco_storage *operand, const taco_storage *result) {
  if (!result->vals) return TACO_OK;
  uintptr_t read = (uintptr_t)operand->vals, written = (uintptr_t)result->vals;
  size_t bytes = (size_t)taco_entries(operand) * operand->size;
  if (read + bytes <= written || written + (size_t)taco_entries(result) * result->size <= read) return TACO_OK;
  void *copy = taco_allocate(job, operand, taco_entries(operand), operand->size);
  if (!copy) return TACO_NO_MEMORY;
  operand->vals = memcpy(copy, operand->vals, bytes);
  return TACO_OK;
}

// Runs the driver on the caller's operands. A result that is one of them may start empty.
static int taco_enter(taco_job *job, taco_storage *t, taco_tensor_t *const *given) {
  int status = taco_read_shape(t, given[0]);
  for (int n = 1; n < taco_tensors && status == TACO_OK; n++) {
    status = taco_import(job, &t[n], given[n], given[n] == given[0] && !given[0]->vals);
    if (status == TACO_OK) status = taco_set_apart(job, &t[n], t);
  }
  job->shaped = true;
  if (status == TACO_OK) status = taco_drive(job, t);
  if (status == TACO_OK && taco_reports_fill && given[0]->fill_value)
    memcpy(given[0]->fill_value, &t->fill, t->size);
  return status;
}

// Shortens 64-bit indices to 32 bits, where they lie.
static void taco_narrow(void *indices, int64_t count) {
  for (size_t n = 0; n < (size_t)count; n++) {
    int64_t wide;
    memcpy(&wide, (char *)indices + 8 * n, 8);
    memcpy((char *)indices + 4 * n, &(int32_t){(int32_t)wide}, 4);
  }
}

// Hands a result's arrays to the caller, if all has gone well, and ends the job.
static int taco_export(taco_job *job, int status, taco_tensor_t *to, taco_storage *t) {
  if (status == TACO_OK && taco_entries(t) > INT32_MAX) status = TACO_BAD_EXTENT;
  if (status == TACO_OK) {
    to->vals = t->vals;
    to->vals_size = (int32_t)taco_entries(t);
    for (int level = taco_order(t); level-- > 0;) { // upwards, since the levels above give the sizes
      if (t->levels[level] == 'd') continue;
      if (t->wide[level]) taco_narrow(t->crd[level], taco_positions(t, level));
      to->indices[level][1] = t->crd[level];
      if (!taco_has_pos(t, level)) continue;
      taco_narrow(t->pos[level], taco_positions(t, level - 1) + 1);
      to->indices[level][0] = (uint8_t *)t->pos[level];
    }
  }
  taco_finish(job, status == TACO_OK ? t : NULL);
  return status;
}

// Computes a fresh result: all of it, or at least its index.
static int taco_evaluate(taco_tensor_t *const *given, bool index_only) {
  taco_job job = {.part = index_only ? taco_index_only : taco_whole};
  taco_storage t[taco_tensors];
  taco_describe(t);
  return taco_export(&job, taco_enter(&job, t, given), given[0], t);
}

// Computes only the values of a sparse result, whose pattern follows from the operands' patterns.
static int taco_compute_values(taco_tensor_t *const *given) {
  taco_job job = {.part = taco_values_only};
  taco_storage t[taco_tensors];
  taco_describe(t);
  int status = given[0]->vals ? taco_import(&job, t, given[0], false) : TACO_BAD_PATTERN;
  if (status == TACO_OK) status = taco_enter(&job, t, given);
  taco_finish(&job, NULL);
  return status;
}

const char signature[] = "float64[ds] float64[ds] float64[ds]";

int assemble(taco_tensor_t *C, taco_tensor_t *A, taco_tensor_t *B) {
  return taco_evaluate((taco_tensor_t *[]){C, A, B}, true);
}

int compute(taco_tensor_t *C, taco_tensor_t *A, taco_tensor_t *B) {
  return taco_compute_values((taco_tensor_t *[]){C, A, B});
}

int evaluate(taco_tensor_t *C, taco_tensor_t *A, taco_tensor_t *B) {
  return taco_evaluate((taco_tensor_t *[]){C, A, B}, false);
}

// These two are weak, so that several written files, or the caller, may define them.
#if !defined(TACO_C_HEADERS) && defined(__GNUC__)
#define TACO_C_HEADERS
// Returns a tensor with no arrays yet, or NULL. It lies in one block of memory.
__attribute__((weak)) taco_tensor_t *init_taco_tensor_t(
    int32_t order, int32_t csize, int32_t *dimensions, int32_t *mode_ordering,
    taco_mode_t *mode_types) {
  size_t n = order > 0 ? (size_t)order : 0;
  taco_tensor_t *t = calloc(1, sizeof *t + n * (3 * sizeof(void *) + 8 + sizeof *mode_types));
  if (!t) return NULL;
  t->order = order;
  t->csize = csize;
  t->indices = (uint8_t ***)(t + 1);
  uint8_t **arrays = (uint8_t **)(t->indices + n);
  t->dimensions = (int32_t *)(arrays + 2 * n);
  t->mode_ordering = t->dimensions + n;
  t->mode_types = (taco_mode_t *)(t->mode_ordering + n);
  for (size_t k = 0; k < n; k++) {
    t->indices[k] = arrays + 2 * k;
    t->dimensions[k] = dimensions[k];
    t->mode_ordering[k] = mode_ordering[k];
    t->mode_types[k] = mode_types[k];
  }
  return t;
}

// Frees such a tensor, but not its positions, coordinates or values.
__attribute__((weak)) void deinit_taco_tensor_t(taco_tensor_t *t) { free(t); }
#endif

#endif
