#include "analysis/cli/reporting.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "analysis/cli/clock_times.h"
#include "analysis/cli/output_file.h"
#include "analysis/cli/terminal.h"
#include "analysis/formats/formats.h"
#include "analysis/merge/load.h"
#include "analysis/merge/losses.h"
#include "analysis/merge/read.h"
#include "analysis/report/fields.h"

enum {
    USUAL_TOP = 10
};

/* The first whose pattern matches the name of the output is used, unless --format names one. */
static const struct format {
    const char *name, *file_pattern;
    void (*write)(struct screen *screen, json_t *report, size_t top);
    enum readers readers;
} formats[] = {
    {"html", "*.htm?(l)", format_html, READERS_ALWAYS_OWNER},
    {"sarif", "*.sarif?(.json)", format_sarif, READERS_OWNER},
    {"trace", "?(*[._-])trace.json", format_trace, READERS_OWNER},
    {"json", "*.json", format_saved_report, READERS_OWNER},
    {"prometheus", "*.prom", format_prometheus, READERS_BY_UMASK},
    {"folded", "*.folded", format_folded, READERS_OWNER},
    {"text", "*", format_text, READERS_OWNER},
};

/* NULL if there is none of that name. */
static const struct format *format_for(const char *name, const char *output)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (name ? strcasecmp(name, format->name) == 0
                 : fnmatch(format->file_pattern, base_name(output ? output : ""),
                           FNM_CASEFOLD | FNM_EXTMATCH) == 0)
            return format;
    return NULL;
}

static bool refuse_choice(const struct arguments *arguments, int option)
{
    const struct option_info *info = &arguments->command->options[option];
    return !fail("--%s: \"%s\" is not one of: %s", info->name, arguments->values[option],
                 info->choices);
}

bool option_severity(const struct arguments *arguments, int option, enum severity *result)
{
    if (!arguments->values[option])
        return true;
    *result = severity_named(arguments->values[option]);
    return *result || refuse_choice(arguments, option);
}

bool showing_read(const struct arguments *arguments, struct showing *showing)
{
    const char *output = arguments->values[SHOW_OUTPUT];
    *showing = (struct showing){format_for(arguments->values[SHOW_FORMAT], output), output,
                                arguments->values[SHOW_BINARIES], .top = USUAL_TOP};
    if (!showing->format)
        return refuse_choice(arguments, SHOW_FORMAT);
    const char *notes = arguments->values[SHOW_NOTES];
    showing->notes_in_full = notes && strcasecmp(notes, "full") == 0;
    showing->is_brief = !arguments->values[SHOW_FULL] && !arguments->values[SHOW_TOP] &&
                        !showing->notes_in_full && !output;
    if (notes && !showing->notes_in_full && strcasecmp(notes, "brief") != 0)
        return refuse_choice(arguments, SHOW_NOTES);
    return option_severity(arguments, SHOW_FAIL_ON, &showing->gate) &&
           option_folder(arguments, SHOW_SOURCE_ROOT, &showing->source_root) &&
           option_number(arguments, SHOW_TOP, 0, INT_MAX, &showing->top);
}

void read_suppressions(struct suppressions *suppressions, int *status)
{
    const char *path = path_setting("WARPLINT_SUPPRESS");
    if (!path)
        return;
    struct text bytes = {0};
    struct text complaints = {0};
    if (file_read_whole(path, MAX_SUPPRESSION_BYTES, &bytes, &complaints))
        suppressions_parse(suppressions, bytes.data, bytes.length, &complaints);
    char *rest = NULL;
    for (char *line = complaints.data; line && (line = strtok_r(line, "\n", &rest)); line = rest)
        if (status)
            *status = fail("WARPLINT_SUPPRESS: %s: %s", path, line);
    text_free(&complaints);
    text_free(&bytes);
}

static json_t *load_selection(const json_t *files, struct selection selection, const char *binaries,
                              int *status)
{
    struct suppressions suppressions = {0};
    read_suppressions(&suppressions, status);
    progress_begin();
    json_t *report = load_merged(files, selection, binaries, &suppressions);
    suppressions_free(&suppressions);
    progress_end();
    size_t i;
    json_t *one;
    json_array_foreach (json_object_get(report, NAME(unreadable)), i, one)
        *status = fail("%s: %s", member_string(one, NAME(file)), member_string(one, NAME(cause)));
    return report;
}

json_t *load_files(const json_t *files, const char *run, const char *binaries, int *status)
{
    return load_selection(files, (struct selection){run}, binaries, status);
}

json_t *load_paths(char *const *paths, int count, const char *binaries, int *status)
{
    return load_range(paths, count, NULL, binaries, status);
}

json_t *load_range(char *const *paths, int count, struct time_range *range, const char *binaries,
                   int *status)
{
    json_t *files = json_array();
    for (int i = 0; i < count; i++) {
        size_t before = json_array_size(files);
        reports_list(files, strcmp(paths[i], "-") == 0 ? "/dev/stdin" : paths[i]);
        if (json_array_size(files) == before)
            *status = fail("%s: no report (*.json) in this folder; a process writes one only if it "
                           "uses CUDA with WARPLINT_DIR set",
                           paths[i]);
    }
    json_t *report = load_selection(files, (struct selection){.range = range}, binaries, status);
    if (range && has_processes(report) && !member_known(report, NAME(time)))
        *status = refuse_empty_range(range);
    json_decref(files);
    return report;
}

bool has_processes(const json_t *report)
{
    return json_array_size(json_object_get(report, NAME(processes)));
}

bool shows_as_text(const struct showing *showing)
{
    return showing->format->write == format_text && !showing->output;
}

int show(const struct showing *showing, json_t *report, FILE *text_stream)
{
    FILE *stream = showing->format->write == format_text ? text_stream : stdout;
    struct screen screen = screen_for(showing->output ? -1 : fileno(stream));
    screen.notes_in_full = showing->notes_in_full;
    screen.is_brief = showing->is_brief;
    screen.source_root = showing->source_root;
    showing->format->write(&screen, report, showing->top ? (size_t)showing->top : SIZE_MAX);
    if (showing->output || stream == stdout)
        return print_to(showing->output, &screen.out, showing->format->readers);
    (void)fputs(or_exit(screen.out.data), stream);
    text_free(&screen.out);
    return EXIT_FINE;
}

int refuse_losses(const char *gate, const json_t *report, enum severity severity)
{
    int status = EXIT_FINE;
    json_t *losses = merged_losses(report, severity);
    size_t i;
    json_t *loss;
    json_array_foreach (losses, i, loss)
        status = fail("%s: findings may be missing: %s", gate, json_string_value(loss));
    json_decref(losses);
    return status;
}

int pass_gate(const struct showing *showing, const json_t *report)
{
    if (!showing->gate)
        return EXIT_FINE;
    uint64_t count = 0;
    for (enum severity severity = showing->gate; severity <= SEVERITY_ERROR; severity++)
        count += merged_count_findings(report, severity);
    struct word gate;
    struct text name = TEXT_IN(gate.s);
    text_addf(&name, "--fail-on %s", severity_name(showing->gate));
    bool fails = count || merged_blindness(report);
    if (fails)
        fail("%s: failed: %s", gate.s,
             count ? word_count(count, "finding", "findings").s : merged_blindness(report));
    if (refuse_losses(gate.s, report, showing->gate))
        return EXIT_USAGE;
    return fails ? EXIT_GATE : EXIT_FINE;
}
