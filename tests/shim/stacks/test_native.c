/* Native stacks of the suite's own threads. */
#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/os/files.h"
#include "shim/os/objects.h"
#include "shim/stacks/native.h"
#include "shim/stacks/perf_samples.h"
#include "shim/stacks/unwind.h"
#include "tests/support/scripts.h"

/* A sanitizer would give these functions frame pointers. */
#define FRAME static __attribute__((noinline, no_sanitize("address", "undefined")))
#define NOTE_CALLER(depth) (worker.callers[depth] = (uintptr_t)__builtin_return_address(0))
#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")

enum {
    MOST = 64,
    CHAIN = 4,
    ATTEMPTS = 20000,
};

TestSuite(native, .timeout = 120);

static struct peek peek;
static uintptr_t stack[MOST];
static struct {
    pthread_t handle;
    void (*work)(void);
    size_t room; /* of the frame in the middle */
    uintptr_t callers[CHAIN];
    int pipe[2];
    _Atomic int id, interruptions;
    _Atomic bool is_there, stops;
} worker;

FRAME void spin(void)
{
    NOTE_CALLER(0);
    worker.is_there = true;
    while (!worker.stops)
        ;
}

/* Not through libc, which may need a frame pointer or, on aarch64, the link register. */
FRAME void block(void)
{
    NOTE_CALLER(0);
    getppid();
    char byte;
    worker.is_there = true;
#ifdef __aarch64__
    register long first __asm__("x0") = worker.pipe[0];
    __asm__ volatile("mov x1, %1; mov x2, 1; mov x8, %2; svc 0"
                     : "+r"(first)
                     : "r"(&byte), "i"(SYS_read)
                     : "x1", "x2", "x8", "memory");
#else
    long number = SYS_read;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(worker.pipe[0]), "S"(&byte), "d"(1)
                     : "rcx", "r11", "memory");
#endif
}

/* epoll_wait is never restarted, so it shows any interruption. */
FRAME void spin_and_wait(void)
{
    int waiter = epoll_create1(0);
    worker.is_there = true;
    for (unsigned i = 0; !worker.stops; i++) {
        for (volatile int j = 0; j < 50000; j++)
            ;
        worker.interruptions += epoll_wait(waiter, &(struct epoll_event){0}, 1, i % 16 == 0) < 0;
        worker.interruptions += usleep(1) < 0;
    }
}

/* It saves the frame pointer's register, which a blocked thread's caller needs. */
FRAME void inner(void)
{
    NOTE_CALLER(1);
    worker.work();
#ifdef __x86_64__
    __asm__ volatile("" ::: "rbp");
#endif
    NO_TAIL_CALL;
}

/* Its size is not fixed, so only the frame pointer leads to its caller. */
FRAME void middle(void)
{
    NOTE_CALLER(2);
    char room[worker.room];
    inner();
    __asm__ volatile("" : : "r"(room) : "memory");
}

FRAME void outer(void)
{
    NOTE_CALLER(3);
    middle();
    NO_TAIL_CALL;
}

FRAME void *begin(void *unused)
{
    worker.id = (int)syscall(SYS_gettid);
    outer();
    NO_TAIL_CALL;
    return unused;
}

static void start(void (*work)(void), size_t room)
{
    worker.work = work;
    worker.room = room;
    worker.is_there = worker.stops = false;
    if (pipe(worker.pipe) != 0 || pthread_create(&worker.handle, NULL, begin, NULL) != 0)
        abort();
    while (!worker.is_there)
        usleep(100);
}

static void stop(void)
{
    worker.stops = true;
    close(worker.pipe[1]);
    pthread_join(worker.handle, NULL);
    close(worker.pipe[0]);
}

static size_t read_now(void)
{
    return native_stack_read(&peek, worker.id, stack, MOST);
}

static size_t read_patiently(void)
{
    size_t count = 0;
    for (int i = 0; i < ATTEMPTS && !(count = read_now()); i++)
        usleep(1000);
    return count;
}

static bool has_chain(size_t count)
{
    return count > CHAIN && memcmp(stack + 1, worker.callers, sizeof(worker.callers)) == 0;
}

