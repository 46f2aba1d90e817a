/* The stacks of timed launches, in real interpreters and in native code. */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

static struct outcome train(const char *version, const char *then)
{
    struct text text = {0};
    text_addf(&text, "test -x $TREE/.deps/python-%s/bin/python", version);
    skip_without("that Python in .deps", text.data);
    text_free(&text);
    text_addf(&text,
              "record r $TREE/.deps/python-%s/bin/python -B $TREE/tests/hosts/train.py >&2\n"
              "warplint report r %s",
              version, then);
    struct outcome o = script(text.data);
    assert_status(o, 0);
    return o;
}

/* In milliseconds, at the line that has the mark. */
static double time_at(json_t *report, const char *name, const char *mark)
{
    struct text text = {0};
    text_addf(&text, "grep -n '# %s$' $TREE/tests/hosts/train.py", mark);
    long line = strtol(script(text.data).out, NULL, 10);
    double ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (at(report, "operators"), i, row)
        if (strcmp(string_at(row, "name"), name) == 0 && number_at(row, "site.python_line") == line)
            ns += (double)number_at(row, "gpu_ns");
    return ns / 1e6;
}

Test(launch_stack, names_the_operator_the_module_and_the_line_in_each_python)
{
    only_in_full_suite();
    const char *const versions[] = {"3.10", "3.12", "3.14"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        const char *json = train(versions[i], "--format json").out;
        json_t *report = json_loads(json, 0, NULL);
        cr_assert_gt(time_at(report, "aten::linear", "layer"), 0, "%s", json);
        cr_assert_gt(time_at(report, "aten::mul", "often"), 0, "%s", json);
        cr_assert_gt(time_at(report, "AddmmBackward0", "layer"), 0, "%s", json);
        cr_assert(element_with(report, "time.phases", "name", "backward"), "%s", json);
        if (i > 0)
            assert_string(element_with(report, "operators", "name", "aten::linear"), "module",
                          "Model");
    }
}

Test(launch_stack, the_folded_output_has_the_operators_below_the_lines)
{
    const char *folded = train("3.12", "--format folded").out;
    assert_has(folded, ";aten::linear;aten::addmm;");
    assert_lacks(folded, "aten::addmm;aten::addmm");
    assert_has(folded, "busy;");
}

Test(launch_stack, native_code_has_its_time_by_calling_line)
{
    struct outcome o = script("record r host init 'kernel us=200' 'launch n=200' devsync\n"
                              "warplint report r | grep -A2 'GPU time by line'");
    assert_has(o.out, "100%  host_cuda.c:");
}
