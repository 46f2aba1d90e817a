#include "analysis/pipeline/span.h"

#include <stdlib.h>

#include "analysis/base/json.h"
#include "analysis/pipeline/call_sites.h"
#include "analysis/rules/site_stats.h"
#include "analysis/run/call_names.h"
#include "analysis/run/loops/setups.h"
#include "analysis/run/watch/polls.h"

static void free_stats(struct site_stats *stats)
{
    for (struct site_stats *older; stats; stats = older) {
        older = stats->older;
        for (struct gpu_calls *next; stats->gpus; stats->gpus = next) {
            next = stats->gpus->next;
            free(stats->gpus);
        }
        free(stats);
    }
}

static void empty(struct span *span)
{
    HASH_FREE_ALL(span->sites);
    HASH_FREE_ALL(span->first_launches);
    HASH_FREE_ALL(span->starts);
    span_kernels_free(&span->kernels);
    free_stats(span->newest_stats);
    memset(span, 0, sizeof(*span));
}

static void note_start(struct span *span, const struct table_row *row)
{
    struct span_start *start;
    HASH_FIND_OR_ADD_PTR(span->starts, row, start, span->is_flawed);
    if (!start)
        return;
    start->count = row->finding.count;
    start->severity = row->finding.severity;
}

struct span_start span_start_of(const struct span *span, const struct table_row *row)
{
    const struct span_start *start;
    HASH_FIND_PTR(span->starts, &row, start);
    return start ? *start : (struct span_start){0};
}

void span_begin(struct linter *linter, uint64_t now)
{
    struct run *run = &linter->run;
    struct span *span = linter->span ? linter->span : calloc(1, sizeof(*span));
    if (!(linter->span = span))
        return;
    empty(span);
    span_kernels_begin(&span->kernels, run, now);
    span->launches = run->launches;
    span->graph_launches = run->graph_launches;
    span->graph_kernels = run->graph_kernels;
    memcpy(span->gaps, run->gaps, sizeof(span->gaps));
    memcpy(span->probe_ns, run->probe_ns, sizeof(span->probe_ns));
    for (const struct table_row *row = linter->findings.rows; row; row = row->hh.next)
        note_start(span, row);
    span->from = run->watch.gpu_limit ? UINT64_MAX : 0;
    polls_restart(&run->watch);
}

static struct span_site *site_in(struct span *span, const struct site *site)
{
    struct span_site *row;
    HASH_FIND_OR_ADD_PTR(span->sites, site, row, span->is_flawed);
    if (row && site && !row->copy.place.frame_count)
        row->copy = site_with_no_counts(site);
    return row;
}

/*
 * This must not depend on time, nor on what ran before. So it leaves out allocations and frees,
 * which depend on what a framework has cached, and the making of a library's handle.
 */
static bool waits_for_the_gpu(const struct event *event, const struct last_copy *copy)
{
    if (is_setup_call(event))
        return false;
    if (event->kind == EVENT_PAGEABLE_COPY)
        return copy->is_out;
    /* Such a copy has waited already, and in Python the two are one call. */
    if (awaits_copy(copy, event))
        return !(copy->is_out && copy->pageable_at);
    return event->kind <= EVENT_BLOCKING_COPY;
}

static void add_wait(struct linter *linter, const struct event *event, unsigned thread)
{
    struct span *span = linter->span;
    struct last_copy copy = linter->run.last_copies[thread % TRACKED_THREADS];
    struct span_site *site = site_in(span, event->wait.site);
    struct span_site *copier = copy.pageable_at ? site_in(span, copy.pageable_at) : NULL;
    bool counts = waits_for_the_gpu(event, &copy);
    span->waits += counts;
    if (!site)
        return;
    site->waits += counts;
    site->blocked_ns += event->wait.duration;
    if (!site->key)
        return;
    struct event here = *event;
    here.wait.site = &site->copy;
    copy.pageable_at = copier ? &copier->copy : NULL;
    watch_wait_into(&span->newest_stats, linter, &here, thread, &copy);
}

