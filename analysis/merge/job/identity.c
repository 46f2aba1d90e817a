#include "analysis/merge/job/identity.h"

#include <inttypes.h>

#include "analysis/report/fields.h"

bool communicates(const json_t *process)
{
    return member_count(process, NAME(collectives)) ||
           json_is_true(
               json_object_get(json_object_get(process, NAME(communication)), NAME(communicates)));
}

void correct_rank(json_t *process, json_t *rank)
{
    if (!json_object_get(process, NAME(given_rank)))
        json_object_set_new(process, NAME(given_rank),
                            member_known(process, NAME(rank))
                                ? json_integer(member_int(process, NAME(rank)))
                                : json_null());
    json_object_set_new(process, NAME(rank), rank);
}

static int in_task_order(const json_t *a, const json_t *b)
{
    int order = strcmp(member_string(a, NAME(job)), member_string(b, NAME(job)));
    order = order ? order : ORDER(member_int(a, NAME(task)), member_int(b, NAME(task)));
    return order ? order : ORDER(member_int(a, NAME(started)), member_int(b, NAME(started)));
}

/* Starts are known only to the second. */
bool ran_together(const json_t *a, const json_t *b)
{
    const json_t *earlier =
        member_count(a, NAME(started)) <= member_count(b, NAME(started)) ? a : b;
    const json_t *later = earlier == a ? b : a;
    return member_count(later, NAME(started)) - member_count(earlier, NAME(started)) <
           longer(member_count(earlier, NAME(elapsed_ns)) / SECOND, 1);
}

/* Programs that follow each other in a task do keep its rank. */
static bool share_task(const json_t *earlier, const json_t *later)
{
    return strcmp(member_string(earlier, NAME(job)), member_string(later, NAME(job))) == 0 &&
           member_int(earlier, NAME(task)) == member_int(later, NAME(task)) &&
           ran_together(earlier, later);
}

/*
 * A task's workers all inherit its number. No process can tell that from being the only child of a
 * wrapper script, whose rank the number is; but together their reports can.
 */
static void withdraw_shared_ranks(const json_t *processes)
{
    json_t *in_tasks = json_array();
    json_t *jobs = json_object();
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process)
        if (member_known(process, NAME(task)))
            json_array_append(in_tasks, process);
    array_sort(in_tasks, in_task_order);
    json_array_foreach (in_tasks, i, process)
        if (i && share_task(json_array_get(in_tasks, i - 1), process))
            json_object_set_new(jobs, member_string(process, NAME(job)), json_true());
    json_array_foreach (in_tasks, i, process)
        if (json_object_get(jobs, member_string(process, NAME(job))))
            json_object_set_new(process, "rank", json_null());
    json_decref(jobs);
    json_decref(in_tasks);
}

static uint64_t standing_of(const json_t *process)
{
    if (communicates(process))
        return 2;
    return member_count(process, NAME(launches)) || member_known(process, NAME(time));
}

static const char *rank_key(struct text *key, const json_t *process)
{
    key->length = 0;
    text_addf(key, "%" PRId64 " %s", member_int(process, NAME(rank)),
              member_string(process, NAME(job)));
    return or_exit(key->data);
}

/*
 * torchrun's agent has the number of its Slurm task, and a rank's children have that rank. Of the
 * processes with one rank, it belongs to those that communicate, or else to those that launch.
 */
static void withdraw_from_bystanders(const json_t *processes)
{
    json_t *highest = json_object();
    struct text key = {0};
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process)
        if (member_known(process, NAME(rank)) &&
            standing_of(process) > member_count(highest, rank_key(&key, process)))
            set_int(highest, key.data, (int64_t)standing_of(process));
    json_array_foreach (processes, i, process)
        if (member_known(process, NAME(rank)) &&
            standing_of(process) < member_count(highest, rank_key(&key, process)))
            correct_rank(process, json_null());
    text_free(&key);
    json_decref(highest);
}

static bool are_children_of_one_rank(const json_t *neighbours)
{
    const json_t *first = json_array_get(neighbours, 0);
    for (size_t i = 1; i < json_array_size(neighbours); i++) {
        const json_t *other = json_array_get(neighbours, i);
        if (member_int(other, NAME(rank)) != member_int(first, NAME(rank)) ||
            !ran_together(first, other))
            return false;
    }
    return json_array_size(neighbours) > 1;
}

/* mpirun may start one process on each host, whose workers all inherit its rank. */
static void withdraw_from_children(const json_t *processes)
{
    json_t *by_host = json_object();
    struct text key = {0};
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        if (!member_known(process, NAME(rank)) || !*member_string(process, NAME(job)) ||
            !communicates(process))
            continue;
        key.length = 0;
        text_addf(&key, "%s %s", member_string(process, NAME(host)),
                  member_string(process, NAME(job)));
        json_array_append(member_array(by_host, or_exit(key.data)), process);
    }
    const char *name;
    json_t *neighbours;
    json_object_foreach (by_host, name, neighbours)
        if (are_children_of_one_rank(neighbours))
            json_array_foreach (neighbours, i, process)
                correct_rank(process, json_null());
    text_free(&key);
    json_decref(by_host);
}

void withdraw_inherited_ranks(const json_t *processes)
{
    withdraw_shared_ranks(processes);
    withdraw_from_bystanders(processes);
    withdraw_from_children(processes);
}
