/* The model of a kernel's loads and stores. */
#include "analysis/code/memory/cost.h"
#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"

#define NO_ARGUMENTS ((struct known_arguments){0})

static traffic_list traffic_of(const char *ptx, const char *kernel, struct dim block,
                               struct known_arguments arguments)
{
    struct ptx_module module;
    struct code_result result;
    struct text why = {0};
    cr_assert(module_read(&module, span_of(ptx), &why));
    cr_assert(check_code(&result, &module, module_function(&module, span_of(kernel)),
                         &(struct code_launch){block, .arguments = arguments}, &why) &&
              result.has_traffic);
    return result.traffic;
}

static traffic_list compiled(const char *kernel, uint32_t x, uint32_t y,
                             struct known_arguments arguments)
{
    return traffic_of(read_whole(built("samples/accesses.ptx")).data, kernel, (struct dim){x, y, 1},
                      arguments);
}

static struct traffic_row only_row(const char *body)
{
    struct text ptx = {0};
    text_addf(&ptx, PTX_HEAD ".entry k() { mov.u32 %%x, %%tid.x; %s }", body);
    traffic_list rows = traffic_of(ptx.data, "k", (struct dim){32, 1, 1}, NO_ARGUMENTS);
    cr_assert_eq(rows.count, 1, "%s", body);
    return rows.items[0];
}

static void expect_excess(traffic_list rows, enum space space, double expected)
{
    double used = 0;
    double fewest = 0;
    for (int i = 0; i < rows.count; i++) {
        cr_expect_neq(rows.items[i].dependence, DEPENDS_ON_DATA, "line %d",
                      rows.items[i].place.line);
        used += rows.items[i].space == space ? rows.items[i].totals.used : 0;
        fewest += rows.items[i].space == space ? rows.items[i].totals.fewest : 0;
    }
    cr_expect_float_eq(used / fewest, expected, 0.01, "%g and not %g, at line %d", used / fewest,
                       expected, rows.items[0].place.line);
}

Test(traffic, global_patterns_cost_their_sectors)
{
    expect_excess(compiled("shifted", 256, 1, ARGUMENT(2, 0)), SPACE_GLOBAL, 1);
    expect_excess(compiled("shifted", 256, 1, ARGUMENT(2, 1)), SPACE_GLOBAL, 1.125);
    expect_excess(compiled("reversed", 256, 1, NO_ARGUMENTS), SPACE_GLOBAL, 1);
    expect_excess(compiled("strided", 256, 1, ARGUMENT(1, 2)), SPACE_GLOBAL, 2);
    expect_excess(compiled("strided", 256, 1, ARGUMENT(1, 8)), SPACE_GLOBAL, 8);
    expect_excess(compiled("strided", 256, 1, ARGUMENT(1, 0)), SPACE_GLOBAL, 1);
    expect_excess(compiled("by_rows", 16, 16, NO_ARGUMENTS), SPACE_GLOBAL, 1);
    expect_excess(compiled("by_columns", 32, 8, NO_ARGUMENTS), SPACE_GLOBAL, 8);
    expect_excess(compiled("by_columns", 16, 16, NO_ARGUMENTS), SPACE_GLOBAL, 4);
    expect_excess(compiled("chunks", 256, 1, NO_ARGUMENTS), SPACE_GLOBAL, 8);
    expect_excess(compiled("grid_stride", 256, 1, NO_ARGUMENTS), SPACE_GLOBAL, 1);
}

Test(traffic, padding_and_swizzles_clear_a_tiles_conflicts)
{
    expect_excess(compiled("tiled", 32, 32, (struct known_arguments){6, {0, 32, 0}}), SPACE_SHARED,
                  16.5);
    expect_excess(compiled("tiled", 32, 32, (struct known_arguments){6, {0, 33, 0}}), SPACE_SHARED,
                  1);
    expect_excess(compiled("tiled", 32, 32, (struct known_arguments){6, {0, 32, 31}}), SPACE_SHARED,
                  1);
}

Test(traffic, neighbouring_shared_words_are_one_access_unless_a_barrier_parts_them)
{
    expect_excess(compiled("four_each", 256, 1, NO_ARGUMENTS), SPACE_SHARED, 1);
#define TWO(between) \
    "shl.b32 %a, %x, 3; ld.shared.u32 %u, [%a];" between "ld.shared.u32 %v, [%a+4];"
    cr_expect_eq(only_row(TWO("")).totals.requests, 1);
    cr_expect_eq(only_row(TWO("bar.sync 0;")).totals.requests, 2);
    cr_expect_eq(only_row(TWO("add.u32 %a, %a, 256;")).totals.requests, 2);
    cr_expect_eq(
        only_row("mad.lo.u32 %a, %x, 12, 0; ld.shared.u32 %u, [%a]; ld.shared.u32 %v, [%a+4];")
            .totals.requests,
        2);
}

Test(traffic, a_loop_counts_by_its_known_length)
{
    traffic_list rows = compiled("row_sums", 32, 1, ARGUMENT(2, 10000));
    cr_assert_eq(rows.count, 2);
    cr_expect_float_eq(rows.items[0].totals.requests, 10000, 100);
    cr_expect_eq(rows.items[0].stride, 40000);
    cr_expect_eq(rows.items[1].totals.requests, 1);
}

Test(traffic, a_cost_that_rests_on_an_unknown_argument_says_so)
{
    cr_expect_eq(compiled("strided", 256, 1, NO_ARGUMENTS).items[0].dependence,
                 DEPENDS_ON_ARGUMENTS);
    cr_expect_eq(compiled("strided", 256, 1, ARGUMENT(1, 8)).items[0].dependence,
                 DEPENDS_ON_NOTHING);
    cr_expect_eq(compiled("chunks", 256, 1, NO_ARGUMENTS).items[0].dependence, DEPENDS_ON_NOTHING);
}

