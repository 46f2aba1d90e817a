/* `warplint report`: merging, the gate, and files that are not what they should be. */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

#define FORMAT_1 "$TREE/tests/data/reports/format-1.json"

Test(report, a_finding_shared_by_512_ranks_is_one_and_the_odd_rank_stands_out)
{
    json_t *report = script_json(
        "RANK=0 record one host " FAULTY "; text=$(cat one/*); mkdir job\n"
        "for r in {0..511}; do echo \"${text/'\"rank\":0'/\\\"rank\\\":$r}\" >job/$r.json; done\n"
        "RANK=512 record job host " FAULTY " 'kernel k=1 name=odd' 'launch k=1 block=48 n=9'\n"
        "warplint report job --format json");
    assert_size(report, "findings", 2);
    assert_number(report, "launches", 513L * 50 + 9);
    json_t *shared = element_with(report, "findings", "rule", "sub-warp-block");
    assert_number(shared, "count", 513L * 50);
    assert_string(shared, "ranks", "0-512");
    cr_assert(json_is_false(at(shared, "stands_out")));
    json_t *odd = element_with(report, "findings", "rule", "partial-warp");
    assert_string(odd, "ranks", "512");
    cr_assert(json_is_true(at(odd, "stands_out")));
    assert_size(report, "kernels", 2);
    assert_number(element_with(report, "kernels", "name", "work"), "configurations.0.launches",
                  513L * 50);
}

Test(report, names_ranks_that_differ_or_are_missing)
{
    struct outcome o = script("for r in 0 1 5; do RANK=$r record job host " CLEAN "; done\n"
                              "RANK=2 record job host init kernel 'launch n=500'\n"
                              "RANK=3 CUDA_DEVICE_MAX_CONNECTIONS=1 record job host " CLEAN "\n"
                              "warplint report job");
    assert_has(o.out, "500 launches, against a median of 50");
    assert_has(o.out, "connections is 1, not 8");
    assert_has(o.out, "no report from rank 4");
    cr_assert_eq(occurrences(o.out, ", pid "), 2);
}

Test(report, the_gravest_case_speaks_for_a_finding_in_either_order)
{
    json_t *both = script_json(
        "RANK=0 record a host init kernel 'launch grid=1 block=8 n=3'; RANK=1 record b host " FAULTY
        "\necho [; warplint report a b --format json; echo ,; warplint report b a --format json;"
        "echo ]");
    for (size_t i = 0; i < 2; i++) {
        json_t *finding = at(json_array_get(both, i), "findings.0");
        assert_string(finding, "severity", "warning");
        assert_string(finding, "ranks", "1");
        assert_number(finding, "count", 53);
        assert_number(finding, "milder_in", 1);
        assert_number(finding, "grid.0", 8448);
    }
}

Test(report, a_process_is_not_among_the_others_that_have_its_finding_more_mildly)
{
    json_t *both = script_json(
        "record a host " FAULTY "\n"
        "for at in 0 1; do python3 -c 'import json, sys; r = json.load(sys.stdin); "
        "f = r[\"findings\"]; f.insert(int(sys.argv[1]), f[0] | {\"severity\": \"note\"}); "
        "json.dump(r, sys.stdout)' $at <a/*.json >$at.json; done\n"
        "echo [; warplint report 0.json --format json; echo ,; warplint report 1.json --format "
        "json;"
        "echo ]");
    for (size_t i = 0; i < 2; i++) {
        json_t *finding = at(json_array_get(both, i), "findings.0");
        assert_string(finding, "severity", "warning");
        assert_number(finding, "count", 100);
        assert_number(finding, "process_count", 1);
        cr_assert_null(json_object_get(finding, "milder_in"));
    }
}

Test(report, a_stream_finding_is_one_wherever_each_rank_saw_it_worst)
{
    json_t *report =
        script_json("cp " RECORDED_JOB "/* .; set -- *.json\n"
                    "sed -i 's/\"python_line\":/&1/g' $1; warplint report . --format json");
    assert_string(element_with(report, "findings", "rule", "queue-oversubscription"), "ranks",
                  "0-3");
}

Test(report, merging_in_stages_or_twice_gives_the_same)
{
    json_t *all =
        script_json("set -- " RECORDED_JOB "/*; json='warplint report --format json'\n"
                    "$json $1 $2 >a; $json $3 $4 >b\n"
                    "echo [; $json $@; echo ,; $json a - <b; echo ,; $json $@ $1 a; echo ]");
    for (size_t i = 1; i < 3; i++) {
        json_t *other = json_array_get(all, i);
        assert_size(other, "processes", 4);
        for (const char *const *key = LIST("launches", "syncs", "streams", "findings"); *key; key++)
            cr_assert(json_equal(at(other, *key), at(json_array_get(all, 0), *key)), "%s", *key);
    }
}

