#include "analysis/report/time_words.h"

static int percent_communicating(const struct totals *totals)
{
    return rounded_percent(share_of(totals->busy[BUSY_COMMUNICATION], steady_ns(totals)));
}

void add_busy_share(struct text *out, const struct totals *totals)
{
    bool communicates = percent_communicating(totals);
    text_addf(out, "%s for %d%% of %s", communicates ? "computing" : "busy",
              rounded_percent(share_of(communicates ? computing_ns(totals) : totals->busy_ns,
                                       steady_ns(totals))),
              word_duration(steady_ns(totals)).s);
    if (communicates)
        text_addf(out, ", and communicating or waiting for other ranks for %d%%",
                  percent_communicating(totals));
}

void add_headline(struct text *out, const struct totals *totals, struct step step, bool are_several)
{
    bool communicates = percent_communicating(totals);
    text_add(out, are_several ? "the GPUs were on average " : "the GPU was ");
    add_busy_share(out, totals);
    if (rounded_percent(share_of(totals->idle[IDLE_START_UP], totals->wall_ns)))
        text_addf(out, ", beside %s of %s", word_duration(totals->idle[IDLE_START_UP]).s,
                  idle_cause_name(IDLE_START_UP)->words);
    if (step.count)
        text_addf(out, "; a step takes %s, %s of it %s", word_duration(step.ns).s,
                  word_duration(communicates ? computing_ns_in_step(totals, step) : step.busy_ns).s,
                  communicates ? "computing" : "on the GPU");
}

/* The largest first. */
static void add_parts(struct text *out, const uint64_t *parts, int count, uint64_t whole_ns,
                      const struct time_name *(*name_of)(int))
{
    const char *comma = "";
    for (int share = 100; share > 0; share--) {
        for (int i = 0; i < count; i++) {
            if (rounded_percent(share_of(parts[i], whole_ns)) != share)
                continue;
            text_addf(out, "%s%d%% %s", comma, share, name_of(i)->words);
            comma = ", ";
        }
    }
    text_add(out, *comma ? "" : "under 1%");
}

void add_busy_parts(struct text *out, const struct totals *totals)
{
    add_parts(out, totals->busy, BUSY_KIND_COUNT, steady_ns(totals), busy_kind_name);
}

void add_idle_parts(struct text *out, const struct totals *totals)
{
    struct totals steady = *totals;
    steady.idle[IDLE_START_UP] = 0;
    add_parts(out, steady.idle, IDLE_CAUSE_COUNT, steady_ns(totals), idle_cause_name);
}

void add_host_parts(struct text *out, const uint64_t host_ns[HOST_CAUSE_COUNT],
                    const struct totals *totals)
{
    uint64_t named_ns = 0;
    for (int cause = 0; cause < HOST_CAUSE_COUNT; cause++)
        named_ns = longer(named_ns, cause == CAUSE_CODE ? 0 : host_ns[cause]);
    if (rounded_percent(share_of(named_ns, steady_ns(totals))))
        add_parts(out, host_ns, HOST_CAUSE_COUNT, steady_ns(totals), host_cause_name);
}

void add_step_spread(struct text *out, struct step step)
{
    if (step.median_ns)
        text_addf(out, "the median step takes %s, and one in a hundred takes %s or more",
                  word_duration(step.median_ns).s, word_duration(step.tail_ns).s);
}

void add_share_of_peak(struct text *out, uint64_t peak_ns, uint64_t whole_ns)
{
    if (rounded_percent(share_of(peak_ns, whole_ns)))
        text_addf(out,
                  "MFU %d%%, from cuBLAS's products alone, without convolutions or fused attention",
                  rounded_percent(share_of(peak_ns, whole_ns)));
}

void add_counters(struct text *out, const struct counters *counters)
{
    const double *means = counters->means;
    text_addf(out, "SMs busy %d%%, achieved occupancy %d%%, tensor cores %d%%, DRAM %d%%",
              rounded_percent(means[COUNTER_SMS_BUSY]), rounded_percent(means[COUNTER_OCCUPANCY]),
              rounded_percent(means[COUNTER_TENSOR_CORES]), rounded_percent(means[COUNTER_DRAM]));
}

void add_gain(struct text *out, struct gain gain, uint64_t upfront_ns)
{
    text_addf(out, "%s %s%s", gain.is_bound ? "up to" : "about", word_duration(gain.ns).s,
              gain.is_bound ? " (modelled)" : "");
    if (rounded_percent(gain.share) > 0)
        text_addf(out, ", of the %s in which it happens",
                  word_duration(scaled(gain.ns, 1 / gain.share)).s);
    if (upfront_ns > gain.ns)
        text_add(out, "; so far, the setting would cost more at start-up than it gains");
}

struct word word_gain(uint64_t gain_ns, uint64_t whole_ns)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    int share = rounded_percent(share_of(gain_ns, whole_ns));
    if (share)
        text_addf(&text, "%d%%", share);
    else
        text_add(&text, gain_ns && whole_ns ? "<1%" : "-");
    return word;
}
