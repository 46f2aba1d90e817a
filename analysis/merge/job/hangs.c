#include "analysis/merge/job/hangs.h"

#include <inttypes.h>

#include "analysis/merge/ranges.h"
#include "analysis/report/fields.h"

enum {
    RANKS_NAMED = 8
};

static bool is_stuck_in_collective(const json_t *finding)
{
    size_t i;
    json_t *suspect;
    if (strcmp(member_string(finding, NAME(rule)), "gpu-hang") != 0)
        return false;
    json_array_foreach (json_object_get(finding, NAME(suspects)), i, suspect)
        if (strcmp(member_string(suspect, NAME(owner)), "NCCL") == 0)
            return true;
    return false;
}

static void mark_stuck(const json_t *finding, bool *stuck)
{
    const json_t *members = json_object_get(finding, NAME(processes));
    for (size_t i = 0; i < json_array_size(members); i++)
        for (uint64_t at = ranges_get(members, i).first; at <= ranges_get(members, i).last; at++)
            stuck[at] = true;
}

bool *stuck_processes(const json_t *report)
{
    bool *stuck = ZEROED(bool, json_array_size(json_object_get(report, NAME(processes))) + 1);
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        if (is_stuck_in_collective(finding))
            mark_stuck(finding, stuck);
    return stuck;
}

/* The places of one finding, while they are being written. */
struct telling {
    const struct jobs *jobs;
    const bool *stuck;
    json_t *places;
    size_t named;
    bool *is_named; /* by process */
};

/* It has a rank, if only 0, by which a later merge knows it for one of these. */
static json_t *add_place(const struct telling *telling, struct text *words, int64_t rank)
{
    json_t *place =
        json_pack("{so sI}", "words", value_string(or_exit(words->data)), "rank", (json_int_t)rank);
    json_array_append_new(telling->places, place);
    text_free(words);
    return place;
}

static void add_absent(struct telling *telling, size_t index, const char *count)
{
    const json_t *process = json_array_get(telling->jobs->processes, index);
    const char *number = member_known(process, NAME(rank)) ? NAME(rank) : NAME(pid);
    const char *site = member_known(process, NAME(stack_now)) ? NAME(site_now) : NAME(last_seen);
    telling->is_named[index] = true;
    if (telling->named++ >= RANKS_NAMED)
        return;
    struct text words = {0};
    text_addf(&words, "%s %" PRId64 " %s: it has %s, and %s", number, member_int(process, number),
              telling->stuck[index] ? "is stuck too, but behind" : "never arrived", count,
              json_is_true(json_object_get(process, NAME(complete))) ? "has exited"
                                                                     : "has not exited");
    if (member_known(process, NAME(stack_now)))
        text_addf(&words, "; its stack is now %s", member_string(process, NAME(stack_now)));
    else if (member_known(process, site))
        text_add(&words, "; it was last seen");
    json_t *place = add_place(telling, &words, member_int(process, NAME(rank)));
    if (member_known(process, site))
        json_object_set(place, NAME(site), json_object_get(process, site));
}

static uint64_t calls_at(const struct seat *seat)
{
    return member_count(seat->membership, NAME(calls));
}

/* Hosts run ahead of their GPUs, so the call that is stuck may be long before the latest. */
static const char *kind_of_call(const struct seat *seat, uint64_t number)
{
    const char *letters = member_string(seat->membership, NAME(latest));
    uint64_t back = calls_at(seat) - number + 1;
    for (enum collective_kind kind = 0; back <= strlen(letters) && kind < COLLECTIVE_KIND_COUNT;
         kind++)
        if (collective_info(kind)->letter == letters[strlen(letters) - back])
            return collective_info(kind)->name;
    return "not known";
}

/* How far the ranks of one communicator have got. */
struct standstill {
    uint64_t number;           /* of the first collective that not all have joined, from 1 */
    const struct seat *waiter; /* that has, and is stuck; NULL if there is none */
    bool has_news;             /* one that has not joined is yet to be named */
    bool has_free_absentee;    /* one that has not joined is not stuck itself */
};

static struct standstill standstill_in(const struct telling *telling, const struct circle *circle)
{
    struct standstill still = {UINT64_MAX};
    const struct seat *end = circle->seats.items + circle->seats.count;
    for (const struct seat *seat = circle->seats.items; seat < end; seat++)
        still.number = shorter(still.number, calls_at(seat) + 1);
    for (const struct seat *seat = circle->seats.items; seat < end; seat++) {
        bool has_joined = calls_at(seat) >= still.number;
        still.waiter = has_joined && telling->stuck[seat->process] ? seat : still.waiter;
        still.has_news |= !has_joined && !telling->is_named[seat->process];
        still.has_free_absentee |= !has_joined && !telling->stuck[seat->process];
    }
    return still;
}

static void tell_of_circle(struct telling *telling, const struct circle *circle,
                           struct standstill still)
{
    struct text words = {0};
    struct word count;
    struct text count_text = TEXT_IN(count.s);
    text_addf(&count_text, "made %" PRIu64 " in that communicator", still.number - 1);
    if (telling->named < RANKS_NAMED) {
        text_addf(&words,
                  "ranks wait in collective number %" PRIu64 " (%s) of a communicator of %" PRIu64
                  " ranks",
                  still.number, kind_of_call(still.waiter, still.number),
                  member_count(still.waiter->membership, NAME(size)));
        add_place(telling, &words, 0);
    }
    for (int i = 0; i < circle->seats.count; i++)
        if (calls_at(&circle->seats.items[i]) < still.number)
            add_absent(telling, circle->seats.items[i].process, count.s);
}

