#include "analysis/code/memory/requests.h"

#include <stdlib.h>

#include "analysis/code/memory/cost.h"
#include "analysis/code/memory/vectors.h"

enum {
    /* Enough for the fields of a structure, or for a loop over several arrays. */
    REMEMBERED_REQUESTS = 16,
    /* What a request to addresses that depend on data is taken to cost. */
    UNKNOWN_SECTORS = 8,
    UNKNOWN_WAVEFRONTS = 2,
};

/* Stores pass through the first-level cache, but the second joins those to one sector. */
#define REVISITED_STORE 0.4

struct counter {
    const struct instruction *instructions;
    uint8_t *neighbours;
    struct instruction_tally *tallies;
    bool realigns; /* the trial's pointers are not aligned, though real ones are */

    /* The last lane's address in the warp's latest wasteful requests. */
    int warp;
    unsigned recent_count;
    uint64_t recent[REMEMBERED_REQUESTS];
};

void request_totals_add(struct request_totals *sum, const struct request_totals *more)
{
    sum->requests += more->requests;
    sum->lanes += more->lanes;
    sum->used += more->used;
    sum->fewest += more->fewest;
    sum->revisits += more->revisits;
    sum->repeats += more->repeats;
    workload_add(&sum->work, &more->work, 1);
    workload_add(&sum->waste, &more->waste, 1);
}

static int usual_stride(const uint64_t addresses[WARP_SIZE], lanes active)
{
    lanes pairs = active & active >> 1;
    uint64_t stride = pairs ? addresses[first_lane(pairs) + 1] - addresses[first_lane(pairs)] : 0;
    int agreeing = 0;
    for (lanes rest = pairs; rest; rest &= rest - 1)
        agreeing += addresses[first_lane(rest) + 1] - addresses[first_lane(rest)] == stride;
    bool fits = (int64_t)stride >= -INT32_MAX && (int64_t)stride <= INT32_MAX;
    return fits && agreeing * 4 >= lane_count(pairs) * 3 ? (int)stride : 0;
}

static uint64_t lowest(const uint64_t addresses[WARP_SIZE], lanes active)
{
    int64_t least = INT64_MAX;
    for (lanes rest = active; rest; rest &= rest - 1)
        least = (int64_t)addresses[first_lane(rest)] < least ? (int64_t)addresses[first_lane(rest)]
                                                             : least;
    return (uint64_t)least;
}

/*
 * How far the lane has moved from its nearest recent address, if by less than a sector; otherwise
 * 0. The very same address proves nothing, since all unknown pointers have one trial value.
 */
static uint64_t short_step(struct counter *counter, int warp, uint64_t address)
{
    uint64_t step = SECTOR_BYTES;
    counter->recent_count = warp == counter->warp ? counter->recent_count : 0;
    counter->warp = warp;
    for (unsigned i = 0; i < counter->recent_count && i < REMEMBERED_REQUESTS; i++) {
        uint64_t other = counter->recent[i];
        uint64_t distance = other > address ? other - address : address - other;
        step = distance && distance < step ? distance : step;
    }
    counter->recent[counter->recent_count++ % REMEMBERED_REQUESTS] = address;
    return step % SECTOR_BYTES;
}

/* A request that stands for many rounds of a loop enters a new sector in some of them. */
static double share_fetched(const struct request *request, uint64_t address, uint64_t step,
                            bool loads)
{
    double fresh = !step                 ? 1
                   : request->weight > 1 ? (double)step / SECTOR_BYTES
                                         : address % SECTOR_BYTES < step;
    return fresh + (1 - fresh) * (loads ? 0 : REVISITED_STORE);
}

static struct request_totals price_shared(const struct access *access,
                                          const uint64_t addresses[WARP_SIZE], lanes active,
                                          int bytes)
{
    struct cost cost = cost_in_wavefronts(addresses, active, bytes, access->matrix_rows);
    return (struct request_totals){.used = cost.used,
                                   .fewest = cost.fewest,
                                   .work.cycles[WORK_CACHE] = cost.used,
                                   .waste.cycles[WORK_CACHE] = cost.used - cost.fewest};
}

