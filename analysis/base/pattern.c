#include "analysis/base/pattern.h"

/* Goes to the end of the choice that `pattern` is in, or with `all` to the end of the last. */
static const char *end_of_choice(const char *pattern, bool all)
{
    for (int depth = 0; depth || (*pattern != '}' && (all || *pattern != ',')); pattern++)
        depth += (*pattern == '{') - (*pattern == '}');
    return pattern;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than a pattern has stars and braces
bool matches(const char *pattern, const char *at, const char *end)
{
    for (; *pattern; pattern++) {
        if (*pattern == '*') {
            while (!matches(pattern + 1, at, end))
                if (at++ == end)
                    return false;
            return true;
        }
        if (*pattern == '{') {
            for (; *pattern != '}'; pattern = end_of_choice(pattern + 1, false))
                if (matches(pattern + 1, at, end))
                    return true;
            return false;
        }
        if (*pattern == ',' || *pattern == '}')
            pattern = end_of_choice(pattern, true);
        else if (at < end && (*pattern == '#' ? is_digit(*at) : *pattern == *at))
            at++;
        else
            return false;
    }
    return at == end;
}
