/*
 * A rule is one file, which defines one of these, and a row in list.def. It sets the checks for
 * what it looks at. A check writes the facts, the cost and the fix, and returns the severity that
 * they deserve. The pipeline may lower that, by whose code it is and how long the fault lasts.
 */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/findings/judge.h"
#include "analysis/findings/thresholds.h"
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

struct launch_case; /* launch_case.h */
struct stream_case; /* stream_words.h */
struct wait_case;   /* site_stats.h */
struct site_case;
struct code_case; /* code_case.h */

struct rule {
    const char *name;
    const struct threshold *thresholds[4]; /* its own */

    enum severity (*check_launch)(const struct launch_case *launch, struct wording *say);
    enum severity (*check_attempt)(const struct attempt *attempt, struct wording *say);
    enum severity (*check_failure)(const struct failure *failure, struct wording *say);
    enum severity (*check_window)(const struct stream_case *one, struct wording *say);
    enum severity (*check_process)(const struct process_case *process, struct wording *say);
    enum severity (*check_idle)(const struct idle_case *idle, struct wording *say);
    enum severity (*check_build)(const struct build_case *code, struct wording *say);
    enum severity (*check_growth)(const struct growth_case *growth, struct wording *say);
    /* The share of a role's time that the fix would save, and the words if there is any. */
    double (*loss_in_role)(const struct roles_case *roles, enum kernel_role role,
                           const struct gpu *gpu);
    enum severity (*check_roles)(const struct roles_case *roles, struct wording *say);
    void (*check_code)(struct code_case *code);
    /* It counts the waits that concern it, and is asked about each site where they recur. */
    void (*watch_wait)(const struct wait_case *wait);
    enum severity (*check_site)(const struct site_case *site, struct wording *say);
    size_t site_state_bytes;

    /* For a rule whose words change once the evidence has made its note graver. */
    void (*reword_as_warning)(struct finding *finding);
    /* It would find something in every program, so it has no finding without a gain of note. */
    bool needs_gain;
    /* The code rule that finds out what this one only suspects. */
    const char *confirmed_by;

    /* Like any rule with check_window, it may come and go between two runs of one program. */
    bool rests_on_timing;

    /* Its page. A newline ends a paragraph, and backticks mark code. */
    const char *summary, *finds, *why, *fix, *quiet;
    const char *example_glob; /* for a suppression file */
};

static inline int threshold(const struct wording *say, const struct threshold *which)
{
    return threshold_value(say->thresholds, which);
}
