#include "analysis/cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/memory.h"
#include "analysis/cli/cli.h"
#include "analysis/report/fields.h"

static void make_private(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        fchmod(descriptor, status.st_mode & S_IRWXU);
}

/* `replaced` is the file whose place it is to take, or NULL. Returns 0 or an errno. */
static int write_file(const char *path, int flags, const struct stat *replaced,
                      const struct text *out, enum readers readers)
{
    int descriptor = open(path, flags | O_WRONLY | O_CREAT | O_CLOEXEC,
                          readers == READERS_BY_UMASK ? DEFFILEMODE : S_IRUSR | S_IWUSR);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return errno;
    if (readers == READERS_ALWAYS_OWNER)
        make_private(descriptor);
    else if (replaced)
        fchmod(descriptor, replaced->st_mode & ACCESSPERMS);
    int error = fwrite(out->data, 1, out->length, file) == out->length ? 0 : errno;
    return fclose(file) != 0 && !error ? errno : error;
}

/* A collector may read the file at any moment. Devices, pipes and links are written through. */
static int replace_file(const char *path, const struct text *out, enum readers readers)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_file(path, O_TRUNC, NULL, out, readers);
    struct text temporary = {0};
    text_addf(&temporary, "%s.%d" UNFINISHED_FILE, path, getpid());
    /* A request to stop waits, or it would leave the temporary file behind. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int error = write_file(or_exit(temporary.data), O_EXCL, exists ? &status : NULL, out, readers);
    if (!error && rename(temporary.data, path) != 0)
        error = errno;
    if (error)
        unlink(temporary.data);
    sigprocmask(SIG_SETMASK, &before, NULL);
    text_free(&temporary);
    return error;
}

int print_to(const char *path, struct text *out, enum readers readers)
{
    if (!path && readers == READERS_ALWAYS_OWNER)
        make_private(STDOUT_FILENO);
    if (!path || out->cut)
        return print(out, EXIT_FINE);
    int error = replace_file(path, out, readers);
    text_free(out);
    return error ? fail("cannot write %s: %s", path, strerror(error)) : EXIT_FINE;
}
