/* The stream rules, live on the fake driver's queues. */
#include "tests/preload/harness.h"

#define STREAMS(n) "init", "kernel name=step us=40000", "stream s=% n=" #n
#define THIN " grid=1 block=64"
#define CHAINS(n, shape) "launch s=% n=" #n shape "; launch s=%" shape "; launch s=%" shape
#define OVERSUBSCRIPTION(o) severity_of(&(o), "queue-oversubscription")

Test(streams, chains_issued_stream_by_stream_oversubscribe)
{
    struct outcome o = HOST(STREAMS(9), CHAINS(9, THIN), "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "warning");
    assert_has(o.err, "step on stream 9 waited");
    assert_has(o.err, "behind step on stream 1");
    assert_has(o.err, "CUDA_DEVICE_MAX_CONNECTIONS=9 ");
    assert_number(o.report, "holds.0.behind_stream", 1);
    cr_assert_str_eq(severity_of(&o, "small-grid"), "note");
}

Test(streams, enough_connections_cure_it)
{
    struct outcome o =
        HOST_WITH("CUDA_DEVICE_MAX_CONNECTIONS=32", STREAMS(9), CHAINS(9, THIN), "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "none");
}

Test(streams, sharing_round_by_round_is_a_note)
{
    const char *round = "launch s=% n=16" THIN;
    struct outcome o = HOST(STREAMS(16), round, round, round, "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "note");
}

Test(streams, a_blocker_that_has_finished_holds_nobody)
{
    struct outcome o = HOST("init", "kernel us=100", "stream s=% n=9",
                            CHAINS(9, THIN) "; sleep us=5000", "devsync");
    cr_assert_str_neq(OVERSUBSCRIPTION(o), "warning");
}

Test(streams, a_full_gpu_cannot_be_helped)
{
    struct outcome o = HOST(STREAMS(9), CHAINS(9, ""), "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "note");
    assert_has(string_at(finding_of(&o, "queue-oversubscription"), "fix"), "cannot help");
    assert_has(o.err, "more streams cannot help");
}

Test(streams, a_pool_with_two_in_use_is_quiet)
{
    struct outcome o = HOST(STREAMS(32), CHAINS(2, THIN), "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "none");
}

Test(streams, one_connection_may_be_deliberate)
{
    struct outcome o =
        HOST_WITH("CUDA_DEVICE_MAX_CONNECTIONS=1", STREAMS(2), CHAINS(2, THIN), "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "warning");
    assert_has(o.err, "may be deliberate");
}

Test(streams, a_timing_event_blocks_its_connection_and_a_plain_one_does_not)
{
    struct outcome timing =
        HOST(STREAMS(16), "launch s=% n=16" THIN "; record s=% e=% timing=1", "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(timing), "warning");
    assert_has(timing.err, "behind a timing event");
    struct outcome plain = HOST(STREAMS(16), "launch s=% n=16" THIN "; record s=% e=%", "devsync");
    cr_assert_str_neq(OVERSUBSCRIPTION(plain), "warning");
}

Test(streams, a_wait_that_was_asked_for_is_no_fault)
{
    struct outcome o =
        HOST(STREAMS(12), "record s=1", "wait s=% n=12; launch s=%" THIN "; record s=%", "devsync");
    cr_assert_str_neq(OVERSUBSCRIPTION(o), "warning");
}

Test(streams, copies_have_connections_of_their_own)
{
    struct outcome o =
        HOST(STREAMS(6), "async s=% from=pinned n=6; launch s=%" THIN "; async s=% from=pinned",
             "devsync");
    cr_assert_str_eq(OVERSUBSCRIPTION(o), "warning");
    assert_has(o.err, "4 copy connections");
}

Test(streams, an_urgent_stream_behind_a_lower_one)
{
    struct outcome o =
        HOST(STREAMS(8), "stream s=9 priority=-1", CHAINS(8, THIN), "launch s=9" THIN, "devsync");
    cr_assert_str_eq(severity_of(&o, "priority-inversion"), "warning");
    struct outcome first =
        HOST(STREAMS(8), "stream s=9 priority=-1", "launch s=9" THIN, CHAINS(8, THIN), "devsync");
    cr_assert_str_eq(severity_of(&first, "priority-inversion"), "none");
}

Test(streams, the_legacy_stream_is_a_barrier_only_to_blocking_streams)
{
    const char *mixed = "launch s=1 n=3" THIN "; launch s=0" THIN;
    struct outcome blocking =
        HOST("init", "kernel us=30000", "stream s=1 flags=0", mixed, "devsync");
    cr_assert_str_eq(severity_of(&blocking, "default-stream-barrier"), "warning");
    struct outcome own =
        HOST("init", "kernel us=30000", "launch s=-1 n=3" THIN "; launch s=0" THIN, "devsync");
    cr_assert_str_eq(severity_of(&own, "default-stream-barrier"), "warning");
    struct outcome free_running = HOST("init", "kernel us=30000", "stream s=1", mixed, "devsync");
    cr_assert_str_eq(severity_of(&free_running, "default-stream-barrier"), "none");
}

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

Test(streams, a_setting_made_too_late)
{
    struct outcome late = HOST("init", "setenv to=CUDA_DEVICE_MAX_CONNECTIONS=32");
    assert_has(late.err, "was set to 32 after CUDA had started");
    struct outcome same = HOST("init", "setenv to=CUDA_DEVICE_MAX_CONNECTIONS=8", "stream");
    cr_assert_str_eq(severity_of(&same, "late-connection-setting"), "none");
}

Test(streams, blocking_launches)
{
    struct outcome on = HOST_WITH("CUDA_LAUNCH_BLOCKING=1", "init", "kernel", "launch");
    cr_assert_str_eq(severity_of(&on, "blocking-launches"), "warning");
    struct outcome off = HOST_WITH("CUDA_LAUNCH_BLOCKING=0", "init", "kernel", "launch");
    cr_assert_str_eq(severity_of(&off, "blocking-launches"), "none");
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
