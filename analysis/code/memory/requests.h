/* Adds up the requests that each instruction makes to memory, as a block's warps are walked. */
#pragma once

#include "analysis/code/cycles/workload.h"
#include "analysis/code/walk.h"

/* Counts are over one block, loops included. */
struct request_totals {
    double requests, lanes;
    double used, fewest; /* sectors, or wavefronts in shared memory */
    double revisits; /* wasted sectors of requests that lie next to the same threads' last ones */
    double repeats;  /* requests to the addresses of the same instruction's last one */
    struct workload work;
    struct workload waste; /* the part of it that the best pattern would not need */
};

struct instruction_tally {
    struct request_totals totals;
    bool on_data;
    /* Of the first request. */
    int bytes;
    int stride; /* in bytes, between most neighbouring lanes; 0 if there is no one such */
    uint64_t address;
    bool has_other_address; /* in any lane of any request */
    uint64_t last_address;
    uint64_t
        spacings; /* the powers of two that have lain between the first two lanes of a request */
};

void request_totals_add(struct request_totals *sum, const struct request_totals *more);
/* An array to free, with an element for each instruction; NULL if *steps run out. */
struct instruction_tally *requests_tally(const struct flow *flow, struct dim block,
                                         struct trial trial, struct block_runs *runs,
                                         int64_t *steps);
