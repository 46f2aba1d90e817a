/* The user's line, where the program is itself an installed package. */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

/* A library, which launches for its caller or on a thread of its own, and a program that uses it.
 */
#define INSTALL                                                                                   \
    "mkdir -p bin site-packages/{tool,helper}; export PYTHONPATH=$PWD/site-packages\n"            \
    "cat >site-packages/helper/__init__.py <<E\n"                                                 \
    "import ctypes, threading\n"                                                                  \
    "library = ctypes.CDLL('libsites.so')\n"                                                      \
    "def launch(): library.start(); library.launch(8)\n"                                          \
    "def call(function): return function()\n"                                                     \
    "def poll(): library.start(); [library.item() for _ in range(300)]\n"                         \
    "def in_thread(): t = threading.Thread(target=poll); t.start(); t.join()\n"                   \
    "E\n"                                                                                         \
    "cat >site-packages/tool/main.py <<E\n"                                                       \
    "import helper, multiprocessing, sys\n"                                                       \
    "def work(): helper.launch()\n"                                                               \
    "def generated(): exec(compile('helper.launch()', sys.argv[2], 'exec'))\n"                    \
    "def child(): p = multiprocessing.get_context(sys.argv[2]).Process(target=work); p.start(); " \
    "p.join()\n"                                                                                  \
    "def thread(): helper.in_thread()\n"                                                          \
    "cli = __import__('functools').partial(helper.call, globals()[(sys.argv + ['work'] * "        \
    "2)[1]])\n"                                                                                   \
    "if __name__ == '__main__': cli()\n"                                                          \
    "E\n"                                                                                         \
    "printf 'import sys\\nfrom tool.main import cli\\nif __name__ == \"__main__\":\\n    "        \
    "sys.exit(cli())\\n' >bin/tool\n"

static json_t *report_of(const char *command)
{
    skip_without("Python 3.12 in .deps", "test -x $TREE/.deps/python-3.12/bin/python");
    struct text text = {0};
    text_addf(&text, "%s warplint run --format json -- $TREE/.deps/python-3.12/bin/python %s",
              INSTALL, command);
    json_t *report = script_json(text.data);
    text_free(&text);
    return report;
}

static void assert_line(const char *command, long line)
{
    json_t *report = report_of(command);
    assert_has(string_at(report, "kernels.0.site.python_file"), "/tool/main.py");
    assert_number(report, "kernels.0.site.python_line", line);
}

Test(python_files, the_package_that_was_started_is_the_users)
{
    for (const char *const *command =
             LIST("bin/tool", "-m tool.main", "-X utf8 -Bmtool.main", "site-packages/tool/main.py");
         *command; command++)
        assert_line(*command, 2);
}

Test(python_files, and_so_it_is_in_the_workers_that_it_starts)
{
    assert_line("bin/tool child spawn", 2);
    assert_line("-m tool.main child forkserver", 2);
    assert_line("bin/tool child fork", 2);
}

Test(python_files, generated_code_is_nobodys)
{
    assert_line("bin/tool generated '<string>'", 3);
    assert_line("bin/tool generated '<subclass_wrapper>'", 3);
}

Test(python_files, what_was_typed_is_the_users)
{
    assert_string(report_of("-c 'import helper; helper.launch()'"), "kernels.0.site.python_file",
                  "<string>");
}

Test(python_files, a_librarys_own_thread_gets_no_warning)
{
    json_t *finding = element_with(report_of("bin/tool thread"), "findings", "rule", "hidden-sync");
    assert_string(finding, "severity", "note");
}

/* Lines far into the code are remembered, and each version of this code has the last one's address.
 */
Test(python_files, a_line_is_not_remembered_beyond_its_code)
{
    json_t *report = report_of(
        "-c \"import helper\nfor n in range(3): exec(compile('x = 1\\n' * 500 + '\\n' * n + "
        "'helper.library.start()\\nfor _ in range(20): helper.library.item()', 'long.py', "
        "'exec'))\"");
    long lines = 0;
    for (size_t i = 0; i < json_array_size(at(report, "findings")); i++) {
        json_t *finding = json_array_get(at(report, "findings"), i);
        lines += strcmp(string_at(finding, "rule"), "hidden-sync") == 0
                     ? number_at(finding, "site.python_line")
                     : 0;
    }
    cr_assert_eq(lines, 502 + 503 + 504);
}

/* If each cost time in proportion to those before it, the watchdog would end these two. */
Test(python_files, a_wait_far_into_long_code_costs_no_more)
{
    json_t *report = report_of(
        "-c \"import helper; helper.launch(); exec(compile('x = 1\\n' * 100000 + "
        "'for _ in range(600000): helper.library.cuCtxSynchronize()', 'long.py', 'exec'))\"");
    assert_number(report, "syncs.device.count", 600000);
}

Test(python_files, nor_does_a_region_inside_many_that_were_never_closed)
{
    json_t *report =
        report_of("-c \"import ctypes, helper; push = ctypes.CDLL(None).warplint_push\nfor _ in "
                  "range(2000000): push(b'step')\nhelper.launch()\"");
    assert_string(report, "kernels.0.site.range", "step");
}
