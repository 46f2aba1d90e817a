/* What `warplint run` says while its program runs. A program that awaits a message proves it live.
 */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

#define IMPATIENT "export WARPLINT_THRESHOLDS=hang-seconds=1\n"
#define HANGS "init 'kernel name=spin us=900000000' launch"
/* The patience is only so that a test which fails also ends. */
#define AWAIT(text) " 'await path=err seconds=30 text=" text "'"
#define REFUSED "init kernel 'launch block=2048'"

static char *said_by(const char *text)
{
    struct outcome o = script(text);
    assert_status(o, 0);
    assert_lacks(o.out, "await path");
    return file_of(&o, "err");
}

Test(live_messages, eight_ranks_with_one_fault_give_one_brief_message)
{
    char *err = said_by(
        "cat >job <<'END'\n"
        "for rank in {0..7}; do RANK=$rank host " FAULTY
        " 'launch block=2048'" AWAIT("sub-warp-block") " & done; wait\n"
                                                       "END\n"
                                                       "warplint run --dir new/%r -- bash job "
                                                       "2>err; test -z \"$(find . -name '.w*')\"");
    cr_assert_eq(occurrences(err, "\nwarplint: warning: sub-warp-block: work <<<8448, 8>>>"), 1,
                 "%s", err);
    cr_assert_eq(occurrences(err, "\nwarplint: error: invalid-launch"), 1, "%s", err);
    cr_assert_eq(occurrences(err, "warplint report /"), 1, "%s", err);
    assert_has(err, ", first in rank ");
    cr_assert_eq(occurrences(err, "fix: "), 2, "%s", err);
    assert_has(err, "in ranks 0-7");
}

Test(live_messages, a_hang_is_said_while_it_lasts_and_stdout_stays_json)
{
    struct outcome o = script(IMPATIENT "warplint run --format json -- sh -c \"host " HANGS AWAIT(
        "gpu-hang") " >host.out\" 2>err");
    assert_lacks(file_of(&o, "host.out"), "await path");
    assert_string(json_loads(o.out, 0, NULL), "findings.0.rule", "gpu-hang");
    assert_has(file_of(&o, "err"), "\nwarplint: warning: gpu-hang: spin <<<");
    assert_lacks(file_of(&o, "err"), "\033");
}

Test(live_messages, a_hang_that_ends_and_comes_back_is_said_again)
{
    only_in_full_suite();
    char *err = said_by(IMPATIENT "cat >job <<'END'\n"
                                  "host init 'kernel name=spin us=3000000' launch devsync" AWAIT(
                                      "ended") " launch devsync\n"
                                               "END\n"
                                               "warplint run -o shown -- bash job 2>err");
    cr_assert_eq(occurrences(err, "warning: gpu-hang: spin"), 2, "%s", err);
    cr_assert_eq(occurrences(err, "gpu-hang has ended: the stream went on after"), 2, "%s", err);
}

/* Runs `command` in a terminal of 60 columns and 6 rows, and prints all that it has shown. */
static char *on_a_screen(const char *command)
{
    skip_without("tmux", "command -v tmux");
    struct text text = {0};
    text_addf(
        &text,
        IMPATIENT
        "cat >inside <<'END'\n%s\nEND\n"
        "trap 'tmux -S socket kill-server' EXIT\n"
        "tmux -u -S socket -f /dev/null new -d -x 60 -y 6 'bash inside; touch ended; sleep 60'\n"
        "show() { tmux -S socket capture-pane -p -J -S -; }\n"
        "for _ in {1..600}; do show | grep -q details && break; sleep 0.05; done\n"
        "echo details >err\n"
        "until [ -e ended ] && show | grep -q 'reports are'; do sleep 0.05; done; show",
        command);
    struct outcome o = script(text.data);
    assert_status(o, 0);
    text_free(&text);
    return o.out;
}

Test(live_messages, a_progress_bar_keeps_its_row_and_its_cursor)
{
    char *shown = on_a_screen(
        "cat >job <<'JOB'\n"
        "seq 9; printf '\\r 10%% |#    |\\r 40%% |##   |'\n"
        "host init 'kernel name=等等等等等等等等等等等等等等等等等等等等 us=900000000' launch"
        " 'await path=err text=details' >/dev/null\n"
        "echo ' and on'\n"
        "JOB\n"
        "warplint run -o shown -- bash job");
    assert_has(shown, "\n9\nwarplint: warning: gpu-hang: 等");
    assert_has(shown, "not known to have finished\n");
    assert_has(shown, "\n 40% |##   | and on\n");
    cr_assert(strstr(shown, "warplint report") < strstr(shown, "40%"), "%s", shown);
}

