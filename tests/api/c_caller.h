/* A caller of warpfold.h that is compiled as C. */
#ifndef WARPFOLD_TESTS_API_C_CALLER_H
#define WARPFOLD_TESTS_API_C_CALLER_H

#include "warpfold/warpfold.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sums the float32 values 1 to 6, shaped (2, 3), on `device` into a result of the given shape. */
wf_status sum_in_c(wf_device device, const wf_reduce_options* options, int32_t rank, const int64_t* shape,
                   float result[6]);

#ifdef __cplusplus
}
#endif

#endif
