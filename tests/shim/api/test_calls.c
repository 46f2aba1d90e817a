/* Regions, reports and spans, as a running program asks for them. */
#include <stdlib.h>

#include "analysis/base/text.h"
#include "tests/support/loops.h"

#define SPAN_REPORT "ask question=2"
#define COUNTS "ask question=3"

/* The JSON that the host printed first. */
static json_t *answer_in(struct outcome o)
{
    json_t *answer = json_loads(o.out, JSON_DISABLE_EOF_CHECK, NULL);
    cr_assert(answer, "%s%s", o.out, o.err);
    return answer;
}

Test(calls, a_region_changes_nothing_in_its_host)
{
    struct outcome o = HOST("region name=before ends=3 do init", "kernel",
                            "region do launch threads=2", "region name=step do launch block=8");
    assert_counts_agree(&o);
    assert_has(o.err, "in the region step");
}

Test(calls, the_region_of_the_thread_that_feeds_the_gpu_gets_the_time)
{
    struct outcome o =
        HOST("init", "kernel us=20000", "region name=feeding ends=0 do launch", "launch n=10",
             "region threads=1 name=aside do sleep us=100000", "devsync");
    cr_assert_gt(number_at(element_with(o.report, "time.ranges", "name", "feeding"), "busy_ns"),
                 50000000);
    cr_assert_null(element_with(o.report, "time.ranges", "name", "aside"));
}

Test(calls, regions_get_their_own_times)
{
    struct outcome o = HOST("init", "kernel us=20000", "region name=gpu do launch n=5; devsync",
                            "region name=host do sleep us=100000", "launch; devsync");
    json_t *gpu = element_with(o.report, "time.ranges", "name", "gpu");
    json_t *host = element_with(o.report, "time.ranges", "name", "host");
    cr_assert_gt(number_at(gpu, "busy_ns"), number_at(gpu, "idle_ns"));
    cr_assert_lt(number_at(host, "busy_ns"), number_at(host, "idle_ns"));
    assert_has(o.err, "  region gpu: ");
}

Test(calls, a_report_has_the_findings_so_far)
{
    struct outcome o = UNDER_SHIM(START, "launch block=8 n=3", "report", "launch n=4");
    assert_has(o.out, "warning: sub-warp-block");
    assert_has(o.out, "3 launches of 1 kernel");
    assert_has(o.out, "status=0");
    assert_number(o.report, "launches", 7);
}

Test(calls, a_report_says_why_there_is_none)
{
    assert_has(UNDER_SHIM("report").out, "not started CUDA yet\nstatus=0");
    assert_has(UNDER_SHIM(START, "fork do report").out, "not started CUDA yet\nstatus=0");
    assert_has(run((struct setup){.arguments = LIST("report"), .preload = ""}).out,
               "`warplint run -- PROGRAM`\nstatus=-1");
    assert_has(
        run((struct setup){.arguments = LIST(START, "report"), .variables = LIST("WARPLINT=0")})
            .out,
        "unset that\nstatus=-1");
    assert_has(UNDER_SHIM("ask question=99").out, "older than its caller");
}

Test(calls, a_report_names_cuda_that_is_out_of_sight)
{
    const char *apart = "visit library=libplugin.so apart=1 stay=1 call=use_cuda";
    assert_has(UNDER_SHIM(apart, "report").out, "without dlmopen or RTLD_DEEPBIND\nstatus=-1");
    struct outcome o = UNDER_SHIM(START, "launch", apart, "report n=2");
    cr_assert_eq(occurrences(o.out, "not checked: CUDA was started out of"), 2);
    cr_assert_eq(gap_count(&o, "unseen"), 1);
}

static struct outcome in_trouble(const char *trouble, const char *const *arguments)
{
    return run((struct setup){
        .arguments = arguments, .variables = LIST(trouble), .preload = "@ libtroubles.so"});
}

Test(calls, a_process_with_no_helper_reports_for_itself)
{
    struct outcome o = in_trouble("TROUBLE=no-threads", LIST(START, "launch block=8", "report"));
    assert_has(o.out, "warning: sub-warp-block");
}

/* Each of the hundred would take five seconds if the host waited for it. */
Test(calls, a_stuck_helper_holds_up_one_report_and_no_count)
{
    only_in_full_suite();
    struct outcome o =
        in_trouble("TROUBLE=hung-disk", LIST("span", START, "launch grid=0", "launch n=5",
                                             "report n=100", COUNTS, "_exit"));
    cr_assert_eq(occurrences(o.out, "slow log or disk\nstatus=-1"), 100);
    assert_has(o.out, "\"launches\":5,");
}

