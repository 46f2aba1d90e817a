#include "analysis/run/busy/uses.h"

#include "analysis/base/pattern.h"
#include "analysis/run/stacks/evidence.h"
#include "analysis/run/stacks/operators.h"

enum {
    /* A lead-up has this many bits of the numbers of each of two groups. */
    NUMBER_BITS = 10,
    MOST_LEAD_UPS = 32,
};

/* Whether it is much longer than a usual one, by as much as another process's turn. */
static bool is_delayed(double ns, double usual_ns)
{
    return ns > 2 * usual_ns && ns > usual_ns + TURN_NS;
}

static bool is_operator(const struct stack *frame)
{
    return frame && frame->key.function->is.kind == FRAME_OPERATOR;
}

static bool is_in_framework(const struct stack *frame)
{
    const char *package = strstr(frame->key.function->is.file, "-packages/");
    return package && is_framework_package(strchr(package, '/') + 1);
}

/* The autograd engine itself looks for NaNs, outside any node. */
static enum debug_mode debug_mode_of(const struct use *use)
{
    const struct stack *frame = use->key.stack;
    while (is_operator(frame))
        frame = frame->key.caller;
    if (use->operator_name && matches_whole("aten::{isnan,_is_any_true}", use->operator_name) &&
        (!frame || activity_of_frame(frame) == IN_BACKWARD))
        return DEBUG_ANOMALIES;
    return frame ? frame->key.function->known->debug_mode : NO_DEBUG_MODE;
}

static void read_stack(struct use *use)
{
    struct stack *frame = use->key.stack;
    use->line = frame->users;
    use->phase = frame->phase;
    for (; is_operator(frame); frame = frame->key.caller)
        use->operator_name = frame->key.function->is.name;
    while (frame && is_in_framework(frame))
        frame = frame->key.caller;
    use->place = frame;
    use->debug_mode = debug_mode_of(use);
}

struct use *use_of(struct run *run, struct origin origin)
{
    struct use *use;
    HASH_FIND_KEY(run->busy.uses, &origin, use);
    /* A group's first use has room beyond the limit, so that none of its time is left out. */
    bool has_room = HASH_COUNT(run->busy.uses) < MAX_USES || (origin.group && !origin.group->uses);
    if (use || !has_room || !(use = calloc(1, sizeof(*use)))) {
        run->gaps[GAP_USES_FULL] += !use;
        return use;
    }
    use->key = origin;
    HASH_ADD_KEY(run->busy.uses, use);
    if (!(use = unless_unlisted(use, HASH_HOLDS(use))))
        return NULL;
    if (origin.stack)
        read_stack(use);
    run->watch.has_python |= use->place && use->place->key.function->is.kind == FRAME_PYTHON;
    run->busy.has_debug_mode[use->debug_mode] = true;
    if (origin.group) {
        use->next = origin.group->uses;
        origin.group->uses = use;
    }
    return use;
}

struct use *use_of_capture(struct run *run, struct origin origin)
{
    struct use *only = NULL;
    for (struct use *use = origin.stack ? NULL : origin.group->uses; use; use = use->next) {
        if (!use->key.stack || use->key.product != origin.product || use->key.leads != origin.leads)
            continue;
        if (only && only->key.stack != use->key.stack)
            return use_of(run, origin);
        only = use;
    }
    return only ? only : use_of(run, origin);
}

static enum kernel_role role_of(const struct grid_group *group)
{
    return group ? group->configuration->key.kernel->role : ROLE_UNKNOWN;
}

/* One operator over a long list of tensors takes several launches, which nothing could join. */
static bool could_fuse(const struct grid_group *before, const struct grid_group *group)
{
    if (role_of(group) == ROLE_OPTIMISER)
        return role_of(before) == ROLE_OPTIMISER &&
               before->configuration->key.kernel != group->configuration->key.kernel;
    return role_of(group) == ROLE_ELEMENTWISE && role_of(before) == ROLE_ELEMENTWISE;
}

struct origin origin_of_launch(struct launcher *launcher, struct grid_group *group,
                               const struct grid_group *before)
{
    struct origin origin = {group, launcher->stack, launcher->product,
                            .leads = launcher->product && launcher->leads,
                            .follows = could_fuse(before, group)};
    launcher->stack = NULL;
    launcher->leads = false;
    return origin;
}

