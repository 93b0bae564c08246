// Included before the written files. It counts their allocations, makes any one of
// them fail, and sends arrays to the test.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long live, until_failure = -1;
static const char *running;

#define REQUIRE(condition)                                 \
  do {                                                     \
    if (!(condition)) {                                    \
      fprintf(stderr, "%s: not %s\n", running, #condition); \
      exit(1);                                             \
    }                                                      \
  } while (0)

static void *counted_realloc(void *old, size_t size) {
  if (until_failure-- == 0 || size > 1 << 30) return NULL;
  live += !old;
  return old ? realloc(old, size) : memset(malloc(size), 0x55, size);
}

static void counted_free(void *memory) {
  live -= !!memory;
  free(memory);
}

#define malloc(size) counted_realloc(NULL, size)
#define realloc counted_realloc
#define calloc(count, size) memset(malloc((count) * (size)), 0, (count) * (size))
#define free counted_free

// Fails each allocation of a call in turn, which must then leave nothing behind.
#define SUCCEED(call)                                    \
  for (long before = live, allowed = 0;; allowed++) {    \
    until_failure = allowed;                             \
    int status = call, failed = until_failure < 0;       \
    until_failure = -1;                                  \
    REQUIRE(status == (failed ? TACO_NO_MEMORY : TACO_OK)); \
    if (!failed) break;                                  \
    REQUIRE(live == before);                             \
  }

// The operands' arrays are of exactly their size, so that the sanitizer sees any overrun.
static void *held[4096];
static int holding;

static inline void *hold(const char *bytes, size_t size) {
  return held[holding++] = memcpy(malloc(size), bytes, size);
}

static inline void let_go(void) {
  while (holding > 0) free(held[--holding]);
  REQUIRE(live == 0);
}

static inline void send(const void *array, int64_t size) {
  fwrite(&size, sizeof size, 1, stdout);
  fwrite(array, 1, (size_t)size, stdout);
}
