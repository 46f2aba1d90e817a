#include "shim/stacks/thread_state.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "analysis/base/pattern.h"
#include "shim/os/proc.h"

char state_in(const char *stat)
{
    const char *name_end = strrchr(stat, ')');
    return (char)(name_end && name_end[1] ? name_end[2] : 0);
}

/* A read that blocks may be one for the next request, unless it waits for a disk. */
static bool is_filing(long call)
{
    static const long calls[] = {SYS_write,   SYS_writev,   SYS_pwrite64,  SYS_pwritev, SYS_pread64,
                                 SYS_preadv,  SYS_fsync,    SYS_fdatasync, SYS_msync,   SYS_sendto,
                                 SYS_sendmsg, SYS_sendfile, SYS_connect,   SYS_close};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (call == calls[i])
            return true;
    return false;
}

/* pthread_join waits on a word that is shared with the kernel, and that holds the thread's id. */
static struct thread_state futex_wait_in(char *arguments)
{
    uintptr_t address = strtoul(arguments, &arguments, 16);
    unsigned long operation = strtoul(arguments, &arguments, 16);
    int value = (int)strtoul(arguments, NULL, 16);
    return (struct thread_state){HOST_AWAITS_THREAD, address,
                                 operation & FUTEX_PRIVATE_FLAG ? 0 : value};
}

/*
 * `syscall` says "running", or gives the number and the arguments of the call. Only `stat` tells of
 * a wait for a disk, and in a sandbox there is nothing else.
 */
struct thread_state thread_state(int thread)
{
    char line[160];
    char *rest = line;
    PROC_READ(line, "/proc/self/task/%d/syscall", thread);
    if (starts_with(line, "running"))
        return (struct thread_state){HOST_RUNNABLE};
    long call = is_digit(line[0]) ? strtol(line, &rest, 10) : -1;
    if (call == SYS_futex)
        return futex_wait_in(rest);
    if (is_filing(call))
        return (struct thread_state){HOST_IN_FILE};
    char stat[64];
    PROC_READ(stat, "/proc/self/task/%d/stat", thread);
    switch (state_in(stat)) {
    case '\0':
        return (struct thread_state){HOST_UNKNOWN};
    case 'R':
        return (struct thread_state){HOST_RUNNABLE};
    case 'D': /* in an ioctl, it is the GPU's driver that works for it */
        return (struct thread_state){call == SYS_ioctl ? HOST_RUNNABLE : HOST_IN_FILE};
    default:
        return (struct thread_state){call < 0 ? HOST_AWAITS_THREAD : HOST_BLOCKED};
    }
}