/* Shapes and orders that keep changing must leave room for stacks. */
static struct use *count_launch(struct run *run, struct origin origin)
{
    struct origin key = {origin.group, NULL, origin.product, origin.lead_up, origin.leads};
    struct use *counter;
    HASH_FIND_KEY(run->busy.uses, &key, counter);
    bool has_room = HASH_COUNT(run->busy.uses) < MAX_USES / 2 &&
                    (!key.lead_up || key.group->counters < MOST_LEAD_UPS);
    if (!counter && has_room && (counter = use_of(run, key))) {
        counter->counter = counter;
        key.group->counters += key.lead_up != 0;
    }
    if (!counter || !counter->counter)
        return NULL;
    counter->counted++;
    return counter;
}

static uint32_t number_of(const struct grid_group *group)
{
    return group ? group->number % (1 << NUMBER_BITS) : 0;
}

/*
 * The two launches before it. If the nearer is short, the other is the latest long one, since a
 * short one tells little: each batch norm of a model follows the same one, which counts batches.
 */
static uint32_t next_lead_up(struct launcher *launcher, const struct grid_group *group,
                             const struct grid_group *before)
{
    if (!is_worth_counting(group))
        return 0;
    const struct grid_group *earlier =
        before == launcher->last_long ? launcher->before_last_long : launcher->last_long;
    launcher->last_long = group;
    launcher->before_last_long = before;
    return number_of(earlier) << NUMBER_BITS | number_of(before);
}

/* Sets the origin's `lead_up` if the launch is counted by that. */
static struct use *count_by_origin(struct run *run, struct launcher *launcher,
                                   struct origin *origin, const struct grid_group *before)
{
    origin->lead_up = next_lead_up(launcher, origin->group, before);
    struct use *counter = origin->lead_up ? count_launch(run, *origin) : NULL;
    if (counter)
        return counter;
    origin->lead_up = 0;
    return origin->product ? count_launch(run, *origin) : NULL;
}

void uses_count_follower(struct run *run, struct launcher *launcher, struct grid_group *group,
                         const struct grid_group *before)
{
    count_by_origin(run, launcher, &(struct origin){group}, before);
}

/* A sample whose stack was skipped is no pick, if others of its group have had one. */
struct ticket uses_add_launch(struct run *run, struct launcher *launcher, struct grid_group *group,
                              const struct grid_group *before, bool is_timed)
{
    struct origin origin = origin_of_launch(launcher, group, before);
    struct ticket ticket = {group, .launch = group ? group->launches : 0};
    if (origin.leads)
        products_count(run, origin.product, 1);
    struct use *counter = group ? count_by_origin(run, launcher, &origin, before) : NULL;
    ticket.counter = counter;
    ticket.counted = counter ? counter->counted : 0;
    if (!group || !(origin.stack || (is_timed && !group->has_stacks)) ||
        !(ticket.use = use_of(run, origin)))
        return ticket;
    ticket.weight = (uint32_t)shorter(group->launches - group->picked_launches, UINT32_MAX);
    ticket.use->launches += ticket.weight;
    ticket.use->counter = counter;
    group->picked_launches = group->launches;
    group->has_stacks |= origin.stack != NULL;
    return ticket;
}

void uses_add_capture(struct run *run, struct origin origin)
{
    struct busy *busy = &run->busy;
    if (busy->captures || (busy->captures = calloc(KEPT_CAPTURES, sizeof(*busy->captures))))
        busy->captures[busy->captured++ % KEPT_CAPTURES] = origin;
}

void use_add_sample(struct ticket ticket, double ns, enum sample_kind kind)
{
    struct use *use = ticket.use;
    if (ns <= 0 || kind == SAMPLE_WEAK)
        return;
    if (ticket.counter)
        timings_add(&ticket.counter->timings, ticket.counted, (uint64_t)ns, SAMPLE_EXACT);
    if (!use)
        return;
    use->timed.launches += ticket.weight;
    use->timed.ns += ticket.weight * ns;
    if (kind != SAMPLE_EXACT)
        return;
    if (use->usual.count && is_delayed(mean_ns_of(use->usual), ns)) {
        use->delayed.count += use->usual.count;
        use->delayed.sum_ns += use->usual.sum_ns;
        use->usual = (struct samples){0};
    }
    bool is_late = use->usual.count && is_delayed(ns, mean_ns_of(use->usual));
    struct samples *samples = is_late ? &use->delayed : &use->usual;
    samples->count++;
    samples->sum_ns += ns;
}

double uses_total_ns(const struct grid_group *group)
{
    double ns = 0;
    uint64_t left = group->launches;
    for (const struct use *use = group->uses; use; use = use->next) {
        if (!use->timings.count)
            continue;
        ns += timings_total_ns(&use->timings, use->counted);
        left = between(use->counted, left);
    }
    return ns +
           timings_total_ns(&group->timings, group->launches) * share_of(left, group->launches);
}

