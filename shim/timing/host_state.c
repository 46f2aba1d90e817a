#include "shim/timing/host_state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/os/clock.h"
#include "shim/os/files.h"

/* A thread that has not run is not asked about again sooner, as that takes two files. */
#define STATE_LASTS (2 * MILLISECOND)

static void read_about(int thread, const char *file, struct text *content)
{
    struct word path;
    struct text name = TEXT_IN(path.s);
    text_addf(&name, "/proc/self/task/%d/%s", thread, file);
    file_read(path.s, 0, content);
}

/* `stat` gives the state after the thread's name. `syscall`, which sandboxes lack, starts with the
 * number of the call in which the thread is blocked. */
static enum host_state state_of(int thread)
{
    char line[64];
    struct text content = TEXT_IN(line);
    read_about(thread, "stat", &content);
    const char *name_end = strrchr(line, ')');
    if (!name_end || strlen(name_end) < 3)
        return HOST_UNKNOWN;
    if (name_end[2] == 'R')
        return HOST_RUNNABLE;
    content = TEXT_IN(line);
    read_about(thread, "syscall", &content);
    bool is_other_call = isdigit(line[0]) && strtol(line, NULL, 10) != SYS_futex;
    return is_other_call ? HOST_BLOCKED : HOST_AWAITS_THREAD;
}

static enum host_state state_of_either(int feeder, int main)
{
    enum host_state state = state_of(feeder);
    bool main_runs = state != HOST_RUNNABLE && feeder != main && state_of(main) == HOST_RUNNABLE;
    return main_runs ? HOST_RUNNABLE : state;
}

/* The main thread counts too, since the feeder may only be working for it. */
struct host_reading host_state_read(struct host_clocks *last, int feeder)
{
    int main = getpid();
    struct host_clocks now = {feeder, clock_ns(), cpu_ns_of(main)};
    now.cpu_ns += feeder == main ? 0 : cpu_ns_of(feeder);
    now.others_ns =
        between(now.cpu_ns + ns_on(CLOCK_THREAD_CPUTIME_ID), ns_on(CLOCK_PROCESS_CPUTIME_ID));
    struct host_reading reading = {0};
    if (feeder == last->thread)
        reading = (struct host_reading){HOST_UNKNOWN, between(last->cpu_ns, now.cpu_ns),
                                        between(last->others_ns, now.others_ns)};
    /* Only a thread that has used little time needs the slower question. */
    if (is_sleep(reading.cpu_ns, now.at - last->at)) {
        bool is_fresh =
            feeder == last->thread && !reading.cpu_ns && now.at < last->asked_at + STATE_LASTS;
        now.asked_at = is_fresh ? last->asked_at : now.at;
        reading.state = now.state = is_fresh ? last->state : state_of_either(feeder, main);
    }
    now.others_ns = longer(now.others_ns, last->others_ns);
    *last = now;
    return reading;
}
