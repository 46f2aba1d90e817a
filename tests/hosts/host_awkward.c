/* The scripted host's commands for things that are legitimate, but hard on a preloaded library. */
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/text.h"
#include "tests/hosts/host.h"

static void *run_once(void *command)
{
    api.cuCtxSetCurrent(host_context);
    run_command(command);
    return command;
}

/* The main thread ends, and leaves the command to another. */
static CUresult end_main_thread(const struct step *step)
{
    static char command[256];
    struct text text = TEXT_IN(command);
    text_add(&text, nested_command(step));
    pthread_create(&(pthread_t){0}, NULL, run_once, command);
    pthread_exit(NULL);
}

static void exit_with_five(int number)
{
    (void)number;
    exit(5); // NOLINT(bugprone-signal-handler): programs do this, whatever the standard says
}

static CUresult exit_on_signal(const struct step *step)
{
    (void)step;
    return unless_failed(signal(SIGUSR1, exit_with_five) == SIG_ERR ? -1 : 0);
}

/* The signal goes to any thread that does not block it, and there it would kill the process. */
static CUresult take_blocked_signal(const struct step *step)
{
    (void)step;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    kill(getpid(), SIGUSR2);
    return unless_failed(sigwaitinfo(&one, NULL));
}

static CUresult become_daemon(const struct step *step)
{
    if (daemon(1, 0) != 0)
        return CUDA_ERROR_OPERATING_SYSTEM;
    run_command(nested_command(step));
    exit(0);
}

