/* The kernel nodes of executable graphs. A replay is one increment; nodes catch up when asked. */
#pragma once

#include "analysis/core/event.h"

enum {
    MAX_GRAPH_NODES = 1 << 19
}; /* of all live graphs together */

struct ledger;

struct graphs {
    struct graph *table;
    size_t nodes;
};

/* Takes the EVENT_GRAPH kinds. */
void graphs_change(struct ledger *ledger, const struct event *event);
void graphs_launch(struct ledger *ledger, uint64_t id);
/* Credits every replay so far to its kernels. */
void graphs_settle(struct ledger *ledger, uint64_t time);
