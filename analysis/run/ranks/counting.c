#include "analysis/run/ranks/counting.h"

#include "analysis/run/kernels/grid_groups.h"

enum {
    /* A loop over tensors may scale each one before or after it is reduced. */
    KERNELS_IN_A_ROW = 2,
    /* Fewer are those of a run's last moments, whose samples go unread. */
    MANY_UNTIMED = 20,
};

static struct membership *group_of(struct communication *all,
                                   const struct communicator *communicator)
{
    for (size_t i = 0; i < all->group_count; i++)
        if (all->groups[i]->communicator == communicator)
            return all->groups[i];
    struct membership *group = all->group_count < MOST_GROUPS ? calloc(1, sizeof(*group)) : NULL;
    if (!group)
        return NULL;
    group->communicator = communicator;
    return all->groups[all->group_count++] = group;
}

static struct collective *row_of(struct communication *all, struct membership *group,
                                 enum collective_kind kind, uint64_t bytes)
{
    uint64_t size_class = size_class_of(bytes);
    for (struct collective **row = all->rows; row < all->rows + all->count; row++)
        if ((*row)->size_class == size_class && (*row)->group == group && (*row)->kind == kind)
            return *row;
    struct collective *row = all->count < MOST_COLLECTIVES ? malloc(sizeof(*row)) : NULL;
    if (!row)
        return NULL;
    *row = (struct collective){group, kind, size_class};
    return all->rows[all->count++] = row;
}

static void number_call(struct communication *all, struct membership *group,
                        enum collective_kind kind)
{
    if (group->calls)
        work_samples_add(&group->work, group->calls, all->blocks - group->blocks);
    group->latest[group->calls++ % LATEST_CALLS] = collective_info(kind)->letter;
    group->blocks = all->blocks;
    all->calls++;
}

/* NULL if there is no room. */
static struct collective *count_call(struct run *run, const struct communicator *communicator,
                                     enum collective_kind kind, uint64_t bytes)
{
    struct communication *all = &run->communication;
    struct membership *group = group_of(all, communicator);
    struct collective *row = group ? row_of(all, group, kind, bytes) : NULL;
    run->gaps[GAP_COLLECTIVES_FULL] += !row;
    if (group && !is_point_to_point(kind))
        number_call(all, group, kind);
    if (row) {
        row->calls++;
        row->bytes += bytes;
    }
    return row;
}

/* DDP makes its buckets anew after the first step, so the buffer is chosen again now and then. */
static void follow_buffer(struct collective *row, uint32_t buffer, uint64_t updates)
{
    if (row->buffer == buffer) {
        row->passes++;
        row->repeated_passes += row->updates == updates;
    } else if (row->calls & (row->calls - 1)) {
        return;
    }
    row->buffer = buffer;
    row->updates = updates;
}

static void await_kernel(struct pending_call *pending, struct collective *row, uint64_t bytes)
{
    if (!pending->row || row->size_class > pending->row->size_class)
        pending->row = row;
    pending->bytes += bytes;
}

void communication_add_call(struct run *run, const struct event *event, unsigned thread)
{
    struct communication *all = &run->communication;
    struct pending_call *pending = &all->pending[thread % TRACKED_THREADS];
    uint64_t bytes = size_unpack(event->collective.size);
    struct collective *row =
        count_call(run, event->collective.communicator, event->collective.kind, bytes);
    if (!row)
        return;
    row->site = event->collective.site ? event->collective.site : row->site;
    row->is_in_forward |= !event->collective.is_in_backward;
    /* A call that joins one which has no kernel yet has been combined with it already. */
    row->in_a_row += !pending->row && run->launches - all->launches_at_call <= 1 + KERNELS_IN_A_ROW;
    all->launches_at_call = run->launches;
    follow_buffer(row, event->collective.buffer, all->updates);
    await_kernel(pending, row, bytes);
}

