#include "shim/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/report/fields.h"
#include "shim/os/clock.h"

enum {
    READ_BYTES = 64 << 10
};

/* A pipe takes up to PIPE_BUF bytes whole, so the lines of several ranks do not mingle. */
static size_t next_piece(const char *bytes, size_t length)
{
    if (length <= PIPE_BUF)
        return length;
    const char *end = memrchr(bytes, '\n', PIPE_BUF);
    return end ? (size_t)(end - bytes) + 1 : PIPE_BUF;
}

/* The patience is for all the waits together, or a slow reader could hold the helper for ever. */
static bool wait_for_room(int descriptor, int *patience_ms)
{
    struct pollfd wanted = {descriptor, POLLOUT, 0};
    if (poll(&wanted, 1, 0) != 0)
        return true;
    uint64_t start = clock_ns();
    bool has_room = *patience_ms > 0 && poll(&wanted, 1, *patience_ms) != 0;
    *patience_ms -= (int)((clock_ns() - start + MILLISECOND / 2) / MILLISECOND);
    return has_room;
}

static int write_lines(int descriptor, struct outgoing *lines)
{
    while (lines->length) {
        if (!wait_for_room(descriptor, &lines->patience_ms))
            return ETIMEDOUT;
        ssize_t written = write(descriptor, lines->bytes, next_piece(lines->bytes, lines->length));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno;
        lines->bytes += written > 0 ? written : 0;
        lines->length -= written > 0 ? (size_t)written : 0;
    }
    return 0;
}

/* By descriptor, as the program was given them. */
static struct {
    bool was_open;
    struct stat status;
} first_streams[STDERR_FILENO + 1];

void files_note_stderr(void)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        first_streams[stream].was_open = fstat(stream, &first_streams[stream].status) == 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * Once a standard stream is closed, the next file that the host opens gets its number. One that is
 * to be closed on exec was not meant as that stream, nor was any in a program that started without.
 */
static bool is_still_standard(int stream)
{
    struct stat status;
    if (!first_streams[stream].was_open || fstat(stream, &status) != 0)
        return false;
    return is_same_file(&status, &first_streams[stream].status) ||
           !(fcntl(stream, F_GETFD) & FD_CLOEXEC);
}

static int write_through(int descriptor, struct outgoing *lines)
{
    bool is_standard = descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
    return !is_standard || is_still_standard(descriptor) ? write_lines(descriptor, lines) : EBADF;
}

int file_write_stderr(struct outgoing *lines)
{
    return write_through(STDERR_FILENO, lines);
}

/* On the number of a standard stream that the host has closed, our file would get its output. */
int descriptor_aside(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static int open_aside(const char *path, int flags)
{
    return descriptor_aside(open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600));
}

static void make_parents(const char *path)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        struct text text = TEXT_IN(parent);
        text_add_bytes(&text, path, (size_t)(slash - path));
        mkdir(parent, 0777);
    }
}

static int open_to_write(const char *path, int flags)
{
    int descriptor = open_aside(path, flags | O_WRONLY | O_CREAT);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    make_parents(path);
    return open_aside(path, flags | O_WRONLY | O_CREAT);
}

/* A network file system may tell of a failed write only now. */
static int close_after(int descriptor, int error)
{
    return close(descriptor) != 0 && !error ? errno : error;
}

/* Another process's descriptors are links, in a place where nobody else can plant one. */
static bool is_system_link(const char *path)
{
    return starts_with(path, "/proc/");
}

/* The host's descriptor that `path` stands for, or whose file it names; otherwise -1. */
static int descriptor_for(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!starts_with(path, folders[i]))
            continue;
        char *end;
        long number = strtol(path + strlen(folders[i]), &end, 10);
        return !*end && number > 0 && number <= INT_MAX ? (int)number : -1;
    }
    struct stat named;
    struct stat open;
    for (int stream = STDERR_FILENO; stream >= STDOUT_FILENO; stream--)
        if (strcmp(path, stream == STDOUT_FILENO ? "/dev/stdout" : "/dev/stderr") == 0 ||
            (lstat(path, &named) == 0 && S_ISREG(named.st_mode) && fstat(stream, &open) == 0 &&
             is_same_file(&named, &open)))
            return stream;
    return -1;
}

/* Opened again, the host's own file would have two offsets, and the host would write over the log.
 */
