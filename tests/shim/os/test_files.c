/* Disks, folders and pipes that fail, and other people's files. */
#include <unistd.h>

#include "analysis/base/text.h"
#include "shim/os/files.h"
#include "tests/support/harness.h"

#define IN_TIME(text) "await path=reports/*.json seconds=5 text=" text

/* Runs the host once `script` has mounted something on its report folder, in a private namespace.
 */
static struct outcome on_mount(const char *script, const char *const *commands)
{
    struct text command = {0};
    text_addf(&command, "mkdir reports && %s && echo mounted && exec \"$0\" \"$@\"", script);
    const char *arguments[16] = {"-Urm", "/bin/sh", "-c", command.data, built("host")};
    for (size_t i = 0; commands[i]; i++)
        arguments[5 + i] = commands[i];
    struct outcome o = run((struct setup){.program = "/usr/bin/unshare", .arguments = arguments});
    text_free(&command);
    if (!strstr(o.out, "mounted"))
        SKIP("file systems cannot be mounted here: %s", o.err);
    cr_assert_eq(o.status, 0, "%s", o.err);
    assert_lacks(o.out, "error");
    return o;
}

Test(files, a_full_disk_costs_one_line_and_reports_resume_when_there_is_room)
{
    struct outcome o = on_mount(
        "mount -t tmpfs -o size=64k none reports && head -c 64k /dev/zero > reports/filler",
        LIST("init", "kernel", "launch n=3", "await path=stderr text=space", "sleep us=500000",
             "shell do ls reports && rm reports/filler", IN_TIME("\"launches\":3,"),
             "sleep us=100000", "shell do ls reports | grep unsaved; true"));
    cr_assert_eq(occurrences(o.err, "No space left on device; carrying on"), 1, "%s", o.err);
    assert_has(o.out, ".json.unsaved\n");
    cr_assert_eq(occurrences(o.out, ".json"), 1, "%s", o.out);
}

Test(files, a_read_only_folder)
{
    struct outcome o =
        on_mount("mount -t tmpfs -o ro none reports", LIST("init", "kernel", "launch block=8"));
    cr_assert_eq(occurrences(o.err, "Read-only file system; carrying on"), 1, "%s", o.err);
    assert_has(o.err, "1 launch of");
    assert_lacks(o.err, "report:");
}

/* At half a second for each error, the watchdog would end it. */
Test(files, a_disk_that_hangs_holds_the_host_once)
{
    only_in_full_suite();
    struct outcome o = run_unharmed(
        (struct setup){.arguments = LIST("init", "kernel name=k% n=200; launch grid=0; launch"),
                       .variables = LIST("TROUBLE=hung-disk"),
                       .preload = "@ libtroubles.so"});
    cr_assert_eq(o.status, 0);
}

static struct outcome killed_after(const char *const *commands, const char *variable)
{
    struct outcome o = run((struct setup){.arguments = commands, .variables = LIST(variable)});
    cr_assert_eq(o.status, 128 + 9);
    assert_lacks(o.out, "await");
    cr_assert(json_is_false(at(o.report, "complete")));
    return o;
}

/* The second launches bring no finding, so only the clock makes a report of them. */
Test(files, after_sigkill_the_report_is_at_most_five_seconds_behind)
{
    only_in_full_suite();
    struct outcome o = killed_after(LIST("init", "kernel", "launch grid=0", "launch n=1234",
                                         IN_TIME("\"launches\":1234,"), "launch grid=0",
                                         IN_TIME("\"refused_launches\":2,"), "signal"),
                                    NULL);
    assert_number(o.report, "launches", 1234);
}

Test(files, a_slow_reader_of_the_log_does_not_hold_the_report_back)
{
    struct outcome o = killed_after(LIST("slow-stderr", "init", "kernel", "launch n=10000",
                                         IN_TIME("dropped-log-lines"), "signal"),
                                    "WARPLINT_LEVEL=launch");
    cr_assert_lt(gap_count(&o, "dropped-log-lines"), 10000, "the pipe took some");
}

/* The harness fails on any report that does not parse. */
Test(files, a_kill_while_a_large_report_is_written_leaves_a_whole_one)
{
    struct outcome o = killed_after(
        LIST("init", "kernel name=k% n=3000; launch; unload", "kernel", "background do launch",
             "await path=reports/*.json text=\"k1\"",
             "shell do until ls -l /proc/$PPID/fd | grep -q reports/; do :; done; kill -9 $PPID"),
        NULL);
    assert_number(o.report, "kernels.0.launches", 1);
}

