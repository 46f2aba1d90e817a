#include "analysis/merge/job/jobs.h"

#include <inttypes.h>

#include "analysis/merge/job/identity.h"
#include "analysis/report/fields.h"

json_t *communication_of(const struct jobs *jobs, size_t process)
{
    return json_object_get(json_array_get(jobs->processes, process), NAME(communication));
}

struct circle *circle_with_id(const struct jobs *jobs, uint64_t id)
{
    struct circle *circle;
    HASH_FIND_KEY(jobs->circles, &id, circle);
    return circle;
}

/* Until the jobs are numbered, `job_of` leads from each process to another of its job. */
static size_t leader_of(size_t *job_of, size_t process)
{
    while (job_of[process] != process)
        process = job_of[process] = job_of[job_of[process]];
    return process;
}

static void join(size_t *job_of, size_t process, size_t other)
{
    job_of[process] = job_of[process] == NO_JOB ? process : job_of[process];
    size_t a = leader_of(job_of, process);
    size_t b = leader_of(job_of, other);
    job_of[longer(a, b)] = shorter(a, b);
}

static void take_seat(struct jobs *jobs, size_t process, const json_t *membership)
{
    uint64_t id = member_count(membership, NAME(id));
    if (!id)
        return;
    struct circle *circle = circle_with_id(jobs, id);
    if (!circle) {
        circle = ZEROED(struct circle, 1);
        circle->key = id;
        HASH_ADD_KEY(jobs->circles, circle);
        or_exit(circle->hh.tbl);
    }
    APPEND(circle->seats, (struct seat){process, membership});
    join(jobs->job_of, process, circle->seats.items->process);
}

static int earliest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_int(a, NAME(started)), member_int(b, NAME(started)));
}

/*
 * With no communicator to go by, a job is the processes with one name for it. A launcher that
 * starts its ranks again keeps that name, so the second process with each rank is of the second
 * attempt. Processes with no rank are of one attempt if they ran together.
 */
static void join_by_name(struct jobs *jobs, const json_t *in_order)
{
    json_t *attempts = json_object();
    json_t *firsts = json_object();
    struct text key = {0};
    size_t i;
    json_t *entry;
    json_array_foreach (in_order, i, entry) {
        size_t index = member_count(entry, NAME(process));
        const json_t *process = json_array_get(jobs->processes, index);
        key.length = 0;
        text_addf(&key, "%s\n%s\n", member_string(process, NAME(job)),
                  member_string(process, NAME(run)));
        size_t length = key.length;
        text_addf(&key, "%" PRId64, member_int(process, NAME(rank)));
        int64_t attempt = member_int(attempts, or_exit(key.data));
        add_count(attempts, key.data, member_known(process, NAME(rank)));
        key.length = length;
        text_addf(&key, "%" PRId64, attempt);
        bool is_first = !json_object_get(firsts, or_exit(key.data));
        const json_t *first = json_array_get(jobs->processes, member_count(firsts, key.data));
        if (is_first || (!member_known(process, NAME(rank)) && !ran_together(first, process)))
            set_int(firsts, key.data, (int64_t)index);
        join(jobs->job_of, index, member_count(firsts, key.data));
    }
    text_free(&key);
    json_decref(firsts);
    json_decref(attempts);
}

static void join_the_rest(struct jobs *jobs)
{
    json_t *rest = json_array();
    size_t i;
    json_t *process;
    json_array_foreach (jobs->processes, i, process)
        if (jobs->job_of[i] == NO_JOB &&
            (member_known(process, NAME(rank)) || communicates(process)))
            json_array_append_new(rest,
                                  json_pack("{sI sI}", NAME(process), (json_int_t)i, NAME(started),
                                            (json_int_t)member_int(process, NAME(started))));
    array_sort(rest, earliest_first);
    join_by_name(jobs, rest);
    json_decref(rest);
}

/* A leader comes before all the others of its job, so it has its number by the time they ask. */
static void number_jobs(struct jobs *jobs)
{
    size_t count = json_array_size(jobs->processes);
    for (size_t i = 0; i < count; i++)
        jobs->job_of[i] = jobs->job_of[i] == NO_JOB ? NO_JOB : leader_of(jobs->job_of, i);
    for (size_t i = 0; i < count; i++) {
        size_t leader = jobs->job_of[i];
        if (leader == NO_JOB)
            continue;
        jobs->job_of[i] =
            leader == i ? (size_t)APPEND(jobs->list, (struct job){0}) : jobs->job_of[leader];
        APPEND(jobs->list.items[jobs->job_of[i]].members, i);
    }
    for (struct circle *circle = jobs->circles; circle; circle = circle->hh.next) {
        circle->job = jobs->job_of[circle->seats.items->process];
        APPEND(jobs->list.items[circle->job].circles, circle);
    }
}

static bool has_distinct_ranks(const struct jobs *jobs, const struct job *job)
{
    json_t *seen = json_object();
    for (int i = 0; i < job->members.count; i++) {
        const json_t *process = json_array_get(jobs->processes, job->members.items[i]);
        if (member_known(process, NAME(rank)))
            json_object_set_new(seen, word_decimal(member_real(process, NAME(rank)), 0).s,
                                json_true());
    }
    bool are_distinct = json_object_size(seen) == (size_t)job->members.count;
    json_decref(seen);
    return are_distinct;
}

/* The launcher's numbers stand if they tell the ranks apart, since a job may lack a communicator
 * of all. */
static void take_ranks_from_circle(const struct jobs *jobs, const struct job *job)
{
    const struct circle *widest = NULL;
    uint64_t size = 0;
    for (int i = 0; i < job->circles.count; i++) {
        const struct circle *circle = job->circles.items[i];
        uint64_t its_size = member_count(circle->seats.items->membership, NAME(size));
        widest = its_size > size ? circle : widest;
        size = longer(size, its_size);
    }
    if (!widest || widest->seats.count != job->members.count || has_distinct_ranks(jobs, job))
        return;
    for (const struct seat *seat = widest->seats.items;
         seat < widest->seats.items + widest->seats.count; seat++)
        correct_rank(json_array_get(jobs->processes, seat->process),
                     json_integer(member_int(seat->membership, NAME(rank))));
}

struct jobs jobs_of(json_t *report)
{
    struct jobs jobs = {member_array(report, NAME(processes))};
    size_t count = json_array_size(jobs.processes);
    jobs.job_of = ZEROED(size_t, count + 1);
    withdraw_inherited_ranks(jobs.processes);
    for (size_t process = 0; process < count; process++) {
        const json_t *memberships =
            json_object_get(communication_of(&jobs, process), NAME(communicators));
        jobs.job_of[process] = NO_JOB;
        for (size_t i = 0; i < json_array_size(memberships); i++)
            take_seat(&jobs, process, json_array_get(memberships, i));
    }
    join_the_rest(&jobs);
    number_jobs(&jobs);
    for (int i = 0; i < jobs.list.count; i++)
        take_ranks_from_circle(&jobs, &jobs.list.items[i]);
    return jobs;
}

void jobs_free(struct jobs *jobs)
{
    struct circle *circle = jobs->circles;
    HASH_CLEAR(hh, jobs->circles);
    for (struct circle *next; circle; circle = next) {
        next = circle->hh.next;
        free(circle->seats.items);
        free(circle);
    }
    for (int i = 0; i < jobs->list.count; i++) {
        free(jobs->list.items[i].members.items);
        free((void *)jobs->list.items[i].circles.items);
    }
    free(jobs->list.items);
    free(jobs->job_of);
}
