/* How busy time is divided among lines, operators, phases and products. */
#include <stdio.h>

#include "shim/track/queue.h"
#include "tests/support/models.h"

static double ms_at(const char *name, long line)
{
    double ms = 0;
    size_t i;
    json_t *row;
    json_array_foreach (at(live_report(), "operators"), i, row)
        if (strcmp(string_at(row, "name"), name) == 0 && number_at(row, "site.python_line") == line)
            ms += (double)number_at(row, "gpu_ns") / MILLISECOND;
    return ms;
}

/* The lines differ in how often they launch it and in how long it then takes. */
Test(uses, one_kernel_is_divided_among_its_lines_though_few_launches_are_picked)
{
    live_start(NULL);
    uint64_t launches = 0;
    IN_STEPS (4000)
        for (int i = 0; i < 4; i++)
            LAUNCH_OF(ELEMENTWISE("3Mul"), FROM_TORCH, .us = i ? 100 : 600,
                      .stack = i ? IN_MODEL "1 @aten::mul" : IN_MODEL "2 @aten::mul",
                      .is_unsampled = hash_mix(++launches) % 8);
    live_exit();
    assert_about(ms_at("aten::mul", 1), 1200);
    assert_about(ms_at("aten::mul", 2), 2400);
}

/* As on Hopper, where a product's grid is the number of SMs, whatever its size. */
Test(uses, products_that_share_a_kernel_and_a_grid_are_divided_by_their_counts)
{
    live_start(NULL);
    uint64_t launches = 0;
    uint64_t next_pick = 0;
    IN_STEPS (2000)
        for (int i = 0; i < 10; i++) {
            bool is_picked = launches++ == next_pick;
            next_pick += is_picked ? 1 + hash_mix(launches) % (launches / 8 + 1) : 0;
            LAUNCH_OF(GEMM, FROM_CUBLAS, .us = i ? 100 : 120,
                      .stack = i ? IN_MODEL "1 @aten::mm" : IN_MODEL "2 @aten::mm",
                      .shape = BF16(512, 512, i ? 512 : 640, 1, 0), .is_unsampled = !is_picked);
        }
    live_exit();
    assert_about(ms_at("aten::mm", 1), 1800);
    assert_about(ms_at("aten::mm", 2), 240);
    assert_number(live_report(), "products.1.gpu_ns", 240 * MILLISECOND);
}

Test(uses, shapes_that_never_recur_keep_their_share)
{
    live_start(NULL);
    uint64_t launches = 0;
    IN_STEPS (3000)
        for (int i = 0; i < 2; i++)
            LAUNCH_OF(GEMM, FROM_CUBLAS, .us = 200,
                      .stack = i ? IN_MODEL "1 @aten::mm" : IN_MODEL "2 @aten::mm",
                      .shape = BF16(512, 512, i ? 512 : 1024 + 8 * turn, 1, 0),
                      .is_unsampled = hash_mix(++launches) % 8);
    live_exit();
    assert_about(ms_at("aten::mm", 1), 600);
    assert_about(ms_at("aten::mm", 2), 600);
}

static void train(void)
{
    live_start(NULL);
    IN_STEPS (100) {
        LAUNCH_OF("a", FROM_CUBLAS, .us = 1000, .stack = IN_MODEL "1 @aten::linear @aten::addmm",
                  .shape = BF16(3072, 8192, 768, 1, 0));
        LAUNCH_OF("b", FROM_CUBLAS, .us = 1000, .stack = IN_MODEL "2 @aten::linear @aten::addmm",
                  .shape = BF16(512, 8192, 3072, 1, 0));
        LAUNCH_OF("c", FROM_TORCH, .us = 500, .stack = IN_MODEL "3 @aten::relu");
        LAUNCH_OF("c", FROM_TORCH, .us = 500, .stack = IN_MODEL "4 @aten::relu");
        LAUNCH_OF("d", FROM_TORCH, .us = 1000, .stack = IN_BACKWARD_PASS " @ReluBackward0");
        LAUNCH_OF("e", FROM_CUBLAS, .us = 3000, .stack = IN_BACKWARD_PASS " @AddmmBackward0",
                  .shape = BF16(3072, 8192, 512, 1, 0));
        LAUNCH_OF("f", FROM_CUBLAS, .us = 2000, .stack = IN_BACKWARD_PASS " @AddmmBackward0",
                  .shape = BF16(768, 3072, 8192, 1, 0));
        LAUNCH_OF("g", FROM_TORCH, .us = 1000,
                  .stack = "train.py:<module>:72 " TORCH "optim/sgd.py:step:5 @aten::add_");
    }
    live_exit();
}

Test(uses, a_gradient_goes_to_the_forward_line_that_has_its_sizes)
{
    train();
    assert_about(ms_at("AddmmBackward0", 1), 200);
    assert_about(ms_at("AddmmBackward0", 2), 300);
}

Test(uses, a_gradient_that_fits_two_lines_goes_to_the_line_that_calls_both)
{
    train();
    assert_about(ms_at("ReluBackward0", 70), 100);
}

