/* Asks the driver about a launch that has not been seen before, and files it in the catalog. */
#pragma once

#include "analysis/core/catalog.h"
#include "shim/call.h"

/* A launch as the host gave it. */
struct launch {
    CUfunction function; /* or a CUkernel */
    struct dim grid, block;
    uint32_t dynamic_shared;
    CUstream stream;
    bool cooperative;
    int carveout;
    struct dim cluster;
};

#define LAUNCH(f, gx, gy, gz, bx, by, bz, shared, stream, cooperative)                           \
    (struct launch)                                                                              \
    {                                                                                            \
        f, {gx, gy, gz}, {bx, by, bz}, shared, stream, cooperative, CARVEOUT_DEFAULT, {0, 0, 0}, \
    }

/* NULL if a query fails or the catalog is full. */
struct shape *describe_launch(const struct call *call, const struct launch *launch,
                              unsigned context);
/* Raises invalid-launch, and waits briefly until it is logged: the host may abort next. */
void describe_refusal(const struct call *call, const struct launch *launch, unsigned context);
/* Notes that a handle is a CUfunction, which saves asking the driver the wrong way. */
void describe_expect_function(CUfunction function);
