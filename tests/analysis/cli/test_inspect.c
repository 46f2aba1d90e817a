/* `warplint inspect`, and the search for a launched kernel's code, on what nvcc really builds. */
#include <stdio.h>

#include "analysis/code/binary.h"
#include "analysis/merge/launched_code.h"
#include "tests/analysis/code/exercise.h"
#include "tests/analysis/merge/made_reports.h"
#include "tests/support/harness.h"
#include "tests/support/ptx_cases.h"
#include "tests/support/scripts.h"

#define STRIPES "_ZN4demo7stripesIfEEvPT_"
#define INSPECT(form, ...) answer(CLI("inspect", sample(form), "--format=json", __VA_ARGS__))

static char *sample(const char *form)
{
    struct text name = {0};
    text_addf(&name, "samples/sample.%s", form);
    return built(name.data);
}

static json_t *answer(struct outcome outcome)
{
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    return json_loads(outcome.out, 0, NULL);
}

static json_t *finding(json_t *root, const char *rule)
{
    return element_with(root, "findings", "rule", rule);
}

Test(inspect, finds_the_branch_and_its_line_in_every_form)
{
    for (const char *const *form =
             LIST("ptx", "plain.fatbin", "zstd.fatbin", "lz4.fatbin", "program", "linked.program",
                  "so", "a", "lines.cubin", "lines.fatbin");
         *form; form++) {
        json_t *root = INSPECT(*form, "--block=16,8");
        json_t *branch = finding(root, "divergent-branch");
        cr_assert(branch, "%s", *form);
        assert_number(root, "analysed", 2);
        assert_number(root, "not_analysed", 0);
        cr_assert_str_eq(string_at(branch, "kernel"), "demo::stripes<float>");
        cr_assert_str_eq(string_at(branch, "severity"), "warning");
        assert_has(string_at(branch, "file"), "sample.cu");
        assert_number(branch, "line", 7);
        assert_number(branch, "cure.0", 32);
        cr_assert(!finding(root, "debug-build") && !finding(root, "ptx-jit"), "%s", *form);
        cr_assert_null(finding(INSPECT(*form, "--block=32,4"), "divergent-branch"));
    }
}

Test(inspect, lists_the_resources_that_ptxas_printed)
{
    for (const char *const *form = LIST("cubin", "sm_80.cubin", "debug.cubin", "lz4.fatbin"); *form;
         form++) {
        json_t *builds = at(INSPECT(*form, "--kernel=tables"), "kernels.0");
        json_t *cubin = element_with(builds, "builds", "kind", "cubin");
        struct text log = {0};
        struct text said = {0};
        text_addf(&log, "%s.log", sample(*form));
        log = read_whole(log.data);
        text_addf(
            &said,
            "Used %ld registers, used 1 barriers, %ld bytes cumulative stack size, %ld bytes smem",
            number_at(cubin, "registers"), number_at(cubin, "local_bytes"),
            number_at(cubin, "static_shared_bytes"));
        assert_has(log.data, said.data);
        assert_has(log.data, string_at(cubin, "arch"));
        assert_number(cubin, "max_threads", 128);
    }
}

Test(inspect, counts_kernels_without_ptx_and_still_runs_the_launch_rules)
{
    json_t *root = INSPECT("cubin", "--block=8");
    assert_number(root, "not_analysed", 2);
    assert_has(string_at(root, "kernels.0.not_analysed"),
               "it has no PTX, which nvcc adds with -arch");
    cr_assert(finding(root, "sub-warp-block") && finding(root, "local-memory"));
    assert_has(string_at(finding(INSPECT("cubin", "--block=256"), "invalid-launch"), "message"),
               "launch bound of 128");
    cr_assert(finding(INSPECT("cubin", "--block=128", "--smem=131072"), "low-occupancy"));
}

Test(inspect, judges_the_build)
{
    assert_number(finding(INSPECT("debug.cubin", "--arch=sm_90"), "debug-build"), "count", 2);
    cr_assert(finding(INSPECT("debug.fatbin", "--arch=sm_90"), "debug-build"));
    cr_assert(finding(INSPECT("virtual.fatbin", "--kernel=*"), "ptx-jit"));
    cr_assert_null(finding(INSPECT("old.fatbin", "--kernel=*"), "ptx-jit"));
    cr_assert_null(finding(INSPECT("old.fatbin", "--arch=sm_86"), "ptx-jit"));
    assert_has(string_at(finding(INSPECT("old.fatbin", "--arch=sm_90"), "ptx-jit"), "message"),
               "no machine code for sm_90, only for sm_80");
}

