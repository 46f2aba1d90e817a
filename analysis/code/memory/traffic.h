/* What a block's loads and stores cost, against the least that the same data could. */
#pragma once

#include "analysis/code/memory/requests.h"

enum {
    /* An argument that is not known stands for an aligned pointer, or for a large round size. The
     * product of three is still a positive int. */
    ASSUMED_ARGUMENT = 1024
};

/* What a cost rests on, beyond the code, the block's shape and the known arguments. */
enum dependence {
    DEPENDS_ON_NOTHING,
    DEPENDS_ON_ARGUMENTS, /* it holds if the unknown ones are ASSUMED_ARGUMENT */
    DEPENDS_ON_DATA,      /* or it is not modelled: there is no cost */
};

/* The accesses of one kind on one line of the source. */
struct traffic_row {
    enum space space;
    enum access_kind kind;
    enum dependence dependence;
    struct span file; /* the module's; empty if it is not known */
    struct source_line place;
    struct request_totals totals;
    /* Of its most wasteful instruction, which a mean with the others would hide. */
    struct request_totals worst;
    int bytes, stride;
    uint64_t spacings;   /* as in a tally */
    uint32_t used_bytes; /* a bit for each byte of a stride within a sector that any of them uses */
};

/* The most wasteful first. */
typedef LIST_OF(struct traffic_row) traffic_list;

/* What block 0 does, which is the one that every grid has. */
struct traffic {
    struct trial trial;
    struct instruction_tally *tallies; /* by instruction */
    struct block_runs *runs;           /* by block of the flow */
    traffic_list rows;
    struct workload workload; /* without doubles, whose cost depends on the GPU */
};

/*
 * The program must have been sliced for its addresses. `other` has the arguments of a second
 * launch, or the same. Returns false if *steps run out. It needs traffic_free either way.
 */
bool traffic_model(struct traffic *traffic, const struct flow *flow, struct dim block,
                   const struct known_arguments *arguments, const struct known_arguments *other,
                   int64_t *steps);
/* Over the rows of one space whose cost is known. */
struct request_totals traffic_in(const traffic_list *rows, enum space space);
void traffic_free(struct traffic *traffic);

/* Whether its instructions together use every byte between two neighbouring threads. */
static inline bool row_is_filled(const struct traffic_row *row)
{
    return row->used_bytes && lane_count(row->used_bytes) == row->stride;
}

static inline double excess_of(const struct request_totals *totals)
{
    return totals->fewest > 0 ? totals->used / totals->fewest : 1;
}
