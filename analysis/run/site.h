/* Where in the program a call was made. */
#pragma once

#include <stdbool.h>

#include "analysis/base/hash.h"

enum {
    MAX_FRAMES = 8
};

struct frame {
    const char *library;
    const char *build_id; /* in hex; may be NULL */
    uintptr_t offset;     /* of the return address, in the library's own addresses */
};

/* What a place is within, if PyTorch's autograd thread made the call. */
#define BACKWARD_PASS "the backward pass"

/* In a site, every string is the catalog's or a literal. */
struct place {
    const char *call;
    /* The function through which the program entered a library such as cuBLAS, if that made the
     * call. The library's frames are then left out, but for the innermost. */
    const char *entry;
    struct frame frames[MAX_FRAMES]; /* innermost first; at least one */
    int frame_count;
    const char *python_file; /* the user's own innermost file; NULL outside Python */
    int python_line;
    const char *python_function; /* that holds that line; may be NULL */
    /* Where a framework makes the call: that place in words, and any switch that stops it. */
    const char *within, *wait_switch;
    int package_depth;       /* how many frames of installed packages lie below that line */
    const char *source_file; /* of native code; known only to the command line */
    int source_line;
    bool by_runtime;   /* the CUDA runtime made the call, for one of its own */
    const char *range; /* the innermost NVTX range, or NULL */
};

/* Why a line is blamed for idle time; see claims.h. */
enum claim_kind {
    CLAIM_WAIT,
    CLAIM_HOST,
    CLAIM_SETUP,
    CLAIM_CODE, /* set-up too, but judged apart from the events and streams of the same line */
    CLAIM_POOL,
    CLAIM_MANAGED,
    CLAIM_COPIES,
    CLAIM_LAUNCHES, /* gaps between short launches, which are counted together, at no line */
    CLAIM_STACK,    /* the host's own code too, but at a place that its stack has shown */
    CLAIM_KINDS,
};

/* What a library's function does with a handle or a plan. */
enum entry_role {
    ENTRY_OTHER,
    ENTRY_CREATES,
    ENTRY_DESTROYS,
};

/* In whose words advice is given. */
enum framework {
    NATIVE,
    PYTHON, /* with none of the frameworks below */
    PYTORCH,
    JAX,
    CUPY,
    TENSORFLOW,
    FRAMEWORKS,
};

struct site {
    UT_hash_handle hh;
    uint64_t key; /* calls with the same key are one site */
    struct place place;
    bool is_in_library; /* such as cuBLAS made the call */
    enum entry_role entry_role;
    enum framework framework; /* whose library is on the stack; NATIVE if none is */
    struct site_stats *stats; /* the rules' own, one for each that counts calls here */

    /* For run/watch/. */
    struct claim *claims[CLAIM_KINDS];
    uint64_t setup_ns; /* spent on making what is made here, and on destroying it */
    float long_gaps;   /* the share of the recent idle gaps that ended here which were long */
};