Test(inspect, reads_the_groups_of_nvcc_concat)
{
    for (const char *const *arch = LIST("--arch=sm_80", "--arch=sm_90", "--arch=sm_100"); *arch;
         arch++) {
        json_t *root = INSPECT("concat.fatbin", *arch, "--block=16,8");
        cr_assert_null(finding(root, "ptx-jit"), "%s", *arch);
        cr_assert(finding(root, "divergent-branch"), "%s", *arch);
    }
    json_t *tables = INSPECT("concat.fatbin", "--kernel=tables");
    assert_size(tables, "kernels.0.builds", 6);
    assert_number(element_with(tables, "kernels.0.builds", "arch", "sm_103"), "static_shared_bytes",
                  400);
    cr_assert(finding(INSPECT("concat.fatbin", "--arch=sm_120"), "ptx-jit"));
    cr_assert_str_eq(severity_for_sample("ptx-jit", "sample.concat.fatbin"), "none");
}

#define PTX_FOR(arch, tuning) \
    "printf '.version 9.0\\n.target " arch "\\n.entry k() " tuning " { ret; }' >k.ptx\n"

Test(inspect, an_unknown_architecture_is_not_checked)
{
    struct outcome o = script(
        PTX_FOR("sm_130", "") "warplint inspect k.ptx --block 256 --smem 200000 --fail-on error");
    assert_status(o, 0);
    assert_has(o.out, "not checked: the occupancy and resource limits of 1 kernel");
    assert_status(
        script(PTX_FOR("sm_130", "") "warplint inspect k.ptx --block 2048 --fail-on error"), 1);
    assert_status(
        script(PTX_FOR(
            "sm_107",
            "") "warplint inspect k.ptx --arch sm_107 --block 256 --smem 200000 --fail-on error"),
        0);
}

Test(inspect, a_required_block_is_the_only_one_that_runs)
{
    for (const char *const *file =
             LIST(built("samples/one-block.ptx"), built("samples/one-block.cubin"));
         *file; file++) {
        for (const char *const *block = LIST("64", "128", "4,32", "256"); *block; block++) {
            json_t *root = answer(CLI("inspect", *file, "--format=json", "--block", *block));
            assert_has(string_at(finding(root, "invalid-launch"), "message"), "not the (32, 4)");
            assert_number(root, "kernels.0.builds.0.required_block.1", 4);
        }
        for (const char *const *block = LIST("32,4", "1"); *block; block++)
            assert_status(CLI("inspect", *file, "--fail-on=note", "--block", *block), 0);
    }
}

Test(inspect, code_without_kernels_does_not_pass_a_gate)
{
    struct outcome o =
        script("printf '.version 9.0\\n.target sm_90\\n.func f() { ret; }' >f.ptx\n"
               "warplint inspect f.ptx; echo listed; warplint inspect f.ptx --fail-on error");
    assert_status(o, 1);
    assert_has(o.out, "listed");
    assert_has(o.err, "nothing was checked");
}

Test(inspect, ptx_may_have_a_byte_order_mark_and_utf_16_is_named)
{
    struct outcome o =
        script(PTX_FOR("sm_90", "") "(printf '\\xef\\xbb\\xbf'; cat k.ptx) >marked\n"
                                    "warplint inspect marked --block 32\n"
                                    "iconv -t UTF-16 k.ptx >wide; warplint inspect wide");
    assert_status(o, 2);
    assert_has(o.out, "branches none");
    assert_has(o.err, "wide: it is UTF-16");
}

Test(inspect, a_librarys_kernel_is_analysed_only_by_name)
{
    struct outcome o = script(
        PTX_FOR("sm_90",
                "") "sed -i 's/ k(/ ncclDevKernel_Sum(/' k.ptx; warplint inspect k.ptx --block 32\n"
                    "warplint inspect k.ptx --block 32 --kernel 'nccl*' >&2");
    assert_has(o.out, "not analysed: it belongs to NCCL; name it with --kernel");
    assert_has(o.out, "not checked: the branches and memory accesses of 1 kernel");
    assert_has(o.err, "branches none");
}

Test(inspect, progress_is_shown_only_on_a_terminal_and_then_erased)
{
    struct outcome o =
        script(PTX_FOR("sm_90", "") "warplint inspect k.ptx >/dev/null\n"
                                    "python3 -c 'import pty; pty.spawn([\"warplint\", \"inspect\", "
                                    "\"k.ptx\"])' </dev/null");
    assert_has(o.out, "\rwarplint: 1 kernel so far, in module 1 of 1\r\033[Kk");
    cr_assert_str_empty(o.err);
}

