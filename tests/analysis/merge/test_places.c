/* Native call sites as source lines, and suppression by what the report knows. */
#include <stdlib.h>

#include "analysis/base/text.h"
#include "tests/support/scripts.h"

#define RECORD_COPY "cp $(command -v sites-O2) app; record r ./app\n"
#define SHOW "warplint report r --format json"

static long line_of(const char *comment, const char *name)
{
    struct text text = {0};
    text_addf(&text, "grep -hnF '// %s %s' $TREE/tests/analysis/merge/*.cu", comment, name);
    return strtol(script(text.data).out, NULL, 10);
}

static json_t *site_of(json_t *report, const char *kernel)
{
    return at(element_with(report, "findings", "kernel", kernel), "site");
}

static void check_lines(json_t *report)
{
    const char *const *kernel =
        LIST("templated<float>", "file_local", "inner::from_lambda", "beside_lambda", "by_api");
    for (; *kernel; kernel++) {
        assert_has(string_at(site_of(report, *kernel), "source_file"),
                   "tests/analysis/merge/sites.cu");
        assert_number(site_of(report, *kernel), "source_line", line_of("launches", *kernel));
    }
    long lines = 0;
    size_t i;
    json_t *finding;
    json_array_foreach (at(report, "findings"), i, finding)
        if (strcmp(string_at(finding, "rule"), "device-sync") == 0)
            lines += number_at(finding, "site.source_line");
    cr_assert_eq(lines, line_of("waits", "first") + line_of("waits", "second"));
}

Test(places, the_users_line_is_found_behind_stubs_and_headers)
{
    check_lines(script_json("record r sites-O0; " SHOW));
    check_lines(script_json("record r sites-O2; " SHOW));
}

Test(places, one_line_is_one_finding_across_processes_and_builds)
{
    check_lines(script_json("record r sites-O0; record r sites-O2; record r sites-O2; " SHOW));
}

/* Findings about streams and about the whole process have a launch's site, and no kernel. */
Test(places, a_finding_that_names_no_kernel_is_at_the_launch_too)
{
    for (const char *const *program = LIST("sites-O0", "sites-O2"); *program; program++) {
        struct text text = {0};
        text_addf(&text, "record r %s; sed -i 's/,\"symbol\":\"[^\"]*\"//g' r/*.json; " SHOW,
                  *program);
        check_lines(script_json(text.data));
    }
    json_t *bare = script_json("cp $(command -v sites-O0) app; strip -g app; record r ./app\n"
                               "sed -i 's/,\"symbol\":\"[^\"]*\"//g' r/*.json; " SHOW);
    assert_string(site_of(bare, "templated<float>"), "place", "main in app");
}

Test(places, a_call_that_ends_its_function_is_not_placed_in_the_caller)
{
    for (const char *const *run =
             LIST("record r tail-caller-O0; " SHOW, "record r tail-caller-O2; " SHOW);
         *run; run++) {
        json_t *report = script_json(*run);
        for (const char *const *kernel = LIST("only", "chosen<1>", "chosen<2>", "nested"); *kernel;
             kernel++) {
            assert_has(string_at(site_of(report, *kernel), "place"), "tail_calls.cu");
            assert_number(site_of(report, *kernel), "source_line", line_of("launches", *kernel));
        }
        assert_number(element_with(report, "findings", "rule", "device-sync"), "site.source_line",
                      line_of("waits", "last"));
    }
}

Test(places, a_line_that_a_tail_call_has_lost_is_not_guessed)
{
    for (const char *const *run =
             LIST("record r tail-caller-O0; " SHOW, "record r tail-caller-O2; " SHOW);
         *run; run++) {
        json_t *site = site_of(script_json(*run), "indirect");
        cr_assert_null(at(site, "source_line"));
        assert_has(string_at(site, "unresolved"), "-fno-optimize-sibling-calls");
    }
    json_t *bare =
        script_json("cp $(command -v tail-caller-O2) app; strip -g app; record r ./app;" SHOW);
    assert_string(site_of(bare, "only"), "place", "launch_only in app");
}

Test(places, a_changed_or_missing_program_is_said_and_not_guessed)
{
    struct outcome changed =
        script(RECORD_COPY "cp $(command -v sites-O0) app; COLUMNS=200 warplint report r");
    assert_has(changed.out, "/app has changed since the run");
    assert_lacks(changed.out, "sites.cu");
    assert_has(script(RECORD_COPY "rm app; " SHOW).out, "/app is missing");
    assert_has(script(RECORD_COPY "rm app; mkfifo app; " SHOW).out, "/app is not a file");
    assert_has(script(RECORD_COPY "head -c 30 app >cut; mv cut app; " SHOW).out,
               "/app cannot be read");
    assert_has(
        script("objcopy -R .note.gnu.build-id $(command -v sites-O2) app; record r ./app;" SHOW)
            .out,
        "/app has no build ID");
}

