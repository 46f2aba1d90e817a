/* The source lines in the page's data. test_formats.c has them in a browser. */
#include "analysis/base/text.h"
#include "tests/analysis/formats/source_cases.h"

static json_t *page_with(const char *commands, const char *options)
{
    struct text text = {0};
    text_addf(&text,
              "%s%s | timeout 20 warplint report - --format html %s |\n"
              "sed -n 's/^<script id=\"report\"[^>]*>\\(.*\\)<.script>/\\1/p'",
              IN_REPOSITORY, commands, options);
    return script_json(text.data);
}

static json_t *excerpt_with(const char *commands)
{
    return at(page_with(commands, ""), "excerpts.0");
}

Test(excerpts, three_lines_on_each_side_as_far_as_the_file_goes)
{
    json_t *page = page_with("waits_at /app/train.py 20 1 50", "");
    assert_string(page, "excerpts.0.file", "train.py");
    assert_number(page, "excerpts.0.first", 17);
    assert_size(page, "excerpts.0.lines", 7);
    assert_string(page, "excerpts.0.lines.3", "step(20)");
    cr_assert_null(at(page, "excerpts.0.remark"));
    assert_string(page, "excerpts.1.lines.0", "step(1)");
    assert_size(page, "excerpts.2.lines", 4);
    assert_number(page, "findings.2.sources.0.excerpt", 2);
}

Test(excerpts, a_file_as_people_save_it_gives_the_same_lines)
{
    json_t *clean = excerpt_with("waits_at train.py 2");
    for (const char *const *saved =
             LIST("sed -i 's/$/\\r/; 1s/^/\\xef\\xbb\\xbf/' train.py; waits_at train.py 2",
                  "sed -zi 's/\\n/\\r/g' train.py; waits_at train.py 2",
                  "printf %s \"$(head -5 train.py)\" >t; mv t train.py; waits_at train.py 2");
         *saved; saved++)
        cr_assert(json_equal(excerpt_with(*saved), clean), "%s", *saved);
}

Test(excerpts, odd_bytes_are_spelled_out_and_long_lines_are_cut)
{
    json_t *excerpt = excerpt_with(
        "{ printf '#!python\\na\\tb \\xe9 \\xe2\\x80\\xae \\xc3\\xa9\\nx'; printf '\\xc3\\xa9%.0s' "
        "{1..500}; } >tool; waits_at tool 2");
    assert_string(excerpt, "lines.1", "a   b \\xe9 \\xe2\\x80\\xae \xc3\xa9");
    cr_assert_eq(strlen(string_at(excerpt, "lines.2")), 204);
    assert_has(string_at(excerpt, "lines.2"), "\xc3\xa9...");
}

Test(excerpts, a_file_that_cannot_be_shown_gets_the_reason)
{
    static const char *const cases[][2] = {
        {"truncate -s 100G train.py; waits_at train.py 2", "larger than 4 MiB"},
        {"iconv -t UTF-16 train.py >wide.py; waits_at wide.py 2", "UTF-16"},
        {"cp /bin/true binary.cu; waits_at binary.cu 1", "not text"},
        {"waits_at train.py 51", "is now shorter"},
        {"waits_at train.py 9223372036854775807", "is now shorter"},
        {"echo secret >key; waits_at key 1", "not named like source"},
        {"echo secret >key; ln -s key key.py; waits_at key.py 1", "not named like source"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *excerpt = excerpt_with(cases[i][0]);
        assert_has(string_at(excerpt, "remark"), cases[i][1]);
        cr_assert_null(at(excerpt, "lines"));
    }
}

Test(excerpts, what_is_missing_or_is_no_plain_file_is_passed_over)
{
    for (const char *const *commands =
             LIST("waits_at gone.py 1", "mkfifo pipe.py; waits_at pipe.py 1",
                  "mkdir folder.py; waits_at folder.py 1", "waits_at '<stdin>' 1",
                  "ln -s /dev/zero zero.py; waits_at zero.py 1", "waits_at train.py 0");
         *commands; commands++) {
        json_t *page = page_with(*commands, "");
        assert_size(page, "findings", 1);
        assert_size(page, "excerpts", 0);
    }
}

Test(excerpts, a_file_that_is_newer_than_the_run_is_marked)
{
#define STARTED "waits_at train.py 2 | sed 's/\"pid\"/\"started\":1000000,&/'"
    assert_has(string_at(excerpt_with(STARTED), "remark"), "newer than the run");
    cr_assert_null(at(excerpt_with("touch -d @999999 train.py; " STARTED), "remark"));
}

Test(excerpts, a_source_root_keeps_other_files_out)
{
#define OUTSIDE "echo 'x = 1' >../lib.py; waits_at $HOME/lib.py 1"
    assert_string(excerpt_with(OUTSIDE), "lines.0", "x = 1");
    assert_size(page_with(OUTSIDE, "--source-root ."), "excerpts", 0);
}
