/* Patterns for names. One must match the whole: `*` is any text, `#` a digit, `{a,b}` a choice. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool matches(const char *pattern, const char *at, const char *end);

static inline bool matches_whole(const char *pattern, const char *text)
{
    return matches(pattern, text, text + strlen(text));
}
