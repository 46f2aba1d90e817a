#include <criterion/criterion.h>
#include <string.h>

#include "analysis/core/launch_rules.h"
#include "analysis/core/owners.h"

/* Zero stands for the ordinary: 8,448 blocks of 256 threads with 32 registers. */
struct sketch {
    struct dim grid, block;
    int registers, fixed_shared, local, bound;
    uint32_t shared, cluster;
    int clusters_resident, cooperative;
    bool empty_grid;
};

static struct dim or_else(struct dim dim, uint32_t x)
{
    return (struct dim){dim.x ? dim.x : x, dim.y ? dim.y : 1, dim.z ? dim.z : 1};
}

static struct fit fit_for(struct sketch s)
{
    static struct gpu gpu;
    gpu_from_arch("sm_90", &gpu);
    gpu.sm_count = 132;
    struct kernel_facts facts = {s.registers ? s.registers : 32, s.fixed_shared, s.local,
                                 s.bound ? s.bound : 1024};
    struct launch_config config = {or_else(s.block, 256),
                                   s.cluster ? (struct dim){s.cluster, 1, 1} : (struct dim){0},
                                   s.shared,
                                   CARVEOUT_DEFAULT,
                                   s.cooperative,
                                   -1,
                                   s.clusters_resident};
    return fit_of(&gpu, &facts, &config);
}

static bool says(const struct verdict *verdict, const char *words)
{
    return strstr(verdict->facts, words) || strstr(verdict->cost, words) ||
           strstr(verdict->fix, words);
}

#define WARNS(rule) RULE_##rule, SEVERITY_WARNING
#define NOTES(rule) RULE_##rule, SEVERITY_NOTE
#define QUIET(rule) RULE_##rule, SEVERITY_NONE, NULL

static const struct {
    struct sketch sketch;
    enum rule rule;
    enum severity severity;
    const char *words;
} accepted[] = {
    {{.block = {1}}, WARNS(SUB_WARP_BLOCK), "1 thread a block leaves 31"},
    {{.block = {8}}, WARNS(SUB_WARP_BLOCK), "use 256 threads a block (occupancy 100%)"},
    {{.block = {8}, .bound = 128}, WARNS(SUB_WARP_BLOCK), "use 128 threads"},
    {{.block = {31}}, WARNS(SUB_WARP_BLOCK), "1.03x"},
    {{.grid = {1}, .block = {1}}, NOTES(SUB_WARP_BLOCK), "scalar"},
    {{.grid = {1}, .block = {1}}, QUIET(SMALL_GRID)},
    {{.block = {32}}, QUIET(SUB_WARP_BLOCK)},
    {{.block = {8}}, QUIET(PARTIAL_WARP)},
    {{.block = {8}}, QUIET(LOW_OCCUPANCY)},
    {{.block = {33}}, WARNS(PARTIAL_WARP), "48% of the lanes"},
    {{.block = {180}}, WARNS(PARTIAL_WARP), "use 160 or 192"},
    {{.block = {1000}}, NOTES(PARTIAL_WARP), "only 8 of"},
    {{.block = {320}}, QUIET(PARTIAL_WARP)},
    {{.block = {10, 10}}, WARNS(DIVERGENCE_PRONE_SHAPE), "3 of 4 warps"},
    {{.block = {48, 4}}, WARNS(DIVERGENCE_PRONE_SHAPE), "2 of 6 warps"},
    {{.block = {1, 10, 10}}, WARNS(DIVERGENCE_PRONE_SHAPE), "rows of 10"},
    {{.block = {16, 16}}, NOTES(DIVERGENCE_PRONE_SHAPE), "2 rows of 16"},
    {{.block = {32, 8}}, QUIET(DIVERGENCE_PRONE_SHAPE)},
    {{.block = {1, 180}}, QUIET(DIVERGENCE_PRONE_SHAPE)},
    {{.block = {1024}, .registers = 40},
     WARNS(LOW_OCCUPANCY),
     "256 threads a block (occupancy 75%)"},
    {{.block = {1024}, .shared = 131072}, WARNS(LOW_OCCUPANCY), "at most 115712 bytes"},
    {{.registers = 168}, WARNS(LOW_OCCUPANCY), "at most 128 registers"},
    {{.grid = {132}, .registers = 168}, NOTES(LOW_OCCUPANCY), "all fit at once"},
    {{.registers = 80}, NOTES(LOW_OCCUPANCY), "38%"},
    {{.registers = 64}, QUIET(LOW_OCCUPANCY)},
    {{.shared = 40000}, QUIET(LOW_OCCUPANCY)},
    {{.grid = {1}, .block = {32}}, WARNS(SMALL_GRID), "131 of 132 SMs"},
    {{.grid = {66}}, WARNS(SMALL_GRID), "at least 132 blocks"},
    {{.grid = {100}}, NOTES(SMALL_GRID), "32 of 132"},
    {{.grid = {128}}, QUIET(SMALL_GRID)},
    {{.shared = 200000, .cluster = 8, .clusters_resident = 14}, WARNS(SMALL_GRID), "20 of 132 SMs"},
    {{.shared = 200000, .cluster = 2, .clusters_resident = 66}, QUIET(SMALL_GRID)},
    {{.grid = {140}, .shared = 200000}, WARNS(WAVE_TAIL), "waves of 132, and the last has 8"},
    {{.grid = {1060}}, NOTES(WAVE_TAIL), "modelled"},
    {{.grid = {140}}, NOTES(WAVE_TAIL), "rounds over the SMs"},
    {{.grid = {264}, .shared = 200000}, QUIET(WAVE_TAIL)},
    {{.grid = {1321}, .shared = 200000}, QUIET(WAVE_TAIL)},
    {{.local = 512}, WARNS(LOCAL_MEMORY), "512 bytes"},
    {{.local = 40}, NOTES(LOCAL_MEMORY), "probably none"},
};

