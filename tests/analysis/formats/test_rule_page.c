/* `warplint explain`, and the docs that are generated. */
#include <glob.h>

#include "analysis/formats/examples.h"
#include "analysis/rules/list.h"
#include "tests/support/scripts.h"

static size_t files_like(const char *before, const char *name, const char *after)
{
    struct text path = {0};
    glob_t found = {0};
    text_addf(&path, "%s%s%s", before, name, after);
    glob(path.data, 0, NULL, &found);
    return found.gl_pathc;
}

Test(rule_page, every_rule_has_its_file_its_test_and_an_example)
{
    cr_assert_eq(files_like("analysis/rules/*/", "*", ".c"), RULE_COUNT, "one is not in list.def");
    FOR_EACH_RULE (rule) {
        cr_assert_eq(files_like("analysis/rules/*/", rule->name, ".c"), 1, "%s", rule->name);
        cr_assert_eq(files_like("tests/analysis/rules/*/test_", rule->name, ".c"), 1, "%s",
                     rule->name);
        const char *page = CLI("explain", rule->name).out;
        assert_has(page, check_of(rule, AT_busy) || check_of(rule, AT_job) ||
                                 strcmp(rule->name, "shared-gpu") == 0
                             ? "Example in Python"
                             : "Example in CUDA C++");
        cr_assert_eq(occurrences(page, "Example in Python"),
                     files_like("kernels/rules/", rule->name, ".py"));
    }
}

Test(rule_page, every_example_is_measured)
{
    /* `make test-gpu TEST_FLAGS='"rules/NAME.py"'` prints the times for a `measured:` comment. */
    FOR_EACH_RULE (rule)
        assert_lacks(CLI("explain", rule->name).out, "The gain has not been measured");
}

Test(rule_page, an_excerpt_has_no_markers_and_no_margin)
{
    struct example example = example_of("sub-warp-block", "cu", "//");
    cr_assert_str_neq(example.faulty.data, example.fixed.data);
    assert_lacks(example.faulty.data, "example:");
    cr_assert_neq(example.faulty.data[0], ' ');
    assert_has(example.common.data, "__global__");
    assert_has(example.measured.data, "as fast.");
    cr_assert_eq(example_of("warp-block", "cu", "//").faulty.length, 0);
}

Test(rule_page, the_terminal_gets_the_words_of_the_page)
{
    assert_status(
        script("words() { grep -vE '^(```|<!--)' | sed -E 's/^ *#+ //' | tr -s ' \\n' '\\n'; }\n"
               "diff <(warplint explain hidden-sync | words) <(words "
               "<$TREE/docs/rules/hidden-sync.md)"),
        0);
}

Test(rule_page, the_generated_docs_are_up_to_date)
{
    struct outcome o = script("$TREE/env/write-docs.sh warplint docs\n"
                              "diff -r docs/rules $TREE/docs/rules; diff docs/*.json $TREE/docs");
    cr_assert_eq(o.status, 0, "run `make docs`:\n%s%s", o.out, o.err);
}
