/* Merging accounts of time, graphs and gains. */
#include "analysis/base/text.h"
#include "tests/analysis/merge/made_reports.h"

#define MS 1000000L
#define JSON "warplint report --format json "

Test(times, the_account_is_the_mean_and_each_process_keeps_its_own)
{
    json_t *report = script_json(MADE "made >a; made rank=1 step=30000 kernel_us=8000 range=load "
                                      "has_step=0 >b; made rank=2 has_time=0 >c;" JSON "a b c");
    assert_number(report, "time.wall_ns", 2000 * MS);
    assert_number(report, "time.busy_ns", 600 * MS);
    assert_number(report, "time.idle_ns", 1400 * MS);
    assert_number(element_with(report, "time.idle", "name", "host-code"), "ns", 1400 * MS);
    assert_number(report, "time.step_ns", 10 * MS);
    assert_string(report, "time.ranges.0.name", "load");
    assert_number(report, "time.ranges.1.wall_ns", 250 * MS);
    cr_assert_null(at(report, "time.gpus"));
    assert_number(report, "processes.1.time.wall_ns", 3000 * MS);
    assert_size(report, "processes.1.time.gpus.0.bins", 16);
    cr_assert_null(at(report, "processes.2.time"));
}

Test(times, a_launcher_is_left_out_of_the_mean_but_a_starved_rank_is_not)
{
    json_t *report = script_json(MADE "made >a; made rank=1 steps=1 kernel_us=5 >b;" JSON "a b");
    assert_number(report, "time.wall_ns", 1000 * MS);
    assert_size(report, "time.gpus", 1);
    report = script_json(MADE "made >a; made rank=1 kernel_us=20 >b;" JSON "a b");
    assert_number(report, "time.busy_ns", 201 * MS);
}

Test(times, merging_in_stages_gives_the_same)
{
    json_t *all = script_json(
        MADE "for r in 1 2 3; do made rank=$r step=1000$r graph_us=70$r" FINDINGS(STARVED(
            "warning", "~message~:~m'$r'~,~gain_ns~:'$((r * 2 % 5))'")) ">$r; done\n"
                                                                        "made rank=4 steps=1 "
                                                                        "kernel_us=5 >4;" JSON
                                                                        "1 4 >a;" JSON "2 3 >b\n"
                                                                        "echo [;" JSON
                                                                        "1 4 2 3; echo ,;" JSON
                                                                        "a b; echo ]");
    for (const char *const *key = LIST("time", "graphs", "findings", "processes"); *key; key++)
        cr_assert(json_equal(at(at(all, "0"), *key), at(at(all, "1"), *key)), "%s", *key);
    assert_string(all, "1.findings.0.message", "m2");
}

Test(times, graphs_add_up_and_count_in_their_kernels_shares)
{
    json_t *report = script_json(MADE "made kernel_us=1000 graph_us=3000 >a\n"
                                      "made rank=1 kernel_us=1000 graph_us=3000 >b\n"
                                      "sed 's/\"app\"/\"other\"/; s/101/102/' b >c;" JSON "a b c");
    assert_size(report, "graphs", 2);
    assert_string(report, "graphs.0.program", "app");
    assert_number(report, "graphs.0.gpu_ns", 600 * MS);
    assert_string(report, "kernels.0.name", "replayed");
    cr_assert_float_eq(json_number_value(at(report, "kernels.0.gpu_share")), 0.75, 1e-6);
}

#define WAIT(severity, gain, line) FINDING("hidden-sync", severity, gain LINE("site", line))

Test(times, findings_are_in_order_of_severity_and_then_of_gain)
{
#define UNSORTED                                                                     \
    WAIT("note", GAIN(900, 0.9), 1)                                                  \
    "," WAIT("warning", GAIN(60, 0.1) ",~time_ns~:999999999", 2) "," WAIT("warning", \
                                                                          GAIN(70, 0.1), 3)
    json_t *report = script_json(MADE "made" FINDINGS(UNSORTED) ">a;" JSON "a");
    assert_number(report, "findings.0.site.python_line", 3);
    assert_number(report, "findings.1.site.python_line", 2);
}

