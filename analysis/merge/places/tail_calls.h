/*
 * A function that ends in a call may jump instead, and is then missing from the stack. Optimisers
 * do that to many a launch. This puts such functions back, from what their callers are known to
 * call.
 */
#pragma once

#include "analysis/merge/places/binaries.h"

struct skipped {
    json_t *callee; /* a frame at the start of what was called, if that is not on the stack */
    /* Each way from there to the next frame, as the frames of its jumps, innermost first. */
    json_t *ways;
};

/*
 * What lies between `frame` and `inner`, the one before it. `inner` is NULL if that is not in the
 * user's code, and `call` then names the CUDA function that was reached.
 */
struct skipped skipped_between(struct binaries *binaries, const json_t *frame, const json_t *inner,
                               const char *call);
void skipped_free(struct skipped *skipped);
