#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "analysis/cli/folder.h"
#include "analysis/cli/follower.h"
#include "analysis/cli/launcher.h"
#include "analysis/cli/reporting.h"
#include "analysis/cli/temporary.h"
#include "analysis/merge/read.h"
#include "analysis/report/fields.h"

enum {
    DIR = SHOW_OPTION_COUNT,
    WAIT,
    WITH_MPI
};

enum {
    USUAL_WAIT_SECONDS = 3
};

/* A relative path means what it means here, wherever a child starts. */
static void anchor(const char *variable)
{
    const char *given = path_setting(variable);
    if (!given)
        return;
    struct text path = {0};
    add_working_folder(&path, given);
    text_add(&path, given);
    setenv(variable, or_exit(path.data), 1);
    text_free(&path);
}

/* Reports carry this mark. Those of the runs round this one stay, since it is part of them. */
static struct word mark_run(void)
{
    uint64_t number = (uint64_t)getpid();
    (void)!getrandom(&number, sizeof(number), 0);
    struct word mark;
    struct text text = TEXT_IN(mark.s);
    text_addf(&text, "%016" PRIx64, number);
    const char *outer = getenv("WARPLINT_RUN");
    struct text marks = {0};
    text_addf(&marks, "%s%s%s", mark.s, outer ? "," : "", outer ? outer : "");
    setenv("WARPLINT_RUN", or_exit(marks.data), 1);
    text_free(&marks);
    return mark;
}

static void explain_silence(void)
{
    static const char *const reasons[] = {
        "the program never started CUDA: it has no GPU, fell back to the CPU, or failed first",
        "LD_PRELOAD was lost: the work ran in a container, on another host or under sudo",
        "the program is linked statically, or is setuid",
        "the program could not write its report, and logged why",
    };
    (void)fputs("warplint: no CUDA call was seen, so nothing was checked. Likely reasons:\n",
                stderr);
    if (getenv("WARPLINT"))
        (void)fputs("  - WARPLINT is set, and 0 switches warplint off\n", stderr);
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        (void)fprintf(stderr, "  - %s\n", reasons[i]);
}

static bool has_unsaved_mark(const json_t *files)
{
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file)
        if (is_unsaved_mark(json_string_value(file)))
            return true;
    return false;
}

/*
 * Returns false if the folder has cost a report. Where not even a mark can be left, a process may
 * have come and gone without a trace, however whole the other reports are.
 */
static bool account_for_reports(const struct folder *folder, const json_t *files,
                                const json_t *report)
{
    bool has_files =
        has_processes(report) || json_array_size(json_object_get(report, NAME(unreadable)));
    bool is_marked = has_unsaved_mark(files);
    bool is_whole =
        has_files && !is_marked && json_is_true(json_object_get(report, NAME(complete)));
    int error = folder_try_writing(folder, is_whole);
    if (error)
        fail("cannot write reports in %s: %s; %s, so name another folder with --dir",
             folder->path.data, strerror(error),
             has_processes(report) ? "findings may be missing" : "nothing was checked");
    else if (has_files)
        inform("reports are in %s", folder->path.data);
    else
        explain_silence();
    return !error && !is_marked;
}

static int conclude(const struct showing *showing, const struct folder *folder, const json_t *files,
                    const char *mark, bool has_survivors)
{
    int reading = EXIT_FINE;
    json_t *report = load_files(files, mark, showing->binaries, &reading);
    bool shown =
        (!has_processes(report) && !showing->output) || show(showing, report, stderr) == EXIT_FINE;
    if (!has_survivors)
        folder_remove_unfinished(json_object_get(report, NAME(processes)));
    bool recorded = account_for_reports(folder, files, report);
    int gate = pass_gate(showing, report);
    json_decref(report);
    if (!shown || !recorded)
        return EXIT_USAGE;
    /* A file that cannot be read has been named, and matters only to a gate. */
    return showing->gate && reading ? reading : gate;
}

static int watch(char **words, int patience, const struct showing *showing,
                 const struct folder *folder)
{
    struct word mark = mark_run();
    json_t *seen = json_object();
    json_decref(folder_new_reports(folder, seen));
    struct follower follower = follower_start(folder->path.data, mark.s, showing);
    struct ending ending = launcher_run(words, patience);
    /* If the reader of a pipe has gone, the program's status must still come through. */
    (void)signal(SIGPIPE, SIG_IGN);
    follower_stop(&follower);
    json_t *files = folder_new_reports(folder, seen);
    if (ending.start_error)
        inform("cannot run %s: %s", words[0], strerror(ending.start_error));
    if (ending.survivors)
        inform("some children of %s are still running; --wait gives them longer", words[0]);
    int verdict =
        ending.start_error ? EXIT_FINE : conclude(showing, folder, files, mark.s, ending.survivors);
    if (folder->temporary && !ending.survivors)
        rmdir(folder->path.data);
    if (folder->temporary)
        temporary_prune(USUAL_FOLDERS_KEPT);
    json_decref(files);
    json_decref(seen);
    launcher_follow(&ending);
    return ending.status ? ending.status : verdict;
}

static int run(const struct arguments *arguments)
{
    struct showing showing;
    int patience = USUAL_WAIT_SECONDS;
    if (!showing_read(arguments, &showing) ||
        !option_number(arguments, WAIT, 0, INT_MAX, &patience))
        return EXIT_USAGE;
    if (!arguments->operand_count)
        return fail("run needs a program, as in: warplint run -- ./app");
    char cause[2 * PATH_MAX];
    struct text why = TEXT_IN(cause);
    if (!launcher_preload(arguments->values[WITH_MPI] ? SHIM_WITH_MPI : USUAL_SHIM, &why))
        return fail("%s", cause);
    anchor("WARPLINT_SUPPRESS");
    const char *given = arguments->values[DIR];
    struct folder folder;
    int status = folder_choose(&folder, given && *given ? given : path_setting("WARPLINT_DIR"))
                     ? watch(arguments->operands, patience, &showing, &folder)
                     : EXIT_USAGE;
    folder_free(&folder);
    return status;
}

COMMAND(run) = {
    .name = "run",
    .place = {GROUP_FIND, 10},
    .examples = {{"-- python train.py",
                  "lint a program: warnings as they are found, and the report at the end"},
                 {"--dir reports -- torchrun --nproc-per-node 8 train.py",
                  "lint all ranks as one job, and keep their reports"},
                 {"--fail-on warning -- ./tests",
                  "fail a CI job if there is a warning or an error"}},
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "lint a program and its children, then show the merged report",
    .run = run,
    .runs_program = true,
    .options =
        {
            SHOW_OPTIONS,
            [DIR] = {"dir", "DIR",
                     "keep the reports here (WARPLINT_DIR, or a new temporary folder)"},
            [WAIT] = {"wait", "SECONDS", "how long to wait for children that outlive it (3)"},
            [WITH_MPI] = {"mpi", NULL,
                          "also wrap MPI's blocking calls, to see its waits in a container"},
        },
};
