/* Asks the driver about a launch that has not been seen before, and files it in the catalog. */
#pragma once

#include "analysis/run/kernels/catalog.h"
#include "shim/driver/call.h"

/* NULL if a query fails or the catalog is full. */
struct configuration *describe_launch(const struct call *call, const struct launch *launch,
                                      unsigned context);
/* Shows the rules a launch that was refused, or left its capture. Returns whether it is a new
 * error. */
bool describe_attempt(const struct call *call, const struct launch *launch, struct stream_ref ref,
                      bool escaped_capture);
/* Notes that a handle is a CUfunction, which saves asking the driver the wrong way. */
void describe_expect_function(CUfunction function);
/* A launch takes either kind of handle, and each kind's queries refuse the other. */
CUfunction function_of(CUfunction handle);
