#include "analysis/code/branches.h"

#include <stdlib.h>

#include "analysis/code/walk.h"

enum {
    /* The assembler predicates shorter arms, and leaves no branch. */
    REAL_WORK = 32,
    /* An arm this short only picks a constant or an address. */
    EMPTY_ARM = 8,
    IDLE_PERCENT = 5,
    /* A serial part, where a lane or two or the start of one warp work, has to be a large one. */
    SERIAL_IDLE_PERCENT = 40,
    /* 16, 8 and 4 lanes, say: no halo or single store looks like that. */
    THINNING_STEPS = 3,
    AXES = 4,
};

/*
 * The first gives the figures, so it is an ordinary block, with arguments unlike each other. All
 * are small enough that the product of two is still a positive int.
 */
static const struct trial trials[] = {
    {{1, 1, 1}, 1009, .varied = true},
    {{0, 0, 0}, 4096, .earlier = true},
    {{2, 2, 2}, 0},
    {{3, 0, 0}, 1, .earlier = true},
    {{4, 3, 1}, 1023},
};

const char *branch_class_name(enum branch_class class)
{
    static const char *const names[BRANCH_CLASSES] = {"unreached", "uniform", "sometimes", "data",
                                                      "split"};
    return names[class];
}

enum way heavy_way(const struct branch_counts *counts)
{
    return counts->longest[JUMPS] > counts->longest[FALLS_THROUGH] ? JUMPS : FALLS_THROUGH;
}

bool branch_is_costly(const struct branch *branch)
{
    return branch->class == BRANCH_SPLIT && branch->kind >= SPLIT_HEAVY;
}

static struct trial trial_within(struct trial trial, struct dim grid)
{
    struct dim *index = &trial.block_index;
    if (grid.x && grid.y && grid.z)
        *index = (struct dim){index->x % grid.x, index->y % grid.y, index->z % grid.z};
    return trial;
}

/* A trial that does not reach a branch says nothing of it. Returns whether it may yet be proved. */
static bool add_trial(struct branch *branch, const struct branch_counts *counts, double work)
{
    if (!counts->reached)
        return branch->trials_split && !branch->refuted;
    if (!branch->counts.reached || (counts->split_warps && !branch->trials_split)) {
        branch->counts = *counts;
        branch->idle_share = work > 0 ? counts->idle_slots / (work * WARP_SIZE) : 0;
    }
    branch->trials_split += counts->split_warps != 0;
    branch->refuted |= !counts->split_warps;
    return !branch->refuted;
}

/* One trial is too few: a split in block 0 alone costs a grid nothing. */
static enum branch_class class_of(const struct branch *branch)
{
    if (branch->trials_split > 1 && !branch->refuted)
        return BRANCH_SPLIT;
    if (branch->counts.on_data)
        return BRANCH_ON_DATA;
    if (branch->trials_split)
        return BRANCH_SOMETIMES;
    return branch->counts.reached ? BRANCH_UNIFORM : BRANCH_UNREACHED;
}

/* A thread's x, y and z, and its number. */
static void locate(uint32_t thread, struct dim block, uint32_t place[AXES])
{
    place[0] = thread % block.x;
    place[1] = thread / block.x % block.y;
    place[2] = thread / block.x / block.y;
    place[3] = thread;
}

static bool went(const struct branch_counts *counts, uint32_t thread, int way)
{
    return counts->telling_visit[thread / WARP_SIZE][way] >> thread % WARP_SIZE & 1;
}

/* Whether bounds on the indices part the threads that went this way from those that did not. */
static bool is_range(const struct branch_counts *counts, enum way way, struct dim block)
{
    uint32_t least[AXES] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
    uint32_t most[AXES] = {0};
    uint32_t place[AXES];
    for (uint32_t thread = 0; thread < dim_volume(block); thread++) {
        locate(thread, block, place);
        for (int axis = 0; axis < AXES && went(counts, thread, (int)way); axis++) {
            least[axis] = place[axis] < least[axis] ? place[axis] : least[axis];
            most[axis] = place[axis] > most[axis] ? place[axis] : most[axis];
        }
    }
    for (uint32_t thread = 0; thread < dim_volume(block); thread++) {
        locate(thread, block, place);
        bool inside = went(counts, thread, !way);
        for (int axis = 0; axis < AXES; axis++)
            inside &= place[axis] >= least[axis] && place[axis] <= most[axis];
        if (inside)
            return false;
    }
    return true;
}

