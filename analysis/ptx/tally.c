#include "analysis/ptx/tally.h"

static bool has_neighbours(lanes set)
{
    return set & set >> 1;
}

static int enclosing_branch(const struct tallies *tallies, int block, lanes active)
{
    for (int i = tallies->open_count - 1; i >= 0; i--) {
        const struct split *split = &tallies->open[i];
        if (split->branch != block && (split->sides[0] | split->sides[1]) & active)
            return split->branch;
    }
    return NOWHERE;
}

void tally_branch(struct tallies *tallies, int block, const lanes sides[WAYS], double weight)
{
    struct branch_tally *tally = &tallies->of[block];
    if (!(tally->split_warps >> tallies->warp & 1))
        memcpy(tally->telling_visit[tallies->warp], sides, WAYS * sizeof(*sides));
    for (int way = 0; way < WAYS; way++) {
        tally->visits[way] += sides[way] ? weight : 0;
        tally->taken[way] += weight * lane_count(sides[way]);
    }
    if (!sides[FALLS_THROUGH] || !sides[JUMPS])
        return;
    if (!tally->split_warps)
        tally->within = enclosing_branch(tallies, block, sides[0] | sides[1]);
    tally->split_warps |= 1U << tallies->warp;
    tally->splits += weight;
    for (int way = 0; way < WAYS; way++) {
        tally->split_lanes[way] += weight * lane_count(sides[way]);
        if (!has_neighbours(sides[way]))
            tally->scattered_sizes[way] |= 1U << lane_count(sides[way]);
    }
    if (tallies->open_count < MAX_OPEN_SPLITS)
        tallies->open[tallies->open_count++] = (struct split){block, {sides[0], sides[1]}, weight};
}

static void charge(struct branch_tally *tally, struct split *split, int way, double work)
{
    split->work[way] += work / split->weight;
    if (split->work[way] > tally->longest[way])
        tally->longest[way] = split->work[way];
    tally->work += work;
    tally->idle_slots += work * lane_count(split->sides[!way]);
}

/* A split ends at the first block that lanes of both its sides run together. */
void tally_work(struct tallies *tallies, const struct basic_block *block, lanes active,
                double weight)
{
    double work = weight * block->cost;
    tallies->work += work;
    int kept = 0;
    for (int i = 0; i < tallies->open_count; i++) {
        struct split split = tallies->open[i];
        bool fell = split.sides[FALLS_THROUGH] & active;
        bool jumped = split.sides[JUMPS] & active;
        if (fell && jumped)
            continue;
        if (fell || jumped) {
            charge(&tallies->of[split.branch], &split, jumped ? JUMPS : FALLS_THROUGH, work);
            tallies->of[split.branch].one_thread |= block->one_thread;
        }
        tallies->open[kept++] = split;
    }
    tallies->open_count = kept;
}
