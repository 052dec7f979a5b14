/* The types that CNRT and mlu-ops share. */
#include <stddef.h>
#include <stdint.h>

typedef struct { uint32_t x, y, z; } cnrtDim3_t;
typedef enum { cnrtFuncTypeMutable = -1, cnrtFuncTypeBlock = 1, cnrtFuncTypeUnion16 = 64 } cnrtFunctionType_t;
typedef int mluOpStatus_t;
#define MLUOP_WIN_API
