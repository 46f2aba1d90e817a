/* Who is who, and whom a hang waits for. */
#include "tests/support/jobs.h"

static const char *ranks_in(json_t *report)
{
    static char ranks[64];
    char *at_end = ranks;
    size_t i;
    json_t *process;
    json_array_foreach (at(report, "processes"), i, process)
        *at_end++ =
            (char)(json_is_integer(at(process, "rank")) ? '0' + number_at(process, "rank") : '-');
    *at_end = '\0';
    return ranks;
}

Test(jobs, ranks_that_set_no_variable_or_inherit_one_take_the_communicators)
{
    json_t *report = script_json(
        WITH_JOBS "PMIX_RANK=0 job fault=sleep by=1.5 data=3 late=2 numbers=OTHER" AS_JSON);
    assert_string(assert_warning(report, "straggler", "code"), "ranks", "2");
    report = script_json(WITH_JOBS "SLURM_PROCID=0 job fault=sleep by=1.5 numbers=OTHER" AS_JSON);
    assert_string(assert_warning(report, "straggler", "code"), "ranks", "1");
}

#define BYSTANDER(more)                                                                     \
    "job.append({'format': 1, 'complete': True, 'findings': [], 'kernels': [], 'streams': " \
    "[], " more "})\n"

Test(jobs, a_launchers_agent_and_a_ranks_child_are_no_ranks)
{
    json_t *report = MADE_JOB("job = list(reports(Job(2)))\n" BYSTANDER(
        "'launches': 0, 'process': {'pid': 7, 'rank': 0, 'task': 0}")
                                  BYSTANDER("'launches': 9, 'process': {'pid': 8, 'rank': 1}"));
    cr_assert_str_eq(ranks_in(report), "01--");
}

Test(jobs, two_attempts_are_judged_apart_with_communicators_or_without)
{
#define TWO                                                                      \
    "job = [*reports(Job(4, fault='work', late=3)), *reports(Job(4, seed=1))]\n" \
    "for one in job[4:]: one['communication']['compute_ns'] *= 3\n"
    json_t *finding = assert_warning(MADE_JOB(TWO), "straggler", "more-work");
    assert_string(finding, "ranks", "3");
    assert_number(finding, "processes.0.0", 3);
    json_t *report = MADE_JOB(TWO "for one in job: one['communication']['communicators'] = []");
    assert_number(assert_warning(report, "straggler", "more-work"), "processes.0.0", 3);
}

#define WITHOUT_CALLS(changes)                                     \
    "for one in job: one['communication']['communicators'] = []\n" \
    "for one in job: one['process'].update(elapsed_ns=10**9, " changes ")\n"

Test(jobs, workers_that_inherit_one_rank_are_one_job_and_are_named_by_their_pids)
{
    json_t *report = MADE_JOB("job = list(reports(Job(4, fault='work', late=3)))\n" WITHOUT_CALLS(
        "rank=0, job='prterun-1'"));
    cr_assert_str_eq(ranks_in(report), "----");
    assert_has(string_at(assert_warning(report, "straggler", "more-work"), "message"),
               "for process 3,");
}

Test(jobs, runs_that_follow_each_other_with_no_ranks_are_judged_apart)
{
    json_t *report = MADE_JOB(TWO WITHOUT_CALLS("rank=None"));
    assert_number(assert_warning(report, "straggler", "more-work"), "processes.0.0", 3);
}

Test(jobs, a_rank_without_the_others_is_not_checked_until_they_come)
{
    struct outcome o =
        script(WITH_JOBS "made 'job = reports(Job(2))'\n"
                         "warplint report r/0.json -o one.json; grep -q lone-rank one.json\n"
                         "warplint report one.json r/1.json --format json");
    assert_status(o, 0);
    assert_lacks(o.out, "lone-rank");
}

Test(jobs, top_calls_a_straggler_late_but_not_the_ranks_that_wait)
{
    struct outcome o = script(WITH_JOBS "made \"job = [r | {'complete': False} for r in "
                                        "reports(Job(4, fault='loader', late=2))]\"\n"
                                        "warplint top --once r | tr -s ' '");
    assert_has(o.out, "1 late, 3 running");
    assert_has(o.out, " 2 late ");
    assert_has(o.out, "others wait for it (data-loading)");
    assert_has(o.out, "warning straggler");
}

