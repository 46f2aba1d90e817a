#include <stdlib.h>

#include "analysis/base/json.h"
#include "analysis/code/cycles/lone_loop.h"
#include "analysis/rules/code_case.h"

enum {
    /* Below this are the slow paths of the maths library, which few inputs take. */
    NOTABLE_DATA_WORK = 256,
    MAX_CURES = 3,
    MOST_FINDINGS = 8,
};

struct cure {
    struct dim block;
    struct branch *branches; /* NULL until it is tried, and if that fails */
};

struct study {
    struct code_case *code;
    const struct flow *flow;
    const struct branch *branches;
    struct cure cures[MAX_CURES];
    int cure_count;
};

static void offer_cure(struct study *study, struct dim block)
{
    const struct ptx_function *kernel = study->flow->program->kernel;
    int most = kernel->max_threads ? kernel->max_threads : MAX_BLOCK_THREADS;
    uint64_t threads = dim_volume(block);
    if (threads && threads <= (uint64_t)most && threads <= MAX_BLOCK_THREADS &&
        !kernel->required_block.x)
        study->cures[study->cure_count++].block = block;
}

/* Only rows of whole warps are offered: narrower ones would trade the split for scattered loads. */
static void list_cures(struct study *study)
{
    struct dim block = study->code->launch->block;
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
        cure->branches = branches_classify(study->flow, cure->block, study->code->launch->grid,
                                           LAUNCHES_OF(study->code->launch), &study->code->steps);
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

static struct wording start(const struct study *study, int at, enum severity severity)
{
    struct wording say = code_finding(study->code, last_of(study->flow, at)->place, severity);
    code_name_place(&say, "branch");
    return say;
}

static void advise(struct text *fix, const struct branch *branch, struct dim cure)
{
    const struct branch_counts *counts = &branch->counts;
    if (cure.x)
        text_addf(fix, "use a block of %s, in which it splits no warp", dim_word(cure).s);
    else if (branch->kind == SPLIT_THINNING)
        text_add(fix, "give the work to neighbouring threads, as in `if (tid < stride)` with a "
                      "stride that halves");
    else if (counts->split_lanes[heavy_way(counts)] <= counts->splits)
        text_add(fix, "share the one thread's work among the lanes of its warp");
    else
        text_add(fix, "number the work so that the 32 threads of a warp take the same way, as by "
                      "testing index / 32");
}

static void describe_split(struct study *study, int at)
{
    const struct branch *branch = &study->branches[at];
    const struct branch_counts *counts = &branch->counts;
    enum way heavy = heavy_way(counts);
    struct wording say = start(study, at, SEVERITY_WARNING);
    int warps = warps_in((int)dim_volume(study->code->launch->block));
    int split_warps = lane_count(counts->split_warps);
    int active_lanes = (int)(counts->split_lanes[heavy] / counts->splits + 0.5);
    struct dim cure = find_cure(study, at);
    text_addf(&say.facts, " splits %d of %s by thread index: ", split_warps,
              word_count((uint64_t)warps, "warp", "warps").s);
    if (branch->kind == SPLIT_THINNING)
        text_add(&say.facts, "ever fewer scattered lanes work at each step, and no warp retires");
    else
        text_addf(&say.facts, "%d of 32 lanes run about %s instructions while the others wait",
                  active_lanes, word_decimal(counts->longest[heavy], 0).s);
    if (branch->kind == SPLIT_HEAVY && counts->longest[!heavy] >= counts->longest[heavy] / 8)
        text_addf(&say.facts, ", and those then run about %s",
                  word_decimal(counts->longest[!heavy], 0).s);
    text_addf(&say.cost, "%s%% of the kernel's lanes idle (modelled, by counting instructions)",
              word_decimal(branch->idle_share * 100, 0).s);
    advise(&say.fix, branch, cure);
    say.finding->loss = branch->idle_share;
    struct text *figures = &say.finding->figures;
    json_put_int(figures, "warps", warps);
    json_put_int(figures, "split_warps", split_warps);
    json_put_int(figures, "active_lanes", active_lanes);
    json_put_decimal(figures, "idle_share", branch->idle_share, 3);
    if (cure.x)
        json_put_dim(figures, "cure", cure);
}

static void note_data_branch(const struct study *study)
{
    int heaviest = NOWHERE;
    double most = NOTABLE_DATA_WORK;
    for (int at = 0; at < study->flow->count; at++) {
        const struct branch *branch = &study->branches[at];
        if (branch->class == BRANCH_ON_DATA && branch->counts.data_work > most) {
            most = branch->counts.data_work;
            heaviest = at;
        }
    }
    if (heaviest == NOWHERE)
        return;
    struct wording say = start(study, heaviest, SEVERITY_NOTE);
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
    int within = study->branches[at].counts.within;
    for (int i = 0; i < count; i++)
        if (told[i] == at || told[i] == within || study->branches[told[i]].counts.within == at ||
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

static void describe_lone_loop(struct code_case *code, const struct lone_loop *loop)
{
    const struct instruction *first =
        &code->flow->program->instructions.items[code->flow->blocks[loop->header].first];
    struct wording say = code_finding(code, first->place, SEVERITY_WARNING);
    code_name_place(&say, "loop");
    text_addf(&say.facts,
              " is left to one thread%s, which runs about %s instructions while the others wait",
              loop->is_in_every_block ? " of each block" : "",
              word_decimal(loop->instructions, 0).s);
    text_addf(&say.cost, "%s%% of the kernel's time (modelled, by counting instructions)",
              word_decimal(loop->share * 100, 0).s);
    text_add(&say.fix, "share the loop among the threads; for a sum or a running sum, "
                       "cub::BlockReduce and cub::BlockScan do that");
    say.finding->loss = loop->share;
    json_put_int(&say.finding->figures, "active_lanes", 1);
    json_put_decimal(&say.finding->figures, "idle_share", loop->share, 3);
}

static bool find_lone_loop(struct code_case *code)
{
    struct lone_loop loop;
    bool found = code->traffic && lone_loop_find(&loop, code->flow, code->launch->block,
                                                 code->traffic, &code->steps);
    if (found)
        describe_lone_loop(code, &loop);
    return found;
}

static void check(struct code_case *code)
{
    struct study study = {code, code->flow, code->branches};
    int told[MOST_FINDINGS] = {0};
    int count = 0;
    list_cures(&study);
    for (int at; count < MOST_FINDINGS && (at = costliest_news(&study, told, count)) != NOWHERE;) {
        told[count++] = at;
        describe_split(&study, at);
    }
    if (!count && !find_lone_loop(code))
        note_data_branch(&study);
    for (int i = 0; i < study.cure_count; i++)
        free(study.cures[i].branches);
}

const struct rule divergent_branch_rule = {
    .name = "divergent-branch",
    .checks = {CHECK(code, check)},
    .summary = "A branch on the thread's index splits warps, with real work behind it.",
    .finds =
        "This rule finds a branch on the thread index that sends the threads of one warp "
        "different ways. warplint follows each warp through the kernel's PTX, with the block "
        "shape that was launched. It is a warning if the arms hold at least 32 instructions and "
        "leave at least 5% of the kernel's lanes idle, or if ever fewer scattered lanes work at "
        "each step, as in an interleaved reduction. It also finds a loop of 256 instructions or "
        "more that is "
        "left to one thread, and takes 40% of the kernel's time by the launch's own "
        "arguments.\n" CODE_RULE_FINDS,
    .why = "A warp runs one instruction at a time. It takes the two arms in turn, while the lanes "
           "that went the other way wait.",
    .fix = "Use the block shape that the finding gives, if it gives one; warplint has checked that "
           "the branch splits no warp there. Otherwise number the work so that all 32 threads of a "
           "warp go the same way, for example by testing `index / 32`. In a reduction, use `if "
           "(tid < stride)` with a stride that halves.",
    .quiet = "The rule stays quiet about bounds checks such as `i < n`, about code that the "
             "launch's integer arguments switch off, and about work for one or "
             "two lanes unless it leaves 40% of the lanes idle. A branch on data with over 256 "
             "instructions behind it is a note, as is a branch in a header of the CUDA "
             "toolkit. " CODE_RULE_SKIPS,
    .example_glob = "stripes",
};
