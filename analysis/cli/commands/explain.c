#include <string.h>

#include "analysis/cli/cli.h"
#include "analysis/core/rules.h"

enum {
    WIDTH = 80
};

static void add_paragraph(struct text *out, const char *heading, const char *words)
{
    text_addf(out, "%s\n ", heading);
    for (size_t column = 1; *words;) {
        size_t length = strcspn(words, " ");
        if (column + 1 + length > WIDTH) {
            text_add(out, "\n ");
            column = 1;
        }
        text_addf(out, " %.*s", (int)length, words);
        column += 1 + length;
        words += length + (words[length] == ' ');
    }
    text_add(out, "\n");
}

static int run(const struct arguments *arguments)
{
    struct text out = {0};
    if (arguments->operand_count > 1)
        return fail("explain takes one rule");
    if (!arguments->operand_count) {
        for (enum rule rule = 0; rule < RULE_COUNT; rule++)
            add_paragraph(&out, rule_info(rule)->name, rule_info(rule)->meaning);
        return print(&out, EXIT_FINE);
    }
    const char *name = arguments->operands[0];
    enum rule rule = rule_named(name, strlen(name));
    if (rule == RULE_COUNT) {
        const char *nearest = rule_nearest(name, strlen(name));
        return nearest ? fail("no rule \"%s\"; did you mean %s?", name, nearest)
                       : fail("no rule \"%s\"; `warplint explain` lists them", name);
    }
    add_paragraph(&out, rule_info(rule)->name, rule_info(rule)->meaning);
    add_paragraph(&out, "\nwhy it costs", rule_info(rule)->why);
    add_paragraph(&out, "\nfix", rule_info(rule)->fix);
    return print(&out, EXIT_FINE);
}

COMMAND(explain) = {
    .name = "explain",
    .operands = "[RULE]",
    .summary = "say what a rule means, why it costs and how to fix it",
    .run = run,
};
