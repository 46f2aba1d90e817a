/* Seeded properties of the PTX analysis and of the readers. `make fuzz` searches further. */
#include "analysis/code/integers.h"
#include "analysis/code/walk.h"
#include "tests/analysis/code/exercise.h"
#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

/* The same steps in PTX and in C: `v` becomes a function of itself and a constant `c` above 0. */
#define STEPS(STEP)                                                                                \
    STEP(ADD, "add.s32 %v, %v, %c;", v + c)                                                        \
    STEP(SUB, "sub.s32 %v, %c, %v;", c - v)                                                        \
    STEP(MAD, "mad.lo.s32 %v, %v, %c, %v;", (v * c) + v)                                           \
    STEP(HIGH, "mul.hi.u32 %v, %v, -1431655765;", (uint64_t)v * 0xaaaaaaab >> 32)                  \
    STEP(SIGNED_HIGH, "mul.hi.s32 %v, %v, -1840700269;", (int32_t)v * -1840700269LL >> 32)         \
    STEP(WIDE, "mul.wide.u32 %w, %v, 1041204193; shr.u64 %w, %w, 35; cvt.u32.u64 %v, %w;", v / 33) \
    STEP(DIV, "div.s32 %v, %v, %c;", (int32_t)v / (int32_t)c)                                      \
    STEP(REM, "rem.s32 %v, %v, %c;", (int32_t)v % (int32_t)c)                                      \
    STEP(UNSIGNED_REM, "rem.u32 %v, %v, %c;", v % c)                                               \
    STEP(SHL, "shl.b32 %v, %v, %c;", v << c)                                                       \
    STEP(SAR, "shr.s32 %v, %v, 2;", (int32_t)v >> 2)                                               \
    STEP(XOR, "shr.u32 %w, %v, %c; xor.b32 %v, %v, %w;", v ^ v >> c)                               \
    STEP(MIN, "min.s32 %v, %v, %c;", (int32_t)v < (int32_t)c ? v : c)                              \
    STEP(BYTE, "cvt.s32.s8 %v, %v;", (uint32_t)(int8_t)v)                                          \
    STEP(FIELD, "bfe.u32 %v, %v, 1, 5;", v >> 1 & 31)                                              \
    STEP(SELECT, "setp.gt.u32 %p, %v, %c; selp.b32 %v, %v, 77, %p;", v > c ? v : 77)               \
    STEP(IF,                                                                                       \
         "{ and.b32 %w, %v, %c; setp.eq.u32 %p, %w, 0; @%p bra ELSE; add.u32 %v, %v, 3; bra END;"  \
         "ELSE: not.b32 %v, %v; END: }",                                                           \
         (v & c) ? v + 3 : ~v)                                                                     \
    STEP(LOOP,                                                                                     \
         "{ and.b32 %w, %v, 7; TOP: setp.eq.u32 %p, %w, 0; @%p bra OUT; add.u32 %v, %v, %c;"       \
         "sub.u32 %w, %w, 1; bra TOP; OUT: }",                                                     \
         v + (v & 7) * c)

#define STEP_NAME(name, ptx, expression) STEP_##name,
#define STEP_PTX(name, ptx, expression) (ptx),
#define STEP_CASE(name, ptx, expression) \
    case STEP_##name:                    \
        return (uint32_t)(expression);

enum {
    STEPS(STEP_NAME) STEP_COUNT
};

static uint32_t take_step(uint32_t step, uint32_t v, uint32_t c)
{
    switch (step) {
        STEPS(STEP_CASE)
    }
    return v;
}

static struct branch_counts last_branch(const char *ptx, struct dim block)
{
    struct ptx_module module;
    struct program program;
    struct flow flow;
    struct text why = {0};
    cr_assert(module_read(&module, span_of(ptx), &why) &&
              program_parse(&program, &module, module.functions.items, &why) &&
              flow_build(&flow, &program, &why));
    program_slice(&program);
    struct block_totals totals = {ZEROED(struct branch_counts, flow.count)};
    cr_assert(walk_block(&flow, block, (struct trial){0}, &totals, &(int64_t){MAX_STEPS}));
    return totals.of[flow.count - 2];
}

