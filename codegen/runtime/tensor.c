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
