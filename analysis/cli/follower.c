#include "analysis/cli/follower.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/cli/announcer.h"
#include "analysis/cli/folder.h"
#include "analysis/cli/temporary.h"
#include "analysis/merge/read.h"
#include "analysis/report/fields.h"

enum {
    PERIOD_MS = 250
};

/* The folder of reports is not made here, since the program may insist on making it itself. */
static void name_folder(struct text *folder, const char *reports, const char *mark)
{
    char *copy = copy_of(reports, strlen(reports));
    text_addf(folder, "%s/" NOTICE_FOLDER "%s", nearest_existing(copy), mark);
    or_exit(folder->data);
    free(copy);
}

static int is_notice(const struct dirent *entry)
{
    return fnmatch("*" NOTICE_FILE, entry->d_name, 0) == 0;
}

static json_t *take_notice(const char *path)
{
    struct text bytes = {0};
    struct text why = {0};
    struct stat status;
    bool is_read = lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   file_read_whole(path, MAX_REPORT_BYTES, &bytes, &why);
    json_t *notice = is_read ? json_loadb(bytes.data, bytes.length, 0, NULL) : NULL;
    unlink(path);
    text_free(&bytes);
    text_free(&why);
    return notice;
}

/* A process numbers its notices, after the name of its report. */
static void hear_one(const struct follower *follower, struct announcer *announcer, char *name)
{
    struct text path = {0};
    text_addf(&path, "%s/%s", follower->folder.data, name);
    json_t *notice = take_notice(or_exit(path.data));
    char *number = strrchr(name, '-');
    if (notice && number) {
        *number = '\0';
        announcer_hear(announcer, notice, name);
    }
    json_decref(notice);
    text_free(&path);
}

static void hear_all(const struct follower *follower, struct announcer *announcer)
{
    struct dirent **entries = NULL;
    int count = scandir(follower->folder.data, &entries, is_notice, versionsort);
    /* A job may clear out its output folder as it starts. */
    if (count < 0 && errno == ENOENT)
        mkdir(follower->folder.data, 0700);
    for (int i = 0; i < count; i++) {
        hear_one(follower, announcer, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

/* Returns once `lifeline` is closed at its other end, or at once if it is -1. */
static void follow(const struct follower *follower, int lifeline)
{
    struct announcer announcer = announcer_start(follower->reports, follower->showing->binaries);
    while (lifeline >= 0 && poll(&(struct pollfd){lifeline, POLLIN, 0}, 1, PERIOD_MS) <= 0)
        hear_all(follower, &announcer);
    announcer_wind_up(&announcer, shows_as_text(follower->showing));
    hear_all(follower, &announcer);
    /* Processes that live on, even after `run` was killed, now log their errors themselves. */
    temporary_remove(follower->folder.data);
    announcer_free(&announcer);
}

/*
 * A process of its own, since the program dies with `run` and gets its signals from it: neither may
 * depend on debug information or on a stderr that is stuck. Unlike a child of fork, this one sends
 * no SIGCHLD, so the launcher's waits do not take it for one of the program's.
 */
static pid_t start_process(const struct follower *follower, const int ends[2])
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (pid == 0) {
        close(ends[1]);
        follow(follower, ends[0]);
        _exit(EXIT_FINE);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

struct follower follower_start(const char *reports, const char *mark, const struct showing *showing)
{
    struct follower follower = {reports, showing, .pid = -1, .lifeline = -1};
    name_folder(&follower.folder, reports, mark);
    int ends[2];
    if (mkdir(follower.folder.data, 0700) == 0 && pipe2(ends, O_CLOEXEC) == 0) {
        follower.pid = start_process(&follower, ends);
        follower.lifeline = ends[1];
        close(ends[0]);
    }
    if (follower.pid < 0)
        rmdir(follower.folder.data);
    return follower;
}

static bool has_ended_well(pid_t pid)
{
    int status = -1;
    while (waitpid(pid, &status, (int)__WCLONE) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

void follower_stop(struct follower *follower)
{
    if (follower->lifeline >= 0)
        close(follower->lifeline);
    /* What it had in hand may have killed it, and is gone. The rest has not been said. */
    if (follower->pid > 0 && !has_ended_well(follower->pid))
        follow(follower, -1);
    text_free(&follower->folder);
}
