/* Time. The launch path reads the processor's counter, which costs a fraction of clock_gettime. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "analysis/time/units.h"

static inline uint64_t clock_ticks(void)
{
#ifdef __aarch64__
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return __builtin_ia32_rdtsc();
#endif
}

/* Right within a factor of two, which is enough to tell a slow call from a quick one. */
static inline uint64_t clock_ticks_a_microsecond(void)
{
#ifdef __aarch64__
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz / 1000000;
#else
    return 2500;
#endif
}

static inline uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* The time since 1970 at which clock_ns read 0, which lines up the processes of a job. */
static inline uint64_t clock_epoch_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return between(clock_ns(), (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec);
}

/* One moment on both clocks. */
struct moment {
    uint64_t ticks, ns;
};

/* The closest of a few tries, in case the thread is interrupted between the two readings. */
static inline struct moment clock_moment(void)
{
    struct moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_ns();
        uint64_t after = clock_ticks();
        if (after - before <= narrowest) {
            narrowest = after - before;
            best = (struct moment){after, ns};
        }
    }
    return best;
}

/* 0 if there is no such clock. */
static inline uint64_t ns_on(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* This is how pthread_getcpuclockid makes the clock, and it is safe after the thread has ended. */
static inline uint64_t cpu_ns_of(int thread)
{
    return ns_on((clockid_t)(~(unsigned)thread << 3 | 6));
}
