#include "analysis/cli/folder.h"

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/cli/cli.h"
#include "analysis/cli/temporary.h"
#include "analysis/merge/read.h"
#include "analysis/report/fields.h"

enum {
    USUAL_REPORT_BYTES = 256 << 10
};

static void add_literal(struct text *pattern, const char *path)
{
    for (const char *at = path; *at; at++)
        text_addf(pattern, "%c%s", *at, *at == '%' ? "%" : "");
}

static bool add_temporary(struct text *pattern)
{
    struct text path = {0};
    bool made = temporary_make(&path);
    if (made)
        add_literal(pattern, path.data);
    text_free(&path);
    return made;
}

static void add_given(struct text *pattern, const char *given)
{
    struct text here = {0};
    add_working_folder(&here, given);
    add_literal(pattern, or_exit(here.data));
    text_add(pattern, given);
    text_free(&here);
}

/* As the shim reads it: %p, %h and %r vary, %% is one sign, and any other % stands for itself. */
static void read_pattern(struct folder *folder, const char *pattern)
{
    bool varies = false;
    for (const char *at = pattern; *at; at++) {
        bool is_code = at[0] == '%' && at[1] && strchr("phr", at[1]);
        at += is_code || (at[0] == '%' && at[1] == '%');
        if (is_code)
            text_add(&folder->glob, *at == 'h' ? "*" : "[0-9]*");
        else
            text_addf(&folder->glob, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
        varies |= is_code;
        if (!varies)
            text_add_bytes(&folder->path, at, 1);
    }
    char *slash = strrchr(or_exit(folder->path.data), '/');
    if (varies && slash)
        slash[1] = '\0';
}

struct folder folder_of_pattern(const char *pattern)
{
    struct folder folder = {0};
    read_pattern(&folder, pattern);
    return folder;
}

/* The path is made absolute, since children change folder. */
bool folder_choose(struct folder *folder, const char *given)
{
    *folder = (struct folder){.temporary = !given};
    struct text pattern = {0};
    if (given)
        add_given(&pattern, given);
    else if (!add_temporary(&pattern))
        return false;
    setenv("WARPLINT_DIR", or_exit(pattern.data), 1);
    read_pattern(folder, or_exit(pattern.data));
    text_free(&pattern);
    return true;
}

static json_t *all_reports(const struct folder *folder)
{
    json_t *all = json_array();
    glob_t matches = {0};
    if (glob(or_exit(folder->glob.data), 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            reports_list(all, matches.gl_pathv[i]);
    globfree(&matches);
    return all;
}

json_t *folder_new_reports(const struct folder *folder, json_t *seen)
{
    json_t *all = all_reports(folder);
    json_t *fresh = json_array();
    size_t i;
    json_t *file;
    json_array_foreach (all, i, file) {
        const char *path = json_string_value(file);
        if (!json_object_get(seen, path) && strstr(strrchr(path, '/'), "/warplint-"))
            json_array_append(fresh, file);
        json_object_set_new_nocheck(seen, path, json_true());
    }
    json_decref(all);
    return fresh;
}

/* Only a write tells of a full disk or quota, and on a network file system only the close. */
static int try_file_in(const char *path, size_t bytes)
{
    static char zeros[USUAL_REPORT_BYTES];
    char name[PATH_MAX + 32];
    struct text text = TEXT_IN(name);
    text_addf(&text, "%s/.warplint-XXXXXX", path);
    int descriptor = mkstemp(name);
    if (descriptor < 0)
        return errno;
    unlink(name);
    int error = 0;
    for (size_t left = bytes; left && !error;) {
        ssize_t written = write(descriptor, zeros, left);
        error = written < 0 ? errno : 0;
        left -= (size_t)written;
    }
    return close(descriptor) != 0 && !error ? errno : error;
}

char *nearest_existing(char *path)
{
    while (access(path, F_OK) != 0 && errno == ENOENT && strlen(path) > 1)
        path = dirname(path);
    return path;
}

int folder_try_writing(const struct folder *folder, bool is_mark)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    char *copy = copy_of(folder->path.data, strlen(folder->path.data));
    /* The shim makes the folders that are missing, so the nearest one that exists decides. */
    int error = try_file_in(nearest_existing(copy), is_mark ? 0 : USUAL_REPORT_BYTES);
    free(copy);
    return error;
}

/* Where a file must have a name while it is written, a process that is killed leaves it behind. */
void folder_remove_unfinished(const json_t *processes)
{
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        struct text path = {0};
        text_addf(&path, "%s" UNFINISHED_FILE, member_string(process, NAME(file)));
        unlink(or_exit(path.data));
        text_free(&path);
    }
}

void folder_free(struct folder *folder)
{
    text_free(&folder->path);
    text_free(&folder->glob);
}
