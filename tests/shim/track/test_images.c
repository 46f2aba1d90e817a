/* From a load on the fake driver to the findings that need the kernel's code. */
#include <glob.h>

#include "analysis/base/text.h"
#include "tests/support/scripts.h"

#define NARROW "launch k=1 grid=4096 block=16,8 n=3"

static char *load(const char *how, const char *file)
{
    struct text command = {0};
    text_addf(&command, "kernel k=1 name=_ZN4demo7stripesIfEEvPT_ %s=%s/%s", how, built("samples"),
              file);
    return command.data;
}

static json_t *merged(const struct outcome *outcome)
{
    struct outcome report = CLI("report", "--format=json", outcome->folder);
    cr_assert_eq(report.status, 0, "%s", report.err);
    return json_loads(report.out, 0, NULL);
}

static json_t *branch_in(json_t *report)
{
    return element_with(report, "findings", "rule", "divergent-branch");
}

static size_t copies_in(const struct outcome *outcome)
{
    struct text pattern = {0};
    glob_t found = {0};
    text_addf(&pattern, "%s/{.,*}/warplint-code-*", outcome->folder);
    return glob(pattern.data, GLOB_BRACE, NULL, &found) == 0 ? found.gl_pathc : 0;
}

Test(images, run_gives_the_line_of_a_branch_in_a_loaded_file)
{
    struct outcome o = CLI("run", "--notes=full", "--", built("host"), "init",
                           load("carrier", "libcarrier.so"), NARROW);
    cr_assert_eq(o.status, 0, "%s", o.err);
    assert_has(o.err, "divergent-branch");
    assert_has(o.err, "sample.cu:7");
}

Test(images, code_in_a_file_is_recorded_and_not_copied)
{
    struct outcome o = HOST("init", load("carrier", "libcarrier.so"), NARROW);
    assert_has(string_at(o.report, "kernels.0.image.path"), "libcarrier.so");
    cr_assert_eq(strlen(string_at(o.report, "kernels.0.image.build_id")), 40);
    cr_assert_eq(copies_in(&o), 0);
    cr_assert_str_eq(severity_of(&o, "ptx-jit"), "none");
    assert_number(branch_in(merged(&o)), "line", 7);
}

Test(images, code_from_memory_is_copied_if_it_is_launched)
{
    for (const char *const *file = LIST("sample.ptx", "sample.lz4.fatbin", "sample.lines.cubin");
         *file; file++) {
        struct outcome o = HOST("init", load("code", "sample.old.fatbin"), load("code", *file),
                                NARROW, "unload k=1");
        cr_assert_eq(copies_in(&o), 1);
        json_t *branch = branch_in(merged(&o));
        assert_number(branch, "line", 7);
        assert_number(branch, "count", 3);
    }
}

Test(images, a_reused_handle_does_not_keep_its_old_image)
{
    struct outcome o =
        HOST("init", load("code", "sample.debug.fatbin"), "unload k=1", "kernel k=1", NARROW);
    cr_assert_null(at(o.report, "kernels.0.image"));
    cr_assert_str_eq(severity_of(&o, "debug-build"), "none");
}

Test(images, a_kernel_without_ptx_is_counted_as_not_analysed)
{
    struct outcome o = HOST("init", load("code", "sample.cubin"), NARROW);
    json_t *report = merged(&o);
    assert_has(string_at(report, "kernels.0.not_analysed"),
               "it has no PTX, which nvcc adds with -arch");
    assert_has(CLI("report", o.folder).out, "stripes<float>: it has no PTX, which nvcc adds with");
    cr_assert_eq(copies_in(&o), 0);
    assert_number(element_with(report, "gaps", "gap", "branches"), "count", 1);
}

Test(images, a_rule_disabled_in_the_run_stays_so_in_the_report)
{
    struct outcome o =
        HOST_WITH("WARPLINT_DISABLE=divergent-branch", "init", load("code", "sample.ptx"), NARROW);
    cr_assert_null(branch_in(merged(&o)));
}

Test(images, a_kernel_that_hung_gets_no_advice_on_its_speed)
{
    only_in_full_suite();
    for (int seconds = 1; seconds <= 300; seconds += 299) {
        struct text kernel = {0};
        struct text limit = {0};
        text_addf(&kernel, "%s us=2000000 arguments=0", load("carrier", "libcarrier.so"));
        text_addf(&limit, "WARPLINT_THRESHOLDS=hang-seconds=%d", seconds);
        struct outcome o =
            HOST_WITH(limit.data, "init", kernel.data, "launch k=1 grid=4 block=16,8", "devsync");
        json_t *report = merged(&o);
        const char *severity = seconds == 1 ? "note" : "warning";
        cr_assert_eq(at(branch_in(report), "gain_ns") != NULL, seconds > 1);
        assert_string(element_with(report, "findings", "rule", "small-grid"), "severity", severity);
    }
}
