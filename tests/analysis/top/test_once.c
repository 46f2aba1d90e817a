#include "tests/analysis/top/top.h"

TestSuite(top_once, .init = need_python);

/* Columns are made one space wide, so that a test can quote a row. */
#define ONCE "warplint top --once r | tr -s ' '\n"

Test(top_once, figures_are_those_of_the_last_seconds)
{
    struct outcome o = TOP_SCRIPT("made r 0-1; made r 2 busy=55 step_ms=25\n" ONCE);
    assert_status(o, 0);
    assert_has(o.out, "3 processes: 3 running; a step takes 21.7 ms");
    assert_has(o.out, " 43% ######### idle: data loading\n 35% ####### busy\n"
                      " 22% #### idle: in the program's own code\n");
    assert_has(o.out, " 43% ######### train.py:11 in load (data-loading)\n");
    assert_has(o.out, " 0 running 20.0 ms 25% - 0 node 100 50% idle: data loading\n");
    assert_has(o.out, " 2 running 25.0 ms 55% ");
}

Test(top_once, a_rank_that_spins_in_nccl_is_shown_to)
{
    struct outcome o = TOP_SCRIPT("made r 0 busy=80 nccl=75\nCOLUMNS=120 " ONCE);
    assert_has(o.out, " 60% ############ busy: communication and waits for other ranks\n");
    assert_has(o.out, " 20% #### busy\n");
    assert_has(o.out, " 0 running 20.0 ms 80% 60% - 0 node ");
}

Test(top_once, a_rank_that_is_not_at_work_is_left_out_of_the_figures)
{
    struct outcome o = TOP_SCRIPT("made r 0; made r 1 busy=90 complete=1\n"
                                  "made r 2 busy=90 workless=20; made r 4 busy=90 hang=stuck\n"
                                  "made r 5 'hang=the stream went on after 3 s'\n" ONCE);
    assert_has(o.out, "1 hung, 1 quiet, 2 running, 1 done");
    assert_has(o.out, "no report from rank 3");
    assert_has(o.out, " 25% ##### busy");
    assert_has(o.out, " 50% ########## train.py:11");
    assert_has(o.out, " 4 hung - - ");
    assert_has(o.out, "no GPU work for 2");
}

Test(top_once, no_number_of_warnings_hides_a_hang)
{
    struct outcome o = TOP_SCRIPT("made r 0 hang=stuck \"kernel=$(echo k{1..99})\"\n" ONCE);
    assert_has(o.out, " 0 hung - - - 33 ");
}

Test(top_once, a_slow_rank_is_late_but_only_within_its_job)
{
    struct outcome o = TOP_SCRIPT(
        "made r 0-2; made r 3 step_ms=25; made r 4 step_ms=40; made r 5 step_ms=40 job=b\n" ONCE);
    assert_has(o.out, "1 late, 5 running");
    assert_has(o.out, " 4 late 40.0 ms 25% - 0 node 104 the median rank's step takes 20");
}

Test(top_once, only_a_count_of_collectives_that_stands_still_is_late)
{
    struct outcome o = TOP_SCRIPT("made r 0-2 collectives=9 workless=20; made r 3 collectives=8\n"
                                  "made r 4 collectives=7 workless=20\n" ONCE);
    assert_has(o.out, "1 late, 3 quiet, 1 running");
    assert_has(o.out, "104 2 collectives behind");
}

Test(top_once, only_a_process_of_this_host_can_be_called_gone)
{
    only_in_full_suite();
    struct outcome o = TOP_SCRIPT(
        "old() { made r $1 clock=-30 dated=-30 \"${@:2}\"; }\n"
        "true & dead=$!; wait; sleep 50 & started+=($!); kill -STOP $!\n"
        "old 0 pid=$dead; old 1 pid=$dead host=$HOSTNAME; old 4 pid=$$ host=$HOSTNAME clock=-7200\n"
        "old 2 pid=$$ host=$HOSTNAME clock=-15; old 3 pid=$! host=$HOSTNAME clock=-15\n" ONCE);
    assert_has(o.out, " 0 stale ");
    assert_has(o.out, " 1 gone ");
    assert_has(o.out, " 2 quiet ");
    assert_has(o.out, " 3 stopped ");
    /* Its pid now belongs to a process that began two hours after it. */
    assert_has(o.out, " 4 gone ");
}

