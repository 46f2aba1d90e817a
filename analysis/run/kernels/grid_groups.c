#include "analysis/run/kernels/grid_groups.h"
#include "analysis/run/kernels/owners.h"

#include <stdlib.h>

static void list_configuration(struct run *run, struct configuration *configuration,
                               struct dim grid)
{
    struct kernel *kernel = configuration->key.kernel;
    if (!kernel->configurations) {
        *(run->kernels ? &run->last_kernel->next : &run->kernels) = kernel;
        run->last_kernel = kernel;
        kernel->pace = run->kernel_count++ < MAX_PACES ? calloc(1, sizeof(*kernel->pace)) : NULL;
        kernel->role = role_of_kernel(kernel->key.symbol->bytes);
        run->watch.trains |= kernel->owner && is_training_kernel(kernel->key.symbol->bytes);
        run->name_count += !kernel->key.symbol->uses;
    }
    run->configuration_count++;
    run->watch.settled_at = run_progress(run);
    run->watch.has_python |= configuration->site && configuration->site->place.python_file;
    if (!run->framework && configuration->site)
        run->framework = configuration->site->framework;
    configuration->next = kernel->configurations;
    kernel->configurations = configuration;
    configuration->first_grid = grid;
    configuration->min_blocks = UINT64_MAX;
}

/* Four sizes to each doubling: a kernel's time varies far less within one than over all its grids.
 */
static unsigned size_of(uint64_t blocks)
{
    unsigned top = 63 - (unsigned)__builtin_clzll(blocks | 4);
    return top * 8 + (unsigned)(blocks >> (top - 2));
}

/* Moves what it finds to the front, since the next launch is likely to be the same. */
static struct grid_group *find(struct configuration *configuration, unsigned key, unsigned mask)
{
    struct grid_group **link = &configuration->groups;
    while (*link && ((*link)->key & mask) != (key & mask))
        link = &(*link)->next;
    struct grid_group *group = *link;
    if (group && link != &configuration->groups) {
        *link = group->next;
        group->next = configuration->groups;
        configuration->groups = group;
    }
    return group;
}

struct grid_group *grid_group_look_up(struct run *run, struct configuration *configuration,
                                      struct dim grid)
{
    enum {
        CLASS_BITS = 3,
        CLASS_MASK = (1 << CLASS_BITS) - 1
    };
    _Static_assert((int)GRID_CLASSES <= CLASS_MASK + 1, "the key needs more bits");
    uint64_t blocks = dim_volume(grid);
    configuration->latest_blocks = blocks;
    if (!configuration->min_blocks)
        list_configuration(run, configuration, grid);
    configuration->min_blocks =
        blocks && blocks < configuration->min_blocks ? blocks : configuration->min_blocks;
    configuration->max_blocks =
        blocks > configuration->max_blocks ? blocks : configuration->max_blocks;

    unsigned key = size_of(blocks) << CLASS_BITS | grid_class_of(&configuration->fit, blocks);
    struct grid_group *group =
        find(configuration, key, run->group_count < MAX_GRID_GROUPS ? ~0U : CLASS_MASK);
    if (group || !(group = malloc(sizeof(*group))))
        return group;
    *group = (struct grid_group){configuration->groups, NULL, configuration, key, grid, blocks};
    configuration->groups = group;
    *(run->groups ? &run->last_group->newer : &run->groups) = group;
    run->last_group = group;
    group->number = (uint32_t)++run->group_count;
    return group;
}

double grid_group_sample(struct grid_group *group, uint64_t launch, uint64_t ns,
                         enum sample_kind kind)
{
    bool was_weak = group->timings.is_weak;
    double believed = timings_add(&group->timings, launch, ns, kind);
    if (believed <= 0)
        return 0;
    if (was_weak)
        group->brief = group->lengthy = (struct samples){0};
    if (!(group->brief.count + group->lengthy.count) || believed < group->shortest_ns)
        group->shortest_ns = believed;
    struct samples *samples = believed < TURN_NS ? &group->brief : &group->lengthy;
    samples->count++;
    samples->sum_ns += believed;
    return believed;
}
