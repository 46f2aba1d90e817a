/* `warplint run`, and real launchers. */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

Test(run, reports_on_stderr_and_leaves_stdout_to_the_program)
{
    struct outcome o = script("warplint run -- host " FAULTY "; ls warplint-*/*.json >&2");
    assert_status(o, 0);
    cr_assert_str_eq(o.out, script("host " FAULTY).out);
    assert_has(o.err, "\nwarning: sub-warp-block: work <<<8448, 8>>>");
    assert_has(o.err, "reports are in ");
}

Test(run, gives_each_fix_once_under_one_summary)
{
    struct outcome o = script("warplint run -- host " FAULTY);
    cr_assert_eq(occurrences(o.err, "fix: "), 1, "%s", o.err);
    cr_assert_eq(occurrences(o.err, "50 launches of"), 1, "%s", o.err);
}

Test(run, findings_and_complaints_are_said_when_the_report_goes_elsewhere)
{
    struct outcome o =
        script("WARPLINT_DISABLE=nonsense warplint run --output shown -- host " FAULTY
               " 'launch block=2048'");
    assert_has(o.err, "warplint: error: invalid-launch");
    assert_has(o.err, "is not a rule");
    assert_has(o.err, "warplint: warning: sub-warp-block");
    assert_lacks(o.err, "fix: ");
}

Test(run, the_shim_logs_as_usual_if_asked_to_or_if_it_has_no_report)
{
    const char *const *command =
        LIST("WARPLINT_LEVEL=warning warplint run --output shown --",
             "WARPLINT_LOG=stderr warplint run --output shown --",
             "WARPLINT_FORMAT=json warplint run --output shown --",
             "warplint run -- env -u WARPLINT_DIR", "touch file; warplint run --dir file/r --");
    for (; *command; command++) {
        struct text text = {0};
        text_addf(&text, "%s host " FAULTY, *command);
        assert_has(script(text.data).err, "sub-warp-block");
        text_free(&text);
    }
}

Test(run, keeps_the_exit_status)
{
    assert_status(script("warplint run -- sh -c 'exit 7'"), 7);
    assert_status(script("warplint run --fail-on note -- host " FAULTY " '_exit status=5'"), 5);
    assert_status(script("warplint run -- host " CLEAN " 'signal number=9'"), 137);
    assert_status(script("trap '' CHLD; exec warplint run -- sh -c 'exit 7'"), 7);
    assert_status(script("touch plain; warplint run -- ./plain"), 126);
    struct outcome missing = script("warplint run -- no-such-program --format");
    assert_status(missing, 127);
    assert_has(missing.err, "cannot run no-such-program: No such file");
}

Test(run, gates_on_findings_and_on_silence)
{
    assert_status(script("warplint run --fail-on warning -- host " CLEAN), 0);
    assert_status(script("warplint run --fail-on warning -- host " FAULTY), 1);
    assert_status(script("warplint run --fail-on error -- host " FAULTY), 0);
    assert_status(script("warplint run --fail-on error -- true"), 1);
}

Test(run, says_why_nothing_was_seen_and_leaves_no_folder)
{
    struct outcome o = script("WARPLINT=0 warplint run -- host " FAULTY " >/dev/null; ls");
    assert_status(o, 0);
    assert_has(o.err, "no CUDA call was seen");
    assert_has(o.err, "WARPLINT is set");
    assert_has(o.err, "LD_PRELOAD");
    assert_lacks(o.out, "warplint-");
}

Test(run, keeps_what_was_preloaded_first_and_adds_itself_once)
{
    struct outcome o =
        script("LD_PRELOAD=libm.so.6 warplint run -- warplint run -- printenv LD_PRELOAD");
    cr_assert_eq(strncmp(o.out, "libm.so.6:/", 11), 0, "%s", o.out);
    cr_assert_eq(occurrences(o.out, "libwarplint.so"), 1);
}

Test(run, passes_signals_on_and_still_reports)
{
    struct outcome o =
        script("warplint run -- bash -c \"trap 'exit 9' TERM; host " FAULTY "; touch ready;"
               "    while sleep 0.01; do :; done\" &\n"
               "until [ -e ready ]; do sleep 0.01; done; kill -TERM $!; wait $!");
    assert_status(o, 9);
    assert_has(o.err, "\nwarning: sub-warp-block");
}