/* A rank that is stuck in one communicator is missed in the next, and is not the one to blame. */
static bool tell_by_calls(struct telling *telling, const struct job *job, bool wants_free)
{
    size_t before = telling->named;
    for (int i = 0; i < job->circles.count; i++) {
        struct standstill still = standstill_in(telling, job->circles.items[i]);
        if (still.waiter && still.has_news && still.has_free_absentee == wants_free)
            tell_of_circle(telling, job->circles.items[i], still);
    }
    return telling->named > before;
}

static bool has_rank(const struct jobs *jobs, const struct job *job, int64_t rank)
{
    for (int i = 0; i < job->members.count; i++)
        if (member_int(json_array_get(jobs->processes, job->members.items[i]), NAME(rank)) == rank)
            return true;
    return false;
}

/* A rank that never came to its first collective shares no communicator with the others. */
static bool is_peer(const struct jobs *jobs, size_t index, size_t waiter)
{
    const json_t *process = json_array_get(jobs->processes, index);
    const struct job *job = &jobs->list.items[jobs->job_of[waiter]];
    if (jobs->job_of[index] == jobs->job_of[waiter])
        return true;
    return job->circles.count && member_known(process, NAME(rank)) &&
           !jobs->list.items[jobs->job_of[index]].circles.count &&
           strcmp(member_string(process, NAME(job)),
                  member_string(json_array_get(jobs->processes, waiter), NAME(job))) == 0 &&
           !has_rank(jobs, job, member_int(process, NAME(rank)));
}

/* For sends, graphs, and an NCCL whose calls were not seen, there are only its kernels to count. */
static bool tell_by_kernels(struct telling *telling, size_t waiter, bool wants_free)
{
    const json_t *processes = telling->jobs->processes;
    uint64_t usual = member_count(json_array_get(processes, waiter), NAME(collectives));
    size_t before = telling->named;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        uint64_t launched = member_count(json_array_get(processes, i), NAME(collectives));
        if (!(wants_free ? !telling->stuck[i] : launched < usual) ||
            !is_peer(telling->jobs, i, waiter))
            continue;
        char buffer[2 * sizeof(struct word)];
        struct text count = TEXT_IN(buffer);
        text_addf(&count, "launched %s, against %" PRIu64 " here",
                  word_count(launched, "collective", "collectives").s, usual);
        add_absent(telling, i, buffer);
    }
    return telling->named > before;
}

static void tell_of_missing(struct telling *telling, const struct job *job)
{
    uint64_t missing = 0;
    for (int i = 0; i < job->circles.count; i++) {
        const struct circle *circle = job->circles.items[i];
        missing =
            longer(missing, between((uint64_t)circle->seats.count,
                                    member_count(circle->seats.items->membership, NAME(size))));
    }
    struct text words = {0};
    if (!missing)
        return;
    text_addf(&words, "%s of a communicator never used it, or left no report",
              word_count(missing, "rank", "ranks").s);
    add_place(telling, &words, 0);
}

static void tell_of_job(struct telling *telling, size_t waiter)
{
    const struct job *job = &telling->jobs->list.items[telling->jobs->job_of[waiter]];
    if (!tell_by_calls(telling, job, true) && !tell_by_kernels(telling, waiter, true) &&
        !tell_by_calls(telling, job, false) && !job->circles.count)
        tell_by_kernels(telling, waiter, false);
    tell_of_missing(telling, job);
}

/* A report that was merged before has the answer of that time. */
static json_t *own_places(const json_t *finding)
{
    json_t *places = json_array();
    size_t i;
    json_t *place;
    json_array_foreach (json_object_get(finding, NAME(places)), i, place)
        if (!member_known(place, NAME(rank)))
            json_array_append(places, place);
    return places;
}

static void tell_of_hang(json_t *finding, const struct jobs *jobs, const bool *stuck)
{
    struct telling telling = {jobs, stuck, own_places(finding),
                              .is_named = ZEROED(bool, json_array_size(jobs->processes) + 1)};
    const json_t *members = json_object_get(finding, NAME(processes));
    bool *is_told = ZEROED(bool, jobs->list.count + 1);
    for (size_t i = 0; i < json_array_size(members); i++) {
        for (uint64_t at = ranges_get(members, i).first; at <= ranges_get(members, i).last; at++) {
            if (jobs->job_of[at] == NO_JOB || is_told[jobs->job_of[at]])
                continue;
            is_told[jobs->job_of[at]] = true;
            tell_of_job(&telling, at);
        }
    }
    struct text words = {0};
    if (telling.named > RANKS_NAMED) {
        text_addf(&words, "and %zu more ranks like those", telling.named - RANKS_NAMED);
        add_place(&telling, &words, 0);
    }
    json_object_set_new(finding, NAME(places), telling.places);
    free(telling.is_named);
    free(is_told);
}

void name_absent_ranks(json_t *report, const struct jobs *jobs, const bool *stuck)
{
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding)
        if (is_stuck_in_collective(finding))
            tell_of_hang(finding, jobs, stuck);
}
