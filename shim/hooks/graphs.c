#include "shim/hooks/graphs.h"

#include <stdlib.h>

#include "shim/hooks/launches.h"
#include "shim/hooks/resources.h"
#include "shim/hooks/streams.h"
#include "shim/hooks/waits.h"
#include "shim/os/locks.h"
#include "shim/process/allowance.h"
#include "shim/process/gaps.h"
#include "shim/timing/fault_marks.h"
#include "shim/timing/sampler.h"
#include "shim/track/captures.h"
#include "shim/track/configurations.h"
#include "shim/track/graph_nodes.h"
#include "shim/track/parameters.h"
#include "shim/track/queue.h"

enum {
    /* A graph takes 20 us or more, so this keeps the cost of its samples under 0.2%. */
    LONGEST_GRAPH_GAP = 256,
};

/* CUDA forbids concurrent calls on one executable graph, so only the table needs the lock. */
struct executable {
    UT_hash_handle hh;
    CUgraphExec key;
    uintptr_t id;
    struct node_list list;
    struct recipe recipe; /* of the graph that its nodes were last read from; may be all 0 */
    uint32_t last_found;
    uint16_t countdown; /* launches until the sampler is asked */
    atomic_uint sample_gap;
    bool was_launched;
    struct stamps *stamps;           /* may be NULL */
    _Atomic uint64_t changes_behind; /* calls that the stamped copy has not followed */
    atomic_bool holds_stamps;        /* since threads may launch it at once */
    CUcontext context;               /* with which it ends; NULL if its kernels are in several */
    atomic_bool
        in_use; /* its context is a guess, and that one's end must not free it under a thread */
};

static struct executable *executables;
/* The last to be destroyed that had a recipe, for a program that instantiates each step anew. */
static struct executable *_Atomic spare;
static atomic_uintptr_t last_id;

static struct event node_event(const struct executable *executable, uint32_t index)
{
    const struct kernel_node *node = &executable->list.nodes[index];
    return (struct event){.node = {executable->id, node->configuration, node->grid, index},
                          EVENT_GRAPH_NODE};
}

/* Beside a function, the host's `ctx` is ignored, but the driver's says where the node runs. */
static void set_node(const struct call *call, struct executable *executable, uint32_t index,
                     const CUDA_KERNEL_NODE_PARAMS_v2 *p, bool from_driver)
{
    struct kernel_node *node = &executable->list.nodes[index];
    struct launch launch = LAUNCH(p->func ? p->func : (CUfunction)p->kern, p->gridDimX, p->gridDimY,
                                  p->gridDimZ, p->blockDimX, p->blockDimY, p->blockDimZ,
                                  p->sharedMemBytes, NULL, node->cooperative, p->kernelParams);
    executable->recipe = (struct recipe){0};
    launch.cluster = dim_volume(node->cluster) > 1 ? node->cluster : launch.cluster;
    unsigned context =
        !p->func && p->ctx ? context_of(local.thread, NULL, p->ctx) : current_context(local.thread);
    if (context_handle(context) != executable->context)
        executable->context = NULL;
    if (from_driver && p->ctx)
        context = context_of(local.thread, NULL, p->ctx);
    struct configuration *configuration =
        launch.function ? configuration_of(local.thread, call, &launch, context) : NULL;
    if (configuration && !configuration->arguments)
        parameters_record(configuration, &launch, context);
    /* A stamped launch that is yet to be read has timed the old kernel. */
    if (node->configuration &&
        (node->configuration != configuration || node->grid != grid_pack(launch.grid)))
        executable->changes_behind++;
    node->configuration = configuration;
    node->grid = grid_pack(launch.grid);
    queue_add(local.thread, node_event(executable, index));
}

/* The last one's time is enough to put them all before another thread's launch of the graph. */
static void repeat_nodes(const struct executable *executable)
{
    uint32_t last = executable->list.count - 1;
    for (uint32_t i = 0; i < last; i++) {
        *queue_next(local.thread) = node_event(executable, i);
        queue_commit_unstamped(local.thread);
    }
    queue_add(local.thread, node_event(executable, last));
}