Test(places, a_moved_program_a_debug_file_or_a_saved_report_gives_the_lines)
{
    check_lines(script_json(RECORD_COPY "mkdir copies; mv app copies; " SHOW " --binaries copies"));
    check_lines(script_json(RECORD_COPY "objcopy --only-keep-debug app app.debug\n"
                                        "objcopy -S --add-gnu-debuglink=app.debug app; " SHOW));
    check_lines(script_json(RECORD_COPY SHOW " >saved; rm -r app r; mv saved r; " SHOW));
}

Test(places, without_lines_the_function_is_named_and_no_server_is_asked)
{
    json_t *report = script_json(
        RECORD_COPY
        "id=$(readelf -n app | awk '/Build ID/ { print $3 }')\n"
        "mkdir -p server/buildid/$id; cp app server/buildid/$id/debuginfo; strip -g app\n"
        "DEBUGINFOD_URLS=file://$PWD/server " SHOW);
    assert_string(site_of(report, "templated<float>"), "place", "main in app");
    assert_string(site_of(script_json(RECORD_COPY "strip app; " SHOW), "by_api"), "place", "app");
}

Test(places, a_python_line_comes_first)
{
    json_t *report = script_json("warplint report " RECORDED_JOB " --format json");
    json_t *finding = element_with(report, "findings", "rule", "hidden-sync");
    assert_has(string_at(finding, "site.place"), "train.py:");
}

Test(suppress, report_and_run_honour_source_files)
{
    struct text text = {0};
    text_addf(
        &text,
        "printf 'sub-warp-block:sites.cu:%ld\\ndevice-sync:*/merge/*.cu\\nwave-tail:x\\n' >s\n"
        "WARPLINT_SUPPRESS=s warplint run --format json -- env -C / sites-O2 2>err\n"
        "! grep WARPLINT_SUPPRESS err",
        line_of("launches", "file_local"));
    json_t *report = script_json(text.data);
    cr_assert_not(site_of(report, "file_local"));
    cr_assert(site_of(report, "by_api"));
    cr_assert_not(element_with(report, "findings", "rule", "device-sync"));
    assert_size(report, "suppressions", 3);
    assert_number(report, "suppressions.0.hits", 1);
    assert_number(report, "suppressions.1.hits", 400);
    assert_number(report, "suppressions.2.hits", 0);
}

Test(suppress, the_written_file_silences_its_reports)
{
    struct outcome o =
        script("record r sites-O2; cp " RECORDED_JOB "/* r\n"
               "warplint suppress --level note r --output s\n"
               "WARPLINT_SUPPRESS=s warplint report r --top 0 --fail-on note; cat s");
    assert_status(o, 0);
    assert_has(o.out, "\nsub-warp-block:templated<float>  # warning\n");
    assert_lacks(o.out, "unused");
}

Test(suppress, the_lines_of_an_existing_file_are_kept)
{
    struct outcome o =
        script("record r host " FAULTY "; printf '# why\\r\\nwave-tail:old*' >s; chmod 640 s\n"
               "warplint suppress r --output s; cp s first; export WARPLINT_SUPPRESS=s\n"
               "warplint suppress r --output s; cmp s first\n"
               "record new host " FAULTY "; warplint suppress new --output s; cmp s first\n"
               "WARPLINT_SUPPRESS= warplint suppress r --output s; stat -c %a s; cat s");
    assert_status(o, 0);
    cr_assert_str_eq(o.out, "640\n# why\r\nwave-tail:old*\nsub-warp-block:work  # warning\n");
    o = script("record r host " FAULTY "; echo 'wave-tail:*' | iconv -t UTF-16 | tee s >first\n"
               "warplint suppress r --output s || { cmp s first; exit 7; }");
    assert_status(o, 7);
    assert_has(o.err, "UTF-16");
}

Test(suppress, a_name_matches_only_itself_in_the_shim)
{
    json_t *report = script_json(
        "lint() { dir=$1; shift; k=0; steps=(); for name; do k=$((k + 1))\n"
        "    steps+=(\"kernel k=$k name=$name\" \"launch k=$k block=8 n=9\"); done\n"
        "    record $dir host init \"${steps[@]}\"; }\n"
        "odd=('a*' 'b[12]' 'c?' 'd\\e' $'e\\t#f' $'g\\nh' $'i\\xffj'); lint old \"${odd[@]}\"\n"
        "warplint suppress old >s\n"
        "WARPLINT_SUPPRESS=s lint r \"${odd[@]}\" ab b1 cd de e gxh; " SHOW);
    assert_size(report, "findings", 6);
    for (const char *const *name = LIST("ab", "b1", "cd", "de", "e", "gxh"); *name; name++)
        cr_assert(element_with(report, "findings", "kernel", *name), "%s", *name);
}

Test(suppress, a_bad_file_is_named)
{
    struct outcome o =
        script("record r host " CLEAN "; echo 'wave-tale:*' >s\n"
               "WARPLINT_SUPPRESS=s warplint report r || WARPLINT_SUPPRESS=t warplint report r");
    assert_status(o, 2);
    assert_has(o.err, "s: line 1: \"wave-tale\" is not a rule; did you mean wave-tail?");
    assert_has(o.err, "t: No such file");
}
