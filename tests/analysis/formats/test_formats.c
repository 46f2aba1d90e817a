/* Each format, judged by the tool that reads it. */
#include "analysis/base/text.h"
#include "tests/analysis/formats/source_cases.h"
#include "tests/analysis/merge/made_stacks.h"

#define HOSTILE_MARKUP "</script><!--<img/src=x/onerror=document.title='hit'>"
/* Leaves the report of a faulty kernel with such a name in r/. */
#define RECORD_HOSTILE                                                                         \
    "record r host init \"kernel name=" HOSTILE_MARKUP "\"$'\"\\\\\\n\\e[31m\\xff\\xc2\\x9b' " \
    "'launch block=8 n=50'\n"
#define HAS_JSONSCHEMA "/usr/bin/python3 -c 'import jsonschema'"

static size_t widest_line(const char *text)
{
    size_t widest = 0;
    for (size_t length; *text; text += length + 1)
        if ((length = strcspn(text, "\n")) > widest)
            widest = length;
    return widest;
}

Test(formats, text_fits_the_terminal)
{
    for (size_t width = 60; width <= 140; width += 20) {
        struct text text = {0};
        text_addf(&text,
                  "gzip -dc $TREE/tests/data/reports/resnet50.json.gz >r; COLUMNS=%zu "
                  "warplint report --top 0 r " RECORDED_JOB " | grep -vE '^ *[^ ]+$'",
                  width);
        struct outcome o = script(text.data);
        assert_has(o.out, " share ");
        cr_assert_leq(widest_line(o.out), width, "%s", o.out);
        cr_assert_geq(widest_line(o.out), width - 2);
    }
}

Test(formats, text_has_the_kernel_table_and_the_map_of_streams)
{
    struct outcome o =
        script("record r host init 'kernel regs=72 static=2048' 'stream s=% n=2' "
               "'launch s=% block=16,8 n=2'; COLUMNS=120 warplint report r --full | tr -s ' '");
    assert_has(o.out, "time share name launches blocks block regs shared occ. reach limiter\n");
    assert_has(o.out, " 100% work 2 8448 16x8 72 2048 44% 44% registers");
    assert_has(o.out, ": stream 1 (1 launch)\n");
    assert_has(o.out, ": stream 2 (1 launch)\n");
}

#define RECORD_NOTES                                                                               \
    "record r host init 'kernel name=nvjet_% n=3; launch block=16,16' 'kernel name=mine' 'launch " \
    "block=16,16'\n"

Test(formats, notes_on_libraries_kernels_share_a_line_unless_they_are_asked_for)
{
    struct outcome o = script(RECORD_NOTES "warplint report r");
    cr_assert_eq(occurrences(o.out, "divergence-prone-shape"), 1, "%s", o.out);
    assert_has(o.out, " mine\n  3 notes are about libraries' kernels");
    o = script(RECORD_NOTES "warplint report r --notes full");
    cr_assert_eq(occurrences(o.out, "note: divergence-prone-shape"), 4, "%s", o.out);
    cr_assert_eq(occurrences(o.out, "fix:"), 4);
    o = script(RECORD_NOTES "warplint report r --notes all");
    assert_status(o, 2);
    assert_has(o.err, "brief");
}

Test(formats, colour_is_only_for_a_terminal_that_wants_it)
{
    skip_without("script", "script -qec true /dev/null </dev/null");
#define ON_TERMINAL "script -qec 'warplint report " RECORDED_JOB "' /dev/null </dev/null"
    assert_has(script("export TREE; TERM=xterm " ON_TERMINAL).out, "\033[1;33mwarning:");
    struct outcome plain =
        script("export TREE; TERM=xterm NO_COLOR=1 " ON_TERMINAL "; TERM=dumb " ON_TERMINAL
               "; TERM=xterm warplint report " RECORDED_JOB);
    cr_assert_eq(occurrences(plain.out, "4 processes on"), 3);
    assert_lacks(plain.out, "\033");
}

Test(formats, hostile_names_stay_text)
{
    struct outcome o = script(
        RECORD_HOSTILE
        "record clean host " CLEAN "\n"
        "for f in text json html sarif trace folded prometheus; do warplint report r --format $f;"
        " done >all; warplint diff clean r >>all || :\n"
        "warplint suppress r >>all; iconv -f UTF-8 -t UTF-8 all");
    assert_status(o, 0);
    assert_lacks(o.out, "\033");
    assert_lacks(o.out, "\xc2\x9b");
    assert_has(o.out, "\"\\\\x0a\\x1b[31m");
    json_t *report = script_json(RECORD_HOSTILE "warplint report r --format json");
    assert_string(report, "findings.0.kernel", HOSTILE_MARKUP "\"\\\n\033[31m\xef\xbf\xbd\xc2\x9b");
}

