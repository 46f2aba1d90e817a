/* From stacks to the cause, the line and the fix. */
#include "tests/support/live.h"

#define AT(number) .line = (number), .python_file = "train.py", .library = "libtorch_cuda.so"
#define LOOP "train.py:main:30 "
#define NEXT_BATCH "/torch/utils/data/dataloader.py:Iter.__next__:700 "
#define FETCH NEXT_BATCH "/torch/utils/data/_utils/fetch.py:Fetcher.fetch:52 "
#define GET_DATA                                                      \
    NEXT_BATCH "/torch/utils/data/dataloader.py:Iter._get_data:1400 " \
               "/lib/python3.12/selectors.py:select:415"
#define TRAINER "train.py:main:52 /transformers/trainer.py:Trainer.train:1500 "
#define DUMP "train.py:main:34 /lib/python3.12/json/__init__.py:dump:179"

static void starve_at(const char *frames, enum activity mark)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 5000, AT(41));
        live_pass_at(25, mark ? "%s #%d" : "%s", frames, mark);
    }
    live_exit();
}

static json_t *starved(void)
{
    return live_finding("gpu-starved");
}

Test(causes, each_has_its_name_its_line_and_its_fix)
{
    static const struct {
        const char *frames;
        enum activity mark;
        const char *cause;
        int line;
        const char *fix;
    } cases[] = {
        {LOOP "train.py:augment:7 /PIL/Image.py:Image.resize:2301", 0, "code", 7,
         "speed that code up"},
        {LOOP FETCH "train.py:Data.__getitem__:11", 0, "data-loading", 30,
         "give the DataLoader workers"},
        {LOOP FETCH "train.py:Data.__getitem__:11", FILING, "data-loading", 30,
         "give the DataLoader workers"},
        {TRAINER FETCH "train.py:collate:11", 0, "data-loading", 11, "set dataloader_num_workers"},
        {LOOP GET_DATA, 0, "data-loading", 30, "raise num_workers if"},
        {LOOP GET_DATA, STARTING_WORKERS, "data-loading", 30, "persistent_workers=True"},
        {LOOP GET_DATA, AWAITING_STORAGE, "data-loading", 30, "more reads"},
        {LOOP FETCH "train.py:collate:12", COLLECTING, "garbage-collection", 12, "gc.freeze()"},
        {"train.py:main:33", COLLECTING_ON_REQUEST, "garbage-collection", 33,
         "call gc.collect() less"},
        {DUMP, 0, "file-io", 34, "write less often"},
        {TRAINER "/transformers/trainer.py:Trainer._save_checkpoint:3000", 0, "file-io", 52,
         "save_steps"},
        {LOOP "/jax/_src/pjit.py:cache_miss:260", 0, "compilation", 30, "fixed shapes"},
        {LOOP "/torch/nn/modules/conv.py:Conv1d._conv_forward:370", 0, "library", 30,
         "cudnn.benchmark"},
        {"train.py:main:31", AWAITING_CPU, "cpu-contention", 31, "torch.set_num_threads"},
        {"train.py:main:31", THROTTLED, "cpu-contention", 31, "CPU limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        starve_at(cases[i].frames, cases[i].mark);
        assert_logged("warning: gpu-starved", 1);
        cr_assert_str_eq(string_at(starved(), "cause"), cases[i].cause, "%s", live_log());
        assert_number(starved(), "site.python_line", cases[i].line);
        assert_has(string_at(starved(), "fix"), cases[i].fix);
        assert_about(live_gain_ms("gpu-starved"), 950);
        assert_about(live_part_ms("time.host_causes", cases[i].cause), 950);
    }
}

Test(causes, the_librarys_function_stands_beside_the_users_line)
{
    starve_at(
        LOOP FETCH
        "train.py:Data.__getitem__:11 /PIL/Image.py:Image.resize:2301 /PIL/Image.py:Image._new:600",
        0);
    assert_logged("in Data.__getitem__ (train.py:11), within Image.resize (Image.py:2301)\n", 1);
    starve_at(DUMP, 0);
    assert_logged("within dump (json/__init__.py:179)", 1);
}

Test(causes, the_gil_is_blamed_on_the_thread_and_the_line_that_hold_it)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 5000, AT(41));
        live_pass_at(25,
                     "train.py:main:%d #%d /lib/python3.12/threading.py:run:1 train.py:report:12 "
                     "train.py:format:14",
                     40 + turn % 7, AWAITING_GIL);
    }
    live_exit();
    assert_logged("warning:", 1);
    assert_logged("holds the GIL: in format (train.py:14), on the thread that runs report", 1);
    cr_assert_str_eq(string_at(starved(), "site.python_function"), "format");
}

