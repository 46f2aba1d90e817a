#include "shim/stacks/native.h"

#include <stdlib.h>

#include "shim/os/clock.h"
#include "shim/os/proc.h"
#include "shim/stacks/perf_samples.h"

/* The file says "running", or ends in the stack pointer and the program counter. */
static bool is_blocked(int thread, struct registers *registers)
{
    char line[256];
    char *last = PROC_READ(line, "/proc/self/task/%d/syscall", thread) ? strrchr(line, ' ') : NULL;
    const char *before = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
    if (before)
        *registers =
            (struct registers){.pc = strtoul(last, NULL, 16), .sp = strtoul(before, NULL, 16)};
    return before;
}

size_t native_stack_read(struct peek *peek, int thread, uintptr_t *addresses, size_t most)
{
    /* The threads of other processes have no clock, like those that have ended. */
    uint64_t cpu_ns = thread > 0 && most && !peek->is_refused ? cpu_ns_of(thread) : 0;
    if (!cpu_ns)
        return 0;
    struct registers registers;
    if (!is_blocked(thread, &registers)) {
        const struct perf_sample *sample = perf_sample_take(thread);
        return sample ? unwind(peek, sample->registers, &sample->stack, addresses, most) : 0;
    }
    size_t count = unwind(peek, registers, NULL, addresses, most);
    /* A thread that ran meanwhile may have changed its stack, even if it now waits as before. */
    return cpu_ns_of(thread) == cpu_ns ? count : 0;
}

void native_stacks_after_fork(void)
{
    perf_samples_after_fork();
}