Test(formats, reports_follow_the_schema)
{
    skip_without("jsonschema", HAS_JSONSCHEMA);
    struct outcome o = script(
        RECORD_HOSTILE
        "echo 'sub-warp-block:by_api' >s; WARPLINT_SUPPRESS=s record r sites-O2\n"
        "RANK=1 record r host init 'kernel us=300' 'stream s=% n=12' 'ex cluster=2 carveout=50' "
        "'launch s=% grid=4; launch s=% grid=4 n=12' devsync 'launch block=2048' 'begin s=1' "
        "'launch s=1' 'end s=1' instantiate 'replay s=1' legacy-launch\n"
        "FAKE_FAIL=cuFuncGetAttribute record r host " CLEAN "\n"
        "cp -r $TREE/tests/data/reports kept; gzip -d kept/*.gz\n"
        "warplint report r kept missing --format json >merged || :\n"
        "/usr/bin/python3 $TREE/tests/analysis/report/validate.py $TREE/docs/report.schema.json "
        "merged r/* "
        "kept/*.json kept/job/*");
    assert_status(o, 0);
    assert_has(o.out, "13 checked");
}

Test(formats, the_schema_refuses_what_is_wrong)
{
    skip_without("jsonschema", HAS_JSONSCHEMA);
    struct outcome o = script("record r host " FAULTY "; sed 's/\"warning\"/\"bad\"/' r/* >bad\n"
                              "/usr/bin/python3 $TREE/tests/analysis/report/validate.py "
                              "$TREE/docs/report.schema.json bad");
    assert_status(o, 1);
    assert_has(o.out, "findings[0].severity");
}

Test(formats, promtool_accepts_the_metrics)
{
    skip_without("promtool", "command -v promtool");
    struct outcome o =
        script(RECORD_HOSTILE "gzip -dc $TREE/tests/data/reports/resnet50.json.gz >big\n"
                              "for runs in r big " RECORDED_JOB "; do\n"
                              "    warplint report $runs --top 0 --format prometheus --output m\n"
                              "    promtool check metrics <m\n"
                              "    grep -v '^#' m | sed 's/ [^ ]*$//' | sort | uniq -d\n"
                              "done");
    assert_status(o, 0);
    cr_assert_str_eq(o.out, "");
}

Test(formats, prometheus_labels_are_bounded_and_its_sums_are_whole)
{
    struct outcome o =
        script("record r host init 'kernel k=% name=k% n=300' 'launch k=% block=8 n=300'\n"
               "umask 022; warplint report r --top 0 --format prometheus --output m.prom\n"
               "stat -c 'mode %a' m.prom*; cat m.prom");
    cr_assert_eq(occurrences(o.out, "mode "), 1);
    assert_has(o.out, "mode 644");
    cr_assert_eq(occurrences(o.out, "\nwarplint_kernel_launches{"), 51);
    assert_has(o.out, "warplint_kernel_launches{kernel=\"(other)\"} 250\n");
    assert_has(o.out, "\nwarplint_launches 300\n");
    assert_has(o.out, "warplint_findings{rule=\"sub-warp-block\",severity=\"warning\"} 300\n");
}

/* What tests/analysis/formats/drive_page.js saw in the page of the reports that `record` leaves in
 * r/. */
static json_t *browse(const char *record)
{
    only_in_full_suite();
    skip_without("Chromium", "chromium --version");
    struct text text = {0};
    text_addf(&text,
              "%s\nwarplint report r --format html >page.html\n"
              "(echo '<script>'; cat $TREE/tests/analysis/formats/drive_page.js; echo '</script>') "
              ">>page.html\n"
              "TMPDIR=/tmp chromium --headless --no-sandbox --disable-gpu "
              "--disable-background-networking "
              "--host-resolver-rules='MAP * ~NOTFOUND' --dump-dom file://$PWD/page.html 2>log |\n"
              "    sed -n 's/.*<pre>SEEN\\(.*\\)<.pre>.*/\\1/p'",
              record);
    return script_json(text.data);
}

Test(formats, the_page_ranks_sorts_filters_and_plots)
{
    json_t *seen = browse(
        "record r host init 'kernel k=1 name=lean regs=16' 'kernel k=2 name=middle regs=32' "
        "'kernel k=3 name=hungry regs=72 static=2048' 'launch k=2 n=90 block=8' 'launch k=3 n=20' "
        "'launch k=1' 'launch k=1 block=2048'");
    assert_string(seen, "findings.0", "invalid-launch");
    assert_string(seen, "findings.1", "sub-warp-block");
    assert_size(seen, "rows", 3);
    assert_string(seen, "descending.0", "hungry");
    assert_string(seen, "ascending.0", "lean");
    assert_size(seen, "filtered", 1);
    assert_string(seen, "points.0", "256: 38%");
    assert_string(seen, "points.1", "72: 38%");
    assert_string(seen, "points.2", "2 KiB: 38%");
    cr_assert_str_eq(json_dumps(at(seen, "onCurve"), 0), "[true, true, true]");
    assert_number(seen, "requests", 0);
}

