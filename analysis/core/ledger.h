/* The state of a run: events go in, and counts and findings accumulate. */
#pragma once

#include "analysis/core/findings.h"
#include "analysis/core/gaps.h"
#include "analysis/core/streams.h"

/* A shape's launches in one grid class, and the findings that each of them counts towards. */
struct variant {
    size_t finding_count;
    struct finding *findings[];
};

enum sync_kind {
    SYNC_STREAM,
    SYNC_EVENT,
    SYNC_DEVICE,
    SYNC_KINDS,
};

struct ledger {
    uint64_t launches, captured, refused, graph_launches;
    struct kernel *kernels, *last_kernel;
    size_t kernel_count;
    struct streams streams;
    struct findings findings;
    struct {
        uint64_t count, blocked_ns;
    } syncs[SYNC_KINDS];
    uint64_t gaps[GAP_COUNT];

    /* If set, called for each launch after its connection is known. */
    void (*on_launch)(const struct event *event, const struct stream *stream);
};

void ledger_start(struct ledger *ledger, int connection_count, rule_set disabled);
void ledger_add(struct ledger *ledger, const struct event *event);
/* Counts a refused launch. Returns whether its finding is new. */
bool ledger_refuse(struct ledger *ledger, const struct verdict *verdict,
                   const struct example *example);
uint64_t ledger_gap(const struct ledger *ledger, enum gap gap);
