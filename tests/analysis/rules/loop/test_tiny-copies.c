#include "tests/support/live.h"

#define RULE "tiny-copies"

static void upload_rows(int rows, uint32_t bytes, double us)
{
    TIMES (rows) {
        live_copy((struct live_wait){.python_file = "a.py", .line = 5, .bytes = bytes, .us = us});
        live_work(0.008);
    }
}

Test(tiny_copies, take_the_time_between_them_from_launch_bound)
{
    live_start(NULL);
    TIMES (300) {
        upload_rows(500, 256, 2.5);
        for (int i = 0; i < 4; i++)
            LAUNCH_OF(.us = 2);
    }
    live_exit();
    assert_logged("warning: tiny-copies: at a.py:5\n", 1);
    assert_logged("move only about 256 bytes each", 1);
    assert_about(live_gain_ms(RULE), 1200);
    cr_assert_lt(live_gain_ms("launch-bound"), 50);
}

Test(tiny_copies, need_no_kernels_between_them)
{
    live_start(NULL);
    upload_rows(50000, 256, 2.5);
    live_exit();
    assert_live(RULE, "warning");
}

Test(tiny_copies, the_parameters_of_a_model_are_set_up)
{
    live_start(NULL);
    upload_rows(3000, 256, 2.5);
    EVERY (1, 2000)
        LAUNCH_OF(.us = 1000);
    live_exit();
    assert_logged("warning:", 0);
}

Test(tiny_copies, large_ones_are_not_tiny)
{
    live_start(NULL);
    upload_rows(50000, 100000, 4);
    live_exit();
    assert_live(RULE, "none");
}

Test(tiny_copies, blocking_ones_in_a_row_are_not_a_hidden_sync)
{
    live_start(NULL);
    TIMES (200) {
        for (int i = 0; i < 500; i++)
            WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_IN, .bytes = 256, .us = 7);
        LAUNCH_OF(.us = 20);
    }
    live_exit();
    assert_live(RULE, "warning");
    assert_about(live_gain_ms(RULE), 700);
    cr_assert_str_neq(live_severity("hidden-sync"), "warning");
}

Test(tiny_copies, item_is_a_hidden_sync_however_often_it_comes)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 500);
        for (int i = 0; i < 100; i++) {
            live_copy((struct live_wait){.copy = OP_COPY_OUT, .python_file = "a.py", .line = 5});
            WAIT_OF(EVENT_STREAM_SYNC, .python_file = "a.py", .line = 5, .us = 10);
        }
    }
    live_exit();
    assert_live(RULE, "none");
    assert_live("hidden-sync", "warning");
}

static void clear_in_cublas(const char *entry)
{
    live_start(NULL);
    TIMES (50000) {
        live_copy((struct live_wait){
            .library = "libcublasLt.so.13", .entry = entry, .line = 5, .us = 2.5});
        live_work(0.008);
    }
    live_exit();
}

Test(tiny_copies, not_those_that_a_library_makes_for_itself)
{
    clear_in_cublas("cublasLtMatmul");
    assert_live(RULE, "none");
}

Test(tiny_copies, but_those_that_it_is_asked_for)
{
    clear_in_cublas("cublasSetVectorAsync");
    assert_live(RULE, "warning");
}
