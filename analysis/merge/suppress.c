#include "analysis/merge/suppress.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/escape.h"
#include "analysis/report/fields.h"
#include "analysis/rules/list.h"

/* The subject points into the row, and to `site`. */
static struct subject subject_of(const json_t *finding, struct site *site)
{
    const json_t *from = json_object_get(finding, NAME(site));
    site->place = (struct place){
        .frames = {{member_string(from, NAME(library))}},
        .python_file = member_string(from, NAME(python_file)),
        .python_line = (int)member_int(from, NAME(python_line)),
        .source_file = member_string(from, NAME(source_file)),
        .source_line = (int)member_int(from, NAME(source_line)),
    };
    return (struct subject){.name = member_string(finding, NAME(kernel)),
                            .symbol = member_string(finding, NAME(symbol)),
                            .site = site,
                            .file = member_string(finding, NAME(file))};
}

static struct suppression *match(const struct suppressions *suppressions, const json_t *finding)
{
    struct site site;
    struct subject subject = subject_of(finding, &site);
    const struct rule *rule = member_rule(finding);
    struct suppression *found = rule ? suppression_for(suppressions, rule, &subject) : NULL;
    const json_t *suspects = json_object_get(finding, NAME(suspects));
    for (size_t i = 0; rule && !found && i < json_array_size(suspects); i++)
        found = suppression_for(
            suppressions, rule,
            &(struct subject){.name = member_string(json_array_get(suspects, i), NAME(kernel)),
                              .symbol = member_string(json_array_get(suspects, i), NAME(symbol))});
    return found;
}

/* The shim has usually read the same file, and has a row for each line already. */
static void count_hits(json_t *rows, const struct suppressions *suppressions)
{
    json_t *by_text = json_object();
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        if (!json_object_get(by_text, member_string(row, NAME(text))))
            json_object_set(by_text, member_string(row, NAME(text)), row);
    for (i = 0; i < suppressions->count; i++) {
        const struct suppression *line = &suppressions->list[i];
        row = json_object_get(by_text, line->text);
        if (!row) {
            row = json_pack("{si so}", "line", line->line, "text", value_string(line->text));
            json_array_append_new(rows, row);
        }
        add_count(row, "hits", line->hits);
    }
    json_decref(by_text);
}

void suppress_findings(json_t *report, struct suppressions *suppressions)
{
    json_t *kept = json_array();
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        struct suppression *line = match(suppressions, finding);
        if (!line) {
            json_array_append(kept, finding);
            continue;
        }
        line->hits += member_count(finding, NAME(count));
        if (check_of(member_rule(finding), AT_site))
            add_count(report, "suppressed_waits", member_count(finding, NAME(count)));
    }
    json_object_set_new(report, "findings", kept);
    count_hits(member_array(report, NAME(suppressions)), suppressions);
}

void suppressions_of_report(struct suppressions *suppressions, const json_t *report)
{
    struct text lines = {0};
    struct text complaints = {0};
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(suppressions)), i, row)
        text_addf(&lines, "%s\n", member_string(row, NAME(text)));
    if (lines.length)
        suppressions_parse(suppressions, lines.data, lines.length, &complaints);
    text_free(&lines);
    text_free(&complaints);
}

bool is_suppressed_for_kernel(const struct suppressions *suppressions, const char *rule,
                              const json_t *kernel)
{
    struct site site;
    struct subject subject = subject_of(kernel, &site);
    subject.name = member_string(kernel, NAME(name));
    return suppression_for(suppressions, rule_named(rule, strlen(rule)), &subject);
}

/* U+FFFD stands for a byte that the report could not hold. */
static bool can_be_written(const char *character)
{
    char buffer[32];
    struct text shown = TEXT_IN(buffer);
    escape_terminal(&shown, character);
    return strcmp(buffer, character) == 0 && strcmp(character, "\xef\xbf\xbd") != 0;
}

static void add_glob(struct text *glob, const char *name)
{
    for (const char *at = name; *at;) {
        char character[5] = {*at++};
        for (size_t length = 1; length < 4 && (*at & 0xc0) == 0x80;)
            character[length++] = *at++;
        if (!can_be_written(character))
            text_add(glob, character[1] ? "*" : "[[:cntrl:]]");
        else if (*character == ' ' && (at == name + 1 || !*at))
            text_add(glob, "[ ]");
        else
            text_addf(glob, "%s%s", strchr("*?[\\#", *character) ? "\\" : "", character);
    }
}

static bool has_other_suspects(const json_t *finding)
{
    size_t i;
    json_t *suspect;
    json_array_foreach (json_object_get(finding, NAME(suspects)), i, suspect)
        if (strcmp(member_string(suspect, NAME(symbol)), member_string(finding, NAME(symbol))) != 0)
            return true;
    return false;
}

/*
 * A crash surfaces in an innocent call, and the suspects of a hang are mostly innocent too. So a
 * line that named either, like one with only a star, would accept the next failure, whatever it is.
 */
static bool is_too_broad(const json_t *finding, const char *name)
{
    const char *rule = member_string(finding, NAME(rule));
    if (strcmp(rule, "kernel-fault") == 0 || strcmp(rule, "gpu-hang") == 0)
        return !member_known(finding, NAME(kernel)) || has_other_suspects(finding);
    return !*name && member_severity(finding) == SEVERITY_ERROR;
}

static size_t add_lines(struct text *out, const json_t *report, enum severity least)
{
    size_t refused = 0;
    json_t *written = json_object();
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        if (member_severity(finding) < least)
            continue;
        struct site site;
        struct subject subject = subject_of(finding, &site);
        struct text names = names_to_match(&subject);
        const char *name = or_exit(names.data);
        struct text line = {0};
        add_glob(&line, member_string(finding, NAME(rule)));
        text_add(&line, *name ? ":" : ":*");
        add_glob(&line, name);
        if (is_too_broad(finding, name)) {
            refused++;
        } else if (!json_object_get(written, or_exit(line.data))) {
            text_addf(out, "%s  # %s\n", line.data, severity_name(member_severity(finding)));
            json_object_set_new(written, line.data, json_true());
        }
        text_free(&line);
        text_free(&names);
    }
    json_decref(written);
    return refused;
}

size_t add_suppressions(struct text *file, json_t *report, enum severity least)
{
    if (!file->length)
        text_add(
            file,
            "# For WARPLINT_SUPPRESS. Each line is rule:glob; delete one to see its finding.\n");
    else if (file->data[file->length - 1] != '\n')
        text_add(file, "\n");
    /* A line that is wrong stays, for whoever uses the file to be told of. */
    struct text complaints = {0};
    struct suppressions present;
    suppressions_parse(&present, file->data, file->length, &complaints);
    suppress_findings(report, &present);
    suppressions_free(&present);
    text_free(&complaints);
    return add_lines(file, report, least);
}
