#include "analysis/merge/ranks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/merge/ranges.h"
#include "analysis/report/fields.h"

enum {
    NO_RANK = -1,
    MOST_DIFFERENCES = 8,
};

int process_order(const json_t *a, const json_t *b)
{
    int order = strcmp(member_string(a, NAME(job)), member_string(b, NAME(job)));
    order = order ? order : ORDER(member_known(b, NAME(rank)), member_known(a, NAME(rank)));
    order = order ? order : ORDER(member_int(a, NAME(rank)), member_int(b, NAME(rank)));
    order = order ? order : strcmp(member_string(a, NAME(host)), member_string(b, NAME(host)));
    return order ? order : ORDER(member_int(a, NAME(pid)), member_int(b, NAME(pid)));
}

static void add_difference(json_t *process, struct text *words)
{
    json_t *differences = member_array(process, NAME(differences));
    json_t *difference = value_string(words->data);
    json_t *last = json_array_get(differences, json_array_size(differences) - 1);
    if (json_array_size(differences) < MOST_DIFFERENCES && !json_equal(last, difference))
        json_array_append(differences, difference);
    json_decref(difference);
    text_free(words);
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Each process's rank, looked up once: a large job's rows ask for it millions of times. */
struct rank_list {
    json_t *processes;
    int64_t *ranks, *scratch;
    size_t ranked;
};

static json_t *ranks_of(const struct rank_list *rank_list, const json_t *members, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < json_array_size(members); i++) {
        struct range range = ranges_get(members, i);
        for (uint64_t at = range.first; at <= range.last; at++)
            if (rank_list->ranks[at] != NO_RANK)
                rank_list->scratch[(*count)++] = rank_list->ranks[at];
    }
    qsort(rank_list->scratch, *count, sizeof(*rank_list->scratch), by_number);
    json_t *ranks = json_array();
    for (size_t i = 0; i < *count; i++)
        ranges_add(ranks, (struct range){(uint64_t)rank_list->scratch[i],
                                         (uint64_t)rank_list->scratch[i]});
    return ranks;
}

static json_t *ranges_string(const json_t *ranges)
{
    struct text words = {0};
    ranges_write(&words, ranges);
    json_t *string = words.length ? json_string(words.data) : json_null();
    text_free(&words);
    return string;
}

static void blame(const struct rank_list *rank_list, const json_t *finding)
{
    const json_t *members = json_object_get(finding, NAME(processes));
    for (size_t i = 0; i < json_array_size(members); i++) {
        struct range range = ranges_get(members, i);
        for (uint64_t at = range.first; at <= range.last; at++) {
            struct text words = {0};
            text_addf(&words, "%s, unlike most ranks", member_string(finding, NAME(rule)));
            add_difference(json_array_get(rank_list->processes, at), &words);
        }
    }
}

static void place_rows(const struct rank_list *rank_list, json_t *rows)
{
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        size_t count;
        json_t *ranks = ranks_of(rank_list, member_array(row, NAME(processes)), &count);
        bool stands_out = count && count * 2 <= rank_list->ranked;
        set_int(row, "process_count", (int64_t)ranges_count(member_array(row, NAME(processes))));
        json_object_set_new(row, "ranks", ranges_string(ranks));
        json_object_set_new(row, "stands_out", json_boolean(stands_out));
        json_decref(ranks);
        if (count && count * 2 < rank_list->ranked && member_severity(row) > SEVERITY_NOTE)
            blame(rank_list, row);
    }
}

/* The value of `key` that over half of the job has, or NULL. */
static json_t *majority(const json_t *job, const char *key)
{
    size_t i;
    size_t lead = 0;
    size_t votes = 0;
    json_t *process;
    json_t *leader = NULL;
    json_array_foreach (job, i, process) {
        leader = lead ? leader : json_object_get(process, key);
        lead = !lead || json_equal(leader, json_object_get(process, key)) ? lead + 1 : lead - 1;
    }
    json_array_foreach (job, i, process)
        votes += (size_t)json_equal(leader, json_object_get(process, key));
    return votes * 2 > json_array_size(job) ? leader : NULL;
}

