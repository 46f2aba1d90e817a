/* The scripted host's commands that act on its own process. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/os/clock.h"
#include "tests/hosts/host.h"

/* The watchdog's alarm is not inherited, and a child that hangs must not outlive the test. */
enum {
    CHILD_SECONDS = 30
};

static char *at_exit_command, *destructor_command;

CUresult unless_failed(int result)
{
    return result < 0 ? CUDA_ERROR_OPERATING_SYSTEM : CUDA_SUCCESS;
}

static CUresult pause_for(const struct step *step)
{
    return unless_failed(usleep((unsigned)field(step, "us", 0)));
}

static CUresult spin_for(const struct step *step)
{
    uint64_t end = clock_ns() + (uint64_t)field(step, "us", 0) * MICROSECOND;
    while (clock_ns() < end)
        continue;
    return CUDA_SUCCESS;
}

static bool file_holds(const char *path, const char *text)
{
    static char content[1 << 16];
    int descriptor = open(path, O_RDONLY);
    ssize_t length = read(descriptor, content, sizeof(content) - 1);
    content[length > 0 ? length : 0] = '\0';
    close(descriptor);
    return strstr(content, text);
}

/*
 * Waits until a file that matches `path` holds `text`, so that no test depends on a fixed sleep.
 * With `seconds`, it fails after that long.
 */
static CUresult await_text(const struct step *step)
{
    uint64_t end = clock_ns() + (uint64_t)field(step, "seconds", 3600) * SECOND;
    for (bool found = false; !found; usleep(5000)) {
        glob_t files = {0};
        if (clock_ns() > end)
            return CUDA_ERROR_TIMEOUT;
        glob(text_field(step, "path", ""), 0, NULL, &files);
        for (size_t i = 0; i < files.gl_pathc; i++)
            found |= file_holds(files.gl_pathv[i], text_field(step, "text", ""));
        globfree(&files);
    }
    return CUDA_SUCCESS;
}

static CUresult raise_signal(const struct step *step)
{
    return unless_failed(kill(getpid(), field(step, "number", SIGKILL)));
}

static bool is_way(const struct step *step, const char *how)
{
    return strcmp(text_field(step, "how", ""), how) == 0;
}

static void exit_in_handler(int number)
{
    _exit(number - SIGUSR1);
}

static CUresult exit_at_once(const struct step *step)
{
    int status = field(step, "status", 0);
    if (is_way(step, "handler") && signal(SIGUSR1, exit_in_handler) != SIG_ERR)
        (void)raise(SIGUSR1);
    if (is_way(step, "quick"))
        quick_exit(status);
    if (is_way(step, "_Exit"))
        _Exit(status);
    _exit(status);
}

/* The shell fails unless it gets all of its arguments, and the variable where there is one. */
static CUresult replace_program(const struct step *step)
{
    char *words[] = {"sh", "-c", "test $# = 1 -a \"${GIVEN-none}\" = $1", "sh", "none", NULL};
    char *given[] = {"GIVEN=given", NULL};
    if (is_way(step, "l"))
        return unless_failed(
            execl("/bin/sh", words[0], words[1], words[2], words[3], words[4], (char *)NULL));
    if (is_way(step, "v"))
        return unless_failed(execv(text_field(step, "program", "/bin/sh"), words));
    if (is_way(step, "vp"))
        return unless_failed(execvp("sh", words));
    words[4] = "given";
    if (is_way(step, "le"))
        return unless_failed(execle("/bin/sh", words[0], words[1], words[2], words[3], words[4],
                                    (char *)NULL, given));
    if (is_way(step, "ve"))
        return unless_failed(execve("/bin/sh", words, given));
    if (is_way(step, "vpe"))
        return unless_failed(execvpe("sh", words, given));
    if (is_way(step, "f"))
        return unless_failed(fexecve(open("/bin/sh", O_RDONLY), words, given));
    const char *program = text_field(step, "program", "true");
    return unless_failed(execlp(program, program, (char *)NULL));
}

static CUresult run_after_vfork(const struct step *step)
{
    (void)step;
    pid_t child = vfork(); // NOLINT(*vfork): it is what is being tested
    if (child == 0) {
        execl("/no/such/program", "none", (char *)NULL);
        _exit(0);
    }
    return unless_failed(waitpid(child, NULL, 0));
}

static CUresult run_in_child(const struct step *step)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        run_command(nested_command(step));
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return unless_failed(status ? -1 : 0);
}

static void *repeat_for_ever(void *command)
{
    if (host_context)
        api.cuCtxSetCurrent(host_context);
    for (;;)
        run_command(command);
    return NULL;
}

