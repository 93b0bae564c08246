// What lies between TACO's entry points and the driver, under the rules of the file
// beside this one. It is printed after the driver, which it calls.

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

// Allocates a dense result, which has no index to build. It starts at the fill of the nth tensor.
static int taco_assemble_dense(taco_tensor_t *result, int n) {
  taco_job job = {.part = taco_index_only};
  taco_storage t[taco_tensors];
  taco_describe(t);
  int status = taco_read_shape(t, result);
  if (status == TACO_OK && !taco_dense(&job, t, &t[n].fill)) status = TACO_NO_MEMORY;
  return taco_export(&job, status, result, t);
}

// Computes a dense result in the caller's array.
static int taco_compute_dense(taco_tensor_t *const *given) {
  taco_job job = {.part = taco_whole};
  taco_storage t[taco_tensors];
  taco_describe(t);
  if (!given[0]->vals) return TACO_BAD_PATTERN;
  t->vals = given[0]->vals;
  int status = taco_enter(&job, t, given);
  taco_finish(&job, NULL);
  return status;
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

// Computes a sparse result afresh, and puts each of its values in place under the caller's index.
static int taco_compute_afresh(taco_tensor_t *const *given) {
  taco_job job = {.part = taco_whole};
  taco_storage t[taco_tensors], list;
  taco_describe(t);
  taco_storage built = t[0];
  int status = given[0]->vals ? taco_import(&job, &built, given[0], false) : TACO_BAD_PATTERN;
  if (status == TACO_OK) status = taco_enter(&job, t, given);
  if (status == TACO_OK && !taco_list(&job, &list, t, t->modes)) status = TACO_NO_MEMORY;
  if (status == TACO_OK) taco_set(built.vals, taco_entries(&built), t->size, &t->fill);
  for (int64_t p = 0; status == TACO_OK && p < list.pos[0][1]; p++) {
    int64_t place = taco_locate(&built, &list, p);
    if (place < 0) status = TACO_BAD_PATTERN;
    else memcpy(taco_val(&built, place), taco_val(&list, p), t->size);
  }
  taco_finish(&job, NULL);
  return status;
}
