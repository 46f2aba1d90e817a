#include "analysis/base/text.h"
#include "analysis/rules/list.h"
#include "tests/analysis/formats/source_cases.h"

#define SARIF " | warplint report - --format sarif"
#define RESULTS "runs.0.results"
#define PLACE(n) RESULTS "." #n ".locations.0.physicalLocation"
#define URI(n) PLACE(n) ".artifactLocation.uri"
#define NOTICES "runs.0.invocations.0.toolExecutionNotifications"
#define RECORD_MARKUP "record r host init 'kernel name=<b>[a](b){0}*\"\\' 'launch block=8 n=50'\n"

static const char *print_of(json_t *log, size_t index, const char *kind)
{
    return json_string_value(
        json_object_get(at(json_array_get(at(log, RESULTS), index), "partialFingerprints"), kind));
}

static bool succeeded(json_t *log)
{
    return json_is_true(at(log, "runs.0.invocations.0.executionSuccessful"));
}

Test(sarif, report_run_and_inspect_follow_the_schema_and_what_github_asks)
{
    skip_without("the schema of SARIF",
                 "test -e $TREE/.deps/sarif/schema.json; /usr/bin/python3 -c 'import jsonschema'");
    struct outcome o = script(
        IN_REPOSITORY RECORD_MARKUP
        "record r sites-O2; warplint report r --format sarif >native\n"
        "warplint run --format sarif --output ran -- host init kernel 'launch block=2048'\n"
        "warplint run --format sarif --output blind -- true\n"
        "warplint inspect $(dirname $(command -v host))/samples/sample.lines.fatbin --block 8,8 "
        "--format sarif >inspected\n"
        "gzip -dc $TREE/tests/data/reports/resnet50.json.gz" SARIF " --notes full >resnet\n"
        "warplint report $TREE/tests/data/reports --format sarif >kept\n"
        "made" FINDINGS(STARVED("warning", GAIN(600, 0.63))) SARIF
        " >starved\n"
        "name='" MARKUP ".py'; cp train.py \"$name\"; waits_at \"$name\" 3" SARIF " >markup\n"
        "/usr/bin/python3 $TREE/tests/analysis/formats/validate_sarif.py "
        "$TREE/.deps/sarif/schema.json native inspected kept ran blind resnet starved markup");
    assert_status(o, 0);
    assert_has(o.out, "\nran 1\nblind 0\nresnet 91\nstarved 1\nmarkup 1\n");
    cr_assert_eq(occurrences(o.out, " 0\n"), 1, "%s", o.out);
}

Test(sarif, a_result_has_its_words_its_lines_and_its_rules_help)
{
    json_t *log =
        script_json(IN_REPOSITORY "made" FINDINGS(STARVED("warning", GAIN(600, 0.63))) SARIF);
    json_t *result = at(log, RESULTS ".0");
    assert_string(result, "ruleId", "gpu-starved");
    assert_string(result, "level", "warning");
    assert_string(result, "message.text",
                  "600 ms.\ngain: about 600 ms, of the 952 ms in which it happens\n"
                  "seen 100 times, in rank 0\n"
                  "see: [the last call before the host's work, at train.py:41](1)");
    assert_number(log, PLACE(0) ".region.startLine", 36);
    assert_number(result, "relatedLocations.0.physicalLocation.region.startLine", 41);
    assert_number(result, "properties.gain_ns", 600000000);
    assert_size(log, "runs.0.tool.driver.rules", RULE_COUNT);
    json_t *rule = element_with(log, "runs.0.tool.driver.rules", "id", "gpu-starved");
    assert_string(rule, "help.text", CLI("explain", "gpu-starved").out);
}

