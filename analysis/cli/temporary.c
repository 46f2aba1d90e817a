#include "analysis/cli/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/memory.h"
#include "analysis/cli/cli.h"
#include "analysis/merge/value.h"

#define PREFIX "warplint-"

enum {
    /* So many that no folder which a person has named is taken for one of these. */
    NAME_DIGITS = 16,
    OPEN_FOLDERS = 8,
};

void add_working_folder(struct text *out, const char *path)
{
    char here[PATH_MAX];
    text_add(out, "");
    if (*path != '/' && getcwd(here, sizeof(here)))
        text_addf(out, "%s/", here);
}

static const char *parent(void)
{
    const char *given = path_setting("TMPDIR");
    return given ? given : "/tmp";
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool temporary_make(struct text *path)
{
    uint64_t number = (uint64_t)getpid();
    (void)!getrandom(&number, sizeof(number), 0);
    add_working_folder(path, parent());
    text_addf(path, "%s/" PREFIX "%0*" PRIx64, parent(), NAME_DIGITS, number);
    if (mkdir(or_exit(path->data), S_IRWXU) != 0)
        return !fail(
            "cannot make %s: %s; name another folder with TMPDIR, or with the --dir of `run`",
            path->data, strerror(errno));
    /* The descriptor stays open, and so holds the lock, until this process ends. */
    flock(open_folder(path->data), LOCK_SH);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

void temporary_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool has_our_name(const char *name)
{
    return starts_with(name, PREFIX) && strlen(name) == strlen(PREFIX) + NAME_DIGITS &&
           strspn(name + strlen(PREFIX), "0123456789abcdef") == NAME_DIGITS;
}

struct old_folder {
    char *path;
    int64_t changed_ns;
};

typedef LIST_OF(struct old_folder) old_folders;

static void add_if_ours(old_folders *folders, const char *name)
{
    struct text path = {0};
    struct stat status;
    text_addf(&path, "%s/%s", parent(), name);
    if (lstat(or_exit(path.data), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid())
        APPEND(*folders, ((struct old_folder){path.data, status.st_mtim.tv_sec * 1000000000 +
                                                             status.st_mtim.tv_nsec}));
    else
        text_free(&path);
}

static int newest_first(const void *a, const void *b)
{
    return ORDER(((const struct old_folder *)b)->changed_ns,
                 ((const struct old_folder *)a)->changed_ns);
}

static bool remove_unless_locked(const char *path)
{
    int descriptor = open_folder(path);
    bool is_free = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    if (is_free)
        temporary_remove(path);
    if (descriptor >= 0)
        close(descriptor);
    return is_free;
}

size_t temporary_prune(size_t kept)
{
    old_folders folders = {0};
    DIR *listing = opendir(parent());
    if (!listing)
        return 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (has_our_name(entry->d_name))
            add_if_ours(&folders, entry->d_name);
    closedir(listing);
    if (folders.count)
        qsort(folders.items, (size_t)folders.count, sizeof(*folders.items), newest_first);
    size_t removed = 0;
    for (size_t i = 0; i < (size_t)folders.count; i++) {
        removed += i >= kept && remove_unless_locked(folders.items[i].path);
        free(folders.items[i].path);
    }
    free(folders.items);
    return removed;
}