static void compare_setting(const json_t *job, const char *key)
{
    const json_t *usual = majority(job, key);
    size_t i;
    json_t *process;
    json_array_foreach (job, i, process) {
        if (!usual || !member_known(process, key) ||
            json_equal(usual, json_object_get(process, key)))
            continue;
        struct text words = {0};
        text_addf(&words, "%s is ", key);
        value_write(&words, json_object_get(process, key));
        text_add(&words, ", not ");
        value_write(&words, usual);
        add_difference(process, &words);
    }
}

static void compare_launches(const json_t *job, int64_t *scratch)
{
    size_t i;
    json_t *process;
    json_array_foreach (job, i, process)
        scratch[i] = member_int(process, NAME(launches));
    qsort(scratch, json_array_size(job), sizeof(*scratch), by_number);
    int64_t median = scratch[json_array_size(job) / 2];
    json_array_foreach (job, i, process) {
        int64_t launches = member_int(process, NAME(launches));
        if (launches >= median / 2 && launches / 2 <= median)
            continue;
        struct text words = {0};
        text_addf(&words, "%s, against a median of %" PRId64,
                  word_count((uint64_t)launches, "launch", "launches").s, median);
        add_difference(process, &words);
    }
}

/* `job` is in order of rank. A report does not hold the job's size, so only holes are found. */
static void compare_job(const json_t *job, json_t *missing, int64_t *scratch)
{
    static const char *const settings[] = {"gpu", "driver_version", "connections"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        compare_setting(job, settings[i]);
    compare_launches(job, scratch);
    for (size_t i = 1; i < json_array_size(job); i++) {
        uint64_t before = member_count(json_array_get(job, i - 1), NAME(rank));
        uint64_t rank = member_count(json_array_get(job, i), NAME(rank));
        if (rank > before + 1)
            ranges_add(missing, (struct range){before + 1, rank - 1});
    }
}

static void compare_jobs(json_t *report, const struct rank_list *rank_list)
{
    json_t *sorted = json_copy(rank_list->processes);
    json_t *job = json_array();
    json_t *missing = json_array();
    array_sort(sorted, process_order);
    size_t i;
    json_t *process;
    json_array_foreach (sorted, i, process) {
        const json_t *next = json_array_get(sorted, i + 1);
        if (member_known(process, NAME(rank)))
            json_array_append(job, process);
        if (next && strcmp(member_string(next, NAME(job)), member_string(process, NAME(job))) == 0)
            continue;
        if (json_array_size(job))
            compare_job(job, missing, rank_list->scratch);
        json_array_clear(job);
    }
    ranges_tidy(missing);
    json_object_set_new(report, "missing_ranks", ranges_string(missing));
    json_decref(missing);
    json_decref(job);
    json_decref(sorted);
}

void ranks_compare(json_t *report)
{
    struct rank_list rank_list = {.processes = member_array(report, NAME(processes))};
    size_t count = json_array_size(rank_list.processes);
    rank_list.ranks = or_exit(calloc(2 * count + 1, sizeof(*rank_list.ranks)));
    rank_list.scratch = rank_list.ranks + count;
    for (size_t i = 0; i < count; i++) {
        json_t *process = json_array_get(rank_list.processes, i);
        rank_list.ranks[i] =
            member_known(process, NAME(rank)) ? member_int(process, NAME(rank)) : NO_RANK;
        rank_list.ranked += rank_list.ranks[i] != NO_RANK;
        json_object_set_new(process, "differences", json_array());
    }
    place_rows(&rank_list, member_array(report, NAME(findings)));
    place_rows(&rank_list, member_array(report, NAME(kernels)));
    compare_jobs(report, &rank_list);
    free(rank_list.ranks);
}
