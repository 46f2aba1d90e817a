#include "analysis/run/loops/copies.h"

#include "analysis/run/watch/blame.h"

/* The least that the GPU spends on a copy, however small. */
#define COPY_OVERHEAD MICROSECOND

enum {
    MANY_IN_A_ROW = 8,
    /* A loop of nothing but copies gets on too: this many count as one of its kernels would. */
    COPIES_A_STEP = 64,
    SCALAR_BYTES = 8,
    FASTEST_BYTES_A_NS = 55,
    /* A time that was measured is as sure as this many polls. */
    SURE = 16,
};

void copies_add(struct run *run, const struct event *event)
{
    struct small_copies *small = &run->watch.small_copies;
    bool goes_on =
        small->submissions == run_submissions(run) && event->work.bytes <= SMALL_COPY_BYTES;
    small->in_a_row = goes_on ? small->in_a_row + 1 : 0;
    small->submissions = run_submissions(run);
}

/* In Python, a value that is read back is better known as .item(), however many there are. */
bool is_tiny_copy_wait(const struct run *run, const struct event *event, unsigned thread)
{
    const struct small_copies *small = &run->watch.small_copies;
    const struct last_copy *copy = &run->last_copies[thread % TRACKED_THREADS];
    bool is_for_copy = (event->kind >= EVENT_BLOCKING_COPY && event->kind <= EVENT_PAGEABLE_COPY) ||
                       awaits_copy(copy, event);
    return is_for_copy && small->in_a_row >= MANY_IN_A_ROW &&
           small->submissions == run_submissions(run) && event->wait.site &&
           !(event->wait.site->place.python_file && copy->is_out && copy->bytes <= SCALAR_BYTES);
}

struct claim *copies_count_small(struct run *run, struct gpu_watch *gpu, struct site *site,
                                 uint64_t bytes)
{
    gpu->copier = site ? claim_at(&run->watch.claims, site, CLAIM_COPIES) : gpu->copier;
    gpu->small_copies++;
    run->watch.small_copies.count++;
    if (gpu->copier) {
        struct tally *tally = tally_of(run, gpu->copier);
        tally->calls++;
        tally->bytes += bytes;
    }
    return gpu->copier;
}

/* Copies beside another stream's work may be hidden by it, and a wait has its own time charged. */
void copies_settle(struct run *run, struct gpu_watch *gpu, uint64_t at, bool has_rivals)
{
    uint64_t count = gpu->small_copies;
    uint64_t queued = count - gpu->awaited_copies;
    gpu->small_copies = gpu->awaited_copies = 0;
    gpu->copy_share = gpu->launches ? share_of(count, gpu->launches) : gpu->copy_share;
    gpu->wants_launcher |= count >= MANY_IN_A_ROW && (!gpu->copier || gpu->works % 8 == 0);
    if (!count || !gpu->copier)
        return;
    struct point now = run_point(run, at);
    now.kernels += run->watch.small_copies.count / COPIES_A_STEP;
    claim_occur(gpu->copier, tally_of(run, gpu->copier), now, 0);
    if (!has_rivals)
        count_saving(run, gpu, gpu->copier, queued * COPY_OVERHEAD, 1);
}

static void add_to_totals(struct copy_totals *totals, uint64_t bytes, uint64_t ns, bool is_pinned)
{
    totals->count++;
    totals->bytes += bytes;
    totals->ns += ns;
    totals->pinned_ns += is_pinned ? ns : 0;
}

/* A copy that has no loop round it has no finding of its own, so these are added up. */
static void add_single(struct run *run, const struct gpu_watch *gpu, const struct event *event,
                       uint64_t ns)
{
    struct watch *watch = &run->watch;
    add_to_totals(&tally_of_gpu(run, gpu)->large_copies, bytes_of_copy(event), ns,
                  gpu->blocking.is_pinned);
    watch->longest_copier = ns > watch->longest_copy_ns ? event->wait.site : watch->longest_copier;
    watch->longest_copy_ns = longer(watch->longest_copy_ns, ns);
}

/* Pinning gains what the bus would not take too. Once pinned, a copy can hide behind kernels. */
static uint64_t gain_of_fix(struct gpu_watch *gpu, const struct event *event, uint64_t ns)
{
    uint64_t kernel_ns = gpu->kernel_expected_ns - gpu->overlapped_ns;
    uint64_t hidden_ns = shorter(kernel_ns, ns);
    if (!gpu->blocking.is_pinned)
        return between(bytes_of_copy(event) / PINNED_BYTES_A_NS, ns);
    /* Kernels that have not been used to hide this copy can hide the next, but not many more. */
    gpu->overlapped_ns = gpu->kernel_expected_ns - shorter(kernel_ns - hidden_ns, 4 * ns);
    return hidden_ns;
}

void copies_add_large(struct run *run, struct gpu_watch *gpu, const struct event *event,
                      struct claim *claim, uint64_t seen_ns, uint64_t polls)
{
    /* The call first waits for the kernels before it. If those were not timed, the polls must do.
     */
    uint64_t ns = gpu->has_untimed_work
                      ? seen_ns
                      : between(gpu->kernel_expected_ns - gpu->drained_ns, event->wait.duration);
    ns = shorter(longer(ns, bytes_of_copy(event) / FASTEST_BYTES_A_NS), event->wait.duration);
    if (!claim || !claim->is_routine)
        add_single(run, gpu, event, ns);
    if (!claim)
        return;
    add_to_totals(&tally_of(run, claim)->large_copies, bytes_of_copy(event), ns,
                  gpu->blocking.is_pinned);
    /* A download that mostly feeds the host's own work, as a checkpoint's does, goes with that. */
    struct site *site = event->wait.site;
    struct claim *host = site && site->claims[CLAIM_STACK]
                             ? site->claims[CLAIM_STACK]
                             : claim_at(&run->watch.claims, site, CLAIM_HOST);
    if (gpu->blocking.op == OP_COPY_OUT && host && 2 * host->lost_ns > claim->lost_ns)
        count_saving(run, gpu, host, seen_ns, polls);
    else
        count_saving(run, gpu, claim, gain_of_fix(gpu, event, ns), SURE);
}
