#include "analysis/top/states.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/merge/job/findings.h"
#include "analysis/merge/ranges.h"
#include "analysis/report/fields.h"

/* A mean over a few steps is rough, so only a clear difference counts. */
#define LATE_STEP_FACTOR 1.5

const struct state_info states[STATE_COUNT] = {
#define STATE_INFO(id, name, ink, meaning) {name, ink, meaning},
    STATES(STATE_INFO)
#undef STATE_INFO
};

enum state state_in(const json_t *rank)
{
    return (enum state)member_int(rank, "state");
}

struct word word_age(uint64_t ns)
{
    static const struct {
        uint64_t seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && ns / SECOND < 2 * units[unit].seconds)
        unit++;
    struct word word;
    struct text out = TEXT_IN(word.s);
    text_addf(&out, "%" PRIu64 " %s", ns / SECOND / units[unit].seconds, units[unit].name);
    return word;
}

static const json_t *lasting_hang(const json_t *report)
{
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        if (is_lasting_hang(finding))
            return finding;
    return NULL;
}

/* The age matters, since on another host it may have been killed since. */
static enum state say_hung(struct text *seen, const struct report_file *file)
{
    const char *kernel = member_string(lasting_hang(file->recent.report), NAME(kernel));
    text_addf(seen, "no progress in %s; last report %s ago",
              *kernel ? short_name_of(kernel).s : "a stream", word_age(file->age_ns).s);
    return STATE_HUNG;
}

static enum state say_silent(struct text *seen, const struct report_file *file, enum state state)
{
    text_addf(seen, "no new report for %s", word_age(file->age_ns).s);
    return state;
}

static enum state state_of(const struct report_file *file, struct text *seen)
{
    const struct recent *recent = &file->recent;
    uint64_t patience = patience_with(file);
    if (json_is_true(json_object_get(recent->report, NAME(complete))))
        return STATE_DONE;
    /* A pid that was never seen here may be a container's, whose next report will show that. */
    if (file->presence == PRESENCE_GONE && (file->was_alive || file->age_ns > LONGEST_SILENCE)) {
        text_addf(seen, "no such process; last report %s ago", word_age(file->age_ns).s);
        return STATE_GONE;
    }
    if (lasting_hang(recent->report))
        return say_hung(seen, file);
    if (file->presence == PRESENCE_STOPPED)
        return say_silent(seen, file, STATE_STOPPED);
    if (file->age_ns > patience)
        return say_silent(seen, file, file->presence == PRESENCE_ALIVE ? STATE_QUIET : STATE_STALE);
    if (recent->workless_ns <= patience)
        return STATE_RUNNING;
    text_addf(seen, "no GPU work for %s", word_age(recent->workless_ns + file->age_ns).s);
    return STATE_QUIET;
}

void state_judge(json_t *rank, const struct report_file *file)
{
    struct short_name words;
    struct text seen = TEXT_IN(words.s);
    set_int(rank, "state", state_of(file, &seen));
    if (seen.length)
        set_string(rank, "seen", words.s);
}

static uint64_t step_of(const json_t *rank)
{
    return member_count(json_object_get(rank, NAME(time)), NAME(step_ns));
}

static uint64_t collectives_of(const json_t *rank)
{
    return member_count(rank, NAME(collectives));
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Over the ranks that have the figure. Of two in the middle, it takes the one that is ahead. */
static uint64_t median_of(const json_t *job, uint64_t (*figure)(const json_t *), bool more_is_ahead)
{
    uint64_t *figures = ZEROED(uint64_t, json_array_size(job) + 1);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(job); i++)
        count += (figures[count] = figure(json_array_get(job, i))) > 0;
    qsort(figures, count, sizeof(*figures), by_number);
    uint64_t median = count ? figures[(count - !more_is_ahead) / 2] : 0;
    free(figures);
    return median;
}

/* Reports are written at different moments, so only a count that stands still can be behind. */
static void compare_rank(json_t *rank, uint64_t step_ns, uint64_t collectives)
{
    struct short_name words;
    struct text seen = TEXT_IN(words.s);
    bool stands_still = state_in(rank) == STATE_QUIET || state_in(rank) == STATE_STALE;
    if (stands_still && collectives_of(rank) && collectives_of(rank) < collectives)
        text_addf(&seen, "%s behind; %s",
                  word_count(collectives - collectives_of(rank), "collective", "collectives").s,
                  member_string(rank, "seen"));
    else if (step_of(rank) > scaled(step_ns, LATE_STEP_FACTOR))
        text_addf(&seen, "the median rank's step takes %s", word_duration(step_ns).s);
    else
        return;
    set_int(rank, "state", STATE_LATE);
    set_string(rank, "seen", words.s);
}

/* Those that have ended may be of an earlier attempt, and so they are no measure. */
static json_t *ranks_by_job(const json_t *ranks)
{
    json_t *jobs = json_object();
    size_t i;
    json_t *rank;
    json_array_foreach (ranks, i, rank)
        if (member_known(rank, NAME(rank)) && state_in(rank) != STATE_DONE &&
            state_in(rank) != STATE_GONE)
            json_array_append(member_array(jobs, member_string(rank, NAME(job))), rank);
    return jobs;
}

void states_compare(const json_t *ranks)
{
    json_t *jobs = ranks_by_job(ranks);
    const char *name;
    json_t *job;
    json_object_foreach (jobs, name, job) {
        uint64_t step_ns = median_of(job, step_of, false);
        uint64_t collectives = median_of(job, collectives_of, true);
        for (size_t i = 0; i < json_array_size(job); i++)
            compare_rank(json_array_get(job, i), step_ns, collectives);
    }
    json_decref(jobs);
}

static void mark_straggler(json_t *rank, const json_t *finding)
{
    struct short_name words;
    struct text seen = TEXT_IN(words.s);
    if (state_in(rank) != STATE_RUNNING)
        return;
    text_addf(&seen, "others wait for it (%s)", member_string(finding, NAME(cause)));
    set_int(rank, "state", STATE_LATE);
    set_string(rank, "seen", words.s);
}

void states_mark_stragglers(const json_t *report)
{
    const json_t *ranks = json_object_get(report, NAME(processes));
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        const json_t *late =
            names_late_ranks(finding) ? json_object_get(finding, NAME(processes)) : NULL;
        for (size_t k = 0; k < json_array_size(late); k++)
            for (uint64_t at = ranges_get(late, k).first; at <= ranges_get(late, k).last; at++)
                mark_straggler(json_array_get(ranks, at), finding);
    }
}