#define KEEP_WRITING(what) \
    "made r " what "; while sleep 0.3; do made r " what "; done & started+=($!)\n"

Test(top_once, clocks_that_differ_make_no_rank_stale)
{
    only_in_full_suite();
    struct outcome o = TOP_SCRIPT(
        KEEP_WRITING("0 clock=-7200 dated=-3600") "made r 1 clock=7200 dated=-4200\n" ONCE);
    assert_has(o.out, " 0 running 20.0 ms 25% ");
    assert_has(o.out, " 1 stale ");
    assert_has(o.out, "no new report for 10 min");
}

Test(top_once, a_date_in_the_future_hides_no_silence)
{
    only_in_full_suite();
    struct outcome o = TOP_SCRIPT("made r 0 dated=3600\n" ONCE);
    assert_has(o.out, " 0 stale ");
}

Test(top_once, a_container_with_this_hosts_name_is_not_gone_while_it_writes)
{
    struct outcome o =
        TOP_SCRIPT("true & dead=$!; wait\n" KEEP_WRITING("0 host=$HOSTNAME pid=$dead") ONCE);
    assert_has(o.out, " 0 running ");
}

Test(top_once, the_latest_stall_comes_first_although_it_is_the_shortest)
{
    struct outcome o = TOP_SCRIPT("made r 0-39 stall=20; made r 40 stall=2\n"
                                  "warplint top --once r | tr -s ' ' | grep -A1 'Latest stalls'");
    assert_has(o.out, "200 ms rank 40 (file-io)");
}

Test(top_once, it_fits_the_screen)
{
    struct outcome o = TOP_SCRIPT(
        "made r 0-99 stall=3 kernel=$(printf 'k%.0s' {1..200}) host=$(printf 'h%.0s' {1..60})\n"
        "for size in 60x10 80x24 120x40; do\n"
        "  COLUMNS=${size%x*} LINES=${size#*x} warplint top --once r | wc -lL | xargs; done");
    cr_assert_str_eq(o.out, "10 60\n24 80\n40 120\n");
}

Test(top_once, a_long_host_name_keeps_what_tells_it_apart)
{
    struct outcome o = TOP_SCRIPT("made r 0 host=training-worker-17.example.org\n" ONCE);
    assert_has(o.out, " ...worker-17 100 ");
}

Test(top_once, names_stay_text)
{
    struct outcome o = TOP_SCRIPT("e=$'\\033'; made \"r$e\" 0 \"host=$e[2J\" \"kernel=a$e[31m\" "
                                  "\"file=$e]0;x.py\"; warplint top --once \"r$e\"");
    assert_lacks(o.out, "\033");
    cr_assert_eq(occurrences(o.out, "\\x1b"), 4, "%s", o.out);
}

Test(top_once, suppressions_apply)
{
    struct outcome o = TOP_SCRIPT("made r 0 kernel=thin hang=stuck; echo 'gpu-hang:*' >accepted\n"
                                  "export WARPLINT_SUPPRESS=accepted\n" ONCE);
    assert_has(o.out, "small-grid");
    assert_has(o.out, " 0 running ");
}

Test(top_once, a_bad_file_is_named_and_a_merged_one_is_passed_over)
{
    struct outcome o = TOP_SCRIPT("made r 0-1; warplint report r --output r/all.json\n"
                                  "head -c 99 r/warplint-0.json >r/cut.json\n" ONCE);
    assert_status(o, 0);
    assert_has(o.out, "2 processes");
    assert_has(o.out, "1 file not read: cut.json: truncated");
}

Test(top_once, wrong_usage_is_explained)
{
    static const char *const cases[][2] = {
        {"warplint top --once absent", "absent: No such file"},
        {"mkdir r; warplint top --once r", "no report of a process"},
        {"mkfifo r; warplint top --once r", "no report of a process"},
        {"warplint top . .", "one folder"},
        {"warplint top .", "needs a terminal"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct outcome o = script(cases[i][0]);
        assert_status(o, 2);
        assert_has(o.err, cases[i][1]);
    }
}
