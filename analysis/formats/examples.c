#include "analysis/formats/examples.h"

#include <string.h>

#include "analysis/base/embed.h"

/* Every program, each after a line "==> path <==". The Makefile joins them. */
EMBED(programs, "examples.txt");

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static const char *after(const char *at, const char *opening)
{
    return at && starts_with(at, opening) ? at + strlen(opening) : NULL;
}

/* NULL unless the line is a comment that starts with `opening`. */
static const char *in_comment(const char *line, const char *comment, const char *opening)
{
    return after(after(line + strspn(line, " "), comment), opening);
}

static void add_without_margin(struct text *part, const char *first, const char *end)
{
    size_t margin = SIZE_MAX;
    for (const char *line = first; line < end; line = next_line(line))
        if (*line != '\n' && strspn(line, " ") < margin)
            margin = strspn(line, " ");
    for (const char *line = first; line < end; line = next_line(line)) {
        const char *from = *line == '\n' ? line : line + margin;
        text_add_bytes(part, from, (size_t)(next_line(line) - from));
    }
    while (part->length > 1 && part->data[part->length - 2] == '\n')
        part->data[--part->length] = '\0';
}

static struct text *part_named(struct example *example, const char *name)
{
    if (after(name, "common"))
        return &example->common;
    if (after(name, "faulty"))
        return &example->faulty;
    return after(name, "fixed") ? &example->fixed : NULL;
}

static void add_measured(struct text *out, const char *words, const char *comment)
{
    for (; words; words = in_comment(next_line(words), comment, " "))
        text_addf(out, "%s%.*s", out->length ? " " : "", (int)strcspn(words, "\n"), words);
}

struct example example_of(const char *rule, const char *ending, const char *comment)
{
    char buffer[128];
    struct text header = TEXT_IN(buffer);
    text_addf(&header, "/%s.%s <==\n", rule, ending);
    struct example example = {0};
    struct text *part = NULL;
    const char *part_start = NULL;
    for (const char *line = strstr(programs, buffer); line && *line && !after(line, "==> ");
         line = next_line(line)) {
        add_measured(&example.measured, in_comment(line, comment, " measured: "), comment);
        const char *name = in_comment(line, comment, " example: ");
        if (!name)
            continue;
        if (part)
            add_without_margin(part, part_start, line);
        part = part_named(&example, name);
        part_start = next_line(line);
    }
    return example;
}

void example_free(struct example *example)
{
    text_free(&example->common);
    text_free(&example->faulty);
    text_free(&example->fixed);
    text_free(&example->measured);
}
