#include "tests/analysis/top/top.h"

static void need_tools(void)
{
    need_python();
    skip_without("tmux", "command -v tmux");
}

TestSuite(top_live, .init = need_tools);

#define PASSES(text)                         \
    do {                                     \
        struct outcome o = TOP_SCRIPT(text); \
        assert_status(o, 0);                 \
    } while (0)

Test(top_live, a_job_is_followed_through_a_hang_a_kill_and_a_sleep)
{
    only_in_full_suite();
    PASSES("mkdir r; terminal 120 40 'warplint top r'; see 'No report yet'\n"
           "rank 0 " STARVED_PY "code 55; rank 1 " STARVED_PY "server 55\n"
           "WARPLINT_THRESHOLDS=hang-seconds=1 rank 2 host init 'kernel name=spin us=900000000' "
           "launch devsync\n"
           "rank 3 host init kernel launch devsync 'sleep us=55000000'\n"
           "see ' 0 +(running|late) +[0-9.]+ ms +[0-9]+%'; see ' 1 +(running|late) '\n"
           "see '% .*starved.py:[0-9]+ in .*décodé'\n"
           "see ' 2 +hung .*no progress in spin'; see 'warning +gpu-hang .*rank 2'\n"
           "kill -KILL ${started[1]}; see ' 1 +gone '; see ' 3 +quiet .*no new report for'\n"
           "see '4 processes: 1 hung, 1 gone, 1 quiet, 1 running'\n"
           "press Enter; see 'rank 2: host, pid [0-9]+ on .* is hung'; see 'suspect: .*spin'");
}

Test(top_live, a_hang_that_ends_is_no_longer_shown_as_one)
{
    only_in_full_suite();
    PASSES("mkdir r; terminal 100 30 'warplint top r'\n"
           "WARPLINT_THRESHOLDS=hang-seconds=1 rank 0 host init 'kernel us=7000000' launch "
           "devsync 'sleep us=55000000'\n"
           "see ' 0 +hung '; see ' 0 +(running|quiet) '; shows gpu-hang");
}

Test(top_live, a_thousand_ranks_are_sorted_scrolled_and_resized)
{
    PASSES("made r 0-999 host=$HOSTNAME pid=$$ clock=600\n"
           "made r 700 host=$HOSTNAME pid=$$ clock=600 step_ms=25\n"
           "LINES=30 COLUMNS=100 terminal 100 30 'warplint top r'; see '1000 processes'\n"
           "see 'Ranks by state .1-[0-9]+ of 1000'\n"
           "press End; await is_chosen ' 999 '; see '[0-9]+-1000 of 1000'\n"
           "t resize-window -x 130 -y 50; see ' pid +job +now'; await is_chosen ' 999 '\n"
           "t resize-window -x 12 -y 2; t resize-window -x 62 -y 12; see ' busy +now'\n"
           "await is_chosen ' 999 '; press s; see 'Ranks by step'\n"
           "press s s s s s s s s; see 'Ranks by rank'; press r; await is_chosen ' 999 '\n"
           "press q; see 'status 0'");
}

/* Otherwise the ranks would turn stale, and lose their figures, on a slow machine. */
#define KEEP_FRESH "while sleep 0.5; do touch r/*; done & started+=($!)\n"

Test(top_live, the_slowest_and_the_least_busy_are_sorted_first)
{
    PASSES("made r 0-5; made r 3 step_ms=25; made r 4 busy=5\n" KEEP_FRESH
           "terminal 100 30 'warplint top r'; await is_chosen ' 0 +running'\n"
           "press s; await is_chosen ' 3 +running'; press s; await is_chosen ' 4 +running'");
}

Test(top_live, the_cursor_stays_on_its_rank_as_the_order_changes)
{
    PASSES("made r 0-5\n" KEEP_FRESH "terminal 100 30 'warplint top r'; see '6 running'\n"
           "press Down Down; await is_chosen ' 2 +running'\n"
           "made r 5 hang=stuck; see '1 hung'; is_chosen ' 2 +running'\n"
           "press Enter; see 'rank 2: app, pid 102'; see 'train.py:11'\n"
           "rm r/warplint-2.json; see 'no longer in the reports'; press Escape; see 'Ranks by'");
}

Test(top_live, a_finding_opens_and_a_long_page_scrolls)
{
    PASSES("made r 0-3; made r 2 kernel=thin; terminal 80 16 'warplint top r'; see Findings\n"
           "press BTab; await is_chosen small-grid; press Enter; see 'fix: its fix'\n"
           "shows 'only in rank 2'; press '?'; see 'move up'; never shows Figures\n"
           "press End; see Figures; never shows 'move up'; press Left; see 'Ranks by'");
}