static void check_uri(const char *commands, const char *expected)
{
    struct text text = {0};
    text_addf(&text, "%s%s", IN_REPOSITORY "mkdir -p src/net; cp train.py src/net/a.py\n",
              commands);
    json_t *log = script_json(text.data);
    const char *uri = string_at(log, URI(0));
    bool is_outside = *expected == '/';
    cr_assert_eq(starts_with(uri, "file:///"), is_outside, "%s: %s", commands, uri);
    cr_assert_str_eq(is_outside ? uri + strlen(uri) - strlen(expected) : uri, expected, "%s: %s",
                     commands, uri);
    cr_assert_eq(!at(log, PLACE(0) ".artifactLocation.uriBaseId"), is_outside, "%s", commands);
}

Test(sarif, paths_are_relative_to_the_repository_wherever_the_program_ran)
{
    check_uri("waits_at $PWD/src/net/a.py 3" SARIF, "src/net/a.py");
    check_uri("cd src; waits_at net/a.py 3" SARIF, "src/net/a.py");
    check_uri("rmdir .git; touch .git; cd src; waits_at $PWD/net/a.py 3" SARIF, "src/net/a.py");
    check_uri("waits_at ../src/net/a.py 3" SARIF, "src/net/a.py");
    check_uri("ln -s repo ../link; waits_at $HOME/link/src/net/a.py 3" SARIF, "src/net/a.py");
    check_uri("touch a.py; waits_at /in/container/src/net/a.py 3" SARIF, "src/net/a.py");
    check_uri("cd ..; waits_at /app/train.py 3" SARIF " --source-root repo/", "train.py");
    check_uri("cp -r src ..; waits_at $HOME/src/net/a.py 3" SARIF, "src/net/a.py");
}

Test(sarif, another_file_of_the_same_name_is_not_taken_for_the_repositorys)
{
    check_uri("echo other >../train.py; waits_at $HOME/train.py 1" SARIF, "/train.py");
    check_uri("waits_at /env/site-packages/lib/train.py 3" SARIF,
              "/env/site-packages/lib/train.py");
    check_uri("mkdir ../repo2; echo x >../repo2/b.py; waits_at $HOME/repo2/b.py 1" SARIF,
              "/repo2/b.py");
}

Test(sarif, a_source_root_that_is_no_folder_is_named_before_the_program_runs)
{
    struct outcome o = script("touch f; warplint run --source-root f -- echo ran");
    assert_status(o, 2);
    assert_has(o.err, "--source-root: f: Not a directory");
    cr_assert_str_eq(o.out, "");
}

Test(sarif, native_code_is_placed_at_its_line_or_else_in_its_binary)
{
    json_t *log = script_json("record r sites-O2; cd $TREE; warplint report ~/r --format sarif");
    assert_string(log, URI(0), "tests/analysis/merge/sites.cu");
    log = script_json(
        "record r sites-O2; warplint report r --format sarif --source-root $TREE/tests");
    assert_string(log, URI(0), "analysis/merge/sites.cu");
    log = script_json("record r sites-O2; warplint report r --format sarif --source-root $TREE/..");
    assert_has(string_at(log, URI(0)), "/tests/analysis/merge/sites.cu");
    assert_string(log, PLACE(0) ".artifactLocation.uriBaseId", "%SRCROOT%");
    log = script_json(IN_REPOSITORY "mkdir out; strip -g -o out/app $(command -v sites-O2)\n"
                                    "record r out/app; warplint report r --format sarif");
    assert_string(log, URI(0), "out/app");
    cr_assert_null(at(log, PLACE(0) ".region"));
    assert_has(string_at(log, RESULTS ".0.message.text"), " in app");
    cr_assert_str_neq(print_of(log, 0, "primaryLocationLineHash"),
                      print_of(log, 1, "primaryLocationLineHash"));
    log = script_json(MADE "made" FINDINGS(FINDING("blocking-launches", "note", "~message~:~m~"))
                          SARIF);
    assert_string(log, URI(0), "app");
}

