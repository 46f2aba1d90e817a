#include "tests/support/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/text.h"

enum {
    WATCHDOG_SECONDS = 60
};

static char scratch[PATH_MAX];

static char *joined(const char *folder, const char *name)
{
    struct text path = {0};
    text_addf(&path, "%s/%s", folder, name);
    return path.data;
}

char *built(const char *name)
{
    char self[PATH_MAX] = "";
    cr_assert_gt(readlink("/proc/self/exe", self, sizeof(self) - 1), 0);
    return joined(dirname(self), name);
}

void only_in_full_suite(void)
{
    if (getenv("QUICK_TESTS"))
        SKIP("it is slow, and left to `make test-all`");
}

void skip_without_thread_sanitizer(void)
{
    if (run((struct setup){.program = "host-thread-sanitizer", .preload = ""}).status != 0)
        SKIP("ThreadSanitizer does not start on this kernel");
}

char *other_shim(const char *build)
{
    only_in_full_suite();
    return joined(joined(built(".."), build), "libwarplint.so");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

__attribute__((destructor)) static void remove_scratch(void)
{
    if (scratch[0])
        nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *new_folder(void)
{
    if (!scratch[0]) {
        struct text path = TEXT_IN(scratch);
        text_addf(&path, "%s/warplint-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        cr_assert(mkdtemp(scratch));
    }
    return mkdtemp(joined(scratch, "XXXXXX"));
}

char *file_of(const struct outcome *outcome, const char *name)
{
    char *path = joined(outcome->folder, name);
    FILE *file = fopen(path, "r");
    free(path);
    if (!file)
        return NULL;
    struct text content = {0};
    char buffer[4096];
    text_add(&content, "");
    for (size_t length; (length = fread(buffer, 1, sizeof(buffer), file));)
        text_add_bytes(&content, buffer, length);
    (void)fclose(file);
    return content.data;
}

static char *preload_list(const char *pattern)
{
    const char *shim = getenv("SHIM_UNDER_TEST");
    struct text list = {0};
    text_add(&list, "");
    for (; *pattern; pattern++) {
        if (*pattern == SHIM[0])
            text_add(&list, shim ? shim : built("../libwarplint.so"));
        else
            text_add_bytes(&list, pattern, 1);
    }
    return list.data;
}

static void become(const struct setup *setup, const char *folder)
{
    const char *name = setup->program ? setup->program : "host";
    const char *words[256] = {name[0] == '/' ? name : built(name)};
    for (size_t i = 0; setup->arguments && setup->arguments[i]; i++)
        words[i + 1] = setup->arguments[i];
    if (chdir(folder) != 0 || !freopen("stdout", "w", stdout) || !freopen("stderr", "w", stderr))
        _exit(97);
    char *preload = preload_list(setup->preload ? setup->preload : SHIM);
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
    setenv("LD_PRELOAD", preload, 1);
    setenv("LD_LIBRARY_PATH", built(""), 1);
    setenv("WARPLINT_DIR", "reports", 1);
    for (size_t i = 0; setup->variables && setup->variables[i]; i++)
        putenv(strdup(setup->variables[i]));
    /* A suite that a script starts in the background has it ignored, which shells cannot undo. */
    (void)signal(SIGINT, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(WATCHDOG_SECONDS);
    execv(words[0], (char **)words);
    _exit(96);
}

void read_reports(struct outcome *outcome)
{
    glob_t files = {0};
    outcome->reports = json_array();
    outcome->report = NULL;
    glob(joined(outcome->folder, "reports/*.json"), 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        json_error_t error;
        json_t *report = json_load_file(files.gl_pathv[i], JSON_REJECT_DUPLICATES, &error);
        cr_assert(report, "%s: %s", files.gl_pathv[i], error.text);
        json_array_append_new(outcome->reports, report);
        if (!outcome->report ||
            number_at(report, "launches") > number_at(outcome->report, "launches"))
            outcome->report = report;
    }
    globfree(&files);
}

/* A process that hangs with every signal blocked does not get its own alarm. */
static int wait_for(pid_t child)
{
    int status;
    time_t end = time(NULL) + WATCHDOG_SECONDS + 2;
    for (pid_t ended; (ended = waitpid(child, &status, WNOHANG)) != child; usleep(500)) {
        if (ended < 0 && errno != EINTR)
            cr_assert_fail("the program cannot be waited for");
        if (time(NULL) > end) {
            kill(child, SIGKILL);
            return 128 + SIGALRM;
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct outcome run(struct setup setup)
{
    struct outcome outcome = {.folder = new_folder()};
    pid_t child = fork();
    if (child == 0)
        become(&setup, outcome.folder);
    outcome.status = wait_for(child);
    outcome.out = file_of(&outcome, "stdout");
    outcome.err = file_of(&outcome, "stderr");
    cr_assert_neq(outcome.status, 128 + SIGALRM, "it hung:\n%s", outcome.err);
    assert_lacks(outcome.err, "violation");
    read_reports(&outcome);
    return outcome;
}

struct outcome run_unharmed(struct setup setup)
{
    struct outcome with = run(setup);
    char *others = strdup(setup.preload ? setup.preload : "");
    for (char *shim; (shim = strchr(others, SHIM[0]));)
        *shim = ' ';
    setup.preload = others;
    struct outcome without = run(setup);
    free(others);
    cr_assert(without.status < 96 || without.status > 99, "the test is broken:\n%s", without.err);
    cr_assert_eq(with.status, without.status, "status %d, not %d:\n%s", with.status, without.status,
                 with.err);
    cr_assert_str_eq(with.out, without.out, "with the shim:\n%s\nwithout:\n%s", with.out,
                     without.out);
    return with;
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

json_t *at(json_t *root, const char *path)
{
    while (root && *path) {
        size_t length = strcspn(path, ".");
        root = json_is_array(root) ? json_array_get(root, strtoul(path, NULL, 10))
                                   : json_object_getn(root, path, length);
        path += length + (path[length] == '.');
    }
    return root;
}

long number_at(json_t *root, const char *path)
{
    cr_assert(json_is_integer(at(root, path)), "no number at %s in %s", path, json_dumps(root, 0));
    return json_integer_value(at(root, path));
}

const char *string_at(json_t *root, const char *path)
{
    cr_assert(json_is_string(at(root, path)), "no string at %s in %s", path, json_dumps(root, 0));
    return json_string_value(at(root, path));
}

json_t *element_with(json_t *root, const char *path, const char *key, const char *value)
{
    cr_assert(json_is_array(at(root, path)), "no array at %s", path);
    size_t i;
    json_t *element;
    json_array_foreach (at(root, path), i, element)
        if (json_is_string(at(element, key)) && strcmp(string_at(element, key), value) == 0)
            return element;
    return NULL;
}

json_t *finding_of(const struct outcome *outcome, const char *rule)
{
    return element_with(outcome->report, "findings", "rule", rule);
}

const char *severity_of(const struct outcome *outcome, const char *rule)
{
    json_t *finding = finding_of(outcome, rule);
    return finding ? string_at(finding, "severity") : "none";
}

long number_after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    cr_assert(found, "no \"%s\" in:\n%s", words, text);
    return strtol(found + strlen(words), NULL, 10);
}

long gap_count(const struct outcome *outcome, const char *name)
{
    cr_assert(outcome->report, "no report:\n%s", outcome->err);
    json_t *gap = element_with(outcome->report, "gaps", "gap", name);
    return gap ? number_at(gap, "count") : 0;
}

size_t gaps_in_calls(const struct outcome *outcome)
{
    return json_array_size(at(outcome->report, "gaps")) - (gap_count(outcome, "unseen-time") > 0) -
           (gap_count(outcome, "stacks-refused") > 0);
}

void assert_counts_agree(const struct outcome *outcome)
{
    char buffer[96];
    struct text counts = TEXT_IN(buffer);
    cr_assert_eq(outcome->status, 0, "%s", outcome->err);
    text_addf(&counts, "launches=%ld graph_kernels=%ld ", number_at(outcome->report, "launches"),
              number_at(outcome->report, "graph_kernels"));
    assert_has(outcome->out, buffer);
}

const char *severity_for_sample(const char *rule, const char *sample)
{
    struct text load = {0};
    text_addf(&load, "kernel name=_ZN4demo7stripesIfEEvPT_ code=%s/%s", built("samples"), sample);
    struct outcome outcome = HOST("init", load.data, "launch grid=4096 block=16,8 n=3");
    return severity_of(&outcome, rule);
}
