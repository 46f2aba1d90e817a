#include "tests/support/scripts.h"

#define RULE "kernel-fault"
#define KERNELS                                                                       \
    "init", "kernel k=1 name=good us=1000", "kernel k=2 name=bad us=20000 fault=700", \
        "kernel k=3 name=later us=1000", "kernel k=4 name=early us=1000"
#define TRACED "WARPLINT_TRACE_FAULTS=1"

static void assert_suspects(const struct outcome *o, const char *names)
{
    char found[200] = "";
    size_t i;
    json_t *suspect;
    json_array_foreach (at(finding_of(o, RULE), "suspects"), i, suspect)
        (void)snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s%s", i ? " " : "",
                       string_at(suspect, "kernel"));
    cr_assert_str_eq(found, names, "%s", o->err);
}

Test(kernel_fault, the_suspects_are_the_launches_since_the_last_wait)
{
    struct outcome o = HOST(KERNELS, "launch k=4 n=50", "copy to=pageable", "launch k=2",
                            "launch k=3 n=4", "copy to=pageable", "devsync", "devsync");
    assert_suspects(&o, "bad later");
    cr_assert_eq(occurrences(o.err, "error: kernel-fault"), 1);
    assert_has(o.err, "illegal address: CUDA_ERROR_ILLEGAL_ADDRESS (700); 5 launches could have");
    assert_has(string_at(finding_of(&o, RULE), "places.0.words"), "surfaced in cuMemcpy");
    assert_has(o.err, "WARPLINT_TRACE_FAULTS=1");
    cr_assert_null(finding_of(&o, "failed-call"));
}

Test(kernel_fault, a_wait_for_an_event_clears_only_what_came_before_it)
{
    struct outcome o = HOST_WITH("WARPLINT_TIMING=0", KERNELS, "launch k=4", "record", "launch k=1",
                                 "evsync", "launch k=2", "devsync");
    assert_suspects(&o, "good bad");
}

Test(kernel_fault, a_wait_for_one_stream_clears_no_other_and_an_upload_clears_none)
{
    struct outcome o =
        HOST_WITH("WARPLINT_TIMING=0", KERNELS, "stream s=1", "launch k=4", "copy from=pageable",
                  "launch k=1 s=1", "sync s=1", "launch k=2 s=1", "devsync");
    assert_suspects(&o, "bad early");
}

Test(kernel_fault, tracing_names_one_launch_with_its_arguments)
{
    struct outcome o = run((struct setup){
        .arguments =
            LIST(KERNELS, "kernel k=5 name=indexed us=20000 fault=700 arguments=3 library=1",
                 "launch k=4 n=5", "pass k=5 index=-7", "launch k=3 n=40", "devsync"),
        .variables = LIST(TRACED)});
    assert_suspects(&o, "indexed");
    assert_has(o.err, "error: kernel-fault: indexed <<<8448, 256>>>");
    assert_has(o.err, "arguments: a live pointer, -7, 0x10000000000 (in no live allocation)\n");
    cr_assert_null(finding_of(&o, "failed-call"), "our own questions are no failures");
}

Test(kernel_fault, tracing_names_one_for_each_busy_stream)
{
    struct outcome o =
        HOST_WITH(TRACED, KERNELS, "stream s=% n=3", "launch k=4 s=1", "launch k=1 s=2 n=200",
                  "launch k=2 s=3", "launch k=3 s=3 n=9", "devsync");
    assert_suspects(&o, "good bad");
}

Test(kernel_fault, a_stream_that_takes_a_destroyed_ones_marks_starts_afresh)
{
    struct outcome o =
        HOST_WITH(TRACED, KERNELS, "stream s=1", "launch k=1 s=1 n=7", "sync s=1", "destroy s=1",
                  "stream s=2", "launch k=2 s=2", "launch k=3 s=2 n=9", "devsync");
    assert_suspects(&o, "bad");
}

Test(kernel_fault, a_graphs_kernels_are_suspects_together)
{
    struct outcome o =
        HOST_WITH(TRACED, KERNELS, "stream s=1", "stream s=2", "kernel k=6 name=slow us=300000",
                  "begin s=1; launch k=6 s=1; launch k=3 s=1; end s=1", "instantiate", "replay s=1",
                  "launch k=2 s=2", "devsync");
    assert_suspects(&o, "slow later bad");
    assert_has(o.err, ", in a graph\n");
}

Test(kernel_fault, without_marks_that_work_all_unfinished_launches_are_suspects)
{
    struct outcome o = run_unharmed((struct setup){
        .arguments = LIST(KERNELS, "launch k=4", "launch k=2", "devsync"),
        .variables = LIST(TRACED, "FAKE_FAIL=cuStreamWriteValue32_v2", "WARPLINT_TIMING=0")});
    assert_suspects(&o, "early bad");
}

Test(kernel_fault, a_poll_meets_it_if_the_program_never_looks)
{
    struct outcome o = HOST(KERNELS, "launch k=2", "sleep us=400000");
    assert_suspects(&o, "bad");
    assert_has(o.err, "met by warplint's poll");
}

Test(kernel_fault, a_call_that_is_not_watched_is_seen_through_the_drivers_log)
{
    struct outcome o =
        HOST_WITH("WARPLINT_TIMING=0", KERNELS, "launch k=2", "sleep us=100000", "flags");
    assert_has(o.err, "it surfaced in cuStreamGetFlags");
    cr_assert_str_eq(strrchr(string_at(finding_of(&o, RULE), "places.0.site.library"), '/'),
                     "/host");
}

Test(kernel_fault, it_survives_an_abort_and_fails_the_gate)
{
    struct outcome o = script("record r host init 'kernel name=bad us=1000 fault=700' launch "
                              "'sleep us=2000' query 'signal number=6' || :\n"
                              "warplint report r --fail-on error");
    assert_status(o, 1);
    assert_has(o.out, "suspect: stream 1: bad <<<8448, 256>>>");
    assert_has(o.out, "it surfaced in");
}

/* With timing, a poll may meet the error before the program does. */
Test(kernel_fault, a_client_that_mps_has_terminated_blames_no_kernel)
{
    struct outcome o =
        HOST_WITH("WARPLINT_TIMING=0", "init", "kernel fault=810", "launch", "devsync");
    assert_has(o.err, "error: kernel-fault: in host\n  the MPS server has terminated this client");
    assert_lacks(o.err, "suspect");
}
