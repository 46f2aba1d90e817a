#include "analysis/report/busy_rows.h"

#include "analysis/report/fields.h"
#include "analysis/report/stack_rows.h"

static uint64_t hash_of(const char *string)
{
    return hash_mix(hash_bytes(string, strlen(string)));
}

/* A line of Python is one line by whatever calls it is reached. Native code needs its callers. */
uint64_t id_of_line(const struct use *use)
{
    const struct stack *line = use->line;
    if (!line || line->key.function->is.kind != FRAME_PYTHON)
        return id_of_stack(line);
    return hash_mix(line->key.function->key ^ line->key.line) >> (64 - ID_BITS);
}

uint64_t id_of_leaf(const struct use *use)
{
    const struct grid_group *group = use->key.group;
    return hash_mix(id_of_stack(use->key.stack) ^
                    hash_of(group ? group->configuration->key.kernel->key.symbol->bytes : "")) >>
           (64 - ID_BITS);
}

static uint64_t by_operator(const struct busy_part *part)
{
    const struct use *use = part->use;
    uint64_t key = hash_mix(hash_mix(hash_of(name_of_use(use)) ^ id_of_line(use)) + use->phase);
    return (key ^ hash_of(module_of_use(use).s)) | 1;
}

static uint64_t by_product(const struct busy_part *part)
{
    return (uintptr_t)part->use->key.product;
}

static uint64_t by_leaf(const struct busy_part *part)
{
    return id_of_leaf(part->use) + 1;
}

static uint64_t by_phase(const struct busy_part *part)
{
    return part->use->phase + 1;
}

static struct stack_times frames_of(const struct busy_parts *all)
{
    struct stack_times times = {0};
    FOR_EACH_PART (part, all)
        times.count =
            longer(times.count, part->use->key.stack ? part->use->key.stack->number + 1U : 0);
    if (!times.count || !(times.rows = calloc(times.count, sizeof(*times.rows))))
        return (struct stack_times){0};
    for (const struct busy_sum *leaf = all->sums; leaf < all->sums + all->sum_count; leaf++) {
        struct stack *stack = leaf->parts->use->key.stack;
        times.ns += (uint64_t)leaf->ns;
        if (!stack)
            continue;
        times.rows[stack->number].stack = stack;
        times.rows[stack->number].self_ns += (uint64_t)leaf->ns;
    }
    stack_times_add_up(&times);
    stack_times_prune(&times, MOST_BUSY_FRAMES);
    return times;
}

/* Keeps the heaviest leaves whose frames were kept, and takes their time from those. */
static void pick_leaves(struct busy_rows *rows)
{
    struct busy_parts *leaves = &rows->leaves;
    size_t kept = 0;
    for (size_t i = 0; i < leaves->sum_count && kept < MOST_BUSY_LEAVES; i++) {
        const struct stack *stack = leaves->sums[i].parts->use->key.stack;
        if (stack && !(rows->frames.count && rows->frames.rows[stack->number].stack))
            continue;
        if (stack)
            rows->frames.rows[stack->number].self_ns -= (uint64_t)leaves->sums[i].ns;
        leaves->sums[kept++] = leaves->sums[i];
    }
    leaves->sum_count = kept;
}

/* Kernels overlap, on streams and on GPUs, so each phase gets its share of the busy time. */
static void add_phases(struct busy_rows *rows, const struct run *run)
{
    struct busy_parts phases = busy_parts_by(run, by_phase);
    struct totals totals = totals_of_run(&run->account);
    double all_ns = 0;
    FOR_EACH_PART (part, &phases)
        all_ns += part->ns;
    for (size_t i = 0; i < phases.sum_count; i++)
        rows->phase_ns[phases.sums[i].parts->use->phase] = scaled(
            totals.busy[BUSY_KERNELS] + totals.busy[BUSY_GRAPHS], phases.sums[i].ns / all_ns);
    busy_parts_free(&phases);
}

struct busy_rows busy_rows_of(const struct run *run, bool with_tables)
{
    struct busy_rows rows = {0};
    add_phases(&rows, run);
    if (!with_tables)
        return rows;
    rows.operators = busy_parts_by(run, by_operator);
    rows.products = busy_parts_by(run, by_product);
    rows.leaves = busy_parts_by(run, by_leaf);
    rows.frames = frames_of(&rows.leaves);
    pick_leaves(&rows);
    return rows;
}

void busy_rows_free(struct busy_rows *rows)
{
    busy_parts_free(&rows->operators);
    busy_parts_free(&rows->products);
    busy_parts_free(&rows->leaves);
    stack_times_free(&rows->frames);
}

uint64_t recent_time_of(const struct run *run, const struct busy_sum *sum)
{
    double of_graphs =
        share_of(RECENT_NS, between(account_first_at(&run->account), run->profile.latest));
    double ns = 0;
    FOR_EACH_PART (part, sum)
        ns += part->ns *
              (part->group ? share_of((uint64_t)(part->group->recent_runs + 0.5), part->group->runs)
                           : of_graphs);
    return (uint64_t)ns;
}

uint64_t calls_of_product(const struct run *run, const struct busy_sum *sum)
{
    const struct product *product = sum->parts->use->key.product;
    return run->account.from && product->flop > 0 ? (uint64_t)(flop_in(sum) / product->flop + 0.5)
                                                  : product->calls;
}

/* Calls are counted exactly, and the picks only say how long one takes. */
uint64_t time_of_product(const struct run *run, const struct busy_sum *sum)
{
    double ns = time_of_call(sum, sum->parts->use->key.product);
    return (uint64_t)(ns > 0 ? ns * (double)calls_of_product(run, sum) : sum->ns);
}