Test(report, reads_a_job_that_is_still_running)
{
    struct outcome o =
        script("record job host " FAULTY " 'await path=stop text=now' &\n"
               "until grep -qs sub-warp job/*.json; do sleep 0.01; done\n"
               "touch job/half.json.part; warplint report job; echo now >stop; wait\n"
               "warplint report job >&2");
    assert_status(o, 0);
    assert_has(o.out, "incomplete: killed, or still running");
    assert_lacks(o.err, "incomplete");
}

Test(report, the_first_reports_of_format_1_still_open)
{
    json_t *report = script_json("for f in text html prometheus; do warplint report " FORMAT_1
                                 " --format $f >$f; done; warplint diff " FORMAT_1 " " FORMAT_1
                                 " >&2; warplint report " FORMAT_1 " --format json");
    assert_number(report, "launches", 1008);
    assert_size(report, "streams", 16);
    cr_assert(element_with(report, "findings", "rule", "queue-oversubscription"));
}

/* From kernels/train.py on an H100. */
Test(report, a_report_of_0_2_0_keeps_its_account_and_its_gains)
{
    json_t *report = script_json(
        "gzip -dc $TREE/tests/data/reports/train-0.2.0.json.gz >r\n"
        "for f in text html prometheus sarif trace; do warplint report r --format $f >$f; done\n"
        "warplint diff r r >&2; warplint report r --format json");
    assert_number(report, "launches", 10557);
    assert_number(report, "time.busy_ns", 4191811713);
    assert_string(report, "findings.0.rule", "gpu-starved");
    assert_number(report, "findings.0.gain_ns", 9089957672);
    assert_number(report, "findings.0.to.python_line", 20);
}

Test(report, the_least_that_the_format_requires_is_enough)
{
    struct outcome o = script(
        "echo '{\"format\":1,\"complete\":true,\"launches\":3,\"streams\":[{}],\"later\":[1],"
        "\"kernels\":[{\"name\":\"k\",\"launches\":3,\"extra\":7}],\"findings\":[{\"rule\":\"new\","
        "\"severity\":\"error\",\"count\":1,\"message\":\"m\"}]}' >r\n"
        "for f in text html prometheus json; do warplint report r --format $f; done");
    assert_status(o, 0);
    assert_has(o.out, "error: new");
    assert_has(o.out, "\"extra\":7");
    assert_has(o.out, "warplint_findings{rule=\"other\",severity=\"error\"} 1");
}

Test(report, the_gate_passes_only_a_run_that_was_seen_and_clean)
{
    assert_status(script("record r host " CLEAN "; warplint report r --fail-on warning"), 0);
    assert_status(script("record r host " FAULTY "; warplint report r"), 0);
    assert_status(script("record r host " FAULTY "; warplint report r --fail-on error"), 0);
    assert_status(script("record r host " FAULTY "; warplint report r --fail-on note"), 1);
    assert_status(script("record r host init; warplint report r --fail-on error"), 1);
    assert_status(script("mkdir r; warplint report r --fail-on error"), 1);
    assert_status(script("mkdir r; warplint report r"), 2);
    struct outcome unseen =
        script("record r host " CLEAN "\n"
               "sed -i 's/\"gaps\":\\[/&{\"gap\":\"unseen\",\"count\":1}/' r/*\n"
               "warplint report r --fail-on error");
    assert_status(unseen, 1);
    assert_has(unseen.err, "out of warplint's sight");
}

