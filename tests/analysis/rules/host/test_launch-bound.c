#include "analysis/rules/list.h"
#include "tests/support/models.h"

static void launch_every(double gap_us, double kernel_us, int count)
{
    live_start(NULL);
    TIMES (count) {
        LAUNCH_OF(.us = kernel_us, .line = turn % 4 ? 7 : 9, .python_file = "model.py");
        live_work(gap_us / 1000);
    }
    live_exit();
}

Test(launch_bound, a_slow_host_is_launch_bound_too)
{
    launch_every(200, 22, 5000);
    assert_live("launch-bound", "warning");
    assert_about(live_gain_ms("launch-bound"), 890);
    assert_logged("launch-bound: at model.py:7", 1);
    assert_live("gpu-starved", "none");
}

Test(launch_bound, not_while_the_host_keeps_ahead)
{
    launch_every(50, 50, 20000);
    assert_live("launch-bound", "none");
}

Test(launch_bound, not_for_a_few_launches)
{
    launch_every(200, 2, 400);
    assert_live("launch-bound", "none");
}

Test(launch_bound, a_jax_program_is_told_to_move_its_loop_under_jit)
{
    live_start(NULL);
    TIMES (5000) {
        LAUNCH_OF(.us = 2, .line = 7, .python_file = "model.py", .library = "xla_cuda_plugin.so");
        live_work(0.022);
    }
    live_exit();
    assert_logged("jax.lax.scan", 1);
    assert_logged("torch", 0);
}

Test(launch_bound, the_moments_between_the_new_kernels_of_start_up_are_no_loop)
{
    live_start(NULL);
    for (int kernel = 0; kernel < 20; kernel++) {
        TIMES (200) {
            LAUNCH_OF((char[]){(char)('a' + kernel), 0}, .us = 4);
            live_work(0.02);
        }
    }
    EVERY (1, 500)
        LAUNCH_OF("steady", .us = 1000);
    live_exit();
    assert_logged("warning: launch-bound", 0);
}

Test(launch_bound, a_graph_counts_as_one_launch_of_its_loop)
{
    struct claim claim = {.key.kind = CLAIM_LAUNCHES};
    struct kernel kernel = {0};
    static struct run state = {.launches = 700, .graph_launches = 500};
    state.kernels = &kernel;
    struct loop loop = {{32, 18 * MILLISECOND, 11000, .launches = 499}, {16 * MILLISECOND, 32}};
    struct idle_case idle = {&state, &claim, account_line(&state.account, 0), &loop, true};
    const struct rule *rule = rule_named("launch-bound", strlen("launch-bound"));
    struct rule_options defaults = {0};
    struct finding finding;
    cr_assert_not(RULE_FINDS(&defaults, rule, idle, &idle, &finding));
    loop.turns.launches++;
    cr_assert(RULE_FINDS(&defaults, rule, idle, &idle, &finding));
}

Test(launch_bound, a_larger_batch_is_not_offered_without_the_memory_for_it)
{
    launch_every(200, 22, 5000);
    assert_logged("larger batch", 1);
    live_start(NULL);
    MAKE(MEMORY, .handle = 1, .kib = 60 << 20);
    TIMES (5000) {
        LAUNCH_OF(.us = 22, .line = 7, .python_file = "model.py");
        live_work(0.2);
    }
    live_exit();
    assert_live("launch-bound", "warning");
    assert_logged("larger batch", 0);
}

static void read_back_in_first_steps(int steps, const char *python_file)
{
    live_start(NULL);
    for (int step = 0; step < 100; step++) {
        TIMES (1000) {
            LAUNCH_OF(.us = 1, .line = 7, .python_file = python_file);
            live_work(0.005);
        }
        if (step < steps)
            WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, .us = 5, .call = "cuMemcpyDtoH", .line = 12,
                    .python_file = python_file);
    }
    live_exit();
    assert_logged("capture the loop", 1);
}

Test(launch_bound, names_the_wait_that_would_break_the_capture)
{
    read_back_in_first_steps(100, "model.py");
    assert_logged("a graph cannot hold the wait at model.py:12, so remove it or capture", 1);
    read_back_in_first_steps(100, NULL);
    assert_logged("a graph cannot hold the wait in cuMemcpyDtoH,", 1);
}

Test(launch_bound, a_wait_of_the_warm_up_is_not_in_the_way)
{
    read_back_in_first_steps(5, "model.py");
    assert_logged("cannot hold", 0);
}

/* Of the 40 launches of a step, the loop makes 30. */
static void average_weights(const char *stack, uint32_t other_grid)
{
    live_start(NULL);
    IN_STEPS (300) {
        for (int i = 0; i < 40; i++) {
            if (i < 9)
                LAUNCH_OF(GEMM, FROM_CUBLAS, .us = 2, .stack = IN_MODEL "19 @aten::mm");
            else
                LAUNCH_OF(ELEMENTWISE("3Mul"), i % 2 ? 64 : other_grid, FROM_TORCH, .us = 2,
                          .stack = stack);
            live_pass_at(0.02, "train.py:main:%d", i < 9 ? 19 : 26);
        }
    }
    live_exit();
}

Test(launch_bound, the_rest_of_the_pauses_are_not_laid_to_the_line_of_the_loop)
{
    average_weights("train.py:main:26 @aten::mul_", 8);
    assert_logged("warning: launch-bound: at train.py:19", 1);
    assert_logged("the host spent 100% in main (train.py:19)\n", 1);
}

Test(launch_bound, a_loop_over_tensors_gets_its_own_part_of_the_gain)
{
    average_weights("train.py:main:26 @aten::mul_", 64);
    double whole_ms = live_gain_ms("launch-bound");
    assert_logged("_foreach_", 0);
    average_weights("train.py:main:26 @aten::mul_", 8);
    assert_logged("warning: launch-bound: at train.py:26", 1);
    assert_logged("replace the loop with torch._foreach_", 1);
    assert_logged("capture the loop", 1);
    json_t *loop = live_finding("launch-bound");
    double pauses_ms = (double)number_at(loop, "time_ns") / 1e6;
    assert_about(pauses_ms, whole_ms * 0.75);
    assert_about(live_gain_ms("launch-bound") - pauses_ms,
                 (double)number_at(loop, "count") * 0.002);
}

Test(launch_bound, the_layers_of_a_model_are_no_loop_over_tensors)
{
    average_weights(IN_MODEL "20 @aten::mul_", 8);
    assert_live("launch-bound", "warning");
    assert_logged("_foreach_", 0);
}

/* Two operators share a kernel, and the picks have seen each of them in only one size. */
static void multiply_in_two_sizes(const char *stack_of_small)
{
    live_start(NULL);
    IN_STEPS (300)
        for (int i = 0; i < 40; i++) {
            bool is_large = i >= 30;
            LAUNCH_OF(ELEMENTWISE("3Mul"), is_large ? 64 : 8, FROM_TORCH, .us = 2,
                      .stack = is_large ? "train.py:main:26 @aten::mul" : stack_of_small);
            live_work(0.02);
        }
    live_exit();
}

Test(launch_bound, a_loop_is_found_whole_whichever_of_its_operators_were_picked)
{
    multiply_in_two_sizes("train.py:main:26 @aten::mul_");
    assert_logged("one tensor at a time, and makes 100% of all launches", 1);
}

Test(launch_bound, two_recurrences_of_different_sizes_are_no_loop_over_tensors)
{
    multiply_in_two_sizes("train.py:main:27 @aten::mul_");
    assert_live("launch-bound", "warning");
    assert_logged("_foreach_", 0);
}