Test(jobs, top_names_a_straggler_while_its_job_runs)
{
    only_in_full_suite();
    struct outcome o =
        script(WITH_JOBS
               "WARPLINT_DIR=r LD_PRELOAD=$BYPASSED_SHIM setsid python3 $RANKS fault=sleep by=1.5 "
               "data=3 steps=600 2>log & group=$!\n"
               "trap 'kill -KILL -- -$group' EXIT\n"
               "for try in $(seq 40); do sleep 0.5; warplint top --once r >out 2>&1 || true\n"
               "  grep -q 'others wait' out && break; done; tr -s ' ' <out");
    assert_has(o.out, "1 late, 2 running");
    assert_has(o.out, " 1 late ");
}

Test(jobs, of_two_ranks_neither_is_unlike_most)
{
    struct outcome o =
        script(WITH_JOBS "made \"job = reports(Job(2, fault='work'))\"; warplint report r");
    assert_has(o.out, "straggler");
    assert_lacks(o.out, "unlike most");
}

#define HUNG_JOB(shim)                                                                 \
    script(WITH_JOBS                                                                   \
           "export WARPLINT_THRESHOLDS=hang-seconds=1\n"                               \
           "WARPLINT_DIR=r LD_PRELOAD=" shim                                           \
           " setsid python3 $RANKS fault=hang tensor=2 late=3 2>log & group=$!\n"      \
           "trap 'kill -KILL -- -$group' EXIT\n"                                       \
           "for try in $(seq 40); do sleep 0.5; warplint report r >out 2>&1 || true\n" \
           "  grep -q 'in ranks 0-2' out && grep -q 'stack is now' out && break; done; cat out")

Test(jobs, without_nccls_calls_a_hang_still_names_the_absent_rank_and_its_stack_now)
{
    only_in_full_suite();
    struct outcome o = HUNG_JOB("$BYPASSED_SHIM");
    cr_assert_eq(occurrences(o.out, "never arrived"), 1, "%s", o.out);
    assert_has(o.out, "rank 3 never arrived: it has launched");
    assert_has(o.out, "prepare (ranks.py:");
}

Test(jobs, a_hang_names_the_collective_the_absent_rank_and_its_stack_now)
{
    struct outcome o = HUNG_JOB("$SHIM");
    assert_has(o.out,
               "ranks wait in collective number 11 (all-reduce) of a communicator of 2 ranks");
    cr_assert_eq(occurrences(o.out, "never arrived"), 1, "%s", o.out);
    assert_has(o.out, "rank 3 never arrived: it has made 10 in that communicator");
    assert_has(o.out, "prepare (ranks.py:");
    assert_lacks(o.out, "stuck too");
}

#define HANG                                                                              \
    "hang = {'rule': 'gpu-hang', 'severity': 'warning', 'count': 1, 'message': 'stuck', " \
    "'suspects': [{'owner': 'NCCL'}]}\n"                                                  \
    "def stick(one, calls, latest):\n"                                                    \
    "    one['findings'] = [hang]\n"                                                      \
    "    one['communication']['communicators'][0].update(calls=calls, latest=latest)\n"

Test(jobs, a_hang_is_in_the_first_call_that_a_rank_lacks_and_accuses_no_earlier_attempt)
{
    struct outcome o =
        script(WITH_JOBS "made \"" HANG "job = [*reports(Job(4)), *reports(Job(4, seed=1))]\n"
                         "for one in job[4:6]: stick(one, 15, 'aagca')\n"
                         "del job[7]\"; warplint report r");
    assert_has(o.out, "collective number 13 (all-gather) of a communicator of 4 ranks");
    cr_assert_eq(occurrences(o.out, "never arrived"), 1, "%s", o.out);
    assert_has(o.out, "rank 2 never arrived");
    assert_has(o.out, "1 rank of a communicator never used it, or left no report");
}

Test(jobs, the_page_has_a_row_for_the_late_rank_and_few_for_the_others)
{
    json_t *page =
        script_json(WITH_JOBS "made \"job = reports(Job(50, 4, fault='loader', late=77))\"\n"
                              "warplint report r --format html | sed -n 's|^<script "
                              "id=\"report\"[^>]*>\\(.*\\)</script>|\\1|p'");
    json_t *rows = at(page, "communication.rows");
    cr_assert_leq(json_array_size(rows), 3);
    cr_assert_lt(number_at(element_with(page, "communication.rows", "ranks", "77"), "cells.0"), 8);
    cr_assert_gt(number_at(rows, "0.cells.0"), 18);
}
