#include "analysis/ptx/divergence.h"

#include <stdlib.h>

#include "analysis/core/owners.h"

enum {
    /* Below this are the slow paths of the maths library, which few inputs take. */
    NOTABLE_DATA_WORK = 256,
    MAX_CURES = 3,
};

struct cure {
    struct dim block;
    struct branch *branches; /* NULL until it is tried, and if that fails */
};

struct study {
    const struct flow *flow;
    struct dim block, grid;
    struct branch *branches;
    struct cure cures[MAX_CURES];
    int cure_count;
    int64_t steps;
};

static void offer_cure(struct study *study, struct dim block)
{
    const struct ptx_function *kernel = study->flow->program->kernel;
    int most = kernel->max_threads ? kernel->max_threads : MAX_BLOCK_THREADS;
    uint64_t threads = dim_volume(block);
    if (threads && threads <= (uint64_t)most && threads <= MAX_BLOCK_THREADS &&
        !kernel->fixed_block)
        study->cures[study->cure_count++].block = block;
}

/* Only rows of whole warps are offered: narrower ones would trade the split for scattered loads. */
static void list_cures(struct study *study)
{
    struct dim block = study->block;
    uint32_t warps = (uint32_t)warps_in((int)dim_volume(block));
    if (block.x % WARP_SIZE == 0 || (block.y == 1 && block.z == 1))
        return;
    if (block.y > 1 && warps % block.z == 0)
        offer_cure(study, (struct dim){WARP_SIZE, warps / block.z, block.z});
    if (block.y > 1 && block.z > 1)
        offer_cure(study, (struct dim){WARP_SIZE, warps, 1});
    if (block.z > 1)
        offer_cure(study, (struct dim){WARP_SIZE, 1, warps});
}

/* A cure must leave the branch whole, and make no other one costly. */
static bool cures(struct study *study, struct cure *cure, int at)
{
    if (!cure->branches)
        cure->branches = branches_classify(study->flow, cure->block, study->grid, &study->steps);
    if (!cure->branches || cure->branches[at].class != BRANCH_UNIFORM)
        return false;
    for (int i = 0; i < study->flow->count; i++)
        if (branch_is_costly(&cure->branches[i]) && !branch_is_costly(&study->branches[i]))
            return false;
    return true;
}

static struct dim find_cure(struct study *study, int at)
{
    for (int i = 0; i < study->cure_count; i++)
        if (cures(study, &study->cures[i], at))
            return study->cures[i].block;
    return (struct dim){0};
}

