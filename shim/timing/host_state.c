#include "shim/timing/host_state.h"

#include <unistd.h>

#include "shim/os/clock.h"
#include "shim/stacks/thread_state.h"
#include "shim/timing/counters.h"

/* A thread that has not run is not asked about again sooner, as that takes two files. */
#define STATE_LASTS (2 * MILLISECOND)
/* Some systems count a thread's time in ticks of 10 ms. */
#define LATELY (20 * MILLISECOND)

static enum host_state state_of_either(int feeder, int main)
{
    enum host_state state = thread_state(feeder).state;
    bool main_runs =
        state != HOST_RUNNABLE && feeder != main && thread_state(main).state == HOST_RUNNABLE;
    return main_runs ? HOST_RUNNABLE : state;
}

/* A tick's time comes all at once, and can be far more than the time since the last poll. */
static double mean_share(double before, uint64_t used_ns, uint64_t passed_ns)
{
    return before +
           ((double)used_ns - before * (double)passed_ns) / (double)longer(passed_ns, LATELY);
}

/* The main thread counts too, since the feeder may only be working for it. */
struct host_reading host_state_read(struct host_clocks *last, struct host_question question)
{
    int feeder = question.feeder;
    int main = getpid();
    struct host_clocks now = {feeder, clock_ns(), cpu_ns_of(main)};
    now.cpu_ns += feeder == main ? 0 : cpu_ns_of(feeder);
    uint64_t shims_ns = ns_on(CLOCK_THREAD_CPUTIME_ID) + counters_cpu_ns();
    now.others_ns = between(now.cpu_ns + shims_ns, ns_on(CLOCK_PROCESS_CPUTIME_ID));
    struct host_reading reading = {0};
    if (feeder == last->thread)
        reading = (struct host_reading){HOST_UNKNOWN, between(last->cpu_ns, now.cpu_ns),
                                        between(last->others_ns, now.others_ns)};
    now.others_share = mean_share(last->others_share, reading.others_ns, now.at - last->at);
    question.others_share = now.others_share;
    reading.stack = host_stack_read(question);
    /* Only a thread that has used little time needs the slower question. */
    if (!reading.stack && is_sleep(reading.cpu_ns, now.at - last->at)) {
        bool is_fresh =
            feeder == last->thread && !reading.cpu_ns && now.at < last->asked_at + STATE_LASTS;
        now.asked_at = is_fresh ? last->asked_at : now.at;
        reading.state = now.state = is_fresh ? last->state : state_of_either(feeder, main);
    }
    now.others_ns = longer(now.others_ns, last->others_ns);
    *last = now;
    return reading;
}
