/* The divergent-branch rule: from a kernel's PTX and a block's shape to verdicts. */
#pragma once

#include "analysis/core/rules.h"
#include "analysis/ptx/branches.h"

enum {
    MAX_BRANCH_VERDICTS = 8
};

struct branch_verdict {
    struct verdict verdict;
    char file[512]; /* empty without -lineinfo */
    int line;
    int warps, split_warps;
    int active_lanes; /* on the way with more work, on average; 0 for a branch on data */
    double idle_share;
    struct dim cure; /* all 0 if no block shape was found that cures it */
};

struct divergence {
    int branches[BRANCH_CLASSES];
    struct branch_verdict verdicts[MAX_BRANCH_VERDICTS]; /* the costliest first */
    int count;
};

/* `grid` is all 0 if it is not known. */
bool divergence_of(struct divergence *result, const struct ptx_module *module,
                   const struct ptx_function *kernel, struct dim block, struct dim grid,
                   struct text *why);
