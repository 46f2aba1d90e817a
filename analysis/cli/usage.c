#include "analysis/cli/usage.h"

#include "analysis/formats/screen.h"

const struct option_info common_options[] = {
    [COMMON_HELP] = {"help", NULL, "show the help", .letter = 'h'},
    [COMMON_VERSION] = {"version", NULL, "show the version", .letter = 'V'},
    [COMMON_COLOUR] = {"color", "WHEN", "auto (the default), always or never", COLOUR_CHOICES},
    [COMMON_OPTION_COUNT] = {NULL},
};

enum {
    WIDTH = 80,
    SUMMARY_COLUMN = 14,
    OPTION_COLUMN = 30,
};

const char *heading_before(size_t index)
{
    static const char *const titles[] = {
#define GROUP_TITLE(id, title) [GROUP_##id] = (title),
        GROUPS(GROUP_TITLE)
#undef GROUP_TITLE
    };
    enum group group = command_at(index)->place.group;
    return index && command_at(index - 1)->place.group == group ? NULL : titles[group];
}

void command_add_usage(struct text *out, const struct command *command)
{
    text_addf(out, "warplint %s%s%s%s", command->name,
              command->options[0].name ? " [OPTION...]" : "", command->operands ? " " : "",
              command->operands ? command->operands : "");
}

struct word option_spelling(const struct option_info *option)
{
    struct word spelling;
    struct text out = TEXT_IN(spelling.s);
    if (option->letter)
        text_addf(&out, "-%c, ", option->letter);
    text_addf(&out, "--%s", option->name);
    if (option->value)
        text_addf(&out, " %s", option->value);
    return spelling;
}

/* The help is the same wherever it goes, so it takes no width or colour from the terminal. */
static void add_row(struct text *out, const char *name, int column, const char *words)
{
    struct screen row = {.width = WIDTH};
    screen_say(&row, INK_PLAIN, column, "  %-*s %s", column - 3, name, words);
    screen_end_line(&row);
    text_add(out, row.out.data ? row.out.data : "");
    text_free(&row.out);
}

static void add_options(struct text *out, const struct option_info *options)
{
    for (const struct option_info *option = options; option->name; option++) {
        char buffer[sizeof(struct word) + 4];
        struct text name = TEXT_IN(buffer);
        text_addf(&name, "%s%s", option->letter ? "" : "    ", option_spelling(option).s);
        add_row(out, buffer, OPTION_COLUMN, option->help);
    }
}

static void add_example(struct text *out, const struct command *command,
                        const struct example *example)
{
    text_addf(out, "  warplint %s %s\n      %s\n", command->name, example->words, example->meaning);
}

static void add_overview(struct text *out)
{
    text_add(out, "usage: warplint COMMAND [OPTION...]\n");
    for (size_t i = 0; command_at(i); i++) {
        if (heading_before(i))
            text_addf(out, "\n%s:\n", heading_before(i));
        add_row(out, command_at(i)->name, SUMMARY_COLUMN, command_at(i)->summary);
    }
    text_add(out, "\nOptions of every command:\n");
    add_options(out, common_options);
    text_add(out, "\nTo begin with:\n");
    for (size_t i = 0; command_at(i); i++)
        if (command_at(i)->place.group == GROUP_FIND && command_at(i)->examples[0].words)
            add_example(out, command_at(i), command_at(i)->examples);
    text_add(out, "\n`warplint help COMMAND` gives a command's options and examples.\n");
}

static void add_command(struct text *out, const struct command *command)
{
    text_add(out, "usage: ");
    command_add_usage(out, command);
    text_addf(out, "\n\n%s\n\nOptions:\n", command->summary);
    add_options(out, command->options);
    add_options(out, common_options);
    text_add(out, command->examples[0].words ? "\nExamples:\n" : "");
    for (const struct example *example = command->examples; example->words; example++)
        add_example(out, command, example);
}

int print_help(const struct command *command)
{
    struct text out = {0};
    if (command)
        add_command(&out, command);
    else
        add_overview(&out);
    return print(&out, EXIT_FINE);
}
