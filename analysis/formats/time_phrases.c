#include "analysis/formats/time_phrases.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/report/time_words.h"

struct phrase phrase_headline(const json_t *report)
{
    const json_t *time = json_object_get(report, NAME(time));
    struct totals totals = totals_in(time);
    json_t *workers = times_workers(report);
    bool are_several =
        json_array_size(workers) > 1 || json_array_size(json_object_get(time, NAME(gpus))) > 1;
    json_decref(workers);
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (member_known(report, NAME(since_epoch_ns)))
        text_addf(&out, "from %s to %s, ",
                  word_clock_time(member_count(report, NAME(since_epoch_ns))).s,
                  word_clock_time(member_count(report, NAME(until_epoch_ns))).s);
    add_headline(&out, &totals, step_in(time), are_several);
    return phrase;
}

struct phrase phrase_coverage(const json_t *report)
{
    json_t *workers = times_workers(report);
    size_t count = json_array_size(workers);
    size_t others = json_array_size(json_object_get(report, NAME(processes))) - count;
    json_decref(workers);
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (count > 1)
        text_addf(&out, "these are means over %zu processes%s", count, others ? "; " : "");
    if (others)
        text_addf(&out, "%s with next to no timed work %s left out",
                  word_count(others, "process", "processes").s, others == 1 ? "is" : "are");
    return phrase;
}

static struct phrase parts_of(const json_t *time, void (*add)(struct text *, const struct totals *))
{
    struct totals totals = totals_in(time);
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    add(&out, &totals);
    return phrase;
}

struct phrase phrase_busy_share(const json_t *time)
{
    return parts_of(time, add_busy_share);
}

struct phrase phrase_busy(const json_t *time)
{
    return parts_of(time, add_busy_parts);
}

struct phrase phrase_idle(const json_t *time)
{
    return parts_of(time, add_idle_parts);
}

struct phrase phrase_host(const json_t *time)
{
    struct totals totals = totals_in(time);
    uint64_t host_ns[HOST_CAUSE_COUNT];
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    host_causes_in(time, host_ns);
    add_host_parts(&out, host_ns, &totals);
    return phrase;
}

struct phrase phrase_steps(const json_t *time)
{
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    add_step_spread(&out, step_in(time));
    return phrase;
}

struct phrase phrase_arithmetic(const json_t *time)
{
    struct totals totals = totals_in(time);
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    add_share_of_peak(&out, member_count(time, NAME(peak_ns)), stepping_ns(&totals, step_in(time)));
    return phrase;
}

uint64_t gain_a_step(const json_t *finding, const json_t *time)
{
    struct totals totals = totals_in(time);
    return scaled(step_in(time).ns, share_of(member_count(finding, NAME(gain_ns)),
                                             stepping_ns(&totals, step_in(time))));
}

/* Ranks run side by side, so only the gains of the same ones add up. Returns the sum so far. */
static const json_t *add_to_its_ranks(json_t *sums, const json_t *finding)
{
    const json_t *processes = json_object_get(finding, NAME(processes));
    char *key = processes ? json_dumps(processes, JSON_COMPACT) : NULL;
    json_t *sum = json_object_get(sums, key ? key : "");
    if (!sum)
        json_object_set_new(sums, key ? key : "", sum = json_object());
    free(key);
    uint64_t ns = member_count(sum, NAME(gain_ns)) + member_count(finding, NAME(gain_ns));
    set_int(sum, NAME(gain_ns), (int64_t)shorter(ns, INT64_MAX));
    if (json_is_true(json_object_get(finding, NAME(gain_is_bound))))
        json_object_set_new(sum, NAME(gain_is_bound), json_true());
    return sum;
}

struct phrase phrase_outlook(const json_t *report)
{
    const json_t *time = json_object_get(report, NAME(time));
    const json_t *best = NULL;
    json_t *sums = json_object();
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        const json_t *sum =
            member_severity(finding) == SEVERITY_WARNING ? add_to_its_ranks(sums, finding) : best;
        best = member_count(sum, NAME(gain_ns)) > member_count(best, NAME(gain_ns)) ? sum : best;
    }
    uint64_t gain_ns = gain_a_step(best, time);
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (gain_ns && gain_ns < step_in(time).ns)
        text_addf(&out, "with its warnings fixed, a step could take %s%s",
                  word_duration(step_in(time).ns - gain_ns).s,
                  member_known(best, NAME(gain_is_bound)) ? " at best (modelled)" : "");
    json_decref(sums);
    return phrase;
}

struct phrase phrase_counters(const json_t *gpu)
{
    struct counters counters = counters_in(gpu);
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (counters.covered_ns)
        add_counters(&out, &counters);
    return phrase;
}

struct phrase phrase_gain(const json_t *finding)
{
    struct gain gain = {member_count(finding, NAME(gain_ns)),
                        member_fraction(finding, NAME(gain_share)),
                        json_is_true(json_object_get(finding, NAME(gain_is_bound)))};
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (gain.ns)
        add_gain(&out, gain, member_count(finding, NAME(upfront_ns)));
    return phrase;
}

struct phrase phrase_gpu(const json_t *row)
{
    const json_t *process = json_object_get(row, NAME(process));
    const json_t *gpu = json_object_get(row, NAME(gpu));
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (member_known(process, NAME(rank)))
        text_addf(&out, "rank %" PRId64, member_int(process, NAME(rank)));
    else
        text_addf(&out, "%s, pid %" PRId64, member_string(process, NAME(program)),
                  member_int(process, NAME(pid)));
    if (member_known(gpu, NAME(device)))
        text_addf(&out, ", GPU %" PRId64, member_int(gpu, NAME(device)));
    return phrase;
}

bool has_two_places(const json_t *finding)
{
    const char *from = member_string(json_object_get(finding, NAME(from)), NAME(place));
    const char *to = member_string(json_object_get(finding, NAME(to)), NAME(place));
    return *from && *to && strcmp(from, to) != 0;
}

struct word word_clock_time(uint64_t epoch_ns)
{
    struct word word = {""};
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(epoch_ns / SECOND)}, &parts))
        (void)strftime(word.s, sizeof(word.s), "%F %T", &parts);
    return word;
}
