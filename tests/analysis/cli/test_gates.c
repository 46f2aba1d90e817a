/* A gate does not pass on a report that is known to lack something. */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

/* The limit on a file's size stands in for a full disk, and needs no privilege. */
#define FULL(commands) "(ulimit -f 0; host " commands ") 2>&1 | cat >/dev/null"
#define BROKEN "init kernel launch 'launch grid=0'"

static void assert_refused(const char *text, const char *words)
{
    struct outcome o = script(text);
    assert_status(o, 2);
    assert_has(o.err, words);
}

Test(gates, a_process_that_could_save_no_report)
{
    struct outcome o = script("echo \"host " CLEAN "; " FULL(
        BROKEN) "\" >job\n"
                "warplint run --dir r --fail-on error --output out.sarif -- bash job || echo "
                "run=$?\n"
                "warplint report r --fail-on error >/dev/null || echo report=$?\n"
                "warplint report r --output saved.json || true\n"
                "warplint report saved.json --fail-on error >/dev/null || echo saved=$?\n"
                "record old host " CLEAN
                "; warplint diff old saved.json >/dev/null || echo diff=$?\n"
                "grep -o 'executionSuccessful[^,]*' out.sarif");
    assert_has(o.out, "run=2\nreport=2\nsaved=2\ndiff=2\n");
    assert_has(o.out, "false");
    assert_has(o.err, "could not save all of its report");
}

Test(gates, a_report_that_a_full_disk_froze_before_its_error)
{
    skip_without("prlimit", "command -v prlimit");
    assert_refused("record r host init kernel launch 'await path=r/*.json text=\"launches\":1,' "
                   "'shell do prlimit --fsize=0 --pid $PPID' 'launch grid=0' || true\n"
                   "warplint report r/*.json --fail-on error",
                   "findings may be missing: 1 report could not be saved");
}

Test(gates, a_folder_that_takes_not_even_a_mark)
{
    skip_without("mounts of one's own", "unshare -rm mount -t tmpfs x .");
    assert_refused(
        "mkdir m; echo \"host " CLEAN "; mount -o remount,ro m; host " BROKEN "\" >job\n"
        "unshare -rm sh -c 'mount -t tmpfs x m; warplint run --dir m --fail-on error -- sh job'",
        "findings may be missing");
}

Test(gates, kernels_beyond_the_table_may_hide_a_warning_but_no_error)
{
    only_in_full_suite();
    struct outcome o = script(
        "record r host init 'kernel name=k% n=17000; launch; unload' kernel 'launch block=8 n=50'\n"
        "WARPLINT_SUPPRESS=<(echo '*:*') warplint report r --fail-on warning >/dev/null || echo "
        "warning=$?\n"
        "warplint report r --fail-on error >/dev/null");
    assert_status(o, 0);
    assert_has(o.out, "warning=2");
    assert_has(o.err, "launches were counted but not analysed");
}

Test(gates, a_rank_between_others_that_left_no_report)
{
    assert_refused("for rank in 0 2; do RANK=$rank record r host " CLEAN "; done\n"
                   "warplint report r --fail-on error",
                   "no report from rank 1");
}

Test(gates, a_wrong_suppression_file_is_bad_input_whatever_was_found)
{
    assert_refused("record r host " FAULTY
                   "; echo smal-grid:k >s; WARPLINT_SUPPRESS=s warplint report r --fail-on warning",
                   "did you mean");
}

Test(gates, what_no_run_could_check_is_no_loss)
{
    assert_status(script("WARPLINT_TIMING=0 warplint run --fail-on note -- host " CLEAN), 0);
}

#define TWO_SUSPECTS(last) \
    "init 'kernel k=1 name=good' 'kernel k=2 name=bad us=" last "' 'launch k=2' 'launch k=1'"

Test(gates, suppress_accepts_no_failure_whose_kernel_is_unknown)
{
    const char *const runs[] = {
        "record r host " TWO_SUSPECTS("50000 fault=700") " 'sleep us=400000'",
        "record r host " TWO_SUSPECTS("50000 fault=700") " devsync",
        "WARPLINT_THRESHOLDS=hang-seconds=1 record r host " TWO_SUSPECTS(
            "900000000") " 'await path=r/*.json text=gpu-hang'",
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        struct text text = {0};
        text_addf(&text, "%s; warplint suppress r; warplint report r >&2", runs[i]);
        struct outcome o = script(text.data);
        assert_lacks(o.out, "kernel-fault");
        assert_lacks(o.out, "gpu-hang");
        assert_has(o.err, "1 failure got no line");
        assert_lacks(o.err, "gpu-hang: bad");
        text_free(&text);
    }
}

Test(gates, suppress_names_the_kernel_once_it_is_known)
{
    struct outcome o = script("WARPLINT_TRACE_FAULTS=1 record r host " TWO_SUSPECTS(
        "50000 fault=700") " devsync\n"
                           "warplint suppress r | tee s; WARPLINT_SUPPRESS=s warplint report r "
                           "--fail-on error");
    assert_status(o, 0);
    assert_has(o.out, "\nkernel-fault:bad ");
}