static size_t occurrences_in(const char *path, const char *part)
{
    struct text content = {0};
    size_t count = file_read(path, SIZE_MAX, &content) ? 0 : occurrences(content.data, part);
    text_free(&content);
    return count;
}

static size_t mapped_events(void)
{
    return occurrences_in("/proc/self/maps", "[perf_event]");
}

static size_t open_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void need_perf(void)
{
    if (!occurrences_in("/proc/self/status", "\nSeccomp:\t0\n"))
        SKIP("a seccomp filter rules out perf_event_open");
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .disabled = 1, .exclude_kernel = 1};
    int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    if (descriptor < 0)
        SKIP("the kernel refuses perf_event_open: %s", strerror(errno));
    close(descriptor);
}

static void need_syscall_file(void)
{
    if (access("/proc/thread-self/syscall", R_OK) != 0)
        SKIP("/proc does not show system calls");
}

Test(native, a_spinning_thread)
{
    need_perf();
    start(spin, 100);
    cr_assert(has_chain(read_patiently()));
    cr_assert_lt(stack[0] - (uintptr_t)spin, 256);
    cr_assert(has_chain(read_patiently()));
    stop();
}

/* As a rank that its launcher has bound to a core. */
Test(native, a_thread_that_shares_its_only_processor_with_the_reader)
{
    need_perf();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof(one), &one), 0);
    start(spin, 100);
    cr_assert(has_chain(read_patiently()));
    stop();
}

Test(native, a_host_that_computes_has_its_function_in_the_report)
{
    need_perf();
    struct outcome o =
        script("record r host init 'kernel us=500' 'launch n=100; spin us=20000'\n"
               "warplint report r --format folded | grep ';spin_for (.*host_process.c:[0-9]*)'\n"
               "warplint report r | grep 'warning: gpu-starved at .*/'");
    assert_status(o, 0);
}

/* Its pauses are hardly longer than a reading takes, so many readings end in the next wait. */
Test(native, a_host_that_has_got_to_its_next_wait_is_not_blamed_for_it)
{
    need_perf();
    struct outcome o = script(
        "FAKE_SPINS=1 record r host init 'kernel us=300' 'launch n=5000; sync; spin us=300'\n"
        "warplint report r --format folded >stacks; grep -q '^idle.*;spin_for ' stacks &&\n"
        "! grep '^idle.*;fake_sleep_until [^[]*$' stacks");
    assert_status(o, 0);
}

Test(native, a_host_that_is_blocked_has_its_function_too)
{
    need_syscall_file();
    struct outcome o = script("record r host init 'kernel us=500' 'launch n=20; sleep us=20000'\n"
                              "warplint report r --format folded | grep ';pause_for "
                              "(.*host_process.c:.*;\\[asleep\\] [0-9]*$'");
    assert_status(o, 0);
}

Test(native, a_blocked_thread)
{
    need_syscall_file();
    start(block, 100000);
    cr_assert(has_chain(read_patiently()));
    cr_assert_lt(stack[0] - (uintptr_t)block, 256);
    uintptr_t two[2];
    while (!native_stack_read(&peek, worker.id, two, COUNT_OF(two)))
        usleep(1000);
    cr_assert_eq(two[1], worker.callers[0]);
    cr_assert_eq(native_stack_read(&peek, worker.id, NULL, 0), 0);
    stop();
}

#ifdef __x86_64__
/*
 * A read, as in a libc that keeps frame pointers. Its variables are full of the return address of
 * an older call to it, which starts at `old_call`.
 */
void framed_read(int descriptor, char *byte, size_t count);
__asm__(".pushsection .text\n"
        "old_call: call framed_read\n"
        "framed_read: .cfi_startproc\n"
        "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "push %rbx; push %r12; sub $64, %rsp\n"
        "lea old_call+5(%rip), %rax\n"
        ".irp at, 0, 8, 16, 24, 32, 40, 48, 56; mov %rax, \\at(%rsp); .endr\n"
        "xor %eax, %eax; syscall\n"
        "leave; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"
        ".popsection");

