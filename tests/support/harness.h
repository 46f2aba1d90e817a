/* Runs programs with and without the shim, on the fake driver, each in a folder of its own. */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

struct setup {
    const char *program;          /* in the folder of test programs, or absolute; "host" if NULL */
    const char *const *arguments; /* may be NULL */
    const char *const *variables; /* "NAME=value"; they override the defaults */
    const char *preload;          /* SHIM if NULL; "" for none */
};

struct outcome {
    int status; /* 128 + the signal, if killed */
    char *out, *err;
    char *folder;
    json_t *reports; /* all that were written */
    json_t *report;  /* the one with the most launches, or NULL */
};

/* Stands for the shim's path in `preload`. */
#define SHIM "@"

struct outcome run(struct setup setup);
/* Also runs it without the shim, and asserts that the status and stdout are the same. */
struct outcome run_unharmed(struct setup setup);
#define HOST(...) run_unharmed((struct setup){.arguments = LIST(__VA_ARGS__)})
#define HOST_WITH(variable, ...) \
    run_unharmed((struct setup){.arguments = LIST(__VA_ARGS__), .variables = LIST(variable)})
/* For scripts that mean nothing without the shim, or whose counts differ from run to run. */
#define UNDER_SHIM(...) run((struct setup){.arguments = LIST(__VA_ARGS__)})
#define CLI(...) \
    run((struct setup){.program = "../warplint", .arguments = LIST(__VA_ARGS__), .preload = ""})

char *built(const char *name);
/* Skips the test under `make test`, which leaves the slow ones to `make test-all`. */
void only_in_full_suite(void);
void skip_without_thread_sanitizer(void);
/* The path of the shim of another build, "O0", "address" or "thread", which only that suite has. */
char *other_shim(const char *build);
/* It is removed when the test ends. */
char *new_folder(void);
/* Reads the reports in the outcome's folder, as `run` does. */
void read_reports(struct outcome *outcome);
/* NULL if the run left no such file. */
char *file_of(const struct outcome *outcome, const char *name);
size_t occurrences(const char *text, const char *part);
/* Follows a path such as "kernels.0.name". NULL if it leads nowhere. */
json_t *at(json_t *root, const char *path);
/* These assert that the value is there. */
long number_at(json_t *root, const char *path);
const char *string_at(json_t *root, const char *path);
/* The number that follows `words`, which the text must have. */
long number_after(const char *text, const char *words);
/* The first element of the array at `path` whose `key` is `value`, or NULL. */
json_t *element_with(json_t *root, const char *path, const char *key, const char *value);
json_t *finding_of(const struct outcome *outcome, const char *rule);
/* "none" if the rule has no finding. */
const char *severity_of(const struct outcome *outcome, const char *rule);

/* 0 if the report has no such gap. */
long gap_count(const struct outcome *outcome, const char *name);
/*
 * All gaps but unseen-time, which a short run truly has when the helper is slow to start, and
 * stacks-refused, which it has under an emulator.
 */
size_t gaps_in_calls(const struct outcome *outcome);
/* The report's counts are those that the fake driver printed. */
void assert_counts_agree(const struct outcome *outcome);

/* Criterion names a skip only when verbose, and one of its warnings would fail the run. */
#define SKIP(format, ...)                                                              \
    do {                                                                               \
        (void)fprintf(stderr, "[SKIP] %s: " format "\n", criterion_current_test->name, \
                      ##__VA_ARGS__);                                                  \
        cr_skip_test(format, ##__VA_ARGS__);                                           \
    } while (0)

#define assert_has(text, part) cr_assert(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert(!strstr(text, part), "\"%s\" in:\n%s", part, text)
#define assert_number(root, path, expected)                                   \
    cr_assert_eq(number_at(root, path), expected, "%s is %ld, not %ld", path, \
                 number_at(root, path), (long)(expected))

#define assert_severity(o, rule, expected) \
    cr_assert_str_eq(severity_of(&(o), rule), expected, "%s", (o).err)

/* The severity of a rule when the host launches a kernel of this file of build/tests/samples. */
const char *severity_for_sample(const char *rule, const char *sample);
