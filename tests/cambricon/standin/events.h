/* mlu-ops's internal events. */
#include "cnrt.h"

typedef struct { uint32_t idx[4], event_type; void *internal_fields; } mluOpSubscriber_t;
struct mluOpEventParamCnrtInvokeKernel { const void *kernel; cnrtDim3_t dim; cnrtFunctionType_t ktype; void **args; };