FRAME void block_in_a_frame(void)
{
    NOTE_CALLER(0);
    worker.is_there = true;
    framed_read(worker.pipe[0], &(char){0}, 1);
}

FRAME void block_through_a_pointer(void)
{
    __typeof__(framed_read) *volatile pointer = framed_read;
    worker.is_there = true;
    pointer(worker.pipe[0], &(char){0}, 1);
}

Test(native, a_blocked_thread_whose_frame_pointer_is_needed)
{
    need_syscall_file();
    start(block_in_a_frame, 100);
    cr_assert_gt(read_patiently(), CHAIN + 2);
    cr_assert_arr_eq(stack + 2, worker.callers, sizeof(worker.callers));
    stop();
    start(block_through_a_pointer, 100);
    cr_assert_eq(read_patiently(), 1);
    stop();
}

/* Calls its argument from a frame like those of cuBLASLt's products. */
void realigned(void (*callee)(void));
__asm__(".pushsection .text\n"
        "realigned: .cfi_startproc\n"
        "lea 8(%rsp), %r10; .cfi_def_cfa %r10, 0\n"
        "and $-128, %rsp; push -8(%r10); push %rbp; mov %rsp, %rbp\n"
        ".cfi_escape 0x10, 6, 2, 0x76, 0\n"
        "push %r10; .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06\n"
        "sub $8, %rsp; call *%rdi\n"
        "mov -8(%rbp), %r10; .cfi_def_cfa %r10, 0\n"
        "leave; lea -8(%r10), %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"
        ".popsection");

static size_t own_count;

FRAME void read_own(void)
{
    static struct known_places known;
    own_count = unwind_own(&known, (struct code_range){0}, stack, MOST);
}

FRAME void read_through_realigned(void)
{
    NOTE_CALLER(0);
    realigned(read_own);
    worker.is_there = true;
}

Test(native, a_frame_that_aligns_the_stack_leads_to_its_callers)
{
    start(read_through_realigned, 100);
    stop();
    cr_assert_gt(own_count, CHAIN + 3);
    cr_assert_arr_eq(stack + 3, worker.callers, sizeof(worker.callers));
}
#endif

FRAME void wait_in_libc(void)
{
    NOTE_CALLER(0);
    worker.is_there = true;
    poll(&(struct pollfd){worker.pipe[0], POLLIN}, 1, -1);
}

Test(native, a_thread_that_waits_in_libc)
{
    need_syscall_file();
    start(wait_in_libc, 100);
    size_t count = read_patiently();
    cr_assert(memmem(stack, count * sizeof(*stack), worker.callers, sizeof(worker.callers)));
    stop();
}

Test(native, memory_that_cannot_be_read_gives_no_stack)
{
    start(block, 100);
    peek.is_refused = true;
    cr_assert_eq(read_now(), 0);
    stop();
}

Test(native, a_running_stack_ends_where_its_copy_does)
{
    need_perf();
    start(spin, 100000);
    cr_assert_eq(read_patiently(), 3);
    cr_assert_arr_eq(stack + 1, worker.callers, 2 * sizeof(*stack));
    stop();
}

Test(native, a_thread_that_has_ended_or_is_not_ours)
{
    start(spin, 100);
    read_now();
    stop();
    /* A join returns a little before the thread is gone. */
    while (syscall(SYS_tgkill, getpid(), worker.id, 0) == 0)
        usleep(100);
    const int threads[] = {worker.id, getppid(), 0, -1, INT32_MAX};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(native_stack_read(&peek, threads[i], stack, MOST), 0);
}

Test(native, a_thread_that_ends_under_the_sampler_is_no_refusal)
{
    need_perf();
    cr_assert_null(perf_sample_take(INT32_MAX));
    start(spin, 100);
    cr_assert(has_chain(read_patiently()));
    stop();
}

Test(native, no_descriptor_stays_and_only_the_anchor_is_mapped)
{
    need_perf();
    size_t before = open_descriptors();
    for (int i = 0; i < 4; i++) {
        start(i % 2 ? block : spin, 100);
        cr_assert(has_chain(read_patiently()));
        stop();
        cr_assert_eq(open_descriptors(), before);
        cr_assert_eq(mapped_events(), 1);
    }
}