static void add_launch(struct span *span, const struct site *place,
                       const struct configuration *configuration)
{
    struct span_site *site = site_in(span, place);
    struct span_launch *launch = NULL;
    if (site)
        site->launches++;
    if (place && configuration)
        HASH_FIND_OR_ADD_PTR(span->first_launches, configuration, launch, span->is_flawed);
    if (launch && !launch->site)
        launch->site = place;
}

/* The pause before a span's first work is no part of it. */
static void note_work(struct span *span, struct run *run, const struct event *event)
{
    if (span->from == UINT64_MAX)
        span->from = profile_cut(&run->profile, event->time);
}

void span_add_event(struct linter *linter, const struct event *event, unsigned thread)
{
    struct span *span = linter->span;
    const struct site **place = &span->next_places[thread % TRACKED_THREADS];
    bool is_launch = event->kind == EVENT_LAUNCH;
    bool is_work = is_launch || (event->kind == EVENT_WORK && event->work.op <= OP_GRAPH);
    span->has_events = true;
    if (event->kind == EVENT_PLACE)
        *place = event->site;
    else if (event_is_wait(event))
        add_wait(linter, event, thread);
    else if (is_launch || (is_work && event->work.op == OP_GRAPH))
        add_launch(span, *place, is_launch ? event->launch.configuration : NULL);
    span_kernels_add_event(&span->kernels, &linter->run, event, thread);
    if (is_work)
        *place = NULL;
    /* The profile learns of a copy that blocks from the wait that follows it. */
    if (is_launch || (is_work && !event->work.has_wait) ||
        (event->kind >= EVENT_BLOCKING_COPY && event->kind <= EVENT_PAGEABLE_COPY))
        note_work(span, &linter->run, event);
}

static void write_site(struct text *out, const struct span_site *site)
{
    const struct place *place = &site->copy.place;
    json_open_object(out, NULL);
    json_put_count(out, "launches", site->launches);
    json_put_count(out, "waits", site->waits);
    json_put_string(out, "call", place->call ? call_as_written(place).s : NULL);
    json_put_string(out, "library", place->frames[0].library);
    json_put_string(out, "file", place->python_file);
    json_put_int(out, "line", place->python_line);
    json_close_object(out);
}

/* The first of the gaps that leave calls uncounted, or NULL. */
static const char *why_inexact(const struct linter *linter)
{
    static const enum gap gaps[] = {GAP_UNSEEN, GAP_LOST_EVENTS};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (linter->run.gaps[gaps[i]] > linter->span->gaps[gaps[i]])
            return gap_info(gaps[i])->words;
    return span_is_flawed(linter->span) ? "warplint ran out of memory" : NULL;
}

/* A call that fails leaves no event. */
static bool has_failed_call(const struct linter *linter)
{
    for (const struct table_row *row = linter->findings.rows; row; row = row->hh.next)
        if ((check_of(row->finding.rule, AT_attempt) || check_of(row->finding.rule, AT_failure)) &&
            row->finding.count > span_start_of(linter->span, row).count)
            return true;
    return false;
}

/* Polls will see it end, or meet its fault. */
static bool has_running_launch(const struct run *run)
{
    for (const struct stream *stream = run->streams.live; stream; stream = stream->hh.next)
        if (stream->works != stream->works_seen_done && stream_may_be_busy(&run->streams, stream) &&
            stream->trail.count > stream->trail.done)
            return run->setup.timing && !run->has_lost_context;
    return false;
}

void span_write_counts(struct text *out, const struct linter *linter)
{
    const struct span *span = linter->span;
    json_open_object(out, NULL);
    json_put_bool(out, "used_gpu", span->has_events || has_failed_call(linter));
    json_put_count(out, "launches",
                   run_submissions(&linter->run) - span->launches - span->graph_launches);
    json_put_count(out, "waits", span->waits);
    json_put_bool(out, "running", has_running_launch(&linter->run));
    json_put_string(out, "inexact", why_inexact(linter));
    json_open_array(out, "sites");
    for (const struct span_site *site = span->sites; site; site = site->hh.next)
        if (site->launches || site->waits)
            write_site(out, site);
    json_close_array(out);
    json_close_object(out);
}
