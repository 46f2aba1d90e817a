#include "shim/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe takes up to PIPE_BUF bytes whole, so the lines of several ranks do not mingle. */
static size_t next_piece(const char *bytes, size_t length)
{
    if (length <= PIPE_BUF)
        return length;
    const char *end = memrchr(bytes, '\n', PIPE_BUF);
    return end ? (size_t)(end - bytes) + 1 : PIPE_BUF;
}

int file_write_lines(int descriptor, const struct text *lines, int patience_ms)
{
    for (size_t done = 0; done < lines->length;) {
        if (poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, patience_ms) == 0)
            return ETIMEDOUT;
        const char *rest = lines->data + done;
        ssize_t written = write(descriptor, rest, next_piece(rest, lines->length - done));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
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
    flags |= O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int descriptor = open(path, flags, 0600);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    make_parents(path);
    return open(path, flags, 0600);
}

static int write_and_close(int descriptor, const struct text *lines, int patience_ms)
{
    if (descriptor < 0)
        return errno;
    int error = file_write_lines(descriptor, lines, patience_ms);
    return close(descriptor) != 0 && !error ? errno : error;
}

/* /dev/stdout and its like are links, in places where nobody else can plant one. */
static bool is_system_link(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
}

int file_append_lines(const char *path, const struct text *lines, int patience_ms)
{
    int flags = O_APPEND | (is_system_link(path) ? 0 : O_NOFOLLOW);
    return write_and_close(open_to_write(path, flags), lines, patience_ms);
}

int file_replace(const char *path, const struct text *content)
{
    char temporary[PATH_MAX];
    struct text name = TEXT_IN(temporary);
    text_addf(&name, "%s.part", path);
    if (name.cut)
        return ENAMETOOLONG;
    unlink(temporary);
    int error = write_and_close(open_to_write(temporary, O_EXCL), content, 0);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

/* Stops soon after `most` bytes. */
int file_read(const char *path, size_t most, struct text *content)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    char buffer[PIPE_BUF];
    ssize_t length = 0;
    while (content->length <= most && !content->cut &&
           (length = read(descriptor, buffer, sizeof(buffer))) > 0)
        text_add_bytes(content, buffer, (size_t)length);
    int error = length < 0 ? errno : content->cut ? ENOMEM : 0;
    close(descriptor);
    return error;
}
