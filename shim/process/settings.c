#include "shim/process/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "analysis/base/escape.h"
#include "analysis/base/spelling.h"

struct reading {
    const char *name;
    const char *value; /* never empty */
    struct settings *settings;
    struct text *complaints;
};

static void start_complaint(const struct reading *reading, const char *word, size_t length)
{
    char quoted[64];
    struct text brief = TEXT_IN(quoted);
    text_add_bytes(&brief, word, length);
    text_addf(reading->complaints, "%s%s\"", reading->name, *reading->name ? ": " : "");
    escape_terminal(reading->complaints, quoted);
    text_add(reading->complaints, brief.cut ? "...\"" : "\"");
}

static void complain_of_name(const struct reading *reading, const char *word, size_t length,
                             const char *kind, const char *nearest)
{
    start_complaint(reading, word, length);
    text_addf(reading->complaints, " is not a %s, and is ignored", kind);
    if (nearest)
        text_addf(reading->complaints, "; did you mean %s?", nearest);
    text_add(reading->complaints, "\n");
}

/* -1 if the value is none of the words, which end with NULL. */
static int index_among(const char *value, const char *const *words)
{
    size_t length = strlen(value);
    trim(&value, &length);
    for (int i = 0; words[i]; i++)
        if (spelled_as(value, length, words[i]))
            return i;
    return -1;
}

static int choose(const struct reading *reading, const char *const *words, int otherwise)
{
    int index = index_among(reading->value, words);
    if (index >= 0)
        return index;
    start_complaint(reading, reading->value, strlen(reading->value));
    for (int i = 0; words[i]; i++)
        text_addf(reading->complaints, "%s%s", i ? ", " : " is not one of ", words[i]);
    text_addf(reading->complaints, "; using %s\n", words[otherwise]);
    return otherwise;
}

/* Each word for off is followed by its word for on. */
static const char *const switch_words[] = {"0",   "1",     "off",  "on", "no",
                                           "yes", "false", "true", NULL};

static void read_switch(const struct reading *reading)
{
    choose(reading, switch_words, 1);
}

/* The home folder's name is no pattern, so a percent sign in it is doubled. */
static void read_path(const struct reading *reading, struct text *path)
{
    struct text home = {0};
    for (const char *at = secure_getenv("HOME"); at && *at; at++)
        text_addf(&home, "%c%s", *at, *at == '%' ? "%" : "");
    path_as_typed(path, reading->value, home.data);
    bool is_whole = !path->cut && !home.cut;
    text_free(&home);
    if (is_whole && path->data[0] != '~')
        return;
    start_complaint(reading, reading->value, strlen(reading->value));
    text_add(reading->complaints,
             is_whole
                 ? " names a home folder that is not known, and is ignored; give the whole path\n"
                 : " is ignored, for lack of memory\n");
    text_free(path);
}

static void read_dir(const struct reading *reading)
{
    read_path(reading, &reading->settings->dir);
}

static void read_log(const struct reading *reading)
{
    int stream = index_among(reading->value, (const char *const[]){"stderr", "stdout", "-", NULL});
    if (stream < 0)
        read_path(reading, &reading->settings->log);
    else if (stream > 0)
        text_add(&reading->settings->log, "/dev/stdout");
}

static void read_suppress(const struct reading *reading)
{
    read_path(reading, &reading->settings->suppress);
}

static void read_timing(const struct reading *reading)
{
    reading->settings->timing = choose(reading, switch_words, 1) % 2;
}

static void read_stacks(const struct reading *reading)
{
    reading->settings->stacks = choose(reading, switch_words, 1) % 2;
}

static void read_record(const struct reading *reading)
{
    reading->settings->records = choose(reading, switch_words, 0) % 2;
}

static void read_counters(const struct reading *reading)
{
    reading->settings->counters = choose(reading, switch_words, 1) % 2;
}

static void read_trace_faults(const struct reading *reading)
{
    reading->settings->trace_faults = choose(reading, switch_words, 0) % 2;
}

static void read_graph_stamps(const struct reading *reading)
{
    reading->settings->graph_stamps = choose(reading, switch_words, 1) % 2;
}

static void read_format(const struct reading *reading)
{
    reading->settings->json = choose(reading, (const char *const[]){"text", "json", NULL}, 0);
}

static void read_level(const struct reading *reading)
{
    static const char *const words[] = {"launch", "note", "warning", "error", NULL};
    int level = choose(reading, words, SEVERITY_WARNING);
    reading->settings->log_launches = level == 0;
    reading->settings->level = level ? (enum severity)level : SEVERITY_NOTE;
}

