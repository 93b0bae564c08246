// What a driver needs for formats with parts, under the rules of driver.c, which it follows.

// The parts of a format. A pair of equal modes is no part.
typedef struct {
  int64_t block[taco_max_order]; // by mode; 0 stands for 1
  int symmetric[2]; // only the entries whose coordinate in the first mode is no less than in the second are kept
  int relative[2]; // the first mode's coordinates are kept less the second's
  size_t narrow; // the bytes of a coordinate in the last level that has any, or 0
  bool pattern; // one value stands for all
  bool nofill; // a value that equals the fill is no entry
} taco_structure;

static int64_t taco_side(const taco_structure *s, int mode) { return s->block[mode] ? s->block[mode] : 1; }

// Makes levels the plain tensor of t's blocks, each of which is one value.
static void taco_blocks(taco_storage *levels, const taco_storage *t, const taco_structure *s) {
  *levels = *t;
  if (t->dims[s->relative[1]] > t->dims[s->relative[0]]) levels->dims[s->relative[0]] = t->dims[s->relative[1]];
  for (int mode = 0; mode < taco_order(t); mode++) {
    levels->dims[mode] = (levels->dims[mode] + taco_side(s, mode) - 1) / taco_side(s, mode);
    levels->size *= (size_t)taco_side(s, mode);
  }
}

// Returns how many values a tensor keeps.
static int64_t taco_values(const taco_storage *t, const taco_structure *s) {
  taco_storage levels;
  taco_blocks(&levels, t, s);
  return s->pattern ? 1 : taco_entries(&levels) * (int64_t)(levels.size / t->size);
}

static int taco_last_sparse(const taco_storage *t) {
  int level = taco_order(t) - 1;
  while (t->levels[level] == 'd') level--;
  return level;
}

// Starts an empty list like t, with room for so many entries, and the given mode in each level.
static bool taco_start_list(taco_job *job, taco_storage *list, const taco_storage *t, const int *modes, int64_t room) {
  *list = *t;
  for (int level = 0; level < taco_order(t); level++) {
    list->levels[level] = level == 0 ? 'u' : 'c';
    list->modes[level] = modes[level];
    list->wide[level] = true;
  }
  if (!taco_allocate_list(job, list, list, room)) return false;
  list->pos[0][1] = 0;
  return true;
}

// Adds an entry to a list. Its coordinates are by mode.
static void taco_add(taco_storage *list, const int64_t *coordinates, const void *value) {
  int64_t p = list->pos[0][1]++;
  for (int level = 0; list->levels[level]; level++) taco_set_crd(list, level, p, coordinates[list->modes[level]]);
  memcpy(taco_val(list, p), value, list->size);
}

// Gets the coordinates of a list's entry, by mode.
static void taco_get(const taco_storage *list, int64_t p, int64_t *coordinates) {
  for (int level = 0; list->levels[level]; level++) coordinates[list->modes[level]] = taco_crd(list, level, p);
}

static void taco_mirror(int64_t *coordinates, const taco_structure *s) {
  int64_t first = coordinates[s->symmetric[0]];
  coordinates[s->symmetric[0]] = coordinates[s->symmetric[1]];
  coordinates[s->symmetric[1]] = first;
}

