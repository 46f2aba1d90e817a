/* Windows, live on the fake driver's queues. */
#include "tests/support/loops.h"

Test(streams, without_timing_nothing_enters_the_streams_and_that_is_said)
{
    struct outcome o =
        HOST_WITH("WARPLINT_TIMING=0", STREAMS(9), CHAINS(9, THIN), "launch n=5", "count-records");
    assert_has(o.err, "event_records=0 ");
    assert_has(string_at(finding_of(&o, "queue-oversubscription"), "cost"), "not checked");
}

Test(streams, a_context_can_end_while_its_work_is_watched)
{
    struct outcome o = HOST("init", "kernel us=3000",
                            "context c=1 n=40; stream s=1 flags=0; launch s=1; launch s=1; "
                            "sleep us=200; end-context c=1");
    assert_number(o.report, "launches", 80);
}

Test(streams, watching_and_timing_spoil_no_capture)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel us=20", "stream s=% n=6",
                          "background do launch s=1; launch s=2; sync s=1",
                          "begin s=3 n=40; launch s=3; sleep us=2000; end s=3; sleep us=2000",
                          "count-records")});
    assert_has(o.out, "lost_captures=0");
    assert_lacks(o.err, "event_records=0 ");
}

Test(streams, an_exit_while_a_window_is_judged_still_ends_with_the_summary)
{
    for (int i = 0; i < 5; i++) {
        struct outcome o =
            run((struct setup){.arguments = LIST("init", "kernel us=2000", "stream s=% n=340",
                                                 CHAINS(340, THIN), "devsync", "sleep us=1000")});
        cr_assert(json_is_true(at(o.report, "complete")));
        assert_has(o.err, "1020 launches");
    }
}

Test(streams, legacy_work_that_comes_first_is_watched_too)
{
    struct outcome o =
        HOST(STREAMS(8), "launch n=2" THIN, "launch s=% n=7" THIN "; launch s=%" THIN,
             "launch s=-1 n=2" THIN, "devsync");
    cr_assert_str_neq(OVERSUBSCRIPTION(o), "warning");
    cr_assert_str_eq(severity_of(&o, "default-stream-barrier"), "warning");
}

static long records_of(struct outcome o)
{
    return number_after(o.err, "event_records=") - number_after(o.err, "stamps=");
}

Test(streams, a_few_on_each_gpu_open_no_window)
{
    cr_assert_eq(records_of(HOST("init", "kernel", "each-gpu do stream s=% n=2",
                                 "each-gpu do launch s=% n=2", "count-records")),
                 0);
}

Test(streams, those_that_have_ended_open_no_window)
{
    cr_assert_eq(records_of(HOST("init", "kernel", "stream s=1 flags=0", "destroy s=1",
                                 "context c=1", "stream s=% n=8", "end-context c=1", "use c=0",
                                 "stream s=1", "launch s=1 n=10", "count-records")),
                 0);
}

/* The first GPU always has the first work of a step, and only the last has a fault. */
Test(streams, windows_reach_every_gpu)
{
#define STEP                                                                       \
    "each-gpu to=2 do launch k=1 s=1", "each-gpu from=3 to=3 do " CHAINS(9, THIN), \
        "each-gpu to=3 do devsync", "sleep us=40000"
    struct outcome o = HOST("init", "kernel name=step us=40000", "kernel k=1 name=brief",
                            "each-gpu to=3 do stream s=% n=9", STEP, STEP, STEP, STEP, STEP, STEP);
    cr_assert_gt(json_array_size(at(o.report, "holds")), 0, "%s", o.err);
}

Test(streams, a_gpu_with_idle_streams_keeps_no_other_waiting)
{
    struct outcome o = HOST(
        STREAMS(9), "kernel k=1 name=brief", "each-gpu from=1 do stream s=% n=9", "launch k=1 s=1",
        "each-gpu from=1 do launch k=1", "sleep us=200000", CHAINS(9, THIN), "devsync");
    cr_assert_gt(json_array_size(at(o.report, "holds")), 0, "%s", o.err);
}

Test(streams, the_end_of_one_context_spares_anothers_window)
{
    struct outcome o = HOST(STREAMS(9), "context c=1", "sync", "use c=0", CHAINS(9, THIN),
                            "end-context c=1", "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "warning");
}
