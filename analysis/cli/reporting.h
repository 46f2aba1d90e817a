/* What the commands that read reports share: their options, loading, output and the gate. */
#pragma once

#include <stdio.h>

#include "analysis/cli/cli.h"
#include "analysis/merge/time_range.h"
#include "analysis/pipeline/suppressions.h"

/* `run` and `report` begin their tables with these. */
enum {
    SHOW_FORMAT,
    SHOW_OUTPUT,
    SHOW_FAIL_ON,
    SHOW_FULL,
    SHOW_TOP,
    SHOW_NOTES,
    SHOW_BINARIES,
    SHOW_SOURCE_ROOT,

    SHOW_OPTION_COUNT,
};

#define SEVERITY_CHOICES "error warning note"
#define BINARIES_OPTION                                                             \
    {                                                                               \
        "binaries", "DIR", "also look here for the programs and libraries that ran" \
    }
#define SHOW_OPTIONS                                                                               \
    [SHOW_FORMAT] = {"format", "FORMAT",                                                           \
                     "text (the default), json, html, sarif, trace, folded or prometheus",         \
                     "text json html sarif trace folded prometheus"},                              \
    [SHOW_OUTPUT] = {"output", "FILE", "write to this file, whose ending sets the default format", \
                     .letter = 'o'},                                                               \
    [SHOW_FAIL_ON] = {"fail-on", "SEVERITY",                                                       \
                      "exit 1 on a finding this grave, or if nothing was seen", SEVERITY_CHOICES}, \
    [SHOW_FULL] = {"full", NULL, "show every list, and not just what fits one screen"},            \
    [SHOW_TOP] = {"top", "N", "as --full, with this many rows in each list (10); 0 for all"},      \
    [SHOW_NOTES] = {"notes", "DETAIL", "brief (the default), or full to show them like warnings",  \
                    "brief full"},                                                                 \
    [SHOW_BINARIES] = BINARIES_OPTION, [SHOW_SOURCE_ROOT] = SOURCE_ROOT_OPTION

struct showing {
    const struct format *format;
    const char *output, *binaries, *source_root;
    enum severity gate; /* SEVERITY_NONE for no gate */
    int top;
    bool notes_in_full, is_brief;
};

/* These complain if an option is wrong. */
bool option_severity(const struct arguments *arguments, int option, enum severity *result);
bool showing_read(const struct arguments *arguments, struct showing *showing);

/* Those of WARPLINT_SUPPRESS. It complains of bad lines, unless `status` is NULL. */
void read_suppressions(struct suppressions *suppressions, int *status);
/* Honours WARPLINT_SUPPRESS. Names each file that cannot be read, and then sets *status. */
json_t *load_files(const json_t *files, const char *run, const char *binaries, int *status);
json_t *load_paths(char *const *paths, int count, const char *binaries, int *status);
/* `range` is NULL for the whole run. */
json_t *load_range(char *const *paths, int count, struct time_range *range, const char *binaries,
                   int *status);
bool has_processes(const json_t *report);
/* Text goes to `text_stream` and the other formats to stdout, unless a file was named. */
int show(const struct showing *showing, json_t *report, FILE *text_stream);
/* True if `show` writes to its `text_stream`. */
bool shows_as_text(const struct showing *showing);
/* Says why, if it fails. */
int pass_gate(const struct showing *showing, const json_t *report);
/* Names each loss that may hide a finding of that severity. Returns EXIT_USAGE if there is one. */
int refuse_losses(const char *gate, const json_t *report, enum severity severity);
