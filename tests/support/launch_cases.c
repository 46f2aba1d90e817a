#include "tests/support/launch_cases.h"

#include "analysis/rules/list.h"

static const struct rule_options defaults;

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
                                   (int16_t)s.clusters_resident};
    return fit_of(&gpu, &facts, &config);
}

static void expect_finding(const struct finding *finding, enum severity severity, const char *words)
{
    cr_expect_eq(finding->severity, severity, "\"%s\": %s", words, finding->facts);
    if (words)
        cr_expect((strstr(finding->facts, words) || strstr(finding->cost, words) ||
                   strstr(finding->fix, words)) &&
                      *finding->cost && *finding->fix,
                  "no \"%s\" in: %s; %s; %s", words, finding->facts, finding->cost, finding->fix);
}

void expect_launch(const char *rule, enum severity severity, const char *words,
                   struct sketch sketch)
{
    struct fit fit = fit_for(sketch);
    struct launch_case launch = launch_case_of(&fit, dim_volume(or_else(sketch.grid, 8448)));
    launch.is_triton = sketch.is_triton;
    struct finding finding = {0};
    (void)RULE_FINDS(&defaults, rule_named(rule, strlen(rule)), launch, &launch, &finding);
    expect_finding(&finding, severity, words);
}

void expect_refusal(const char *rule, const char *words, struct sketch sketch)
{
    struct fit fit = fit_for(sketch);
    struct attempt attempt = {&fit,
                              or_else(sketch.grid, sketch.empty_grid ? 0 : 8448),
                              {.max_dynamic_shared = 49152 - sketch.fixed_shared}};
    struct finding finding = {0};
    (void)RULE_FINDS(&defaults, rule_named(rule, strlen(rule)), attempt, &attempt, &finding);
    expect_finding(&finding, words ? SEVERITY_ERROR : SEVERITY_NONE, words);
}
