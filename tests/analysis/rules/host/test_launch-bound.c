#include "tests/support/live.h"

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
