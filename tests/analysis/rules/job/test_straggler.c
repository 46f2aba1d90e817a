#include <stdlib.h>

#include "tests/support/jobs.h"

#define RULE "straggler"

static long line_marked(const char *file, const char *mark)
{
    char command[256];
    (void)snprintf(command, sizeof(command), "grep -n '# %s$' $TREE/tests/hosts/%s", mark, file);
    return strtol(script(command).out, NULL, 10);
}

static void check_sleeper(json_t *report)
{
    json_t *finding = assert_warning(report, RULE, "code");
    assert_string(finding, "ranks", "1");
    assert_number(finding, "site.python_line", line_marked("ranks.py", "sleep"));
    assert_gain(finding, 40 * 30);
    cr_assert_eq(warnings_in(report), 1, "%s", FINDINGS_OF(report));
    long others_ns = 0;
    for (size_t i = 1; i < json_array_size(at(report, "findings")); i++)
        others_ns += json_integer_value(at(json_array_get(at(report, "findings"), i), "gain_ns"));
    cr_assert_lt(others_ns, number_at(finding, "gain_ns") / 4, "%s", FINDINGS_OF(report));
}

Test(straggler, a_rank_that_sleeps_gets_one_warning_with_its_line_and_the_jobs_gain)
{
    check_sleeper(FAKE_JOB("fault=sleep by=1.5 data=3"));
    check_sleeper(UNSEEN_JOB("fault=sleep by=1.5 data=3"));
}

/* Each rank computes for 20 ms of a step of 50, and rank 0 spins in NCCL for the rest. */
Test(straggler, the_rank_that_waits_does_not_look_the_healthiest)
{
    struct outcome o = script(WITH_JOBS "WARPLINT_LOG=log-%r job fault=sleep by=1.5\n"
                                        "cat log-0 >&2; warplint report --full r 2>/dev/null");
    cr_assert_lt(number_after(o.err, "the GPU was computing for "), 50);
    cr_assert_gt(number_after(o.err, "waiting for other ranks for "), 45);
    cr_assert_lt(number_after(o.out, "rank 0, GPU 0: computing for "), 50);
    assert_has(o.out, " ms computing  n=");
}

Test(straggler, the_ranks_that_wait_log_no_warning)
{
    struct outcome o = script(WITH_JOBS "WARPLINT_LOG=log-%r job fault=sleep by=1.5; cat log-0");
    assert_status(o, 0);
    assert_has(o.out, " 0 warnings");
    assert_has(o.out, "% communication and waits for other ranks");
}

Test(straggler, healthy_jobs_get_none)
{
    assert_no(FAKE_JOB("data=2 tensor=2 pipeline=2"), RULE);
    assert_no(FAKE_JOB("data=1 pipeline=4"), RULE);
}

Test(straggler, one_sleep_makes_none)
{
    only_in_full_suite();
    assert_no(FAKE_JOB("fault=once"), RULE);
}

Test(straggler, is_told_from_the_ranks_that_it_holds_up_in_other_groups)
{
    json_t *finding =
        assert_warning(FAKE_JOB("fault=work tensor=2 pipeline=2 late=5 by=1"), RULE, "more-work");
    assert_string(finding, "ranks", "5");
}

Test(straggler, a_slower_gpu_is_named_only_with_nvmls_evidence)
{
    only_in_full_suite();
    json_t *finding = assert_warning(script_json(WITH_JOBS "job fault=hot data=3 steps=60" AS_JSON),
                                     RULE, "slower-gpu");
    assert_has(string_at(finding, "message"), "1200 MHz, against 1980, and heat");
    assert_gain(finding, 60 * 10);
    assert_warning(script_json(WITH_JOBS "job fault=slow data=3 steps=60" AS_JSON), RULE,
                   "longer-kernels");
}

Test(straggler, longer_kernels_on_a_shared_gpu_are_not_checked)
{
    only_in_full_suite();
    json_t *report = FAKE_JOB("fault=slow gpus=1");
    assert_no(report, RULE);
    cr_assert(element_with(report, "gaps", "gap", "ranks-share-gpu"));
}

