#include "analysis/run/busy/parts.h"

static int by_key_and_time(const void *first, const void *second)
{
    const struct busy_part *a = first;
    const struct busy_part *b = second;
    int order = (a->key > b->key) - (a->key < b->key);
    return order ? order : (a->ns < b->ns) - (a->ns > b->ns);
}

static int by_time(const void *first, const void *second)
{
    const struct busy_sum *a = first;
    const struct busy_sum *b = second;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void add_part(struct busy_parts *all, struct busy_part part,
                     uint64_t (*key_of)(const struct busy_part *part))
{
    part.key = part.ns > 0 ? key_of(&part) : 0;
    if (part.key)
        all->parts[all->count++] = part;
}

static void add_up(struct busy_parts *all)
{
    qsort(all->parts, all->count, sizeof(*all->parts), by_key_and_time);
    FOR_EACH_PART (part, all) {
        if (part == all->parts || part->key != part[-1].key)
            all->sums[all->sum_count++] = (struct busy_sum){part};
        struct busy_sum *sum = &all->sums[all->sum_count - 1];
        sum->count++;
        sum->ns += part->ns;
        sum->launches += part->launches;
    }
    qsort(all->sums, all->sum_count, sizeof(*all->sums), by_time);
}

uint64_t key_of_function(const struct stack *frame)
{
    if (!frame)
        return 0;
    return hash_mix(frame->users ? frame->users->key.function->key : 0) ^ frame->key.function->key;
}

struct busy_parts busy_parts_by(const struct run *run,
                                uint64_t (*key_of)(const struct busy_part *part))
{
    size_t most = HASH_COUNT(run->busy.uses) + 1;
    struct busy_parts all = {malloc(most * sizeof(*all.parts)), 0,
                             malloc(most * sizeof(*all.sums))};
    if (!all.parts || !all.sums) {
        busy_parts_free(&all);
        return all;
    }
    for (struct grid_group *group = run->groups; group; group = group->newer)
        for (struct use *use = group->uses; use; use = use->next)
            add_part(&all, busy_part_of(use, group), key_of);
    /* A span knows only its share of each group, and these have none. */
    for (struct use *use = run->busy.uses; use && !run->account.from; use = use->hh.next)
        if (!use->key.group)
            add_part(&all, busy_part_of(use, NULL), key_of);
    add_up(&all);
    return all;
}

void busy_parts_free(struct busy_parts *parts)
{
    free(parts->parts);
    free(parts->sums);
    *parts = (struct busy_parts){0};
}

double flop_in(const struct busy_sum *sum)
{
    double flop = 0;
    FOR_EACH_PART (part, sum)
        flop += part->use->key.leads ? part->use->key.product->flop * part->launches : 0;
    return flop;
}

double time_of_call(const struct busy_sum *sum, const struct product *product)
{
    double ns = 0;
    double calls = 0;
    FOR_EACH_PART (part, sum) {
        if (part->use->key.product != product)
            continue;
        ns += part->sampled_ns;
        calls += part->use->key.leads ? part->launches : 0;
    }
    return calls > 0 ? ns / calls : 0;
}
