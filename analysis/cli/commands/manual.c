/* The man page, made from the tables of commands and rules so that it cannot fall behind them. */
#include <string.h>

#include "analysis/base/version.h"
#include "analysis/cli/usage.h"
#include "analysis/rules/list.h"

static const char opening[] =
    ".TH WARPLINT 1 \"\" \"warplint " WARPLINT_VERSION "\"\n"
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "warplint \\- find the CUDA launches and streams that waste the GPU\n"
    ".SH SYNOPSIS\n"
    ".B warplint\n"
    ".IR COMMAND \" [\" OPTION ...]\n"
    ".br\n"
    ".BI LD_PRELOAD= /path/to/ \"libwarplint.so \" PROGRAM\n"
    ".SH DESCRIPTION\n"
    "warplint is preloaded into an unmodified program.\n"
    "It says which launches and streams waste the GPU, where they come from, and what to change.\n"
    "Each process can leave a report, which these commands merge, compare and show.\n"
    ".SH OPTIONS\n"
    "Every command takes these.\n";

static const struct {
    const char *name, *meaning;
} variables[] = {
#define VARIABLE(name, reader, meaning) {name, meaning},
#include "analysis/base/variables.def"
    {"NO_COLOR", "If set, text has no colour even on a terminal, unless --color asks for it."},
    {"COLUMNS", "The width of text."},
};

static const char closing[] =
    ".SH EXIT STATUS\n"
    "0 if all is well, 1 if a gate failed, 2 for wrong usage or unreadable input.\n"
    ".B run\n"
    "keeps its program's status.\n";

/* The opening \& keeps a line from being taken for a request. */
static void add_line(struct text *out, const char *font, const char *words)
{
    text_addf(out, "\\&%s", font);
    for (; *words; words++) {
        if (strchr("-\\'", *words))
            text_add(out, *words == '-' ? "\\-" : *words == '\\' ? "\\e" : "\\(aq");
        else
            text_add_bytes(out, words, 1);
    }
    text_add(out, *font ? "\\fR\n" : "\n");
}

static void add_item(struct text *out, const char *tag, const char *words)
{
    text_add(out, ".TP\n");
    add_line(out, "\\fB", tag);
    add_line(out, "", words);
}

static void add_options(struct text *out, const struct option_info *options)
{
    for (const struct option_info *option = options; option->name; option++)
        add_item(out, option_spelling(option).s, option->help);
}

static void add_command(struct text *out, const struct command *command)
{
    char buffer[256];
    struct text tag = TEXT_IN(buffer);
    command_add_usage(&tag, command);
    add_item(out, buffer, command->summary);
    text_add(out, ".RS\n");
    add_options(out, command->options);
    for (const struct example *example = command->examples; example->words; example++) {
        tag = TEXT_IN(buffer);
        text_addf(&tag, "$ warplint %s %s", command->name, example->words);
        add_item(out, buffer, example->meaning);
    }
    text_add(out, ".RE\n");
}

static int run(const struct arguments *arguments)
{
    (void)arguments;
    struct text out = {0};
    text_add(&out, opening);
    add_options(&out, common_options);
    text_add(&out, ".SH COMMANDS\n");
    for (size_t i = 0; command_at(i); i++) {
        if (heading_before(i))
            text_addf(&out, ".SS %s\n", heading_before(i));
        add_command(&out, command_at(i));
    }
    text_add(&out, ".SH RULES\n");
    FOR_EACH_RULE (rule)
        add_item(&out, rule->name, rule->summary);
    text_add(&out, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add_item(&out, variables[i].name, variables[i].meaning);
    text_add(&out, closing);
    return print(&out, EXIT_FINE);
}

COMMAND(manual) = {
    .name = "manual",
    .place = {GROUP_HOUSE, 40},
    .examples = {{"| man -l -", "read it where it is not installed"}},
    .summary = "print the man page",
    .run = run,
};