Test(launch_rules, accepted_launches)
{
    for (size_t i = 0; i < COUNT_OF(accepted); i++) {
        struct fit fit = fit_for(accepted[i].sketch);
        struct verdict verdict;
        launch_check(accepted[i].rule, &fit, dim_volume(or_else(accepted[i].sketch.grid, 8448)),
                     &verdict);
        cr_expect_eq(verdict.severity, accepted[i].severity, "case %zu: %s", i, verdict.facts);
        if (accepted[i].words)
            cr_expect(says(&verdict, accepted[i].words) && *verdict.cost && *verdict.fix,
                      "case %zu: %s; %s; %s", i, verdict.facts, verdict.cost, verdict.fix);
    }
}

Test(launch_rules, an_ordinary_launch_breaks_none)
{
    struct fit fit = fit_for((struct sketch){0});
    struct verdict verdict;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        cr_assert_not(launch_check(rule, &fit, 8448, &verdict));
    cr_assert_not(
        launch_check_limits(&fit, (struct dim){8448, 1, 1}, &(struct kernel_permits){0}, &verdict));
}

Test(launch_rules, refused_launches)
{
    static const struct {
        struct sketch sketch;
        const char *words;
    } refused[] = {
        {{.empty_grid = true}, "grid.x is 0"},
        {{.grid = {1, 65536}}, "grid.y is 65536, over the limit of 65535"},
        {{.grid = {0x80000000}}, "grid.x is 2147483648"},
        {{.block = {64, 32}}, "2048 threads is over the limit of 1024"},
        {{.block = {UINT32_MAX, UINT32_MAX, 2}}, "over the limit of 1024"},
        {{.block = {1, 1, 128}}, "block.z is 128"},
        {{.block = {512}, .registers = 162, .bound = 384}, "162 registers a thread for 512"},
        {{.bound = 128}, "launch bound of 128"},
        {{.shared = 49152, .fixed_shared = 16},
         "cudaFuncAttributeMaxDynamicSharedMemorySize, 49152"},
        {{.shared = UINT32_MAX}, "this GPU's limit of 232448"},
        {{.grid = {6}, .cluster = 4}, "whole number of clusters"},
        {{.cluster = 16}, "over the limit of 8"},
        {{.cooperative = 1}, "1056 fit"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct sketch sketch = refused[i].sketch;
        struct fit fit = fit_for(sketch);
        struct kernel_permits permits = {.max_dynamic_shared = 49152 - sketch.fixed_shared};
        struct verdict verdict;
        cr_assert(launch_check_limits(&fit, or_else(sketch.grid, sketch.empty_grid ? 0 : 8448),
                                      &permits, &verdict));
        cr_expect(says(&verdict, refused[i].words), "case %zu: %s; %s", i, verdict.facts,
                  verdict.fix);
    }
}

Test(owners, by_library_and_by_name)
{
    cr_assert_str_eq(owner_of("k", "/opt/lib/libcublasLt.so.13"), "cuBLAS");
    cr_assert_str_eq(owner_of("_ZN2at6native4fillEv", "/x/extension.so"), "PyTorch");
    cr_assert_str_eq(owner_of("_ZN7cutlass6KernelI1xEEv", "/x/libtorch_cuda.so"), "CUTLASS");
    cr_assert_null(owner_of("add_kernel", "/libcublas/my_extension.so"));
}
