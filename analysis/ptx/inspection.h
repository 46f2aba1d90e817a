/* Lints a file's kernels with no GPU, and writes what it finds. */
#pragma once

#include "analysis/ptx/divergence.h"
#include "analysis/ptx/listing.h"

struct inspection_options {
    const char *path;
    const char *kernel; /* a symbol, a name or a glob of either; NULL for all */
    bool has_block;
    struct dim block;
    uint32_t dynamic_shared;
    const struct gpu *gpu; /* NULL to take each kernel's newest architecture */
    bool json;
};

struct inspected_finding {
    char *symbol, *name;
    uint64_t count;
    struct branch_verdict about; /* beyond its verdict, only for divergent-branch */
};

struct inspection {
    struct inspection_options options;
    struct text rows; /* the kernels, written out as they are read */
    LIST_OF(struct inspected_finding) findings;
    uint64_t named; /* kernels that options.kernel names, for any GPU */
    uint64_t listed, analysed;
    enum severity gravest;
};

/* One kernel's row. */
struct inspected_kernel {
    const struct listed_kernel *listed;
    const char *name;
    const struct divergence *divergence; /* NULL if its branches were not analysed */
    const char *not_analysed;            /* why, if a block was given */
};

/* inspection.c; set the options, with the rest zero, first. */
bool inspection_run(struct inspection *inspection, const struct binary *binary, struct text *why);
void inspection_free(struct inspection *inspection);

/* inspection_output.c */
void inspection_add_row(struct inspection *inspection, const struct inspected_kernel *kernel);
void inspection_write(struct text *out, const struct inspection *inspection);
