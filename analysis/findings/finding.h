/* What one rule says about one thing. The log, the report, `inspect` and `replay` all show this. */
#pragma once

#include "analysis/run/streams/suspects.h"

enum severity {
    SEVERITY_NONE, /* the rule does not apply */
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* What a rule objects to, which decides what evidence makes its finding a warning. */
enum concern {
    CONCERN_TUNING,   /* it matters if it holds a share of the time */
    CONCERN_SHAPE,    /* a block shape that is plainly bad, timed or not */
    CONCERN_IDLE_GPU, /* it matters only if the kernel is known to be long */
    CONCERN_SERIAL,   /* a note, unless the kernel is known to be long */
    CONCERN_LATENCY,  /* a delay that matters however little it adds to the whole */
};

/* What a finding is about: its gravest case, or the first among equals. Any part may be missing. */
struct subject {
    const struct kernel *kernel; /* in a running process */
    const char *name, *symbol;   /* the same, in the command line */
    bool never_launched;         /* it was only read from a file, and so has no time */
    struct dim grid, block;
    uint32_t dynamic_shared;
    const struct site *site;      /* the host's call */
    const struct site *from, *to; /* the calls round the host's own code */
    const char *file;             /* the place within the kernel */
    int line;
    const struct details *details; /* of a failure */
    int site_number; /* from 1, among the findings that would read the same in the log */
};

/* The wall time that a fix would give back. No two findings count the same moment. */
struct gain {
    uint64_t ns;                /* 0 if it is not known */
    double share;               /* of the time in which it happens; 0 if that is not known */
    bool is_bound;              /* it is modelled, and the fix may gain less */
    uint64_t first_at, last_at; /* of the fault's occurrences; 0 if that is not known */
};

struct finding {
    const struct rule *rule;
    enum severity severity;
    enum concern concern;
    /* If one subject can have the rule's fault in several ways, a fixed name for this one. */
    const char *cause;
    char facts[400];
    char cost[240];
    char fix[320];
    struct subject subject;
    uint64_t count;
    double loss;        /* the share of a kernel's or a wait's time that it may cost, 0..1 */
    uint64_t time_ns;   /* at stake, estimated; 0 if unknown */
    uint64_t launch_ns; /* the mean time of the subject's launch, from samples; 0 if unknown */
    struct gain gain;
    bool may_be_fatal;   /* memory has just run out, and the program has yet to recover */
    uint64_t upfront_ns; /* what its fix costs at each start of the program */
    struct text figures; /* further JSON members for `inspect`; only code rules add any */
};

/* A finding while its rule writes it. */
struct wording {
    struct text facts, cost, fix;
    struct finding *finding;
    const struct thresholds *thresholds;
};

const char *severity_name(enum severity severity);
struct wording finding_start(struct finding *finding, const struct rule *rule,
                             const struct thresholds *thresholds);
/* These two are NULL if it is about no kernel. */
const char *subject_name(const struct subject *subject);
const char *subject_symbol(const struct subject *subject);
/* Advice on code that the user cannot rebuild is only a note. An error stays one. */
void finding_apply_owner(struct finding *finding, bool is_a_vendors);