Test(sarif, inspect_places_a_finding_at_its_branch_or_its_kernel)
{
    const char *file = built("samples/sample.program");
    struct text text = {0};
    text_addf(&text, "cd $TREE; warplint inspect %s --block 8,5 --format sarif", file);
    json_t *log = script_json(text.data);
    json_t *plain = json_loads(CLI("inspect", file, "--block=8,5", "--format=json").out, 0, NULL);
    assert_size(log, RESULTS, json_array_size(at(plain, "findings")));
    json_t *branch = element_with(log, RESULTS, "ruleId", "divergent-branch");
    assert_number(branch, "locations.0.physicalLocation.region.startLine",
                  number_at(element_with(plain, "findings", "rule", "divergent-branch"), "line"));
    json_t *shape = at(element_with(log, RESULTS, "ruleId", "partial-warp"), "locations.0");
    assert_string(shape, "physicalLocation.artifactLocation.uri", "tests/analysis/code/sample.cu");
    text.length = 0;
    text_addf(&text, "sed -n %ldp $TREE/tests/analysis/code/sample.cu",
              number_at(shape, "physicalLocation.region.startLine"));
    assert_has(script(text.data).out, "__global__");
    assert_status(CLI("inspect", file, "--block=8,5", "--format=sarif", "--fail-on=note"), 1);
    assert_has(CLI("inspect", file, "--format=sarif").out, "not checked: launches");
    assert_has(
        CLI("inspect", built("samples/sample.lines.cubin"), "--block=48", "--format=sarif").out,
        "\"startLine\":6}");
}

Test(sarif, fingerprints_outlast_moved_lines_and_other_checkouts)
{
    json_t *before = script_json(IN_REPOSITORY "waits_at $PWD/train.py 3 9" SARIF);
    json_t *after = script_json(
        IN_REPOSITORY
        "sed -i 's/^/\\t/; s/$/\\r/; 1i import os' train.py; waits_at /x/train.py 10 4" SARIF);
    for (const char *const *kind = LIST("warplint/v1", "primaryLocationLineHash"); *kind; kind++) {
        cr_assert_str_eq(print_of(before, 0, *kind), print_of(after, 1, *kind));
        cr_assert_str_eq(print_of(before, 1, *kind), print_of(after, 0, *kind));
        cr_assert_str_neq(print_of(before, 0, *kind), print_of(before, 1, *kind));
    }
    /* Servers hold these, so no release may change them. */
    cr_assert_str_eq(print_of(before, 0, "warplint/v1"), "2721f2822f62bebc:1");
}

Test(sarif, equal_lines_keep_their_own_fingerprints_when_one_is_fixed)
{
#define EQUAL_LINES IN_REPOSITORY "printf 'x.item()\\n%.0s' {1..40} >train.py; waits_at train.py "
    json_t *both = script_json(EQUAL_LINES "2 5" SARIF);
    json_t *second = script_json(EQUAL_LINES "5" SARIF);
    cr_assert_str_eq(print_of(both, 1, "warplint/v1"), print_of(second, 0, "warplint/v1"));
    assert_has(print_of(second, 0, "primaryLocationLineHash"), ":5");
}

Test(sarif, a_kernels_fingerprint_does_not_depend_on_the_run)
{
    json_t *a = script_json("warplint run --format sarif --output s -- host " FAULTY " >&2; cat s");
    json_t *b = script_json("RANK=3 record r host-linked init kernel 'launch block=4 n=70'\n"
                            "warplint report r --format sarif");
    cr_assert_str_eq(print_of(a, 0, "warplint/v1"), print_of(b, 0, "warplint/v1"));
}

Test(sarif, the_hash_of_a_line_is_githubs)
{
    json_t *log = script_json(IN_REPOSITORY "printf ' a\\nb\\r\\n  \\t\\tc\\r d' >train.py\n"
                                            "waits_at train.py 1 4" SARIF);
    cr_assert_str_eq(print_of(log, 0, "primaryLocationLineHash"), "271789c17abda88f:1");
    cr_assert_str_eq(print_of(log, 1, "primaryLocationLineHash"), "a23a3dc5e078b07b:1");
    log = script_json(IN_REPOSITORY "printf '\\xc3\\xa9 \\xf0\\x9f\\x98\\x80\\n' >train.py\n"
                                    "waits_at train.py 1" SARIF);
    cr_assert_str_eq(print_of(log, 0, "primaryLocationLineHash"), "16a367e7bde89037:1");
}