/* Picks that had no stack give way to those that have one. */
static uint64_t picks_of(const struct use *use)
{
    return use->key.stack || !use->key.group->has_stacks ? use->launches : 0;
}

/* Its part of its product's launches; 0 if those are not counted. */
static double counted_for(const struct use *use)
{
    return use->counter
               ? (double)use->counter->counted * share_of(picks_of(use), use->counter->picked)
               : 0;
}

static double picks_beyond_count(const struct use *use)
{
    double beyond = (double)picks_of(use) - counted_for(use);
    return beyond > 0 ? beyond : 0;
}

/* The launches that no picked product accounts for go to the picks that stand for them. */
static void divide_launches(struct grid_group *group)
{
    for (struct use *use = group->uses; use; use = use->next)
        use->picked = 0;
    for (const struct use *use = group->uses; use; use = use->next)
        if (use->counter)
            use->counter->picked += picks_of(use);
    double left = (double)group->launches;
    double beyond = 0;
    for (const struct use *use = group->uses; use; use = use->next) {
        left -= counted_for(use);
        beyond += picks_beyond_count(use);
    }
    double scale = left > 0 && beyond > 0 ? left / beyond : 0;
    for (struct use *use = group->uses; use; use = use->next)
        use->launch_share =
            (counted_for(use) + scale * picks_beyond_count(use)) / (double)group->launches;
}

/* One that has no sample of its own is taken to be like the rest. */
static double mean_of(const struct use *use, const struct grid_group *group)
{
    if (use->timed.launches > 0)
        return use->timed.ns / use->timed.launches;
    const struct use *counter = use->counter;
    return counter && counter->timings.count
               ? timings_total_ns(&counter->timings, counter->counted) / (double)counter->counted
               : group->ns / (double)group->launches;
}

void uses_divide(struct run *run, struct grid_group *group)
{
    if (group->ns <= 0 || !group->launches)
        return;
    if (!group->picked_launches)
        uses_add_launch(run, &(struct launcher){0}, group, NULL, true);
    divide_launches(group);
    double all = 0;
    for (const struct use *use = group->uses; use; use = use->next)
        all += use->launch_share * mean_of(use, group);
    for (struct use *use = group->uses; use && all > 0; use = use->next)
        use->direct_share = use->launch_share * mean_of(use, group) / all;
}

struct busy_part busy_part_of(struct use *use, struct grid_group *group)
{
    if (!group)
        return (struct busy_part){use, NULL, use->graph_ns, (double)use->graph_runs, use->graph_ns};
    const struct grid_group *whole = use->key.group;
    double of_graphs = whole->graph_ns > 0 ? group->graph_ns / whole->graph_ns : 0;
    double graph_ns = use->graph_ns * of_graphs;
    double launches = (double)group->launches * use->launch_share;
    double ns = group->ns > 0 ? group->ns * use->direct_share : 0;
    double sampled_ns = use->usual.count          ? launches * mean_ns_of(use->usual)
                        : use->timed.launches > 0 ? launches * mean_of(use, group)
                                                  : ns;
    return (struct busy_part){use, group, ns + graph_ns,
                              launches + (double)use->graph_runs * of_graphs,
                              sampled_ns + graph_ns};
}

bool use_has_operator(const struct use *use, const char *pattern)
{
    for (const struct stack *frame = use->key.stack; is_operator(frame); frame = frame->key.caller)
        if (matches_whole(pattern, frame->key.function->is.name))
            return true;
    return false;
}

const char *name_of_use(const struct use *use)
{
    if (!use->key.group)
        return "(CUDA graphs, timed whole)";
    const struct kernel *kernel = use->key.group->configuration->key.kernel;
    return use->operator_name && kernel->owner ? use->operator_name : kernel_name(kernel);
}

/* The framework's own layers say less than the module that holds them. */
struct word module_of_use(const struct use *use)
{
    static const char method[] = ".forward";
    struct word module = {""};
    const struct stack *start = use->phase == PHASE_BACKWARD ? use->place : use->key.stack;
    for (const struct stack *frame = start; frame; frame = frame->key.caller) {
        const char *name = function_words(frame->key.function);
        const char *dot = strrchr(name, '.');
        if (!dot || strcmp(dot, method) != 0 || (*module.s && is_in_framework(frame)))
            continue;
        struct text text = TEXT_IN(module.s);
        text_add_bytes(&text, name, (size_t)(dot - name));
        if (!is_in_framework(frame))
            break;
    }
    return module;
}
