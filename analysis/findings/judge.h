/*
 * The judge says what a fault's fix would gain, and how grave that makes it. It sees only the
 * account of time, so the log, a span and `warplint report` cannot disagree.
 */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/time/account.h"

/* Set-up and autotuning come in bursts that are shorter than this. */
#define LASTING_NS UINT64_C(2500000000)
/* A smaller gain is not worth a note. */
#define NOTABLE_SHARE 0.01

struct judge {
    double least_gain; /* the `gain` threshold, 0..1 */
    uint64_t repeats;  /* that threshold */
    bool is_over;      /* waiting will bring nothing more */
    uint64_t kernels;  /* that were launched in the account's time */
    struct totals totals;
    uint64_t probes_ns; /* that the shim took from the host while it launched those kernels */
};

struct verdict {
    struct gain gain;
    enum severity severity; /* that the gain deserves; none if it is slight */
    struct loop loop;       /* in which a line's fault shows most clearly */
};

/* What a finding takes of a line's time. */
struct stake {
    double of_lost;    /* idle time, 0..1 */
    double of_blocked; /* the host's, in which other work could have overlapped */
};

struct verdict judge_line(const struct judge *judge, const struct line_account *line,
                          struct stake stake);

/*
 * The wall time that `saved_ns` less of kernels would give back, if all of them take `kernels_ns`.
 * `known_share` of those very kernels' time is known to be waited for.
 */
uint64_t gain_from_kernels(const struct totals *totals, double saved_ns, double kernels_ns,
                           double known_share);
/*
 * For a modelled gain, from a fault that went on for `lasted_ns`, or 0 if that is not known. A
 * burst is weighed against all of the working time, and a phase of the program against itself.
 */
struct verdict judge_model(const struct judge *judge, uint64_t gain_ns, uint64_t lasted_ns);

static inline bool is_enough_gain(const struct judge *judge, double share)
{
    return share >= judge->least_gain;
}

/* In a program that is nearly all start-up or sleep, a few calls can be most of the rest. */
static inline bool is_notable_gain(const struct judge *judge, uint64_t ns)
{
    uint64_t worked_ns = working_ns(&judge->totals);
    return share_of(ns, worked_ns >= LASTING_NS ? worked_ns : judge->totals.wall_ns) >=
           NOTABLE_SHARE;
}