Test(causes, a_wait_takes_the_code_that_follows_it_but_no_wait_for_the_gil)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.us = 10000, AT(41));
        WAIT_OF(EVENT_STREAM_SYNC, AT(42));
        live_pass_at(12, "train.py:main:42 #%d train.py:format:14", AWAITING_GIL);
        live_pass_at(4, "train.py:main:43");
    }
    live_exit();
    cr_assert_str_eq(string_at(starved(), "cause"), "gil");
    assert_about(live_gain_ms("gpu-starved"), 1200);
    assert_about(live_part_ms("time.idle", "waits"), 400);
}

Test(causes, two_causes_in_one_gap_divide_its_time)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 1000, AT(41));
        live_pass_at(31, LOOP FETCH "train.py:collate:11");
        live_pass_at(10, DUMP);
    }
    live_exit();
    assert_logged("warning: gpu-starved", 2);
    assert_about(live_ms("findings.0.gain_ns"), 1440);
    assert_about(live_ms("findings.1.gain_ns"), 480);
    assert_number(live_report(), "findings.1.site.python_line", 34);
    assert_logged("waits about 10", 1);
}

Test(causes, many_slight_functions_add_up_to_one_finding)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 1000, AT(41));
        live_pass(1);
        for (int i = 0; i < 10; i++)
            live_pass_at(4, LOOP "train.py:part%d:%d", i, i + 1);
    }
    live_exit();
    assert_logged("warning:", 1);
    assert_about(live_gain_ms("gpu-starved"), 1920);
    assert_number(starved(), "site.python_line", 30);
}

Test(causes, a_server_that_its_stack_shows_asleep_is_quiet)
{
    starve_at("serve.py:main:9 /lib/python3.12/selectors.py:select:415", ASLEEP);
    assert_live("gpu-starved", "none");
    assert_about(live_part_ms("time.idle", "asleep"), 950);
}

Test(causes, imports_and_the_first_compilations_are_start_up)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 20000, AT(41));
        live_pass_at(turn < 4 ? 400 : 20, LOOP "/torch/_dynamo/convert_frame.py:_compile:900");
    }
    live_exit();
    assert_live("gpu-starved", "none");
    assert_about(live_part_ms("time.idle", "start-up"), 1520);
}

Test(causes, the_plans_of_a_warm_up_are_start_up)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 20000, AT(41));
        live_pass_at(turn < 10 ? 80 : 20, LOOP
                     "/transformers/integrations/sdpa_attention.py:sdpa_attention_forward:158");
    }
    live_exit();
    assert_live("gpu-starved", "none");
    assert_about(live_part_ms("time.idle", "start-up"), 600);
}

/* Four pauses of 400 ms, each after this many of the 200 steps. */
static void pause_four_times(int every, const char *frames)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 10000, AT(41));
        if (turn % every == every - 1 && turn < 4 * every)
            live_pass_at(410, "%s", frames);
        else
            live_pass(10);
    }
    LAUNCH_OF(.us = 10000, AT(41));
    live_exit();
}

Test(causes, a_few_pauses_with_a_named_cause_count_whole_if_they_come_throughout)
{
    const char *const compiling = LOOP "/torch/_dynamo/convert_frame.py:_compile:900";
    for (const char *const *frames = LIST(DUMP, compiling); *frames; frames++) {
        pause_four_times(45, *frames);
        assert_live("gpu-starved", "warning");
        assert_about(live_gain_ms("gpu-starved"), 1600);
        pause_four_times(10, *frames);
        assert_live("gpu-starved", "none");
    }
    pause_four_times(45, "train.py:main:31");
    assert_live("gpu-starved", "none");
}

/* As when cuDNN builds a plan in the first backward pass, and then launches a kernel that is known.
 */
