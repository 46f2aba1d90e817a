#include "analysis/cli/clock_times.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "analysis/cli/cli.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/time/units.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
    /* Nanoseconds since 1970 fit a report's numbers until then. */
    LAST_YEAR = 2260 - 1900,
};

static bool read_age(const char *typed, time_t now, time_t *time)
{
    static const char units[] = "smhd";
    static const int seconds[] = {1, MINUTE_S, HOUR_S, DAY_S};
    const char *number = typed + (*typed == '-');
    const char *unit = number + strspn(number, "0123456789.");
    char *end;
    double count = strtod(number, &end);
    if (end == number || end != unit || !*unit || unit[1] || !strchr(units, *unit))
        return false;
    double age = count * seconds[strchr(units, *unit) - units];
    *time = age < (double)now ? now - (time_t)age : 0;
    return true;
}

static bool has_form(const char *typed, const char *form, struct tm *parts)
{
    struct tm read = *parts;
    const char *rest = strptime(typed, form, &read);
    if (rest && !*rest)
        *parts = read;
    return rest && !*rest;
}

static time_t local_time(struct tm parts, int more_days)
{
    parts.tm_mday += more_days;
    parts.tm_isdst = -1;
    return mktime(&parts);
}

/* timegm would turn the 31st of February into a day of March. */
static bool is_a_day(struct tm parts)
{
    int day = parts.tm_mday;
    parts.tm_sec = 0;
    return parts.tm_year <= LAST_YEAR && timegm(&parts) >= 0 && parts.tm_mday == day;
}

static bool read_date(const char *typed, time_t *time)
{
    static const char *const forms[] = {"%F",    "%F %R",   "%F %T",   "%FT%R",
                                        "%FT%T", "%F %T%z", "%FT%R%z", "%FT%T%z"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm parts = {0};
        if (!has_form(typed, forms[i], &parts) || !is_a_day(parts))
            continue;
        long offset = parts.tm_gmtoff;
        *time = strchr(forms[i], 'z') ? timegm(&parts) - offset : local_time(parts, 0);
        return true;
    }
    return false;
}

/* With no date, it is the first such time from `after` on, or without that the latest. */
static bool read_time_of_day(const char *typed, time_t now, time_t after, time_t *time)
{
    struct tm parts;
    localtime_r(after ? &after : &now, &parts);
    parts.tm_sec = 0;
    if (!has_form(typed, "%R", &parts) && !has_form(typed, "%T", &parts))
        return false;
    time_t that_day = local_time(parts, 0);
    *time = local_time(parts, after ? that_day < after : -(that_day > now));
    return true;
}

static bool read_end(const char *options, const char *typed, uint64_t after_ns, uint64_t *ns)
{
    time_t now = time(NULL);
    time_t read;
    if (!typed || !*typed)
        return true;
    if (!read_age(typed, now, &read) && !read_date(typed, &read) &&
        !read_time_of_day(typed, now, (time_t)(after_ns / SECOND), &read))
        return !fail("%s: \"%s\" is not a time such as " TIME_FORMS, options, typed);
    *ns = read > 0 ? (uint64_t)read * SECOND : 0;
    return true;
}

bool range_read(const char *options, const char *since, const char *until, struct time_range *range)
{
    *range = (struct time_range){0, INT64_MAX};
    if (!read_end(options, since, 0, &range->since) ||
        !read_end(options, until, range->since, &range->until))
        return false;
    return range->since < range->until || !fail("%s: the range must end after it begins, at %s",
                                                options, word_clock_time(range->since).s);
}

bool range_read_pair(const char *option, const char *pair, struct time_range *range)
{
    const char *dots = strstr(pair, "..");
    if (!dots)
        return !fail("%s: \"%s\" is not a range such as 03:10..03:15", option, pair);
    char *since = or_exit(strndup(pair, (size_t)(dots - pair)));
    bool is_read = range_read(option, since, dots + 2, range);
    free(since);
    return is_read;
}

int refuse_empty_range(const struct time_range *range)
{
    if (!range->last)
        return fail("the reports have no times by the clock: they are from before 0.3.0, were made "
                    "with WARPLINT_TIMING=0, or were saved for a part of the run");
    return fail("the range has no GPU work; the reports cover %s to %s",
                word_clock_time(range->first).s, word_clock_time(range->last).s);
}