static enum split_kind kind_of(const struct branch *branch, struct dim block)
{
    const struct branch_counts *counts = &branch->counts;
    enum way heavy = heavy_way(counts);
    if (counts->longest[FALLS_THROUGH] + counts->longest[JUMPS] < REAL_WORK ||
        branch->idle_share * 100 < IDLE_PERCENT)
        return SPLIT_LIGHT;
    bool one_arm = counts->longest[!heavy] <= EMPTY_ARM;
    bool bounded = one_arm && is_range(counts, heavy, block);
    bool most_work = counts->taken[heavy] * 2 > counts->visits[heavy] * WARP_SIZE;
    if (counts->one_thread || (bounded && most_work))
        return SPLIT_GUARD;
    bool serial = (bounded && lane_count(counts->split_warps) == 1) ||
                  (one_arm && counts->split_lanes[heavy] <= 2 * counts->splits);
    return serial && branch->idle_share * 100 < SERIAL_IDLE_PERCENT ? SPLIT_GUARD : SPLIT_HEAVY;
}

/* The sizes of the scattered sets of lanes that did a light split's work, up to half a warp. */
static uint32_t thinned_sizes(const struct branch *branch)
{
    const struct branch_counts *counts = &branch->counts;
    if (branch->class != BRANCH_SPLIT || branch->kind != SPLIT_LIGHT)
        return 0;
    return counts->scattered_sizes[heavy_way(counts)] & (1 << 2 | 1 << 4 | 1 << 8 | 1 << 16);
}

/* An unrolled loop has a branch for each step, so the steps are judged together, at the first. */
static void find_thinning(struct branch *branches, int count)
{
    struct branch *first = NULL;
    uint32_t sizes = 0;
    double idle_share = 0;
    for (struct branch *branch = branches; branch < branches + count; branch++) {
        if (!thinned_sizes(branch))
            continue;
        first = first ? first : branch;
        sizes |= thinned_sizes(branch);
        idle_share += branch->idle_share;
    }
    if (first && lane_count(sizes) >= THINNING_STEPS && idle_share * 100 >= IDLE_PERCENT) {
        first->kind = SPLIT_THINNING;
        first->idle_share = idle_share;
    }
}

static bool run_trials(struct branch *branches, const struct flow *flow, struct dim block,
                       struct dim grid, const struct known_arguments *switches, int64_t *steps)
{
    struct branch_counts *of = ZEROED(struct branch_counts, flow->count);
    bool finished = true;
    bool undisproved = true;
    for (size_t i = 0; i < COUNT_OF(trials) && finished && (undisproved || i < 2); i++) {
        struct block_totals totals = {memset(of, 0, (size_t)flow->count * sizeof(*of))};
        struct trial trial = trial_within(trials[i], grid);
        trial.switches = switches;
        finished = walk_block(flow, block, trial, &totals, steps);
        undisproved = false;
        for (int at = 0; at < flow->count; at++)
            undisproved |= add_trial(&branches[at], &of[at], totals.work);
    }
    free(of);
    return finished;
}

/*
 * A branch that splits no warp with the arguments that were launched is in code that they switch
 * off. They only take findings away, since with a real size every bounds check splits some warp.
 */
static void drop_switched_off(struct branch *branches, const struct flow *flow, struct dim block,
                              struct dim grid, const struct known_arguments *const launches[2],
                              int64_t steps)
{
    bool has_finding = false;
    for (int at = 0; at < flow->count; at++)
        has_finding |= branches[at].class >= BRANCH_ON_DATA;
    if (!has_finding || !launches[0]->given)
        return;
    struct branch *launched = ZEROED(struct branch, flow->count);
    bool is_known = run_trials(launched, flow, block, grid, launches[0], &steps) &&
                    (!launches[1] || run_trials(launched, flow, block, grid, launches[1], &steps));
    for (int at = 0; is_known && at < flow->count; at++)
        if (!launched[at].trials_split && !launched[at].counts.on_data &&
            branches[at].class >= BRANCH_ON_DATA)
            branches[at] = (struct branch){class_of(&launched[at])};
    free(launched);
}

struct branch *branches_classify(const struct flow *flow, struct dim block, struct dim grid,
                                 const struct known_arguments *const launches[2], int64_t *steps)
{
    struct branch *branches = ZEROED(struct branch, flow->count);
    if (!run_trials(branches, flow, block, grid, NULL, steps)) {
        free(branches);
        return NULL;
    }
    for (struct branch *branch = branches; branch < branches + flow->count; branch++) {
        branch->class = class_of(branch);
        branch->kind = branch->class == BRANCH_SPLIT ? kind_of(branch, block) : SPLIT_LIGHT;
    }
    drop_switched_off(branches, flow, block, grid, launches, *steps);
    find_thinning(branches, flow->count);
    return branches;
}
