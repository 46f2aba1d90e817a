/* Copies whose cost is not in moving the data: floods of small ones, and large ones that block. */
#pragma once

#include "analysis/run/run.h"

enum {
    /* Over PCIe, a copy of this size takes as long again as an empty one. */
    SMALL_COPY_BYTES = 64 << 10,
};

static inline bool is_small_copy(struct gap_edge edge)
{
    return edge.op > OP_KERNEL && edge.op < OP_GRAPH && edge.bytes <= SMALL_COPY_BYTES;
}

/* Call for each copy and memset, before the run takes it in. */
void copies_add(struct run *run, const struct event *event);
/* Whether the wait is for one of many small copies in a row. Call before the run takes it in. */
bool is_tiny_copy_wait(const struct run *run, const struct event *event, unsigned thread);
/* Counts a small copy that is no hidden sync. `site` may be NULL. Returns the claim of the line
 * that such copies were last seen at, or NULL. */
struct claim *copies_count_small(struct run *run, struct gpu_watch *gpu, struct site *site,
                                 uint64_t bytes);
/* Charges that line for those since the last poll. */
void copies_settle(struct run *run, struct gpu_watch *gpu, uint64_t at, bool has_rivals);
/* Charges a large blocking copy with what a fix would gain. Polls saw `seen_ns` of it. */
void copies_add_large(struct run *run, struct gpu_watch *gpu, const struct event *event,
                      struct claim *claim, uint64_t seen_ns, uint64_t polls);
