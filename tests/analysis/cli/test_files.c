/* What the commands leave on the disk, and who can read it. */
#include "tests/support/scripts.h"

Test(cli_files, the_ending_of_the_output_sets_the_format_unless_one_is_named)
{
    struct outcome o =
        script("record r host " FAULTY "\n"
               "for name in a.html a.sarif a.json a.trace.json a.prom a.txt; do warplint report r "
               "--output $name; done\n"
               "grep -qi '<!doctype html' a.html; grep -q executionSuccessful a.sarif; grep -q "
               "traceEvents a.trace.json\n"
               "grep -q '^warplint_launches ' a.prom; warplint report a.json --full | cmp - a.txt\n"
               "warplint report r --format text --output b.html; cmp a.txt b.html");
    assert_status(o, 0);
}

Test(cli_files, only_metrics_and_suppressions_are_for_others_to_read)
{
    struct outcome o =
        script("umask 022; record r host " FAULTY
               "; touch old.html old.json linked; ln -s linked link.html\n"
               "for name in a.html old.html link.html a.json a.prom old.json; do warplint report r "
               "--output $name; done\n"
               "warplint report r --format html >piped; warplint suppress r --output s\n"
               "stat -c %a a.html old.html linked piped a.json a.prom old.json s | xargs");
    cr_assert_str_eq(o.out, "600 600 600 600 600 644 644 644\n", "%s", o.err);
}

Test(cli_files, runs_keep_ten_temporary_folders_and_those_in_use)
{
    struct outcome o =
        script("mkdir warplint-mine; mkfifo go ready\n"
               "warplint run -- sh -c 'echo $WARPLINT_DIR >ready; cat go' 2>/dev/null & busy=$(cat "
               "ready)\n"
               "for _ in {1..13}; do warplint run -- host " CLEAN " >/dev/null 2>last; done\n"
               "ls $(sed -n 's/.*reports are in //p' last)/*.json $busy >/dev/null; ls -d "
               "warplint-* | wc -l\n"
               "echo >go; wait; warplint clean; ls -d warplint-*");
    assert_status(o, 0);
    assert_has(o.out, "12\n");
    assert_has(o.out, "\nwarplint-mine\n");
    cr_assert_eq(occurrences(o.out, "warplint-"), 1, "%s", o.out);
}

Test(cli_files, a_killed_process_leaves_no_part_of_a_file)
{
    struct outcome o = script("for _ in 1 2 3; do record r host init 'kernel name=k% n=3000; "
                              "launch; unload' kernel 'background do launch' "
                              "'shell do until ls -l /proc/$PPID/fd | grep -q /r/; do :; done; "
                              "kill -9 $PPID' || true; done\n"
                              "warplint run --dir r -- host " CLEAN
                              " 'await path=r/*.json text=format' 'sleep us=300000' "
                              "'shell do touch $(ls r/*-$PPID-*.json).part' signal || true; ls r");
    assert_has(o.out, ".json");
    assert_lacks(o.out, ".part");
}