/* An update keeps the topology, so the nodes of `source` stand for ours in the same order. */
static void set_nodes(const struct call *call, struct executable *executable, uint32_t first,
                      const struct node_list *source)
{
    for (uint32_t i = 0; i < source->count && first + i < executable->list.count; i++) {
        CUDA_KERNEL_NODE_PARAMS_v2 parameters = {0};
        if (!ASK(cuGraphKernelNodeGetParams_v2, source->nodes[i].handle, &parameters))
            parameters = (CUDA_KERNEL_NODE_PARAMS_v2){0};
        executable->list.nodes[first + i].cluster = source->nodes[i].cluster;
        set_node(call, executable, first + i, &parameters, true);
    }
}

/* Unless it is taken out, the result is in use until put_back. */
static struct executable *find(CUgraphExec handle, bool take_out)
{
    struct executable *executable;
    lock_take(LOCK_GRAPHS);
    HASH_FIND_KEY(executables, &handle, executable);
    if (executable && take_out)
        HASH_DEL(executables, executable);
    else if (executable)
        atomic_store_explicit(&executable->in_use, true, memory_order_relaxed);
    lock_release(LOCK_GRAPHS);
    return executable;
}

static void put_back(struct executable *executable)
{
    if (executable)
        atomic_store_explicit(&executable->in_use, false, memory_order_release);
}

static void discard(struct executable *executable)
{
    if (executable)
        free(executable->list.nodes);
    free(executable);
}

static void end(struct executable *executable, bool context_lives)
{
    stamps_free(executable->stamps, context_lives);
    executable->stamps = NULL;
    if (this_thread())
        queue_add(local.thread, (struct event){.graph = {executable->id}, EVENT_GRAPH_END});
    discard(executable->recipe.launches ? atomic_exchange(&spare, executable) : executable);
}

void before_graph_destroy(CUgraphExec handle)
{
    struct executable *executable = find(handle, true);
    if (executable)
        end(executable, true);
}

/* With NULL, those of every context. */
static void end_all_in(CUcontext context)
{
    struct executable *executable;
    struct executable *next;
    struct executable *ended = NULL;
    lock_take(LOCK_GRAPHS);
    HASH_ITER (hh, executables, executable, next) {
        if (executable->in_use || (context && executable->context != context))
            continue;
        HASH_DEL(executables, executable); // NOLINT(clang-analyzer-*): the table holds it
        executable->hh.next = ended;
        ended = executable;
    }
    lock_release(LOCK_GRAPHS);
    for (; ended; ended = next) {
        next = ended->hh.next;
        end(ended, false);
    }
}

void graphs_end_context(CUcontext context, unsigned number)
{
    (void)number;
    if (context)
        end_all_in(context);
}

void graphs_unload(void)
{
    end_all_in(NULL);
    discard(atomic_exchange(&spare, NULL));
}

static bool add(struct executable *executable)
{
    lock_take(LOCK_GRAPHS);
    HASH_ADD_KEY(executables, executable);
    lock_release(LOCK_GRAPHS);
    return HASH_HOLDS(executable);
}

/* If the graph was captured from the same launches as the spare one, its nodes need no reading. */
static bool inherit_nodes(struct executable *executable, CUgraph graph, struct recipe recipe)
{
    struct executable *last = recipe.launches ? atomic_exchange(&spare, NULL) : NULL;
    bool is_alike = last && last->recipe.fingerprint == recipe.fingerprint &&
                    last->context == executable->context && !last->list.has_other_work &&
                    last->list.count == recipe.launches && node_list_move_to(&last->list, graph);
    if (is_alike) {
        executable->list = last->list;
        last->list.nodes = NULL;
    }
    discard(last);
    return is_alike;
}

/* It holds for an executable graph only if its launches account for all of the kernels. */
static struct recipe if_whole(struct recipe recipe, const struct executable *executable)
{
    return recipe.launches == executable->list.count ? recipe : (struct recipe){0};
}