Test(formats, the_page_shows_who_waited_behind_whom)
{
    json_t *seen = browse("mkdir r; cp $TREE/tests/data/reports/held-streams.json r");
    assert_number(seen, "streams", 16);
    assert_has(string_at(seen, "holds.0"), "waited behind stream");
}

Test(formats, the_page_opens_with_each_ranks_time_and_shows_gains)
{
    json_t *seen = browse(MADE "mkdir r; made rank=1 'range=<img>' graph_us=1000 >r/a.json\n"
                               "made" FINDINGS(STARVED("warning", GAIN(600, 0.63))) ">r/b.json");
    assert_has(string_at(seen, "opening"), "the GPUs were on average busy for 45% of 1.0 s");
    assert_size(seen, "timelines", 2);
    assert_has(string_at(seen, "timelines.1"), "rank 1, GPU 0");
    assert_string(seen, "bins.1", "62.5 ms to 125 ms: 40% busy");
    assert_string(seen, "heights.0", "0.4");
    assert_has(string_at(seen, "cards.0"), "before train.py:36, since the call at train.py:41");
    assert_has(string_at(seen, "cards.0"), "gain: about 600 ms, of the 952 ms");
    assert_string(seen, "ranges.0", "<img>");
    assert_has(string_at(seen, "graphs.0"), "1 ms each");
    assert_number(seen, "foreign", 0);
}

Test(formats, the_page_gives_each_cause_of_idle_time_a_colour)
{
    json_t *seen = browse(MADE "mkdir r; made | sed 's/\"bins\": "
                               "*\\[{/&\"idle_by_cause\":[9000000,0,0,9000000,0,0,0],/' >r/a.json");
    cr_assert_str_eq(json_dumps(at(seen, "keys"), 0),
                     "[\"busy\", \"after waits\", \"in the program's own code\"]");
    assert_string(seen, "parts.1", "6 ms in the program's own code");
    assert_number(seen, "colours", 4);
}

Test(formats, the_page_draws_device_memory_over_time)
{
    json_t *seen =
        browse(MADE "mkdir r; made | sed "
                    "'s/\"gpus\":/\"periods\":[{\"ns\":1000000000,\"device_bytes\":1048576},"
                    "{\"ns\":2000000000,\"device_bytes\":3221225472}],&/' >r/a.json");
    cr_assert_str_eq(
        json_dumps(at(seen, "memory"), 0),
        "[\"rank 0\", \"0 ns to 1 s: 1 MiB\", \"1 s to 3 s: 3 GiB\", \"up to 3 GiB\"]");
}

Test(formats, the_page_has_one_flame_graph_of_busy_and_idle_time)
{
    json_t *seen = browse(STACKED "stacked 0 '<img>' >r/a.json");
    cr_assert_str_eq(
        json_dumps(at(seen, "flames"), 0),
        "[\"all 100\", \"idle 60\", \"main (train.py:1) 50\", \"<img> (train.py:2) 30\", "
        "\"[garbage collection] 10\", \"busy 40\"]");
    cr_assert_str_eq(json_dumps(at(seen, "zoomed"), 0), "[\"<img> (train.py:2) 100\"]");
    assert_string(seen, "matched.0", "500 ms, 50% of the time");
    assert_size(seen, "matched", 3);
    assert_has(string_at(seen, "stalls.0"), "100 ms in rank 0 (file-io) at train.py:2");
    assert_number(seen, "foreign", 0);
}

#define RECORDING(name) "mkdir r; play $TREE/tests/data/recordings/" name ".gz >r/a.json"

Test(formats, the_page_shows_runs_that_were_recorded_on_a_gpu)
{
    const char *const runs[][2] = {{RECORDING("steps-gpt2"), "hidden-sync"},
                                   {RECORDING("steps-generation"), "launch-bound"},
                                   {RECORDING("steps-starved"), "gpu-starved"}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        json_t *seen = browse(runs[i][0]);
        assert_has(string_at(seen, "opening"), "a step takes");
        assert_has(string_at(seen, "findings.0"), runs[i][1]);
        assert_has(string_at(seen, "parts.0"), "busy");
        cr_assert_geq(json_array_size(at(seen, "sums")), 3);
        cr_assert_geq(number_at(seen, "colours"), 3);
        assert_number(seen, "plots", 0);
        assert_number(seen, "overflow", 0);
        assert_number(seen, "requests", 0);
    }
}

