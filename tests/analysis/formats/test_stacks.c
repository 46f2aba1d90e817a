#include "tests/analysis/merge/made_stacks.h"

#define TWO_RANKS STACKED "stacked 1 dump >r/b.json\n"

Test(stack_formats, folded_has_a_line_for_each_stack_summed_over_the_ranks)
{
    struct outcome o = script(TWO_RANKS "warplint report r --format folded");
    cr_assert_str_eq(o.out, "busy 800000000\n"
                            "idle 200000000\n"
                            "idle;main (/src/train.py:1) 200000000\n"
                            "idle;main (/src/train.py:1);save (/src/train.py:2) 300000000\n"
                            "idle;main (/src/train.py:1);[garbage collection] 200000000\n"
                            "idle;main (/src/train.py:1);dump (/src/train.py:3) 300000000\n");
}

Test(stack_formats, a_saved_merge_folds_the_same)
{
    assert_status(
        script(TWO_RANKS
               "warplint report r --output all.json; warplint report r --output r.folded\n"
               "warplint report all.json --format folded | cmp - r.folded"),
        0);
}

Test(stack_formats, a_name_cannot_start_another_frame_or_line)
{
    struct outcome o =
        script(STACKED "stacked 0 $'a;b\\nc' >r/a.json; warplint report r --format folded");
    assert_has(o.out, ";a\\x3bb\\x0ac (/src/train.py:2) 300000000\n");
}

Test(stack_formats, a_report_from_before_stacks_has_only_its_totals)
{
    cr_assert_str_eq(script(MADE "made >a.json; warplint report a.json --format folded").out,
                     "busy 400000000\nidle 600000000\n");
}

Test(stack_formats, callers_that_are_missing_or_circular_do_no_harm)
{
    struct outcome o = script(STACKED "sed -i 's/\"id\": 1,/\"id\": 1, \"caller\": 9,/' r/a.json; "
                                      "warplint report r --format folded");
    assert_has(o.out, "idle;main (/src/train.py:1) 100000000\n");
}

Test(stack_formats, the_text_gives_the_causes_the_tail_and_the_longest_stall_first)
{
    struct outcome o = script(TWO_RANKS "TZ=UTC COLUMNS=200 warplint report r --full");
    assert_has(o.out, "the host's own code: 30% files and the network\n");
    assert_has(o.out, "the median step takes 10.0 ms, and one in a hundred takes 100 ms or more\n");
    assert_has(o.out,
               "Longest stalls\n  1970-01-02 00:00:00: 200 ms in rank 1 (file-io) at train.py:2\n");
}

Test(stack_formats, prometheus_has_idle_seconds_by_cause)
{
    struct outcome o = script(TWO_RANKS "warplint report r --format prometheus");
    assert_has(o.out, "\nwarplint_host_idle_seconds{cause=\"file-io\"} 0.3");
    assert_has(o.out, "\nwarplint_host_idle_seconds{cause=\"gil\"} 0");
    assert_has(o.out, "\nwarplint_step_p99_seconds 0.1");
}