// Lists the entries of a tensor that has parts, with the given mode of it in each level.
static bool taco_expand(taco_job *job, taco_storage *list, const taco_storage *t, const int *modes,
    const taco_structure *s) {
  taco_storage levels, nodes;
  taco_blocks(&levels, t, s);
  int64_t count = taco_entries(&levels), each = (int64_t)(levels.size / t->size);
  if (s->narrow) {
    int last = taco_last_sparse(t);
    int64_t length = taco_positions(&levels, last), *wide = taco_allocate(job, &levels, length, sizeof *wide);
    if (!wide) return false;
    for (int64_t p = 0; p < length; p++)
      wide[p] = s->narrow == 1 ? ((const int8_t *)t->crd[last])[p] : ((const int16_t *)t->crd[last])[p];
    levels.crd[last] = wide;
    levels.wide[last] = true;
  }
  levels.size = 1; // only their coordinates are wanted
  if (!(levels.vals = taco_zeros(job, &levels, count, 1)) || !taco_list(job, &nodes, &levels, t->modes) ||
      !taco_start_list(job, list, t, modes, taco_product(count, s->symmetric[0] != s->symmetric[1] ? 2 * each : each)))
    return false;
  for (int64_t p = 0; p < count * each; p++) {
    int64_t at[taco_max_order] = {0}, offset = p % each;
    taco_get(&nodes, p / each, at);
    for (int level = taco_order(t); level-- > 0;) {
      int64_t side = taco_side(s, t->modes[level]);
      at[t->modes[level]] = at[t->modes[level]] * side + offset % side;
      offset /= side;
    }
    if (s->relative[0] != s->relative[1]) at[s->relative[0]] += at[s->relative[1]];
    const char *value = taco_val(t, s->pattern ? 0 : p);
    bool is_entry = at[s->symmetric[0]] >= at[s->symmetric[1]] && (!s->nofill || memcmp(value, &t->fill, t->size) != 0);
    for (int mode = 0; mode < taco_order(t); mode++) is_entry = is_entry && at[mode] >= 0 && at[mode] < t->dims[mode];
    if (is_entry) taco_add(list, at, value);
    if (is_entry && at[s->symmetric[0]] != at[s->symmetric[1]]) {
      taco_mirror(at, s);
      taco_add(list, at, value);
    }
  }
  taco_free(job, &levels);
  taco_free(job, &nodes);
  return true;
}

// How far apart two values are: 0 if they are the same, and NaN if that cannot be said.
typedef double taco_distance(const void *a, const void *b);

// Returns a sorted list's value at some coordinates.
static const void *taco_element(const taco_storage *list, const int64_t *at) {
  int64_t begin = 0, end = list->pos[0][1];
  for (int level = 0; list->levels[level]; level++) {
    begin = taco_find(list, level, begin, end, at[list->modes[level]]);
    end = taco_find(list, level, begin, end, at[list->modes[level]] + 1);
  }
  return begin < end ? taco_val(list, begin) : (const char *)&list->fill;
}

// Tells whether the entries of a sorted list are symmetric, but for a share of their own size, or of
// the geometric mean of the diagonal's elements in their row and their column.
static bool taco_is_symmetric(const taco_storage *list, const taco_structure *s, taco_distance *distance, double share) {
  const taco_value zero = {{0}};
  for (int64_t p = 0; p < list->pos[0][1]; p++) {
    int64_t at[taco_max_order] = {0};
    taco_get(list, p, at);
    taco_mirror(at, s);
    const void *image = taco_element(list, at);
    double apart = distance(taco_val(list, p), image), scale = 0;
    double sizes[] = {distance(taco_val(list, p), &zero), distance(image, &zero), 1};
    for (int n = 0; n < 2 && apart != 0; n++) {
      taco_get(list, p, at);
      at[s->symmetric[n]] = at[s->symmetric[1 - n]];
      sizes[2] *= sqrt(distance(taco_element(list, at), &zero));
    }
    for (int n = 0; n < 3; n++)
      if (sizes[n] > scale && !isinf(sizes[n])) scale = sizes[n];
    if (!(apart <= share * scale)) return false;
  }
  return true;
}

// Lists the values that a tensor with parts keeps of a list's entries, at the coordinates of their blocks,
// which are moved up by a bias so that none is negative. Each has its offset in the block before it.
static bool taco_list_blocks(taco_job *job, taco_storage *kept, const taco_storage *t, const taco_storage *list,
    const taco_structure *s, taco_distance *distance, int64_t bias) {
  taco_storage levels;
  taco_blocks(&levels, t, s);
  levels.dims[s->relative[0]] += bias;
  levels.size = sizeof(int64_t) + t->size;
  if (!taco_start_list(job, kept, &levels, t->modes, list->pos[0][1])) return false;
  for (int64_t p = 0; p < list->pos[0][1]; p++) {
    int64_t at[taco_max_order] = {0};
    struct { int64_t offset; taco_value value; } placed = {0, {{0}}};
    taco_get(list, p, at);
    if (at[s->symmetric[0]] < at[s->symmetric[1]] || (s->nofill && distance(taco_val(list, p), &t->fill) == 0)) continue;
    if (bias) at[s->relative[0]] += bias * taco_side(s, s->relative[0]) - at[s->relative[1]];
    for (int level = 0; level < taco_order(t); level++) {
      int64_t side = taco_side(s, t->modes[level]);
      placed.offset = placed.offset * side + at[t->modes[level]] % side;
      at[t->modes[level]] /= side;
    }
    memcpy(&placed.value, taco_val(list, p), t->size);
    taco_add(kept, at, &placed);
  }
  return taco_sort(job, kept);
}

