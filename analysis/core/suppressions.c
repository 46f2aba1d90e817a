#include "analysis/core/suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/core/owners.h"
#include "analysis/core/spelling.h"

enum {
    QUOTED_MOST = 60
};

/* A '#' starts a comment only at the start or after a space, since lambdas' names contain one. */
static size_t before_comment(const char *line, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (line[i] == '#' && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t'))
            return i;
    return length;
}

static rule_set read_rules(const char *name, size_t length, int number, struct text *complaints)
{
    trim(&name, &length);
    if (length == 1 && *name == '*')
        return ~(rule_set)0;
    enum rule rule = rule_named(name, length);
    if (rule < RULE_COUNT)
        return 1U << rule;
    const char *nearest = rule_nearest(name, length);
    text_addf(complaints, "line %d: \"%.*s\" is not a rule", number,
              length < QUOTED_MOST ? (int)length : QUOTED_MOST, name);
    if (nearest)
        text_addf(complaints, "; did you mean %s?", nearest);
    text_add(complaints, "\n");
    return 0;
}

static void read_line(struct suppressions *suppressions, const char *line, size_t length,
                      int number, struct text *complaints)
{
    length = before_comment(line, length);
    trim(&line, &length);
    if (!length)
        return;
    const char *colon = memchr(line, ':', length);
    if (!colon || colon == line + length - 1) {
        text_addf(complaints, "line %d: expected rule:glob, as in small-grid:*\n", number);
        return;
    }
    rule_set rules = read_rules(line, (size_t)(colon - line), number, complaints);
    char *text = rules ? strndup(line, length) : NULL;
    if (!text)
        return;
    const char *glob = text + (colon - line) + 1;
    suppressions->list[suppressions->count++] =
        (struct suppression){number, text, glob + strspn(glob, " \t"), rules, 0};
}

static void read_lines(struct suppressions *suppressions, const char *bytes, size_t length,
                       struct text *complaints)
{
    size_t colons = 0;
    for (size_t i = 0; i < length; i++)
        colons += bytes[i] == ':';
    suppressions->list = calloc(colons + 1, sizeof(*suppressions->list));
    size_t start = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (int number = 1; suppressions->list && start < length; number++) {
        size_t end = start;
        while (end < length && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        read_line(suppressions, bytes + start, end - start, number, complaints);
        start = end + 1 + (end + 1 < length && bytes[end] == '\r' && bytes[end + 1] == '\n');
    }
}

void suppressions_parse(struct suppressions *suppressions, const char *bytes, size_t length,
                        struct text *complaints)
{
    *suppressions = (struct suppressions){0};
    if (length > MAX_SUPPRESSION_BYTES)
        text_add(complaints, "it is larger than 1 MiB\n");
    else if (length && memchr(bytes, '\0', length))
        text_add(complaints, "it is not UTF-8 text; if it is UTF-16, save it as UTF-8\n");
    else
        read_lines(suppressions, bytes, length, complaints);
}

/* The plain comparison is for a name pasted from the log with its brackets unescaped. */
static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

struct suppression *suppressions_match(const struct suppressions *suppressions, enum rule rule,
                                       const char *name)
{
    for (size_t i = 0; i < suppressions->count; i++) {
        struct suppression *one = &suppressions->list[i];
        if (one->rules >> rule & 1 &&
            (matches(one->glob, name) || matches(one->glob, base_name(name))))
            return one;
    }
    return NULL;
}

void suppressions_free(struct suppressions *suppressions)
{
    for (size_t i = 0; i < suppressions->count; i++)
        free(suppressions->list[i].text);
    free(suppressions->list);
    *suppressions = (struct suppressions){0};
}
