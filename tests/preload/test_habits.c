/* The sync rules, and what they must keep quiet about. */
#include "tests/preload/harness.h"

#define START "init", "kernel us=100", "stream s=1"
#define TEN(what) \
    what "; " what "; " what "; " what "; " what "; " what "; " what "; " what "; " what "; " what
#define assert_severity(o, rule, expected) \
    cr_assert_str_eq(severity_of(&(o), rule), expected, "%s", (o).err)

Test(habits, a_read_back_after_each_launch)
{
    struct outcome o = HOST(START, "launch s=1 n=30; async s=1 to=pinned bytes=4; sync s=1");
    assert_severity(o, "hidden-sync", "warning");
    assert_severity(o, "pageable-copy", "none");
    assert_number(finding_of(&o, "hidden-sync"), "count", 30);
    cr_assert_gt(number_at(finding_of(&o, "hidden-sync"), "time_ns"), 0);
    assert_has(o.err, "a read-back of 4 bytes");
}

Test(habits, one_read_back_a_step_is_a_note_and_one_a_layer_a_warning)
{
    struct outcome step = HOST(START, "launch n=20; " TEN("launch") "; copy to=pageable");
    assert_severity(step, "hidden-sync", "note");
#define LAYER TEN("launch") "; launch; copy to=pageable; "
    struct outcome layer = HOST(START, "kernel k=1 name=loss",
                                "sleep n=10; " LAYER LAYER LAYER LAYER LAYER "launch k=1");
    assert_severity(layer, "hidden-sync", "warning");
}

Test(habits, explicit_waits_and_large_pinned_copies_are_fine)
{
    struct outcome o = HOST(START, "launch s=1 n=30; async s=1 to=pinned bytes=1000000; sync s=1");
    cr_assert_eq(json_array_size(at(o.report, "findings")), 0, "%s", o.err);
}

Test(habits, a_fill_counts_only_if_it_blocked)
{
    struct outcome device = HOST("init", "kernel", "launch n=12; fill; copy");
    cr_assert_str_neq(severity_of(&device, "hidden-sync"), "warning");
    struct outcome pinned = HOST("init", "kernel us=10000", "launch n=16; fill to=pinned");
    assert_severity(pinned, "hidden-sync", "warning");
}

Test(habits, a_pageable_copy_of_any_size)
{
    struct outcome out = HOST(START, "launch s=1 n=10; async s=1 to=pageable bytes=8");
    assert_severity(out, "pageable-copy", "warning");
    struct outcome in = HOST(START, "launch s=1 n=10; async s=1 from=pageable bytes=1000000");
    assert_severity(in, "pageable-copy", "warning");
}

Test(habits, churn_of_device_and_pinned_memory)
{
    assert_has(HOST(START, "launch n=10; churn").err, "warning: alloc-churn");
    assert_has(HOST(START, "launch n=10; churn pinned=1").err, "pinned memory is given back");
}

Test(habits, set_up_and_tear_down_do_not_warn)
{
    struct outcome o =
        HOST("init", "kernel", "launch n=30; churn; copy from=pageable; async from=pageable",
             "launch n=1000");
    assert_severity(o, "alloc-churn", "note");
    assert_lacks(o.err, "warning:");
    struct outcome burst = HOST(START, "launch", "churn n=100", "copy from=pageable n=100");
    cr_assert_eq(json_array_size(at(burst.report, "findings")), 0);
}

Test(habits, device_syncs_that_serialise_streams)
{
    struct outcome o =
        HOST("init", "kernel us=10000", "stream s=% n=12", "launch s=% n=12; devsync");
    assert_has(o.err, "keeps the streams from overlapping");
    struct outcome step =
        HOST(START, "stream s=2", "launch s=2 n=60; " TEN("launch s=1") "; devsync");
    assert_severity(step, "device-sync", "note");
}

Test(habits, a_device_sync_that_waits_for_another_thread)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel us=5000", "stream s=1", "stream s=2",
                          "background do launch s=2; sleep us=7000", "launch s=1 n=40; devsync")});
    assert_has(o.err, "waits for another thread's stream");
}