Test(straggler, collections_cost_the_job_only_if_they_are_in_different_steps)
{
    only_in_full_suite();
    json_t *report = FAKE_JOB("fault=turns data=3 steps=75");
    json_t *finding = assert_warning(report, RULE, "garbage-collection");
    cr_assert_eq(warnings_in(report), 1, "%s", FINDINGS_OF(report));
    assert_number(finding, "site.python_line", line_marked("ranks.py", "collection"));
    assert_no(FAKE_JOB("fault=together data=3 steps=24"), RULE);
    assert_warning(UNSEEN_JOB("fault=turns data=3 steps=24"), RULE, "garbage-collection");
    assert_no(UNSEEN_JOB("fault=together data=3 steps=24"), RULE);
}

Test(straggler, uneven_batches_accuse_no_one_rank)
{
    assert_string(assert_warning(FAKE_JOB("fault=uneven data=4"), RULE, "uneven-work"), "ranks",
                  "0-3");
}

Test(straggler, is_named_in_95_of_100_made_up_jobs_and_accused_in_at_most_1_healthy_one)
{
    only_in_full_suite();
    struct outcome o =
        script(WITH_JOBS "python3 $PYTHONPATH/trials.py $(which warplint) made 100 128");
    assert_status(o, 0);
}

Test(straggler, a_slow_host_is_named)
{
    json_t *finding =
        assert_warning(MADE_JOB("job = reports(Job(8, 4, 2, 'host', 17))"), RULE, "slower-gpu");
    assert_has(string_at(finding, "message"), "8 ranks on node2");
}

Test(straggler, a_rank_with_more_of_its_own_is_none_unless_the_others_were_seen_to_wait)
{
    assert_no(MADE_JOB("job = list(reports(Job(4, fault='work')))\n"
                       "for one in job: one['communication']['exposed_ns'] = 0"),
              RULE);
}

Test(straggler, is_found_by_its_idle_time_where_collectives_are_in_graphs)
{
    json_t *report = MADE_JOB("job = list(reports(Job(4, fault='loader', late=2)))\n"
                              "job[0]['communication']['untimed'] = True");
    assert_string(assert_warning(report, RULE, "data-loading"), "ranks", "2");
}

#define REPORTED_EARLIER(fault)                                                             \
    "job = list(reports(Job(4, fault='" fault "', late=2)))\n"                              \
    "for one in job: one['complete'] = False\n"                                             \
    "own = job[2]['communication']\n"                                                       \
    "for name in own: own[name] = own[name] * 6 // 10 if name[-3:] in ('_ns', 'cks') else " \
    "own[name]"

Test(straggler, reports_of_a_running_job_are_compared_although_they_are_of_different_moments)
{
    assert_string(assert_warning(MADE_JOB(REPORTED_EARLIER("work")), RULE, "more-work"), "ranks",
                  "2");
    assert_no(MADE_JOB(REPORTED_EARLIER("")), RULE);
}

Test(straggler, follows_the_ranks_settings_and_the_suppressions)
{
#define LATE "job = list(reports(Job(4, fault='loader')))\n"
    assert_no(MADE_JOB(LATE "for one in job: one['disabled'] = ['straggler']"), RULE);
    assert_no(MADE_JOB(LATE "for one in job: one['least_gain_percent'] = 50"), RULE);
    assert_no(script_json(WITH_JOBS "made \"" LATE "\"; echo straggler:train.py:11 >s\n"
                                    "export WARPLINT_SUPPRESS=s" AS_JSON),
              RULE);
}

Test(straggler, a_saved_report_gives_the_same_findings_again)
{
    only_in_full_suite();
    assert_status(script(WITH_JOBS "job fault=sleep by=1.5 numbers=OTHER\n"
                                   "warplint report r --format json >saved.json\n"
                                   "warplint report r >first; grep -q straggler first\n"
                                   "warplint report saved.json | diff first -\n"
                                   "warplint report r saved.json | diff first -"),
                  0);
}

#define MPICH_RUN "mpiexec.hydra -localhost 127.0.0.1"
#define OPEN_MPI_RUN                                                                            \
    "mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader -x LD_PRELOAD -x " \
    "WARPLINT_DIR -x WARPLINT_RUN"

static json_t *mpi_report(const char *library, const char *flags, const char *run_words)
{
    char text[1024];
    (void)snprintf(
        text, sizeof(text),
        "cc -g -I$TREE -I$($TREE/env/find-cuda.sh)/include $TREE/tests/hosts/mpi_job.c %s -l:%s "
        "$(dirname $(which host))/libcuda.so.1 -o job\n"
        "rm -rf r; warplint run --dir r %s -n 2 ./job late >out 2>log\n"
        "[ $(grep -c 'sum 1560' out) = 2 ]" AS_JSON,
        flags, library, run_words);
    return script_json(text);
}

