#include "analysis/formats/source/excerpts.h"

#include <inttypes.h>

#include "analysis/base/escape.h"
#include "analysis/formats/source/files.h"
#include "analysis/formats/source/mentions.h"
#include "analysis/report/fields.h"
#include "analysis/time/units.h"

enum {
    CONTEXT_LINES = 3,
    LONGEST_LINE = 200,
    MOST_A_FINDING = 3,
    /* The gravest findings come first, and the lines of these take at most about 2 MiB. */
    MOST_EXCERPTS = 1000,
};

struct quoter {
    struct sources sources;
    json_t *excerpts;
    json_t *numbers;  /* of the excerpts, by place */
    uint64_t started; /* of the earliest process; 0 if that is not known */
};

json_t *shown_line(struct span line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t at = span_starts(line, byte_order_mark) ? strlen(byte_order_mark) : 0;
    char buffer[LONGEST_LINE + 16];
    struct text plain = TEXT_IN(buffer);
    /* The cut falls between characters, unless the bytes are not UTF-8. */
    for (; at < line.length && plain.length < LONGEST_LINE + ((line.at[at] & 0xc0) == 0x80 ? 3 : 0);
         at++) {
        if (line.at[at] == '\t')
            text_addf(&plain, "%*s", 4 - (int)(plain.length % 4), "");
        else
            text_add_bytes(&plain, line.at + at, 1);
    }
    text_add(&plain, at < line.length ? "..." : "");
    struct text safe = {0};
    escape_terminal(&safe, buffer);
    json_t *shown = value_string(safe.data);
    text_free(&safe);
    return shown;
}

static json_t *excerpt_of(const struct quoter *quoter, struct source *source, uint64_t line)
{
    const char *file = source->relative ? source->relative : source->path;
    json_t *excerpt = json_pack("{so sI}", "file", value_string(file), "line", (json_int_t)line);
    if (!source_read(source, line)) {
        set_string(excerpt, "remark",
                   source->problem ? source->problem : "the file has changed, and is now shorter");
        return excerpt;
    }
    uint64_t first = longer(1, between(CONTEXT_LINES, line));
    set_int(excerpt, "first", (int64_t)first);
    for (uint64_t i = first; i <= shorter(line + CONTEXT_LINES, (uint64_t)source->lines.count); i++)
        json_array_append_new(member_array(excerpt, "lines"),
                              shown_line(source->lines.items[i - 1]));
    /* A fresh checkout is newer too, so this is no reason to leave the lines out. */
    if (quoter->started && source->modified > quoter->started)
        set_string(excerpt, "remark", "the file is newer than the run, so lines may have moved");
    return excerpt;
}

/* NULL if the file is not here. */
static json_t *number_of(struct quoter *quoter, const struct mention *mention)
{
    struct source *source = source_of_mention(&quoter->sources, mention);
    struct word key;
    struct text text = TEXT_IN(key.s);
    text_addf(&text, "%p %" PRIu64, (void *)source, mention->line);
    size_t count = json_array_size(quoter->excerpts);
    if (source->path && !json_object_get(quoter->numbers, key.s) && count < MOST_EXCERPTS) {
        set_int(quoter->numbers, key.s, (int64_t)count);
        json_array_append_new(quoter->excerpts, excerpt_of(quoter, source, mention->line));
    }
    return json_object_get(quoter->numbers, key.s);
}

static json_t *sources_of(struct quoter *quoter, const json_t *finding)
{
    struct mentions mentions = mentions_of(finding);
    json_t *rows = json_array();
    for (size_t i = 0; i < mentions.count && json_array_size(rows) < MOST_A_FINDING; i++) {
        json_t *number = number_of(quoter, &mentions.items[i]);
        if (number)
            json_array_append_new(
                rows, json_pack("{sO ss}", "excerpt", number, "role", mentions.items[i].role));
    }
    return rows;
}

uint64_t start_of_run(const json_t *report)
{
    uint64_t first = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(processes)), i, row) {
        uint64_t started = member_count(row, NAME(started));
        first = started && (!first || started < first) ? started : first;
    }
    return first;
}

/* In a file that has changed since the run, it may be another line, and there is no room to say so.
 */
json_t *line_of_source(const json_t *finding, const json_t *report, const char *root)
{
    struct mentions mentions = mentions_of(finding);
    if (!mentions.count)
        return NULL;
    struct sources sources = sources_open(root);
    struct source *source = source_of_mention(&sources, mentions.items);
    json_t *line = source->path && source_read(source, mentions.items->line) &&
                           source->modified <= start_of_run(report)
                       ? shown_line(source->lines.items[mentions.items->line - 1])
                       : NULL;
    sources_close(&sources);
    return line;
}

void page_add_excerpts(json_t *page, const char *root)
{
    struct quoter quoter = {sources_open(root), json_array(), json_object(), start_of_run(page)};
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(page, NAME(findings)), i, row)
        json_object_set_new(row, "sources", sources_of(&quoter, row));
    json_object_set_new(page, "excerpts", quoter.excerpts);
    json_decref(quoter.numbers);
    sources_close(&quoter.sources);
}
