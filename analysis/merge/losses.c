#include "analysis/merge/losses.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/merge/load.h"
#include "analysis/report/fields.h"

/*
 * The gaps that mean that findings were lost, and the gravest that each can hide. Any other gap is
 * something that warplint cannot check in any run of the program, such as a kernel with no PTX.
 */
static const enum severity hidden_by[GAP_COUNT] = {
    [GAP_DROPPED_NOTES] = SEVERITY_NOTE,    [GAP_DROPPED_WARNINGS] = SEVERITY_WARNING,
    [GAP_DROPPED_ERRORS] = SEVERITY_ERROR,  [GAP_UNANALYSED] = SEVERITY_WARNING,
    [GAP_GRAPH_KERNELS] = SEVERITY_WARNING, [GAP_GRAPH_LAUNCHES] = SEVERITY_WARNING,
    [GAP_CLAIMS_FULL] = SEVERITY_WARNING,   [GAP_STREAMS_FULL] = SEVERITY_WARNING,
    [GAP_SITES_FULL] = SEVERITY_WARNING,    [GAP_IMAGES_FULL] = SEVERITY_WARNING,
    [GAP_LOST_EVENTS] = SEVERITY_ERROR,     [GAP_LOST_REPORTS] = SEVERITY_ERROR,
};

static enum severity hidden_by_row(const json_t *row)
{
    const char *name = member_string(row, NAME(gap));
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (strcmp(name, gap_info(gap)->name) == 0)
            return hidden_by[gap];
    /* A saved report leaves out its mildest findings, and a process has too few errors to reach
     * those. */
    return strcmp(name, LEFT_OUT "findings") == 0 ? SEVERITY_WARNING : SEVERITY_NONE;
}

json_t *merged_losses(const json_t *report, enum severity severity)
{
    json_t *lines = json_array();
    size_t i;
    json_t *row;
    size_t unreadable = json_array_size(json_object_get(report, NAME(unreadable)));
    if (unreadable)
        json_array_append_new(lines, json_sprintf("%s could not be saved or read",
                                                  word_count(unreadable, "report", "reports").s));
    if (member_known(report, NAME(missing_ranks)))
        json_array_append_new(lines, json_sprintf("no report from rank %s",
                                                  member_string(report, NAME(missing_ranks))));
    json_array_foreach (json_object_get(report, NAME(gaps)), i, row)
        if (hidden_by_row(row) >= severity)
            json_array_append_new(lines,
                                  json_sprintf("%" PRIu64 " %s", member_count(row, NAME(count)),
                                               member_string(row, NAME(message))));
    return lines;
}

bool merged_has_losses(const json_t *report, enum severity severity)
{
    json_t *lines = merged_losses(report, severity);
    bool has_any = json_array_size(lines);
    json_decref(lines);
    return has_any;
}
