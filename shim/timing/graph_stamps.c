#include "shim/timing/graph_stamps.h"

#include "shim/driver/driver.h"
#include "shim/process/allowance.h"
#include "shim/timing/stamped_graph.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"

enum {
    /* By then a graph has warmed up. */
    FIRST_STAMPED_LAUNCH = 32,
    /* The first is cold, and it takes a median of three to be rid of it. */
    FIRST_READINGS = 3,
    /* A capture's stacks can use up the allowance, and these must not go without for that. */
    FIRST_GRAPHS = 8,
    /* Updating the copy doubles the cost of an update, so it ends after this many readings. */
    READINGS_WITH_UPDATES = 4,
    /* The copies take the driver's memory. A small one counts as this many of their nodes. */
    MOST_COPIED_NODES = 16384,
    LEAST_NODES = 128,
    /* What a stamp adds to its kernel's time, as measured on Hopper. */
    STAMPS_OWN_NS = 2900,
    SHORTEST_KERNEL_NS = 1000,
};

/* Any other flag ties an executable graph to its own handle. */
#define HARMLESS_FLAGS                                 \
    (CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | \
     CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)

struct stamps {
    struct stamped_graph copy;
    size_t nodes; /* as counted in `copied_nodes` */
    uint64_t launches, due_at, readings;
    uint64_t stamped_at;  /* the launch that the copy last stood in for */
    uint64_t longest_lag; /* in launches, from such a one to its reading */
    uintptr_t stream;     /* of its latest launch */
    uintptr_t id;         /* of the original, once the copy has run */
    CUevent done;         /* after the copy's latest launch */
    bool is_unread, is_retired;
};

static bool is_on;
static atomic_size_t copied_nodes, copied_graphs;

void graph_stamps_start(const struct start *start)
{
    is_on = start->setup.timing && start->settings.graph_stamps;
    copied_nodes = copied_graphs = 0;
}

/* A collective's kernels are paired with those of other ranks, in ways that the graph does not
 * show. */
static bool has_only_known_kernels(const struct node_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (!list->nodes[i].configuration ||
            is_collective(list->nodes[i].configuration->key.kernel))
            return false;
    return list->count > 1;
}

struct stamps *stamps_prepare(CUgraph graph, const struct node_list *list, uint64_t flags)
{
    uint64_t began_at = clock_ns();
    size_t nodes = longer(list->count, LEAST_NODES);
    bool is_wanted = is_on && !(flags & ~(uint64_t)HARMLESS_FLAGS) && has_only_known_kernels(list);
    bool has_room = copied_nodes + nodes <= MOST_COPIED_NODES &&
                    (copied_graphs < FIRST_GRAPHS || allowance_is_left(began_at));
    struct stamps *stamps =
        is_wanted && has_room && !hot.open_captures ? calloc(1, sizeof(*stamps)) : NULL;
    if (!stamps)
        return NULL;
    *stamps = (struct stamps){.nodes = nodes, .due_at = FIRST_STAMPED_LAUNCH};
    copied_nodes += nodes;
    copied_graphs++;
    bool is_copied = stamped_graph_copy(&stamps->copy, graph, list) &&
                     ASK(cuEventCreate, &stamps->done, CU_EVENT_DISABLE_TIMING) &&
                     stamped_graph_build(&stamps->copy, flags);
    allowance_pay(PROBE_STAMPS, clock_ns() - began_at);
    if (is_copied)
        return stamps;
    stamps_free(stamps, true);
    return NULL;
}

/*
 * A host that runs ahead reads the times just after it has next waited, so a copy that ran at once
 * would always time the same turn of the loop.
 */
static void put_off_at_random(struct stamps *stamps)
{
    stamps->longest_lag = longer(stamps->longest_lag, stamps->launches + 1 - stamps->stamped_at);
    uint64_t delay = random_next(&local.thread->random) % stamps->longest_lag;
    stamps->due_at = longer(stamps->due_at, stamps->launches + delay);
}

