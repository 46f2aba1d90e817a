/* Asks the driver about a launch that has not been seen before, and files it in the catalog. */
#pragma once

#include "analysis/core/catalog.h"
#include "shim/call.h"

/* NULL if a query fails or the catalog is full. */
struct shape *describe_launch(const struct call *call, const struct launch *launch,
                              unsigned context);
/* Raises invalid-launch, and waits briefly until it is logged: the host may abort next. */
void describe_refusal(const struct call *call, const struct launch *launch, unsigned context);
/* The same for capture-escape: the thread is capturing, and this launch is outside the capture. */
void describe_escape(const struct call *call, const struct launch *launch, struct lane lane);
/* Notes that a handle is a CUfunction, which saves asking the driver the wrong way. */
void describe_expect_function(CUfunction function);
