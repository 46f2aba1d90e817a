/* A shape's launches with grids of about one size: the unit that is analysed, counted and timed. */
#pragma once

#include "analysis/core/ledger.h"

enum {
    MAX_VARIANTS = 32768
};

struct samples {
    uint64_t count;
    double sum_ns, sum_of_squares;
};

struct variant {
    struct variant *next;
    struct shape *shape;
    unsigned key;
    uint64_t blocks;   /* of its first launch */
    uint64_t launches; /* outside graphs */
    /* Kept apart, since those that are long enough may have timed another process's turn. */
    struct samples brief, lengthy;
    bool only_weakly_sampled;
    size_t finding_count;
    struct blame {
        struct finding *finding;
        enum severity severity; /* only the gravest cases are evidence for the review */
        double loss;            /* the share of the kernel's time that the finding may cost */
    } blames[];
};

/* Runs the launch rules on a variant that is new. NULL if memory is short. */
struct variant *variant_of(struct ledger *ledger, struct shape *shape, struct dim grid);
/* These two take NULL. */
void variant_count(struct variant *variant, uint64_t launches, enum how_run how, uint64_t time);
/* A weak sample, such as that of a cold first launch, is kept only until there is another. */
void variant_sample(struct variant *variant, uint64_t ns, bool is_weak);
