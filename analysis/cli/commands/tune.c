#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analysis/cli/cli.h"
#include "analysis/cli/folder.h"
#include "analysis/cli/launcher.h"
#include "analysis/cli/temporary.h"
#include "analysis/formats/tuning.h"
#include "analysis/merge/merge.h"
#include "analysis/merge/read.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    OPTION_CONNECTIONS,
    RUNS,
    FORMAT
};

enum {
    USUAL_RUNS = 7
};

struct trial_program {
    char **command;
    bool is_watched; /* by the shim, so that its working stretch is known */
};

static void add_setting(struct experiment *experiment, int connections)
{
    for (size_t i = 0; i < experiment->count; i++)
        if (experiment->settings[i].connections == connections)
            return;
    experiment->settings[experiment->count++].connections = connections;
}

static bool read_counts(struct experiment *experiment, const char *list)
{
    add_setting(experiment,
                getenv(CONNECTIONS_VARIABLE) ? connections_parse(getenv(CONNECTIONS_VARIABLE)) : 0);
    for (const char *at = list;;) {
        char *end;
        long count = strtol(at, &end, 10);
        if (count < 1 || count > MAX_CONNECTIONS || (*end && *end != ','))
            return !fail(
                "--connections: \"%s\" is not a list of numbers from 1 to 32, such as 4,16", list);
        add_setting(experiment, (int)count);
        if (!*end)
            return true;
        at = end + 1;
    }
}

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Every run gets the same empty input. Its output is dropped, but its errors are shown. */
static bool time_run(char **command, const struct setting *setting, double *seconds)
{
    if (setting->connections)
        setenv(CONNECTIONS_VARIABLE, setting_name(setting).s, 1);
    else
        unsetenv(CONNECTIONS_VARIABLE);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status = 0;
    double start = now_seconds();
    int error = posix_spawnp(&child, command[0], &files, NULL, command, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error || waitpid(child, &status, 0) < 0)
        return !fail("cannot run %s: %s", command[0], strerror(error ? error : errno));
    *seconds = now_seconds() - start;
    if (status)
        fail("%s %s %d with " CONNECTIONS_VARIABLE " %s, so its times would mean nothing",
             command[0], WIFEXITED(status) ? "exited with status" : "was killed by signal",
             WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), setting_name(setting).s);
    return !status;
}

/* 0 if no process left an account. Nothing else is merged, since source lines are slow to find. */
static double working_seconds(const struct folder *folder)
{
    json_t *seen = json_object();
    json_t *files = folder_new_reports(folder, seen);
    json_t *all = json_object();
    struct reader reader = {0};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_array_get(files, i));
        char cause[512];
        struct text why = TEXT_IN(cause);
        json_t *report = reader_read(&reader, path, &why);
        json_t *processes = report ? processes_of(report, path) : NULL;
        if (!report)
            inform("%s: %s", path, cause);
        json_array_extend(member_array(all, NAME(processes)), processes);
        json_decref(processes);
        json_decref(report);
    }
    times_merge(all);
    double seconds = (double)steady_ns_in(json_object_get(all, NAME(time))) / 1e9;
    reader_free(&reader);
    json_decref(all);
    json_decref(files);
    json_decref(seen);
    return seconds;
}

static bool time_spans(struct trial_program *program, const struct setting *setting,
                       double seconds[SPANS])
{
    struct folder folder = {0};
    program->is_watched = program->is_watched && folder_choose(&folder, NULL);
    if (!program->is_watched)
        unsetenv("WARPLINT_DIR");
    bool ran = time_run(program->command, setting, &seconds[WHOLE_PROCESS]);
    seconds[WORKING_STRETCH] = program->is_watched ? working_seconds(&folder) : 0;
    if (program->is_watched)
        temporary_remove(folder.path.data);
    folder_free(&folder);
    return ran;
}

/* Without the shim, the whole process can still be timed. */
static bool start_watching(void)
{
    char cause[2 * PATH_MAX];
    struct text why = TEXT_IN(cause);
    if (!launcher_preload(USUAL_SHIM, &why)) {
        inform("%s, so only the whole process is timed", cause);
        return false;
    }
    /* The same findings from every run would bury the command's own errors. */
    if (!path_setting("WARPLINT_LOG"))
        setenv("WARPLINT_LOG", "/dev/null", 1);
    return true;
}

/* Each round starts one setting later, so that drift and position favour none. */
static bool conduct(struct experiment *experiment, char **command)
{
    size_t total = experiment->count * (size_t)experiment->runs;
    double seconds[SPANS] = {0};
    inform("the command will run %zu times, with all its side effects; the first run only warms up",
           total + 1);
    struct trial_program program = {command, start_watching()};
    if (!time_spans(&program, &experiment->settings[0], seconds))
        return false;
    for (size_t run = 0; run < total; run++) {
        struct setting *setting =
            &experiment->settings[(run + run / experiment->count) % experiment->count];
        if (!time_spans(&program, setting, seconds))
            return false;
        trials_add(&setting->trials[WHOLE_PROCESS], seconds[WHOLE_PROCESS]);
        if (seconds[WORKING_STRETCH] > 0)
            trials_add(&setting->trials[WORKING_STRETCH], seconds[WORKING_STRETCH]);
        inform("run %zu of %zu, connections %s: %.3f s", run + 1, total, setting_name(setting).s,
               seconds[WHOLE_PROCESS]);
    }
    if (!experiment_has(experiment, WORKING_STRETCH))
        inform("not every run had timed GPU work, so only the whole process is compared");
    return true;
}

static int run(const struct arguments *arguments)
{
    struct experiment experiment = {USUAL_RUNS};
    const char *counts = arguments->values[OPTION_CONNECTIONS];
    bool json = false;
    if (!arguments->operand_count)
        return fail("tune needs a command, as in: warplint tune -- ./app");
    if (!read_counts(&experiment, counts ? counts : "1,8,16,32") ||
        !option_number(arguments, RUNS, 1, MAX_TRIALS, &experiment.runs) ||
        !option_json(arguments, FORMAT, &json) || !conduct(&experiment, arguments->operands))
        return EXIT_USAGE;
    struct text out = {0};
    (json ? tuning_write_json : tuning_write_text)(&out, &experiment);
    return print(&out, EXIT_FINE);
}

COMMAND(tune) = {
    .name = "tune",
    .place = {GROUP_TRY, 10},
    .examples = {{"--connections 8,16,32 -- ./app",
                  "see whether more hardware queues make a program faster"}},
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "time a command, many times, at several connection counts",
    .run = run,
    .runs_program = true,
    .options =
        {
            [OPTION_CONNECTIONS] = {"connections", "LIST",
                                    "the counts to try beside the present setting (1,8,16,32)"},
            [RUNS] = {"runs", "N", "runs at each count (7)"},
            [FORMAT] = FORMAT_OPTION,
        },
};
