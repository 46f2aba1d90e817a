#include "analysis/cli/reporting.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/formats/formats.h"
#include "analysis/merge/load.h"
#include "analysis/merge/read.h"

enum {
    USUAL_TOP = 10
};

static const struct format {
    const char *name;
    void (*write)(struct screen *screen, json_t *report, size_t top);
} formats[] = {
    {"text", format_text},   {"json", format_saved_report}, {"html", format_html},
    {"sarif", format_sarif}, {"trace", format_trace},       {"prometheus", format_prometheus},
};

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
    const char *format = arguments->values[SHOW_FORMAT];
    *showing = (struct showing){formats, arguments->values[SHOW_OUTPUT],
                                arguments->values[SHOW_BINARIES], .top = USUAL_TOP};
    while (format && strcasecmp(format, showing->format->name) != 0)
        if (++showing->format == formats + COUNT_OF(formats))
            return refuse_choice(arguments, SHOW_FORMAT);
    const char *notes = arguments->values[SHOW_NOTES];
    showing->notes_in_full = notes && strcasecmp(notes, "full") == 0;
    if (notes && !showing->notes_in_full && strcasecmp(notes, "brief") != 0)
        return refuse_choice(arguments, SHOW_NOTES);
    return option_severity(arguments, SHOW_FAIL_ON, &showing->gate) &&
           option_folder(arguments, SHOW_SOURCE_ROOT, &showing->source_root) &&
           option_number(arguments, SHOW_TOP, 0, INT_MAX, &showing->top);
}

static void read_suppressions(struct suppressions *suppressions, int *status)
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
        *status = fail("WARPLINT_SUPPRESS: %s: %s", path, line);
    text_free(&complaints);
    text_free(&bytes);
}

json_t *load_files(const json_t *files, const char *run, const char *binaries, int *status)
{
    struct suppressions suppressions = {0};
    read_suppressions(&suppressions, status);
    json_t *report = load_merged(files, run, binaries, &suppressions);
    suppressions_free(&suppressions);
    size_t i;
    json_t *one;
    json_array_foreach (json_object_get(report, "unreadable"), i, one)
        *status = fail("%s: %s", member_string(one, "file"), member_string(one, "cause"));
    return report;
}

json_t *load_paths(char *const *paths, int count, const char *binaries, int *status)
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
    json_t *report = load_files(files, NULL, binaries, status);
    json_decref(files);
    return report;
}

bool has_processes(const json_t *report)
{
    return json_array_size(json_object_get(report, "processes"));
}

static int write_and_close(FILE *file, const struct text *out)
{
    if (!file)
        return errno;
    int error = fwrite(out->data, 1, out->length, file) == out->length ? 0 : errno;
    return fclose(file) != 0 && !error ? errno : error;
}

/* A collector may read the file at any moment. Devices, pipes and links are written through. */
static int replace_file(const char *path, const struct text *out)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_and_close(fopen(path, "we"), out);
    struct text temporary = {0};
    text_addf(&temporary, "%s.%d.part", path, getpid());
    FILE *file = fopen(or_exit(temporary.data), "wxe");
    if (file && exists)
        fchmod(fileno(file), status.st_mode & ACCESSPERMS);
    int error = write_and_close(file, out);
    if (!error && rename(temporary.data, path) != 0)
        error = errno;
    if (error)
        unlink(temporary.data);
    text_free(&temporary);
    return error;
}

int print_to(const char *path, struct text *out)
{
    if (!path || out->cut)
        return print(out, EXIT_FINE);
    int error = replace_file(path, out);
    text_free(out);
    return error ? fail("cannot write %s: %s", path, strerror(error)) : EXIT_FINE;
}

int show(const struct showing *showing, json_t *report, FILE *text_stream)
{
    FILE *stream = showing->format->write == format_text ? text_stream : stdout;
    struct screen screen = screen_for(showing->output ? -1 : fileno(stream));
    screen.notes_in_full = showing->notes_in_full;
    screen.source_root = showing->source_root;
    showing->format->write(&screen, report, showing->top ? (size_t)showing->top : SIZE_MAX);
    if (showing->output || stream == stdout)
        return print_to(showing->output, &screen.out);
    (void)fputs(or_exit(screen.out.data), stream);
    text_free(&screen.out);
    return EXIT_FINE;
}

int pass_gate(const struct showing *showing, const json_t *report)
{
    if (!showing->gate)
        return EXIT_FINE;
    uint64_t count = 0;
    for (enum severity severity = showing->gate; severity <= SEVERITY_ERROR; severity++)
        count += merged_count_findings(report, severity);
    if (!count && !merged_blindness(report))
        return EXIT_FINE;
    fail("--fail-on %s: failed: %s", severity_name(showing->gate),
         count ? word_count(count, "finding", "findings").s : merged_blindness(report));
    return EXIT_GATE;
}
