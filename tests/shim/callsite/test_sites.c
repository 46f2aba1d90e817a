/* Whose line a finding is. */
#include <stdlib.h>

#include "analysis/base/text.h"
#include "tests/support/harness.h"
#include "tests/support/scripts.h"

Test(sites, two_native_lines_behind_one_helper_are_two_findings)
{
    struct outcome o = run_unharmed(
        (struct setup){.program = "loader-host", .arguments = LIST("two_lines", "libsites.so")});
    cr_assert_eq(json_array_size(at(o.report, "findings")), 2);
    assert_number(o.report, "findings.0.count", 50);
    assert_number(o.report, "findings.1.count", 50);
    assert_has(string_at(o.report, "findings.0.site.frames.1.library"), "libsites.so");
    cr_assert_geq(strlen(string_at(o.report, "findings.0.site.frames.0.build_id")), 16);
    cr_assert_neq(number_at(o.report, "findings.0.site.frames.1.offset"),
                  number_at(o.report, "findings.1.site.frames.1.offset"));
}

Test(sites, the_enclosing_range_if_the_shim_is_nvtxs_tool)
{
    struct text variable = {0};
    text_addf(&variable, "NVTX_INJECTION64_PATH=%s", built("../libwarplint.so"));
    struct outcome o = run((struct setup){.program = "loader-host",
                                          .arguments = LIST("in_ranges", "libsites.so"),
                                          .variables = LIST(variable.data)});
    assert_has(o.out, ": 1");
    assert_has(o.err, "in libsites.so, in the region outer");
    text_free(&variable);
}

static void assert_finds_python_lines(const char *version)
{
    struct text folder = {0};
    text_addf(&folder, ".deps/python-%s/bin/python", version);
    char *python = realpath(folder.data, NULL);
    text_free(&folder);
    if (!python)
        SKIP("there is no Python %s in .deps", version);
    char *script = realpath("tests/hosts/sites.py", NULL);
    /* The severity rests on real times, and is tested with a controlled clock elsewhere. */
    struct outcome o = run_unharmed((struct setup){
        .program = python, .arguments = LIST(script), .variables = LIST("WARPLINT_LEVEL=note")});
    assert_has(o.err, "<<<8448, 8>>> at sites.py:21\n");
    assert_has(o.err, ": hidden-sync: at sites.py:13\n");
    assert_has(o.err, ": hidden-sync: at sites.py:15\n");
    assert_has(o.err, ": hidden-sync: at far.py:401\n");
    cr_assert_str_eq(string_at(finding_of(&o, "hidden-sync"), "site.python_file"), script);
    cr_assert_eq(gap_count(&o, "python-lines"), 0);
    free(python);
    free(script);
}

#define PYTHON(minor)                           \
    Test(sites, python_3_##minor)               \
    {                                           \
        assert_finds_python_lines("3." #minor); \
    }

PYTHON(10)
PYTHON(11)
PYTHON(12)
PYTHON(13)
PYTHON(14)
PYTHON(15)
PYTHON(13t)
PYTHON(14t)

Test(sites, an_unknown_python_gets_no_line_and_that_is_said)
{
    char *python = realpath(".deps/python-3.9/bin/python", NULL);
    if (!python)
        SKIP("there is no Python 3.9 in .deps");
    struct outcome o = run_unharmed((struct setup){
        .program = python, .arguments = LIST(realpath("tests/hosts/sites.py", NULL))});
    assert_has(o.err, "<<<8448, 8>>> in libsites.so\n");
    cr_assert_geq(gap_count(&o, "python-lines"), 100);
    free(python);
}

Test(sites, real_static_runtime_calls_keep_their_own_names)
{
    struct outcome runtime =
        run((struct setup){.program = "runtime-static", .arguments = LIST("loop")});
    assert_has(string_at(finding_of(&runtime, "device-sync"), "cost"), "of cudaDeviceSynchronize ");
    assert_has(script("record r runtime-static loop; sed -i 's/\"note\"/\"warning\"/' r/*.json; "
                      "warplint report r")
                   .out,
               "device-sync: cudaDeviceSynchronize");
}

Test(sites, a_driver_call_has_the_name_that_its_author_wrote)
{
    struct outcome driver = HOST("init", "kernel", "launch n=20; devsync");
    assert_has(string_at(finding_of(&driver, "device-sync"), "cost"), "of cuCtxSynchronize ");
}
