#include "tests/support/live.h"
#include "tests/support/loops.h"

Test(pageable_copy, a_pageable_copy_of_any_size)
{
    struct outcome out = HOST(START, "launch s=1 n=10; async s=1 to=pageable bytes=8");
    assert_number(finding_of(&out, "pageable-copy"), "count", 10);
    struct outcome in = HOST(START, "launch s=1 n=10; async s=1 from=pageable bytes=1000000");
    assert_number(finding_of(&in, "pageable-copy"), "count", 10);
}

Test(pageable_copy, memory_that_is_pinned_later_counts_only_until_then)
{
    struct outcome o = HOST(START, "launch s=1 n=10; async s=1 to=pageable", "pin",
                            "launch s=1 n=10; async s=1 to=pageable");
    assert_number(finding_of(&o, "pageable-copy"), "count", 10);
}

Test(pageable_copy, a_large_copy_is_busy_time_and_gains_what_pinned_memory_would_save)
{
    live_start(NULL);
    TIMES (100) {
        WAIT_OF(EVENT_PAGEABLE_COPY, OP_COPY_IN, .us = 10000, .bytes = 50000000);
        LAUNCH_OF(.us = 10);
    }
    live_exit();
    assert_live("pageable-copy", "warning");
    assert_about(live_part_ms("time.busy", "copies"), 1000);
    assert_about(live_gain_ms("pageable-copy"), 800);
}

Test(pageable_copy, pinning_alone_is_not_the_fix_for_a_copy_that_is_awaited_at_once)
{
    struct outcome o = HOST(START, "launch s=1 n=10; async s=1 to=pageable; sync s=1");
    assert_has(string_at(finding_of(&o, "pageable-copy"), "fix"), "wait for the copy later");
    o = HOST(START, "launch s=1 n=10; async s=1 to=pageable");
    assert_lacks(string_at(finding_of(&o, "pageable-copy"), "fix"), "wait for the copy later");
}