static CUresult spawn(const struct step *step)
{
    char *const words[] = {"/bin/true", NULL};
    pid_t child = -1;
    if (!has_field(step, "vfork")) {
        posix_spawn(&child, words[0], NULL, NULL, words, environ);
    } else if ((child = vfork()) == 0) { // NOLINT(clang-analyzer-security.*): it is under test
        execv(words[0], words);
        _exit(1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return unless_failed(status ? -1 : 0);
}

static void launch_in_clean_up(void *unused)
{
    (void)unused;
    run_command("launch n=3");
}

static void *run_with_cancel_pending(void *command)
{
    pthread_cancel(pthread_self());
    pthread_cleanup_push(launch_in_clean_up, NULL);
    run_once(command);
    pthread_cleanup_pop(0);
    return command;
}

static sigjmp_buf way_out;

static void jump_out(int signal_number)
{
    siglongjmp(way_out, signal_number);
}

/* As a program does that puts a time limit on a wait. */
static CUresult run_until_alarm(const struct step *step)
{
    if (sigsetjmp(way_out, 1))
        return CUDA_SUCCESS;
    (void)signal(SIGALRM, jump_out);
    ualarm(100000, 0);
    run_command(nested_command(step));
    return CUDA_ERROR_UNKNOWN;
}

/* Says whether the command reached a cancellation point. */
static CUresult run_cancelled(const struct step *step)
{
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, run_with_cancel_pending, (void *)nested_command(step));
    pthread_join(thread, &result);
    puts(result == PTHREAD_CANCELED ? "cancelled" : "not cancelled");
    return CUDA_SUCCESS;
}

static pthread_barrier_t crowd_gathered;

static void *run_in_crowd(void *command)
{
    run_once(command);
    pthread_barrier_wait(&crowd_gathered);
    return NULL;
}

/* `size` threads run the command, and are all alive at once. */
static CUresult run_crowd(const struct step *step)
{
    static pthread_t threads[2048];
    int size = field(step, "size", 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_barrier_init(&crowd_gathered, NULL, (unsigned)size);
    for (int i = 0; i < size; i++)
        if (pthread_create(&threads[i], &attributes, run_in_crowd, (void *)nested_command(step)))
            exit(98);
    for (int i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    return CUDA_SUCCESS;
}

static CUresult print_peak_memory(const struct step *step)
{
    (void)step;
    struct rusage usage;
    int result = getrusage(RUSAGE_SELF, &usage);
    printf("peak_kib=%ld\n", usage.ru_maxrss);
    return unless_failed(result);
}

__attribute__((weak)) int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                                                    void (*)(const void *));

static enum {
    NOT_YET,
    IN_ALLOCATOR,
    LEFT_ALLOCATOR
} _Atomic other_thread;

static void dawdle_in_allocator(const void *memory, size_t size)
{
    (void)memory, (void)size;
    if (syscall(SYS_gettid) == getpid() || other_thread != NOT_YET)
        return;
    other_thread = IN_ALLOCATOR;
    usleep(100000);
    other_thread = LEFT_ALLOCATOR;
}

static void ignore_free(const void *memory)
{
    (void)memory;
}

/* Forks once the command has made another thread allocate. Fails if the child caught it at that. */
static CUresult fork_beside_allocation(const struct step *step)
{
    __sanitizer_install_malloc_and_free_hooks(dawdle_in_allocator, ignore_free);
    run_command(nested_command(step));
    while (other_thread == NOT_YET)
        usleep(100);
    pid_t child = fork();
    if (child == 0)
        _exit(other_thread == IN_ALLOCATOR);
    int status = -1;
    waitpid(child, &status, 0);
    return unless_failed(status ? -1 : 0);
}

static int linger(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info, (void)size, (void)data;
    return usleep(100);
}

/* As profilers and C++ exceptions do. */
static CUresult walk_objects(const struct step *step)
{
    (void)step;
    dl_iterate_phdr(linger, NULL);
    return unless_failed(usleep(100));
}

/* Calls a library's function and unloads it. Its place is then taken, so that it moves next time.
 */
static CUresult visit_library(const struct step *step)
{
    const char *name = text_field(step, "library", "");
    void *library =
        has_field(step, "apart") ? dlmopen(LM_ID_NEWLM, name, RTLD_NOW) : dlopen(name, RTLD_NOW);
    int (*function)(void) = library ? dlsym(library, text_field(step, "call", "")) : NULL;
    Dl_info info;
    if (!function || !dladdr(function, &info))
        return CUDA_ERROR_NOT_FOUND;
    function();
    if (has_field(step, "stay"))
        return CUDA_SUCCESS;
    dlclose(library);
    void *taken = mmap(info.dli_fbase, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return unless_failed(taken == MAP_FAILED ? -1 : 0);
}

static void *nvtx_handlers[16];

static int get_nvtx_table(int module, void ****table, unsigned *last)
{
    static void **slots[COUNT_OF(nvtx_handlers)];
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        slots[i] = &nvtx_handlers[i];
    *table = slots;
    *last = COUNT_OF(slots) - 1;
    return module == 5; /* that of domains */
}

static const void *get_nvtx_exports(unsigned id)
{
    static const struct {
        size_t size;
        void *get_table;
    } callbacks = {sizeof(callbacks), get_nvtx_table};
    return id == 1 ? &callbacks : NULL;
}

/* Registers the name of a range, as NVTX's Python package does for each new one. */
static CUresult register_range(const struct step *step)
{
    enum {
        REGISTER = 10
    };
    if (!nvtx_handlers[REGISTER])
        ((int (*)(void *))dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2"))(get_nvtx_exports);
    ((const void *(*)(void *, const char *))nvtx_handlers[REGISTER])(NULL,
                                                                     text_field(step, "name", ""));
    return CUDA_SUCCESS;
}

/* Writes a large piece of PTX over the file, in place, as a JIT's cache may be. */
static CUresult rewrite_code(const struct step *step)
{
    static char code[1 << 20];
    memset(code, ' ', sizeof(code));
    FILE *file = fopen(text_field(step, "path", ""), "w");
    if (!file)
        return CUDA_ERROR_OPERATING_SYSTEM;
    (void)fwrite(code, 1, sizeof(code), file);
    (void)fputs(".target sm_90\n", file);
    return unless_failed(fclose(file));
}

/* The file gets the lowest free number. */
static CUresult open_file(const struct step *step)
{
    if (has_field(step, "after-closing"))
        close(field(step, "after-closing", 0));
    int flags = O_WRONLY | O_CREAT | (field(step, "cloexec", 0) ? O_CLOEXEC : 0);
    return unless_failed(open(text_field(step, "path", ""), flags, 0600));
}

static void *read_slowly(void *descriptor)
{
    char page[4096];
    while (read((int)(intptr_t)descriptor, page, sizeof(page)) > 0)
        usleep(300000);
    return NULL;
}

static CUresult slow_stderr(const struct step *step)
{
    (void)step;
    int ends[2];
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        return CUDA_ERROR_OPERATING_SYSTEM;
    return unless_failed(
        -pthread_create(&(pthread_t){0}, NULL, read_slowly, (void *)(intptr_t)ends[0]));
}

/* As Fortran's -ffpe-trap does. Not every processor can. */
static CUresult trap_floats(const struct step *step)
{
    (void)step;
    puts(feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) < 0 ? "no traps" : "traps");
    return CUDA_SUCCESS;
}

static CUresult print_surroundings(const struct step *step)
{
    (void)step;
    printf("secure=%lu\n", getauxval(AT_SECURE));
    for (char **assignment = environ; *assignment; assignment++)
        if (strncmp(*assignment, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            puts(*assignment);
    return CUDA_SUCCESS;
}

const struct command awkward_commands[] = {
    {"end-main", end_main_thread},
    {"exit-on-signal", exit_on_signal},
    {"take-blocked-signal", take_blocked_signal},
    {"daemon", become_daemon},
    {"spawn", spawn},
    {"cancelled", run_cancelled},
    {"until-alarm", run_until_alarm},
    {"crowd", run_crowd},
    {"fork-beside-allocation", fork_beside_allocation},
    {"peak-memory", print_peak_memory},
    {"walk-objects", walk_objects},
    {"visit", visit_library},
    {"register-range", register_range},
    {"rewrite", rewrite_code},
    {"open", open_file},
    {"slow-stderr", slow_stderr},
    {"trap-floats", trap_floats},
    {"surroundings", print_surroundings},
    {"region", in_region},
    {"report", print_report},
    {"span", begin_span},
    {"ask", ask},
    {NULL, NULL},
};
