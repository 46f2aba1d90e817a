#include "analysis/run/loops/setups.h"

#include "analysis/run/watch/blame.h"
#include "analysis/run/watch/idle_gaps.h"
#include "analysis/run/watch/waits.h"

/* No compiler is faster, so a shorter gap before a load is the program's own work. */
#define SHORTEST_COMPILATION (5 * MILLISECOND)
/* Measured on Hopper over PCIe, where one fault brings back up to 2 MiB. */
#define HOST_FAULT (100 * MICROSECOND)

static enum resource_cost cost_of(const struct event *event)
{
    return event->kind >= EVENT_ALLOCATION ? resource_kind(event->wait.resource)->cost
                                           : COSTS_A_WAIT;
}

static enum entry_role role_of(const struct event *event)
{
    return event->wait.site ? event->wait.site->entry_role : ENTRY_OTHER;
}

bool is_setup_call(const struct event *event)
{
    return cost_of(event) != COSTS_A_WAIT || role_of(event) != ENTRY_OTHER;
}

/* A library's waits, as it destroys a handle, name nothing that was made. */
static struct site *maker_of(struct watch *watch, const struct event *event, struct site *maker)
{
    if (role_of(event) == ENTRY_CREATES)
        return watch->last_creator = event->wait.site;
    if (role_of(event) == ENTRY_DESTROYS && !(maker && maker->entry_role == ENTRY_CREATES))
        return watch->last_creator ? watch->last_creator : event->wait.site;
    return maker;
}

static void note_made(struct made *made, const struct run *run, const struct event *event,
                      const struct site *maker)
{
    made->stamps_before = made->count++ ? made->stamps_before : run->stamps;
    made->stamps = run->stamps - made->stamps_before;
    if (!made->site || maker->setup_ns >= made->site->setup_ns) {
        made->site = maker;
        made->resource = event->wait.resource;
    }
}

static void count_call(struct run *run, struct claim *claim, const struct event *event,
                       struct site *maker)
{
    struct tally *tally = tally_of(run, claim);
    uint64_t ns = event->wait.duration *
                  (event->kind >= EVENT_ALLOCATION ? resource_weight(event->wait.resource) : 1);
    maker->setup_ns += ns;
    tally->setup.freed += event->kind == EVENT_FREE;
    tally->setup.made += event->kind == EVENT_ALLOCATION;
    if (event->kind == EVENT_ALLOCATION)
        note_made(&claim->made, run, event, maker);
    /* New code has new configurations by its nature, so here it is new names that mark start-up. */
    if (event->kind == EVENT_ALLOCATION || !claim->made.count)
        claim_occur(claim, tally, (struct point){event->time, run_progress(run), run->name_count},
                    0);
    tally->blocked_ns += claim->is_routine ? ns : 0;
}

static bool is_in_a_compiler(const struct stack *stack)
{
    return stack->activity == COMPILING;
}

/*
 * Before the host loaded code that it had in hand, it compiled that code. A framework's compiler,
 * which makes the code of a whole graph, shows on the stack instead.
 */
static void blame_compilation(struct run *run, struct gpu_watch *gpu, struct claim *claim,
                              uint64_t at)
{
    gap_catch_up(gpu, at);
    if (gpu->gap.ns < SHORTEST_COMPILATION || samples_share(&gpu->samples, is_in_a_compiler) > 0.5)
        return;

    tally_of(run, claim)->setup.compiling_ns += claim->is_routine ? gpu->gap.ns : 0;
    blame(run, gpu, claim, IDLE_CALLS, gpu->gap.ns, gpu->gap.polls);
    gpu->gap.ns = gpu->samples.count = 0;
}

/* The pool has had to map memory that it had before, so it gave that back in the last wait. */
static void add_mapping(struct run *run, struct gpu_watch *gpu, const struct event *event)
{
    uint64_t bytes = (uint64_t)event->wait.kib << 10;
    bool is_peak = bytes > gpu->largest_pool_bytes;
    gpu->largest_pool_bytes = longer(bytes, gpu->largest_pool_bytes);
    bool was_emptied = gpu->pool.has_waited && !is_peak && event->wait.site;
    struct claim *claim =
        was_emptied ? claim_at(&run->watch.claims, event->wait.site, CLAIM_POOL) : NULL;
    gpu->pool = (struct emptied_pool){
        claim, event->wait.duration + (gpu->pool.claim ? gpu->pool.mapping_ns : 0),
        gpu->pool.has_waited};
    if (!claim)
        return;
    struct tally *tally = tally_of(run, claim);
    claim_occur(claim, tally, run_point(run, event->time), 0);
    tally->blocked_ns += event->wait.duration;
    tally->calls++;
    claim->pool_bytes = bytes;
    waits_add_call(run, gpu, claim, event->time, event->wait.duration, 1);
}

void setups_add(struct run *run, struct gpu_watch *gpu, const struct event *event, unsigned thread,
                struct site *made_at)
{
    struct gpu_watch *fed = gpu ? gpu : run->watch.latest;
    enum resource_cost cost = cost_of(event);
    if (cost == COSTS_MAPPING && gpu)
        add_mapping(run, gpu, event);
    struct site *maker =
        cost == COSTS_SET_UP || cost == COSTS_A_WAIT ? maker_of(&run->watch, event, made_at) : NULL;
    bool is_code = cost == COSTS_SET_UP && event->wait.resource == RESOURCE_MODULE && maker &&
                   !maker->entry_role;
    struct claim *claim =
        maker ? claim_at(&run->watch.claims, maker, is_code ? CLAIM_CODE : CLAIM_SETUP) : NULL;
    if (claim)
        count_call(run, claim, event, maker);
    if (cost == COSTS_A_WAIT) {
        waits_add(run, gpu, event, thread, claim);
        return;
    }
    if (!claim || !fed || fed->feeder != thread)
        return;
    if (event->kind == EVENT_ALLOCATION && is_code && !maker->is_in_library)
        blame_compilation(run, fed, claim, event->time);
    /* The upload holds the driver's lock, so a poll that meets it ends up finding the GPU busy. */
    if (event->kind == EVENT_FIRST_USE && !fed->has_undrained_work)
        fed->launch_latency_ns += event->wait.duration;
    waits_add_call(run, fed, claim, event->time, event->wait.duration,
                   resource_weight(event->wait.resource));
}

void setups_add_faults(struct run *run, uint64_t faults, uint64_t at)
{
    struct claim *claim = faults && run->managed.site && run->watch.latest
                              ? claim_at(&run->watch.claims, run->managed.site, CLAIM_MANAGED)
                              : NULL;
    if (!claim)
        return;
    struct tally *tally = tally_of(run, claim);
    claim_occur(claim, tally, run_point(run, at), 0);
    tally->calls += faults;
    add_lead(run, run->watch.latest, claim, faults * HOST_FAULT, false);
}