Test(native, system_calls_are_not_interrupted)
{
    only_in_full_suite();
    need_perf();
    start(spin_and_wait, 100);
    for (int samples = 0, i = 0; samples < 10 && i < ATTEMPTS; i++) {
        samples += perf_sample_take(worker.id) != NULL;
        read_now();
        usleep(250);
    }
    stop();
    cr_assert_eq(worker.interruptions, 0);
}

/* For the calling thread alone. */
static bool forbid_perf(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

Test(native, a_filter_that_kills_leaves_the_stacks_of_blocked_threads)
{
    need_syscall_file();
    if (!forbid_perf())
        SKIP("no seccomp filter can be set: %s", strerror(errno));
    start(spin, 100);
    cr_assert_null(perf_sample_take(worker.id));
    stop();
    start(block, 100);
    cr_assert(has_chain(read_patiently()));
    stop();
}

/* It outlasts the longest pause between samples. */
static void *forbid_and_read(void *found)
{
    if (!forbid_perf())
        return NULL;
    for (int i = 0; i < 1100; i++) {
        *(size_t *)found += read_now();
        usleep(1000);
    }
    return found;
}

Test(native, a_filter_that_comes_later_and_only_to_the_reader)
{
    need_perf();
    start(spin, 100);
    cr_assert(has_chain(read_patiently()));
    pthread_t reader;
    size_t found = 0;
    pthread_create(&reader, NULL, forbid_and_read, &found);
    void *was_filtered;
    pthread_join(reader, &was_filtered);
    stop();
    if (!was_filtered)
        SKIP("no seccomp filter can be set");
    cr_assert_eq(found, 0);
}

static void assert_succeeds(pid_t child)
{
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
}

Test(native, a_forked_child_starts_afresh)
{
    need_perf();
    start(spin, 100);
    cr_assert(has_chain(read_patiently()));
    pid_t child = fork();
    if (child == 0) {
        native_stacks_after_fork();
        bool is_clean = mapped_events() == 0 && read_now() == 0;
        start(spin, 100);
        _exit(!(is_clean && has_chain(read_patiently()) && mapped_events() == 1));
    }
    stop();
    assert_succeeds(child);
}

static void *read_until_stopped(void *unused)
{
    while (!worker.stops)
        read_now();
    return unused;
}

Test(native, a_fork_during_a_read_inherits_nothing)
{
    start(spin, 100);
    size_t before = open_descriptors();
    pthread_t reader;
    pthread_create(&reader, NULL, read_until_stopped, NULL);
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(open_descriptors() != before || mapped_events());
        assert_succeeds(child);
    }
    stop();
    pthread_join(reader, NULL);
}

static uint64_t random_word(void)
{
    static uint64_t state = 1;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

/* Pure noise would rarely get past the first frame. */
static uintptr_t plausible_word(const uintptr_t *words, size_t count)
{
    const uintptr_t choices[] = {random_word(),
                                 random_word() % 3 - 1,
                                 (uintptr_t)&words[random_word() % count],
                                 (uintptr_t)qsort + random_word() % 500000,
                                 worker.callers[random_word() % CHAIN],
                                 worker.callers[random_word() % CHAIN]};
    return choices[random_word() % COUNT_OF(choices)];
}

Test(native, garbage_registers_and_stacks)
{
    start(spin, 100);
    stop();
    uintptr_t words[128];
    size_t deepest = 0;
    for (int round = 0; round < 30000; round++) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = plausible_word(words, COUNT_OF(words));
        struct registers registers = {words[0], round % 4 ? (uintptr_t)words : words[1], words[2],
                                      words[3]};
        struct stack_copy copy = {registers.sp, (void *)words, random_word() % sizeof(words)};
        size_t count = unwind(&peek, registers, round % 3 ? &copy : NULL, stack, MOST);
        cr_assert(count <= MOST);
        for (size_t i = 1; i < count; i++)
            cr_assert(object_at((void *)(stack[i] - 1), &(struct object){0}));
        deepest = count > deepest ? count : deepest;
    }
    cr_assert_gt(deepest, 3);
}

