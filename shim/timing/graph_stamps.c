#include "shim/timing/graph_stamps.h"

#include "shim/driver/driver.h"
#include "shim/process/allowance.h"
#include "shim/timing/stamped_graph.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"

enum {
    /* A graph that runs less often is not worth making a second time. */
    FIRST_STAMPED_LAUNCH = 32,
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
    uint64_t flags;
    uint64_t launches, due_at;
    uintptr_t stream; /* of its latest launch */
    uintptr_t id;     /* of the original, once the copy has run */
    CUevent done;     /* after the copy's latest launch */
    bool is_unread, is_retired;
};

static bool is_on;

void graph_stamps_start(const struct start *start)
{
    is_on = start->setup.timing && start->settings.graph_stamps;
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
    struct stamps *stamps = is_on && !(flags & ~(uint64_t)HARMLESS_FLAGS) && !hot.open_captures &&
                                    has_only_known_kernels(list) && allowance_is_left(began_at)
                                ? calloc(1, sizeof(*stamps))
                                : NULL;
    if (!stamps)
        return NULL;
    *stamps = (struct stamps){.flags = flags, .due_at = FIRST_STAMPED_LAUNCH};
    bool is_copied = stamped_graph_copy(&stamps->copy, graph, list);
    allowance_pay(PROBE_STAMPS, clock_ns() - began_at);
    if (is_copied)
        return stamps;
    stamps_free(stamps, true);
    return NULL;
}

static void read_times(struct stamps *stamps)
{
    uint64_t began_at = clock_ns();
    if (driver_query_event(stamps->done) != CUDA_SUCCESS)
        return;
    stamps->is_unread = false;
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

static bool launch_copy(struct stamps *stamps, CUstream stream)
{
    if (!stamps->copy.executable && !(ASK(cuEventCreate, &stamps->done, CU_EVENT_DISABLE_TIMING) &&
                                      stamped_graph_build(&stamps->copy, stamps->flags)))
        return false;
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
    if (!keep_order(stamps, call, stream) || !may_stamp || stamps->is_retired ||
        stamps->is_unread || stamps->launches < stamps->due_at)
        return false;
    uint64_t began_at = clock_ns();
    if (!allowance_is_left(began_at))
        return false;
    stamps->id = call->graph;
    stamps->due_at = stamps->launches + longer(FIRST_STAMPED_LAUNCH, stamps->launches / 2);
    bool is_launched = launch_copy(stamps, stream);
    stamps->is_retired |= !is_launched;
    allowance_pay(PROBE_STAMPS, clock_ns() - began_at + stamps->copy.count * STAMPS_OWN_NS);
    return is_launched;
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
    free(stamps);
}
