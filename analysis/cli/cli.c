#include "analysis/cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "analysis/report/escape.h"

int fail(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    struct text line = {0};
    escape_terminal(&line, message);
    (void)fprintf(stderr, "warplint: %s\n", line.data ? line.data : "out of memory");
    text_free(&line);
    return EXIT_USAGE;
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