Test(ptx_properties, lanes_go_where_threads_run_one_by_one_would)
{
    static const char *const steps[] = {STEPS(STEP_PTX)};
    for (uint64_t round = 0, seed = 0; round < 500; round++) {
        struct dim block = {1 + random_below(&seed, 40), 1 + random_below(&seed, 6), 1};
        uint32_t values[40 * 6] = {0};
        for (uint32_t thread = 0; thread < dim_volume(block); thread++)
            values[thread] = thread / block.x * 37 + thread % block.x;
        struct text body = {0};
        text_add(&body, "mad.lo.u32 %v, %y, 37, %x;");
        for (uint32_t left = 1 + random_below(&seed, 6); left; left--) {
            uint32_t step = random_below(&seed, STEP_COUNT);
            uint32_t constant = 1 + random_below(&seed, 30);
            text_addf(&body, "mov.u32 %%c, %u; %s\n", constant, steps[step]);
            for (uint32_t thread = 0; thread < dim_volume(block); thread++)
                values[thread] = take_step(step, values[thread], constant);
        }
        text_add(&body, "popc.b32 %v, %v; and.b32 %v, %v, 1; setp.ne.u32 %p, %v, 0; @%p exit;");
        struct branch_counts counts = last_branch(ptx_with(body.data), block);
        for (uint32_t thread = 0; thread < dim_volume(block); thread++) {
            int way = __builtin_parity(values[thread]) ? JUMPS : FALLS_THROUGH;
            cr_assert(counts.telling_visit[thread / WARP_SIZE][way] >> thread % WARP_SIZE & 1,
                      "thread %u of %s in:\n%s", thread, dim_word(block).s, body.data);
        }
    }
}

/* Random jumps make every kind of graph. None may hang, and none has a split without an index. */
Test(ptx_properties, any_graph_ends_and_arguments_alone_never_split)
{
    int analysed = 0;
    for (uint64_t round = 0, seed = 1000000; round < 1500; round++) {
        struct text body = {0};
        for (int label = 0; label < 8; label++)
            text_addf(&body, "L%d: add.u32 %%i, %%%c, %u; setp.lt.u32 %%p, %%i, 9; @%%p bra L%u;\n",
                      label, label ? "inb"[random_below(&seed, 3)] : 'b', random_below(&seed, 3),
                      random_below(&seed, 8));
        struct ptx_module module;
        struct code_result result;
        struct text why = {0};
        cr_assert(module_read(&module, span_of(ptx_with(body.data)), &why));
        if (check_code(&result, &module, module.functions.items, &(struct code_launch){{40, 1, 1}},
                       &why)) {
            cr_assert_eq(result.branches[BRANCH_SPLIT] + result.branches[BRANCH_SOMETIMES], 0, "%s",
                         body.data);
            analysed++;
        } else {
            assert_has(why.data, "two entries");
        }
    }
    cr_assert_gt(analysed, 100);
}

