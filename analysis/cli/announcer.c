#include "analysis/cli/announcer.h"

#include <inttypes.h>

#include "analysis/cli/reporting.h"
#include "analysis/cli/terminal.h"
#include "analysis/formats/formats.h"
#include "analysis/merge/places/places.h"
#include "analysis/merge/rows.h"
#include "analysis/merge/suppress.h"

enum {
    /* More would bury the program's own output. Errors and hangs do not count. */
    MOST_WARNINGS = 20
};

struct announcer announcer_start(const char *reports, const char *binaries)
{
    struct announcer announcer = {reports, SEVERITY_WARNING, .binaries = {.folder = binaries},
                                  .said = json_object()};
    read_suppressions(&announcer.suppressions, NULL);
    return announcer;
}

static bool is_hang(const json_t *finding)
{
    return strcmp(member_string(finding, NAME(rule)), "gpu-hang") == 0;
}

/* Findings are the same if the merge would join them, unless one is graver. */
static struct text key_of(const json_t *finding)
{
    struct text key = {0};
    text_add(&key, member_string(finding, NAME(severity)));
    fields_add_key(&key, finding, finding_fields);
    if (!member_known(finding, NAME(kernel)) && member_known(finding, NAME(site)) &&
        !rests_on_timing(finding) && !is_hang(finding))
        place_add_key(&key, json_object_get(finding, NAME(site)));
    /* Jansson takes keys with a NUL only from version 2.14. */
    for (char *at = or_exit(key.data);
         (at = memchr(at, '\0', key.length - (size_t)(at - key.data)));)
        *at = '\n';
    return key;
}

static void say_finding(struct announcer *announcer, const json_t *finding, const json_t *notice)
{
    struct screen line = aside_begin();
    text_finding_title(&line, finding);
    if (member_known(notice, NAME(rank)))
        screen_say(&line, INK_PLAIN, 0, ", first in rank %" PRId64, member_int(notice, NAME(rank)));
    screen_say(&line, INK_PLAIN, 0, ": %s", member_string(finding, NAME(message)));
    aside_end(&line);
    if (!announcer->reports)
        return;
    line = aside_begin();
    screen_say(&line, INK_FAINT, 0, "details follow at the end, or now with: warplint report %s",
               announcer->reports);
    aside_end(&line);
    announcer->reports = NULL;
}

static void say_remark(const char *opening, const char *words)
{
    struct screen line = aside_begin();
    screen_say(&line, INK_PLAIN, 0, "%s%s", opening, words);
    aside_end(&line);
}

/* A job hangs from when its first process does until its last goes on, and can do so again. */
static void hear_hang(struct announcer *announcer, const json_t *finding, const json_t *notice,
                      json_t *stuck, const char *sender)
{
    if (json_is_true(json_object_get(finding, "has_ended"))) {
        if (json_object_del(stuck, sender) == 0 && !json_object_size(stuck))
            say_remark("gpu-hang has ended: ", member_string(finding, NAME(cost)));
    } else if (announcer->level <= SEVERITY_WARNING) {
        if (!json_object_size(stuck))
            say_finding(announcer, finding, notice);
        json_object_set_new_nocheck(stuck, sender, json_true());
    }
}

static void hear_new(struct announcer *announcer, const json_t *finding, const json_t *notice)
{
    enum severity severity = member_severity(finding);
    if (severity < announcer->level)
        return;
    if (severity == SEVERITY_ERROR || announcer->warnings++ < MOST_WARNINGS)
        say_finding(announcer, finding, notice);
    else if (announcer->warnings == MOST_WARNINGS + 1)
        say_remark("", "further warnings are left for the report");
}

static void hear_finding(struct announcer *announcer, const json_t *finding, const json_t *notice,
                         const char *sender)
{
    struct text key = key_of(finding);
    bool is_new = !json_object_get(announcer->said, key.data);
    if (is_new)
        json_object_set_new_nocheck(announcer->said, key.data, json_object());
    if (is_hang(finding))
        hear_hang(announcer, finding, notice, json_object_get(announcer->said, key.data), sender);
    else if (is_new)
        hear_new(announcer, finding, notice);
    text_free(&key);
}

void announcer_hear(struct announcer *announcer, json_t *notice, const char *sender)
{
    char buffer[256];
    struct text why = TEXT_IN(buffer);
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(notice, NAME(findings)), i, finding) {
        if (!fields_check(finding, finding_fields, &why))
            return;
        place_resolve(&announcer->binaries, finding, "site");
        place_resolve(&announcer->binaries, finding, "from");
        place_resolve(&announcer->binaries, finding, "to");
    }
    if (!i)
        return;
    /* The shim has matched all but the lines of native code. */
    suppress_findings(notice, &announcer->suppressions);
    json_array_foreach (json_object_get(notice, NAME(findings)), i, finding)
        hear_finding(announcer, finding, notice, sender);
}

/* Errors are said even so: after a burst of them, a process may die before its report has all. */
void announcer_wind_up(struct announcer *announcer, bool summary_follows)
{
    announcer->reports = NULL;
    announcer->level = summary_follows ? SEVERITY_ERROR : SEVERITY_WARNING;
}

void announcer_free(struct announcer *announcer)
{
    binaries_close(&announcer->binaries);
    suppressions_free(&announcer->suppressions);
    json_decref(announcer->said);
}
