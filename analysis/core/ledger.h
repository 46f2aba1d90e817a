/* The state of a run: events go in, and counts and findings accumulate. */
#pragma once

#include "analysis/core/findings.h"
#include "analysis/core/gaps.h"
#include "analysis/core/graphs.h"
#include "analysis/core/habits.h"
#include "analysis/core/streams.h"
#include "analysis/core/suppressions.h"
#include "analysis/core/thresholds.h"
#include "analysis/core/window.h"

enum sync_kind {
    SYNC_STREAM,
    SYNC_EVENT,
    SYNC_DEVICE,
    SYNC_COPY,
    SYNC_ALLOC,
    SYNC_KINDS,
};

/* What is fixed when CUDA starts. */
struct ledger_setup {
    int connections, copy_connections;
    bool blocking_launches;
    bool timing;
    rule_set disabled;
    struct thresholds thresholds;
};

struct ledger {
    struct ledger_setup setup;
    uint64_t launches, captured, refused, graph_launches, graph_kernels;
    struct kernel *kernels, *last_kernel;
    size_t kernel_count, variant_count;
    /* As of the last review. */
    double gpu_ns;           /* estimated, outside graphs */
    uint64_t timed_launches; /* that the estimate covers */
    bool gpu_is_shared;      /* with other processes, to judge by the samples */

    /* Launches that follow one another closely, and the host's time over them. */
    uint64_t first_launch_at, last_launch_at, launches_then;
    uint64_t flood_launches, flood_ns;

    struct streams streams;
    struct graphs graphs;
    struct habits habits;
    struct window window;
    struct findings findings;
    struct suppressions suppressions;
    struct {
        uint64_t count, blocked_ns;
    } syncs[SYNC_KINDS];
    uint64_t gaps[GAP_COUNT];

    /* If set, called for each launch after its connection is known. */
    void (*on_launch)(const struct event *event, const struct stream *stream);
};

void ledger_start(struct ledger *ledger, const struct ledger_setup *setup);
/* `thread` is a small number that tells the host's threads apart. */
void ledger_add(struct ledger *ledger, const struct event *event, unsigned thread);
/* Counts one case of a finding that no event carries. Returns whether the finding is new. */
bool ledger_raise(struct ledger *ledger, const struct verdict *verdict,
                  const struct example *example);
uint64_t ledger_gap(const struct ledger *ledger, enum gap gap);
/* Work that the host has issued so far: the clock by which a run's phases are told apart. */
uint64_t ledger_progress(const struct ledger *ledger);