Test(formats, the_page_has_the_users_source_with_its_busy_and_idle_time)
{
    skip_without("python3", "command -v python3");
    json_t *seen = browse("cp $TREE/tests/hosts/train.py .\n"
                          "PYTHONPATH=$TREE/tests/hosts record r python3 -B train.py");
    const char *all = json_dumps(seen, 0);
    assert_has(json_dumps(at(seen, "source"), 0), "x = F.linear(x)");
    assert_has(all, "meter busy");
    assert_has(all, "meter idle-host-code");
    assert_has(json_dumps(at(seen, "sums"), 0), "aten::linear");
    assert_has(string_at(seen, "otherSums.0"), "train.py:");
    assert_has(json_dumps(at(seen, "parts"), 0), " backward");
}

Test(formats, the_page_of_a_large_job_draws_the_ranks_at_the_extremes)
{
    json_t *seen = browse(
        MADE
        "text=$(made); mkdir r; made rank=2000 kernel_us=500 >r/starved.json\n"
        "for r in {0..1999}; do echo \"${text/'\"rank\":0'/\\\"rank\\\":$r}\" >r/$r.json; done\n"
        "test $(warplint report r --format html | wc -c) -lt 600000");
    assert_size(seen, "timelines", 64);
    assert_has(string_at(seen, "timelines.63"), "rank 2000");
    assert_has(string_at(seen, "time"), "of 2,001 GPUs");
}

Test(formats, the_page_keeps_hostile_names_as_text)
{
    json_t *seen = browse(RECORD_HOSTILE);
    assert_has(string_at(seen, "rows.0"), HOSTILE_MARKUP);
    assert_number(seen, "foreign", 0);
    assert_string(seen, "title", "warplint report");
}

Test(formats, the_page_shows_the_source_round_a_finding_as_text)
{
    json_t *seen = browse(IN_REPOSITORY
                          "name='" MARKUP ".py'; mkdir r\n"
                          "printf '  if a:\\n    %s\\n' \"" HOSTILE_MARKUP "\" >\"$name\"\n"
                          "waits_at \"$name\" 2 >r/a.json\n"
                          "made rank=1" FINDINGS(STARVED("warning", GAIN(600, 0.63))) ">r/b.json");
    assert_string(seen, "marked.0", "36 step(36)\n");
    assert_string(seen, "captions.1", "train.py:41 the last call before the host's work");
    assert_string(seen, "captions.2", MARKUP ".py:2 the call");
    assert_string(seen, "marked.2", "2   " HOSTILE_MARKUP "\n");
    assert_number(seen, "foreign", 0);
    assert_string(seen, "title", "warplint report");
}

Test(formats, the_man_page_has_every_command_and_option)
{
    skip_without("groff", "command -v groff");
    struct outcome o =
        script("warplint manual | groff -man -ww -Tascii -P-cbou >page\n"
               "for command in $(warplint --help | awk '/^  [a-z]/ && $1 != \"warplint\" { print "
               "$1 }'); do\n"
               "    grep -q \"warplint $command\" page\n"
               "    for option in $(warplint $command --help | grep -oe '--[a-z][a-z-]*'); do\n"
               "        grep -q -e $option page; echo $option\n"
               "    done\n"
               "done");
    assert_status(o, 0);
    assert_has(o.out, "--fail-on");
    assert_has(file_of(&o, "page"), "-o, --output FILE");
    assert_has(file_of(&o, "page"), "$ warplint run -- python train.py");
    cr_assert_str_eq(o.err, "");
}

Test(formats, bash_completes_commands_options_and_values)
{
    struct outcome o = script(
        "warplint completion bash >c; . ./c; set +e\n"
        "try() { COMP_WORDS=(warplint \"$@\"); COMP_CWORD=$#; _warplint; echo "
        "\"${COMPREPLY[*]};\"; }\n"
        "try sup; try report --fa; try report --format p; try run --fail-on = w; try explain wave\n"
        "try report ''; try run -- warpli; try help rep; try diff --col; try diff --color n");
    cr_assert_str_eq(o.out,
                     "suppress;\n--fail-on;\nprometheus;\nwarning;\nwave-tail;\n;\nwarplint;\n"
                     "report replay;\n--color;\nnever;\n");
}

Test(formats, zsh_completes_them_too)
{
    skip_without("zsh", "command -v zsh");
    struct outcome o =
        script("warplint completion zsh >c\n"
               "zsh -fc 'compadd() { echo $@; }; words=(warplint report --format \"\");"
               "CURRENT=4; f() { . ./c; }; f'");
    cr_assert_str_eq(o.out, "-- text json html sarif trace folded prometheus\n");
}