// Keeps a tensor's last coordinates in fewer bytes, where they lie, if they fit.
static bool taco_make_narrow(taco_storage *t, const taco_storage *levels, const taco_structure *s) {
  int last = taco_last_sparse(t);
  for (int64_t p = 0, limit = s->narrow == 1 ? 128 : 32768; p < taco_positions(levels, last); p++) {
    int64_t coordinate = taco_crd(levels, last, p);
    if (coordinate < -limit || coordinate >= limit) return false;
    if (s->narrow == 1) memcpy((char *)t->crd[last] + p, &(int8_t){(int8_t)coordinate}, 1);
    else memcpy((char *)t->crd[last] + 2 * p, &(int16_t){(int16_t)coordinate}, 2);
  }
  return true;
}

// Leaves the one value of a pattern first among its values, if it has only one.
static int taco_make_pattern(taco_job *job, taco_storage *t, const taco_structure *s, taco_distance *distance) {
  taco_structure apart = *s;
  taco_storage list;
  apart.pattern = false;
  if (!taco_expand(job, &list, t, t->modes, &apart)) return TACO_NO_MEMORY;
  for (int64_t p = 0; p < list.pos[0][1]; p++) {
    if (distance(taco_val(&list, p), list.vals) != 0) return TACO_BAD_PATTERN;
    memcpy(t->vals, list.vals, t->size);
  }
  taco_free(job, &list);
  return TACO_OK;
}

// Builds a tensor that has parts from a sorted list without repeats, and frees the list.
static int taco_pack_parts(taco_job *job, taco_storage *t, const taco_storage *list, const taco_structure *s,
    taco_distance *distance) {
  bool is_relative = s->relative[0] != s->relative[1];
  int64_t bias = is_relative ? t->dims[s->relative[1]] / taco_side(s, s->relative[0]) + 1 : 0;
  taco_storage kept, nodes, levels;
  taco_blocks(&levels, t, s);
  if (!taco_list_blocks(job, &kept, t, list, s, distance, bias)) return TACO_NO_MEMORY;
  int64_t count = kept.pos[0][1], each = (int64_t)(levels.size / t->size);
  levels.size = sizeof(int64_t); // a block's value is where its entries start among those kept, plus one
  memset(&levels.fill, 0, sizeof levels.fill);
  if (!taco_start_list(job, &nodes, &levels, t->modes, count)) return TACO_NO_MEMORY;
  for (int64_t p = 0; p < count; p++) {
    int64_t at[taco_max_order] = {0};
    taco_get(&kept, p, at);
    at[s->relative[0]] -= bias;
    if (p == 0 || taco_branch(&kept, 0, p) < taco_order(t)) taco_add(&nodes, at, &(int64_t){p + 1});
  }
  if (!taco_pack(job, &levels, &nodes)) return TACO_NO_MEMORY;
  taco_storage whole = *t;
  int64_t blocks = taco_entries(&levels), room = taco_product(blocks > 0 ? blocks : 1, each);
  taco_assign(job, t, &levels);
  memcpy(t->dims, whole.dims, sizeof t->dims);
  t->size = whole.size;
  t->fill = whole.fill;
  if (!(t->vals = taco_allocate(job, t, room, t->size))) return TACO_NO_MEMORY;
  taco_set(t->vals, room, t->size, &t->fill);
  for (int64_t block = 0; block < blocks; block++) {
    for (int64_t first = ((int64_t *)levels.vals)[block] - 1, p = first, offset; p >= 0 && p < count; p++) {
      if (p > first && taco_branch(&kept, 0, p) < taco_order(t)) break;
      memcpy(&offset, taco_val(&kept, p), sizeof offset);
      memcpy(taco_val(t, block * each + offset), taco_val(&kept, p) + sizeof offset, t->size);
    }
  }
  for (size_t n = 0; n < job->used; n++)
    if (job->blocks[n].memory == levels.vals) job->blocks[n].owner = &kept;
  taco_free(job, &kept);
  taco_free(job, list);
  if (s->narrow && !taco_make_narrow(t, &levels, s)) return TACO_BAD_EXTENT;
  return s->pattern ? taco_make_pattern(job, t, s, distance) : TACO_OK;
}
