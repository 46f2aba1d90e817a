/* What the subcommands share: their table, option parsing and errors. */
#pragma once

#include <stdbool.h>

#include "analysis/base/text.h"

enum {
    EXIT_FINE = 0,
    EXIT_GATE = 1,
    EXIT_USAGE = 2,
};

enum {
    MAX_OPTIONS = 12,
    MAX_EXAMPLES = 6,
};

struct option_info {
    const char *name;
    const char *value; /* its placeholder in --help, or NULL for a flag; FILE and DIR are paths */
    const char *help;
    const char *choices; /* the words that it takes, for completion; NULL for any */
    bool repeats; /* its values are joined by commas, and the last does not replace the others */
    char letter;  /* of its short form, if it has one */
};

/* The value of each option, by its index in the command's table; NULL where it was not given. */
struct arguments {
    const struct command *command;
    const char *values[MAX_OPTIONS];
    char **operands;
    int operand_count;
};

/* The help's sections, in the order of use. The first is for commands that name none, and shows
 * last. */
#define GROUPS(GROUP)                                 \
    GROUP(OTHER, "Other commands")                    \
    GROUP(FIND, "Find out where the GPU's time goes") \
    GROUP(GUARD, "Keep it from getting worse")        \
    GROUP(TRY, "Try out a change")                    \
    GROUP(HOUSE, "Set up and tidy up")

enum group {
#define GROUP_ID(id, title) GROUP_##id,
    GROUPS(GROUP_ID)
#undef GROUP_ID
    GROUP_COUNT,
};

struct example {
    const char *words; /* those after the command's name */
    const char *meaning;
};

struct command {
    const char *name;
    struct {
        enum group group;
        int order; /* within the group, lowest first */
    } place;
    struct example examples[MAX_EXAMPLES + 1]; /* the last stays empty */
    const char *operands;                      /* for --help; NULL if it takes none */
    const char *summary;
    int (*run)(const struct arguments *arguments);
    bool runs_program; /* options end at the first operand, since the rest are that program's */
    struct option_info options[MAX_OPTIONS];
};

#define FORMAT_OPTION                                                 \
    {                                                                 \
        "format", "FORMAT", "text (the default) or json", "text json" \
    }

#define SOURCE_ROOT_OPTION                                                             \
    {                                                                                  \
        "source-root", "DIR", "where the source is (the repository round this folder)" \
    }

/* Each file of commands/ defines one command with this. The linker gathers them into a table. */
#define COMMAND(id)                                                                            \
    static const struct command id##_command;                                                  \
    __attribute__((used, section("commands"))) static const struct command *const id##_entry = \
        &id##_command;                                                                         \
    static const struct command id##_command

/* In the order of the help; NULL past the last. */
const struct command *command_at(size_t index);
/* It complains if there is none. */
const struct command *command_named(const char *name);

/* These print one line to stderr, safe for a terminal. `fail` returns EXIT_USAGE. */
void inform(const char *format, ...) __attribute__((format(printf, 1, 2)));
int fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Without the CR of a Windows script, and in a path with "~" for home. It lasts until exit. */
char *as_typed(const char *typed, bool is_path);
/* The path in an environment variable; NULL if that is unset or empty. */
const char *path_setting(const char *variable);
/* These leave *result alone if the option was not given, and complain if it is wrong. */
bool option_number(const struct arguments *arguments, int option, int least, int most, int *result);
bool option_folder(const struct arguments *arguments, int option, const char **result);
bool option_json(const struct arguments *arguments, int option, bool *result);
/* Prints and frees `out`; returns `status`, or EXIT_USAGE if the output was lost. */
int print(struct text *out, int status);
