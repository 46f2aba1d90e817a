#include <getopt.h>
#include <string.h>

#include "analysis/base/memory.h"
#include "analysis/base/version.h"
#include "analysis/cli/usage.h"
#include "analysis/formats/screen.h"
#include "analysis/merge/value.h"

enum {
    GO_ON = -1, /* in place of an exit status */
    MOST_KNOWN = COMMON_OPTION_COUNT + MAX_OPTIONS,
    FIRST_CODE = 256, /* of the options that have no letter */
};

/* The common options and then a command's own, as getopt wants them. */
struct syntax {
    struct option known[MOST_KNOWN + 1];
    int count;
    char letters[2 * MOST_KNOWN + 3];
};

static void add_options(struct syntax *syntax, const struct option_info *options)
{
    for (const struct option_info *option = options; option->name; option++) {
        int takes = option == &common_options[COMMON_COLOUR] ? optional_argument
                    : option->value                          ? required_argument
                                                             : no_argument;
        syntax->known[syntax->count] =
            (struct option){option->name, takes, NULL,
                            option->letter ? option->letter : FIRST_CODE + syntax->count};
        syntax->count++;
        char *end = strchr(syntax->letters, '\0');
        end[0] = option->letter;
        end[1] = option->letter && option->value ? ':' : '\0';
    }
}

/* -1 if getopt has found fault with it. */
static int index_of(const struct syntax *syntax, int code)
{
    for (int i = 0; i < syntax->count; i++)
        if (syntax->known[i].val == code)
            return i;
    return -1;
}

static bool takes_path(const struct option_info *option)
{
    return strcmp(option->value, "FILE") == 0 || strcmp(option->value, "DIR") == 0;
}

/* `earlier` is NULL the first time that the option is given. */
static const char *value_of(const struct option_info *option, const char *earlier)
{
    if (!option->value)
        return "";
    if (!option->repeats || !earlier)
        return as_typed(optarg, takes_path(option));
    struct text both = {0};
    text_addf(&both, "%s,%s", earlier, optarg);
    const char *value = as_typed(or_exit(both.data), false);
    text_free(&both);
    return value;
}

/* By itself it means "always", as for ls and git. Like other options, it may take the next word. */
static int choose_colour(const char *next)
{
    if (optarg)
        return screen_choose_colour(as_typed(optarg, false))
                   ? GO_ON
                   : fail("--color: \"%s\" is not one of: " COLOUR_CHOICES, optarg);
    if (next && screen_choose_colour(as_typed(next, false)))
        optind++;
    else
        screen_choose_colour("always");
    return GO_ON;
}

static int print_version(void)
{
    struct text out = {0};
    text_add(&out, "warplint " WARPLINT_VERSION "\n");
    return print(&out, EXIT_FINE);
}

static int refuse(const struct command *command, const struct syntax *syntax, int code,
                  const char *word)
{
    if (code == ':')
        return fail("%s needs a value", word);
    if (index_of(syntax, optopt) >= 0)
        return fail("--%s takes no value", syntax->known[index_of(syntax, optopt)].name);
    char letter[] = {'-', (char)optopt, '\0'};
    const char *typed = optopt ? letter : word;
    return command ? fail("%s has no option %s; see `warplint help %s`", command->name, typed,
                          command->name)
                   : fail("no option %s comes before a command; see `warplint --help`", typed);
}

/* Without a command, it reads those that come before one. It leaves optind at the operands. */
static int read_options(struct arguments *arguments, int count, char **words)
{
    const struct command *command = arguments->command;
    struct syntax syntax = {.letters = "+:"};
    if (command && !command->runs_program)
        syntax = (struct syntax){.letters = ":"};
    add_options(&syntax, common_options);
    if (command)
        add_options(&syntax, command->options);
    int status = GO_ON;
    optind = 0;
    for (int code; status == GO_ON &&
                   (code = getopt_long(count, words, syntax.letters, syntax.known, NULL)) != -1;) {
        int index = index_of(&syntax, code);
        int own = index - COMMON_OPTION_COUNT;
        if (index == COMMON_HELP)
            status = print_help(command);
        else if (index == COMMON_VERSION)
            status = print_version();
        else if (index == COMMON_COLOUR)
            status = choose_colour(words[optind]);
        else if (command && own >= 0)
            arguments->values[own] = value_of(&command->options[own], arguments->values[own]);
        else
            status = refuse(command, &syntax, code, words[optind - 1]);
    }
    return status;
}

static int run_command(const struct command *command, int count, char **words)
{
    struct arguments arguments = {.command = command};
    int status = read_options(&arguments, count, words);
    if (status != GO_ON)
        return status;
    for (int i = optind; i < count && !command->runs_program; i++)
        words[i] = as_typed(words[i], true);
    arguments.operands = words + optind;
    arguments.operand_count = count - optind;
    if (arguments.operand_count && !command->operands)
        return fail("%s takes only options, not \"%s\"", command->name, words[optind]);
    return command->run(&arguments);
}

int main(int count, char **words)
{
    values_start();
    int status = read_options(&(struct arguments){0}, count, words);
    if (status != GO_ON)
        return status;
    if (optind >= count)
        return fail("no command given; see `warplint --help`");
    const struct command *command = command_named(words[optind]);
    return command ? run_command(command, count - optind, words + optind) : EXIT_USAGE;
}