Test(files, a_named_pipe_that_nobody_opens_or_reads)
{
    struct outcome closed =
        HOST_WITH("WARPLINT_LOG=pipe", "shell do mkfifo pipe", "init", "kernel", "launch grid=0");
    assert_has(closed.err, "using stderr");
    struct outcome unread = run((struct setup){
        .program = "/bin/sh",
        .arguments = LIST("-c",
                          "mkfifo pipe && exec \"$0\" init kernel 'launch n=5000' "
                          "'await path=reports/*.json text=dropped-log-lines' 3<>pipe",
                          built("host")),
        .variables = LIST("WARPLINT_LOG=pipe", "WARPLINT_LEVEL=launch")});
    assert_counts_agree(&unread);
}

Test(files, a_file_that_gets_the_number_of_stderr_gets_no_log)
{
    struct outcome closed =
        HOST("init", "open after-closing=2 path=data cloexec=1", "kernel", "launch grid=0");
    cr_assert_str_eq(file_of(&closed, "data"), "");
    struct outcome never_open = run((struct setup){
        .program = "/bin/sh",
        .arguments = LIST("-c", "exec \"$0\" 'open path=data' init kernel 'launch grid=0' 2>&-",
                          built("host"))});
    cr_assert_str_eq(file_of(&never_open, "data"), "");
    cr_assert_gt(gap_count(&never_open, "dropped-log-lines"), 0);
}

Test(files, the_log_follows_a_redirection_of_stderr)
{
    struct outcome o = HOST("init", "open after-closing=2 path=mine", "kernel", "launch grid=0");
    assert_has(file_of(&o, "mine"), "error: invalid-launch");
}

/* The helper keeps the unread pipe open for a second, and meanwhile the host looks. */
Test(files, a_closed_stdout_does_not_lead_into_the_shims_files)
{
    struct outcome o = run((struct setup){
        .program = "/bin/sh",
        .arguments =
            LIST("-c",
                 "mkfifo pipe && exec \"$0\" init kernel 'launch n=5000' 'sleep us=400000' "
                 "'shell do readlink /proc/$PPID/fd/1 > found' 3<>pipe >&-",
                 built("host")),
        .variables = LIST("WARPLINT_LOG=pipe", "WARPLINT_LEVEL=launch")});
    cr_assert_str_eq(file_of(&o, "found"), "");
}

Test(files, links_planted_in_the_report_folder_are_not_followed)
{
    struct outcome o = UNDER_SHIM(
        "rewrite path=code", "init", "kernel", "launch grid=0",
        "shell do cd reports; r=$(ls *.json); for f in $r $r.part $r.code $r.code.part; do "
        "ln -sf ../victim $f; done; echo mine > ../victim",
        "kernel file=code name=copied", "launch");
    cr_assert_str_eq(file_of(&o, "victim"), "mine\n");
    cr_assert(json_is_true(at(o.report, "complete")));
}

Test(files, every_file_is_private_whatever_the_umask)
{
    struct outcome o = run((struct setup){
        .program = "/bin/sh",
        .arguments = LIST("-c",
                          "umask 0; \"$0\" 'rewrite path=code' init 'kernel file=code' launch "
                          "> /dev/null; stat -c %a log reports/*",
                          built("host")),
        .variables = LIST("WARPLINT_LOG=log")});
    cr_assert_str_eq(o.out, "600\n600\n600\n");
}

/* Setgid is as privileged to the loader as setuid, and leaves the build's folders readable. */
Test(files, a_privileged_program_ignores_every_setting)
{
    struct outcome o = run((struct setup){
        .program = "/bin/sh",
        .arguments =
            LIST("-c",
                 "cp \"$0\" host && chgrp 65534 host && chmod 2700 host && chmod g+x host && "
                 "./host surroundings init kernel 'launch block=8'",
                 built("host-with-shim")),
        .variables = LIST("WARPLINT=0", "WARPLINT_LOG=log", "WARPLINT_LEVLE=note",
                          "WARPLINT_SUPPRESS=rules"),
        .preload = ""});
    if (!strstr(o.out, "secure=1"))
        SKIP("a setgid program cannot be made here: it takes root, and no nosuid mount");
    assert_has(o.err, "warning: sub-warp-block");
    assert_lacks(o.err, "WARPLINT");
    cr_assert_null(file_of(&o, "log"));
    cr_assert_null(o.report);
}

/* Otherwise a process that is killed during its first report would leave a part of it. */
Test(files, the_first_in_a_new_folder_has_no_name_until_it_is_whole)
{
    struct text path = {0};
    text_addf(&path, "%s/report", new_folder());
    struct replacement old = replacement_begin(path.data);
    replacement_end(&old);
    if (!old.is_unnamed)
        SKIP("this file system has no files without a name");
    text_add(&path, "s/new/report");
    struct replacement first = replacement_begin(path.data);
    cr_assert_neq(access(first.temporary.data, F_OK), 0);
    cr_assert_eq(replacement_end(&first), 0);
    cr_assert_eq(access(path.data, F_OK), 0);
}