static void read_times(struct stamps *stamps)
{
    uint64_t began_at = clock_ns();
    if (driver_query_event(stamps->done) != CUDA_SUCCESS)
        return;
    stamps->is_unread = false;
    stamps->readings++;
    put_off_at_random(stamps);
    bool is_read = stamped_graph_read(&stamps->copy);
    for (size_t i = 0; is_read && i < stamps->copy.count; i++) {
        const struct stamped_node *node = &stamps->copy.nodes[i];
        float ns = node->ended_ns - node->began_ns - STAMPS_OWN_NS;
        if (node->kernel >= 0)
            queue_add(
                local.thread,
                (struct event){.node_time = {stamps->id, (uint32_t)node->kernel,
                                             ns > SHORTEST_KERNEL_NS ? ns : SHORTEST_KERNEL_NS},
                               EVENT_GRAPH_STAMP});
    }
    allowance_pay(PROBE_STAMPS, clock_ns() - began_at);
}

static bool can_afford(const struct stamps *stamps)
{
    return !stamps->is_retired &&
           (stamps->readings < FIRST_READINGS || allowance_is_left(clock_ns()));
}

/* The call's own time is not paid for, as the original's launch would have met the same queue. */
static bool launch_copy(struct stamps *stamps, CUstream stream)
{
    allowance_pay(PROBE_STAMPS, stamps->copy.count * STAMPS_OWN_NS);
    if (!ASK(cuGraphLaunch, stamps->copy.executable, stream))
        return false;
    stamps->is_unread = ASK(cuEventRecord, stamps->done, stream);
    stamps->is_retired = !stamps->is_unread;
    return true;
}

/*
 * CUDA runs the launches of one executable graph in order even on different streams, and knows
 * nothing of the copy. So the copy runs only on the stream of the launch before it, and a launch on
 * another stream waits for it. Returns whether the stream is the same.
 */
static bool keep_order(struct stamps *stamps, const struct call *call, CUstream stream)
{
    bool is_same = call->ref.stream && call->ref.stream == stamps->stream;
    stamps->stream = call->ref.stream;
    if (!is_same && stamps->is_unread && !stream_is_capturing(stream))
        (void)ASK(cuStreamWaitEvent, stream, stamps->done, 0);
    return is_same;
}

bool stamps_launch(struct stamps *stamps, const struct call *call, CUstream stream, bool may_stamp)
{
    stream = explicit_stream(call, stream);
    if (stamps->is_unread && local.thread && !hot.open_captures)
        read_times(stamps);
    stamps->launches++;
    if (!keep_order(stamps, call, stream) || !may_stamp || stamps->is_unread ||
        stamps->launches < stamps->due_at || !can_afford(stamps))
        return false;
    stamps->id = call->graph;
    stamps->stamped_at = stamps->launches;
    if (stamps->readings + 1 >= FIRST_READINGS)
        stamps->due_at = stamps->launches + longer(FIRST_STAMPED_LAUNCH, stamps->launches / 2);
    bool is_launched = launch_copy(stamps, stream);
    stamps->is_retired |= !is_launched;
    return is_launched;
}

struct copied_node stamps_node_to_update(struct stamps *stamps, CUgraphNode node)
{
    if (stamps->is_retired || stamps->readings >= READINGS_WITH_UPDATES || hot.open_captures ||
        (stamps->launches > FIRST_STAMPED_LAUNCH && !allowance_is_left(clock_ns())))
        return (struct copied_node){0};
    stamps->due_at = 0;
    return (struct copied_node){stamps->copy.executable, stamped_graph_node(&stamps->copy, node)};
}

void stamps_retire(struct stamps *stamps)
{
    stamps->is_retired = true;
    stamps->id = 0;
}

void stamps_free(struct stamps *stamps, bool in_driver)
{
    if (!stamps)
        return;
    if (in_driver && stamps->done)
        (void)ASK(cuEventDestroy_v2, stamps->done);
    stamped_graph_free(&stamps->copy, in_driver);
    copied_nodes -= stamps->nodes;
    free(stamps);
}