Test(inspect, chooses_kernels_by_any_of_their_names)
{
    for (const char *const *name =
             LIST("stripes", "demo::stripes", "demo::stripes<float>", STRIPES, "*strip*");
         *name; name++) {
        json_t *root = INSPECT("program", "--kernel", *name);
        cr_assert_eq(json_array_size(at(root, "kernels")), 1);
        cr_assert_str_eq(string_at(root, "kernels.0.symbol"), STRIPES);
    }
}

Test(inspect, text_gives_the_line_and_gates_on_request)
{
    struct outcome o = CLI("inspect", sample("program"), "--block=16x8", "--fail-on=warning");
    cr_assert_eq(o.status, 1);
    assert_has(o.out, "warning: divergent-branch: demo::stripes<float> with a block of (16, 8)");
    assert_has(o.out, "sample.cu:7");
    cr_assert_eq(CLI("inspect", sample("ptx"), "--block=32,4", "--fail-on=warning").status, 0);
}

Test(inspect, bad_input_is_named_with_status_2)
{
    const struct {
        struct outcome outcome;
        const char *words;
    } cases[] = {
        {CLI("inspect"), "takes one file"},
        {CLI("inspect", "absent"), "No such file"},
        {CLI("inspect", built("samples")), "it is a folder"},
        {CLI("inspect", "/dev/null"), "not a regular file"},
        {CLI("inspect", sample("cubin.log")), "not an ELF file"},
        {CLI("inspect", built("host")), "holds no GPU code"},
        {CLI("inspect", sample("ptx"), "--kernel=ripes"), "no kernel named \"ripes\""},
        {CLI("inspect", sample("ptx"), "--block=16,0"), "--block: \"16,0\""},
        {CLI("inspect", sample("ptx"), "--block=1,2,3,4"), "one to three"},
        {CLI("inspect", sample("ptx"), "--arch=sm_1"), "not one of"},
        {CLI("inspect", sample("ptx"), "--smem=1"), "needs --block"},
        {CLI("inspect", sample("ptx"), "--arg=1=2"), "--arg needs --block"},
        {CLI("inspect", sample("ptx"), "--block=32", "--arg=n=2"), "is not INDEX=VALUE"},
        {CLI("inspect", sample("ptx"), "--block=32", "--arg=1=0.5"), "a whole number"},
        {CLI("inspect", sample("ptx"), "--block=32", "--arg=64=1"), "from 0 to 63"},
        {CLI("inspect", sample("ptx"), "--block=32", "--arg=1=2", "--arg=3="), "\"1=2,3=\""},
        {CLI("inspect", sample("cubin"), "--arch=sm_80"), "that runs on sm_80"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(cases[i].outcome.status, 2, "%s", cases[i].words);
        assert_has(cases[i].outcome.err, cases[i].words);
    }
}

static char *refusal_of(struct text file)
{
    struct text why = {0};
    cr_assert(!exercise(file.data, file.length, &why));
    return why.data;
}

Test(inspect, damage_and_bombs_are_named)
{
    enum {
        UNPACKED_SIZE = 16 + 56 /* of the first entry */
    };
    struct text file = read_whole(sample("zstd.fatbin"));
    assert_has(refusal_of((struct text){file.data, file.length - 8}), "is cut short");
    file.data[UNPACKED_SIZE] ^= 1;
    assert_has(refusal_of(file), "zstd data is damaged");
    file.data[UNPACKED_SIZE + 4] = 1;
    assert_has(refusal_of(file), "over the limit of 256 MiB");
    file = read_whole(sample("program"));
    assert_has(refusal_of((struct text){file.data, file.length / 2}), "cut short");
}

static struct launched_result analyse_launched(const char *key, json_t *where)
{
    json_t *kernel = json_loads("{\"symbol\": \"" STRIPES "\", \"configurations\": ["
                                "{\"block\": [16, 8, 1], \"launches\": 3},"
                                "{\"block\": [32, 4, 1], \"launches\": 9},"
                                "{\"block\": [16, 8, 1], \"launches\": 2}]}",
                                0, NULL);
    json_object_set(kernel, key, where);
    struct launched *launched = launched_open(built("samples"));
    struct launched_result first = launched_analyse(launched, kernel, built("samples"));
    struct launched_result cached = launched_analyse(launched, kernel, built("samples"));
    cr_assert_eq(first.findings.count, cached.findings.count);
    cr_assert_str_eq(first.not_analysed, cached.not_analysed);
    launched_close(launched);
    return cached;
}

Test(launched, code_is_found_by_copy_by_path_or_by_site)
{
    struct launched_result results[] = {
        analyse_launched("image", json_pack("{ss}", "copy", "sample.ptx")),
        analyse_launched("image", json_pack("{sssi}", "path", sample("lz4.fatbin"), "offset", 0)),
        analyse_launched("image", json_pack("{sssi}", "path", sample("lines.fatbin"), "offset", 0)),
        analyse_launched("site", json_pack("{ss}", "library", sample("linked.program"))),
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        cr_assert_str_empty(results[i].not_analysed);
        cr_assert_eq(results[i].findings.count, 1);
        cr_assert_eq(results[i].findings.items[0].count, 5);
        cr_assert_eq(results[i].findings.items[0].subject.line, 7);
    }
}

/* The kernel has 400 ms of a run of 1 s, and `others` are the shim's findings about it. */
static json_t *branch_beside(const char *others, int blocked_ms)
{
    struct text text = {0};
    text_addf(&text,
              MADE
              "cp '%s' .; made findings='%s' | sed 's/\"name\":\"work\"/&,\"symbol\":\"" STRIPES
              "\",\"image\":{\"copy\":\"sample.ptx\"},\"configurations\":"
              "[{\"block\":[16,8,1],\"launches\":100}]/; s/\"kernels\":/\"syncs\":{\"device\":"
              "{\"count\":1,\"blocked_ns\":%d}},&/' >r; warplint report r --format json",
              sample("ptx"), others, blocked_ms * 1000000);
    json_t *report = script_json(text.data);
    text_free(&text);
    return element_with(report, "findings", "rule", "divergent-branch");
}

Test(launched, a_code_findings_gain_is_a_bound_on_what_other_findings_leave)
{
    json_t *alone = branch_beside("", 400);
    long gain_ns = number_at(alone, "gain_ns");
    cr_assert(gain_ns > 0 && gain_ns < 400000000);
    cr_assert(json_is_true(at(alone, "gain_is_bound")));
    cr_assert_float_eq(json_number_value(at(alone, "gain_share")), (double)gain_ns / 1e9, 1e-5);
    json_t *second = branch_beside(
        FINDING("partial-warp", "warning", GAIN(300, 0.3) ",~symbol~:~" STRIPES "~"), 400);
    cr_assert_float_eq((double)number_at(second, "gain_ns"), (double)gain_ns / 4, 1);
}

Test(launched, a_code_finding_is_a_note_if_the_program_hardly_waits_for_the_gpu)
{
    assert_string(branch_beside("", 400), "severity", "warning");
    assert_string(branch_beside("", 10), "severity", "note");
    assert_string(branch_beside("", 0), "severity", "note");
}

Test(launched, a_program_that_has_moved_is_found_among_the_binaries_by_its_build_id)
{
    struct binary binary;
    cr_assert(binary_open(&binary, sample("program"), &(struct text){0}));
    struct launched_result moved = analyse_launched(
        "image", json_pack("{ssss}", "path", "/gone/sample.program", "build_id", binary.build_id));
    cr_assert_str_empty(moved.not_analysed);
    cr_assert_eq(moved.findings.count, 1);
    moved = analyse_launched("image",
                             json_pack("{ssss}", "path", "/gone/sample.program", "build_id", "00"));
    assert_has(moved.not_analysed, "rebuilt since the run");
    moved = analyse_launched("image", json_pack("{ss}", "path", "/gone/sample.program"));
    assert_has(moved.not_analysed, "cannot read /gone/sample.program");
}

Test(launched, says_why_a_kernel_was_not_analysed)
{
    const struct {
        json_t *image;
        const char *words;
    } cases[] = {
        {json_pack("{ss}", "copy", "sample.cubin"), "no PTX"},
        {json_pack("{ss}", "copy", "absent.ptx"), "No such file"},
        {json_pack("{ss}", "copy", "../samples/sample.ptx"), "does not say where"},
        {json_pack("{ss}", "lost", "too large to keep"), "too large"},
        {json_pack("{ssss}", "path", sample("program"), "build_id", "00"), "rebuilt since the run"},
        {json_integer(7), "does not say where"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct launched_result result = analyse_launched("image", cases[i].image);
        assert_has(result.not_analysed, cases[i].words);
        cr_assert_eq(result.findings.count, 0);
    }
}
