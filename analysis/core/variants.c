#include "analysis/core/variants.h"

#include <stdlib.h>

#include "analysis/core/launch_rules.h"

/* A process that shares a GPU has it for about twice this at a time. */
#define TURN_NS 1000000

static void list_shape(struct ledger *ledger, struct shape *shape, struct dim grid)
{
    struct kernel *kernel = shape->key.kernel;
    if (!kernel->shapes) {
        *(ledger->kernels ? &ledger->last_kernel->next : &ledger->kernels) = kernel;
        ledger->last_kernel = kernel;
        ledger->kernel_count++;
    }
    shape->next = kernel->shapes;
    kernel->shapes = shape;
    shape->first_grid = grid;
    shape->min_blocks = UINT64_MAX;
}

static struct variant *analyse(struct ledger *ledger, struct shape *shape, struct dim grid)
{
    struct kernel *kernel = shape->key.kernel;
    const struct launch_config *config = &shape->key.config;
    struct example example = {kernel, shape->site, grid, config->block, config->dynamic_shared};
    struct blame blames[RULE_COUNT];
    size_t count = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        struct verdict verdict;
        if (!launch_check_with(&ledger->setup.thresholds, rule, &shape->fit, dim_volume(grid),
                               &verdict))
            continue;
        blames[count] = (struct blame){
            findings_propose(&ledger->findings, &verdict, kernel->key.symbol, 0, &example),
            verdict.severity, verdict.loss};
        count += blames[count].finding != NULL;
    }
    struct variant *variant = calloc(1, sizeof(*variant) + count * sizeof(*blames));
    if (variant) {
        *variant =
            (struct variant){.shape = shape, .blocks = dim_volume(grid), .finding_count = count};
        memcpy(variant->blames, blames, count * sizeof(*blames));
    }
    return variant;
}

/* Four sizes to each doubling: a kernel's time varies far less within one than over all its grids.
 */
static unsigned size_of(uint64_t blocks)
{
    unsigned top = 63 - (unsigned)__builtin_clzll(blocks | 4);
    return top * 8 + (unsigned)(blocks >> (top - 2));
}

/* Moves what it finds to the front, since the next launch is likely to be the same. */
static struct variant *find(struct shape *shape, unsigned key, unsigned mask)
{
    struct variant **link = &shape->variants;
    while (*link && ((*link)->key & mask) != (key & mask))
        link = &(*link)->next;
    struct variant *variant = *link;
    if (variant && link != &shape->variants) {
        *link = variant->next;
        variant->next = shape->variants;
        shape->variants = variant;
    }
    return variant;
}

struct variant *variant_of(struct ledger *ledger, struct shape *shape, struct dim grid)
{
    enum {
        CLASS_BITS = 3,
        CLASS_MASK = (1 << CLASS_BITS) - 1
    };
    _Static_assert((int)GRID_CLASSES <= CLASS_MASK + 1, "the key needs more bits");
    uint64_t blocks = dim_volume(grid);
    if (!shape->min_blocks)
        list_shape(ledger, shape, grid);
    shape->min_blocks = blocks && blocks < shape->min_blocks ? blocks : shape->min_blocks;
    shape->max_blocks = blocks > shape->max_blocks ? blocks : shape->max_blocks;

    unsigned key = size_of(blocks) << CLASS_BITS | grid_class_of(&shape->fit, blocks);
    struct variant *variant =
        find(shape, key, ledger->variant_count < MAX_VARIANTS ? ~0U : CLASS_MASK);
    if (variant || !(variant = analyse(ledger, shape, grid)))
        return variant;
    variant->key = key;
    variant->next = shape->variants;
    shape->variants = variant;
    ledger->variant_count++;
    return variant;
}

void variant_count(struct variant *variant, uint64_t launches, enum how_run how, uint64_t time)
{
    if (!variant || !launches)
        return;
    struct shape *shape = variant->shape;
    struct kernel *kernel = shape->key.kernel;
    shape->runs[how] += launches;
    kernel->runs[how] += launches;
    kernel->key.symbol->uses += launches;
    variant->launches += how == RAN_DIRECTLY ? launches : 0;
    kernel->first_at = kernel->first_at ? kernel->first_at : time;
    kernel->last_at = time;
    for (size_t i = 0; i < variant->finding_count; i++) {
        struct finding *finding = variant->blames[i].finding;
        finding->count += launches;
        if (variant->blames[i].severity < finding->proposed)
            continue;
        finding->first_at = finding->cases ? finding->first_at : time;
        finding->last_at = time;
        finding->cases += launches;
        finding->uses_then = kernel->key.symbol->uses;
    }
}

void variant_sample(struct variant *variant, uint64_t ns, bool is_weak)
{
    if (!variant || (is_weak && (variant->brief.count || variant->lengthy.count)))
        return;
    if (variant->only_weakly_sampled)
        variant->brief = variant->lengthy = (struct samples){0};
    variant->only_weakly_sampled = is_weak;
    struct samples *samples = ns < TURN_NS ? &variant->brief : &variant->lengthy;
    samples->count++;
    samples->sum_ns += (double)ns;
    samples->sum_of_squares += (double)ns * (double)ns;
}
