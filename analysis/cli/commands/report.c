#include "analysis/cli/clock_times.h"
#include "analysis/cli/reporting.h"
#include "analysis/report/fields.h"

enum {
    SINCE = SHOW_OPTION_COUNT,
    UNTIL
};

static int run(const struct arguments *arguments)
{
    struct showing showing;
    struct time_range range;
    const char *since = arguments->values[SINCE];
    const char *until = arguments->values[UNTIL];
    if (!showing_read(arguments, &showing) ||
        !range_read("--since and --until", since, until, &range))
        return EXIT_USAGE;
    if (!arguments->operand_count)
        return fail("report needs a report file, or a folder of them");
    int status = EXIT_FINE;
    json_t *report = load_range(arguments->operands, arguments->operand_count,
                                since || until ? &range : NULL, showing.binaries, &status);
    bool has_content =
        has_processes(report) && (!(since || until) || member_known(report, NAME(time)));
    /* A collector's file is replaced even so, or it would go on showing the last good run. */
    if ((has_content || showing.output) && show(&showing, report, stdout) != EXIT_FINE)
        status = EXIT_USAGE;
    int gate = pass_gate(&showing, report);
    /* An empty folder is a run that was not seen, which is the gate's business. */
    if (!status || (gate && !has_processes(report) &&
                    !json_array_size(json_object_get(report, NAME(unreadable)))))
        status = gate;
    json_decref(report);
    return status;
}

COMMAND(report) = {
    .name = "report",
    .place = {GROUP_FIND, 30},
    .examples = {{"reports/ -o report.html",
                  "make a web page of a job, which may still be running"},
                 {"reports/ --since 03:10 --until 03:15", "see why the job was slow at that time"},
                 {"reports/ -o baseline.json", "save the merged report, to compare with later"}},
    .operands = "PATH...",
    .summary = "merge report files and folders, and show the result",
    .run = run,
    .options =
        {
            SHOW_OPTIONS,
            [SINCE] = {"since", "TIME", "only from then on: 03:12, a date, or an age such as 10m"},
            [UNTIL] = {"until", "TIME", "only up to then"},
        },
};
