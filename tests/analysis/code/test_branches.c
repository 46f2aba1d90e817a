/* The branch analysis, on small kernels of PTX and against Nsight Compute's recorded counters. */
#include <stdlib.h>

#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

Test(branches, each_kind_of_predicate_gets_its_class)
{
    static const struct {
        const char *test;
        enum branch_class class;
    } cases[] = {
        {ODD("%n"), BRANCH_UNIFORM},
        {ODD("%b"), BRANCH_UNIFORM},
        {"shr.u32 %w, %x, 5;" ODD("%w"), BRANCH_UNIFORM},
        {"setp.lt.u32 %p, %x, %n;", BRANCH_UNIFORM},
        {"ld.global.u32 %w, [%n];" ODD("%w"), BRANCH_UNIFORM},
        {"vote.sync.ballot.b32 %w, %data, -1;" ODD("%w"), BRANCH_UNIFORM},
        {"shfl.sync.idx.b32 %w, %data, 0, 31, -1;" ODD("%w"), BRANCH_UNIFORM},
        {"cvt.rn.f32.u32 %g, %n; setp.gt.f32 %p, %g, 0f3F000000;", BRANCH_UNIFORM},
        {ODD("%laneid"), BRANCH_SPLIT},
        {"add.u32 %w, %x, %n;" ODD("%w"), BRANCH_SPLIT},
        {"ld.global.u32 %w, [%n]; add.u32 %w, %w, %x;" ODD("%w"), BRANCH_SPLIT},
        {"add.u32 %w, %x, %n; rem.s32 %w, %w, 4; setp.lt.s32 %p, %w, 2;", BRANCH_SPLIT},
        {ODD("%x") "setp.lt.u32 %q, %x, %n; and.pred %p, %p, %q;", BRANCH_SPLIT},
        {"popc.b32 %w, %lanemask_lt;" ODD("%w"), BRANCH_SPLIT},
        {"mul.lo.u32 %w, %x, %n;" ODD("%w"), BRANCH_SOMETIMES},
        {"add.u32 %m, %n, 7; and.b32 %w, %x, %m; setp.eq.u32 %p, %w, 0;", BRANCH_SOMETIMES},
        {"rem.u32 %w, %x, %n; setp.eq.u32 %p, %w, 0;", BRANCH_SOMETIMES},
        {"mad.lo.u32 %w, %b, 64, %x; setp.eq.u32 %p, %w, 0;", BRANCH_SOMETIMES},
        {ODD("%data"), BRANCH_ON_DATA},
        {"ld.local.u32 %w, [0];" ODD("%w"), BRANCH_ON_DATA},
        {"atom.global.add.u32 %w, [%n], 1;" ODD("%w"), BRANCH_ON_DATA},
        {"frobnicate.u32 %w, 1;" ODD("%w"), BRANCH_ON_DATA},
        {"add.sat.s32 %w, %x, 1;" ODD("%w"), BRANCH_ON_DATA},
        {"div.u32 %w, %x, 0;" ODD("%w"), BRANCH_ON_DATA},
        {"call (%w), elsewhere, (%x);" ODD("%w"), BRANCH_ON_DATA},
        {ODD("%n") "selp.u32 %w, %x, 0, %p;" ODD("%w"), BRANCH_ON_DATA},
        {ODD("%n") "mov.u32 %w, 0; @%p mov.u32 %w, %x;" ODD("%w"), BRANCH_ON_DATA},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text body = {0};
        text_addf(&body, "%s%s", cases[i].test, EITHER);
        struct code_result result = analyse(body.data, 64, 1);
        cr_expect_eq(result.branches[cases[i].class], 1, "%s", cases[i].test);
        cr_expect_eq(warnings_in(&result), cases[i].class == BRANCH_SPLIT, "%s", cases[i].test);
    }
}