Test(calls, a_span_counts_each_kind_of_wait_once)
{
    static const struct {
        const char *calls;
        int waits;
    } cases[] = {
        {"sync s=1; devsync; record s=1; evsync", 3},
        {"copy to=pageable; copy from=pinned", 2},
        {"async s=1 to=pageable", 1},
        {"async s=1 to=pageable; sync s=1", 1},
        {"async s=1 to=pinned; sync s=1", 1},
        {"async s=1 from=pageable; sync s=1", 1},
        {"async s=1 from=pageable; async s=1 to=pinned; fill; churn; query s=1", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *counts = answer_in(
            UNDER_SHIM(START, "launch; devsync", "span", "launch s=1", cases[i].calls, COUNTS));
        cr_assert_eq(number_at(counts, "waits"), cases[i].waits, "%s", cases[i].calls);
        assert_number(counts, "launches", 1);
    }
}

Test(calls, a_span_counts_the_launches_of_all_threads)
{
    json_t *counts = answer_in(
        UNDER_SHIM("span traced=10", "init", "kernel", "launch threads=8 n=20000", COUNTS));
    assert_number(counts, "launches", 160000);
}

static double mean_us_in_span(struct outcome o)
{
    json_t *kernel = at(answer_in(o), "report.kernels.0");
    return (double)number_at(kernel, "gpu_ns") / 1e3 / (double)number_at(kernel, "launches");
}

/* As with a kernel of one fixed grid, in tests of several sizes. */
Test(calls, a_span_times_its_kernels_afresh)
{
    double longer_us =
        mean_us_in_span(UNDER_SHIM("init", "kernel us=20", "launch n=20000", "devsync", "span",
                                   "retime us=4000", "launch n=20", "devsync", SPAN_REPORT));
    cr_assert_float_eq(longer_us, 4000, 400, "%g", longer_us);
    double shorter_us =
        mean_us_in_span(UNDER_SHIM("init", "kernel us=2000", "launch n=300", "devsync", "span",
                                   "retime us=500", "launch n=8", "devsync", SPAN_REPORT));
    cr_assert_float_eq(shorter_us, 500, 100, "%g", shorter_us);
}

Test(calls, a_span_has_only_its_own_replays_of_a_graph)
{
    json_t *answer = answer_in(UNDER_SHIM(
        "init", "kernel", "stream s=1", "begin s=1", "launch s=1 n=2", "end s=1", "instantiate",
        "replay s=1 n=7", "span", "replay s=1 n=3", "end-graph", "devsync", SPAN_REPORT));
    assert_number(answer, "report.graph_kernels", 6);
    assert_number(answer, "report.kernels.0.graph_launches", 6);
}

Test(calls, a_capture_in_a_span_is_no_launch)
{
    json_t *answer = answer_in(UNDER_SHIM("init", "kernel", "stream s=1", "span", "launch s=1",
                                          "begin s=1", "launch s=1 n=2", "end s=1", SPAN_REPORT));
    assert_number(answer, "report.kernels.0.launches", 1);
    assert_number(answer, "report.kernels.0.graph_launches", 0);
}

static void assert_survives_a_storm(const char *host, const char *shim)
{
    setenv("SHIM_UNDER_TEST", shim, 1);
    struct outcome o = run((struct setup){
        .program = host,
        .arguments = LIST("span", "init", "kernel us=5", "stream s=1",
                          "begin s=1; launch s=1; end s=1; instantiate; replay s=1",
                          SPAN_REPORT " quietly=1",
                          "region threads=4 n=5 name=% do launch block=8 n=6; "
                          "launch grid=0; replay s=1; copy to=pageable; ask quietly=1; " SPAN_REPORT
                          " quietly=1; " COUNTS " quietly=1; span traced=5"),
        .variables = LIST("ASAN_OPTIONS=verify_asan_link_order=0")});
    cr_assert_eq(o.status, 0, "%s", o.err);
    assert_counts_agree(&o);
    assert_lacks(o.err, "runtime error");
}

Test(calls, from_many_threads_under_address_sanitizer)
{
    assert_survives_a_storm("host-address-sanitizer", other_shim("address"));
}

Test(calls, from_many_threads_under_thread_sanitizer)
{
    skip_without_thread_sanitizer();
    assert_survives_a_storm("host-thread-sanitizer", other_shim("thread"));
    assert_survives_a_storm("host-thread-sanitizer", built("../libwarplint.so"));
}

Test(calls, each_allocation_can_fail)
{
    only_in_full_suite();
    struct setup setup = {.arguments =
                              LIST("region name=a do init", "kernel", "launch block=8; devsync",
                                   "span traced=9", "launch block=8 n=6; copy to=pageable",
                                   "ask quietly=1", SPAN_REPORT " quietly=1", COUNTS),
                          .preload = "@ libfailing-malloc.so"};
    int failed = 0;
    for (bool reached = true; reached; failed += reached) {
        char buffer[64];
        struct text which = TEXT_IN(buffer);
        text_addf(&which, "FAIL_ALLOCATION=%d", failed + 1);
        setup.variables = LIST(buffer);
        struct outcome o = run(setup);
        cr_assert_eq(o.status, 0, "%s: %s", buffer, o.err);
        if (strstr(o.out, "\"inexact\":null"))
            assert_has(o.out, "\"launches\":6,\"waits\":6,");
        reached = strstr(o.err, "an allocation failed");
    }
    cr_assert_gt(failed, 30);
}
