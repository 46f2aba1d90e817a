#include "analysis/merge/job/identity.h"

#include <inttypes.h>

#include "analysis/report/fields.h"

bool communicates(const json_t *process)
{
    return member_count(process, NAME(collectives)) ||
           json_is_true(json_object_get(json_object_get(process, NAME(communication)), NAME(communicates)));
}

void correct_rank(json_t *process, json_t *rank)
{
    if (!json_object_get(process, NAME(given_rank)))
        json_object_set_new(process, NAME(given_rank),
                            member_known(process, NAME(rank)) ? json_integer(member_int(process, NAME(rank))) : json_null());
    json_object_set_new(process, NAME(rank), rank);
}

static int in_task_order(const json_t *a, const json_t *b)
{
    int order = strcmp(member_string(a, NAME(job)), member_string(b, NAME(job)));
    order = order ? order : ORDER(member_int(a, NAME(task)), member_int(b, NAME(task)));
    return order ? order : ORDER(member_int(a, NAME(started)), member_int(b, NAME(started)));
}

/* Starts are known to the second. Programs that follow each other in a task do keep its rank. */
static bool share_task(const json_t *earlier, const json_t *later)
{
    uint64_t seconds = member_count(earlier, NAME(elapsed_ns)) / 1000000000;
    return strcmp(member_string(earlier, NAME(job)), member_string(later, NAME(job))) == 0 &&
           member_int(earlier, NAME(task)) == member_int(later, NAME(task)) &&
           member_count(later, NAME(started)) - member_count(earlier, NAME(started)) <
               (seconds ? seconds : 1);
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
    text_addf(key, "%" PRId64 " %s", member_int(process, NAME(rank)), member_string(process, NAME(job)));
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
        if (member_known(process, NAME(rank)) && standing_of(process) > member_count(highest, rank_key(&key, process)))
            set_int(highest, key.data, (int64_t)standing_of(process));
    json_array_foreach (processes, i, process)
        if (member_known(process, NAME(rank)) && standing_of(process) < member_count(highest, rank_key(&key, process)))
            correct_rank(process, json_null());
    text_free(&key);
    json_decref(highest);
}

void withdraw_inherited_ranks(const json_t *processes)
{
    withdraw_shared_ranks(processes);
    withdraw_from_bystanders(processes);
}
