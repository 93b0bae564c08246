// The fixed part of a written file: what a driver needs around its kernels.
//
// Blank lines part the definitions, and a file gets only those that it reaches. So
// a definition holds no blank line, and no comment names one that comes later. This
// first paragraph is never printed. The printer declares the type of a fill and the
// greatest order beforehand, and adds the user's prefix to every name in lower case.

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

// Makes one tensor what another is, and the owner of its arrays.
static void taco_assign(taco_job *job, taco_storage *to, const taco_storage *from) {
  taco_free(job, to);
  *to = *from;
  for (size_t n = 0; n < job->used; n++)
    if (job->blocks[n].owner == from) job->blocks[n].owner = to;
}

static bool taco_same_shape(const taco_storage *a, const taco_storage *b) {
  return memcmp(a->dims, b->dims, sizeof a->dims) == 0;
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

static void taco_set_crd(taco_storage *t, int level, int64_t p, int64_t coordinate) {
  if (t->wide[level]) ((int64_t *)t->crd[level])[p] = coordinate;
  else ((int32_t *)t->crd[level])[p] = (int32_t)coordinate;
}

static char *taco_val(const taco_storage *t, int64_t p) {
  return (char *)t->vals + (size_t)p * t->size;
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

// Returns the number of coordinates in a window, or -1 if it does not lie within the extent.
static int64_t taco_window(int64_t lo, int64_t hi, int64_t step, int64_t extent) {
  if (lo < 0 || hi < 0 || step < 1 || hi > extent) return -1;
  return hi > lo ? (hi - lo - 1) / step + 1 : 0;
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

// Allocates a dense tensor that has no values yet, and sets them to any background.
static bool taco_dense(taco_job *job, taco_storage *t, const void *background) {
  int64_t count = 1;
  for (int level = 0; level < taco_order(t); level++)
    count = taco_product(count, taco_extent(t, level));
  if (!t->vals && !(t->vals = taco_allocate(job, t, count, t->size))) return false;
  if (background) taco_set(t->vals, count, t->size, background);
  return true;
}

// Gives each chunk a copy of a dense result. The first one gets the result itself.
static bool taco_share(taco_job *job, const taco_storage *t) {
  job->chunks[0].share = t->vals;
  for (int n = 1; n < job->chunk_count; n++) {
    if (!(job->chunks[n].share = taco_allocate(job, job, taco_entries(t), t->size))) return false;
    memcpy(job->chunks[n].share, t->vals, (size_t)taco_entries(t) * t->size);
  }
  return true;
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

static bool taco_allocate_list(taco_job *job, const void *owner, taco_storage *list, int64_t count) {
  if (!(list->pos[0] = taco_zeros(job, owner, 2, sizeof(int64_t)))) return false;
  list->pos[0][1] = count;
  for (int level = 0; level < taco_order(list); level++)
    if (!(list->crd[level] = taco_allocate(job, owner, count, taco_width(list, level)))) return false;
  list->vals = taco_allocate(job, owner, count, list->size);
  return list->vals != NULL;
}

// Lists the entries of a tensor, with the given mode of it in each level.
static bool taco_list(taco_job *job, taco_storage *list, const taco_storage *t, const int *modes) {
  int order = taco_order(t), place[taco_max_order] = {0};
  int64_t count = taco_entries(t);
  *list = *t;
  for (int level = 0; level < order; level++) {
    list->levels[level] = level == 0 ? 'u' : 'c';
    list->modes[level] = modes[level];
    list->wide[level] = taco_extent(list, level) > INT32_MAX;
    place[modes[level]] = level;
  }
  if (!taco_allocate_list(job, list, list, count)) return false;
  if (count == 0) return true;
  memcpy(list->vals, t->vals, (size_t)count * t->size);
  for (int level = 0; level < order; level++) {
    for (int64_t p = 0, entry = 0; entry < count; p++) {
      int64_t coordinate = t->levels[level] == 'd' ? p % taco_extent(t, level) : taco_crd(t, level, p);
      for (int64_t end = taco_descend(t, level + 1, order, p + 1); entry < end; entry++)
        taco_set_crd(list, place[t->modes[level]], entry, coordinate);
    }
  }
  return true;
}

// Makes the coordinates in one level of a list run backwards.
static void taco_reverse(taco_storage *list, int level) {
  for (int64_t p = 0; p < list->pos[0][1]; p++)
    taco_set_crd(list, level, p, taco_extent(list, level) - 1 - taco_crd(list, level, p));
}

// Copies entry q of one list to place p of another, or of the same.
static void taco_move(taco_storage *to, int64_t p, const taco_storage *from, int64_t q) {
  for (int level = 0; to->levels[level]; level++) taco_set_crd(to, level, p, taco_crd(from, level, q));
  memmove(taco_val(to, p), taco_val(from, q), to->size);
}

// Returns the first level, from the given one on, in which entry p differs from the one before.
static int taco_branch(const taco_storage *list, int level, int64_t p) {
  while (list->levels[level] && taco_crd(list, level, p) == taco_crd(list, level, p - 1)) level++;
  return level;
}

static bool taco_sorted_from(const taco_storage *list, int first) {
  for (int64_t p = 1; p < list->pos[0][1]; p++) {
    int level = taco_branch(list, first, p);
    if (list->levels[level] && taco_crd(list, level, p) < taco_crd(list, level, p - 1)) return false;
  }
  return true;
}

// Sorts a list stably, a digit at a time, passing over the last levels if they are in order.
static bool taco_sort(taco_job *job, taco_storage *list) {
  enum { bits = 11, mask = (1 << bits) - 1 };
  int64_t count = list->pos[0][1];
  int level = 0;
  while (!taco_sorted_from(list, level)) level++;
  taco_storage spare = *list;
  if (level > 0 && !taco_allocate_list(job, list, &spare, count)) return false;
  while (level-- > 0) {
    for (int shift = 0; shift < 63 && (taco_extent(list, level) - 1) >> shift > 0; shift += bits) {
      int64_t next[mask + 2] = {0};
      for (int64_t p = 0; p < count; p++) next[(taco_crd(list, level, p) >> shift & mask) + 1]++;
      for (int digit = 0; digit < mask; digit++) next[digit + 1] += next[digit];
      for (int64_t p = 0; p < count; p++)
        taco_move(&spare, next[taco_crd(list, level, p) >> shift & mask]++, list, p);
      taco_storage sorted = spare;
      spare = *list;
      *list = sorted;
    }
  }
  return true;
}

// Builds the fibers of a level under so many parents, and moves each entry's place down to it.
static bool taco_compress(taco_job *job, taco_storage *t, int level, int64_t parents,
    const taco_storage *list, int64_t *places) {
  int64_t *pos = t->pos[level] = taco_zeros(job, t, parents + 1, sizeof *pos), nodes = 0;
  if (!pos) return false;
  int last = level; // a level with repeats has a node for each of the singleton's that ends its run
  while (t->levels[last] == 'u' || t->levels[last] == 'c') last++;
  for (int64_t p = 0; p < list->pos[0][1]; p++) {
    if (p == 0 || taco_branch(list, 0, p) <= last) {
      pos[places[p] + 1]++;
      nodes++;
    }
    places[p] = nodes - 1;
  }
  for (int64_t parent = 0; parent < parents; parent++) pos[parent + 1] += pos[parent];
  return true;
}

// Builds a tensor from a sorted list without repeats, and frees the list.
static bool taco_pack(taco_job *job, taco_storage *t, const taco_storage *list) {
  int64_t count = list->pos[0][1], nodes = 1;
  int64_t *places = taco_zeros(job, list, count, sizeof *places);
  if (!places) return false;
  for (int level = 0; level < taco_order(t); level++) {
    if (t->levels[level] == 'd') {
      if ((nodes = taco_product(nodes, taco_extent(t, level))) == INT64_MAX) return false;
      for (int64_t p = 0; p < count; p++)
        places[p] = places[p] * taco_extent(t, level) + taco_crd(list, level, p);
      continue;
    }
    if (taco_has_pos(t, level)) {
      if (!taco_compress(job, t, level, nodes, list, places)) return false;
      nodes = t->pos[level][nodes];
    }
    if (!(t->crd[level] = taco_allocate(job, t, nodes, taco_width(t, level)))) return false;
    for (int64_t p = 0; p < count; p++) taco_set_crd(t, level, places[p], taco_crd(list, level, p));
  }
  if (!(t->vals = taco_allocate(job, t, nodes, t->size))) return false;
  if (nodes > count) taco_set(t->vals, nodes, t->size, &t->fill);
  for (int64_t p = 0; p < count; p++) memcpy(taco_val(t, places[p]), taco_val(list, p), t->size);
  taco_free(job, list);
  return true;
}

// Returns the position in a tensor of entry p of a list, or -1 if it is not stored.
static int64_t taco_locate(const taco_storage *t, const taco_storage *list, int64_t p) {
  int64_t begin = 0, end = 1;
  for (int level = 0; level < taco_order(t); level++) {
    int64_t first = taco_descend(t, level, level + 1, begin);
    int64_t stop = taco_descend(t, level, level + 1, end);
    begin = taco_find(t, level, first, stop, taco_crd(list, level, p));
    end = taco_find(t, level, first, stop, taco_crd(list, level, p) + 1);
    if (begin == end) return -1;
  }
  return begin;
}
