#include "analysis/top/jobs.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/spelling.h"
#include "analysis/merge/read.h"

enum {
    MOST_BYTES = 16 << 20
};

/* Empty if it cannot be read. */
static struct text file_of(const char *process, const char *name)
{
    struct text path = {0};
    struct text bytes = {0};
    struct text why = {0};
    text_addf(&path, "%s/%s", process, name);
    file_read_whole(or_exit(path.data), MOST_BYTES, &bytes, &why);
    or_exit(bytes.data);
    text_free(&path);
    text_free(&why);
    return bytes;
}

/* A shell or a launcher has the shim too, if it was preloaded for all. */
static bool is_linted(const char *process)
{
    struct stat status;
    if (stat(process, &status) != 0 || status.st_uid != geteuid())
        return false;
    struct text maps = file_of(process, "maps");
    bool has_both = strstr(maps.data, "/libwarplint") && strstr(maps.data, "/libcuda.so");
    text_free(&maps);
    return has_both;
}

/* NULL if it is not set. `prefix` ends with the equals sign. */
static const char *value_in(const struct text *variables, const char *prefix)
{
    for (size_t at = 0; at < variables->length; at += strlen(variables->data + at) + 1)
        if (starts_with(variables->data + at, prefix))
            return variables->data + at + strlen(prefix);
    return NULL;
}

/* The result is a pattern, in which a percent sign stands for itself only if it is doubled. */
static void add_its_folder(struct text *pattern, const char *process)
{
    char link[PATH_MAX];
    char folder[PATH_MAX] = "";
    struct text name = TEXT_IN(link);
    text_addf(&name, "%s/cwd", process);
    (void)!readlink(link, folder, sizeof(folder) - 1);
    for (const char *at = folder; *at; at++)
        text_addf(pattern, "%c%s", *at, *at == '%' ? "%" : "");
    text_add(pattern, "/");
}

static struct text pattern_of(const char *process)
{
    struct text variables = file_of(process, "environ");
    struct text typed = {0};
    struct text pattern = {0};
    const char *value = value_in(&variables, "WARPLINT_DIR=");
    if (value)
        path_as_typed(&typed, value, value_in(&variables, "HOME="));
    if (typed.length && *typed.data != '/')
        add_its_folder(&pattern, process);
    text_add(&pattern, typed.length ? typed.data : "");
    text_free(&typed);
    text_free(&variables);
    return pattern;
}

static void add_process(json_t *jobs, const char *process)
{
    struct text pattern = pattern_of(process);
    struct text program = file_of(process, "comm");
    program.data[strcspn(program.data, "\n")] = '\0';
    if (pattern.length && !json_object_get(jobs, pattern.data))
        json_object_set_new_nocheck(jobs, pattern.data,
                                    json_pack("{so}", "program", value_string(program.data)));
    if (pattern.length)
        add_count(json_object_get(jobs, pattern.data), "count", 1);
    text_free(&pattern);
    text_free(&program);
}

json_t *jobs_running(void)
{
    json_t *jobs = json_object();
    glob_t processes = {0};
    if (glob("/proc/[0-9]*", 0, NULL, &processes) == 0)
        for (size_t i = 0; i < processes.gl_pathc; i++)
            if (is_linted(processes.gl_pathv[i]))
                add_process(jobs, processes.gl_pathv[i]);
    globfree(&processes);
    return jobs;
}
