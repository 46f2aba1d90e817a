/* Real interpreters and native hosts, whose stacks the helper reads while they run. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "tests/support/harness.h"

#define SCRIPT "tests/hosts/starved.py"

static struct outcome run_case(const char *version, const char *name, const char *variable)
{
    struct text path = {0};
    text_addf(&path, ".deps/python-%s/bin/python", version);
    char *python = realpath(path.data, NULL);
    text_free(&path);
    if (!python)
        SKIP("there is no Python %s in .deps", version);
    char *script = realpath(SCRIPT, NULL);
    struct outcome o = run((struct setup){
        .program = python, .arguments = LIST(script, name), .variables = LIST(variable)});
    free(python);
    free(script);
    cr_assert_eq(o.status, 0, "%s", o.err);
    assert_has(o.out, "done");
    return o;
}

/* The first that holds the words. */
static long line_with(const char *words)
{
    FILE *file = fopen(SCRIPT, "r");
    char line[256];
    long number = 1;
    cr_assert(file);
    while (fgets(line, sizeof(line), file) && !strstr(line, words))
        number++;
    (void)fclose(file);
    return number;
}

/* A loaded machine adds waits for a CPU, so the finding is picked by its cause. */
static json_t *assert_cause(const struct outcome *o, const char *cause, const char *marker)
{
    json_t *finding = element_with(o->report, "findings", "cause", cause);
    cr_assert(finding, "no %s in:\n%s", cause, o->err);
    cr_assert_str_eq(string_at(finding, "severity"), "warning", "%s", o->err);
    cr_assert_eq(number_at(finding, "site.python_line"), line_with(marker), "%s", o->err);
    return finding;
}

/* In the script, a function whose name ends in _a or _b is called only by a line that has that
 * name. */
static void assert_all_are_possible(const struct outcome *o)
{
    json_t *rows = at(o->report, "stacks");
    size_t checked = 0;
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        const char *name = json_string_value(at(row, "function"));
        cr_assert(at(row, "caller") || !name || strcmp(name, "<module>") == 0, "%s has no caller",
                  name);
        if (!name || (!starts_with(name, "leaf_") && !starts_with(name, "middle_")))
            continue;
        size_t caller = 0;
        while (number_at(json_array_get(rows, caller), "id") != number_at(row, "caller"))
            caller++;
        struct word call;
        (void)snprintf(call.s, sizeof(call.s), "# calls %s", name);
        assert_number(json_array_get(rows, caller), "line", line_with(call.s));
        checked++;
    }
    cr_assert_gt(checked, 0, "%s", o->err);
}

static void assert_is_read(const char *version)
{
    struct outcome o = run_case(version, "code", NULL);
    assert_has(string_at(assert_cause(&o, "code", "# code"), "site.python_function"), "décodé");
    o = run_case(version, "collection", NULL);
    assert_has(string_at(assert_cause(&o, "garbage-collection", "# collection"), "message"),
               "collects");
    o = run_case(version, "request", NULL);
    assert_has(string_at(assert_cause(&o, "garbage-collection", "# collection"), "message"),
               "gc.collect()");
    o = run_case(version, "tight", NULL);
    assert_all_are_possible(&o);
    if (strchr(version, 't'))
        return;
    o = run_case(version, "gil", NULL);
    assert_has(string_at(assert_cause(&o, "gil", "# gil"), "message"),
               "the thread that runs tokenise");
}

#define PYTHON(minor)                \
    Test(stacks, python_3_##minor)   \
    {                                \
        only_in_full_suite();        \
        assert_is_read("3." #minor); \
    }

PYTHON(10)
PYTHON(11)
PYTHON(12)
PYTHON(13)
PYTHON(14)
PYTHON(15)
PYTHON(13t)
PYTHON(14t)

#define CASE(name) run_case("3.12", name, NULL)

static void need_file(const char *path)
{
    if (access(path, R_OK) != 0)
        SKIP("this system has no %s", path);
}

Test(stacks, a_worker_that_is_joined_has_its_line)
{
    struct outcome o = run_case("3.14t", "join", NULL);
    assert_cause(&o, "code", "# join");
}

Test(stacks, a_log_and_a_write_that_blocks_are_file_io)
{
    struct outcome o = CASE("dump");
    assert_cause(&o, "file-io", "# dump");
    need_file("/proc/self/syscall");
    o = CASE("pipe");
    assert_cause(&o, "file-io", "# pipe");
}

Test(stacks, busy_neighbours_are_cpu_contention)
{
    need_file("/proc/self/schedstat");
    struct outcome o = CASE("crowd");
    assert_has(string_at(assert_cause(&o, "cpu-contention", "# crowd"), "fix"),
               "fewer other processes");
}

Test(stacks, a_crowded_pool_gets_one_warning_for_its_line)
{
    need_file("/proc/self/schedstat");
    struct outcome o = CASE("pool");
    assert_cause(&o, "cpu-contention", "# pool");
    assert_lacks(o.err, "the host runs the program's own code");
}

Test(stacks, a_server_is_quiet_however_it_sleeps)
{
    struct outcome o = CASE("server");
    assert_lacks(o.err, "warning:");
}

Test(stacks, a_loaders_workers_are_too_few_or_blocked_or_new)
{
    static const char *const cases[][2] = {{"workers", "cannot keep up"},
                                           {"storage", "are blocked"},
                                           {"restarts", "starts its workers again"}};
    need_file("/proc/thread-self/children");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome o = CASE(cases[i][0]);
        assert_has(string_at(assert_cause(&o, "data-loading", "# loader"), "message"), cases[i][1]);
    }
}

Test(stacks, a_wait_in_the_backward_pass_has_the_line_of_backward)
{
    struct outcome o = CASE("backward");
    assert_number(finding_of(&o, "hidden-sync"), "site.python_line", line_with("# backward"));
    assert_has(string_at(finding_of(&o, "hidden-sync"), "message"), "in the backward pass");
}

Test(stacks, a_wait_deep_in_the_trainer_is_a_warning_that_names_the_switch)
{
    struct outcome o = CASE("trainer");
    assert_severity(o, "hidden-sync", "warning");
    assert_has(o.err, "in _inner_training_loop (trainer.py:8)");
    assert_has(o.err, "fix: set logging_nan_inf_filter=False");
}

Test(stacks, launch_bound_has_the_line_that_launches)
{
    struct outcome o = CASE("flood");
    assert_number(finding_of(&o, "launch-bound"), "site.python_line", line_with("# flood"));
}

static void assert_falls_back(const struct outcome *o, const char *gap)
{
    cr_assert_eq(gap_count(o, gap), 1, "%s", o->err);
    cr_assert_eq(occurrences(o->err, "not checked: what the host did"), 1, "%s", o->err);
    assert_cause(o, "code", "gpu.launch(micros=500)");
}

Test(stacks, can_be_switched_off)
{
    struct outcome o = run_case("3.12", "collection", "WARPLINT_STACKS=0");
    assert_falls_back(&o, "stacks-off");
    cr_assert_eq(json_array_size(at(o.report, "stacks")), 0);
}

Test(stacks, a_sandbox_that_refuses_the_reads_is_told_of_once)
{
    struct outcome o = CASE("sandbox");
    assert_falls_back(&o, "stacks-refused");
}

Test(stacks, threads_generators_forks_and_exits_do_no_harm)
{
    only_in_full_suite();
    static const char *const versions[] = {"3.10", "3.12", "3.15", "3.14t"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        struct outcome o = run_case(versions[i], "churn", NULL);
        cr_assert(element_with(o.report, "stacks", "function", "churn"), "%s", o.err);
    }
}
