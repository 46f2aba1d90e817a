/* Works out what the host was doing in an idle gap, once the call that ends it is known. */
#pragma once

#include "analysis/run/run.h"

enum {
    LARGE_COPY_BYTES = 256 << 10
};

static inline bool is_large(struct gap_edge edge, enum stream_op op)
{
    return edge.op == op && edge.bytes >= LARGE_COPY_BYTES;
}

/* Call after the run has counted the work. The gap before a blocking call ends with its wait. */
void gap_add_work(struct run *run, struct gpu_watch *gpu, const struct event *event,
                  unsigned thread);
/* While the poller dozes or is late, only the call that ends a gap tells how long it was. */
void gap_catch_up(struct gpu_watch *gpu, uint64_t at);
/* The host came out of its own code at `at`. Stacks seen within the call are left to the caller. */
void gap_end(struct run *run, struct gpu_watch *gpu, struct gap_edge after, uint64_t at);
/* JAX copies, and PyTorch goes backward, on threads with no Python line. The next line stands in.
 */
void place_host_work(struct run *run, struct gpu_watch *gpu, struct site *site, uint64_t at);
/* NULL for a site with no Python line, in a process whose other sites have one. */
struct site *users_site(struct watch *watch, struct site *site);
