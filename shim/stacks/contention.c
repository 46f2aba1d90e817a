#include "shim/stacks/contention.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "shim/os/clock.h"
#include "shim/os/files.h"
#include "shim/os/proc.h"
#include "shim/os/sanitizers.h"

/* A quota is usually given out for 100 ms at a time. */
#define QUOTA_PERIODS (250 * MILLISECOND)
#define SHORTEST_SURVEYED (50 * MILLISECOND)
/* The first survey covers the whole life of the process, and says little about its loop. */
#define FIRST_SURVEYED (10 * MILLISECOND)

enum {
    /* Reading every thread's file may take this part of the helper's time. */
    SURVEYS_PART = 200
};

static uint64_t throttlings_in(const char *folder, const char *group)
{
    static const char key[] = "nr_throttled ";
    char stat[1024];
    PROC_READ(stat, "/sys/fs/cgroup%s%s/cpu.stat", folder, group);
    const char *count = strstr(stat, key);
    return count ? strtoull(count + strlen(key), NULL, 10) : 0;
}

/* A container sees its own group as the root, in either version of cgroups. */
static uint64_t throttlings(void)
{
    char groups[400];
    PROC_READ(groups, "/proc/self/cgroup");
    groups[strcspn(groups, "\n")] = '\0';
    return throttlings_in("", "") + throttlings_in("/cpu", "") +
           (starts_with(groups, "0::/") && groups[4] ? throttlings_in("", groups + 3) : 0);
}

static enum activity take_share(struct contention *contention, struct contender *who, double share,
                                uint64_t now)
{
    who->owed += share;
    if (who->owed < 0.5)
        return IN_CODE;
    who->owed--;
    if (now - contention->throttlings_read_at >= QUOTA_PERIODS) {
        uint64_t count = throttlings();
        contention->is_throttled =
            contention->throttlings_read_at && count > contention->throttlings;
        contention->throttlings = count;
        contention->throttlings_read_at = now;
    }
    return contention->is_throttled ? THROTTLED : AWAITING_CPU;
}

/* Returns false where the system keeps no such counts. */
static bool add_scheduled(struct scheduled *sum, int thread)
{
    char line[80];
    char *rest = line;
    PROC_READ(line, "/proc/self/task/%d/schedstat", thread);
    uint64_t run_ns = strtoull(line, &rest, 10);
    sum->run_ns += run_ns;
    sum->delay_ns += strtoull(rest, NULL, 10);
    return run_ns;
}

/* A wait is counted only when it ends, so it may have begun before the last reading. */
enum activity contention_of_thread(struct contention *contention, int thread, uint64_t now,
                                   uint64_t cpu_ns)
{
    struct contender *who = &contention->threads[(unsigned)thread % COUNT_OF(contention->threads)];
    struct scheduled before = who->last;
    struct scheduled latest = {now};
    if (!add_scheduled(&latest, thread))
        return IN_CODE;
    latest.run_ns = cpu_ns;
    who->last = latest;
    if (who->thread != thread) {
        *who = (struct contender){thread, latest};
        return IN_CODE;
    }
    uint64_t run_ns = between(before.run_ns, cpu_ns);
    uint64_t delay_ns =
        shorter(between(before.delay_ns, latest.delay_ns), between(run_ns, now - before.at));
    double share = run_ns ? share_of(delay_ns, delay_ns + run_ns) : 1;
    return take_share(contention, who, share, now);
}

static size_t list_threads(char *entries, size_t size)
{
    begin_calling_out();
    int folder = descriptor_aside(open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    long length = folder < 0 ? 0 : syscall(SYS_getdents64, folder, entries, size);
    if (folder >= 0)
        close(folder);
    end_calling_out();
    return length > 0 ? (size_t)length : 0;
}

/* The delays are those of the first thousand threads. Only the clock keeps threads that have ended.
 */
static struct scheduled survey(uint64_t now)
{
    static _Alignas(struct dirent64) char entries[32 << 10];
    struct scheduled sum = {now};
    size_t length = list_threads(entries, sizeof(entries));
    for (size_t at = 0; at < length;) {
        const struct dirent64 *entry = (const void *)(entries + at);
        int thread = (int)strtol(entry->d_name, NULL, 10);
        if (thread && !add_scheduled(&sum, thread) && !sum.run_ns)
            break;
        at += entry->d_reclen;
    }
    sum.run_ns = ns_on(CLOCK_PROCESS_CPUTIME_ID);
    return sum;
}

static double share_of_pool(struct contention *contention, uint64_t now)
{
    if (now >= contention->next_survey_at) {
        struct scheduled before = contention->all.last;
        struct scheduled latest = contention->all.last = survey(now);
        uint64_t delay_ns = between(before.delay_ns, latest.delay_ns);
        contention->share_of_all =
            share_of(delay_ns, delay_ns + between(before.run_ns, latest.run_ns));
        uint64_t period = longer(SHORTEST_SURVEYED, (clock_ns() - now) * SURVEYS_PART);
        contention->next_survey_at = now + (before.at ? period : FIRST_SURVEYED);
    }
    /* A pool is as slow as its last thread, so waits that hold most of them hold it throughout. */
    return contention->share_of_all > 0.5 ? 1 : contention->share_of_all;
}

enum activity contention_of_pool(struct contention *contention, uint64_t now)
{
    return take_share(contention, &contention->all, share_of_pool(contention, now), now);
}

enum activity contention_of_member(struct contention *contention, uint64_t now)
{
    return share_of_pool(contention, now) < 1 ? IN_CODE : contention_of_pool(contention, now);
}