Test(sarif, names_and_paths_stay_text)
{
    json_t *log = script_json(RECORD_MARKUP "warplint report r --format sarif");
    assert_string(log, RESULTS ".0.locations.0.logicalLocations.0.fullyQualifiedName",
                  "<b>[a](b){0}*\"\\");
    assert_has(string_at(log, RESULTS ".0.message.text"), "<b>\\[a\\](b){{0}}*\"\\\\ <<<");
    assert_has(string_at(log, RESULTS ".0.message.markdown"),
               "\\<b\\>\\[a\\](b){{0}}\\*\"\\\\ \\<\\<\\<");
    check_uri("name='\xc3\xa9 \"<#?:%41>.py'; cp train.py \"$name\"; waits_at \"$name\" 3" SARIF,
              "%C3%A9%20%22%3C%23%3F%3A%2541%3E.py");
}

Test(sarif, what_was_not_checked_or_is_left_out_is_said)
{
    json_t *log = script_json("mkdir r; warplint report r --format sarif --output s || cat s");
    cr_assert_not(succeeded(log));
    assert_string(log, NOTICES ".0.message.text", "not checked: there is no report");
    log = script_json("echo >bad; warplint report bad " RECORDED_JOB " --format sarif || :");
    cr_assert_not(succeeded(log));
    assert_has(json_dumps(at(log, NOTICES), 0), "not checked: bad: not a warplint report");
    assert_has(json_dumps(at(log, NOTICES), 0), "the end of 1 process: killed");
    log = script_json("record r host " FAULTY " 'kernel name=nvjet_x' 'launch block=16,16'\n"
                      "echo sub-warp-block:work >s\n"
                      "WARPLINT_SUPPRESS=s warplint report r --format sarif");
    cr_assert(succeeded(log));
    assert_size(log, RESULTS, 0);
    const char *notices = json_dumps(at(log, NOTICES), 0);
    assert_has(notices, "not checked: the branches");
    assert_has(notices, "left out: 50 hits of the suppression sub-warp-block:work");
    assert_has(notices, "left out: 1 note about libraries' kernels");
}

Test(sarif, only_as_many_results_are_written_as_github_shows)
{
    json_t *log = script_json(
        "{ echo '{\"format\":1,\"complete\":true,\"launches\":1,\"kernels\":[],\"streams\":[],'\n"
        "echo '\"findings\":['; seq -s, -f '{\"rule\":\"wave-tail\",\"severity\":\"note\","
        "\"count\":1,\"message\":\"m\",\"kernel\":\"k%g\"}' 5002; echo ']}'; }" SARIF);
    assert_size(log, RESULTS, 5000);
    assert_has(json_dumps(at(log, NOTICES), 0), "left out: 2 findings at the end");
}

Test(sarif, the_workflow_for_github_is_valid_and_its_command_works)
{
    skip_without("actionlint", "test -x $TREE/.deps/actionlint/bin/actionlint");
    json_t *log = script_json(
        "cp $TREE/env/settings/github-actions.yaml w.yaml\n"
        "$TREE/.deps/actionlint/bin/actionlint w.yaml >&2\n"
        "eval \"$(sed -n 's/.*run: \\(warplint.* -- \\).*/\\1/p' w.yaml)\" \"host " FAULTY
        "\" >&2\n"
        "cat $(sed -n 's/.*sarif_file://p' w.yaml)");
    cr_assert(succeeded(log));
    assert_string(log, RESULTS ".0.ruleId", "sub-warp-block");
}
