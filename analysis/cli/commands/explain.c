#include <strings.h>

#include "analysis/cli/cli.h"
#include "analysis/formats/rule_page.h"
#include "analysis/rules/list.h"

enum {
    FORMAT
};

static int run(const struct arguments *arguments)
{
    const char *format = arguments->values[FORMAT] ? arguments->values[FORMAT] : "text";
    bool markdown = strcasecmp(format, "markdown") == 0;
    if (!markdown && strcasecmp(format, "text") != 0)
        return fail("--format: \"%s\" is neither text nor markdown", format);
    if (arguments->operand_count > 1)
        return fail("explain takes one rule");
    struct text out = {0};
    if (!arguments->operand_count) {
        write_rule_index(&out, markdown);
        return print(&out, EXIT_FINE);
    }
    const char *name = arguments->operands[0];
    const struct rule *rule = rule_named(name, strlen(name));
    if (!rule) {
        const char *nearest = rule_nearest(name, strlen(name));
        return nearest ? fail("no rule \"%s\"; did you mean %s?", name, nearest)
                       : fail("no rule \"%s\"; `warplint explain` lists them", name);
    }
    write_rule_page(&out, rule, markdown);
    return print(&out, EXIT_FINE);
}

COMMAND(explain) = {
    .name = "explain",
    .place = {GROUP_FIND, 40},
    .examples = {{"small-grid", "see a rule's faulty and fixed code, and what the fix gained"}},
    .operands = "[RULE]",
    .summary = "say what a rule means, why it costs and how to fix it",
    .run = run,
    .options = {[FORMAT] = {"format", "FORMAT", "text (the default) or markdown", "text markdown"}},
};
