#include "analysis/formats/page_time.h"

#include "analysis/formats/busy/product_words.h"
#include "analysis/formats/shorten.h"
#include "analysis/formats/stacks/flames.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/merge/busy/sums.h"
#include "analysis/merge/load.h"
#include "analysis/merge/ranks.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

/* A straggler is at either end: it starves its own GPU, or keeps the others waiting. */
enum {
    LEAST_BUSY_SHOWN = 48,
    BUSIEST_SHOWN = 16,
    FULLEST_SHOWN = 4,
    MOST_SUMS = 50,
};

static json_t *timeline_of(const json_t *row)
{
    json_t *timeline = json_copy(json_object_get(row, NAME(gpu)));
    json_object_del(timeline, "ranges");
    json_object_del(timeline, NAME(periods));
    set_string(timeline, "label", phrase_gpu(row).s);
    set_string(timeline, "busy", phrase_busy(json_object_get(row, NAME(gpu))).s);
    set_string(timeline, "idle", phrase_idle(json_object_get(row, NAME(gpu))).s);
    set_string(timeline, "counters", phrase_counters(json_object_get(row, NAME(gpu))).s);
    set_int(timeline, "steady_ns", (int64_t)steady_ns_in(json_object_get(row, NAME(gpu))));
    return timeline;
}

static int in_rank_order(const json_t *a, const json_t *b)
{
    int order = process_order(json_object_get(a, NAME(process)), json_object_get(b, NAME(process)));
    return order ? order
                 : ORDER(member_int(json_object_get(a, NAME(gpu)), NAME(device)),
                         member_int(json_object_get(b, NAME(gpu)), NAME(device)));
}

/* Processes that did next to nothing come last, and are drawn only if all rows fit. */
static json_t *chosen_rows(const json_t *rows)
{
    size_t count = json_array_size(rows);
    while (count > LEAST_BUSY_SHOWN + BUSIEST_SHOWN &&
           !json_is_true(json_object_get(json_array_get(rows, count - 1), "is_worker")))
        count--;
    json_t *chosen = json_array();
    for (size_t i = 0; i < count; i++)
        if (i < LEAST_BUSY_SHOWN || i + BUSIEST_SHOWN >= count)
            json_array_append(chosen, json_array_get(rows, i));
    array_sort(chosen, in_rank_order);
    return chosen;
}

/* {label, most, steps}, in which a step is [nanoseconds, bytes]. NULL if it allocated nothing. */
static json_t *memory_of(json_t *process)
{
    json_t *steps = json_array();
    uint64_t most = 0;
    size_t i;
    json_t *period;
    json_array_foreach (json_object_get(json_object_get(process, NAME(time)), NAME(periods)), i,
                        period) {
        most = longer(most, member_count(period, NAME(device_bytes)));
        json_array_append_new(steps,
                              json_pack("[II]", (json_int_t)member_count(period, NAME(ns)),
                                        (json_int_t)member_count(period, NAME(device_bytes))));
    }
    json_t *row =
        json_pack("{sO so sI}", "process", process, "steps", steps, "most", (json_int_t)most);
    set_string(row, "label", phrase_gpu(row).s);
    json_object_del(row, "process");
    if (most)
        return row;
    json_decref(row);
    return NULL;
}

static int fullest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, "most"), member_count(a, "most"));
}

static json_t *memories_of(const json_t *processes)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(processes); i++)
        json_array_append_new(rows, memory_of(json_array_get(processes, i)));
    array_sort(rows, fullest_first);
    while (json_array_size(rows) > FULLEST_SHOWN)
        json_array_remove(rows, FULLEST_SHOWN);
    return rows;
}

static json_t *time_part_of(const json_t *report)
{
    json_t *rows = times_by_gpu(report);
    json_t *chosen = chosen_rows(rows);
    json_t *account = json_object();
    set_string(account, "headline", phrase_headline(report).s);
    set_string(account, "busy", phrase_busy(json_object_get(report, NAME(time))).s);
    set_string(account, "idle", phrase_idle(json_object_get(report, NAME(time))).s);
    set_string(account, "host", phrase_host(json_object_get(report, NAME(time))).s);
    set_string(account, "steps", phrase_steps(json_object_get(report, NAME(time))).s);
    set_string(account, "arithmetic", phrase_arithmetic(json_object_get(report, NAME(time))).s);
    set_string(account, "outlook", phrase_outlook(report).s);
    json_object_set_new(account, "parts", parts_of_step(json_object_get(report, NAME(time))));
    set_string(account, "coverage", phrase_coverage(report).s);
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        json_array_append_new(member_array(account, "causes"),
                              json_pack("{ss ss}", "name", idle_cause_name(cause)->name, "words",
                                        idle_cause_name(cause)->words));
    json_object_set_new(account, "memory", memories_of(json_object_get(report, NAME(processes))));
    set_int(account, "gpus", (int64_t)json_array_size(rows));
    for (size_t i = 0; i < json_array_size(chosen); i++)
        json_array_append_new(member_array(account, "timelines"),
                              timeline_of(json_array_get(chosen, i)));
    json_decref(chosen);
    json_decref(rows);
    return account;
}

static json_t *with_words(const json_t *findings)
{
    json_t *worded = json_array();
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding) {
        json_t *copy = json_copy(finding);
        set_string(copy, "gain", phrase_gain(finding).s);
        json_object_set_new(copy, "names_call", json_boolean(*call_of_finding(finding)));
        json_object_set_new(copy, "has_two_places", json_boolean(has_two_places(finding)));
        json_array_append_new(worded, copy);
    }
    return worded;
}

static json_t *sums_of(const json_t *report, enum busy_view view)
{
    json_t *sums = busy_sums(report, view, NAME(gpu_ns));
    while (json_array_size(sums) > MOST_SUMS)
        json_array_remove(sums, json_array_size(sums) - 1);
    size_t i;
    json_t *sum;
    json_array_foreach (sums, i, sum) {
        const json_t *chief = json_object_get(sum, "chief");
        set_string(sum, "mostly",
                   view == BY_OPERATOR ? line_of_operator(chief)
                                       : member_string(chief, NAME(name)));
        json_object_del(sum, "chief");
    }
    return sums;
}

static json_t *products_of(const json_t *report)
{
    json_t *products = products_by_time(report);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(products) && i < MOST_SUMS; i++) {
        json_t *row = json_copy(json_array_get(products, i));
        set_string(row, NAME(name), words_of_shape(row).s);
        set_string(row, "rate", words_of_rate(row).s);
        json_array_append_new(rows, row);
    }
    json_decref(products);
    return rows;
}

void page_add_time(json_t *page)
{
    if (merged_has_account(page))
        json_object_set_new(page, "account", time_part_of(page));
    json_object_set_new(page, "stacks", flames_of(page));
    json_object_set_new(page, "sums",
                        json_pack("{so so so so}", "operator", sums_of(page, BY_OPERATOR), "line",
                                  sums_of(page, BY_LINE), "module", sums_of(page, BY_MODULE),
                                  "product", products_of(page)));
    json_object_del(page, NAME(busy_stacks));
    json_object_del(page, NAME(operators));
    json_object_del(page, NAME(products));
    json_object_set_new(page, "findings", with_words(json_object_get(page, NAME(findings))));
    json_object_set_new(page, "processes",
                        rows_without(json_object_get(page, NAME(processes)), "time"));
}