/* The toolkit's headers are compiled into the user's kernels, but are not the user's to change. */
static bool is_toolkit_header(const char *path)
{
    static const char *const parts[] = {"/include/curand",  "/include/cooperative_groups",
                                        "/include/cccl/",   "/include/cub/",
                                        "/include/thrust/", "/include/cuda/"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

static struct wording start(struct branch_verdict *result, const struct study *study, int at,
                            enum severity severity)
{
    struct source_line place = last_of(study->flow, at)->place;
    struct span path = module_path(study->flow->program->module, place.file);
    *result = (struct branch_verdict){.warps = warps_in((int)dim_volume(study->block))};
    struct text file = TEXT_IN(result->file);
    struct wording say = verdict_start(&result->verdict, RULE_DIVERGENT_BRANCH, severity);
    if (place.line && path.length) {
        text_add_bytes(&file, path.at, path.length);
        result->line = place.line;
        if (is_toolkit_header(result->file))
            result->verdict.severity = SEVERITY_NOTE;
        text_addf(&say.facts, "the branch at %.160s:%d", base_name(result->file), place.line);
    } else {
        text_add(&say.facts, "a branch (-lineinfo would give its line)");
    }
    return say;
}

static void advise(struct text *fix, const struct branch *branch, struct dim cure)
{
    const struct branch_tally *tally = &branch->tally;
    if (cure.x)
        text_addf(fix, "use a block of %s, in which it splits no warp", dim_word(cure).s);
    else if (branch->kind == SPLIT_THINNING)
        text_add(fix, "give the work to neighbouring threads, as in `if (tid < stride)` with a "
                      "stride that halves");
    else if (tally->split_lanes[heavy_way(tally)] <= tally->splits)
        text_add(fix, "share the one thread's work among the lanes of its warp");
    else
        text_add(fix, "number the work so that the 32 threads of a warp take the same way, as by "
                      "testing index / 32");
}

static void describe_split(struct branch_verdict *result, struct study *study, int at)
{
    const struct branch *branch = &study->branches[at];
    const struct branch_tally *tally = &branch->tally;
    enum way heavy = heavy_way(tally);
    struct wording say = start(result, study, at, SEVERITY_WARNING);
    result->split_warps = lane_count(tally->split_warps);
    result->active_lanes = (int)(tally->split_lanes[heavy] / tally->splits + 0.5);
    result->idle_share = branch->idle_share;
    result->cure = find_cure(study, at);
    text_addf(&say.facts, " splits %d of %s by thread index: ", result->split_warps,
              word_count((uint64_t)result->warps, "warp", "warps").s);
    if (branch->kind == SPLIT_THINNING)
        text_add(&say.facts, "ever fewer scattered lanes work at each step, and no warp retires");
    else
        text_addf(&say.facts, "%d of 32 lanes run about %s instructions while the others wait",
                  result->active_lanes, word_decimal(tally->longest[heavy], 0).s);
    if (branch->kind == SPLIT_HEAVY && tally->longest[!heavy] >= tally->longest[heavy] / 8)
        text_addf(&say.facts, ", and those then run about %s",
                  word_decimal(tally->longest[!heavy], 0).s);
    text_addf(&say.cost, "%s%% of the kernel's lanes idle (modelled, by counting instructions)",
              word_decimal(branch->idle_share * 100, 0).s);
    advise(&say.fix, branch, result->cure);
}

static void note_data_branch(struct divergence *result, const struct study *study)
{
    int heaviest = NOWHERE;
    double most = NOTABLE_DATA_WORK;
    for (int at = 0; at < study->flow->count; at++) {
        const struct branch *branch = &study->branches[at];
        if (branch->class == BRANCH_ON_DATA && branch->tally.data_work > most) {
            most = branch->tally.data_work;
            heaviest = at;
        }
    }
    if (heaviest == NOWHERE || result->count)
        return;
    struct wording say = start(&result->verdicts[result->count++], study, heaviest, SEVERITY_NOTE);
    text_addf(&say.facts, " depends on data, with about %s instructions behind it",
              word_decimal(most, 0).s);
    text_add(&say.cost, "unknown: none if the threads of a warp agree");
    text_add(&say.fix, "if neighbouring threads often differ, sort or group the data");
}

static bool same_line(const struct flow *flow, int a, int b)
{
    struct source_line one = last_of(flow, a)->place;
    struct source_line other = last_of(flow, b)->place;
    return one.line && one.line == other.line && one.file == other.file;
}

/* A switch or an else-if is several branches, and an unrolled loop repeats one: say it once. */
static bool is_news(const struct study *study, int at, const int *told, int count)
{
    int within = study->branches[at].tally.within;
    for (int i = 0; i < count; i++)
        if (told[i] == at || told[i] == within || study->branches[told[i]].tally.within == at ||
            same_line(study->flow, told[i], at))
            return false;
    return true;
}

static int costliest_news(const struct study *study, const int *told, int count)
{
    const struct branch *branches = study->branches;
    int best = NOWHERE;
    for (int at = 0; at < study->flow->count; at++)
        if (branch_is_costly(&branches[at]) && is_news(study, at, told, count) &&
            (best == NOWHERE || branches[at].idle_share > branches[best].idle_share))
            best = at;
    return best;
}

static void judge(struct divergence *result, struct study *study)
{
    for (int at = 0; at < study->flow->count; at++) {
        const struct instruction *last = last_of(study->flow, at);
        result->branches[study->branches[at].class] += ends_block(last) && last->guarded;
    }
    list_cures(study);
    int told[MAX_BRANCH_VERDICTS] = {0};
    for (int at; result->count < MAX_BRANCH_VERDICTS &&
                 (at = costliest_news(study, told, result->count)) != NOWHERE;
         result->count++) {
        told[result->count] = at;
        describe_split(&result->verdicts[result->count], study, at);
    }
    note_data_branch(result, study);
}

static bool study_flow(struct divergence *result, const struct flow *flow, struct dim block,
                       struct dim grid, struct text *why)
{
    struct study study = {flow, block, grid, .steps = MAX_STEPS};
    study.branches = branches_classify(flow, block, grid, &study.steps);
    if (!study.branches) {
        text_addf(why, "following its warps takes over the limit of %d steps", MAX_STEPS);
        return false;
    }
    judge(result, &study);
    for (int i = 0; i < study.cure_count; i++)
        free(study.cures[i].branches);
    free(study.branches);
    return true;
}

bool divergence_of(struct divergence *result, const struct ptx_module *module,
                   const struct ptx_function *kernel, struct dim block, struct dim grid,
                   struct text *why)
{
    *result = (struct divergence){0};
    if (!dim_volume(block) || dim_volume(block) > MAX_BLOCK_THREADS) {
        text_addf(why, "no GPU runs a block of %s", dim_word(block).s);
        return false;
    }
    struct program program;
    struct flow flow = {0};
    bool done = program_parse(&program, module, kernel, why) && flow_build(&flow, &program, why);
    if (done) {
        program_slice(&program);
        done = study_flow(result, &flow, block, grid, why);
    }
    flow_free(&flow);
    program_free(&program);
    return done;
}
