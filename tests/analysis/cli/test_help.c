/* The help, and the options that all commands share. */
#include "tests/support/scripts.h"

Test(help, lists_commands_in_the_order_of_use)
{
    const char *rest = CLI("--help").out;
    for (const char *const *name =
             LIST("\n  run ", "\n  report ", "\n  diff ", "\n  clean ", "warplint run -- ");
         *name; name++) {
        assert_has(rest, *name);
        rest = strstr(rest, *name);
    }
    cr_assert_str_eq(CLI("help").out, CLI("-h").out);
}

Test(help, of_a_command_has_its_options_and_examples)
{
    struct outcome o = CLI("help", "report");
    assert_has(o.out, "-o, --output FILE");
    assert_has(o.out, "Examples:\n  warplint report ");
    cr_assert_str_eq(o.out, CLI("report", "--help").out);
    assert_status(CLI("help", "reprot"), 2);
    assert_has(CLI("help", "reprot").err, "did you mean report?");
    assert_has(CLI("help", "small-grid").err, "warplint explain small-grid");
}

/* Options are read in order, so one that is wrong is refused before a last --help is seen. */
Test(help, fits_80_columns_and_its_examples_use_options_that_exist)
{
    struct outcome o =
        script("for command in '' $(warplint -h | awk '/^  [a-z]/ && $1 != \"warplint\" { print $1 "
               "}'); do\n"
               "    warplint help $command\n"
               "done >all; awk 'length > 80' all >&2\n"
               "grep '^  warplint' all | sed -E 's/ (--|[|>]) .*//' | while read -r example; do\n"
               "    eval \"$example --help\" >/dev/null; echo $example\n"
               "done");
    assert_status(o, 0);
    cr_assert_str_eq(o.err, "");
    assert_has(o.out, "warplint occupancy --arch");
}

Test(help, short_options_are_the_long_ones_but_not_the_programs)
{
    assert_has(CLI("-V").out, "warplint 0.");
    cr_assert_str_eq(CLI("report", "-V").out, CLI("--version").out);
    assert_number(script_json("warplint report " RECORDED_JOB " -o a.json; cat a.json"), "launches",
                  11520);
    assert_has(script("warplint suppress -os " RECORDED_JOB "; cat s").out, "hidden-sync:");
    assert_has(script("warplint run echo -V -o --color").out, "-V -o --color\n");
    assert_has(CLI("report", "-o").err, "-o needs a value");
    assert_has(CLI("report", "--help=me").err, "--help takes no value");
    assert_has(CLI("-o", "x", "report").err, "no option -o comes before a command");
}

Test(help, color_overrides_the_terminal_and_no_color)
{
    for (const char *const *command = LIST(
             "warplint report --color always " RECORDED_JOB,
             "warplint report --color " RECORDED_JOB, "warplint report " RECORDED_JOB " --color",
             "NO_COLOR=1 warplint --color=always report " RECORDED_JOB);
         *command; command++)
        assert_has(script(*command).out, "\033[1;33mwarning:");
    assert_lacks(script("warplint report --color=always --format json " RECORDED_JOB).out, "\033");
    assert_status(CLI("schema", "--color=red"), 2);
    skip_without("script", "script -qec true /dev/null </dev/null");
    struct outcome o = script("export TERM=xterm NO_COLOR=; for when in auto never; do\n"
                              "script -qec \"warplint report --color $when " RECORDED_JOB
                              "\" /dev/null >$when; done </dev/null");
    assert_has(file_of(&o, "auto"), "\033[");
    assert_lacks(file_of(&o, "never"), "\033[");
}

/* The report comes through a pipe, over a second after the merge has opened it. */
#define SLOW_MERGE                                              \
    "export TERM=xterm; record r host " CLEAN "; mkfifo slow\n" \
    "{ sleep 1.1; cat r/*.json; } >slow &\n"

Test(help, a_long_merge_shows_its_progress_only_on_a_terminal)
{
    cr_assert_str_eq(script(SLOW_MERGE "warplint report slow").err, "");
    skip_without("script", "script -qec true /dev/null </dev/null");
    struct outcome o =
        script(SLOW_MERGE "script -qec 'warplint report slow -o shown' /dev/null </dev/null");
    cr_assert_str_eq(o.out, "\rwarplint: merged 1 of 1 report\033[K\r\033[K");
}

Test(help, make_lists_the_targets_that_people_use)
{
    struct outcome o = script("env -u MAKEFLAGS make -s -C $TREE help");
    assert_status(o, 0);
    for (const char *const *target = LIST("\n  all ", "\n  install ", "\n  test ", "\n  lint ");
         *target; target++)
        assert_has(o.out, *target);
    assert_status(script("for target in $(env -u MAKEFLAGS make -s -C $TREE help | awk '/^  [a-z]/ "
                         "{ print $1 }'); do\n"
                         "    grep -qE \"^($target:|PREPARED :=.* $target( |$))\" $TREE/Makefile "
                         "$(find $TREE/{env,kernels,tests} -name '*.mk')\n"
                         "done"),
                  0);
}
