#include "analysis/cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "analysis/base/escape.h"
#include "analysis/base/memory.h"
#include "analysis/base/spelling.h"
#include "analysis/rules/list.h"

extern const struct command *const commands[] __asm__("__start_commands");
extern const struct command *const commands_end[] __asm__("__stop_commands");

static int rank_of_group(const struct command *command)
{
    return command->place.group == GROUP_OTHER ? GROUP_COUNT : (int)command->place.group;
}

static bool comes_before(const struct command *a, const struct command *b)
{
    int order = rank_of_group(a) - rank_of_group(b);
    order = order ? order : a->place.order - b->place.order;
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* The linker's table is in the order of the files, and cannot be written. */
const struct command *command_at(size_t index)
{
    for (const struct command *const *one = commands; one < commands_end; one++) {
        size_t earlier = 0;
        for (const struct command *const *other = commands; other < commands_end; other++)
            earlier += comes_before(*other, *one);
        if (earlier == index)
            return *one;
    }
    return NULL;
}

const struct command *command_named(const char *name)
{
    struct nearest nearest = {.typed = name, .length = strlen(name)};
    for (size_t i = 0; command_at(i); i++) {
        if (strcmp(name, command_at(i)->name) == 0)
            return command_at(i);
        nearest_offer(&nearest, command_at(i)->name);
    }
    if (rule_named(name, strlen(name)))
        fail("%s is a rule; see `warplint explain %s`", name, name);
    else if (nearest.best)
        fail("no command \"%s\"; did you mean %s?", name, nearest.best);
    else
        fail("no command \"%s\"; see `warplint --help`", name);
    return NULL;
}

__attribute__((format(printf, 1, 0))) static void say_list(const char *format, va_list arguments)
{
    char message[4096];
    (void)vsnprintf(message, sizeof(message), format, arguments);
    struct text line = {0};
    escape_terminal(&line, message);
    (void)fprintf(stderr, "warplint: %s\n", line.data ? line.data : "out of memory");
    text_free(&line);
}

void inform(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

int fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    return EXIT_USAGE;
}

char *as_typed(const char *typed, bool is_path)
{
    static LIST_OF(char *) kept;
    struct text value = {0};
    path_as_typed(&value, typed, is_path ? getenv("HOME") : NULL);
    APPEND(kept, or_exit(value.data));
    return value.data;
}

const char *path_setting(const char *variable)
{
    const char *value = getenv(variable);
    const char *path = value ? as_typed(value, true) : "";
    return *path ? path : NULL;
}

bool option_number(const struct arguments *arguments, int option, int least, int most, int *result)
{
    const char *value = arguments->values[option];
    if (!value)
        return true;
    char *end;
    long number = strtol(value, &end, 10);
    if (end == value || *end || number < least || number > most)
        return !fail("--%s: \"%s\" is not a whole number from %d to %d",
                     arguments->command->options[option].name, value, least, most);
    *result = (int)number;
    return true;
}

bool option_folder(const struct arguments *arguments, int option, const char **result)
{
    const char *value = arguments->values[option];
    if (!value)
        return true;
    struct stat status;
    int error = stat(value, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    *result = value;
    return !error ||
           !fail("--%s: %s: %s", arguments->command->options[option].name, value, strerror(error));
}

bool option_json(const struct arguments *arguments, int option, bool *result)
{
    const char *value = arguments->values[option];
    if (!value)
        return true;
    *result = strcasecmp(value, "json") == 0;
    return *result || strcasecmp(value, "text") == 0 ||
           !fail("--format: \"%s\" is neither text nor json", value);
}

int print(struct text *out, int status)
{
    if (out->cut)
        status = fail("out of memory");
    else if ((out->length && fwrite(out->data, out->length, 1, stdout) != 1) || fflush(stdout) != 0)
        status = fail("cannot write the output: %s", strerror(errno));
    text_free(out);
    return status;
}
