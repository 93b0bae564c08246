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