Test(traffic, addresses_or_lanes_that_depend_on_data_have_no_cost)
{
    for (const char *const *kernel = LIST("gathered", "filtered"); *kernel; kernel++) {
        traffic_list rows = compiled(*kernel, 256, 1, NO_ARGUMENTS);
        int unknown = 0;
        for (int i = 0; i < rows.count; i++) {
            unknown += rows.items[i].dependence == DEPENDS_ON_DATA;
            cr_expect_eq(rows.items[i].totals.used, rows.items[i].totals.fewest, "%s", *kernel);
        }
        cr_expect_eq(unknown, 1, "%s", *kernel);
    }
    for (const char *const *body =
             LIST("ld.f32 %f, [%x];", "ld.global.f32 %f, [];", "ld.shared.v8.b32 {%f}, [%x];",
                  "tex.1d.v4.f32.s32 {%a, %b, %c, %d}, [t, {%x}];",
                  "ld.shared::cluster.u32 %f, [%x];", "@%never_set st.global.u32 [%x], 1;");
         *body; body++)
        cr_expect_eq(only_row(*body).dependence, DEPENDS_ON_DATA, "%s", *body);
}

Test(traffic, each_form_has_its_width_and_its_lanes)
{
    static const struct {
        const char *body;
        int used, fewest;
    } cases[] = {
        {"ld.global.nc.u8 %v, [%x];", 1, 1},
        {"shl.b32 %a, %x, 2; red.global.add.noftz.bf16x2 [%a+-4], %v;", 5, 4},
        {"shl.b32 %a, %x, 5; st.global.v2.f64 [%a], {%u, %v};", 32, 16},
        {"shl.b32 %a, %x, 4; cp.async.ca.shared.global [tile], [%a], 4, 4;", 16, 4},
        {"shl.b32 %a, %x, 7; setp.lt.u32 %p, %x, 8; @%p ld.global.u32 %v, [%a];", 8, 1},
        {"ld.shared.u16 %v, [tile];", 1, 1},
        {"mul.lo.u32 %a, %x, 12; ld.shared.u32 %v, [%a];", 1, 1},
        {"shl.b32 %a, %x, 3; ld.shared.f64 %v, [%a];", 2, 2},
        {"shl.b32 %a, %x, 5; ld.shared.v4.f32 {%t, %u, %v, %w}, [%a];", 8, 4},
        {"ld.shared.v4.f32 {%t, %u, %v, %w}, [tile];", 2, 2},
        {"shl.b32 %a, %x, 7; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%u, %v}, [%a];", 16, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct traffic_row row = only_row(cases[i].body);
        cr_expect(row.totals.used == cases[i].used && row.totals.fewest == cases[i].fewest,
                  "%g and %g: %s", row.totals.used, row.totals.fewest, cases[i].body);
    }
}

Test(traffic, costs_equal_a_count_byte_by_byte)
{
    enum {
        BYTES = 2048
    };
    for (uint64_t round = 0, seed = 3000000; round < 2000; round++) {
        uint32_t width = 1U << random_below(&seed, 3);
        lanes active = random_below(&seed, UINT32_MAX) | 1;
        uint64_t addresses[WARP_SIZE];
        bool touched[BYTES] = {false};
        for (int lane = 0; lane < WARP_SIZE; lane++) {
            addresses[lane] = (uint64_t)random_below(&seed, BYTES / width) * width;
            if (active >> lane & 1)
                memset(&touched[addresses[lane]], true, width);
        }
        int bytes = 0;
        int sectors = 0;
        int in_bank[32] = {0};
        int most = 0;
        for (int at = 0; at < BYTES; at++) {
            bytes += touched[at];
            sectors += at % 32 == 0 && memchr(&touched[at], true, 32);
            in_bank[at / 4 % 32] += at % 4 == 0 && memchr(&touched[at], true, 4);
            most = in_bank[at / 4 % 32] > most ? in_bank[at / 4 % 32] : most;
        }
        struct cost cost = cost_in_pieces(addresses, active, (int)width, SECTOR_BYTES);
        cr_assert(cost.used == sectors && cost.fewest == (bytes + 31) / 32);
        cr_assert_eq(cost_in_wavefronts(addresses, active, (int)width, false).used, most);
    }
}

Test(traffic, inspect_lists_the_costly_lines_and_takes_arguments)
{
    const char *path = built("samples/accesses.ptx");
    assert_has(CLI("inspect", path, "--kernel=strided", "--block=256").out,
               "8.0x  global load at accesses.cu:23, if unknown arguments and sizes are 1024");
    assert_has(CLI("inspect", path, "--kernel=gathered", "--block=256").out,
               "1.0x the fewest global sectors (modelled); 33% of the requests are not known\n\n");
    assert_has(
        CLI("inspect", path, "--kernel=tiled", "--block=32,32", "--arg=1=32", "--arg", "2=0").out,
        "32.0x  shared load at accesses.cu:73, with neighbouring threads 128 bytes apart");
    json_t *root = json_loads(
        CLI("inspect", path, "--kernel=strided", "--block=64", "--arg=0=0,1=-2", "--format=json")
            .out,
        0, NULL);
    assert_number(root, "kernels.0.accesses.0.requests", 2);
    assert_number(root, "kernels.0.accesses.0.stride_bytes", -8);
    assert_has(string_at(root, "kernels.0.accesses.0.file"), "accesses.cu");
}
