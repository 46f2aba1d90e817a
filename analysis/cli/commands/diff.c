#include <stdlib.h>
#include <string.h>

#include "analysis/cli/clock_times.h"
#include "analysis/cli/reporting.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/kernel_times.h"
#include "analysis/formats/formats.h"
#include "analysis/merge/load.h"

enum {
    FORMAT,
    BINARIES,
    MAX_SLOWDOWN,
    OLD_RANGE,
    NEW_RANGE,
};

#define NO_LIMIT (-1.0)

static bool read_limit(const char *value, double *percent)
{
    if (!value)
        return true;
    char *end;
    *percent = strtod(value, &end);
    if (end == value || (size_t)(end - value) > strspn(value, "0123456789.") || end[*end == '%'])
        return !fail("--max-slowdown: \"%s\" is not a percentage, such as 10 or 2.5", value);
    return true;
}

/* A gate that has nothing to go by must not pass for one that was met. */
static void check_times(const json_t *report, const char *path, int *status)
{
    if (!has_processes(report))
        return;
    if (!has_times(report))
        *status = fail(
            "--max-slowdown: %s has no times; record it again, without WARPLINT_TIMING=0", path);
    else if (!merged_has_account(report))
        inform("--max-slowdown: %s has no account of time, so only kernels are compared", path);
}

static int compare(const json_t *old, const json_t *new, bool json, double limit)
{
    json_t *result = diff_reports(old, new);
    if (limit >= 0 && !diff_gate_times(result, limit) && has_times(old) && has_times(new))
        inform("--max-slowdown: no time is sure enough to judge, so speed was not checked");
    struct screen screen = screen_for(fileno(stdout));
    if (json)
        format_json(&screen, result, 0);
    else
        diff_write_text(&screen, result);
    bool worse = json_array_size(json_object_get(result, WORSE));
    json_decref(result);
    return print(&screen.out, worse ? EXIT_GATE : EXIT_FINE);
}

static int run(const struct arguments *arguments)
{
    bool json = false;
    double limit = NO_LIMIT;
    if (!option_json(arguments, FORMAT, &json) ||
        !read_limit(arguments->values[MAX_SLOWDOWN], &limit))
        return EXIT_USAGE;
    struct time_range ranges[2];
    const char *old_range = arguments->values[OLD_RANGE];
    const char *new_range = arguments->values[NEW_RANGE];
    bool has_ranges = old_range || new_range;
    if (!range_read_pair("--old", old_range ? old_range : "..", &ranges[0]) ||
        !range_read_pair("--new", new_range ? new_range : "..", &ranges[1]))
        return EXIT_USAGE;
    if (arguments->operand_count != 2 && !(arguments->operand_count == 1 && has_ranges))
        return fail("diff needs two runs, the old and the new: each a report or a folder of them");
    int status = EXIT_FINE;
    char *old_path = arguments->operands[0];
    char *new_path = arguments->operands[arguments->operand_count - 1];
    json_t *old = load_range(&old_path, 1, has_ranges ? &ranges[0] : NULL,
                             arguments->values[BINARIES], &status);
    json_t *new = load_range(&new_path, 1, has_ranges ? &ranges[1] : NULL,
                             arguments->values[BINARIES], &status);
    if (merged_blindness(old))
        status = fail("%s: nothing to compare with: %s", old_path, merged_blindness(old));
    if (refuse_losses(new_path, new, SEVERITY_WARNING))
        status = EXIT_USAGE;
    if (limit >= 0) {
        check_times(old, old_path, &status);
        check_times(new, new_path, &status);
    }
    int verdict =
        has_processes(new) && !merged_blindness(old) ? compare(old, new, json, limit) : EXIT_USAGE;
    json_decref(old);
    json_decref(new);
    return status ? status : verdict;
}

COMMAND(diff) = {
    .name = "diff",
    .place = {GROUP_GUARD, 10},
    .examples = {{"baseline.json reports/",
                  "fail if there is a new warning, or a kernel needs more resources"},
                 {"old/ new/ --max-slowdown 10",
                  "also fail if a step or a kernel is over 10% slower"},
                 {"reports/ --old 02:00..03:00 --new 03:10..03:15",
                  "compare two parts of one run"}},
    .operands = "OLD NEW",
    .summary = "say what got worse or better between two runs; exit 1 if worse",
    .run = run,
    .options =
        {
            [FORMAT] = FORMAT_OPTION,
            [BINARIES] = BINARIES_OPTION,
            [MAX_SLOWDOWN] = {"max-slowdown", "PERCENT",
                              "also exit 1 if a step or a kernel is slower by more than this"},
            [OLD_RANGE] = {"old", "SINCE..UNTIL", "only that part of OLD, as in 02:00..03:00"},
            [NEW_RANGE] = {"new", "SINCE..UNTIL",
                           "only that part of NEW, or of OLD if there is no NEW"},
        },
};
