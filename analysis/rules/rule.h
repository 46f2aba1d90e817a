/*
 * A rule is one file, which defines one of these, and a row in list.def. It lists a check for each
 * kind of thing that it looks at. A check writes the facts, the cost and the fix, and returns the
 * severity that they deserve. The pipeline may lower that, by whose code it is and how long the
 * fault lasts.
 */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/findings/judge.h"
#include "analysis/findings/thresholds.h"
#include "analysis/run/busy/parts.h"
#include "analysis/run/run.h"

/* Limits that the program can set on a kernel, and that matter only to a refusal. */
struct kernel_permits {
    int max_dynamic_shared;
    bool large_clusters;
    bool needs_cluster;
    struct dim required_cluster;
    /* The launch's own attributes rule out whatever else the kernel has opted in to. */
    bool only_portable_shared, only_portable_clusters;
    struct dim required_block; /* known only from the code; the driver does not tell */
};

/* A launch that went wrong, or in `inspect` one that might. */
struct attempt {
    const struct fit *fit; /* NULL if the driver would not describe the kernel */
    struct dim grid;
    struct kernel_permits permits;
    int status;           /* the driver's error; 0 if it gave none */
    bool escaped_capture; /* its thread is capturing, and it is outside the capture */
    bool on_default_stream;
};

enum failure_kind {
    FAILURE_FAULT,
    FAILURE_HANG,
    FAILURE_CAPTURE,
    FAILURE_CALL,
};

/* An allocation for which there was no memory. All zero for any other call. */
struct shortage {
    uint64_t bytes;
    enum memory_home home;
    int ordinal; /* of the GPU; -1 if it is not known */
    /* The driver's own figures for that GPU; 0 if it could not be asked. */
    size_t free_bytes, total_bytes;
    uint64_t idle_pool_bytes; /* that the GPU's current pool keeps and has not given out */
};

struct failure {
    enum failure_kind kind;
    int status;              /* the driver's error; 0 for a hang */
    const char *status_name; /* as in cuda.h; may be NULL */
    const char *reason;      /* the driver's own; may be NULL */
    const struct site
        *site;         /* of the call that failed; NULL if a poll met it, or it is not known */
    int thread;        /* that made the call */
    bool is_elsewhere; /* that is not the thread that began the capture */
    struct shortage shortage;
    uint64_t ns;             /* for which a hang has lasted */
    bool is_traced;          /* every launch is marked */
    struct details *details; /* a rule may add places to it */
    const struct run *run;
};

struct build_case {
    const struct build *build;
    int gpu;         /* a version, such as 90; 0 if it is not known */
    bool was_loaded; /* by a program, and not just read from a file */
};

struct process_case {
    const struct run *run;
    const struct judge *judge;
};

/* Lost time that is the host's doing, but no wait's. */
struct idle_case {
    const struct run *run;
    const struct claim *claim;
    const struct line_account *line; /* the claim's */
    const struct loop *loop;         /* in which it shows most clearly */
    bool is_over;
    bool is_tensor_loop; /* it is that loop's part of the pauses between launches */
};

static inline const struct claim *claim_of_kind(const struct idle_case *idle, enum claim_kind kind)
{
    return idle->claim->key.kind == kind ? idle->claim : NULL;
}

/* Something of which the program holds more and more. */
struct growth_case {
    const struct run *run;
    const struct stock *stock;
    struct trend trend;
    bool is_over;
};

/* The kernels that libraries launch for the program, by what they do. */
struct roles_case {
    const struct run *run;
    double ns[KERNEL_ROLES];
    const struct grid_group *example; /* the costliest of those that the rule objects to */
    enum kernel_role role;            /* of the example */
};

/* The parts of the busy time that the rule's `key_of` has put together. */
struct busy_case {
    const struct run *run;
    const struct busy_sum *sum;    /* the check sets each part's loss */
    const uint64_t *debug_idle_ns; /* that each debug mode causes */
};