static int gcd(int a, int b)
{
    for (int rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

static const struct finding *first_of(const struct code_result *result, const char *rule)
{
    for (int i = 0; i < result->findings.count; i++)
        if (strcmp(result->findings.items[i].rule->name, rule) == 0)
            return &result->findings.items[i];
    return NULL;
}

/* Arithmetic tells the cost of a stride, whatever the offset, the block and the work beside it. */
Test(ptx_properties, any_stride_gets_the_finding_that_its_cost_deserves)
{
    for (uint64_t round = 0, seed = 4000000; round < 500; round++) {
        int words = (int)random_below(&seed, 70);
        bool is_shared = random_below(&seed, 2);
        struct text ptx = {0};
        text_addf(&ptx,
                  PTX_HEAD ".entry k() { mov.u32 %%x, %%tid.x; mad.lo.u32 %%a, %%x, %d, %u;"
                           "st.%s.f32 [%%a], %%f; %s ret; }",
                  words * 4, random_below(&seed, 99) * 128, is_shared ? "shared" : "global",
                  random_below(&seed, 2) ? "mul.f32 %f, %f, %f;" : "");
        struct code_result result =
            ptx_analyse(ptx.data, "k", (struct dim){32 * (1 + random_below(&seed, 8)), 1, 1});
        int excess = !words ? 1 : is_shared ? gcd(words, 32) : words < 8 ? words : 8;
        const struct finding *found =
            first_of(&result, is_shared ? "bank-conflict" : "uncoalesced-access");
        cr_assert_eq(result.findings.count, excess > 1, "%s", ptx.data);
        cr_assert(excess == 1 || (found->severity == SEVERITY_WARNING) == (excess >= 3), "%s",
                  ptx.data);
        cr_assert(excess == 1 || (found->loss >= 0 && found->loss < 1), "%s", ptx.data);
    }
}

Test(ptx_properties, bit_instructions_follow_the_manual)
{
    static const struct {
        const char *mnemonic;
        uint64_t in[MAX_SOURCES];
        uint32_t result;
    } cases[] = {
        {"bfe.s32", {0xf0, 4, 4}, 0xffffffff},
        {"bfe.u32", {0xf0, 4, 0}, 0},
        {"bfi.b32", {5, 0xffff, 4, 4}, 0xff5f},
        {"prmt.b32", {0x03020180, 0x07060504, 0x8741}, 0xff070401},
        {"lop3.b32", {0xf0, 0xcc, 0xaa, 0x1a}, 0x1a},
        {"shf.l.wrap.b32", {0x80000000, 1, 33}, 3},
        {"shf.r.clamp.b32", {1, 2, 99}, 2},
        {"shl.b32", {1, 32}, 0},
        {"shr.s32", {0x80000000, 99}, 0xffffffff},
        {"clz.b32", {1}, 31},
        {"brev.b32", {1}, 0x80000000},
        {"mul24.lo.u32", {0x1000002, 3}, 6},
        {"mul.wide.s16", {0xffff, 2}, 0xfffffffe},
        {"div.s64", {UINT64_C(1) << 63, UINT64_MAX}, 0},
        {"abs.s32", {0xfffffffb}, 5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct instruction instruction = {0};
        uint64_t result;
        instruction_decode(&instruction, span_of(cases[i].mnemonic));
        cr_assert(instruction.operation >= OP_MOVE &&
                  integer_result(&instruction, cases[i].in, &result));
        cr_expect_eq((uint32_t)result, cases[i].result, "%s", cases[i].mnemonic);
    }
}

static void damage(struct text *file, uint64_t *seed)
{
    for (uint32_t left = 1 + random_below(seed, 4); left; left--) {
        /* Half of it falls on the headers at the start. */
        uint32_t at = random_below(seed, random_below(seed, 2) ? (uint32_t)file->length : 200);
        file->data[at] = "\0\xff{};@9\x40"[random_below(seed, 8)];
    }
    if (!random_below(seed, 4))
        file->length = random_below(seed, (uint32_t)file->length);
}

Test(ptx_properties, a_damaged_file_gives_a_result_or_a_reason)
{
    const char *const *names =
        LIST("samples/sample.ptx", "samples/sample.cubin", "samples/sample.plain.fatbin",
             "samples/sample.zstd.fatbin", "samples/sample.lz4.fatbin", "samples/sample.a",
             "samples/accesses.ptx", "samples/sample.lines.cubin");
    for (uint64_t seed = 2000000; *names; names++) {
        int refused = 0;
        for (int round = 0; round < 200; round++) {
            struct text file = read_whole(built(*names));
            struct text out = {0};
            damage(&file, &seed);
            bool read = exercise(file.data, file.length, &out);
            cr_assert_gt(out.length, 8, "%s, round %d", *names, round);
            cr_assert(!read || json_loads(out.data, 0, NULL), "%s", out.data);
            refused += !read;
            text_free(&file);
        }
        cr_assert(refused > 0 && refused < 200, "%s: %d refused", *names, refused);
    }
}