int file_append_lines(const char *path, struct outgoing *lines)
{
    int descriptor = descriptor_for(path);
    if (descriptor >= 0)
        return write_through(descriptor, lines);
    descriptor = open_to_write(path, O_APPEND | (is_system_link(path) ? 0 : O_NOFOLLOW));
    return descriptor < 0 ? errno : close_after(descriptor, write_lines(descriptor, lines));
}

/* An empty file needs no room on the disk. Without an inode for one, `spare` gives up its own. */
bool file_leave_mark(const char *path, const char *spare)
{
    int descriptor = open_to_write(path, O_EXCL);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0 || errno == EEXIST || rename(spare, path) == 0;
}

bool file_remove(const char *path)
{
    return unlink(path) == 0 || errno == ENOENT;
}

static struct word link_to(int descriptor)
{
    struct word link;
    struct text text = TEXT_IN(link.s);
    text_addf(&text, "/proc/thread-self/fd/%d", descriptor);
    return link;
}

/* A file with no name vanishes if the process is killed. -1 where there are none, as on NFS. */
static int open_unnamed(char *beside)
{
    char *slash = strrchr(beside, '/');
    if (!slash)
        return -1;
    *slash = '\0';
    int descriptor = open_aside(beside, O_TMPFILE | O_WRONLY);
    if (descriptor < 0 && errno == ENOENT) {
        make_parents(beside);
        mkdir(beside, 0777);
        descriptor = open_aside(beside, O_TMPFILE | O_WRONLY);
    }
    *slash = '/';
    if (descriptor < 0 || access(link_to(descriptor).s, F_OK) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

struct replacement replacement_begin(const char *path)
{
    struct replacement replacement = {path, .descriptor = -1, .error = ENOMEM};
    text_addf(&replacement.temporary, "%s" UNFINISHED_FILE, path);
    if (replacement.temporary.cut)
        return replacement;
    unlink(replacement.temporary.data);
    replacement.descriptor = open_unnamed(replacement.temporary.data);
    replacement.is_unnamed = replacement.descriptor >= 0;
    if (!replacement.is_unnamed)
        replacement.descriptor = open_to_write(replacement.temporary.data, O_EXCL);
    replacement.error = replacement.descriptor < 0 ? errno : 0;
    return replacement;
}

void replacement_add(struct replacement *replacement, const char *bytes, size_t length)
{
    if (!replacement->error)
        replacement->error =
            write_lines(replacement->descriptor, &(struct outgoing){bytes, length, 0});
}

static int give_name(const struct replacement *replacement, const char *path)
{
    struct word link = link_to(replacement->descriptor);
    return linkat(AT_FDCWD, link.s, AT_FDCWD, path, AT_SYMLINK_FOLLOW) != 0 ? errno : 0;
}

/* A link cannot replace a file, so only the first is spared a moment under the temporary name. */
int replacement_end(struct replacement *replacement)
{
    int error = replacement->error;
    bool is_unnamed = !error && replacement->is_unnamed;
    bool is_in_place = is_unnamed && give_name(replacement, replacement->path) == 0;
    if (is_unnamed && !is_in_place)
        error = give_name(replacement, replacement->temporary.data);
    if (replacement->descriptor >= 0) {
        error = close_after(replacement->descriptor, error);
        if (!error && !is_in_place && rename(replacement->temporary.data, replacement->path) != 0)
            error = errno;
        if (error)
            unlink(is_in_place ? replacement->path : replacement->temporary.data);
    }
    text_free(&replacement->temporary);
    return error;
}

int file_replace(const char *path, const struct text *content)
{
    struct replacement replacement = replacement_begin(path);
    replacement_add(&replacement, content->data, content->length);
    return replacement_end(&replacement);
}

/* The buffer is not on the stack, which on the host's threads may be tiny. */
static int read_all(int descriptor, size_t most, struct text *content)
{
    char *buffer = malloc(READ_BYTES);
    ssize_t length = buffer ? 0 : -1;
    while (buffer && content->length <= most && !content->cut &&
           (length = read(descriptor, buffer, READ_BYTES)) > 0)
        text_add_bytes(content, buffer, (size_t)length);
    int error = length < 0 ? errno : content->cut ? ENOMEM : 0;
    free(buffer);
    return error;
}

int file_read(const char *path, size_t most, struct text *content)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int descriptor = open_aside(path, O_RDONLY);
    int error =
        descriptor < 0 ? errno : close_after(descriptor, read_all(descriptor, most, content));
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}