Test(uses, a_step_has_its_phases_with_no_regions)
{
    train();
    assert_about(live_part_ms("time.phases", "forward"), 300);
    assert_about(live_part_ms("time.phases", "backward"), 600);
    assert_about(live_part_ms("time.phases", "optimiser"), 100);
}

Test(uses, arithmetic_is_counted_exactly)
{
    train();
    double flop = 100 * 2 * 2.0 * 8192 * 3072 * (768 + 512);
    assert_number(live_report(), "gflop", (long)(flop / 1e9 + 0.5));
    assert_about(live_ms("time.peak_ns"), flop / 1070e9);
}

Test(uses, past_the_limit_no_time_is_lost_and_the_report_says_so)
{
    live_start(NULL);
    IN_STEPS (9000) {
        char stack[64];
        (void)snprintf(stack, sizeof(stack), "a.py:f:%d", turn % 100 + 1);
        LAUNCH_OF("k", .us = 200, .stack = stack, .shape = BF16(8 + turn / 100 * 8, 8, 8, 1, 0));
    }
    live_exit();
    double ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (at(live_report(), "operators"), i, row)
        ns += (double)number_at(row, "gpu_ns");
    assert_about(ns / MILLISECOND, 1800);
    cr_assert(element_with(live_report(), "gaps", "gap", "unplaced-time"));
}

/* The picks alone would give the first line nearly all. */
Test(uses, lines_that_share_a_kernel_are_told_apart_by_the_launches_before_them)
{
    live_start(NULL);
    IN_STEPS (400) {
        bool is_picked = turn < 2 || turn == 399;
        LAUNCH_OF("a", FROM_TORCH, .us = 100);
        LAUNCH_OF("mul", FROM_TORCH, .us = 500, .stack = IN_MODEL "1 @aten::mul",
                  .is_unsampled = !is_picked);
        for (int i = 0; i < 3; i++) {
            LAUNCH_OF("b", FROM_TORCH, .us = 100);
            LAUNCH_OF("mul", FROM_TORCH, .us = 500, .stack = IN_MODEL "2 @aten::mul",
                      .is_unsampled = turn > 2);
        }
    }
    live_exit();
    assert_about(ms_at("aten::mul", 1), 200);
    assert_about(ms_at("aten::mul", 2), 600);
}

/*
 * As in batch norm, which counts its batches and then launches a block for each channel, whatever
 * the size of the image. Half of the late samples are of the one layer in seven that is large.
 */
Test(uses, layers_are_told_apart_though_the_same_tiny_launch_comes_before_each)
{
    live_start(NULL);
    IN_STEPS (400)
        for (int layer = 0; layer < 7; layer++) {
            LAUNCH_OF(layer ? "small_convolution" : "stem", FROM_TORCH, .us = 100);
            LAUNCH_OF("count_batch", FROM_TORCH, .us = 2);
            LAUNCH_OF("statistics", FROM_TORCH, .us = layer ? 200 : 800,
                      .stack = IN_MODEL "1 @aten::batch_norm",
                      .is_unsampled = turn > 2 && (turn % 50 || layer > 1));
        }
    live_exit();
    assert_about(ms_at("aten::batch_norm", 1), 800);
}

Test(uses, a_warm_up_from_another_line_leaves_a_gradient_its_forward_line)
{
    live_start(NULL);
    IN_STEPS (100) {
#define FROM(rest) (turn < 3 ? "train.py:main:90 " rest : "train.py:main:95 " rest)
        LAUNCH_OF("c", FROM_TORCH, .us = 500,
                  .stack = FROM("train.py:step:3 train.py:act:7 @aten::relu"));
        LAUNCH_OF("d", FROM_TORCH, .us = 1000,
                  .stack = FROM("train.py:step:4 " TORCH
                                "autograd/graph.py:_engine_run_backward:8 @ReluBackward0"));
    }
    live_exit();
    assert_about(ms_at("ReluBackward0", 7), 100);
}

static bool wants_stack(const char *kernel)
{
    bool wants = false;
    for (const struct grid_group *group = open_linter()->run.groups; group; group = group->newer)
        wants |= strcmp(kernel_name(group->configuration->key.kernel), kernel) == 0 &&
                 group->configuration->wants_stack;
    close_linter();
    return wants;
}

Test(uses, a_heavy_kernel_asks_for_a_stack_if_its_last_was_in_the_warm_up)
{
    live_start(NULL);
    TIMES (20) {
        const char *warm_up = turn < 3 ? "train.py:main:5 @aten::mm" : NULL;
        LAUNCH_OF("heavy", .us = 1000, .stack = warm_up);
        LAUNCH_OF("light", .us = 10, .stack = warm_up);
        LAUNCH_OF("seen", .us = 1000, .stack = "train.py:main:9 @aten::mm");
        live_pass(2);
    }
    cr_assert(wants_stack("heavy"));
    cr_assert_not(wants_stack("light"));
    cr_assert_not(wants_stack("seen"));
}
