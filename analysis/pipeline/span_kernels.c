#include "analysis/pipeline/span_kernels.h"

#include <stdlib.h>

#include "analysis/run/kernels/estimates.h"
#include "analysis/run/kernels/graphs.h"
#include "analysis/run/update.h"

struct span_graph {
    UT_hash_handle hh;
    const struct graph *key;
    uint64_t replays;
};

struct span_group *span_group_of(const struct span_kernels *kernels, const struct grid_group *group)
{
    struct span_group *row;
    HASH_FIND_PTR(kernels->groups, &group, row);
    return row;
}

static void count(struct span_kernels *kernels, const struct grid_group *group, uint64_t runs,
                  enum how_run how, uint64_t time)
{
    struct span_group *row = NULL;
    if (group)
        HASH_FIND_OR_ADD_PTR(kernels->groups, group, row, kernels->is_flawed);
    if (!row)
        return;
    row->own.configuration = group->configuration;
    row->runs[how] += runs;
    grid_group_add_runs(&row->own, runs, how, time);
}

static void count_in_graph(void *kernels, const struct grid_group *group, uint64_t runs,
                           uint64_t time)
{
    count(kernels, group, runs, RAN_IN_GRAPH, time);
}

/* A graph is timed over all its replays, so the span gets its share. */
static void give_time(struct span_kernels *kernels, const struct span_graph *row, bool has_ended)
{
    const struct graph *graph = row->key;
    struct split split = split_of(graph);
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        struct span_group *group = span_group_of(kernels, node->group);
        if (group)
            *(has_ended ? &group->own.ended_graph_ns : &group->own.graph_ns) +=
                node_ns(graph, node, split) * share_of(row->replays, graph->replays);
    }
}

static void end_graph(void *data, const struct graph *graph)
{
    struct span_kernels *kernels = data;
    struct span_graph *row;
    HASH_FIND_PTR(kernels->graphs, &graph, row);
    if (!row)
        return;
    give_time(kernels, row, true);
    HASH_DEL(kernels->graphs, row);
    free(row);
}

void span_kernels_begin(struct span_kernels *kernels, struct run *run, uint64_t now)
{
    run->graphs.observer = (struct graph_observer){0};
    graphs_settle(run, now);
    run->graphs.observer = (struct graph_observer){count_in_graph, end_graph, kernels};
    for (const struct grid_group *group = run->groups; group; group = group->newer)
        group->configuration->sample_gap = 0;
}

void span_kernels_free(struct span_kernels *kernels)
{
    HASH_FREE_ALL(kernels->groups);
    HASH_FREE_ALL(kernels->graphs);
}

static void count_replay(struct span_kernels *kernels, const struct graph *graph)
{
    struct span_graph *row = NULL;
    if (graph)
        HASH_FIND_OR_ADD_PTR(kernels->graphs, graph, row, kernels->is_flawed);
    if (row)
        row->replays++;
}

/* A ticket has the launch's number in the whole run, and may be from before the span. */
static void add_sample(struct span_kernels *kernels, const struct run *run, struct ticket ticket,
                       const struct event *event)
{
    struct span_group *row = span_group_of(kernels, ticket.group);
    uint64_t launch = row ? between(row->key->launches - row->own.launches, ticket.launch) : 0;
    if (launch)
        grid_group_sample(&row->own, launch, event->sample.ns, event->sample.kind);
    if (!ticket.group)
        return;
    /* The run has just planned the next from all its samples. */
    ticket.group->configuration->sample_gap = 0;
    if (row && row->own.timings.count)
        estimates_plan_sample(run, &row->own, &row->own.timings, row->own.launches);
}

void span_kernels_add_event(struct span_kernels *kernels, struct run *run,
                            const struct event *event, unsigned thread)
{
    struct ticket ticket =
        event->kind == EVENT_SAMPLE ? ticket_of_sample(run, event) : (struct ticket){0};
    run_add_event(run, event, thread);
    if (event->kind == EVENT_LAUNCH || event->kind == EVENT_CAPTURED)
        count(kernels, grid_group_of(run, event->launch.configuration, event->launch.grid), 1,
              event->kind == EVENT_LAUNCH ? RAN_DIRECTLY : RAN_NOT, event->time);
    else if (event->kind == EVENT_WORK && event->work.op == OP_GRAPH)
        count_replay(kernels, graphs_find(&run->graphs, event->work.graph));
    else if (event->kind == EVENT_SAMPLE)
        add_sample(kernels, run, ticket, event);
}

void span_kernels_refresh(struct span_kernels *kernels)
{
    for (struct span_group *row = kernels->groups; row; row = row->hh.next)
        row->own.graph_ns = row->own.ended_graph_ns;
    for (const struct span_graph *row = kernels->graphs; row; row = row->hh.next)
        give_time(kernels, row, false);
}

/* The run's estimate has been held to the polls, so it is the better one if it covers no more. */
double span_group_ns(const struct span_group *row, const struct run *run)
{
    const struct grid_group *whole = row->key;
    const struct grid_group *own = &row->own;
    if (whole->ns <= 0 || own->launches == whole->launches)
        return whole->ns;
    if (!own->timings.count)
        return whole->ns * share_of(own->launches, whole->launches);
    return timings_total_ns(&own->timings, own->launches) *
           own_share(run, gpu_of_group(own)->ordinal);
}