void on_instantiate(const struct call *call, const CUgraphExec *handle, CUgraph graph,
                    uint64_t flags)
{
    if (!recorder_of(call) || !handle)
        return;
    /* If the handle is still listed, its last owner ended out of sight. */
    struct executable *stale = find(*handle, true);
    if (stale)
        end(stale, false);
    struct executable *executable = calloc(1, sizeof(*executable));
    if (!executable)
        return;
    *executable = (struct executable){.key = *handle,
                                      .id = ++last_id,
                                      .context = context_handle(current_context(local.thread)),
                                      .in_use = true};
    struct recipe recipe = captures_recipe_of(graph);
    bool is_known = inherit_nodes(executable, graph, recipe);
    if (!is_known)
        executable->list = node_list_of(graph);
    if (executable->list.device_controlled || flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        note_gap(GAP_GRAPH_CONTROL);
    if (executable->list.failed || !add(executable)) {
        discard(executable);
        return;
    }
    queue_add(local.thread, (struct event){.graph = {executable->id, executable->list.count,
                                                     executable->list.has_other_work},
                                           EVENT_GRAPH_START});
    if (is_known)
        repeat_nodes(executable);
    else
        set_nodes(call, executable, 0, &executable->list);
    executable->recipe = if_whole(recipe, executable);
    if (executable->context && !is_known)
        executable->stamps = stamps_prepare(graph, &executable->list, flags);
    put_back(executable);
}

static bool is_due_for_sample(struct executable *executable, unsigned context)
{
    if (executable->sample_gap > LONGEST_GRAPH_GAP)
        executable->sample_gap = LONGEST_GRAPH_GAP;
    return sampler_is_due(local.thread, &executable->countdown, &executable->sample_gap, context);
}

/* A second thread cannot keep its call in order with the copy's, so it ends the stamps. */
static bool hold_stamps(struct executable *executable)
{
    bool was_held = atomic_exchange(&executable->holds_stamps, true);
    executable->changes_behind += was_held;
    return !was_held;
}

static void release_stamps(struct executable *executable)
{
    executable->holds_stamps = false;
    put_back(executable);
}

static void stamp(struct call *call, struct executable *executable, CUstream stream, bool may_stamp)
{
    if (!hold_stamps(executable))
        return;
    if (executable->changes_behind)
        stamps_retire(executable->stamps);
    call->was_replaced = stamps_launch(executable->stamps, call, stream, may_stamp);
    release_stamps(executable);
}

void before_graph_change(CUgraphExec handle)
{
    struct executable *executable = find(handle, false);
    if (executable)
        executable->changes_behind++;
    put_back(executable);
}

struct repetition repetition_begin(const struct call *call, CUgraphExec handle, CUgraphNode node)
{
    struct executable *executable = recorder_of(call) ? find(handle, false) : NULL;
    if (!executable || !executable->stamps || executable->changes_behind != 1 ||
        !hold_stamps(executable)) {
        put_back(executable);
        return (struct repetition){0};
    }
    struct copied_node to = stamps_node_to_update(executable->stamps, node);
    if (!to.node)
        release_stamps(executable);
    return (struct repetition){executable, to, clock_ns()};
}

void repetition_end(const struct repetition *repetition, bool has_worked)
{
    repetition->of->changes_behind -= has_worked;
    release_stamps(repetition->of);
    allowance_pay(PROBE_STAMPS, clock_ns() - repetition->began_at);
}

/* All under the lock, since some programs do launch one graph from several threads. */
void before_graph_launch(struct call *call, CUgraphExec handle, CUstream stream)
{
    struct thread *thread = local.thread;
    bool can_time = thread && sampler_knows_stream(thread, call, stream);
    struct executable *executable;
    lock_take(LOCK_GRAPHS);
    HASH_FIND_KEY(executables, &handle, executable);
    call->graph = executable ? executable->id : 0;
    can_time &= executable != NULL;
    bool is_first = can_time && !executable->was_launched;
    bool is_due = can_time && is_due_for_sample(executable, call->ref.context);
    if (is_first)
        executable->was_launched = true;
    bool has_stamps = executable && executable->stamps;
    if (has_stamps)
        executable->in_use = true;
    lock_release(LOCK_GRAPHS);
    if (can_time && !is_first)
        note_launching(thread, call->ref.context);
    if (has_stamps)
        stamp(call, executable, stream,
              is_due && !stream_is_capturing(explicit_stream(call, stream)));
    call->is_picked = is_due;
    call->is_first = is_first;
    if (is_due && !call->was_replaced)
        call->kept = sample_begin(call, stream, is_first);
    if (is_first)
        before_wait(call);
}

void on_graph_launch(const struct call *call, CUgraphExec handle, CUstream stream)
{
    if (local.thread)
        note_launched(local.thread);
    if (call->kept && call->status == CUDA_SUCCESS)
        sample_end(call->kept, call, stream);
    if (call->began)
        on_first_use(call, RESOURCE_EXECUTABLE, (uintptr_t)handle);
    if (call->is_picked && call->status == CUDA_SUCCESS)
        add_launch_stack(local.thread, NULL, call->is_first);
    struct event *event = begin_work(call, stream, OP_GRAPH, false);
    if (event) {
        event->work.graph = call->graph;
        event->work.ticket = sample_ticket(call->kept);
        end_work(event, 0);
    }
    if (event && hot.marks_faults)
        fault_mark_graph(call, stream, call->graph);
    if (call->kept)
        sample_file(call->kept, call->status == CUDA_SUCCESS);
}

/* Programs update nodes in order, so the search starts where the last one ended. */
static struct executable *find_node(const struct call *call, CUgraphExec handle, CUgraphNode node,
                                    uint32_t *index)
{
    struct executable *executable = recorder_of(call) ? find(handle, false) : NULL;
    for (uint32_t i = 0; executable && i < executable->list.count; i++) {
        *index = (executable->last_found + i) % executable->list.count;
        if (executable->list.nodes[*index].handle == node) {
            executable->last_found = *index;
            return executable;
        }
    }
    put_back(executable);
    return NULL;
}

static void read_update(const struct call *call, struct executable *executable,
                        CUgraphNode child_node, CUgraph graph)
{
    uint32_t first = 0;
    while (child_node && first < executable->list.count &&
           executable->list.nodes[first].top != child_node)
        first++;
    struct node_list source = node_list_of(graph);
    set_nodes(call, executable, first, &source);
    free(source.nodes);
}

/*
 * Reading a node back takes as long as capturing it. A program that captures each step anew mostly
 * repeats the same launches, and then there is nothing to read.
 */
void on_graph_update(const struct call *call, CUgraphExec handle, CUgraphNode child_node,
                     CUgraph graph)
{
    struct executable *executable = recorder_of(call) ? find(handle, false) : NULL;
    if (!executable)
        return;
    struct recipe recipe =
        child_node ? (struct recipe){0} : if_whole(captures_recipe_of(graph), executable);
    if (!recipe.launches || recipe.fingerprint != executable->recipe.fingerprint)
        read_update(call, executable, child_node, graph);
    executable->recipe = recipe;
    put_back(executable);
}

void on_kernel_node_update(const struct call *call, CUgraphExec handle, CUgraphNode node,
                           const void *parameters, size_t size)
{
    uint32_t index;
    struct executable *executable = find_node(call, handle, node, &index);
    if (!executable)
        return;
    /* Each version of the parameters starts with the one before. */
    CUDA_KERNEL_NODE_PARAMS_v2 whole = {0};
    memcpy(&whole, parameters, size);
    set_node(call, executable, index, &whole, false);
    put_back(executable);
}

void on_node_update(const struct call *call, CUgraphExec handle, CUgraphNode node,
                    const CUgraphNodeParams *parameters)
{
    if (call->status == CUDA_SUCCESS && parameters->type == CU_GRAPH_NODE_TYPE_KERNEL)
        on_kernel_node_update(call, handle, node, &parameters->kernel,
                              sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
    else if (call->status == CUDA_SUCCESS && parameters->type == CU_GRAPH_NODE_TYPE_GRAPH)
        on_graph_update(call, handle, node, parameters->graph.graph);
}

void on_node_enabled(const struct call *call, CUgraphExec handle, CUgraphNode node,
                     unsigned enabled)
{
    uint32_t index;
    struct executable *executable = find_node(call, handle, node, &index);
    if (executable)
        queue_add(local.thread, (struct event){.node_switch = {executable->id, index, enabled},
                                               EVENT_GRAPH_ENABLED});
    put_back(executable);
}

void graphs_after_fork(void)
{
    executables = NULL;
    spare = NULL;
}
