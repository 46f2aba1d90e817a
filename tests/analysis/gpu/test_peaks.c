#include <stdio.h>

#include "analysis/gpu/peaks.h"
#include "tests/support/harness.h"

static struct gpu card(const char *name, int version, int sm_count, int clock_mhz)
{
    struct gpu gpu = {.major = version / 10,
                      .minor = version % 10,
                      .sm_count = sm_count,
                      .clock_khz = clock_mhz * 1000};
    (void)snprintf(gpu.name, sizeof(gpu.name), "%s", name);
    return gpu;
}

Test(peaks, are_those_of_the_data_sheets_at_the_boost_clock)
{
    const struct {
        struct gpu gpu;
        enum number_format format;
        double tflops;
    } sheets[] = {
        {card("Tesla V100-SXM2", 70, 80, 1530), IN_FP16, 125},
        {card("Tesla T4", 75, 40, 1590), IN_FP16, 65},
        {card("NVIDIA A100", 80, 108, 1410), IN_BF16, 312},
        {card("NVIDIA A100", 80, 108, 1410), IN_TF32, 156},
        {card("NVIDIA A100", 80, 108, 1410), IN_FP64, 19.5},
        {card("NVIDIA A10", 86, 72, 1695), IN_BF16, 125},
        {card("NVIDIA GeForce RTX 4090", 89, 128, 2520), IN_BF16, 165},
        {card("NVIDIA H100 80GB HBM3", 90, 132, 1980), IN_FP32, 67},
    };
    for (size_t i = 0; i < COUNT_OF(sheets); i++)
        cr_assert_float_eq(peak_flop_per_ns(&sheets[i].gpu, sheets[i].format) / 1000,
                           sheets[i].tflops, sheets[i].tflops / 100, "%s", sheets[i].gpu.name);
}

Test(peaks, are_unknown_for_other_chips_and_types)
{
    const struct gpu others[] = {card("NVIDIA GeForce GTX 1660", 75, 22, 1785),
                                 card("NVIDIA H20", 90, 78, 1980), card("Future", 200, 99, 2000)};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_assert_eq(peak_flop_per_ns(&others[i], IN_FP16), 0, "%s", others[i].name);
    struct gpu ampere = card("NVIDIA A100", 80, 108, 1410);
    struct gpu hopper = card("NVIDIA H200", 90, 132, 1980);
    cr_assert_eq(peak_flop_per_ns(&ampere, IN_FP8), 0);
    cr_assert_gt(peak_flop_per_ns(&hopper, IN_FP8), 0);
}
