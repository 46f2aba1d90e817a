#include "analysis/cli/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analysis/merge/value.h"

/* The build folder has the two side by side; an installation has bin/ and lib/. */
static bool find_shim(const char *file, char found[PATH_MAX], struct text *why)
{
    static const char *const places[] = {"", "../lib/", "../lib64/"};
    char self[PATH_MAX] = "";
    const char *folder =
        readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ? dirname(self) : "";
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char buffer[PATH_MAX];
        struct text path = TEXT_IN(buffer);
        text_addf(&path, "%s/%s%s", folder, places[i], file);
        if (realpath(buffer, found))
            return true;
    }
    text_addf(why, "cannot find %s in %s or %s/../lib", file, folder, folder);
    return false;
}

/* At the end, since a sanitizer's runtime insists on being the first to be preloaded. */
static void append_to(const char *variable, const char *item)
{
    const char *before = getenv(variable);
    struct text list = {0};
    text_addf(&list, "%s%s%s", before ? before : "", before && *before ? ":" : "", item);
    setenv(variable, or_exit(list.data), 1);
    text_free(&list);
}

/*
 * gcc links AddressSanitizer as a library, which refuses to start behind a preloaded one in case
 * that replaces malloc. The shim does not. The user's own options come later, and so prevail.
 */
static void reassure_sanitizer(void)
{
    const char *before = getenv("ASAN_OPTIONS");
    struct text options = {0};
    text_addf(&options, "verify_asan_link_order=0%s%s", before ? ":" : "", before ? before : "");
    setenv("ASAN_OPTIONS", or_exit(options.data), 1);
    text_free(&options);
}

bool launcher_preload(const char *file, struct text *why)
{
    reassure_sanitizer();
    char shim[PATH_MAX];
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && (strstr(preloaded, file) || strstr(preloaded, SHIM_WITH_MPI)))
        return true;
    if (preloaded && strstr(preloaded, USUAL_SHIM)) {
        text_addf(why, "%s takes the place of " USUAL_SHIM ", so take that out of LD_PRELOAD",
                  file);
        return false;
    }
    if (!find_shim(file, shim, why))
        return false;
    if (strchr(shim, ':')) {
        text_addf(why, "the loader cannot preload %s, because its path has a colon", shim);
        return false;
    }
    /* LD_PRELOAD splits at spaces and has no quoting, but the search path takes them. */
    bool spaced = strchr(shim, ' ');
    append_to("LD_PRELOAD", spaced ? file : shim);
    if (spaced)
        append_to("LD_LIBRARY_PATH", dirname(shim));
    return true;
}

/* SIGKILL cannot be passed on, so the kernel is asked to do that. */
static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        (void)raise(SIGKILL);
}

/* The child reports a failed exec through the pipe, which a successful one closes. */
static pid_t start(char *const *words, const sigset_t *mask, sighandler_t on_child, int *error)
{
    int ends[2];
    pid_t parent = getpid();
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    *error = child < 0 ? errno : 0;
    if (child == 0) {
        die_with(parent);
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(words[0], words);
        _exit(write(ends[1], &(int){errno}, sizeof(int)) > 0 ? 127 : 126);
    }
    if (child > 0) {
        close(ends[1]);
        if (read(ends[0], error, sizeof(*error)) > 0)
            waitpid(child, NULL, 0);
        close(ends[0]);
    }
    return child;
}

/* Returns the status as waitpid gives it. */
static int supervise(pid_t child, const sigset_t *watched)
{
    for (;;) {
        siginfo_t signal;
        if (sigwaitinfo(watched, &signal) < 0)
            continue;
        /* The terminal signals its whole group, so the child has had that one already. */
        bool delivered = signal.si_code == SI_KERNEL && getpgid(child) == getpgrp() &&
                         (signal.si_signo != SIGHUP || getsid(0) != getpid());
        if (signal.si_signo != SIGCHLD && !delivered)
            kill(child, signal.si_signo);
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child)
                return status;
    }
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Gives up when the time runs out, or the user's patience does. */
static void outlast_descendants(const sigset_t *watched, int patience, struct ending *ending)
{
    int64_t deadline = now_ms() + (int64_t)patience * 1000;
    for (pid_t ended; !ending->survivors && (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended)
            continue;
        int64_t left = deadline - now_ms();
        struct timespec pause = {left / 1000, left % 1000 * 1000000};
        int signal = left > 0 ? sigtimedwait(watched, NULL, &pause) : 0;
        ending->survivors = signal != SIGCHLD;
        if (signal == SIGINT)
            ending->signal = SIGINT;
    }
}

/* A crash is not imitated, or it would be recorded as warplint's own. */
static bool is_request_to_stop(int signal)
{
    return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

static struct ending ending_of(int status)
{
    if (WIFEXITED(status))
        return (struct ending){.status = WEXITSTATUS(status)};
    int signal = WTERMSIG(status);
    return (struct ending){.status = 128 + signal,
                           .signal = is_request_to_stop(signal) ? signal : 0};
}

struct ending launcher_run(char *const *words, int patience)
{
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t watched;
    sigset_t before;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&watched, signals[i]);
    sigprocmask(SIG_BLOCK, &watched, &before);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    struct ending ending = {0};
    pid_t child = start(words, &before, on_child, &ending.start_error);
    if (ending.start_error) {
        ending.status = ending.start_error == ENOENT ? 127 : 126;
    } else {
        ending = ending_of(supervise(child, &watched));
        outlast_descendants(&watched, patience, &ending);
    }
    /* A signal that was meant for the program must not cost the user its report. */
    while (sigtimedwait(&watched, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ending;
}

void launcher_follow(const struct ending *ending)
{
    if (!ending->signal)
        return;
    /* Our core file would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    (void)raise(ending->signal);
}