static void read_list(const struct reading *reading,
                      void (*read_one)(const struct reading *, const char *, size_t))
{
    static const char separators[] = ", \t\r\n";
    for (const char *at = reading->value; *(at += strspn(at, separators));) {
        size_t length = strcspn(at, separators);
        read_one(reading, at, length);
        at += length;
    }
}

static void disable_rule(const struct reading *reading, const char *name, size_t length)
{
    const struct rule *rule = rule_named(name, length);
    if (rule)
        reading->settings->rules.disabled[rule_number(rule)] = true;
    else
        complain_of_name(reading, name, length, "rule", rule_nearest(name, length));
}

static void read_disable(const struct reading *reading)
{
    read_list(reading, disable_rule);
}

static void read_number(const struct reading *reading, const char *item, size_t length,
                        const struct threshold *threshold)
{
    const struct thresholds **set = &reading->settings->rules.thresholds;
    const char *equals = memchr(item, '=', length);
    char *end = NULL;
    long number = equals ? strtol(equals + 1, &end, 10) : -1;
    if (number < 0 || number > threshold->most || end == equals + 1 ||
        end + (*end == '%') != item + length) {
        start_complaint(reading, item, length);
        text_addf(reading->complaints, " needs =N, a whole number from 0 to %d; using %d\n",
                  threshold->most, threshold_value(*set, threshold));
        return;
    }
    struct thresholds *latest = malloc(sizeof(*latest));
    if (latest) {
        *latest = (struct thresholds){*set, threshold, (int)number};
        *set = latest;
    }
}

static void set_threshold(const struct reading *reading, const char *item, size_t length)
{
    const char *equals = memchr(item, '=', length);
    struct nearest nearest = {.typed = item, .length = equals ? (size_t)(equals - item) : length};
    for (size_t i = 0; threshold_at(i); i++) {
        if (spelled_as(item, nearest.length, threshold_at(i)->name)) {
            read_number(reading, item, length, threshold_at(i));
            return;
        }
        nearest_offer(&nearest, threshold_at(i)->name);
    }
    complain_of_name(reading, item, nearest.length, "threshold", nearest.best);
}

static void read_thresholds(const struct reading *reading)
{
    read_list(reading, set_threshold);
}

static const struct {
    const char *name;
    void (*read)(const struct reading *);
} variables[] = {
#define VARIABLE(name, reader, meaning) {name, reader},
#include "analysis/base/variables.def"
};

static void check_spelling(const char *assignment, struct text *complaints)
{
    struct nearest nearest = {.typed = assignment, .length = strcspn(assignment, "=")};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = variables[i].name;
        if (strlen(name) == nearest.length && strncmp(assignment, name, nearest.length) == 0)
            return;
        nearest_offer(&nearest, name);
    }
    complain_of_name(&(struct reading){.name = "", .complaints = complaints}, assignment,
                     nearest.length, "setting", nearest.distance <= 3 ? nearest.best : NULL);
}

/* secure_getenv, so that nobody can point a setuid program's writes at a file of their choice. */
bool settings_switched_on(void)
{
    const char *value = secure_getenv("WARPLINT");
    return !value || index_among(value, switch_words) % 2 != 0;
}

static bool is_set(const char *name)
{
    const char *value = secure_getenv(name);
    return value && value[strspn(value, "\r\n")];
}

/* `warplint run` shows the findings itself, so a log that nobody asked for would repeat them. */
static void defer_to_run(struct settings *settings)
{
    settings->leaves_summary = is_set("WARPLINT_RUN") && settings->dir.length && !settings->json &&
                               !is_set("WARPLINT_LOG") && !is_set("WARPLINT_LEVEL");
    if (settings->leaves_summary)
        settings->level = SEVERITY_ERROR;
}

void settings_read(struct settings *settings, struct text *complaints)
{
    *settings = (struct settings){.level = SEVERITY_WARNING,
                                  .timing = true,
                                  .stacks = true,
                                  .counters = true,
                                  .graph_stamps = true};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = variables[i].name;
        if (is_set(name) && variables[i].read)
            variables[i].read(&(struct reading){name, secure_getenv(name), settings, complaints});
    }
    defer_to_run(settings);
    for (char **assignment = getauxval(AT_SECURE) ? NULL : environ; assignment && *assignment;
         assignment++)
        if (starts_with(*assignment, "WARPLINT_"))
            check_spelling(*assignment, complaints);
}

void settings_free(struct settings *settings)
{
    text_free(&settings->dir);
    text_free(&settings->log);
    text_free(&settings->suppress);
}
