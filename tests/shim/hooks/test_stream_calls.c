/* Every call that can put work in a stream is watched, or is left alone for a reason. */
#include <fnmatch.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "shim/hooks/hooks.h"
#include "tests/support/loops.h"

static const char *const watched[] = {
#define HOOK_FORM(symbol, ...) #symbol,
#include "shim/hooks/hooks.def"
};

static const struct {
    const char *names, *reason;
} ignored[] = {
    {"cuStream@(Get*|IsCapturing)", "It only asks."},
    {"cuOccupancy*", "It only asks."},
    {"cuStream@(SetAttribute|CopyAttributes)", "It changes a setting, and adds no work."},
    {"cuStreamUpdateCaptureDependencies?(_v2)", "It changes a graph, which is read later."},
    {"cuStreamAttachMemAsync", "It says who may touch managed memory, and moves none."},
    {"cuGraphUpload", "It does early what the graph's first launch would do."},
    {"cuMemcpy@([ADH]to[ADH]|[23]D|2DUnaligned)?(Async)", "It takes the 32-bit sizes of CUDA 3.1."},
    {"cuMemsetD?(2D)@(8|16|32)", "It takes the 32-bit sizes of CUDA 3.1."},
};

static bool is_watched(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        if (strcmp(watched[i], name) == 0)
            return true;
    return false;
}

static bool is_ignored(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ignored); i++) {
        char pattern[128];
        struct text text = TEXT_IN(pattern);
        text_addf(&text, "%s?(_ptsz)", ignored[i].names);
        if (fnmatch(pattern, name, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

/* Also those that name no stream, but work on the default one or on all of a context's. */
static void assert_sorted(const char *toolkit)
{
    struct text command = {0};
    text_addf(&command,
              "cc -E -P -D__CUDA_API_VERSION_INTERNAL \"%s/include/cuda.h\" | tr '\\n;' ' \\n' | "
              "grep -E 'CUstream\\b|CUlaunchConfig| cu(Memcpy|Memset|Launch|.*Ctx.*Event)' | "
              "sed -nE 's/.*CUresult +(cu\\w+) *\\(.*/\\1/p'",
              toolkit);
    FILE *names = popen(command.data, "r"); // NOLINT(cert-env33-c)
    int count = 0;
    for (char name[128]; fscanf(names, "%127s", name) == 1; count++)
        cr_expect_neq(is_watched(name), is_ignored(name), "%s must be either watched or ignored",
                      name);
    pclose(names);
    text_free(&command);
    cr_assert_gt(count, 200);
}

static void assert_fetched_headers_are_sorted(const char *toolkit)
{
    if (access(toolkit, F_OK) != 0)
        SKIP("there is no %s; `make test-reach` fetches it", toolkit);
    assert_sorted(toolkit);
}

Test(stream_calls, of_the_toolkit_are_all_sorted)
{
    assert_sorted("$(env/find-cuda.sh)");
}

Test(stream_calls, of_the_oldest_headers_are_all_sorted)
{
    assert_fetched_headers_are_sorted(".deps/cuda-headers-12.6/targets/x86_64-linux");
}

Test(stream_calls, of_the_newest_headers_are_all_sorted)
{
    assert_fetched_headers_are_sorted(".deps/cuda-headers-13/targets/x86_64-linux");
}

Test(stream_calls, a_recapture_is_a_capture)
{
    struct outcome o = HOST(START, "begin s=1 again=1", "launch s=1 n=3", "end s=1", "launch s=1");
    assert_number(o.report, "captured_launches", 3);
    assert_counts_agree(&o);
}

Test(stream_calls, no_event_enters_a_graphics_capture_and_no_launch_escapes_it)
{
    struct outcome o = HOST(START, "stream s=2 flags=0", "launch s=1", "begin s=1 graphics=1",
                            "launch s=1 n=9", "end s=1 graphics=1");
    cr_assert_eq(o.status, 0, "%s", o.err);
    assert_severity(o, "capture-escape", "none");
    cr_assert_eq(gap_count(&o, "unmodelled-work"), 1);
}

Test(stream_calls, unmodelled_work_is_listed_however_the_driver_is_reached)
{
    for (const char *const *init = LIST("init", "init via=dlsym"); *init; init++) {
        struct outcome o =
            HOST(*init, "stream s=1", "stall s=1 by=value", "stall by=prefetch",
                 "stall s=1 by=batch", "stall by=context", "attributed from=pageable");
        assert_lacks(o.out, "error");
        cr_assert_eq(gap_count(&o, "unmodelled-work"), 5);
    }
}

Test(stream_calls, host_functions_and_plain_copies_are_no_gap)
{
    struct outcome o =
        HOST(STREAMS(2), "stream s=3 flags=0", "launch s=1", "stall s=1", "launch s=1",
             "attributed s=1 to=pinned", "read-array s=1 to=pinned", "devsync");
    assert_lacks(o.out, "error");
    cr_assert_eq(gaps_in_calls(&o), 0, "%s", o.err);
}

Test(stream_calls, the_newer_copies_reach_the_sync_rules)
{
    for (const char *const *loop = LIST("launch s=1 n=600; attributed s=1 to=pinned; sync s=1",
                                        "launch s=1 n=600; read-array s=1 to=pinned; sync s=1");
         *loop; loop++) {
        struct outcome o = HOST(START, *loop);
        assert_severity(o, "hidden-sync", "warning");
    }
}

Test(stream_calls, no_stream_warning_follows_unmodelled_work)
{
    struct outcome o = HOST(STREAMS(9), "stall s=9", CHAINS(9, THIN), "devsync");
    cr_assert_str_neq(OVERSUBSCRIPTION(o), "warning");
}
