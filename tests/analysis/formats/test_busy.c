/* The busy time in the text, in `diff` and in `top`, and the report that fits one screen. */
#include "analysis/base/text.h"
#include "tests/support/live.h"
#include "tests/support/scripts.h"

#define TRAIN "python3 -B $TREE/tests/hosts/train.py "
#define PLAY(name) "play $TREE/tests/data/recordings/" name ".gz >r.json\n"

static struct outcome with_python(const char *text)
{
    skip_without("Python 3.11 or later",
                 "python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'");
    struct outcome o = script(text);
    assert_status(o, 0);
    return o;
}

Test(busy_formats, the_text_has_the_phases_the_source_and_the_operators)
{
    only_in_full_suite();
    struct outcome o =
        with_python("record r " TRAIN "; COLUMNS=80 LINES=60 warplint report r | tr -s ' '");
    for (const char *const *part =
             LIST(" data ", " forward ", " backward ", " optimiser", "a step could take",
                  "| gpu.item()\n", "% AddmmBackward0 train.py:");
         *part; part++)
        assert_has(o.out, *part);
    assert_lacks(o.out, "regs");
    o = with_python("record r " TRAIN "; warplint report r --full | tr -s ' '");
    assert_has(o.out, "GPU time by line\n");
    assert_has(o.out, "% Model ");
    assert_has(o.out, " regs ");
}

Test(busy_formats, diff_names_the_operators_and_lines_that_got_slower)
{
    only_in_full_suite();
    struct outcome o = with_python("record a " TRAIN "100 300; record b " TRAIN "100 900\n"
                                   "COLUMNS=200 warplint diff a b || test $? = 1");
    assert_has(o.out, "aten::linear: GPU time");
    assert_has(o.out, "AddmmBackward0 at train.py:");
}

Test(busy_formats, top_says_what_the_gpu_is_busy_with)
{
    struct outcome o =
        with_python("record r " TRAIN "600 & trap 'kill $!' EXIT\n"
                    "for _ in {1..100}; do sleep 0.2; warplint top r --once >screen 2>&1 || true\n"
                    "    if grep -q 'aten::mul' screen; then break; fi; done; cat screen");
    assert_has(o.out, "What the GPU is busy with");
    assert_has(o.out, "aten::mul");
}

Test(busy_formats, real_runs_fit_the_screen_and_keep_their_first_warning)
{
    for (const char *const *name = LIST("steps-gpt2", "steps-starved", "steps-generation",
                                        "cause-checkpoint", "waste-managed");
         *name; name++)
        for (size_t lines = 24; lines <= 60; lines += 12) {
            struct text text = {0};
            text_addf(&text, PLAY("%s") "COLUMNS=80 LINES=%zu warplint report r.json", *name,
                      lines);
            struct outcome o = script(text.data);
            cr_assert_lt(occurrences(o.out, "\n"), lines, "%s", o.out);
            assert_has(o.out, "\nwarning: ");
            assert_has(o.out, "\n  fix: ");
            text_free(&text);
        }
}

Test(busy_formats, the_bar_of_a_step_agrees_with_the_headline)
{
    struct outcome o = script(PLAY("steps-gpt2") "COLUMNS=200 warplint report r.json");
    const char *busy = strstr(o.out, "#=");
    struct text headline = {0};
    cr_assert(busy, "%s", o.out);
    text_addf(&headline, ", %.*s ms of it on the GPU", (int)strcspn(busy + 2, " "), busy + 2);
    assert_has(o.out, headline.data);
}

Test(busy_formats, a_long_sleep_is_no_part_of_a_step)
{
    live_start(NULL);
    TIMES (200) {
        LAUNCH_OF(.us = 10000, .line = 41, .python_file = "train.py");
        if (turn == 100)
            live_pass_at(20000, "train.py:main:20 #%d", ASLEEP);
        else
            live_pass_at(20, "train.py:main:31");
    }
    live_exit();
    struct text text = {0};
    text_addf(&text, "warplint report %s/reports", live_folder());
    const char *gain = strstr(script(text.data).out, "gain: about ");
    cr_assert(gain);
    assert_about(strtod(gain + strlen("gain: about "), NULL), 10);
}

Test(busy_formats, kernels_with_no_lines_have_the_whole_width_for_their_names)
{
    struct outcome o = script(PLAY("steps-gpt2") "COLUMNS=80 LINES=60 warplint report r.json");
    assert_has(o.out, "cutlass_80_tensorop_s1688gemm_128x256_32x3_nt_align1");
    assert_lacks(o.out, "mostly from");
}

Test(busy_formats, products_are_listed_by_shape)
{
    skip_without("cuBLAS's headers", "command -v blas-host-13");
    struct outcome o = script("BLAS_QUIET=1 record r blas-host-13 link plain\n"
                              "COLUMNS=200 warplint report r --full | tr -s ' '");
    assert_has(o.out, "Matrix products\n");
    assert_has(o.out, "131072 x 64 x 128 in fp32");
}

Test(busy_formats, a_screen_with_room_for_the_busy_time_has_the_regions_too)
{
    struct outcome o = script(
        "record r host init 'kernel us=2000' 'region name=solve n=50 do launch block=8; devsync'\n"
        "for lines in $(seq 12 40); do COLUMNS=80 LINES=$lines warplint report r; done");
    cr_assert_gt(occurrences(o.out, "\nGPU time by "), 0);
    cr_assert_eq(occurrences(o.out, "\nRegions\n"), occurrences(o.out, "\nGPU time by "), "%s",
                 o.out);
}
