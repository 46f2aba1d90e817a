/* How a kernel's code was built, and where it came from. */
#pragma once

#include "analysis/code/fatbin.h"
#include "analysis/gpu/gpu.h"

enum {
    MAX_CUBIN_TARGETS = 24,
    /* Code that the program holds in memory is copied only if it is no larger. */
    MAX_IMAGE_COPY_BYTES = 16 << 20,
};

#define NO_PTX "it has no PTX, which nvcc adds with -arch=sm_NN or -gencode ...,code=compute_NN"

/* The section that marks a cubin as built with -G; -lineinfo does not add it. */
#define DEBUG_CUBIN_SECTION ".nv_debug_info_reg_sass"
/* Both of those flags add this one, which has the PTX that the cubin was made from. */
#define PTX_CUBIN_SECTION ".nv_debug_ptx_txt"

/* What gives the kernels their blocks. */
enum block_source {
    BLOCKS_OF_LAUNCHES,
    BLOCKS_REQUIRED, /* by the code itself, for some kernel at least */
    BLOCKS_UNREADABLE,
};

struct build {
    bool debug;
    bool has_ptx;
    bool bare_ptx;  /* text that is meant to be compiled at run time, as NVRTC's is */
    int oldest_ptx; /* its version */
    int cubin_count;
    struct target cubins[MAX_CUBIN_TARGETS];
    enum block_source blocks; /* known only to the shim */
};

/* One load's code. It never changes, and lasts as long as any kernel's record points to it. */
struct image {
    struct build build;
    const char *path; /* NULL unless it lies in a file */
    uint64_t offset;
    const char *build_id; /* of that file, in hexadecimal; may be NULL */
    const char *copy;     /* the name of its copy beside the report; may be NULL */
    const char *lost;     /* why there is neither a path nor a copy */
};

/* "sm_90a" */
struct word target_word(struct target target);
/* `gpu` is a version, such as 90. */
bool cubin_runs_on(struct target cubin, int gpu);
bool ptx_runs_on(struct target ptx, int gpu);

void build_add(struct build *build, const struct code *code);
/* With `gpu` 0, whether that is so on every GPU. */
bool build_needs_jit(const struct build *build, int gpu);
