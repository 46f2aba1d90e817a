#include <string.h>
#include <sys/stat.h>

#include "analysis/cli/output_file.h"
#include "analysis/cli/reporting.h"
#include "analysis/merge/read.h"
#include "analysis/merge/suppress.h"

enum {
    LEVEL,
    OUTPUT,
    BINARIES
};

/* What the file holds already. A device or a pipe holds nothing. */
static bool read_present(const char *path, struct text *out)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    char cause[256];
    struct text why = TEXT_IN(cause);
    if (!file_read_whole(path, MAX_SUPPRESSION_BYTES, out, &why))
        return !fail("cannot add to %s: %s", path, cause);
    return !memchr(out->data, '\0', out->length) ||
           !fail("cannot add to %s: it is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
}

static int save(const char *path, json_t *report, enum severity least)
{
    struct text out = {0};
    bool fine = read_present(path, &out);
    size_t refused = fine ? add_suppressions(&out, report, least) : 0;
    if (refused)
        inform("%s got no line, since it is not known which kernel is behind %s, and a wider line "
               "would accept "
               "later ones too; run again with WARPLINT_TRACE_FAULTS=1, or write a line for the "
               "kernel that you suspect",
               word_count(refused, "failure", "failures").s, refused == 1 ? "it" : "them");
    if (fine && out.length > MAX_SUPPRESSION_BYTES)
        fine = !fail("the lines would take %s, and a suppression file may hold 1 MiB; use a higher "
                     "--level, or first write a glob for the commonest findings",
                     word_bytes(out.length).s);
    int status = fine ? print_to(path, &out, READERS_BY_UMASK) : EXIT_USAGE;
    text_free(&out);
    return status;
}

static int run(const struct arguments *arguments)
{
    enum severity least = SEVERITY_WARNING;
    if (!option_severity(arguments, LEVEL, &least))
        return EXIT_USAGE;
    if (!arguments->operand_count)
        return fail("suppress needs a report file, or a folder of them");
    int status = EXIT_FINE;
    json_t *report = load_paths(arguments->operands, arguments->operand_count,
                                arguments->values[BINARIES], &status);
    if (has_processes(report) && save(arguments->values[OUTPUT], report, least) != EXIT_FINE)
        status = EXIT_USAGE;
    json_decref(report);
    return status;
}

COMMAND(suppress) = {
    .name = "suppress",
    .place = {GROUP_GUARD, 20},
    .examples = {{"reports/ -o warplint.supp",
                  "accept today's findings; then set WARPLINT_SUPPRESS=warplint.supp"}},
    .operands = "PATH...",
    .summary = "write a suppression file that silences the findings of these reports",
    .run = run,
    .options =
        {
            [LEVEL] = {"level", "SEVERITY", "the mildest findings to include (warning)",
                       SEVERITY_CHOICES},
            [OUTPUT] = {"output", "FILE", "add to this file, keeping its lines", .letter = 'o'},
            [BINARIES] = BINARIES_OPTION,
        },
};
