/* The help, made from the table of commands. The man page and the completion share its parts. */
#pragma once

#include "analysis/cli/cli.h"

#define COLOUR_CHOICES "auto always never"

enum {
    COMMON_HELP,
    COMMON_VERSION,
    COMMON_COLOUR,

    COMMON_OPTION_COUNT,
};

/* Every command takes these, and they may come before its name. The last row is empty. */
extern const struct option_info common_options[COMMON_OPTION_COUNT + 1];

/* The title of the command's group if it is the first in that, or else NULL. */
const char *heading_before(size_t index);
/* "warplint diff [OPTION...] OLD NEW" */
void command_add_usage(struct text *out, const struct command *command);
/* "-o, --output FILE" */
struct word option_spelling(const struct option_info *option);
/* Of all commands if `command` is NULL. Returns the exit status. */
int print_help(const struct command *command);