Test(run, an_interrupt_from_the_terminal_reaches_the_program_once)
{
    skip_without("script", "script -qec true /dev/null </dev/null");
    struct outcome o =
        script("echo \"trap 'echo caught >>log' INT; host " FAULTY "; touch ready\n"
               "    until [ -e log ]; do sleep 0.01; done; sleep 0.2; exit 4\" >program\n"
               "(until [ -e ready ]; do sleep 0.01; done; printf '\\003') |\n"
               "    script -qec 'exec warplint run -- bash program' /dev/null");
    assert_status(o, 4);
    cr_assert_str_eq(file_of(&o, "log"), "caught\n");
    assert_has(o.out, "reports are in");
}

Test(run, leaves_the_programs_signals_as_they_were)
{
    struct outcome with = script("trap '' HUP; warplint run -- grep '^Sig[BI]' /proc/self/status");
    cr_assert_str_eq(with.out, script("trap '' HUP; grep '^Sig[BI]' /proc/self/status").out);
}

Test(run, follows_children_that_move_or_outlive_it)
{
    json_t *report = script_json(
        "mkdir '100%p'; cd '100%p'; warplint run --dir kept/%r --wait 50 --format json -- "
        "sh -c \"exec >&2; cd /; host " CLEAN "; (sleep 0.3; RANK=1 host " FAULTY ") &\"\n"
        "test -d kept/0 -a -d kept/1");
    assert_number(report, "launches", 100);
    assert_size(report, "processes", 2);
}

Test(run, does_not_wait_for_a_daemon)
{
    struct outcome o = script("warplint run --wait 0 -- sh -c 'sleep 50 & echo $! >pid'\n"
                              "kill $(cat pid)");
    assert_status(o, 0);
    assert_has(o.err, "still running");
}

Test(run, leaves_out_the_reports_of_earlier_runs)
{
    json_t *report =
        script_json("record kept host " FAULTY "\n"
                    "WARPLINT_DIR=kept warplint run --format json --output merged -- host " CLEAN
                    " >&2; test $(ls kept | wc -l) = 2; cat merged");
    assert_number(report, "launches", 50);
    assert_size(report, "findings", 0);
}

Test(run, output_that_cannot_be_written_fails)
{
    struct outcome o = script("warplint run --output no/where -- host " CLEAN);
    assert_status(o, 2);
    assert_has(o.err, "cannot write no/where");
    assert_status(script("warplint run --output no/where -- sh -c 'exit 7'"), 7);
}

