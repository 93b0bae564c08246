// What a user writes against the entry points, with the values worked out beforehand.
#include <assert.h>
#include <stdio.h>

#define HOLDS(array, type, ...) (memcmp(array, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})) == 0)

// A CSR matrix of 2 by 3, or a sparse vector of 3.
static taco_tensor_t *sparse(int order, int32_t *pos, int32_t *crd, double *vals) {
  int32_t dims[] = {2, 3}, modes[] = {0, 1};
  taco_mode_t kinds[] = {taco_mode_dense, taco_mode_sparse};
  taco_tensor_t *t = init_taco_tensor_t(order, 64, dims + 2 - order, modes, kinds + 2 - order);
  t->indices[order - 1][0] = (uint8_t *)pos;
  t->indices[order - 1][1] = (uint8_t *)crd;
  t->vals = (uint8_t *)vals;
  return t;
}

static void assembles_once_and_computes_again(void) {
  double a[] = {1, 2, 3};
  taco_tensor_t *A = sparse(2, (int32_t[]){0, 2, 3}, (int32_t[]){0, 2, 1}, a);
  taco_tensor_t *B = sparse(2, (int32_t[]){0, 1, 2}, (int32_t[]){2, 0}, (double[]){10, 20});
  taco_tensor_t *C = sparse(2, NULL, NULL, NULL);
  assert(compute(C, A, B) == TACO_BAD_PATTERN);
  assert(assemble(C, A, B) == 0 && C->vals_size == 4);
  assert(HOLDS(C->indices[1][0], int32_t, 0, 2, 4) && HOLDS(C->indices[1][1], int32_t, 0, 2, 0, 1));
  assert(compute(C, A, B) == 0 && HOLDS(C->vals, double, 1, 12, 20, 3));
  a[1] = -10;
  assert(compute(C, A, B) == 0 && HOLDS(C->vals, double, 1, 0, 20, 3));
  B->dimensions[1] = 4;
  assert(evaluate(C, A, B) == TACO_BAD_SHAPE);
  A->dimensions[1] = 4;
  assert(evaluate(C, A, B) == TACO_BAD_SHAPE); // now the result disagrees
  free(C->indices[1][0]), free(C->indices[1][1]), free(C->vals);
  deinit_taco_tensor_t(A), deinit_taco_tensor_t(B), deinit_taco_tensor_t(C);
}

static void notices_a_pattern_that_grows(void) {
  double values[] = {1, 5};
  taco_tensor_t *x = sparse(1, (int32_t[]){0, 2}, (int32_t[]){0, 2}, values), *y = sparse(1, NULL, NULL, NULL);
  assert(fused_compute(y, x) == 0 && HOLDS(y->indices[0][1], int32_t, 0, 2) && HOLDS(y->vals, double, 2, 10));
  assert(large_assemble(y, x) == 0 && y->vals_size == 1);
  values[1] = 0.5;
  assert(large_compute(y, x) == 0 && HOLDS(y->vals, double, 0));
  values[0] = 7;
  assert(large_compute(y, x) == TACO_BAD_PATTERN);
}

static taco_tensor_t *vector(int32_t length, double *vals) {
  taco_tensor_t *t = init_taco_tensor_t(1, 64, &length, (int32_t[]){0}, (taco_mode_t[]){taco_mode_dense});
  t->vals = (uint8_t *)vals;
  return t;
}

static void reads_operands_before_it_overwrites_them(void) {
  enum { length = 37 };
  for (int shift = -1; shift <= 1; shift++) {
    double values[length + 2];
    for (int n = 0; n < length + 2; n++) values[n] = n;
    taco_tensor_t *x = vector(length, values + 1), *y = vector(length, values + 1 + shift);
    assert(triple_compute(y, x) == 0);
    for (int n = 0; n < length; n++) assert(values[n + 1 + shift] == 3 * (n + 1));
    deinit_taco_tensor_t(x), deinit_taco_tensor_t(y);
  }

  double values[] = {1, 2, 3, 0};
  taco_tensor_t *A = sparse(2, (int32_t[]){0, 2, 3}, (int32_t[]){0, 2, 1}, values);
  taco_tensor_t *B = sparse(2, (int32_t[]){0, 1, 1}, (int32_t[]){1}, (double[]){10});
  taco_tensor_t *C = sparse(2, (int32_t[]){0, 3, 4}, (int32_t[]){0, 1, 2, 1}, values);
  assert(compute(C, A, B) == 0 && HOLDS(values, double, 1, 10, 2, 3));
  deinit_taco_tensor_t(A), deinit_taco_tensor_t(B), deinit_taco_tensor_t(C);
}

static void checks_extents(void) {
  const double x[] = {1, 9, 4};
  struct least_result s;
  assert(least_run(&s, (int64_t[]){3}, x) == TACO_OK && s.vals[0] == 4);
  least_free_result(&s);
  assert(least_run(&s, (int64_t[]){1}, x) == TACO_BAD_SHAPE && !s.vals);
  assert(least_run(&s, (int64_t[]){-1}, x) == TACO_BAD_EXTENT);

  struct total_result sum;
  assert(total_run(&sum, (int64_t[]){0}, (int64_t[]){0, 0}, NULL, NULL) == TACO_OK && sum.vals[0] == 0);
  total_free_result(&sum);

  struct repeat_result C;
  assert(repeat_run(&C, (int64_t[]){2}, x, 2) == TACO_OK && C.dims[1] == 2 && HOLDS(C.vals, double, 1, 1, 9, 9));
  repeat_free_result(&C);
  assert(repeat_run(&C, (int64_t[]){3}, x, INT64_C(1) << 62) == TACO_NO_MEMORY);

  struct large_result y;
  assert(large_run(&y, (int64_t[]){INT64_C(1) << 31}, (int64_t[]){0, 0}, NULL, NULL) == TACO_BAD_EXTENT);
  assert(large_run(&y, (int64_t[]){0}, (int64_t[]){0, 0}, NULL, NULL) == TACO_OK && y.size == 0);
  large_free_result(&y);
}

int main(void) {
  assembles_once_and_computes_again();
  notices_a_pattern_that_grows();
  reads_operands_before_it_overwrites_them();
  checks_extents();
  puts("done");
}