static CUresult run_in_background(const struct step *step)
{
    pthread_t thread;
    char *background_command = strdup(nested_command(step));
    return unless_failed(-pthread_create(&thread, NULL, repeat_for_ever, background_command));
}

static void run_exit_command(void)
{
    run_command(at_exit_command);
}

static CUresult run_at_exit(const struct step *step)
{
    at_exit_command = strdup(nested_command(step));
    return unless_failed(-atexit(run_exit_command));
}

__attribute__((destructor)) static void run_destructor_command(void)
{
    if (destructor_command)
        run_command(destructor_command);
}

static CUresult run_in_destructor(const struct step *step)
{
    destructor_command = strdup(nested_command(step));
    return CUDA_SUCCESS;
}

static CUresult change_directory(const struct step *step)
{
    return unless_failed(chdir(text_field(step, "path", "/")));
}

static CUresult set_variable(const struct step *step)
{
    char *name = strdup(text_field(step, "to", "="));
    char *value = strchr(name, '=');
    *value++ = '\0';
    int result = setenv(name, value, 1);
    free(name);
    return unless_failed(result);
}

static CUresult run_shell(const struct step *step)
{
    // NOLINTNEXTLINE(cert-env33-c): running the test's own command is the purpose
    return unless_failed(system(nested_command(step)) ? -1 : 0);
}

/* Closes every descriptor above stderr, and opens a file of the host's own on those numbers. */
static CUresult reuse_descriptors(const struct step *step)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < 256; descriptor++)
        close(descriptor);
    int result = 0;
    for (int i = 0; i < 16 && result >= 0; i++)
        result = open(text_field(step, "path", ""), O_WRONLY | O_CREAT, 0600);
    return unless_failed(result);
}

/* Makes stderr a pipe that is full, or whose reader has gone. */
static CUresult break_stderr(const struct step *step)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) != 0)
        return CUDA_ERROR_OPERATING_SYSTEM;
    while (field(step, "full", 0) && write(ends[1], "filler.", 8) > 0)
        continue;
    if (!field(step, "full", 0))
        close(ends[0]);
    fcntl(ends[1], F_SETFL, 0);
    return unless_failed(dup2(ends[1], STDERR_FILENO));
}

static CUresult unload_driver(const struct step *step)
{
    (void)step;
    close_driver();
    return unless_failed(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) ? -1 : 0);
}

/* Runs a command with errno and dlerror set, and prints what is left of them and of the signals. */
static CUresult print_state(const struct step *step)
{
    (void)dlsym(RTLD_DEFAULT, "a_missing_symbol");
    errno = EDOM;
    run_command(nested_command(step));
    int error = errno;
    printf("errno=%d dlerror=%s", error, dlerror() ? "kept" : "lost");
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf(" %d%d", sigismember(&mask, number), action.sa_handler == SIG_DFL);
    }
    printf("\n");
    return CUDA_SUCCESS;
}

static CUresult print_thread_count(const struct step *step)
{
    (void)step;
    glob_t tasks;
    int result = glob("/proc/self/task/*", 0, NULL, &tasks);
    printf("threads=%zu\n", tasks.gl_pathc);
    globfree(&tasks);
    return unless_failed(-result);
}

static CUresult print_event_records(const struct step *step)
{
    (void)step;
    struct fake_counts counts = api.counts();
    (void)fprintf(stderr, "event_records=%d stamps=%d names_asked=%d\n", (int)counts.event_records,
                  (int)counts.stamps, (int)counts.names_asked);
    (void)fprintf(stderr, "clones=%d stamped_launches=%d event_waits=%d\n", (int)counts.clones,
                  (int)counts.stamped_launches, (int)counts.event_waits);
    return CUDA_SUCCESS;
}

const struct command process_commands[] = {
    {"sleep", pause_for},
    {"spin", spin_for},
    {"await", await_text},
    {"signal", raise_signal},
    {"_exit", exit_at_once},
    {"exec", replace_program},
    {"fork", run_in_child},
    {"vfork", run_after_vfork},
    {"background", run_in_background},
    {"atexit", run_at_exit},
    {"destructor", run_in_destructor},
    {"chdir", change_directory},
    {"setenv", set_variable},
    {"shell", run_shell},
    {"reuse-descriptors", reuse_descriptors},
    {"break-stderr", break_stderr},
    {"unload-driver", unload_driver},
    {"state", print_state},
    {"count-threads", print_thread_count},
    {"count-records", print_event_records},
    {NULL, NULL},
};
