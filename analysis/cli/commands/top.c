#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/cli/folder.h"
#include "analysis/cli/reporting.h"
#include "analysis/top/jobs.h"
#include "analysis/top/live.h"

enum {
    ONCE
};

enum {
    USUAL_HEIGHT = 50,
    MOST_HEIGHT = 1 << 20,
};

static json_t *list_path(const void *path)
{
    json_t *files = json_array();
    reports_list(files, path);
    return files;
}

static json_t *list_pattern(const void *pattern)
{
    struct folder folder = folder_of_pattern(pattern);
    json_t *seen = json_object();
    json_t *files = folder_new_reports(&folder, seen);
    json_decref(seen);
    folder_free(&folder);
    return files;
}

/* On a terminal, a line is left for the prompt. */
static int height_of_output(void)
{
    struct winsize size = {0};
    const char *given = getenv("LINES");
    long lines = given ? strtol(given, NULL, 10) : 0;
    if (lines > 0)
        return (int)(lines < MOST_HEIGHT ? lines : MOST_HEIGHT);
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row - 1
                                                                       : USUAL_HEIGHT;
}

static int print_once(struct source source, struct suppressions *suppressions)
{
    struct screen screen = screen_for(STDOUT_FILENO);
    screen.colour = false;
    bool has_ranks = show_once(source, suppressions, &screen, height_of_output());
    int status = print(&screen.out, EXIT_FINE);
    return has_ranks ? status : fail("%s: no report of a process could be read", source.name);
}

static int show_source(struct source source, bool is_once)
{
    int status = EXIT_FINE;
    struct suppressions suppressions = {0};
    char cause[256];
    struct text why = TEXT_IN(cause);
    read_suppressions(&suppressions, &status);
    if (status == EXIT_FINE && is_once)
        status = print_once(source, &suppressions);
    else if (status == EXIT_FINE && show_live(source, &suppressions, &why))
        _exit(EXIT_FINE);
    suppressions_free(&suppressions);
    return why.length ? fail("%s; `warplint top --once` needs no terminal", cause) : status;
}

/* From 1 up; 0 if the answer is none of them. */
static size_t ask_for_job(json_t *jobs)
{
    size_t count = 0;
    const char *pattern;
    json_t *job;
    json_object_foreach (jobs, pattern, job)
        inform("%zu: %s of %s, in %s", ++count,
               word_count(member_count(job, "count"), "process", "processes").s,
               member_string(job, "program"), pattern);
    (void)fprintf(stderr, "Which job (1 to %zu)? ", count);
    char answer[32];
    size_t number = fgets(answer, sizeof(answer), stdin) ? strtoul(answer, NULL, 10) : 0;
    return number <= count ? number : 0;
}

/* Each job has a screen of its own, since their means and findings have nothing in common. */
static int show_jobs(json_t *jobs, bool is_once)
{
    if (!json_object_size(jobs))
        return fail("none of your processes on this host uses CUDA under warplint with "
                    "WARPLINT_DIR set; name a folder of reports");
    size_t chosen = !is_once && json_object_size(jobs) > 1 ? ask_for_job(jobs) : 1;
    int status = chosen ? EXIT_FINE : fail("that is not the number of a job");
    size_t number = 0;
    const char *pattern;
    json_t *job;
    json_object_foreach (jobs, pattern, job) {
        if (++number != chosen && !is_once)
            continue;
        if (is_once && number > 1)
            (void)putchar('\n');
        if (show_source((struct source){pattern, list_pattern, pattern}, is_once) != EXIT_FINE)
            status = EXIT_USAGE;
    }
    return status;
}

static int run(const struct arguments *arguments)
{
    bool is_once = arguments->values[ONCE];
    const char *path = arguments->operand_count ? arguments->operands[0] : NULL;
    if (arguments->operand_count > 1)
        return fail("top follows one folder, not %d", arguments->operand_count);
    if (path && access(path, R_OK) != 0)
        return fail("%s: %s", path, strerror(errno));
    if (!is_once && !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)))
        return fail("top needs a terminal; `warplint top --once` prints one screen as text");
    if (path)
        return show_source((struct source){path, list_path, path}, is_once);
    json_t *jobs = jobs_running();
    int status = show_jobs(jobs, is_once);
    json_decref(jobs);
    return status;
}

COMMAND(top) = {
    .name = "top",
    .place = {GROUP_FIND, 20},
    .examples = {{"reports/", "watch a job, from any host that shares its folder"},
                 {"--once", "print the state of each of your jobs on this host"}},
    .operands = "[FOLDER]",
    .summary = "watch a running job: its ranks, its time and its findings",
    .run = run,
    .options = {[ONCE] = {"once", NULL, "print one screen as plain text"}},
};