Test(times, a_merged_findings_gain_and_words_are_those_of_one_case)
{
#define SMALL FINDINGS(WAIT("warning", GAIN(100, 0.9) ",~gain_is_bound~:true", 5))
#define LARGE FINDINGS(WAIT("warning", GAIN(300, 0.25), 5))
#define MILD FINDINGS(WAIT("note", GAIN(800, 0.8), 5))
    json_t *both =
        script_json(MADE "made" SMALL ">a; made rank=1" LARGE ">b; made rank=2" MILD ">c\n"
                         "echo [;" JSON "a b c; echo ,;" JSON "c b a; echo ]");
    for (size_t i = 0; i < 2; i++) {
        json_t *finding = at(json_array_get(both, i), "findings.0");
        assert_string(finding, "message", "300 ms");
        assert_number(finding, "gain_ns", 300 * MS);
        cr_assert_float_eq(json_number_value(at(finding, "gain_share")), 0.25, 1e-6);
        cr_assert_null(at(finding, "gain_is_bound"));
        assert_string(finding, "ranks", "0-1");
        assert_number(finding, "count", 300);
    }
}

Test(times, the_gains_of_one_lines_calls_add_up_within_a_process)
{
#define TWICE FINDINGS(WAIT("warning", GAIN(200, 0.2), 5) "," WAIT("warning", GAIN(100, 0.1), 5))
    json_t *report = script_json(MADE "made" TWICE ">a; made rank=1" TWICE ">b;" JSON "a b");
    assert_size(report, "findings", 1);
    assert_number(report, "findings.0.gain_ns", 300 * MS);
    cr_assert_float_eq(json_number_value(at(report, "findings.0.gain_share")), 0.3, 1e-6);
}

Test(times, both_ends_of_a_gap_get_native_source_lines)
{
    json_t *report = script_json(
        "record r sites-O0; sed -i -E 's/\"site\":(\\{[^]]*\\]\\})/&,\"from\":\\1,\"to\":\\1/g' "
        "r/*.json;" JSON "r");
    json_t *finding = element_with(report, "findings", "kernel", "by_api");
    assert_has(string_at(finding, "from.place"), "sites.cu:");
    assert_number(finding, "to.source_line", number_at(finding, "site.source_line"));
}

Test(times, a_large_jobs_later_processes_get_wider_bins)
{
    json_t *report =
        script_json(MADE "text=$(made); mkdir r\n"
                         "for r in {0..1024}; do echo \"${text/'\"rank\":0'/\\\"rank\\\":$r}\" "
                         ">r/$r.json; done\n" JSON "r");
    assert_size(report, "processes.1023.time.gpus.0.bins", 16);
    assert_size(report, "processes.1024.time.gpus.0.bins", 2);
    assert_number(report, "processes.1024.time.gpus.0.bins.1.busy_ns", 200 * MS);
}

Test(times, a_triton_cache_among_the_reports_is_passed_over_and_other_json_is_not)
{
#define CACHED                                                  \
    MADE "mkdir -p r/cache/AB; made >r/a.json; cd r/cache/AB\n" \
         "echo '{}' | tee add.json __grp__add.json >add.autotune.json; cd ../../..\n"
    assert_status(script(CACHED "warplint report r"), 0);
    assert_status(script(CACHED "echo '{}' >r/cache/AB/other.json; warplint report r"), 2);
    assert_status(script(CACHED "warplint report r r/cache/AB/add.json"), 2);
}

#define READ_BACK(count, ns, gain)                                                 \
    "{~rule~:~hidden-sync~,~severity~:~warning~,~count~:" #count ",~time_ns~:" #ns \
    ",~cost~:~its own~," gain                                                      \
    ",~site~:{~written_as~:~cudaMemcpy~,~python_file~:~train.py~,~python_line~:7}}"

Test(times, the_sites_of_one_line_have_one_count_cost_and_gain)
{
    json_t *report =
        script_json(MADE "made" FINDINGS(READ_BACK(900, 700000000, GAIN(580, 0.3)) "," READ_BACK(
            47, 397000, GAIN(10, 0.1))) ">r; warplint report r --format json");
    assert_size(report, "findings", 1);
    assert_string(report, "findings.0.message", "580 ms");
    assert_string(report, "findings.0.cost", "947 calls of cudaMemcpy blocked the host for 700 ms");
    assert_number(report, "findings.0.gain_ns", 590 * MS);
}
