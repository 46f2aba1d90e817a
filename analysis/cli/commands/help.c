#include "analysis/cli/usage.h"

static int run(const struct arguments *arguments)
{
    if (arguments->operand_count > 1)
        return fail("help takes one command");
    if (!arguments->operand_count)
        return print_help(NULL);
    const struct command *command = command_named(arguments->operands[0]);
    return command ? print_help(command) : EXIT_USAGE;
}

COMMAND(help) = {
    .name = "help",
    .place = {GROUP_HOUSE, 10},
    .operands = "[COMMAND]",
    .summary = "list the commands, or give one's options and examples",
    .run = run,
};