Test(live_messages, names_stay_text)
{
    char *err = said_by("warplint run -o shown -- host init $'kernel name=a\\033[2Jb' "
                        "'launch block=8 n=50' 2>err");
    assert_has(err, "a\\x1b[2Jb");
    assert_lacks(err, "\033");
}

Test(live_messages, suppressed_findings_are_not_said)
{
    char *err =
        said_by("echo 'sub-warp-block:work' >s\n"
                "WARPLINT_SUPPRESS=s warplint run -o shown -- env -u WARPLINT_SUPPRESS host " FAULTY
                " 'launch block=2048' 2>err");
    assert_has(err, "invalid-launch");
    assert_lacks(err, "sub-warp-block");
}

Test(live_messages, a_log_in_sight_replaces_them_and_one_in_a_file_does_not)
{
    const struct {
        const char *variables;
        size_t warnings, fixes;
    } cases[] = {
        {"WARPLINT_LEVEL=warning", 1, 1},
        {"WARPLINT_LEVEL=error", 0, 0},
        {"WARPLINT_LOG=stderr", 1, 1},
        {"WARPLINT_LOG=log", 1, 0},
        {"WARPLINT_LOG=log WARPLINT_LEVEL=error", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        text_addf(&text, "%s warplint run -o shown -- host " FAULTY " 2>err", cases[i].variables);
        char *err = said_by(text.data);
        cr_assert_eq(occurrences(err, "warning: sub-warp-block"), cases[i].warnings, "%s\n%s",
                     text.data, err);
        cr_assert_eq(occurrences(err, "fix: "), cases[i].fixes, "%s\n%s", text.data, err);
        text_free(&text);
    }
}

Test(live_messages, a_process_that_cannot_reach_the_run_logs_its_own_errors)
{
    char *err = said_by(
        "mkdir r; warplint run --dir r -o shown -- env WARPLINT_DIR=$PWD/other host " REFUSED
        " 2>err");
    cr_assert_eq(occurrences(err, "error: invalid-launch"), 1, "%s", err);
    assert_has(err, "fix: ");
}

Test(live_messages, many_warnings_are_cut_short_but_hide_no_hang)
{
    char *err = said_by(IMPATIENT "warplint run -o shown -- host init 'kernel k=% name=k% n=30; "
                                  "launch k=% block=8; launch k=% block=8'"
                                  " 'kernel k=40 name=spin us=900000000'" AWAIT(
                                      "further") " 'launch k=40'" AWAIT("gpu-hang") " 2>err");
    cr_assert_eq(occurrences(err, "warning: sub-warp-block"), 20, "%s", err);
    cr_assert_eq(occurrences(err, "further warnings"), 1, "%s", err);
}

Test(live_messages, bad_notices_are_passed_over)
{
    char *err = said_by("cat >job <<'END'\n"
                        "cd r/.warplint-run-*; mkfifo 0-0.notice; echo '{' >1-0.notice\n"
                        "echo '{\"findings\":[7]}' >2-0.notice; echo '[]' >3.notice\n"
                        "echo '{\"findings\":[{\"rule\":1}]}' >4-0.notice; host " REFUSED "\n"
                        "END\n"
                        "mkdir r; warplint run --dir r -o shown -- bash -e job 2>err");
    cr_assert_eq(occurrences(err, "warplint: "), 2 + occurrences(err, "details follow"), "%s", err);
    assert_has(err, "invalid-launch");
}

Test(live_messages, the_program_may_make_or_clear_the_folder_of_reports)
{
    assert_status(script("warplint run --dir out/r -- mkdir out"), 0);
    char *err =
        said_by("mkdir r; warplint run --dir r -o shown -- bash -c \"rm -r r; mkdir r\n"
                "until [ -e r/.warplint-run-* ]; do sleep 0.05; done; host " FAULTY "\" 2>err");
    assert_has(err, "warning: sub-warp-block");
}

Test(live_messages, a_stderr_that_is_gone_costs_the_program_nothing)
{
    assert_status(script("mkfifo gone; : <gone & exec 3>gone; wait\n"
                         "warplint run -- sh -c \"host " REFUSED "; sleep 0.6; exit 7\" 2>&3"),
                  7);
}
