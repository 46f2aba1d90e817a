/* What the benchmark's programs share. They are linked to the fake driver. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_STOP_INSTRUMENTATION
#endif

/*
 * A real driver's pace: so many launches in so long. At the fake's own, the rings would always be
 * full, and the host would do the helper's work.
 */
enum {
    BURST = 250,
    BURST_US = 4 * BURST,
};

#define MUST(call) must(call, #call)

static inline void must(CUresult status, const char *call)
{
    if (status == CUDA_SUCCESS)
        return;
    (void)fprintf(stderr, "%s: error %d\n", call, status);
    exit(1);
}

static inline CUcontext start_driver(void)
{
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

/* The fake starts to keep time at the first timing event, which must not count as the shim's. */
static inline void start_fakes_clock(void)
{
    CUevent event;
    MUST(cuEventCreate(&event, CU_EVENT_DEFAULT));
    MUST(cuEventRecord(event, NULL));
}

/* The pause lets the helper finish the events before this point. */
static inline void set_counting(bool on)
{
    usleep(500000);
    if (on)
        CALLGRIND_START_INSTRUMENTATION;
    else
        CALLGRIND_STOP_INSTRUMENTATION;
}

static inline CUfunction load_kernel(unsigned number, CUmodule *module)
{
    char name[64];
    struct text text = TEXT_IN(name);
    text_addf(&text, "_Z4stepILi%uEEvPf", number);
    CUfunction function;
    MUST(cuModuleLoadData(module, &(struct fake_image){name, 32, 0, 0, 1024, 0}));
    MUST(cuModuleGetFunction(&function, *module, name));
    return function;
}

static inline void launch(CUfunction function, unsigned grid, unsigned shared, CUstream stream)
{
    MUST(cuLaunchKernel(function, grid, 1, 1, 256, 1, 1, shared, stream, NULL, NULL));
}