/* What the same threads have just touched comes from the cache, but still a line at a time. */
static struct request_totals price_global(struct counter *counter, const struct request *request,
                                          const uint64_t addresses[WARP_SIZE], int bytes)
{
    struct cost sectors = cost_in_pieces(addresses, request->active, bytes, SECTOR_BYTES);
    struct cost lines = cost_in_pieces(addresses, request->active, bytes, LINE_BYTES);
    bool is_wasteful = sectors.used * 2 > sectors.fewest * 3;
    uint64_t last = addresses[31 - __builtin_clz(request->active)];
    uint64_t step = is_wasteful ? short_step(counter, request->warp, last) : 0;
    bool loads = counter->instructions[request->instruction].access.kind == ACCESS_LOAD;
    double fetched = sectors.used * share_fetched(request, last, step, loads);
    struct request_totals one = {
        .used = sectors.used, sectors.fewest, step ? sectors.used - sectors.fewest : 0};
    one.work.cycles[WORK_CACHE] = lines.used;
    one.work.cycles[WORK_MEMORY] = fetched * CYCLES_A_SECTOR;
    if (is_wasteful) {
        one.waste.cycles[WORK_CACHE] = lines.used - lines.fewest;
        one.waste.cycles[WORK_MEMORY] = (fetched - sectors.fewest) * CYCLES_A_SECTOR;
    }
    return one;
}

static struct request_totals price_unknown(const struct access *access)
{
    if (access->space == SPACE_SHARED)
        return (struct request_totals){.work.cycles[WORK_CACHE] = UNKNOWN_WAVEFRONTS};
    return (struct request_totals){.work.cycles[WORK_MEMORY] = UNKNOWN_SECTORS * CYCLES_A_SECTOR};
}

static void add_request(struct request_totals *sum, const struct request *request,
                        struct request_totals one)
{
    sum->requests += request->weight;
    sum->lanes += request->weight * lane_count(request->active);
    sum->used += request->weight * one.used;
    sum->fewest += request->weight * one.fewest;
    sum->revisits += request->weight * one.revisits;
    workload_add(&sum->work, &one.work, request->weight);
    workload_add(&sum->waste, &one.waste, request->weight);
}

static void note_pattern(struct instruction_tally *tally, const struct request *request,
                         const uint64_t addresses[WARP_SIZE], int bytes)
{
    lanes active = request->active;
    if (tally->bytes && tally->last_address == addresses[first_lane(active)])
        tally->totals.repeats += request->weight;
    tally->last_address = addresses[first_lane(active)];
    lanes others = active & (active - 1);
    uint64_t spacing = others ? addresses[first_lane(others)] - tally->last_address : 0;
    tally->spacings |= spacing & (spacing - 1) ? 0 : spacing;
    if (!tally->bytes) {
        tally->bytes = bytes;
        tally->stride = usual_stride(addresses, active);
        tally->address = addresses[first_lane(active)];
    }
    for (lanes rest = active; rest && !tally->has_other_address; rest &= rest - 1)
        tally->has_other_address = addresses[first_lane(rest)] != tally->address;
}

static void count_request(void *data, const struct request *request)
{
    struct counter *counter = data;
    const struct access *access = &counter->instructions[request->instruction].access;
    struct instruction_tally *tally = &counter->tallies[request->instruction];
    bool is_shared = access->space == SPACE_SHARED;
    if (!request->addresses) {
        tally->on_data = true;
        add_request(&tally->totals, request, price_unknown(access));
        return;
    }
    uint64_t addresses[WARP_SIZE];
    uint64_t shift = counter->realigns && !is_shared ? -lowest(request->addresses, request->active)
                                                     : (uint64_t)access->offset;
    for (int lane = 0; lane < WARP_SIZE; lane++)
        addresses[lane] = request->addresses[lane] + shift;
    int bytes = vector_bytes(counter->neighbours[request->instruction], addresses, request->active,
                             access->bytes);
    if (!bytes)
        return;
    note_pattern(tally, request, addresses, bytes);
    add_request(&tally->totals, request,
                is_shared ? price_shared(access, addresses, request->active, bytes)
                          : price_global(counter, request, addresses, bytes));
}

struct instruction_tally *requests_tally(const struct flow *flow, struct dim block,
                                         struct trial trial, struct block_runs *runs,
                                         int64_t *steps)
{
    const struct program *program = flow->program;
    struct counter counter = {program->instructions.items, vectors_find(flow),
                              ZEROED(struct instruction_tally, program->instructions.count),
                              trial.guess % SECTOR_BYTES != 0};
    bool finished = walk_requests(flow, block, trial,
                                  (struct request_watch){count_request, &counter, runs}, steps);
    free(counter.neighbours);
    if (finished)
        return counter.tallies;
    free(counter.tallies);
    return NULL;
}