Test(causes, a_long_pause_within_the_first_step_is_start_up)
{
    live_start(NULL);
    TIMES (100)
        for (const char *const *name = LIST("a", "b", "c", "d", "d", "d", "d", "e"); *name;
             name++) {
            static int calls;
            LAUNCH_OF(*name, .us = 2000, AT(41));
            live_pass_at(++calls == 6 ? 700 : turn ? 2 : 5, "train.py:main:41");
        }
    live_exit();
    assert_about(live_part_ms("time.idle", "start-up"), 720);
}

static void call_two_functions(int second_line)
{
    live_start(NULL);
    TIMES (50) {
        LAUNCH_OF(.us = 5000, AT(41));
        live_pass_at(25, LOOP "train.py:order:18");
        live_pass_at(8, "train.py:main:%d train.py:cutoff:23", second_line);
        live_pass_at(8, "train.py:main:%d train.py:cutoff:23 train.py:cutoff.<locals>.<genexpr>:23",
                     second_line);
    }
    live_exit();
}

Test(causes, the_functions_that_one_line_calls_are_one_finding)
{
    call_two_functions(30);
    assert_logged("warning: gpu-starved", 1);
    assert_number(starved(), "site.python_line", 18);
    assert_about(live_gain_ms("gpu-starved"), 49 * 36);
    call_two_functions(31);
    assert_logged("warning: gpu-starved", 2);
    assert_about(live_gain_ms("gpu-starved"), 49 * 20);
}

Test(causes, a_few_waits_for_a_cpu_are_a_note)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.us = 20000, AT(41));
        live_pass_at(23, "train.py:main:31 #%d", AWAITING_CPU);
    }
    live_exit();
    assert_live("gpu-starved", "note");
}

Test(causes, launch_bound_names_the_line_that_issues_the_launches)
{
    live_start(NULL);
    LAUNCH_OF("small", .us = 2, AT(5));
    TIMES (20000) {
        LAUNCH_OF("small", .us = 2);
        live_pass_at(0.02, "train.py:main:%d", turn % 5 ? 27 : 22);
    }
    live_exit();
    assert_logged("warning: launch-bound: at train.py:27", 1);
    assert_logged("% in main (train.py:22)", 1);
    assert_logged("_foreach_", 0);
}

#define OPTIMISER "train.py:main:32 /torch/optim/optimizer.py:wrapper:533 "
#define SGD_STEP OPTIMISER "/torch/optim/sgd.py:SGD.step:127"

/* In each of 600 steps the GPU idles for `ms` at `frames`, and then for `loading_ms`. */
static void optimise_at(const char *frames, double ms, double loading_ms)
{
    live_start(NULL);
    TIMES (600) {
        LAUNCH_OF(.us = 5000, AT(31));
        live_pass_at(5 + ms, "%s", frames);
        live_pass_at(loading_ms, LOOP FETCH "train.py:collate:11");
    }
    live_exit();
}

Test(causes, an_optimiser_that_prepares_its_launches_is_launch_bound)
{
    optimise_at(SGD_STEP, 3, 0);
    assert_live("gpu-starved", "none");
    assert_logged("warning: launch-bound: at train.py:32", 1);
    assert_about(live_gain_ms("launch-bound"), 1800);
}

Test(causes, an_optimiser_takes_only_its_own_part_of_a_gap)
{
    optimise_at(SGD_STEP, 3, 30);
    assert_logged("warning: gpu-starved", 1);
    cr_assert_str_eq(string_at(starved(), "cause"), "data-loading");
    assert_about(live_gain_ms("gpu-starved"), 18000);
    assert_about(live_gain_ms("launch-bound"), 1800);
}

