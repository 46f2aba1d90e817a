#include "tests/support/models.h"

#define RULE "shared-gpu"

/* Every fourth launch of 500 us is held up for `turn_us`. */
static void infer(struct live_launch launch, double turn_us)
{
    live_start(NULL);
    IN_STEPS (400)
        for (int i = 0; i < 4; i++) {
            launch.us = 500 + (i == turn % 4 ? turn_us : 0);
            live_launch(launch);
        }
    live_exit();
}

static const struct live_launch product = {GEMM, FROM_CUBLAS, .stack = IN_MODEL "3 @aten::mm",
                                           .shape = BF16(4096, 8192, 4096, 1, 0)};

Test(shared_gpu, the_turns_of_others_are_not_this_programs_busy_time)
{
    infer(product, 2000);
    assert_logged("warning: shared-gpu", 1);
    assert_about(live_gain_ms(RULE), 800);
    assert_about(live_ms("time.busy_ns"), 800);
    assert_about(live_part_ms("time.idle", "other-processes"), 800);
    assert_about(live_ms("operators.0.gpu_ns"), 800);
    assert_about(live_ms("time.step_busy_ns"), 2);
}

Test(shared_gpu, not_for_delays_that_are_shorter_than_a_turn)
{
    infer(product, 700);
    assert_live(RULE, "none");
}

Test(shared_gpu, not_for_a_kernel_whose_time_may_depend_on_its_data)
{
    infer((struct live_launch){"search", .stack = IN_MODEL "3"}, 2000);
    assert_live(RULE, "none");
}