Test(branches, only_a_split_with_real_work_warns)
{
    static const struct {
        const char *body;
        int warnings;
    } cases[] = {
        {ODD("%x") ONLY_IF, 1},
        {ODD("%x") "@%p ret; ~", 1},
        {ODD("%x") "@%p bra END; st.global.u32 [%n], %x; END: ret;", 0},
        {"setp.lt.u32 %p, %x, 100;" ONLY_IF, 0},
        {"setp.ne.u32 %p, %x, 0;" ONLY_IF, 0},
        {"setp.eq.u32 %p, %x, 0;" ONLY_IF, 1},
        {"~ setp.eq.u32 %p, %x, 0;" ONLY_IF, 0},
        {"setp.eq.u32 %p, %x, 0; @!%p ret; cp.async.bulk.shared::cluster.global [%n], [%n], 8; ~",
         0},
        /* The same arm is nothing beside a long loop, and real work when it is in one. */
        {"mov.u32 %i, 0; L: ~ add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 100000; @%q bra L;" ODD("%x")
             ONLY_IF,
         0},
        {"~" ODD("%x") "@%p ret; mov.u32 %i, 0; L: add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 500;"
                       "@%q bra L;",
         1},
        /* Nobody knows which lanes get past a test of data, until the ways rejoin. */
        {ODD("%data") "@%p ret;" ODD("%x") EITHER, 0},
        {ODD("%data") "@%p bra ON; ~ ON:" ODD("%x") EITHER, 1},
        {ODD("%data") "@%p trap;" ODD("%x") EITHER, 1},
        /* A value that an undecided branch chooses. */
        {"mov.u32 %w, 0;" ODD("%n") "@%p bra ON; mov.u32 %w, %x; ON:" ODD("%w") EITHER, 0},
        {"mov.u32 %w, %x;" ODD("%n") "@%p bra ON; add.u32 %w, %x, 3; ON:" ODD("%w") EITHER, 1},
        {"div.u32 %w, %x, %n; setp.ge.u32 %q, %w, %n; @%q ret;" ODD("%x") EITHER, 1},
        {"setp.ne.u32 %q, %b, 0; @%q ret;" ODD("%x") EITHER, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct code_result result = analyse(cases[i].body, 128, 1);
        cr_expect_eq(warnings_in(&result), cases[i].warnings, "%s", cases[i].body);
    }
}

Test(branches, a_loop_is_weighed_by_its_trip_count)
{
    struct code_result result = analyse(ODD("%x") "@%p ret; mov.u32 %i, 0; L: add.u32 %i, %i, 1;"
                                                  "setp.lt.u32 %q, %i, 5000; @%q bra L;",
                                        32, 1);
    assert_has(result.findings.items[0].facts, "about 15000 instructions");
}

Test(branches, a_branch_on_data_is_only_a_note)
{
    struct code_result result = analyse(ODD("%data") "@%p bra END; ~~~ END: ret;", 64, 1);
    cr_assert_eq(result.findings.count, 1);
    cr_assert_eq(result.findings.items[0].severity, SEVERITY_NOTE);
}

Test(branches, calls_tables_and_scopes_are_followed)
{
    struct text forms = read_whole("tests/analysis/code/forms.ptx");
    struct code_result jumps = ptx_analyse(forms.data, "jumps", (struct dim){64, 1, 1});
    cr_assert_eq(jumps.branches[BRANCH_SPLIT], 3);
    struct code_result scopes = ptx_analyse(forms.data, "scopes", (struct dim){64, 1, 1});
    cr_assert_eq(scopes.branches[BRANCH_ON_DATA], 1);
    cr_assert_eq(scopes.branches[BRANCH_UNIFORM], 2);
}

static char *repeated(const char *before, const char *part, int count)
{
    struct text text = {0};
    text_add(&text, before);
    while (count--)
        text_add(&text, part);
    return text.data;
}

Test(branches, bad_and_oversized_kernels_are_refused_by_name)
{
    assert_has(ptx_refusal(ptx_with("bra NOWHERE;")), "line 6: this branch goes to a label that");
    assert_has(ptx_refusal(ptx_with("add.u32 %a, 1, 2")), "semicolon");
    assert_has(ptx_refusal(ptx_with("@;")), "needs a predicate");
    assert_has(ptx_refusal(ptx_with("{")), "line 3: this function is cut short");
    assert_has(ptx_refusal(".version 8.0\n.entry k() {}"), "no .target");
    assert_has(ptx_refusal(ptx_with("@%p bra B; A: ~ B: @%p bra A;")), "two entries");
    assert_has(ptx_refusal(ptx_with(repeated(repeated("", "{", 99), "}", 99))),
               "nested too deeply");
    assert_has(ptx_refusal(ptx_with(repeated("", "ret;", MAX_INSTRUCTIONS))), "over the limit");
}

Test(branches, running_out_of_steps_gives_no_verdict)
{
    struct ptx_module module;
    struct program program;
    struct flow flow;
    struct text why = {0};
    cr_assert(module_read(&module, span_of(ptx_with(ODD("%x") EITHER)), &why) &&
              program_parse(&program, &module, module.functions.items, &why) &&
              flow_build(&flow, &program, &why));
    program_slice(&program);
    cr_assert_null(branches_classify(&flow, (struct dim){256, 1, 1}, (struct dim){0},
                                     LAUNCHES_OF(&(struct code_launch){.gpu = 90}),
                                     &(int64_t){20}));
}

struct score {
    int pairs, splits, found, false_alarms;
    int uncounted; /* warnings where the counter is 0 */
};

static void score_pair(struct score *score, const char *ptx, char *row)
{
    enum {
        SET,
        KERNEL,
        BLOCK,
        LABEL,
        DIVERGENT,
        LANES,
        COLUMNS
    };
    char *cells[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        cells[i] = strsep(&row, "\t");
    uint32_t block[3];
    for (int axis = 0; axis < 3; axis++)
        block[axis] = (uint32_t)strtoul(strsep(&cells[BLOCK], ","), NULL, 10);
    struct code_result result =
        ptx_analyse(ptx, cells[KERNEL], (struct dim){block[0], block[1], block[2]});
    bool warned = warnings_in(&result);
    bool split = strcmp(cells[LABEL], "split") == 0;
    bool uncounted = warned && strtod(cells[DIVERGENT], NULL) == 0;
    score += strcmp(cells[SET], "held-out") == 0;
    score->pairs++;
    score->splits += split;
    score->found += split && warned;
    score->false_alarms += warned && !split;
    score->uncounted += uncounted;
    /* The assembler predicates these, so lanes idle and yet the counter sees no branch. */
    bool predicated = strstr(cells[KERNEL], "interleaved") || strstr(cells[KERNEL], "early_return");
    cr_expect(!uncounted || predicated, "%s", cells[KERNEL]);
    if (warned != split || uncounted)
        cr_log_info("%s: labelled %s, %s; %s divergent branches, %s lanes", cells[KERNEL],
                    cells[LABEL], warned ? "warned" : "no warning", cells[DIVERGENT], cells[LANES]);
}

/* --verbose prints the totals. */
Test(branches, agrees_with_nsight_compute)
{
    struct text ptx = read_whole(built("samples/branches.ptx"));
    char *rows = read_whole("tests/data/branch-counters.tsv").data;
    struct score scores[2] = {0};
    strsep(&rows, "\n");
    while (*rows)
        score_pair(scores, ptx.data, strsep(&rows, "\n"));
    for (const struct score *score = scores; score < scores + 2; score++) {
        cr_log_info("%d pairs: %d of %d splits found, %d false alarms, %d uncounted", score->pairs,
                    score->found, score->splits, score->false_alarms, score->uncounted);
        cr_expect_geq(score->pairs, 20);
        cr_expect_eq(score->false_alarms, 0);
    }
    cr_expect_geq((scores[0].found + scores[1].found) * 100,
                  (scores[0].splits + scores[1].splits) * 95);
}