Test(report, a_bad_file_is_named_with_its_cause_and_the_rest_are_merged)
{
    const struct {
        const char *make, *cause;
    } cases[] = {
        {"head -c 700 r/* >bad", "truncated"},
        {": >bad", "the file is empty"},
        {"echo '{\"name\":\"x\"}' >bad", "not a warplint report"},
        {"cp /bin/true bad", "not a warplint report"},
        {"sed 's/\"format\":1/\"format\":2/' r/* >bad", "format 2 is newer"},
        {"sed 's/\"registers\":32/\"registers\":\"32\"/' r/* >bad", "kernels[0].registers is not"},
        {"sed 's/\"launches\":50/\"launches\":-1/' r/* >bad", "launches is not a count"},
        {"sed 's/\"launches\":50/&0000000000000000000/' r/* >bad", "too big integer"},
        {"sed 's/\"kernels\":\\[/\"k\":[/' r/* >bad", "kernels is missing"},
        {"sed 's/\"work\"/\"w\\xffrk\"/' r/* >bad", "not valid JSON at line 1"},
        {"cat r/* r/* >bad", "more after the first value"},
        {"gzip -c r/* >bad", "compressed"},
        {"iconv -t UTF-16 r/* >bad", "UTF-16"},
        {"WARPLINT_FORMAT=json WARPLINT_LOG=bad record x host " FAULTY, "it is a log"},
        {"printf '{\"a\":%.0s' {1..50000} >bad", "limit of 32 levels"},
        {"(echo '{\"a\":['; head -c 4000001 /dev/zero | tr '\\0' 0 | sed 's/0/0,/g') >bad",
         "more values than the limit"},
        {"truncate -s 50G bad", "limit of 128 MiB"},
        {"ln -s /dev/zero bad", "limit of 128 MiB"},
        {":", "No such file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        text_addf(&text, "record r host " CLEAN "; %s; warplint report bad r", cases[i].make);
        struct outcome o = script(text.data);
        assert_status(o, 2);
        assert_has(o.err, "warplint: bad: ");
        assert_has(o.err, cases[i].cause);
        assert_has(o.out, "50 launches");
    }
}

Test(report, takes_folders_and_files_as_they_come)
{
    json_t *report = script_json(
        "record r/a/b host " CLEAN "; record x host " CLEAN "\n"
        "(printf '\\xef\\xbb\\xbf'; sed 's/,\"/,\\r\\n\\t\"/g' x/*) >$'r/s\\xe9ved.JSON'\n"
        "mkfifo r/pipe.json; echo junk >r/._x.json; echo junk >r/log.txt; ln -s .. r/a/loop\n"
        "warplint report r/ --format json");
    assert_number(report, "launches", 100);
}

/* More values than a file may hold, in rows that are quick to make. */
Test(report, what_is_saved_can_be_read_and_says_what_it_left_out)
{
    only_in_full_suite();
    struct outcome o = script(
        "mkdir r; for p in 1 2 3; do awk -v p=$p 'BEGIN {\n"
        "  for (i = 0; i < 500; i++) pad = pad \"0,\"\n"
        "  printf "
        "\"{~format~:1,~complete~:true,~launches~:9,~streams~:[],~findings~:[{~rule~:~x~,\""
        " \"~severity~:~error~,~count~:1,~message~:~m~}],~kernels~:[\"\n"
        "  for (i = 1; i <= 3000; i++) printf \"%s{~name~:~k%d_%d~,~launches~:%d,~pad~:[%s0]}\","
        " (i > 1 ? \",\" : \"\"), p, i, i, pad\n"
        "  print \"]}\" }' | tr '~' '\"' >r/$p.json; done\n"
        "warplint report r --format json --output saved; warplint diff saved r\n"
        "warplint report r --format html --output page; test $(stat -c %s page) -lt 9000000\n"
        "grep -o '\"left-out-kernels\"[^}]*\\|\"totals\"[^}]*' page\n"
        "warplint report saved --fail-on error");
    assert_status(o, 1);
    assert_has(o.out, "k3_3000");
    assert_has(o.out, "and not compared");
    assert_lacks(o.out, "new kernel");
    assert_has(o.out, "kernels at the end of the list were left out");
    assert_has(o.out, "\"count\":7000");
    assert_has(o.out, "\"totals\":{\"kernels\":9000");
}

Test(report, workers_that_inherit_a_tasks_number_are_not_one_rank)
{
    json_t *report = script_json(
        "export SLURM_JOB_ID=5; SLURM_PROCID=1 record r host " FAULTY "\n"
        "SLURM_PROCID=1 record r host " CLEAN "; SLURM_PROCID=2 record r host " CLEAN "\n"
        "sed -i 's/\"started\":[0-9]*/\"started\":9/' r/*\n"
        "warplint report r --format json --output saved; warplint report saved r --format json");
    assert_size(report, "processes", 3);
    assert_number(report, "findings.0.process_count", 1);
    cr_assert(json_is_null(at(report, "findings.0.ranks")));
    cr_assert(json_is_null(at(report, "processes.0.rank")));
    assert_number(report, "processes.0.task", 1);
}

Test(report, programs_that_follow_each_other_in_a_task_keep_its_rank)
{
    json_t *report = script_json(
        "export SLURM_JOB_ID=5 SLURM_PROCID=1; record r host " FAULTY "\n"
        "sed -i 's/\"started\":[0-9]*/\"started\":9/' r/*; record r sh -c \"host " CLEAN "; :\"\n"
        "warplint report r --format json");
    assert_string(report, "findings.0.ranks", "1");
}

Test(report, sums_stop_at_the_largest_integer)
{
    json_t *report =
        script_json("record r host " CLEAN "; record r host " CLEAN "\n"
                    "sed -i 's/\"launches\":50/\"launches\":9223372036854775807/g' r/*\n"
                    "warplint report r --format prometheus >&2; warplint report r --format json");
    assert_number(report, "launches", INT64_MAX);
}

Test(report, wrong_usage_is_named)
{
    const struct {
        struct outcome outcome;
        const char *words;
    } cases[] = {
        {CLI("report"), "needs a report file"},
        {CLI("report", "--format=xml", "."),
         "not one of: text json html sarif trace folded prometheus"},
        {CLI("report", "--fail-on=fatal", "."), "not one of: error warning note"},
        {CLI("run"), "needs a program"},
        {CLI("diff", "."), "needs two runs"},
        {CLI("suppress"), "needs a report file"},
        {CLI("completion", "csh"), "bash zsh"},
        {script("warplint report " FORMAT_1 " --output no/where"), "cannot write no/where"},
        {script("warplint report " FORMAT_1 " >/dev/full"), "No space left"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_status(cases[i].outcome, 2);
        assert_has(cases[i].outcome.err, cases[i].words);
    }
}