Test(causes, an_optimiser_is_not_launching_while_it_computes_saves_or_runs_the_users_code)
{
    static const struct {
        const char *frames;
        double ms;
    } cases[] = {
        {SGD_STEP, 60},
        {OPTIMISER "train.py:Lion.step:9", 3},
        {OPTIMISER "train.py:Lion.step:9 /numpy/linalg.py:svd:1800", 3},
        {SGD_STEP " /torch/serialization.py:save:900", 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        optimise_at(cases[i].frames, cases[i].ms, 0);
        assert_about(live_gain_ms("gpu-starved"), 600 * cases[i].ms);
        assert_live("launch-bound", "none");
    }
}

/* Each step takes 10 ms, and one in fifty stalls for 100 ms or a little more. */
static void run_with_stalls(void)
{
    live_start(NULL);
    TIMES (500) {
        LAUNCH_OF(.us = 5000, AT(41));
        LAUNCH_OF("other", .us = 5000, AT(42));
        WAIT_OF(EVENT_STREAM_SYNC, AT(43));
        if (turn % 50 == 45)
            live_pass_at(turn == 245 ? 130 : 100, DUMP);
    }
    live_exit();
}

Test(stalls, rare_ones_with_one_cause_add_up_to_a_finding)
{
    run_with_stalls();
    assert_live("gpu-starved", "warning");
    cr_assert_str_eq(string_at(starved(), "cause"), "file-io");
    assert_about(live_gain_ms("gpu-starved"), 880);
}

Test(stalls, the_worst_keep_their_time_their_length_their_stack_and_their_cause)
{
    run_with_stalls();
    json_t *worst = at(live_report(), "stalls.0");
    cr_assert_eq(json_array_size(at(live_report(), "stalls")), KEPT_STALLS);
    assert_about(live_ms("stalls.0.ns"), 130);
    assert_about(live_ms("stalls.0.epoch_ns") - live_ms("time.epoch_ns"), 2860);
    cr_assert_str_eq(string_at(worst, "cause"), "file-io");
    assert_number(worst, "site.python_line", 34);
    cr_assert_eq(number_at(element_with(live_report(), "stacks", "function", "dump"), "id"),
                 number_at(worst, "stack"));
    assert_logged("the longest stall took 1", 1);
}

Test(stalls, the_tail_of_the_steps_shows_them)
{
    run_with_stalls();
    assert_about(live_ms("time.step_median_ns"), 10);
    assert_about(live_ms("time.step_p99_ns"), 110);
}

Test(stalls, a_gap_that_every_step_has_is_none)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 5000, AT(41));
        live_pass_at(40, DUMP);
    }
    live_exit();
    cr_assert_eq(json_array_size(at(live_report(), "stalls")), 0);
    assert_about(live_ms("time.step_p99_ns"), 40);
}

Test(stalls, a_short_gap_is_none_however_long_the_slots_of_its_polls)
{
    live_start(NULL);
    live_coarsen(25);
    TIMES (2000) {
        LAUNCH_OF(.us = 10000, AT(41));
        live_pass_at(15, DUMP);
    }
    live_exit();
    assert_about(live_ms("time.idle_ns"), 10000);
    cr_assert_eq(json_array_size(at(live_report(), "stalls")), 0);
}

Test(stalls, a_gap_that_polls_miss_now_and_then_makes_no_longer_step)
{
    live_start(NULL);
    TIMES (100) {
        LAUNCH_OF(.us = turn % 10 ? 5000 : 20000, AT(41));
        live_pass_at(20, DUMP);
    }
    live_exit();
    assert_about(live_ms("time.step_ns"), 20);
}

Test(stack_rows, thousands_of_stacks_keep_their_time_in_a_few_rows)
{
    live_start(NULL);
    TIMES (3000) {
        LAUNCH_OF(.us = 1000, AT(41));
        live_pass_at(5, LOOP "train.py:step:9 /library.py:f%d:%d", turn % 1000, turn);
    }
    live_exit();
    json_t *rows = at(live_report(), "stacks");
    double sum_ms = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum_ms += (double)number_at(json_array_get(rows, i), "idle_ns") / MILLISECOND;
    cr_assert_leq(json_array_size(rows), 512);
    assert_about(sum_ms, 12000);
}

/* Each pause has one native stack, from a single poll. */
static void run_natively_in(const char *frame, unsigned coarseness)
{
    live_coarsen(coarseness);
    TIMES (20) {
        LAUNCH_OF(.us = 100, .line = 1);
        live_pass_at(100 - coarseness, "#%d", IN_CODE);
        live_pass_at(coarseness, "%s", frame);
    }
}

Test(causes, a_native_stack_stands_for_the_time_since_the_last_however_seldom_polls_come)
{
    live_start(NULL);
    run_natively_in("solver.so:a1:1", 1);
    run_natively_in("solver.so:a1:2", 5);
    live_exit();
    double first_ms = (double)number_at(live_report(), "stacks.0.idle_ns") / 1e6;
    double second_ms = (double)number_at(live_report(), "stacks.1.idle_ns") / 1e6;
    assert_about(first_ms, 2000);
    assert_about(second_ms, 2000);
}
