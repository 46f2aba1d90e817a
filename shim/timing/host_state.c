#include "shim/timing/host_state.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/os/clock.h"
#include "shim/os/files.h"

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* The file holds "running", or the number of the call in which the thread is blocked. */
static enum host_state state_of(int thread)
{
    struct word path;
    struct word line;
    struct text name = TEXT_IN(path.s);
    struct text content = TEXT_IN(line.s);
    text_addf(&name, "/proc/self/task/%d/syscall", thread);
    file_read(path.s, 0, &content);
    if (!content.length)
        return HOST_UNKNOWN;
    if (line.s[0] == 'r')
        return HOST_RUNNABLE;
    return strtol(line.s, NULL, 10) == SYS_futex ? HOST_AWAITS_THREAD : HOST_BLOCKED;
}

/* The main thread counts too, since the feeder may only be working for it. */
struct host_reading host_state_read(struct host_clocks *last, int feeder)
{
    int main = getpid();
    struct host_clocks now = {feeder, clock_ns(), cpu_ns_of(main)};
    now.cpu_ns += feeder == main ? 0 : cpu_ns_of(feeder);
    now.others_ns = between(now.cpu_ns + read_clock(CLOCK_THREAD_CPUTIME_ID),
                            read_clock(CLOCK_PROCESS_CPUTIME_ID));
    struct host_reading reading = {0};
    if (feeder == last->thread)
        reading = (struct host_reading){HOST_UNKNOWN, between(last->cpu_ns, now.cpu_ns),
                                        between(last->others_ns, now.others_ns)};
    /* Only a thread that has used little time needs the slower question. */
    if (is_sleep(reading.cpu_ns, now.at - last->at)) {
        reading.state = state_of(feeder);
        if (reading.state != HOST_RUNNABLE && feeder != main && state_of(main) == HOST_RUNNABLE)
            reading.state = HOST_RUNNABLE;
    }
    now.others_ns = longer(now.others_ns, last->others_ns);
    *last = now;
    return reading;
}
