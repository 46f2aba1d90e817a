/* From exact samples to kernels' times. */
#include <criterion/criterion.h>

#include "analysis/run/kernels/estimates.h"

static struct gpu gpu;
static const struct gpu *current = &gpu;
static struct catalog catalog;
static struct run run;

static void start(void)
{
    gpu_from_arch("sm_90", &gpu);
    gpu.sm_count = 132;
    run.setup = (struct run_setup){8, 4, .timing = true};
}

TestSuite(estimates, .init = start);

/* A hundred launches, of which the last have the given samples in microseconds; a zero ends them.
 */
static const struct kernel *launch(const char *name, uint32_t block, const uint64_t *samples)
{
    struct kernel *kernel =
        catalog_kernel(&catalog, name, current, &(struct kernel_facts){32}, NULL);
    struct launch_config config = {{block, 1, 1}, .carveout = -1, .driver_blocks_per_sm = -1};
    struct grid_group *group =
        grid_group_of(&run, catalog_configuration(&catalog, kernel, &config, NULL),
                      grid_pack((struct dim){4096, 1, 1}));
    grid_group_count(group, 100, RAN_DIRECTLY, 1);
    run.launches += 100;
    uint64_t count = 0;
    while (samples[count])
        count++;
    for (uint64_t i = 0; i < count; i++)
        grid_group_sample(group, 101 - count + i, samples[i] * 1000, SAMPLE_EXACT);
    estimates_refresh(&run);
    return kernel;
}

static void assert_mean_us(const struct kernel *kernel, double us)
{
    cr_assert_float_eq(grid_group_believed_ns(&run, kernel->configurations->groups) / 100 / 1000,
                       us, 0.01);
}

#define RUN(name, block, ...) launch(name, block, (const uint64_t[]){__VA_ARGS__, 0})

Test(estimates, one_kernel_may_vary_with_its_data)
{
    assert_mean_us(RUN("a", 256, 100, 100, 2500), 124);
}

Test(estimates, other_processes_turns_are_left_out)
{
    const struct kernel *first = RUN("a", 256, 100, 100, 2500);
    const struct kernel *long_one = RUN("long", 256, 3000, 5000);
    const struct kernel *about_a_turn = RUN("near", 256, 900, 1100, 1000, 900);
    const struct kernel *unlucky = RUN("unlucky", 256, 7000);
    RUN("b", 256, 4000, 50);
    RUN("c", 256, 20, 7000, 20);
    assert_mean_us(first, 100);
    assert_mean_us(long_one, 3020);
    assert_mean_us(about_a_turn, 903);
    cr_assert_lt(grid_group_believed_ns(&run, unlucky->configurations->groups), 0);
    cr_assert_float_eq(first->estimate.ns / 100 / 1000, 124, 0.01, "the report keeps them");
    cr_assert(run.gaps[GAP_SHARED_GPU]);
}

Test(estimates, cover_only_the_configurations_that_were_timed)
{
    RUN("a", 256, 5);
    RUN("a", 128, 0);
    cr_assert_eq(run.timed_launches, 100);
    cr_assert_eq(run.gaps[GAP_UNTIMED], 100);
}

Test(estimates, one_kernel_that_varies_on_each_gpu_is_no_sign_of_sharing)
{
    static struct gpu others[3];
    for (int i = 0; i < 3; i++) {
        others[i] = gpu;
        others[i].ordinal = i;
        current = &others[i];
        assert_mean_us(RUN("a", 256, 100, 100, 2500), 124);
    }
}

Test(estimates, one_untimed_gpu_among_many_is_a_gap)
{
    for (uint32_t block = 32; block <= 640; block += 32)
        RUN("a", block, 5);
    struct gpu other = gpu;
    other.ordinal = 1;
    current = &other;
    RUN("a", 256, 0);
    cr_assert_eq(run.gaps[GAP_UNTIMED], 100);
}

/* Five thousand more launches of one size, of which the last is sampled. */
static void launch_size(struct configuration *configuration, uint32_t blocks, uint64_t us)
{
    struct grid_group *group =
        grid_group_of(&run, configuration, grid_pack((struct dim){blocks, 1, 1}));
    grid_group_count(group, 5000, RAN_DIRECTLY, 1);
    run.tickets[1] = (struct ticket){group, .launch = group->launches};
    estimates_add_sample(
        &run, &(struct event){.sample = {us * MICROSECOND, SAMPLE_EXACT, 1}, EVENT_SAMPLE});
}

Test(estimates, a_tiny_size_does_not_stop_the_samples_of_a_large_one)
{
    struct kernel *kernel =
        catalog_kernel(&catalog, "k", current, &(struct kernel_facts){32}, NULL);
    struct launch_config config = {{256, 1, 1}, .carveout = -1, .driver_blocks_per_sm = -1};
    struct configuration *configuration = catalog_configuration(&catalog, kernel, &config, NULL);
    launch_size(configuration, 100000, 200);
    unsigned alone = configuration->sample_gap;
    launch_size(configuration, 10, 2);
    cr_assert_leq(configuration->sample_gap, 2 * alone);
}
