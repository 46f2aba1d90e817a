/* The host's process is as it would be without the shim, whatever it does and however it ends. */
#include <limits.h>
#include <signal.h>

#include "analysis/base/text.h"
#include "shim/driver/driver.h"
#include "tests/support/harness.h"

Test(process, errno_dlerror_and_signals_are_untouched)
{
    struct outcome o = run_unharmed(
        (struct setup){.program = "host-linked",
                       .arguments = LIST("init via=link", "kernel", "state do launch block=8",
                                         "state do launch block=2048", "state do stream",
                                         "state do devsync", "state do kernel file=missing"),
                       .variables = LIST("WARPLINT_DIR=/proc/nowhere")});
    cr_assert_eq(occurrences(o.out, "errno=33 dlerror=kept"), 5, "%s", o.out);
}

Test(process, null_arguments_and_dead_handles_are_only_forwarded)
{
    struct outcome o = HOST("init", "kernel", "nulls", "stream s=1", "destroy s=1", "launch s=1",
                            "sync s=1", "destroy s=1", "unload", "launch");
    assert_number(o.report, "launches", 0);
    size_t i;
    json_t *finding;
    json_array_foreach (at(o.report, "findings"), i, finding)
        cr_assert_str_eq(string_at(finding, "rule"), "failed-call");
}

Test(process, a_failed_start_of_cuda_is_silent)
{
    struct outcome o = run((struct setup){.arguments = LIST("init flags=1", "count-threads")});
    assert_has(o.out, "threads=1\n");
    cr_assert_str_eq(o.err, "");
    cr_assert_null(o.report);
}

Test(process, each_query_can_fail)
{
#define FAILING(name) "FAKE_FAIL=" #name,
    static const char *const failures[] = {DRIVER_QUERIES(FAILING)};
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (strstr(failures[i], "Primary"))
            continue;
        struct outcome o =
            HOST_WITH(failures[i], "init", "kernel library=1", "stream s=1", "launch",
                      "ex s=1 cluster=2", "launch block=2048", "sync s=1", "devsync");
        cr_assert_eq(number_at(o.report, "launches"), 2, "%s", failures[i]);
        json_t *refusal = finding_of(&o, "invalid-launch");
        cr_assert(refusal, "%s", failures[i]);
        cr_assert_eq(!at(refusal, "kernel"), !at(refusal, "block"), "%s", failures[i]);
    }
}

Test(process, no_lock_is_held_while_a_thread_waits_in_the_driver)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel k=1 us=600000000", "kernel k=2", "stream s=1",
                          "stream s=2", "launch k=1 s=1", "background do sync s=1",
                          "sleep us=20000", "launch k=2 s=2 n=5000")});
    assert_number(o.report, "launches", 5001);
}

Test(process, a_child_that_uses_no_cuda_is_silent)
{
    struct outcome o = HOST("init", "kernel", "launch", "fork do count-threads");
    cr_assert_eq(json_array_size(o.reports), 1);
    cr_assert_eq(occurrences(o.err, "1 launch of"), 1);
}

Test(process, children_of_a_launch_storm_start_afresh)
{
    struct outcome o = run((struct setup){
        .arguments = LIST("init", "kernel", "background do launch n=1000 grid=%",
                          "background do stream s=1; destroy s=1", "fork n=30 do launch n=7")});
    assert_lacks(o.out, "error");
    cr_assert_eq(json_array_size(o.reports), 31);
    cr_assert_eq(occurrences(o.err, " 7 launches of 1 kernel on 1 stream"), 30);
}

Test(process, launches_during_exit_are_counted)
{
    struct outcome o =
        HOST("init", "kernel", "atexit do launch n=2", "destructor do launch n=4", "launch");
    assert_number(o.report, "launches", 7);
}

/* A library's destructor runs after the shim's. */
Test(process, launches_from_a_librarys_destructor_are_counted)
{
    struct outcome o = run_unharmed((struct setup){.program = "loader-host",
                                                   .arguments = LIST("use_cuda"),
                                                   .variables = LIST("LAUNCH_WHILE_ENDING=1")});
    assert_number(o.report, "launches", 2);
}

Test(process, exit_while_threads_launch)
{
    for (int i = 0; i < 10; i++) {
        struct outcome o =
            run((struct setup){.arguments = LIST("init", "kernel", "background n=4 do launch n=100",
                                                 "sleep us=5000")});
        cr_assert_eq(o.status, 0);
        cr_assert(json_is_true(at(o.report, "complete")));
    }
}

