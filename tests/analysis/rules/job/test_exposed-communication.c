#include "tests/support/jobs.h"

#define RULE "exposed-communication"

Test(exposed_communication, accumulation_is_found_and_no_sync_is_its_fix)
{
    json_t *finding = assert_warning(FAKE_JOB("fault=accumulation"), RULE, "accumulation");
    assert_has(string_at(finding, "fix"), "no_sync");
    /* Six of a step's eight all-reduces of 16 MiB, which take 1.8 ms each. */
    assert_gain(finding, 40 * 6 * 1.8);
    assert_string(job_finding(FAKE_JOB("fault=no_sync"), RULE), "severity", "note");
}

Test(exposed_communication, many_small_collectives_in_a_row_are_found)
{
    assert_gain(assert_warning(FAKE_JOB("fault=small"), RULE, "small-collectives"), 40 * 100 * 0.1);
}

Test(exposed_communication, what_computation_hides_costs_nothing)
{
    json_t *report = FAKE_JOB("fault=overlap");
    assert_no(report, RULE);
    /* On a busy machine, the kernel also waits for the other rank. */
    double kernel_ns = (double)number_at(report, "kernels.1.gpu_ns") / 2;
    assert_has(string_at(report, "kernels.1.name"), "nccl");
    cr_assert_geq(kernel_ns, 40 * 10e6);
    cr_assert_float_eq((double)number_at(report, "time.hidden_ns"), kernel_ns, 60e6);
}

Test(exposed_communication, the_wait_for_a_straggler_is_no_transfer)
{
    assert_no(FAKE_JOB("fault=sleep by=2"), RULE);
}

Test(exposed_communication, waits_are_told_from_transfers_only_where_calls_were_timed)
{
    only_in_full_suite();
#define TURNS "job fault=turns data=3 steps=24; warplint report --full r"
    assert_status(
        script(WITH_JOBS TURNS " | grep ' [4-7].% is waits for other ranks and [01]% is exposed'"),
        0);
    struct outcome o = script(WITH_JOBS "rm -rf r; SHIM=$BYPASSED_SHIM " TURNS);
    assert_has(o.out, "% is exposed transfers and waits for other ranks");
    assert_lacks(o.out, RULE);
}

#define SLOW_LINKS(ranks, setting, has_rdma)                           \
    "import made_job; made_job.TRANSFER_NS = 200e6\n"                  \
    "job = list(reports(Job(" ranks ")))\n"                            \
    "for one in job: one['communication']['communicators'][0].update(" \
    "socket_setting='" setting "', has_rdma=" has_rdma ")"

Test(exposed_communication, sockets_are_blamed_only_where_there_is_a_faster_path)
{
    json_t *finding =
        assert_warning(MADE_JOB(SLOW_LINKS("16", "NCCL_IB_DISABLE=1", "True")), RULE, "sockets");
    assert_has(string_at(finding, "fix"), "without NCCL_IB_DISABLE=1");
    cr_assert_eq(warnings_in(MADE_JOB(SLOW_LINKS("16", "NCCL_IB_DISABLE=1", "False"))), 0);
    cr_assert_eq(warnings_in(MADE_JOB(SLOW_LINKS("8", "NCCL_IB_DISABLE=1", "True"))), 0);
    assert_warning(
        script_json(WITH_JOBS
                    "NCCL_P2P_DISABLE=1 NCCL_SHM_DISABLE=1 job micros=2000 steps=200" AS_JSON),
        RULE, "sockets");
}

#define ON_GLOO                                                    \
    "import made_job; made_job.TRANSFER_NS = 200e6\n"              \
    "job = list(reports(Job(2)))\n"                                \
    "for one in job: one['communication']['communicators'] = []\n" \
    "for one in job: one['collectives'] = [{'kind': 'gloo', 'calls': 12, 'members': 1}]\n"

Test(exposed_communication, gloo_is_a_warning_unless_the_ranks_share_a_gpu)
{
    assert_has(string_at(assert_warning(MADE_JOB(ON_GLOO), RULE, "gloo"), "fix"), "nccl backend");
    json_t *shared =
        MADE_JOB(ON_GLOO "for one in job: one['communication']['speed']['bus'] = 'one'");
    assert_string(job_finding(shared, RULE), "severity", "note");
}

#define ON_ONE_GPU               \
    SLOW_LINKS("4", "", "False") \
    "\nfor one in job: one['communication']['speed']['bus'] = 'one'\n"

Test(exposed_communication, kernels_that_wait_for_a_shared_gpu_hide_nothing)
{
    json_t *even = job_finding(MADE_JOB(ON_ONE_GPU), RULE);
    json_t *report = MADE_JOB(ON_ONE_GPU "one['communication']['compute_ns'] += "
                                         "(half := one['communication']['exposed_ns'] // 2)\n"
                                         "one['communication']['exposed_ns'] -= half");
    cr_assert(element_with(report, "gaps", "gap", "ranks-share-gpu"));
    assert_gain(job_finding(report, RULE), (double)number_at(even, "gain_ns") / 1e6);
}