static void check_mpi(json_t *report)
{
    cr_assert_null(element_with(report, "gaps", "gap", "unseen-mpi"));
    json_t *finding = job_finding(report, RULE);
    cr_assert(finding, "%s", FINDINGS_OF(report));
    assert_string(finding, "ranks", "1");
    for (size_t i = 0; i < json_array_size(at(report, "findings")); i++) {
        json_t *other = json_array_get(at(report, "findings"), i);
        cr_assert(strcmp(string_at(other, "severity"), "warning") != 0 ||
                      strcmp(string_at(other, "ranks"), "1") == 0,
                  "%s", FINDINGS_OF(report));
    }
}

Test(straggler, is_found_in_real_mpich)
{
    only_in_full_suite();
    skip_without("MPICH", "command -v mpiexec.hydra");
    check_mpi(mpi_report("libmpich.so.12", "", "--mpi -- " MPICH_RUN));
}

static void check_unwrapped_mpi(json_t *report)
{
    if (element_with(report, "gaps", "gap", "unseen-mpi"))
        SKIP("the stacks of running threads cannot be read here");
    check_mpi(report);
}

Test(straggler, is_found_by_the_usual_shim_from_the_stacks_of_a_rank_that_spins_in_mpi)
{
    only_in_full_suite();
    skip_without("MPICH", "command -v mpiexec.hydra");
    check_unwrapped_mpi(mpi_report("libmpich.so.12", "", "-- " MPICH_RUN));
}

Test(straggler, is_found_by_the_usual_shim_in_mpi4py)
{
    only_in_full_suite();
    skip_without("mpi4py", "command -v mpirun.openmpi && /usr/bin/python3 -c 'import mpi4py'");
    check_unwrapped_mpi(script_json(
        WITH_JOBS "PYTHONPATH=$TREE/tests/python warplint run --dir r -- " OPEN_MPI_RUN
                  " -n 2 /usr/bin/python3 $TREE/tests/hosts/mpi_job.py >out 2>log" AS_JSON));
}

Test(straggler, waits_in_mpi_are_not_checked_where_no_stack_can_show_them)
{
    only_in_full_suite();
    skip_without("MPICH", "command -v mpiexec.hydra");
    json_t *report = mpi_report("libmpich.so.12", "-DFILTERED", "-- " MPICH_RUN);
    cr_assert(element_with(report, "gaps", "gap", "unseen-mpi"));
    check_mpi(mpi_report("libmpich.so.12", "-DFILTERED", "--mpi -- " MPICH_RUN));
}

Test(straggler, is_found_in_real_open_mpi)
{
    only_in_full_suite();
    skip_without("Open MPI", "command -v mpirun.openmpi");
    check_mpi(mpi_report("libmpi.so.40", "-DOPEN_MPI", "--mpi -- " OPEN_MPI_RUN));
}

/* TORCH_PYTHON names a Python that has PyTorch, if the usual one has none. */
Test(straggler, is_found_in_real_gloo_under_torchrun_whose_agent_has_a_tasks_number)
{
    only_in_full_suite();
    const char *python = getenv("TORCH_PYTHON") ? getenv("TORCH_PYTHON") : "python3";
    char text[2048];
    (void)snprintf(text, sizeof(text),
                   "'%s' -c 'import importlib.util as u; assert u.find_spec(\"torch\")'", python);
    skip_without("PyTorch", text);
    (void)snprintf(
        text, sizeof(text),
        WITH_JOBS
        "GLOO_SOCKET_IFNAME=lo SLURM_PROCID=0 warplint run --dir r -- '%s' -m "
        "torch.distributed.run --nproc-per-node=2 --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 "
        "--local-addr=127.0.0.1 $TREE/tests/hosts/gloo_job.py faulty >log 2>&1" AS_JSON,
        python);
    json_t *report = script_json(text);
    json_t *finding = assert_warning(report, RULE, "code");
    assert_string(finding, "ranks", "1");
    assert_number(finding, "site.python_line", line_marked("gloo_job.py", "sleep"));
    assert_gain(finding, 40 * 30);
}
