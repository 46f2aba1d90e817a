#include "analysis/cli/reporting.h"
#include "analysis/report/fields.h"

static int run(const struct arguments *arguments)
{
    struct showing showing;
    if (!showing_read(arguments, &showing))
        return EXIT_USAGE;
    if (!arguments->operand_count)
        return fail("report needs a report file, or a folder of them");
    int status = EXIT_FINE;
    json_t *report =
        load_paths(arguments->operands, arguments->operand_count, showing.binaries, &status);
    /* A collector's file is replaced even so, or it would go on showing the last good run. */
    if ((has_processes(report) || showing.output) && show(&showing, report, stdout) != EXIT_FINE)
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
    .operands = "PATH...",
    .summary = "merge report files and folders, and show the result",
    .run = run,
    .options = {SHOW_OPTIONS},
};