Test(run, a_folder_that_cannot_be_written_is_named_as_the_cause)
{
    const char *const cases[][2] = {
        {"touch file; warplint run --dir file/r -- host " CLEAN, "Not a directory"},
        {"(ulimit -f 0; warplint run --dir r -- true) 2>&1 | cat >&2", "File too large"},
        {"unshare -rm sh -c \"mount -t tmpfs -o ro x m; warplint run --dir m/r -- host " CLEAN "\"",
         "Read-only file system"},
        {"unshare -rm sh -c \"mount -t tmpfs -o size=4k x m; echo >m/full\n"
         "warplint run --dir m -- host " CLEAN "\"",
         "No space left"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (strstr(cases[i][0], "unshare"))
            skip_without("mounts of one's own", "unshare -rm mount -t tmpfs x .");
        struct text text = {0};
        text_addf(&text, "mkdir m; %s", cases[i][0]);
        struct outcome o = script(text.data);
        assert_status(o, 2);
        assert_has(o.err, "cannot write reports in ");
        assert_has(o.err, cases[i][1]);
        assert_lacks(o.err, "no CUDA call was seen");
    }
}

Test(run, two_at_once_in_one_folder_gate_on_their_own_reports)
{
    struct outcome o =
        script("warplint run --dir r --fail-on warning -- sh -c \"touch started; host " CLEAN
               " 'await path=go text=now'\" &\n"
               "until [ -e started ]; do sleep 0.01; done\n"
               "if warplint run --dir r --fail-on warning -- host " FAULTY "; then exit 9; fi\n"
               "echo now >go; wait $!");
    assert_status(o, 0);
}

Test(run, takes_in_runs_inside_it_and_processes_that_lost_its_mark)
{
    assert_status(script("warplint run --fail-on warning -- sh -c \"host " CLEAN
                         "; warplint run -- host " FAULTY "\""),
                  1);
    assert_status(script("warplint run --fail-on warning -- sh -c \"host " CLEAN
                         "; env -u WARPLINT_RUN host " FAULTY "\""),
                  1);
}

Test(run, reads_only_the_folders_that_its_pattern_can_make)
{
    for (const char *const *dir = LIST("util-90%", "90%%", "[a]*", "rank-%r", "%h-%p/x"); *dir;
         dir++) {
        struct text text = {0};
        text_addf(
            &text,
            "record other host " FAULTY "; mkdir -p p/a\n"
            "warplint run --dir 'p/%s' --fail-on warning -- sh -c \"cp other/* p/a; host " CLEAN
            "\"",
            *dir);
        struct outcome o = script(text.data);
        assert_status(o, 0);
        assert_has(o.err, "50 launches");
    }
}

Test(run, paths_may_start_with_a_tilde_and_end_in_a_carriage_return)
{
    struct outcome o =
        script("mkdir work tmp; cd work; echo 'sub-warp-block:*' >../s; cr=$'\\r'\n"
               "WARPLINT_SUPPRESS=\"~/s$cr\" warplint run --dir=~/a$cr --output=~/out$cr "
               "--fail-on=warning$cr -- host " FAULTY "\n"
               "WARPLINT_DIR=\"~/b$cr\" warplint run -- host " CLEAN "\n"
               "TMPDIR=\"~/tmp$cr\" warplint run -- host " CLEAN "\n"
               "warplint suppress --output=~/new$cr --binaries=~/a '~/a' ../b$cr\n"
               "ls ../out ../new ../{a,b,tmp/*}/*.json; test -z \"$(ls)\"");
    assert_status(o, 0);
}

Test(run, starts_a_program_with_address_sanitizer)
{
    skip_without("AddressSanitizer", "ASAN_OPTIONS= host-address-sanitizer");
    assert_status(
        script("printf 'int main(void) { return 0; }' | cc -fsanitize=address -xc - -o app\n"
               "ASAN_OPTIONS=detect_leaks=0 warplint run -- ./app"),
        0);
    assert_has(script("ASAN_OPTIONS=a=1 warplint run -- printenv ASAN_OPTIONS").out, "=0:a=1\n");
}

Test(run, an_interrupt_ends_a_loop_round_it_after_the_report)
{
    skip_without("script", "script -qec true /dev/null </dev/null");
    struct outcome o = script("echo \"host " FAULTY "; echo >>turns; exec sleep 20\" >program\n"
                              "echo 'for how in \"sh program\" \"sh -c echo>>turns\"; do warplint "
                              "run -- $how; done' >loop\n"
                              "(until [ -e turns ]; do sleep 0.01; done; printf '\\003') |\n"
                              "    script -qec 'exec bash loop' /dev/null");
    cr_assert_str_eq(file_of(&o, "turns"), "\n");
    assert_has(o.out, "reports are in");
}

Test(run, the_program_does_not_outlive_a_run_that_is_killed)
{
    struct outcome o = script(
        "{ warplint run -- sh -c 'echo $PPID >pid; sleep 5 >&-; echo survived' || :; } | cat &\n"
        "until [ -s pid ]; do sleep 0.01; done; kill -KILL $(cat pid); wait");
    assert_status(o, 0);
    assert_lacks(o.out, "survived");
}

/* Rank 1 has the fault. Rank 3 is killed once it has a report and the others have ended. */
static void check_job(const char *launcher)
{
    struct text text = {0};
    text_addf(&text,
              "cat >rank <<'END'\n"
              "rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\n"
              "case $rank in\n"
              "1) host " FAULTY " ;;\n"
              "3) until [ -e done0 -a -e done1 -a -e done2 ]; do sleep 0.01; done\n"
              "   exec host " CLEAN " \"await path=job/*-$$-*.json text=work\" signal ;;\n"
              "*) host " CLEAN " ;;\n"
              "esac; touch done$rank\n"
              "END\n"
              "if warplint run --dir job -- %s -n 4 sh rank >&2; then exit 9; fi\n"
              "warplint report job --format json --output merged; warplint report job",
              launcher);
    struct outcome o = script(text.data);
    assert_status(o, 0);
    assert_has(o.out, "only in rank 1");
    json_t *report = json_loads(file_of(&o, "merged"), 0, NULL);
    assert_size(report, "processes", 4);
    assert_size(report, "findings", 1);
    assert_string(report, "findings.0.ranks", "1");
    size_t i;
    json_t *process;
    json_array_foreach (at(report, "processes"), i, process)
        cr_assert_eq(json_is_true(at(process, "complete")), number_at(process, "rank") != 3);
    cr_assert_eq(occurrences(o.out, "incomplete"), 1);
}

Test(run, open_mpi_job_with_a_faulty_rank_and_a_killed_one)
{
    only_in_full_suite();
    skip_without("Open MPI", "command -v mpirun.openmpi");
    check_job("mpirun.openmpi --allow-run-as-root --oversubscribe -x LD_PRELOAD -x WARPLINT_DIR "
              "--mca oob_tcp_if_include lo");
}

Test(run, mpich_job_with_a_faulty_rank_and_a_killed_one)
{
    skip_without("MPICH", "command -v mpiexec.hydra");
    check_job("mpiexec.hydra -localhost 127.0.0.1");
}

Test(run, rank_and_job_come_from_the_launcher)
{
    const struct {
        const char *const *variables;
        int rank;
        const char *job;
    } cases[] = {
        {LIST("RANK=3", "TORCHELASTIC_RUN_ID=exp7"), 3, "exp7"},
        {LIST("RANK=0", "TORCHELASTIC_RUN_ID=none"), 0, NULL},
        {LIST("OMPI_COMM_WORLD_RANK=5", "PMIX_NAMESPACE=prterun-a-1"), 5, "prterun-a-1"},
        {LIST("PMI_RANK=6"), 6, NULL},
        {LIST("SLURM_PROCID=7", "SLURM_JOB_ID=812"), 7, "812"},
        {LIST("SLURM_PROCID=1", "SLURM_JOB_ID=812", "RANK=9", "TORCHELASTIC_RUN_ID=x"), 9, "812"},
        {LIST("JOB_COMPLETION_INDEX=2", "JOB_NAME=train"), 2, "train"},
        {LIST("RANK=first", "PMI_RANK=4"), 4, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *report =
            run((struct setup){.arguments = LIST("init"), .variables = cases[i].variables}).report;
        assert_number(report, "process.rank", cases[i].rank);
        if (cases[i].job)
            assert_string(report, "process.job", cases[i].job);
        else
            cr_assert(json_is_null(at(report, "process.job")));
    }
}

Test(run, containers_with_one_host_name_and_pid_keep_their_reports_apart)
{
    skip_without("namespaces", "unshare -rupf true");
    json_t *report = script_json(
        "for i in 1 2 3 4; do JOB_COMPLETION_INDEX=0 unshare -rupf sh -c \"\n"
        "    hostname train-0\n"
        "    WARPLINT_DIR=volume LD_PRELOAD=$SHIM exec host " CLEAN "\" >&2 & done; wait\n"
        "warplint report volume --format json");
    assert_size(report, "processes", 4);
    assert_number(report, "processes.0.pid", 1);
    assert_number(report, "processes.3.pid", 1);
    assert_string(report, "processes.0.job", "train");
}

Test(run, the_ready_settings_work)
{
    struct outcome staging = script("set -a; . $TREE/env/settings/staging.env\n"
                                    "LD_PRELOAD=$SHIM host " FAULTY " >/dev/null\n"
                                    "cat warplint-reports/*.log; warplint report warplint-reports");
    assert_status(staging, 0);
    cr_assert_str_eq(staging.err, "");
    assert_has(staging.out, "\"type\":\"finding\"");
    assert_lacks(staging.out, "complaint");
    struct outcome ci = script("set -a; . $TREE/env/settings/ci.env\n"
                               "warplint run --fail-on warning -- host " FAULTY);
    assert_status(ci, 1);
    assert_lacks(ci.err, "ignored");
}
