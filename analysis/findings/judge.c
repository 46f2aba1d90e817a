#include "analysis/findings/judge.h"

enum {
    /* No set-up comes back to one line as often as this. */
    MANY_RETURNS = 500,
    /* A running process may yet show a loop to be set-up, so it needs this many times the returns.
     */
    CAUTION = 4,
    /* A few returns that span less than this part of a run's launches were set-up. */
    SET_UP_PART = 5,
};

/* In standard deviations of a count of polls, squared. */
#define DOUBT 2.25

/* It goes by the longest run of returns without a pause. */
static bool is_a_loop(const struct judge *judge, const struct loop *loop)
{
    bool has_lasted = loop->longest.ns >= LASTING_NS;
    if (!judge->is_over)
        return has_lasted && loop->longest.returns >= CAUTION * judge->repeats;
    return loop->longest.returns >= longer(judge->repeats, 1) &&
           (has_lasted || loop->longest.returns >= MANY_RETURNS ||
            loop->longest.kernels * SET_UP_PART >= judge->kernels);
}

static uint64_t taken_by(struct stake stake, uint64_t lost_ns, const struct loop *loop)
{
    return scaled(lost_ns, stake.of_lost) + scaled(loop->turns.blocked_ns, stake.of_blocked);
}

/* The probes hold the host up, so each line bears their time by its share of the idle time. */
static uint64_t lost_to_probes(const struct judge *judge, const struct loop *loop)
{
    const struct totals *totals = &judge->totals;
    uint64_t ns = scaled(judge->probes_ns, share_of(loop->turns.kernels, judge->kernels));
    uint64_t idle_ns = between(totals->busy_ns + totals->idle[IDLE_ASLEEP], steady_ns(totals));
    return scaled(ns, share_of(loop->loss.ns, shorter(idle_ns, loop->turns.ns)));
}

/*
 * One long pause makes no warning, and nor do a few polls that happened to find the GPU idle. Nor
 * does idle time that the probes may have caused, as they come thickly in a loop's first moments.
 */
static enum severity severity_in(const struct judge *judge, const struct loop *loop,
                                 struct stake stake)
{
    uint64_t habit_ns = between(loop->largest_loss_ns + lost_to_probes(judge, loop), loop->loss.ns);
    double share = share_of(taken_by(stake, habit_ns, loop), loop->turns.ns);
    double margin = share - judge->least_gain;
    bool is_sure =
        is_enough_gain(judge, share_of(taken_by(stake, 0, loop), loop->turns.ns)) ||
        (margin >= 0 && margin * margin * (double)loop->loss.polls >= DOUBT * share * share);
    if (is_sure && is_a_loop(judge, loop))
        return SEVERITY_WARNING;
    bool is_notable = share >= NOTABLE_SHARE && loop->longest.returns >= judge->repeats;
    return is_notable ? SEVERITY_NOTE : SEVERITY_NONE;
}

struct verdict judge_line(const struct judge *judge, const struct line_account *line,
                          struct stake stake)
{
    struct verdict best = {0};
    for (unsigned scale = 0; scale < SCALES; scale++) {
        struct loop loop = loop_of(line, scale);
        enum severity severity = severity_in(judge, &loop, stake);
        /* A larger scale takes in pauses too, so it speaks only if its loop is much longer. */
        if (severity > best.severity ||
            (severity == best.severity && loop.longest.returns > 2 * best.loop.longest.returns))
            best = (struct verdict){.severity = severity, loop};
    }
    struct loop whole = whole_loop_of(line);
    uint64_t gain_ns = taken_by(stake, whole.loss.ns, &whole);
    double in_loop = share_of(taken_by(stake, best.loop.loss.ns, &best.loop), best.loop.turns.ns);
    double in_run = share_of(gain_ns, steady_ns(&judge->totals));
    best.gain = (struct gain){gain_ns, in_loop > in_run ? in_loop : in_run, stake.of_blocked > 0};
    return best;
}

/* Kernels overlap, on streams and on GPUs, so their times can add up to more than the busy time. */
uint64_t gain_from_kernels(const struct totals *totals, double saved_ns, double kernels_ns,
                           double known_share)
{
    uint64_t most_ns = totals->busy_ns + totals->idle[IDLE_UNSEEN];
    double awaited = awaited_share(totals) > known_share ? awaited_share(totals) : known_share;
    return scaled(shorter(most_ns, (uint64_t)kernels_ns),
                  saved_ns > 0 && kernels_ns > 0 ? saved_ns / kernels_ns * awaited : 0);
}

struct verdict judge_model(const struct judge *judge, uint64_t gain_ns, uint64_t lasted_ns)
{
    uint64_t whole_ns = working_ns(&judge->totals);
    whole_ns = lasted_ns >= LASTING_NS ? shorter(lasted_ns, whole_ns) : whole_ns;
    double share = share_of(gain_ns, longer(whole_ns, gain_ns));
    enum severity severity = share >= NOTABLE_SHARE ? SEVERITY_NOTE : SEVERITY_NONE;
    return (struct verdict){{gain_ns, share, true},
                            is_enough_gain(judge, share) ? SEVERITY_WARNING : severity};
}