void communication_add_launch(struct run *run, const struct event *event, unsigned thread)
{
    struct communication *all = &run->communication;
    struct pending_call *pending = &all->pending[thread % TRACKED_THREADS];
    struct collective *row = pending->row;
    const struct configuration *configuration = event->launch.configuration;
    if (!configuration || !is_collective(configuration->key.kernel))
        return;
    uint64_t bytes = pending->bytes;
    *pending = (struct pending_call){0};
    if (event->kind == EVENT_CAPTURED)
        return;
    row->launches++;
    row->launched_bytes += bytes;
    all->seen_launches++;
    if (event->launch.ticket &&
        (all->tickets || (all->tickets = calloc(TICKETS, sizeof(*all->tickets)))))
        all->tickets[event->launch.ticket % TICKETS] =
            (struct collective_ticket){row, row->launches, event->context};
}

/* A ticket whose sample never came may have been given out again, to another kernel. */
static bool is_a_collectives(const struct run *run, const struct event *event)
{
    const struct grid_group *group = run->tickets[event->sample.ticket % TICKETS].group;
    return group && is_collective(group->configuration->key.kernel);
}

void communication_add_sample(struct run *run, const struct event *event)
{
    struct collective_ticket *tickets = run->communication.tickets;
    struct collective_ticket *ticket = tickets ? &tickets[event->sample.ticket % TICKETS] : NULL;
    struct collective *row = ticket && ticket->context == event->context ? ticket->row : NULL;
    if (!row)
        return;
    ticket->row = NULL;
    if (!is_a_collectives(run, event))
        return;
    uint64_t ns =
        (uint64_t)timings_add(&row->timings, ticket->launch, event->sample.ns, event->sample.kind);
    if (ns && (!row->shortest_ns || ns < row->shortest_ns))
        row->shortest_ns = ns;
}

void communication_add_gloo_copy(struct run *run, uint64_t bytes)
{
    static const struct communicator unknown;
    count_call(run, &unknown, COLLECTIVE_BY_GLOO, bytes);
}

static void add_kernel(struct run *run, const struct kernel *kernel)
{
    struct communication *all = &run->communication;
    struct gpu_account *gpu = run->account.gpus[kernel->key.gpu->ordinal];
    all->launches += kernel->runs[RAN_DIRECTLY];
    all->graph_launches += kernel->runs[RAN_IN_GRAPH];
    all->untimed_launches += kernel->estimate.samples ? 0 : kernel->runs[RAN_DIRECTLY];
    if (!gpu)
        return;
    gpu->collective_ns += (uint64_t)kernel->estimate.ns;
    gpu->graph_collective_ns += (uint64_t)kernel->estimate.graph_ns;
}

/*
 * Where the estimates and the polls disagree, all kernels are corrected alike. But it is NCCL's
 * whose times are in doubt, since they follow the other ranks. So the rest keep what their samples
 * say.
 */
static void trust_samples(const struct run *run)
{
    for (const struct grid_group *group = run->groups; group; group = group->newer) {
        const struct kernel *kernel = group->configuration->key.kernel;
        struct gpu_account *gpu = run->account.gpus[kernel->key.gpu->ordinal];
        if (gpu && gpu->collective_ns && group->timings.count && !is_collective(kernel))
            gpu->kernel_ns = between((uint64_t)group->ns, gpu->kernel_ns) +
                             (uint64_t)timings_total_ns(&group->timings, group->launches);
    }
}

static void note_gaps(struct run *run)
{
    struct communication *all = &run->communication;
    bool lacks_times =
        all->untimed_launches >= MANY_UNTIMED && all->untimed_launches * 2 > all->launches;
    all->untimed_launches = lacks_times ? all->untimed_launches : 0;
    run->gaps[GAP_UNTIMED_COLLECTIVES] = all->untimed_launches + all->graph_launches;
    run->gaps[GAP_UNSEEN_COLLECTIVES] =
        all->seen_launches * 2 < all->launches ? all->launches - all->seen_launches : 0;
}

void communication_refresh(struct run *run)
{
    struct communication *all = &run->communication;
    all->launches = all->graph_launches = all->untimed_launches = 0;
    FOR_EACH_GPU(gpu, &run->account)
    gpu->collective_ns = gpu->graph_collective_ns = 0;
    for (const struct kernel *kernel = run->kernels; kernel; kernel = kernel->next)
        if (is_collective(kernel))
            add_kernel(run, kernel);
    if (all->launches)
        trust_samples(run);
    note_gaps(run);
    struct totals totals = totals_of_run(&run->account);
    growing_total_note(&all->waiting, totals.wall_ns, exposed_ns(&totals));
}