Test(top_live, a_file_is_read_again_only_if_it_has_changed)
{
    PASSES("made r 0-1 complete=1; terminal 100 30 \"$top_with_pid\"; see '2 done'\n"
           "f=r/warplint-0.json; kill -STOP $(<pid)\n"
           "cp -p $f was; sed s/node/mode/ was 1<>$f; touch -r was $f; kill -CONT $(<pid)\n"
           "made r 1 complete=1 host=one; see ' one '; made r 1 complete=1 host=two; see ' two '\n"
           "never shows mode; touch $f; see mode");
}

Test(top_live, the_terminal_is_restored_after_a_key_or_a_signal)
{
    PASSES("made r 0\n"
           "state() { t display -p '#{alternate_on}#{cursor_flag}'; }\n"
           "for way in q:0 INT:130 TERM:143 HUP:129 QUIT:131; do\n"
           "  terminal 80 24 \"$top_with_pid\"; see Ranks; [ $(state) = 10 ]\n"
           "  if [ $way = q:0 ]; then press q; else kill -${way%:*} $(<pid); fi\n"
           "  see \"status ${way#*:}\"; cmp before after; [ $(state) = 01 ]\n"
           "done");
}

Test(top_live, it_ends_with_its_terminal_even_under_nohup)
{
    PASSES("made r 0\n"
           "terminal 80 24 \"trap '' HUP; $top_with_pid\"; see Ranks; started+=($(<pid)); t "
           "kill-server\n"
           "has_ended() { ! grep -qs '^State:.[RS]' /proc/$(<pid)/status; }; await has_ended");
}

Test(top_live, no_color_leaves_out_the_colours_and_keeps_the_cursor)
{
    PASSES(
        "made r 0 hang=stuck; has_colour() { screen -e | grep -E $'\\033\\\\[([0-9]+;)*3[0-8]'; }\n"
        "terminal 80 24 'warplint top r'; see hung; has_colour\n"
        "terminal 80 24 'NO_COLOR=1 warplint top r'; await is_chosen hung; never has_colour");
}

Test(top_live, names_send_nothing_to_the_terminal)
{
    PASSES("made r 0 $'kernel=a\\033]2;taken\\a' $'host=\\033[7mh' file=/données.py\n" KEEP_FRESH
           "terminal 120 30 'warplint top r'; see 'a.x1b]2;taken.x07'; see données.py\n"
           "press Enter; see 'on .x1b.7mh,'; [ \"$(t display -p '#{pane_title}')\" != taken ]\n"
           "terminal 120 30 'LC_ALL=C warplint top r'; see 'donn.es.py:11'");
}

Test(top_live, a_terminal_that_it_cannot_drive_is_named)
{
    PASSES("made r 0; terminal 160 24 'TERM=nonesuch warplint top r'; see 'status 2'\n"
           "shows 'no terminfo entry for TERM=nonesuch.*--once'\n"
           "terminal 160 24 'TERM=dumb warplint top r'; see 'status 2'\n"
           "shows 'cannot move its cursor'; cmp before after");
}

/* In a namespace of its own, where it cannot find the jobs of other tests. */
Test(top_live, without_a_folder_it_finds_the_running_jobs)
{
#define ALONE "unshare --map-root-user --pid --fork --kill-child --mount-proc "
    skip_without("user namespaces", ALONE "true");
    PASSES(
        "export TREE SHIM; " ALONE "bash -e <<'END'\n"
        ". $TREE/tests/analysis/top/terminal.sh\n"
        "folder=no-cuda rank 9 sleep 55\n"
        "terminal 160 30 'warplint top'; see 'none of your processes'\n"
        "for i in 0 1; do folder=a-%r rank $i host init kernel launch 'sleep us=55000000'; done\n"
        "await compgen -G 'a-0/*.json'; await compgen -G 'a-1/*.json'\n"
        "terminal 160 30 'warplint top'; see 'top: .*/a-%r'; see '2 processes'\n"
        "folder=$PWD/b rank 7 host init kernel launch 'sleep us=55000000'\n"
        "await compgen -G 'b/*.json'\n"
        "terminal 160 30 'warplint top'; see 'Which job'; shows '1: 2 processes of host'\n"
        "press 2 Enter; see '^ +7 +(running|quiet) '\n"
        "[ $(warplint top --once | grep -c '^warplint top:') = 2 ]\n"
        "END\n");
}
