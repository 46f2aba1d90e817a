#include "analysis/top/presence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "analysis/merge/deaths.h"
#include "analysis/merge/read.h"
#include "analysis/report/fields.h"

/* The clock may have been set since the process started. */
#define CLOCK_SLACK (60 * SECOND)

enum {
    FIELDS_FROM_STATE_TO_START = 19, /* of /proc/PID/stat */
    MOST_STATUS_BYTES = 4096,
};

static uint64_t now_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t epoch_now(void)
{
    return now_by(CLOCK_REALTIME);
}

uint64_t uptime_now(void)
{
    return now_by(CLOCK_BOOTTIME);
}

/* A process that started later than the report's has only been given its pid. */
static bool is_successor(const char *fields, const json_t *process)
{
    for (int i = 0; i < FIELDS_FROM_STATE_TO_START && fields; i++)
        fields = strchr(fields + 1, ' ');
    if (!fields || !member_known(process, NAME(started)))
        return false;
    uint64_t tick_ns = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t age_ns = between(strtoull(fields, NULL, 10) * tick_ns, uptime_now());
    return epoch_now() - age_ns > member_count(process, NAME(started)) * SECOND + CLOCK_SLACK;
}

/* The fields follow the program's name, which is in brackets and may hold more of them. */
static enum presence presence_in(const char *status, const json_t *process)
{
    const char *bracket = strrchr(status, ')');
    if (!bracket || !bracket[1])
        return PRESENCE_ALIVE;
    const char *fields = bracket + 2;
    if (*fields == 'Z' || *fields == 'X' || is_successor(fields, process))
        return PRESENCE_GONE;
    return *fields == 'T' || *fields == 't' ? PRESENCE_STOPPED : PRESENCE_ALIVE;
}

enum presence presence_of(const json_t *process)
{
    if (!is_of_this_host(process))
        return PRESENCE_UNKNOWN;
    if (!is_running_here(process))
        return PRESENCE_GONE;
    struct word path;
    struct word cause;
    struct text name = TEXT_IN(path.s);
    struct text why = TEXT_IN(cause.s);
    struct text status = {0};
    text_addf(&name, "/proc/%" PRId64 "/stat", member_int(process, NAME(pid)));
    /* /proc may hide other users' processes. */
    enum presence presence = file_read_whole(path.s, MOST_STATUS_BYTES, &status, &why)
                                 ? presence_in(status.data, process)
                                 : PRESENCE_ALIVE;
    text_free(&status);
    return presence;
}
