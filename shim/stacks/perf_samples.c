#include "shim/stacks/perf_samples.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/os/clock.h"
#include "shim/os/files.h"
#include "shim/os/proc.h"
#include "shim/os/sanitizers.h"
#include "shim/process/allowance.h"

/* Long enough to map the ring first. It is also how often a thread in the kernel is interrupted. */
#define PERIOD (100 * MICROSECOND)
/* The thread may need this very processor for all of a period, and waking takes some of it. */
#define NAP (PERIOD + 20 * MICROSECOND)
#define OLDEST MILLISECOND

enum {
    MOST_NAPS = 3,
    RING_BYTES = 32 << 10,
    STACK_BYTES = RING_BYTES - 256,
    /*
     * A sample interrupts its thread four times, and a virtual machine makes that many times
     * dearer. The thread loses about half of the processor time that the helper spends, so a pause
     * of this multiple of the latter keeps the loss under 0.2%.
     */
    PAUSE_FACTOR = 300,
};

/* The kernel writes the registers in the order of their numbers. */
struct record {
    struct perf_event_header header;
    uint64_t abi;
#ifdef __aarch64__
#define REGISTERS (UINT64_C(0xf) << PERF_REG_ARM64_X29)
    uint64_t fp, link, sp, pc;
#else
#define REGISTERS (UINT64_C(0x7) << PERF_REG_X86_BP)
    uint64_t fp, sp, pc;
#endif
    uint64_t room;
    unsigned char stack[STACK_BYTES];
    uint64_t filled;
};

static struct {
    bool is_refused, has_anchor;
    uint64_t next_at;
} sampling;

/* Some filters kill on perf_event_open. One can come at any time, and to some threads only. */
static bool is_unfiltered(const char *path)
{
    static char status[16 << 10];
    if (!PROC_READ(status, "%s", path))
        return false;
    sampling.is_refused = !strstr(status, "\nSeccomp:\t0\n");
    return !sampling.is_refused;
}

static void note_failure(void)
{
    sampling.is_refused = errno != ESRCH && errno != EMFILE && errno != ENFILE && errno != ENOMEM;
}

/* The mapping alone keeps the event alive, and the kernel leaves it out of a forked child. */
static void *map_and_close(int descriptor, size_t bytes, bool fires)
{
    void *ring = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (ring == MAP_FAILED)
        note_failure();
    /* The event is to stop after one sample. A failure means that the host took the number. */
    if (ioctl(descriptor, fires ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_DISABLE, 1) == 0) {
        close(descriptor);
        return ring == MAP_FAILED ? NULL : ring;
    }
    sampling.is_refused = true;
    if (errno != EBADF && errno != ENOTTY)
        close(descriptor);
    if (ring != MAP_FAILED)
        munmap(ring, bytes);
    return NULL;
}

/* An event that fires is born enabled, which spares the thread an interrupt. */
static void *map_event(int thread, size_t bytes, bool fires)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(event),
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = PERIOD,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .disabled = !fires,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .sample_regs_user = REGISTERS,
                                    .sample_stack_user = STACK_BYTES};
    if (!is_unfiltered("/proc/self/status") || !is_unfiltered("/proc/thread-self/status"))
        return NULL;
    begin_calling_out();
    int descriptor = descriptor_aside(
        (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
    if (descriptor < 0)
        note_failure();
    void *ring = descriptor < 0 ? NULL : map_and_close(descriptor, bytes, fires);
    end_calling_out();
    return ring;
}

static bool await_record(const struct perf_event_mmap_page *ring)
{
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
        if (__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) >= sizeof(struct record))
            return true;
    }
    return false;
}

static const struct perf_sample *copy_of(const struct record *record)
{
    static unsigned char stack[STACK_BYTES];
    static struct perf_sample sample;
    if (record->header.type != PERF_RECORD_SAMPLE || record->header.size != sizeof(*record) ||
        record->abi != PERF_SAMPLE_REGS_ABI_64 || record->filled > STACK_BYTES)
        return NULL;
    memcpy(stack, record->stack, record->filled);
    sample = (struct perf_sample){{record->pc, record->sp, record->fp},
                                  {record->sp, stack, record->filled}};
#ifdef __aarch64__
    sample.registers.link = record->link;
#endif
    return &sample;
}

static const struct perf_sample *sample_once(int thread, size_t page)
{
    size_t bytes = page + longer(page, RING_BYTES);
    uint64_t began = clock_ns();
    char *ring = map_event(thread, bytes, true);
    if (!ring)
        return NULL;
    const struct perf_sample *sample =
        await_record((const void *)ring) ? copy_of((const void *)(ring + page)) : NULL;
    munmap(ring, bytes);
    return clock_ns() - began <= OLDEST ? sample : NULL;
}

/*
 * When the system has had no event on any thread for a second, opening one sleeps for 10 ms or
 * more. The anchor, an event on the helper that never runs, lets that happen only once.
 */
const struct perf_sample *perf_sample_take(int thread)
{
    if (sampling.is_refused || clock_ns() < sampling.next_at)
        return NULL;
    size_t page = (size_t)getpagesize();
    sampling.has_anchor = sampling.has_anchor || map_event(0, page, false);
    uint64_t cpu_ns = ns_on(CLOCK_THREAD_CPUTIME_ID);
    const struct perf_sample *sample = sampling.has_anchor ? sample_once(thread, page) : NULL;
    cpu_ns = between(cpu_ns, ns_on(CLOCK_THREAD_CPUTIME_ID));
    allowance_count(PROBE_POLLS, cpu_ns / 2);
    sampling.next_at = clock_ns() + shorter(PAUSE_FACTOR * cpu_ns, SECOND);
    return sample;
}

bool perf_samples_are_refused(void)
{
    return sampling.is_refused;
}

/* The child inherits whatever caused a refusal. */
void perf_samples_after_fork(void)
{
    sampling.has_anchor = false;
    sampling.next_at = 0;
}