struct launch_case; /* launch_case.h */
struct stream_case; /* stream_words.h */
struct wait_case;   /* site_stats.h */
struct site_case;
struct code_case; /* code_case.h */
struct job_case;  /* job_case.h */

/* LOOKS_AT(name, the case that its checks are given) */
#define CASES(LOOKS_AT)                                                                   \
    LOOKS_AT(launch, launch_case)   /* a launch that the driver accepted */               \
    LOOKS_AT(attempt, attempt)      /* one that went wrong */                             \
    LOOKS_AT(failure, failure)      /* a fault, a hang or another call that failed */     \
    LOOKS_AT(window, stream_case)   /* a piece of stream work that had to wait */         \
    LOOKS_AT(process, process_case) /* the process as a whole */                          \
    LOOKS_AT(idle, idle_case)       /* idle time that no wait has caused */               \
    LOOKS_AT(site, site_case)       /* a place at which the host waits again and again */ \
    LOOKS_AT(growth, growth_case)   /* something of which it holds ever more */           \
    LOOKS_AT(roles, roles_case)     /* libraries' kernels, by what they do */             \
    LOOKS_AT(busy, busy_case)       /* busy time, by line, operator and shape */          \
    LOOKS_AT(job, job_case)         /* all ranks of a job, in the command line */         \
    LOOKS_AT(build, build_case)     /* how a kernel was built */

struct check {
    enum looks_at {
        AT_NOTHING,
#define CASE_ID(name, type) AT_##name,
        CASES(CASE_ID)
#undef CASE_ID
        AT_code,
    } looks_at;
    union {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a member that is being declared
#define CASE_CHECK(name, type) enum severity (*name)(const struct type *about, struct wording *say);
        CASES(CASE_CHECK)
#undef CASE_CHECK
        /* A kernel's PTX can have several findings, which it adds to the case itself. */
        void (*code)(struct code_case *code);
    };

    /* For a site: it counts the waits that concern it, and may keep this much state at each site.
     */
    void (*watch)(const struct wait_case *wait);
    size_t state_bytes;
    /* For roles: the share of a role's time that the fix would save. */
    double (*loss)(const struct roles_case *roles, enum kernel_role role, const struct gpu *gpu);
    /* For busy time: which parts belong together; see busy_parts_by. */
    uint64_t (*key_of)(const struct busy_part *part);
    bool is_once; /* only the sum with the most time gets a finding */
    bool is_late; /* it is judged after the rules about kernels and waits */
};

/* As in CHECK(site, check, .watch = watch). */
// clang-format off
#define CHECK(name, function, ...) {AT_##name, .name = (function), __VA_ARGS__}
// clang-format on

struct rule {
    const char *name;
    struct check checks[2];                /* each of another kind */
    const struct threshold *thresholds[4]; /* its own */

    /* For a rule whose words change once the evidence has made its note graver. */
    void (*reword_as_warning)(struct finding *finding);
    /* Its findings are about the host's own code, so a call at their place tells nothing. */
    bool names_no_call;
    /* It would find something in every program, so it has no finding without a gain of note. */
    bool needs_gain;
    /* The code rule that finds out what this one only suspects. */
    const char *confirmed_by;

    /* Like any rule that looks at windows, it may come and go between two runs of one program. */
    bool rests_on_timing;

    /* Its page. A newline ends a paragraph, and backticks mark code. */
    const char *summary, *finds, *why, *fix, *quiet;
    const char *example_glob; /* for a suppression file */
};

/* NULL unless the rule looks at that. */
static inline const struct check *check_of(const struct rule *rule, enum looks_at what)
{
    for (size_t i = 0; i < COUNT_OF(rule->checks); i++)
        if (rule->checks[i].looks_at == what)
            return &rule->checks[i];
    return NULL;
}

static inline int threshold(const struct wording *say, const struct threshold *which)
{
    return threshold_value(say->thresholds, which);
}