Test(native, an_address_after_no_call_is_no_return_address)
{
    start(spin, 100);
    stop();
    uintptr_t word = worker.callers[0];
    struct stack_copy copy = {4096, (void *)&word, sizeof(word)};
    cr_assert_eq(unwind(&peek, (struct registers){(uintptr_t)spin, 4096, 0, word}, &copy, stack, 2),
                 2);
    word = (uintptr_t)outer + 1;
    cr_assert_eq(unwind(&peek, (struct registers){(uintptr_t)spin, 4096, 0, word}, &copy, stack, 2),
                 1);
}

/* As in a PLT, with no table. It is never run. */
extern const char stub[], after_stub[];
__asm__(".pushsection .text\n.globl stub, after_stub\n.hidden stub, after_stub\n"
#ifdef __aarch64__
        ".balign 4; stub: adrp x16, stub; ldr x17, [x16]; add x16, x16, 0; br x17\n"
#else
        "stub: endbr64; bnd jmp *stub(%rip)\n"
#endif
        "after_stub: nop; nop; nop; nop\n.popsection");

static size_t frames_from(const char *code)
{
    uintptr_t word = worker.callers[0];
    struct stack_copy copy = {4096, (void *)&word, sizeof(word)};
    return unwind(&peek, (struct registers){(uintptr_t)code, 4096, 0, word}, &copy, stack, 2);
}

Test(native, a_stub_of_the_plt_leads_to_its_caller)
{
    start(spin, 100);
    stop();
    cr_assert_eq(frames_from(stub), 2);
    cr_assert_eq(frames_from(stub + 4), 2);
    cr_assert_eq(stack[1], worker.callers[0]);
    cr_assert_eq(frames_from(after_stub), 1);
}

/* One function of 256 bytes at 0x1000, whose frame grows to 32 bytes after four of them. */
static const unsigned char small_table[] = {
    // clang-format off
    1, 0x1b, 3, 0x3b, 16, 0, 0, 0, 1, 0, 0, 0, 0, 0x10, 0, 0, 40, 0, 0, 0,
#ifdef __aarch64__
    16, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 30, 1, 0x1b, 0x0c, 31, 8,
#else
    16, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8,
#endif
    /* It remembers that rule, has an expression from 8 to 12, and goes back. */
    24, 0, 0, 0, 24, 0, 0, 0, 0xd0, 0x0f, 0, 0, 0, 1, 0, 0, 0,
    0x44, 0x0e, 32, 0x0a, 0x44, 0x0f, 1, 0x30, 0x44, 0x0b, 0,
    // clang-format on
};

/* 0 if there is no rule. */
static uintptr_t frame_bytes(const unsigned char *table, uintptr_t offset)
{
    peek_afresh(&peek);
    struct frame_rule rule = frame_rule_at(&peek, (uintptr_t)table, (uintptr_t)table + offset);
    return rule.base == BASE_UNKNOWN ? 0 : rule.offset;
}

Test(native, a_rule_holds_only_where_the_table_says)
{
    const uintptr_t expected[][2] = {{0xfff, 0},  {0x1000, 8},  {0x1003, 8},  {0x1004, 32},
                                     {0x1008, 0}, {0x100c, 32}, {0x10ff, 32}, {0x1100, 0}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        cr_assert_eq(frame_bytes(small_table, expected[i][0]), expected[i][1], "row %zu", i);
}

Test(native, garbage_and_unmapped_tables)
{
    size_t page = (size_t)getpagesize();
    unsigned char *pages =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    unsigned char *table = pages + page - sizeof(small_table);
    for (int round = 0; round < 100000; round++) {
        memcpy(table, small_table, sizeof(small_table));
        for (int i = 0; i <= round % 6; i++)
            table[random_word() % sizeof(small_table)] =
                (uint8_t)(random_word() >> (56 + round % 4));
        frame_bytes(table, 0x1000 + random_word() % 32);
    }
    munmap(pages, 2 * page);
    cr_assert_eq(frame_bytes(table, 0x1000), 0);
}
