/*
 * What each branch of a kernel does to the warps of a block. Each warp is walked in up to five
 * trials, with other values for whatever is unknown but equal across a warp. A branch is split only
 * if every trial that reaches it splits it, and two do. A split is weighed by the instructions of
 * its arms, in which a loop of unknown length counts as 8 turns.
 */
#pragma once

#include "analysis/code/branch_counts.h"

/* Instructions evaluated for one kernel and block shape, cures included. The fuzzer lowers it. */
#ifndef MAX_STEPS
#define MAX_STEPS 40000000
#endif

enum branch_class {
    BRANCH_UNREACHED,
    BRANCH_UNIFORM,   /* including bounds checks against an argument */
    BRANCH_SOMETIMES, /* split in some blocks, or with some arguments */
    BRANCH_ON_DATA,
    BRANCH_SPLIT, /* by thread index, in every trial that reaches it */
    BRANCH_CLASSES,
};

/* Why a split matters, or does not. */
enum split_kind {
    SPLIT_LIGHT,    /* too little work, or too small a part of the kernel's */
    SPLIT_GUARD,    /* it keeps a few lanes out of the work, or elects one to issue it */
    SPLIT_HEAVY,    /* real work */
    SPLIT_THINNING, /* little work each time, but on ever fewer scattered lanes */
};

struct branch {
    enum branch_class class;
    enum split_kind kind;
    struct branch_counts counts; /* of the first trial in which it split */
    double idle_share; /* of the block's slots; for a thinning split, with its other steps */
    int trials_split;
    bool refuted;
};

const char *branch_class_name(enum branch_class class);
/* The way with more work. */
enum way heavy_way(const struct branch_counts *counts);
bool branch_is_costly(const struct branch *branch);

/*
 * An array to free, with an element for each block of `flow`; NULL if *steps run out.
 * `grid` is all 0 if it is not known. `launches` has the arguments of one launch, and those of a
 * second or NULL.
 */
struct branch *branches_classify(const struct flow *flow, struct dim block, struct dim grid,
                                 const struct known_arguments *const launches[2], int64_t *steps);