Test(process, the_report_survives_an_abrupt_end_and_says_so)
{
    static const struct {
        const char *command;
        int status;
    } ends[] = {{"signal number=15", 128 + SIGTERM}, {"signal number=9", 128 + SIGKILL}};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct outcome o = run((struct setup){
            .arguments = LIST("init", "kernel", "launch block=8 n=3",
                              "await path=reports/*.json text=\"count\":3", ends[i].command)});
        cr_assert_eq(o.status, ends[i].status);
        cr_assert(json_is_false(at(o.report, "complete")));
        assert_number(o.report, "launches", 3);
    }
}

Test(process, an_end_without_exit_handlers_leaves_a_whole_report)
{
    for (const char *const *end =
             LIST("_exit", "_exit how=_Exit", "_exit how=quick", "exec", "exec how=l",
                  "exec how=le", "exec how=v", "exec how=ve", "exec how=vp", "exec how=vpe",
                  "exec how=f", "_exit how=handler");
         *end; end++) {
        struct outcome o = HOST("init", "kernel", "launch block=8 n=3", *end);
        cr_assert_eq(o.status, 0, "%s", *end);
        cr_assert(json_is_true(at(o.report, "complete")), "%s", *end);
        assert_number(o.report, "launches", 3);
        cr_assert_eq(occurrences(o.err, "warning: sub-warp-block"), 1, "%s: %s", *end, o.err);
    }
}

Test(process, a_forked_worker_that_leaves_by_exit_has_its_warning)
{
    struct outcome o = HOST("fork do init; kernel; launch block=8 n=50; _exit");
    assert_severity(o, "sub-warp-block", "warning");
}

Test(process, goes_on_after_an_exec_that_fails)
{
    struct outcome o = HOST("init", "kernel", "launch", "exec program=no-such-program",
                            "launch n=4", "exec how=v program=/no/such", "launch grid=0");
    cr_assert(json_is_true(at(o.report, "complete")));
    assert_number(o.report, "launches", 5);
    assert_severity(o, "invalid-launch", "error");
    struct outcome killed =
        UNDER_SHIM("init", "kernel", "launch", "exec program=no-such-program",
                   "await path=reports/*.json seconds=5 text=\"complete\":false", "signal");
    cr_assert(json_is_false(at(killed.report, "complete")));
}

Test(process, the_child_of_a_vfork_does_not_end_its_parents_report)
{
    struct outcome o = HOST("init", "kernel", "launch", "vfork", "launch n=4");
    assert_number(o.report, "launches", 5);
    cr_assert_eq(occurrences(o.err, "launches of"), 1, "%s", o.err);
}

Test(process, an_error_is_out_before_the_host_aborts)
{
    struct outcome o = HOST("init", "kernel", "launch grid=0", "signal number=6");
    assert_has(o.err, "error: invalid-launch");
    cr_assert(finding_of(&o, "invalid-launch"));
}

Test(process, a_closed_or_full_pipe_as_the_log)
{
    const char *const ways[] = {"break-stderr", "break-stderr full=1"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct outcome o = HOST(ways[i], "init", "kernel", "launch block=8", "launch grid=0");
        cr_assert_eq(o.status, 0);
        cr_assert(json_is_true(at(o.report, "complete")));
    }
}

Test(process, descriptors_that_the_host_reuses_are_left_alone)
{
    struct outcome o =
        run((struct setup){.arguments = LIST("init", "kernel", "launch grid=0",
                                             "reuse-descriptors path=mine", "launch block=2048"),
                           .variables = LIST("WARPLINT_LOG=log")});
    cr_assert_str_eq(file_of(&o, "mine"), "");
    cr_assert_eq(occurrences(file_of(&o, "log"), "error: invalid-launch"), 2);
}

Test(process, a_thread_with_the_smallest_stack)
{
    char command[128];
    struct text text = TEXT_IN(command);
    text_addf(&text, "launch threads=1 stack=%ld n=5000 block=8; launch block=2048",
              (long)PTHREAD_STACK_MIN);
    struct outcome o = HOST("init", "kernel name=_Z6gatherIfEvPT_", command);
    assert_number(o.report, "launches", 5000);
}
